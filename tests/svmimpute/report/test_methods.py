"""The report says which inputs each column used, and what a paper should say."""

import numpy as np
import pandas as pd
import pytest

import svmimpute

both_ways = pytest.mark.parametrize(
    "report_on",
    [
        lambda table, **controls: svmimpute.SVMImputer(**controls).fit(table).report_,
        lambda table, **controls: svmimpute.draw(table, 1, max_iter=1, **controls).report,
    ],
    ids=["guess", "draw"],
)


@pytest.fixture
def survey():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(size=200), "job": np.tile(["yes", "no"], 100)})
    table["wage"] = (table.age + 0.2 * rng.normal(size=200)).where(table.job == "yes")
    table["w"] = rng.uniform(1, 3, 200)
    table.loc[:49, "wage"] = table.loc[190:, "age"] = np.nan
    return table


@both_ways
def test_a_wide_table_is_screened_but_named_inputs_never_are(report_on):
    table = np.random.default_rng(0).normal(size=(90, 140))
    table[:, 0] = table[:, 77] + 0.1 * table[:, 0]
    table[:20, 0] = np.nan
    screened = report_on(table, columns=[0])
    assert 77 in screened[0].inputs
    assert len(screened[0].inputs) < 139
    assert "Predicted from only some columns" in str(screened)
    assert report_on(table, columns=[0], inputs=range(1, 135))[0].inputs == tuple(range(1, 135))


def test_a_small_sample_draws_from_every_input():
    table = np.random.default_rng(0).normal(size=(25, 16))
    table[:8, 0] = np.nan
    report = svmimpute.draw(table, 1).report
    assert report[0].inputs == tuple(range(1, 16))
    assert "only some" not in str(report)


def test_the_paragraph_for_draws_says_what_was_done_and_no_more(survey):
    controls = {"not_applicable": {"wage": {"job": "no"}}, "weights": "w", "delta": {"wage": -5}}
    report = svmimpute.draw(survey, 3, max_iter=2, random_state=7, **controls).report
    text = report.methods()
    for fact in (
        "Of 200 rows, values were missing in wage (25.0%) and age (5.0%).",
        "3 imputations by chained equations, with 2 iterations each",
        f"(svmimpute {svmimpute.__version__}, seed 7)",
        "The predictors were age, job, wage and w.",
        "fitted with the row weights",
        "Where wage did not apply",
        "missing not at random: within each iteration we shifted wage by -5",
    ):
        assert fact in text
    assert "shifted wage by -5" in report.to_html()
    plain = svmimpute.draw(survey, 2, columns=["age"], inputs=["job"]).report.methods()
    assert plain.endswith("The predictor was job. Values were assumed to be missing at random.")
    assert "Those missing in wage were left so." in plain


def test_the_paragraph_for_guesses_owns_up_to_them_and_survives_saving(survey, tmp_path):
    imputer = svmimpute.SVMImputer(inputs={"age": ["job"]}, columns=["age", "wage"]).fit(survey)
    imputer.save(tmp_path / "model")
    text = svmimpute.load(tmp_path / "model").report_.methods()
    assert text == imputer.report_.methods()
    assert "single prediction" in text
    assert "The mean or mode was used for age." in text
    assert text.endswith("do not allow for the imputation.")
    assert svmimpute.draw(survey.dropna(), 1).report.methods() == "No values were imputed."
