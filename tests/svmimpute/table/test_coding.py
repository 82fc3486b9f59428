import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmimpute._options import Controls
from svmimpute._table import Coding, code_table
from svmimpute._table.cells import Cells


def restore_guesses(observed, dtype, guesses, **controls):
    """What a column of `observed` values makes of coded guesses."""
    table = pd.DataFrame({"c": pd.Series([*observed, *[None] * len(guesses)], dtype=dtype)})
    schema, coded, _ = code_table(table, Controls(**controls))
    values = coded.values.copy()
    values[len(observed) :, 0] = guesses
    return schema.restore(table, values)["c"].tolist()[len(observed) :]


@settings(derandomize=True, deadline=None)
@given(
    base=st.integers(-(2**63) + 2**41, 2**63 - 2**41),
    offsets=st.lists(st.integers(-(2**40), 2**40), min_size=1, max_size=8),
    dtype=st.sampled_from(["i8", "M8[ns]", "m8[ns]", "M8[s]"]),
)
def test_integers_and_times_survive_coding_exactly(base, offsets, dtype):
    cells = Cells.of_array(np.array([base + offset for offset in offsets]).astype(dtype))
    coding = Coding.learn("c", cells, categorical=False)
    np.testing.assert_array_equal(coding.decode(coding.encode(cells), cells), cells.values)


def test_values_at_both_ends_of_a_type_keep_their_order():
    cells = Cells.of_array(np.array([-(2**63), 2**62, 2**62, 2**63 - 1]))
    coded = Coding.learn("c", cells, categorical=False).encode(cells)
    np.testing.assert_allclose(coded, [-(2.0**63) - 2.0**62, 0, 0, 2.0**62])


def test_only_integer_types_are_rounded():
    assert restore_guesses([1, 9], "Int64", [2.4, 2.6]) == [2, 3]
    assert restore_guesses([1, 9], "float64", [2.4, 2.6]) == [2.4, 2.6]


def test_a_guess_stays_within_its_type():
    assert restore_guesses([1, 250], "UInt8", [-3.0, 300.0, 1e30]) == [0, 255, 255]
    assert restore_guesses([1.0], "float32", [1e300]) == [np.finfo("f4").max]


@pytest.mark.parametrize(
    ("dtype", "observed", "bounds", "ends"),
    [
        ("float64", [1, 2], (0, 2.5), [0, 2.5]),
        ("float32", [0.1, 0.7], (0.1, "0.7"), [np.float32(0.1), np.float32(0.7)]),
        ("Int64", [1, 2], (0.5, 2.5), [1, 2]),
        ("Int64", [2**62 + 1], ("4611686018427387903", 2**62 + 3), [2**62 - 1, 2**62 + 3]),
        ("Int8", [1, 2], (None, 10**30), [-128, 127]),
        (
            "M8[ns]",
            ["2020-02-02"],
            ("2020-01-01 12:00", dt.date(2021, 1, 1)),
            ["2020-01-02", "2021"],
        ),
        ("m8[s]", ["1h", "61min"], ("0:30", "1 day, 0:00:00"), ["30min", "24h"]),
    ],
)
def test_a_guess_beyond_a_bound_moves_to_the_last_value_within_it(dtype, observed, bounds, ends):
    filled = restore_guesses(observed, dtype, [-1e6, 1e6], bounds={"c": bounds})
    assert filled == [pd.Series([end], dtype=dtype)[0] for end in ends]


def test_dates_that_a_type_cannot_hold_can_be_codes_and_bounds():
    controls = {"missing_values": "9999-12-31", "bounds": {"c": ("1000-01-01", "9999-12-31")}}
    assert restore_guesses(["2020-02-02"], "M8[ns]", [1], **controls) == [
        pd.Timestamp("2020-02-03")
    ]


def test_a_guess_is_never_rounded_onto_a_code():
    guesses = [0.2, -0.3, 0.9]
    assert restore_guesses([-5, 5], "Int64", guesses, missing_values=[0, 1]) == [-1, -1, 2]


@pytest.mark.parametrize(
    ("observed", "unit"),
    [
        (["2020-01-01", "2020-03-05"], "days"),
        (["2020-01-01 09:00", "2020-03-05 09:00"], "days"),
        (["2020-01-01 09:00", "2020-01-01 09:45"], "minutes"),
        (["2020-01-01 00:00:00.000", "2020-01-01 00:00:00.250"], "milliseconds"),
    ],
)
def test_times_are_filled_as_finely_as_they_are_observed(observed, unit):
    (filled,) = restore_guesses(observed, "datetime64[ns]", [-2.7])
    assert filled == pd.Timestamp(observed[1]) - pd.Timedelta(**{unit: 3})


def test_times_are_coded_alike_in_any_unit_and_zone():
    times = pd.Series(pd.date_range("2021-01-01", periods=4, freq="7h", tz="UTC", unit="ns"))
    schema, coded, _ = code_table(pd.DataFrame({"t": times}), Controls())
    other = pd.DataFrame({"t": times.dt.as_unit("s").dt.tz_convert("Asia/Tokyo")})
    np.testing.assert_array_equal(schema.encode(other).values, coded.values)
    np.testing.assert_array_equal(np.diff(coded.values[:, 0]), 7)
