"""Points on the grid come back bit for bit, and nothing else is taken for them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svmimpute._saved.grids import pack, unpack


@given(st.lists(st.integers(0, 2**15 - 1), min_size=1, max_size=9), st.integers(200, 210))
def test_points_on_the_grid_come_back(reaches, n_rows):
    reaches = np.array(reaches)
    steps = np.random.default_rng(0).integers(-reaches, reaches + 1, (n_rows, len(reaches)))
    points = np.asfortranarray(steps / 128, np.float32)
    packed = pack(points)
    np.testing.assert_array_equal(unpack(*packed), points, strict=True)
    assert packed[0].nbytes <= n_rows * np.log2(4 * reaches + 2).sum() / 8 + 1


@pytest.mark.parametrize("odd", [0.001, 256.0, np.nan, np.inf])
def test_one_value_off_the_grid_keeps_an_array_plain(odd):
    points = np.zeros((100, 3), np.float32)
    points[7, 1] = odd
    assert pack(points) is None


@pytest.mark.parametrize("widths", [[0], [1]])
def test_a_few_bytes_cannot_claim_a_huge_array(widths):
    with pytest.raises(ValueError, match="do not match"):
        unpack(np.zeros(widths[0], np.uint8), 10**12, [0], widths)
