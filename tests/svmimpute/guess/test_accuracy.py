"""Each step of the method, on a table that needs it."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

from svmimpute._models.effort import EFFORTS


def test_curves_are_filled_better_than_by_the_scikit_learn_imputers(fill, hide, curved):
    truth = curved(600)[:, :4]
    ours = fill(hide(truth))
    for peer in (KNNImputer(), IterativeImputer(max_iter=30, tol=0.1)):
        theirs = replace(ours, values=peer.fit_transform(ours.table.values))
        assert ours.score(truth) < 0.8 * theirs.score(truth)


def test_more_effort_gives_a_lower_error(fill, hide, curved):
    truth = curved(1000)[:, :4]
    fast, balanced, thorough = (fill(hide(truth), effort=name).score(truth) for name in EFFORTS)
    assert thorough < balanced < fast < 0.6


@pytest.mark.parametrize("seed", range(3))
def test_the_metric_finds_two_inputs_among_twenty(fill, hide, monkeypatch, seed):
    truth = np.random.default_rng(seed).normal(size=(1200, 21))
    truth[:, 0] = truth[:, 1] * truth[:, 2]
    learnt = fill(hide(truth, columns=[0])).error(truth, 0)
    monkeypatch.setitem(EFFORTS, "balanced", replace(EFFORTS["balanced"], metric_rounds=0))
    assert learnt < 0.4
    assert learnt < 0.6 * fill(hide(truth, columns=[0])).error(truth, 0)


def test_a_repeated_value_that_names_a_group_is_looked_up(fill, hide):
    rng = np.random.default_rng(0)
    county = rng.integers(150, size=1500)
    wage, effect = rng.normal(size=(2, 150))
    others = rng.normal(size=(1500, 4))
    truth = np.column_stack([effect[county] + 0.5 * others[:, 0], wage[county], others])
    assert fill(hide(truth, columns=[0])).error(truth, 0) < 0.35


def test_a_skewed_amount_is_not_under_filled(fill, hide):
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    amount = (rng.random(4000) < 0.3) * rng.gamma(2.0, np.exp(0.5 * x))
    result = fill(hide(np.column_stack([amount, x]), 0.5, columns=[0]))
    fills = result.values[result.table.holes[:, 0], 0]
    assert result.model.choices[0].strategy != "baseline"
    assert fills.mean() == pytest.approx(amount.mean(), rel=0.15)
    assert fills.min() >= 0


def test_thousands_of_levels_serve_as_input_and_as_target(fill, hide):
    rng = np.random.default_rng(0)
    product = rng.integers(1500, size=9000)
    name, price = rng.permutation(1500), rng.normal(size=1500)
    truth = np.column_stack([product, name[product], price[product], rng.normal(size=9000)])
    result = fill(hide(truth, 0.1, columns=[1, 2]), {0: 1500, 1: 1500}, effort="fast")
    assert result.error(truth, 1) < 0.1
    assert result.error(truth, 2) < 0.45
    assert "vote" in result.model.choices[1].note


def test_hundreds_of_columns_are_screened(fill, hide):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(400, 300))
    truth[:, 0] = truth[:, 100] + truth[:, 299]
    result = fill(hide(truth, 0.05), targets=[0])
    assert {100, 299} <= set(result.model.sweeps[0][0].inputs.columns)
    assert result.error(truth, 0) < 0.5
    assert np.isfinite(result.values).all()


def test_cells_lose_little_against_one_machine(fill, hide, curved, monkeypatch):
    truth = curved(1500)
    holed = hide(truth, columns=[3, 4])
    whole = fill(holed, {4: 3})
    monkeypatch.setitem(EFFORTS, "balanced", replace(EFFORTS["balanced"], cell_rows=400))
    side_by_side = fill(holed, {4: 3})
    monkeypatch.setattr("svmimpute._inputs.design.LONG_ROWS", 0)
    in_turn = fill(holed, {4: 3}, n_jobs=2)
    assert in_turn.model.sweeps[0][3].predictor.machines.batches[0].n_cells == 4
    assert in_turn.score(truth) < whole.score(truth) + 0.03
    np.testing.assert_array_equal(in_turn.values, side_by_side.values)


@pytest.mark.parametrize("kernel", ["rbf", "imq", "poly", lambda X, Z: (1 + X @ Z.T) ** 2])
def test_the_kernel_and_gamma_that_the_user_sets_are_used(fill, hide, curved, kernel):
    truth = curved(300)[:, :4]
    result = fill(hide(truth, columns=[3]), kernel=kernel, gamma=0.9)
    used = result.model.sweeps[0][3].predictor.machines.batches[0].kernel
    assert (used.name, used.gamma) == (kernel, 0.9)
    assert result.error(truth, 3) < 0.5


def test_the_c_and_epsilon_that_the_user_sets_are_used(fill, hide, curved):
    truth = curved(300)[:, :4]
    holed = hide(truth, columns=[3])
    searched, tiny_C, wide_tube = fill(holed), fill(holed, C=0.01), fill(holed, epsilon=0.8)
    assert tiny_C.error(truth, 3) > 2 * searched.error(truth, 3)
    few, many = (
        len(f.model.sweeps[0][3].predictor.machines.batches[0].vectors)
        for f in (wide_tube, searched)
    )
    assert few < many / 2


def test_an_input_that_goes_missing_with_the_target_gets_a_specialist(fill):
    """Column 1 gives the target away in every training row, and is absent from every other."""
    rng = np.random.default_rng(0)
    u, v = rng.uniform(-2, 2, size=(2, 800))
    truth = np.column_stack([np.sin(2 * u) * v, np.sin(2 * u) * v, u, v])
    holed = truth.copy()
    holed[:200, :2] = np.nan
    result = fill(holed, targets=[0], effort="fast")
    assert list(result.model.sweeps[0][0].specialists) == [1]
    assert result.error(truth, 0) < 0.25
