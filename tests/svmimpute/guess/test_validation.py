import numpy as np
import pytest

from svmimpute._coded.folds import like_the_holes


@pytest.mark.parametrize(
    ("n_rows", "n_numbers", "settings"),
    [
        (600, 4, {}),
        (600, 4, {"strategy": "mean_mode"}),
        (120, 60, {"effort": "fast", "targets": range(0, 63, 6)}),
    ],
)
def test_on_noise_nothing_claims_to_beat_the_mean_or_mode(fill, hide, n_rows, n_numbers, settings):
    rng = np.random.default_rng(0)
    repeated, levels = rng.poisson(30, (n_rows, 1)), rng.integers([2, 5], size=(n_rows, 2))
    truth = np.hstack([levels, repeated, rng.normal(size=(n_rows, n_numbers))])
    result = fill(hide(truth), {0: 2, 1: 5}, **settings)
    assert result.score(truth) == pytest.approx(1, abs=0.015)
    for choice in result.model.choices.values():
        assert min(choice.errors.values()) == choice.errors["baseline"] == choice.error


def test_a_column_of_noise_gains_nothing_from_sweeps_over_the_others(fill, hide):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(500, 2)) @ rng.normal(size=(2, 6))
    truth[:, 0] = rng.normal(size=500)
    model = fill(hide(truth, 0.3), strategy="mean_mode", effort="fast").model
    assert model.n_sweeps > 1
    assert model.choices[0].strategy == "baseline"


def test_the_reported_error_is_near_the_error_at_the_holes(fill, hide, curved):
    truth = curved(1500) * [1, 1, 1000, 1, 1]
    result = fill(hide(truth), {4: 3}, targets=[2, 4])
    holes = result.table.holes
    misses = result.values - truth
    number, category = result.model.choices[2], result.model.choices[4]
    assert number.error == pytest.approx(np.sqrt(np.mean(misses[holes[:, 2], 2] ** 2)), rel=0.25)
    assert category.error == pytest.approx(np.mean(misses[holes[:, 4], 4] != 0), abs=0.06)
    assert number.errors["baseline"] == pytest.approx(truth[:, 2].std(), rel=0.1)


def test_validation_does_without_an_input_that_the_holes_lack(fill):
    """Column 1 is a copy of column 0, and is missing wherever that is."""
    rng = np.random.default_rng(0)
    y = rng.normal(size=800)
    truth = np.column_stack([y, y, y + rng.normal(size=800)])
    holed = truth.copy()
    holed[:200, :2] = np.nan
    result = fill(holed, targets=[0])
    assert result.model.choices[0].error == pytest.approx(np.sqrt(0.5), rel=0.15)
    assert result.error(truth, 0) < 0.8


def test_held_out_rows_reach_the_rate_of_holes_in_the_rows_to_fill():
    rng = np.random.default_rng(0)
    known = rng.random((5000, 3)) > [0.2, 0.2, 0.5]
    wanted = rng.random((5000, 3)) > [0.7, 0.2, 0.1]
    left = known & ~like_the_holes(known, wanted, rng)
    np.testing.assert_allclose(1 - left.mean(axis=0), [0.7, 0.2, 0.5], atol=0.025)


def test_a_curve_with_no_correlation_is_trusted_in_a_short_table(fill, hide):
    x = np.linspace(-1, 1, 40)
    truth = np.column_stack([x**2, x])
    assert fill(hide(truth, columns=[0])).error(truth, 0) < 0.3


def test_a_few_hits_among_many_levels_beat_the_mode(fill, hide):
    rng = np.random.default_rng(0)
    position = rng.uniform(0, 100, 450)
    levels = rng.permutation(100)[position.astype(int)]
    truth = np.column_stack([levels, position + rng.normal(0, 2.5, 450)])
    choice = fill(hide(truth, columns=[0]), {0: 100}).model.choices[0]
    assert choice.strategy != "baseline"
    assert choice.error < choice.errors["baseline"]
