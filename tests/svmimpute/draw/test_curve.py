import numpy as np
import pytest

from svmcore import Kernel
from svmimpute._draw.curve import FOLDS, Curve
from svmimpute._models.machines import Recipe
from svmimpute._models.target import Target

RECIPE = Recipe(Kernel("rbf", gamma=0.3), C=0.25, epsilon=0.2, tol=0.3)


def fit(points, values, rng):
    """A curve for what least squares leaves of the values."""
    X = np.column_stack([points, np.ones(len(points))])
    left = values - X @ np.linalg.lstsq(X, values, rcond=None)[0]
    parts = Target((left / left.std())[:, None], np.ones(len(left)), None)
    folds = (np.arange(len(left)) % FOLDS).astype(np.int8)
    return Curve.fit(points, parts, RECIPE, folds, rng)


def points_of(rng, rows):
    return rng.standard_normal((rows, 3), dtype=np.float32) / np.float32(np.sqrt(3))


def test_noise_gives_no_evidence_for_a_curve_and_none_against_it():
    rng = np.random.default_rng(0)
    evidence = [fit(points_of(rng, 200), rng.normal(size=200), rng).evidence for _ in range(60)]
    assert np.mean(evidence) == pytest.approx(0, abs=0.6)
    assert np.std(evidence) == pytest.approx(np.sqrt(2), rel=0.3)


def test_the_folds_differ_at_holes_and_most_beyond_the_donors():
    rng = np.random.default_rng(0)
    donors, near = points_of(rng, 300), points_of(rng, 100)
    curve = fit(donors, donors[:, 0] * donors[:, 1] + 0.3 * rng.normal(size=300), rng)
    points = np.vstack([donors, near / 2, near + np.float32(1)])
    spread = np.std([curve(points, fold) for fold in range(FOLDS)], axis=0)[:, 0]
    assert spread[:300] == pytest.approx(0, abs=1e-12)
    assert 0 < spread[300:400].mean() < spread[400:].mean() / 2
