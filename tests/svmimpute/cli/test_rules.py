"""The flags for rules."""

import numpy as np
import pytest


@pytest.fixture
def bills(save):
    """Parts in cents and their total. The fifth line breaks the sum."""
    rows = []
    for i, (net, tax) in enumerate(np.random.default_rng(0).integers(100, 9000, (80, 2)) / 100):
        cells = {"net": net, "the tax": tax, "gross": net + tax + (i == 3), "rate": tax / net}
        rows.append({name: f"{value:.2f}" for name, value in cells.items()})
        for name in [(), ("gross",), ("net", "the tax"), (), ("rate", "net", "gross")][i % 5]:
            rows[-1][name] = ""
    return save(rows)


@pytest.mark.parametrize("how", ["fill", "fill --sample-rows 40", "draw -m 1 --max-iter 2"])
def test_rules_hold_in_the_digits_that_are_written(command, bills, tmp_path, how):
    (tmp_path / "rules.txt").write_text("# Money\n\nnet + `the tax` == gross\n")
    more = ["--rule", "net >= 1", "--derived", "rate=`the tax` / net"]
    done = command(f"{how} in.csv --rules rules.txt", *more)
    rows = done.rows[-80:]
    net, tax, gross, rate = np.array(
        [[float(row[name]) for row in rows] for name in ("net", "the tax", "gross", "rate")]
    )
    assert np.flatnonzero(np.abs(net + tax - gross) > 1e-9).tolist() == [3]
    assert np.abs(tax / net - rate).max() <= 0.00501
    assert "break 'net + `the tax` == gross': line 5" in " ".join(done.err.split())
    assert "first in line 5" in done.err


def test_found_rules_are_listed_unless_finding_is_off(command, bills):
    assert "--no-find-rules" in command("fill in.csv").err
    assert "Rules" not in command("fill in.csv --no-find-rules").err


def test_a_model_keeps_its_rules_and_takes_no_more(command, bills):
    assert command("fit in.csv -o m --effort fast", "--rule", "net + `the tax` == gross").code == 0
    row = command("fill in.csv --model m").rows[2]
    assert float(row["net"]) + float(row["the tax"]) == pytest.approx(float(row["gross"]))
    refused = command("fill in.csv --model m --rule net>0")
    assert refused.code == 2 and "--rule is settled by the model" in refused.err


def test_mistakes_are_named(command, bills):
    assert "'nett > 0' names 'nett'" in command("fill in.csv", "--rule", "nett > 0").err
    assert "absent.txt" in command("fill in.csv --rules absent.txt").err
    assert "--derived needs a column and '='" in command("fill in.csv --derived rate").err
