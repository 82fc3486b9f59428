from datetime import date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

FORMATS = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%m-%d-%y",
    "%d %b %Y",
    "%d-%b-%y",
    "%d%b%Y",
    "%B %d, %Y",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%dT%H:%M:%SZ",
    "%Y-%m-%d %H:%M:%S.%f",
    "%m/%d/%Y %I:%M:%S %p",
]
MOMENTS = st.datetimes(datetime(1970, 1, 1), datetime(2068, 12, 31))


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=8, derandomize=True, deadline=None)
@given(moments=st.lists(MOMENTS, min_size=1, max_size=4))
def test_dates_are_read_as_strptime_does_and_written_as_strftime_does(
    column, last_fill, form, moments
):
    cells = [moment.strftime(form) for moment in [datetime(2024, 1, 31, 1, 2, 3, 4), *moments]]
    expected = np.array([datetime.strptime(cell, form) for cell in cells], "M8[us]")
    assert np.array_equal(column(cells).table["x"], expected)
    assert last_fill(cells[:-1], expected[-1]) == cells[-1]


@pytest.mark.parametrize(
    ("cells", "first", "fill", "written"),
    [
        (["1/31/2024", "12/25/2024"], date(2024, 1, 31), "2024-02-03", "2/3/2024"),
        (["5 MAY 2024", "15 JUN 2024"], date(2024, 5, 5), "2024-09-03", "3 SEP 2024"),
        (["2024-01-31"], date(2024, 1, 31), "9999-12-31T23:00", "9999-12-31"),
        (["5 May 2024", "5 June 2024"], date(2024, 5, 5), "2024-09-03", "3 September 2024"),
        (["2024-01-31", "31.01.2024", "2024-03-01"], date(2024, 1, 31), "2024-02-03", "2024-02-03"),
        (["2024-01-31 00:00:00"], date(2024, 1, 31), "2024-02-03", "2024-02-03 00:00:00"),
        (
            ["2024-01-31T10:00-05:30", "2024-07-31T10:00-05:30"],
            datetime(2024, 1, 31, 15, 30),
            "2024-02-03T01:00:40",
            "2024-02-02T19:31-05:30",
        ),
    ],
)
def test_dates_as_people_type_them(column, last_fill, cells, first, fill, written):
    assert column(cells).values["x"][0] == first
    assert last_fill(cells, np.datetime64(fill)) == written


@pytest.mark.parametrize(
    ("cells", "minutes", "written"),
    [
        (["09:30", "17:05"], 570, "13:07"),
        (["9:30 am", "12:05 am"], 570, "1:07 pm"),
        (["100:00:00", "2:00:30"], 6000, "13:07:00"),
    ],
)
def test_times_and_durations(column, last_fill, cells, minutes, written):
    assert column(cells).values["x"][0] == timedelta(minutes=minutes)
    assert last_fill(cells, np.timedelta64(13 * 60 + 7, "m")) == written


@pytest.mark.parametrize("sign", "/-.")
def test_dates_that_fit_both_orders_need_the_option(column, sign):
    cells = ["", f"01{sign}02{sign}2024", f"03{sign}04{sign}2024"]
    with pytest.raises(ValueError, match=r"Line 3: column 'x' has '01.02.2024'.*--date-order dmy"):
        column(cells)
    assert column(cells, date_order="dmy").values["x"][1] == date(2024, 2, 1)
    assert column(cells, date_order="mdy").values["x"][1] == date(2024, 1, 2)


def test_a_year_of_two_digits_can_come_first(column):
    assert column(["24-01-15"], date_order="ymd").values["x"] == [date(2024, 1, 15)]
    assert column(["99-01-15", "98-02-03"]).values["x"][0] == date(1999, 1, 15)


@pytest.mark.parametrize("stray", ["30/02/2024", "01/31/2024", "soon", "15/01/2024 25:00"])
def test_a_cell_that_is_no_date_in_the_order_of_the_rest_is_named(column, stray):
    with pytest.raises(ValueError, match=f"Line 4: column 'x' has '{stray}' among dates"):
        column(["15/01/2024", "16/01/2024", stray])


def test_an_order_that_no_date_fits_is_not_a_silent_retype(column):
    with pytest.raises(ValueError, match=r"Line 2.*--date-order"):
        column(["15/01/2024", "16/01/2024"], date_order="mdy")


@pytest.mark.parametrize(
    "cells",
    [["1.2.10", "1.3.11"], ["12-34-56", "40-47-84"], ["10-19", "20-29"], ["2019-20", "2020-21"]],
)
def test_codes_that_look_a_little_like_dates_are_text(column, cells):
    assert column(cells).values["x"] == cells
