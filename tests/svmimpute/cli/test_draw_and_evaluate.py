import io
import shutil
import subprocess

import pandas as pd
import pytest


@pytest.fixture
def coded(save, people):
    """The people as text and as Parquet, with -99 for a hole in pay."""
    path = save([row | {"pay": row["pay"] or "-99"} for row in people])
    frame = pd.read_csv(path)
    frame.to_parquet(path.with_suffix(".parquet"))
    return frame.mask(frame == -99)


@pytest.mark.parametrize("source", ["csv", "parquet"])
@pytest.mark.parametrize("target", ["csv", "parquet"])
def test_the_long_file_has_the_original_and_then_the_draws(command, coded, source, target):
    out = command(
        f"draw in.{source} -m 2 --missing-values=-99 --add-indicator --format {target}",
        "--no-find-rules",
    ).out
    long = getattr(pd, f"read_{target}")(io.BytesIO(out))
    assert list(long.columns[:6]) == [".imp", ".id", *coded.columns]
    assert list(long[".imp"]) == [0] * 60 + [1] * 60 + [2] * 60
    assert list(long[".id"]) == [*range(1, 61)] * 3
    names = ["age", "pay", "site"]
    long = long.mask(long.isna())  # pandas 2 reads a null of Parquet as None
    original, *draws = (part.reset_index()[names] for _, part in long.groupby(".imp"))
    pd.testing.assert_frame_equal(original, coded[names])
    for table in draws:
        pd.testing.assert_frame_equal(table.mask(original.isna()), original)
        assert table.pay.isin(coded.pay.dropna()).all()
    assert not draws[0].equals(draws[1])
    assert long["missingindicator_pay"].sum() == 18


def test_a_drawn_number_is_written_with_all_its_digits(command):
    cells = [f"{i / 7:.1f}" for i in range(98)] + ["20.12345", "", ""]
    text = "x,y\n" + "".join(f"{min(i, 98)},{cell}\n" for i, cell in enumerate(cells))
    rows = command("draw - -m 6", stdin=text.encode()).rows
    assert {row["y"] for row in rows} <= {*cells, "NA"}


def test_the_seed_settles_the_draws(command, coded):
    first, again, other = (
        command(f"draw in.csv -m 1 --random-state {seed}").out for seed in (1, 1, 2)
    )
    assert first == again
    assert command("draw in.csv -m 1 --missing -99 --random-state 1").out not in (first, other)


@pytest.mark.parametrize("source", ["csv", "parquet"])
def test_mice_reads_the_long_file(command, coded, source):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    command(f"draw in.{source} -m 2 --missing -99 -o long.csv")
    script = """if (!requireNamespace("mice", quietly = TRUE)) quit(status = 77)
        draws <- mice::as.mids(read.csv("long.csv", stringsAsFactors = TRUE))
        cat(draws$m, draws$nmis, sum(is.na(mice::complete(draws, 2))))"""
    done = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True)
    if done.returncode == 77:
        pytest.skip("mice is not installed")
    assert done.stdout == "2 0 6 6 0 0", done.stderr


def test_the_long_files_own_names_are_refused(command):
    outcome = command("draw -", stdin=b".id,a\n1,2\n2,\n")
    assert outcome.code == 1
    assert ".id" in outcome.err


def test_evaluate_prints_a_table_or_writes_its_scores(command, save, people):
    save(people)
    assert b"baseline" in command("evaluate in.csv --effort fast --columns pay").out
    rows = command("evaluate in.csv --columns pay --hide 0.5 --rivals knn,iterative -o -").rows
    scores = {row["method"]: float(row["relative_error"]) for row in rows}
    assert scores.keys() >= {"svmimpute", "knn", "iterative"}
    assert scores["svmimpute"] < 0.3 < scores["baseline"] == 1
    assert all(20 <= int(row["n_hidden"]) <= 34 for row in rows)


def test_scores_in_a_tsv_file_have_tabs(command, save, people):
    save(people)
    for name in ("scores.csv", "scores.tsv"):
        assert command(f"evaluate in.csv --effort fast -o {name}").code == 0
    assert list(pd.read_csv("scores.tsv", sep="\t")) == list(pd.read_csv("scores.csv"))


def test_delta_shifts_a_number_and_a_level(command, save, people):
    save(people)
    rows = command("draw in.csv -m 1 --delta pay=-10000 --delta site=Oslo:30").rows[60:]
    assert [float(row["pay"]) < 0 for row in rows] == [i % 10 == 3 for i in range(60)]
    assert {row["site"] for row in rows[6::10]} == {"Oslo"}
    assert "--delta for the category 'site'" in command("draw in.csv --delta site=1").err
    assert "twice" in command("draw in.csv --delta pay=1 --delta pay=2").err


def test_r_sees_the_levels_and_holes_that_the_command_saw(command):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    levels = ["NA", '5" disk', "  ZA  ", "ZA", ""]
    text = "size,kind\n" + "".join(f" {i % 5}.5 ,{levels[i % 5]}\n" for i in range(40))
    outcome = command("draw - -m 1 --max-iter 1 --missing ? -o long.csv", stdin=text.encode())
    assert "R takes NA for a hole" in outcome.err
    script = """long <- read.csv("long.csv", stringsAsFactors = TRUE)
        cat(nrow(long), table(long$kind[1:40], useNA = "always"), sum(long$size[1:40]))"""
    done = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True)
    assert done.stdout == "80 8 8 16 8 100", done.stderr


def test_a_name_that_is_a_formula_stays_text_among_the_scores(command, save, people):
    save([{"age": row["age"], "=1+1": row["pay"]} for row in people])
    rows = command("evaluate in.csv --effort fast -o -").rows
    assert {row["column"] for row in rows} == {"age", "\t=1+1"}
