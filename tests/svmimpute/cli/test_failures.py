import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from svmimpute._files import limits
from svmimpute._files.text.delimited import DelimitedFile

TABLE = b"age,pay\n1,2\n2,\n3,6\n"


@pytest.fixture
def folder(tmp_path):
    """An input and an earlier output, which every failure must leave as they are."""
    files = {"in.csv": TABLE, "out.csv": b"earlier"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    yield tmp_path
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("fill", 2, "required: IN"),
        ("fill in.csv --efort fast", 2, "--efort"),
        ("fill in.csv --strategy best", 2, "complete_rows"),
        ("fill in.csv --C 0", 2, "--C must be"),
        ("fill in.csv --gamma nan", 2, "--gamma must be"),
        ("fill in.csv --n-jobs 0", 2, "--n-jobs"),
        ("fill in.csv --encoding klingon", 2, "not a known text encoding"),
        ("fill in.csv --separator ab", 2, "one ASCII sign"),
        ("fill in.csv --skip-lines 5-2", 2, "list of lines"),
        ("fill in.csv --columns pai", 2, "Did you mean 'pay'?"),
        ("fill in.csv --bounds pay", 2, "--bounds needs a column"),
        ("fill in.csv --bounds pay=5", 2, "LOW:HIGH"),
        ("fill in.csv -o in.csv", 2, "would replace the input"),
        ("fill in.csv -o new.csv --report ./in.csv", 2, "would replace the input"),
        ("fill in.csv -o new --report new", 2, "would replace the output"),
        ("fill in.csv -o out.jsonl", 2, "not a name for a format that is written"),
        ("fill in.csv -o out.xls", 2, ".xlsx"),
        ("fill in.csv --highlight", 2, "cells of a workbook"),
        ("fill in.csv --sheet 2", 2, "--sheet is for Excel files, and the input is text"),
        ("fill in.csv -o out.pq.gz", 2, "not a name for a format"),
        ("evaluate in.csv -o scores.parquet", 2, "written as text"),
        ("fill in.csv --model=", 2, "--model: the value is empty"),
        ("fill in.csv --weights=", 2, "--weights: the value is empty"),
        ("fill in.csv --not-applicable-when pay:pay=2", 2, "depend on itself"),
        ("fill in.csv --not-applicable-when pay:age=9", 1, "--not-applicable-when for 'pay'"),
        ("fill in.csv --not-applicable-when pay:age=1", 1, "--not-applicable-when says"),
        ("fill in.csv --report -", 2, "standard output"),
        ("fill .", 1, "only Parquet parts"),
        ("fill in.csv -o .", 2, "is a folder"),
        ("fit in.csv", 2, "--output"),
        ("draw in.csv -m 0", 2, "-m"),
        ("evaluate in.csv --hide 20", 2, "between 0 and 1"),
        ("fill - -o out.csv", 1, "is empty"),
        ("fill in.csv -o out.csv --bounds pay=0:5", 1, "line 4, beyond 5 in --bounds."),
        ("fill in.csv -o out.csv --weights pay", 1, "--weights has nan in line 3"),
        ("fill nothing.csv -o out.csv", 3, "nothing.csv: No such file"),
        ("fill in.csv --model nothing", 3, "nothing: No such file"),
        ("fill in.csv -o nowhere/out.csv", 3, "nowhere/out.csv"),
    ],
)
def test_a_failure_has_its_exit_code_and_names_its_cause(command, folder, line, code, cause):
    outcome = command(line)
    assert (outcome.code, outcome.out) == (code, b"")
    assert outcome.err.splitlines()[-1].startswith("svmimpute: error: ")
    assert cause in outcome.err


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_the_input_is_known_under_another_name(command, folder, link):
    link("in.csv", "alias.csv")
    assert command("fill in.csv -o alias.csv").code == 2
    os.remove("alias.csv")


@pytest.mark.parametrize(
    ("failure", "code", "cause"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 3, "out.csv: No space left"),
        (MemoryError(), 3, "Out of memory"),
        (KeyboardInterrupt(), 130, "interrupted"),
        (KeyError("x"), 4, "fault in svmimpute"),
    ],
)
def test_a_failure_while_writing_leaves_nothing(command, folder, monkeypatch, failure, code, cause):
    def text(*_):
        yield b"age,pay\n"
        raise failure

    monkeypatch.setattr(DelimitedFile, "_filled_text", text)
    outcome = command("fill in.csv -o out.csv --report page.html")
    assert outcome.code == code
    assert cause in outcome.err


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_while_writing_leaves_nothing(command, folder, monkeypatch, name):
    number = getattr(signal, name)
    monkeypatch.setattr(DelimitedFile, "_filled_text", lambda *_: signal.raise_signal(number))
    previous = signal.signal(number, signal.default_int_handler)
    try:
        assert command("fill in.csv -o out.csv").code == 128 + number
    finally:
        signal.signal(number, previous)


def test_parquet_that_is_damaged_or_too_large_is_refused(command, monkeypatch):
    pq.write_table(pa.table({"a": [1.0] * 100}), "in.parquet")
    cut = command("fill -", stdin=Path("in.parquet").read_bytes()[:-20])
    assert (cut.code, "cut short or damaged" in cut.err) == (1, True)
    assert command("fill in.parquet --separator ;").code == 2
    monkeypatch.setattr(limits, "WHOLE_CELLS", 99)
    assert "or 99 cells" in command("fill in.parquet").err


def test_parquet_that_repeats_a_long_cell_is_measured_before_it_is_unpacked(command):
    cells = pa.DictionaryArray.from_arrays(pa.array([0] * 5000), ["x" * limits.MIB])
    pq.write_table(pa.table({"a": cells}), "in.parquet", store_schema=False)
    assert "4,096 MiB" in command("fill in.parquet").err


def python(script, *arguments, **options):
    line = [sys.executable, "-c", f"import sys\nfrom svmimpute._cli import main\n{script}"]
    return subprocess.run([*line, *arguments], stderr=subprocess.PIPE, **options)


def test_help_has_examples_and_loads_nothing_heavy():
    script = """
for command in [], ["fill"], ["fit"], ["draw"], ["evaluate"]:
    assert main([*command, "--help"]) == 0
assert not {"numpy", "sklearn"} & set(sys.modules)"""
    done = python(script, stdout=subprocess.PIPE)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(b"examples:\n  svmimpute ") == 5


def test_text_needs_no_optional_library_and_other_formats_say_what_they_need(folder):
    script = """
from importlib.machinery import PathFinder
absent, find = "pandas polars openpyxl pyreadstat matplotlib sklearn".split(), PathFinder.find_spec
PathFinder.find_spec = lambda name, *more: None if name in absent else find(name, *more)
assert main(["fill", "in.csv", "--quiet"]) == 0
assert main(["fill", "in.csv", "-o", "out.xlsx"]) == 3
assert main(["fill", "in.csv", "-o", "out.sav"]) == 3"""
    done = python(script, cwd=folder, stdout=subprocess.PIPE)
    commands = [line.rpartition(b": ")[2] for line in done.stderr.splitlines()]
    assert commands == [b"pip install openpyxl", b"pip install pyreadstat pandas"], done.stderr
    assert (done.returncode, done.stdout.count(b",\n"), done.stdout.count(b"\n")) == (0, 0, 4)


@pytest.mark.skipif(os.name != "posix", reason="needs pipes that break")
def test_a_reader_that_leaves_early_is_no_error_message(folder):
    reader, writer = os.pipe()
    os.close(reader)
    done = python("sys.exit(main())", "fill", "in.csv", "-q", cwd=folder, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(os.name != "posix", reason="needs a descriptor to close")
def test_with_standard_error_closed_the_output_is_only_data(folder):
    line = [sys.executable, "-m", "svmimpute", "fill", "in.csv", "--columns", "age"]
    done = subprocess.run(line, cwd=folder, stdout=subprocess.PIPE, preexec_fn=lambda: os.close(2))
    assert (done.returncode, done.stdout) == (0, TABLE)


def test_a_read_only_output_is_not_replaced(command, folder):
    (folder / "out.csv").chmod(0o444)
    outcome = command("fill in.csv -o out.csv")
    assert (outcome.code, outcome.err) == (3, "svmimpute: error: out.csv: The file is read-only.\n")


def test_a_file_that_comes_through_standard_input_is_not_replaced(folder):
    line = [sys.executable, "-m", "svmimpute", "draw", "-", "-o", "in.csv"]
    with open(folder / "in.csv", "rb") as table:
        done = subprocess.run(line, stdin=table, cwd=folder, capture_output=True, check=False)
    assert done.returncode == 2 and b"would replace the input" in done.stderr


@pytest.mark.parametrize("name", ["limit (columns=)", "it's weights= x"])
def test_a_name_that_looks_like_a_keyword_is_quoted_as_it_is(command, name):
    table = f"age,{name}\n1,2\n2,\n3,6\n".encode()
    outcome = command("fill - --bounds", f"{name}=0:5", stdin=table)
    assert f"Column {name!r} holds 6 in line 4, beyond 5 in --bounds." in outcome.err
