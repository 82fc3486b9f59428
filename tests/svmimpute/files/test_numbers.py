import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

FINITE = st.floats(allow_nan=False, allow_infinity=False)


@pytest.mark.parametrize(
    ("cells", "values", "fill", "written"),
    [
        (["007", "012", "130"], [7, 12, 130], 9, "009"),
        (["1.50", "2.25", "10.00"], [1.5, 2.25, 10], 3.1, "3.10"),
        (["1.5", "2.25", "10"], [1.5, 2.25, 10], 3.1049, "3.1"),
        (["3.0", "4.0"], [3, 4], 7, "7.0"),
        (["0", "0", "0", "12.34"], [0, 0, 0, 12.34], 5.678, "5.68"),
        (["1,234.5", "987.0"], [1234.5, 987], 20000.26, "20,000.3"),
        (["1.234,5", "987,0"], [1234.5, 987], 20000.26, "20.000,3"),
        (["1\xa0234,5", "7,1"], [1234.5, 7.1], 20000.26, "20\xa0000,3"),
        (["1'234.5", "7.1"], [1234.5, 7.1], 2000.26, "2'000.3"),
        (["12,34,567", "5"], [1234567, 5], 4321, "4,321"),
        (["1.234.567", "987", "1.234"], [1234567, 987, 1234], 4321, "4.321"),
        (["0,125", "7"], [0.125, 7], 0.5, "0,5"),
        (["12%", "7%", "0"], [12, 7, 0], 9, "9%"),
        (["12,5 %", "7,0 %"], [12.5, 7], 9.04, "9,0 %"),
        (["€ 30", "€ 45", "50"], [30, 45, 50], -8, "-€ 8"),
        (["30,50 €", "-4,00 €"], [30.5, -4], -8.5, "-8,50 €"),
        (["$1,200.00", "($45.50)"], [1200, -45.5], -1000, "($1,000.00)"),
        (["USD 5", "USD -7"], [5, -7], -1, "USD -1"),
        (["5", "7-"], [5, -7], -1, "1-"),
        (["−5", "−7"], [-5, -7], 1, "1"),
        (["+5", "+7"], [5, 7], -1, "-1"),
        ([".5", "1.", "-.25"], [0.5, 1, -0.25], -0.001, "0"),
        (["1.20E+03", "4.50E-02"], [1200, 0.045], 123456, "1.23E+05"),
        (["0.001", "0.02", "1.5e-07"], [0.001, 0.02, 1.5e-7], 2.5e-6, "2.5e-06"),
        (["1e5", "2e5", "1234"], [1e5, 2e5, 1234], 1234, "1.234e+03"),
        (["5", "6", "2e-03"], [5, 6, 0.002], 0.002, "0.002"),
        (["1e300", "2.5e-300"], [1e300, 2.5e-300], 3.14e150, "3.1e+150"),
        (["0.00001", "0.00003"], [1e-5, 3e-5], 2.2e-5, "0.00002"),
    ],
)
def test_numbers_are_read_and_fills_follow_their_style(
    column, last_fill, cells, values, fill, written
):
    assert column(cells).values["x"] == values
    assert last_fill(cells, fill) == written


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(FINITE, min_size=1, max_size=8), st.sampled_from(["{!r}", "{:.2f}", "{:.12e}"]))
def test_every_number_is_the_float_that_python_reads(column, numbers, form):
    cells = [form.format(number) for number in numbers if len(form.format(number)) < 60] + ["0.5"]
    assert column(cells).values["x"] == [float(cell) for cell in cells]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from(["{:.2f}", "{:,.2f}", "€ {:,.2f}", "{:.2f}%"]),
    st.booleans(),
)
def test_a_fill_is_written_as_its_column_would_have_written_it(last_fill, cents, form, european):
    signs = str.maketrans(".,", ",.") if european else {}
    values = [amount / 100 for amount in [-123456789, 123456789, *cents]]
    cells = [form.format(value).translate(signs) for value in values]
    assert last_fill(cells[:-1], values[-1]) == cells[-1]


def test_integers_beyond_floats_come_back_as_they_were(column):
    cells = ["9007199254740993", "123456789012345678901234567890", ""]
    assert column(cells).written().decode().split() == ["row;x", *map("{};{}".format, "012", cells)]


@pytest.mark.parametrize("separator", ";\t")
@pytest.mark.parametrize(("cell", "mark"), [("1.234", "."), ("1,234", ",")])
def test_a_sign_that_may_mark_decimals_or_thousands_needs_the_option(column, separator, cell, mark):
    with pytest.raises(ValueError, match=rf"Line 3: column 'x' has '{cell}'.*--decimal"):
        column(["987", cell], separator)
    assert column(["987", cell], separator, decimal=mark).values["x"] == [987, 1.234]
    other = ".,".replace(mark, "")
    assert column(["987", cell], separator, decimal=other).values["x"] == [987, 1234]


def test_other_columns_show_the_decimal_mark(read):
    assert read("a;b\n1.234;0,5\n987;2\n").values["a"] == [1234, 987]
    assert read("a;b\n1.234;0.5\n987;2\n").values["a"] == [1.234, 987]


def test_a_comma_separated_file_has_decimal_points_and_says_so_where_it_matters(read):
    file = read('a,b\n1.234,"1,234"\n987,987\n')
    assert file.values == {"a": [1.234, 987], "b": [1234, 987]}
    assert "'b' is read with '.' as its decimal mark" in file.summary
    assert "'a' is read" not in file.summary


def test_a_fill_with_a_decimal_comma_is_quoted_among_commas(read):
    assert read('a,b\n1,"2,5"\n2,\n3,4\n').written(b=3.5) == b'a,b\n1,"2,5"\n2,"3,5"\n3,4\n'
