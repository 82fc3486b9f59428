"""Reported errors are those at the holes, however the holes lie."""

import numpy as np
import pandas as pd
import pytest

import svmimpute
from svmimpute._coded import CodedTable
from svmimpute._coded.folds import Splitter
from svmimpute._coded.groups import find_groups


def copied_noise(rng, holes_are_copied=True):
    truth = pd.DataFrame(rng.normal(size=(400, 4)), columns=list("yabc"))
    hidden = np.repeat(rng.random(400) < 0.2, 3) if holes_are_copied else rng.random(1200) < 0.2
    return truth.loc[truth.index.repeat(3)].reset_index(drop=True), hidden


def copies_with_their_own_holes(rng):
    return copied_noise(rng, holes_are_copied=False)


def clusters(rng, whole=True):
    cluster, x = np.repeat(np.arange(400), 6), rng.normal(size=2400)
    y = rng.normal(0, 0.85, 400)[cluster] + x + rng.normal(0, 0.5, 2400)
    truth = pd.DataFrame({"y": y, "x": x, "cluster": [f"c{number}" for number in cluster]})
    return truth, cluster < 120 if whole else rng.random(2400) < 0.3


def clusters_with_scattered_holes(rng):
    return clusters(rng, whole=False)


@pytest.mark.parametrize("make", [copied_noise, clusters, clusters_with_scattered_holes])
def test_the_reported_and_the_evaluated_error_are_near_the_real_one(make):
    truth, hidden = make(np.random.default_rng(0))
    holed = truth.assign(y=truth["y"].mask(hidden))
    imputer = svmimpute.SVMImputer(columns=["y"])
    real = np.sqrt(np.mean((imputer.fit_transform(holed)["y"] - truth["y"])[hidden] ** 2))
    assert imputer.report_["y"].error == pytest.approx(real, rel=0.2)
    evaluation = svmimpute.evaluate(holed, columns=["y"], draws=False)
    assert evaluation["y", "svmimpute"].error == pytest.approx(real, rel=0.2)


def test_a_copy_that_has_the_value_is_still_used():
    truth, hidden = copies_with_their_own_holes(np.random.default_rng(0))
    filled = svmimpute.impute(truth.assign(y=truth["y"].mask(hidden)))
    assert np.sqrt(np.mean((filled["y"] - truth["y"])[hidden] ** 2)) < 0.5


def test_copies_stay_together_in_a_table_without_holes():
    truth, _ = copied_noise(np.random.default_rng(0))
    assert svmimpute.evaluate(truth, columns=["y"], draws=False).summary["svmimpute"] > 0.95


def test_a_model_fitted_where_whole_clusters_were_missing_still_knows_the_others():
    truth, hidden = clusters(np.random.default_rng(0))
    later = ~hidden & (np.arange(len(truth)) % 6 == 0)
    imputer = svmimpute.SVMImputer(columns=["y"])
    imputer.fit(truth.assign(y=truth["y"].mask(hidden))[~later])
    filled = imputer.transform(truth[later].assign(y=np.nan))
    assert np.sqrt(np.mean((filled["y"] - truth["y"][later]) ** 2)) < 0.7


def test_no_fold_and_no_hold_out_parts_a_cluster_where_the_holes_take_them_whole():
    cluster, rng = np.repeat(np.arange(50.0), 8), np.random.default_rng(0)
    values = np.column_stack([np.where(cluster < 10, np.nan, rng.normal(size=400)), cluster])
    splitter = Splitter(CodedTable(values, (0, 50)), find_groups(values, [1]))
    assert (np.ptp(splitter.folds(0, 4, rng).reshape(50, 8), axis=1) == 0).all()
    rows = rng.permutation(np.arange(80, 400))
    held, rest = splitter.hold_out(0, rows, 0.3, 1000, rng)
    assert len(held) == 96 and len(rest) == 224
    assert not set(cluster[rows[held]]) & set(cluster[rows[rest]])
