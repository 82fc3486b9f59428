"""The table of holes agrees with pandas' own count."""

import numpy as np
import pandas as pd

from svmimpute import SVMImputer, draw, load


def holed(rows, names):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, len(names))), columns=names)
    return table.mask(rng.random(table.shape) < 0.3)


def test_every_combination_is_counted_and_a_saved_model_keeps_them(tmp_path):
    table = holed(200, list("abcd"))
    SVMImputer(effort="fast").fit(table.assign(whole=range(200))).save(tmp_path / "model")
    pattern = load(tmp_path / "model").report_.pattern()
    counted = pd.DataFrame(pattern.to_dict()).set_index(list("abcd"))["rows"]
    assert counted.to_dict() == table.isna().value_counts().to_dict()
    assert counted.is_monotonic_decreasing and pattern.other_rows == 0


def test_rare_combinations_are_summed_up():
    pattern = draw(holed(600, range(14)), m=1, max_iter=1).report.pattern()
    assert pattern.missing.shape == (256, 14)
    assert pattern.rows.sum() + pattern.other_rows == 600
    assert f"have {600 - pattern.rows[:30].sum()} rows" in repr(pattern)


def test_a_table_without_holes_has_one_combination():
    assert draw(np.eye(4)).report.pattern().to_dict() == {"rows": [4]}


def test_names_stay_text_and_never_hide_the_counts():
    pattern = draw(holed(30, ["rows", "<b>\x1b"]), m=1).report.pattern()
    assert sum(pattern.to_dict()["rows_"]) == 30
    assert "<b>" not in pattern._repr_html_() and "\x1b" not in repr(pattern)
