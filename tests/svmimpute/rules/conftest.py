import numpy as np
import pytest

import svmimpute


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=["guess", "draw"])
def fill(request):
    """A best guess, and then a draw."""

    def run(table, **options):
        options |= {"n_jobs": 1}
        if request.param == "guess":
            return svmimpute.impute(table, effort="fast", **options)
        return svmimpute.draw(table, 1, max_iter=2, **options)[0]

    return run


@pytest.fixture
def hide(rng):
    """The table with a share of its cells, or of some columns' cells, emptied."""

    def run(table, share=0.25, columns=None):
        chosen = table.columns.isin(table.columns if columns is None else columns)
        return table.mask((rng.random(table.shape) < share) & chosen)

    return run
