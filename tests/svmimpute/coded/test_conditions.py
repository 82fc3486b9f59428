"""Skip logic acts inside the models and the chains."""

import numpy as np
import pandas as pd
import pytest

import svmimpute

both_ways = pytest.mark.parametrize(
    "fill",
    [svmimpute.impute, lambda table, **controls: svmimpute.draw(table, 1, **controls)[0]],
    ids=["guess", "draw"],
)
NO_JOB_NO_WAGE = {"wage": {"job": "none"}}


def jobs(n_rows=900):
    rng = np.random.default_rng(0)
    job = rng.choice(["none", "full", "part"], n_rows, p=[0.3, 0.5, 0.2])
    wage = np.select([job == "full", job == "part"], [40.0, 15.0], np.nan)
    return pd.DataFrame({"job": job, "wage": wage, "noise": rng.normal(size=n_rows)})


def hide(column, seed=1):
    return column.mask(np.random.default_rng(seed).random(len(column)) < 0.2)


@both_ways
def test_a_follow_up_tells_which_level_its_filter_has(fill):
    truth = jobs()
    filled = fill(truth.assign(job=hide(truth["job"])), not_applicable=NO_JOB_NO_WAGE)
    pd.testing.assert_frame_equal(filled, truth)


@both_ways
def test_a_wage_is_filled_exactly_where_there_is_a_job(fill):
    truth = jobs()
    holed = truth.assign(job=hide(truth["job"]), wage=hide(truth["wage"], seed=2))
    filled = fill(holed, not_applicable=NO_JOB_NO_WAGE)
    assert (filled["wage"].isna() == (filled["job"] == "none")).all()


@both_ways
def test_an_answer_that_is_no_input_bars_the_likeliest_level_and_leaves_the_next(fill):
    """Out of work are most people; of the others, the young work part-time."""
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 60, 1200)
    job = np.where(rng.random(1200) < 0.65, "none", np.where(age < 35, "part", "full"))
    employer = pd.Series([f"firm {i}" for i in range(1200)]).mask(job == "none")
    truth = pd.DataFrame({"job": job, "age": age, "employer": employer})
    holed = truth.assign(job=hide(truth["job"]))
    filled = fill(holed, columns=["job"], not_applicable={"employer": {"job": "none"}})
    working = holed["job"].isna() & employer.notna()
    assert (filled["job"][working] != "none").all()
    assert (filled["job"] == truth["job"])[working].mean() > 0.85


@both_ways
def test_a_numeric_filter_is_kept_off_its_code(fill):
    rng = np.random.default_rng(0)
    children = pd.Series(rng.choice(3, 400, p=[0.8, 0.15, 0.05]), dtype="Int64")
    name = pd.Series([f"child {i}" for i in range(400)]).mask(children == 0)
    holed = pd.DataFrame({"children": hide(children), "x": rng.normal(size=400), "name": name})
    filled = fill(holed, columns=["children"], not_applicable={"name": {"children": 0}})
    assert (filled["children"][name.notna()] > 0).all()


def test_blanks_are_no_evidence_where_the_whole_section_was_skipped():
    truth = jobs(3000)
    job = hide(truth["job"])
    holed = truth.assign(job=job, wage=truth["wage"].mask(job.isna()))
    drawn = [t["job"][job.isna()] for t in svmimpute.draw(holed, 4, not_applicable=NO_JOB_NO_WAGE)]
    assert np.mean(pd.concat(drawn) == "none") == pytest.approx(0.3, abs=0.06)


CHAINED = {"union": {"employed": "no"}, "dues": {"union": "no"}}


def members(n_rows=1500):
    rng = np.random.default_rng(0)
    employed = pd.Series(rng.choice(["yes", "no"], n_rows))
    union = pd.Series(rng.choice(["yes", "no"], n_rows)).where(employed == "yes")
    dues = pd.Series(rng.uniform(5, 9, n_rows)).where(union == "yes")
    return pd.DataFrame({"dues": dues, "union": union, "employed": employed})


@both_ways
def test_a_chain_of_filters_is_followed_both_ways(fill):
    truth = members(6000)
    holed = truth.apply(lambda column: hide(column, seed=len(column.name)))
    filled = fill(holed, not_applicable=CHAINED)
    assert (filled["union"].isna() == (filled["employed"] == "no")).all()
    assert (filled["dues"].notna() == (filled["union"] == "yes")).all()
    assert (filled["employed"] == truth["employed"])[holed["employed"].isna()].mean() > 0.87


def test_draws_keep_the_rates_along_a_chain_of_filters():
    truth = members()
    holed = truth.apply(lambda column: hide(column, seed=len(column.name)))
    drawn = pd.concat(svmimpute.draw(holed, 4, not_applicable=CHAINED))
    for name in ("employed", "union"):
        assert (drawn[name] == "yes").mean() == pytest.approx(
            (truth[name] == "yes").mean(), abs=0.01
        )


def test_a_filters_own_code_skips_its_follow_ups_unless_another_route_leads_there():
    table = members(300).fillna({"union": "not asked"})
    skips = {"union": "not asked", "dues": {"union": "no"}}
    assert svmimpute.impute(table, not_applicable=skips)["dues"].equals(table["dues"])
    table.loc[(table["employed"] == "no").idxmax(), "dues"] = 7.0
    filled = svmimpute.impute(table, not_applicable=skips)
    assert (filled["dues"].isna() == (table["union"] == "no")).all()
