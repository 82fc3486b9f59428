import pytest

from svmimpute._files.options import ColumnHints
from svmimpute._files.text.numbers import NumberStyle

MARKERS = ["", "NA", "N/A", "NaN", "null", "#N/A", "?", ".", "n/a", "NULL", " nan ", '""', '"NA"']
NUMBERS = [str(number) for number in range(20)]


@pytest.mark.parametrize("observed", ["1.5", "word", "2024-01-31"])
def test_the_usual_markers_are_holes_in_every_kind_of_column(column, observed):
    file = column([observed, *MARKERS])
    assert file.values["x"][1:] == [None] * len(MARKERS)
    assert file.values["x"][0] is not None
    for found in ("2 empty", "2 'NA'", "1 '#N/A'", "1 '?'", "1 'nan'"):
        assert found in file.summary


def test_a_list_of_markers_replaces_the_usual_ones(column):
    assert column(["NA", "ZA", ""], missing=()).values["x"] == ["NA", "ZA", None]
    cells = ["-99", "-99.0", "-98", "99", ""]
    assert column(cells, missing=("-99",)).values["x"] == [None, None, -98, 99, None]


def test_a_column_has_its_own_codes_besides(read):
    hints = {"a": ColumnHints(missing=("refused", "9"))}
    file = read("a,b\n1,9\nRefused,9\n9,NA\n", columns=hints)
    assert file.values == {"a": [1, None, None], "b": [9, 9, None]}


def test_spellings_of_a_level_are_one_and_stay_as_they_were(column):
    cells = ["Yes", "yes ", "YES", "Yes", "Caf\xe9  au lait", "cafe\u0301 au\xa0lait", ""]
    file = column(cells)
    assert file.values["x"] == ["Yes"] * 4 + ["Caf\xe9  au lait"] * 2 + [None]
    assert "--match-case" in file.summary
    file = column(cells, columns={"x": ColumnHints(levels=("yes",))})  # a saved model's spelling
    written = file.written(x="yes").decode().splitlines()[1:]
    assert [line[2:] for line in written] == [*cells[:-1], "Yes"]
    assert column(["No", "No", "No.", "Ｎｏ"]).values["x"] == ["No"] * 4
    assert column(["a", "A", "a "], match_case=True).values["x"] == ["a", "A", "a"]


def test_levels_take_the_spelling_that_a_model_knows(column):
    file = column(["YES", "maybe", ""], columns={"x": ColumnHints("text", levels=("Yes", "No"))})
    assert file.values["x"] == ["Yes", "maybe", None]
    assert file.written(x="Yes").endswith(b";YES\n")


@pytest.mark.parametrize("stray", ["ten", "-", "#DIV/0!", "<5", "inf", "1O", "3,5", "12 kg"])
@pytest.mark.parametrize("numbers", [["1.5", "2.5"], ["1.5", "2.5", *NUMBERS]])
def test_a_stray_word_among_numbers_names_its_line_and_the_ways_out(column, numbers, stray):
    cells = [numbers[0], stray, *numbers[1:]]
    with pytest.raises(ValueError, match=r"Line 3: .*--missing-values.*--text x") as error:
        column(cells)
    assert f"column 'x' has '{stray}' among numbers" in str(error.value)
    assert column(cells, columns={"x": ColumnHints(missing=(stray,))}).values["x"][:2] == [
        1.5,
        None,
    ]
    assert column(cells, columns={"x": ColumnHints("text")}).values["x"] == cells


@pytest.mark.parametrize(
    "cells",
    [[*NUMBERS, *["-"] * 40], ["5%", "7%", "0.5"], ["$5", "$7", "€6"], ["5", "7", "8", "12%"]],
)
def test_a_common_marker_or_another_unit_is_not_a_silent_retype(column, cells):
    with pytest.raises(ValueError, match="among numbers"):
        column(cells)


def test_numbers_with_one_open_ended_level_are_a_category_and_the_summary_says_so(column):
    cells = ["1", "2", "3", "4 or more"] * 5
    file = column(cells)
    assert file.values["x"] == cells
    assert "Line 5: column 'x' has '4 or more' among numbers, and is read as text" in file.summary


def test_free_text_is_read_whole_but_does_not_hide_a_column_of_numbers(column):
    words = [format(number, "b").replace("0", "o").replace("1", "i") for number in range(1100)]
    assert column([*words, "NA", "7"]).values["x"] == [*words, None, "7"]
    with pytest.raises(ValueError, match="among numbers, and 1,099 more"):
        column(words + NUMBERS * 600)


def test_a_number_too_large_for_a_float_is_named(column):
    with pytest.raises(ValueError, match="Line 3: column 'x' has '1e999', which is too large"):
        column(["1", "1e999"])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "2.5", "20"], [1, 2.5, 20]),
        (["01", "02", "90"], [1, 2, 90]),
        (["1.1", "1.10", "1.2"], ["1.1", "1.10", "1.2"]),
        (["01", "001", "1"], ["01", "001", "1"]),
        (["01", "2", "003"], ["01", "2", "003"]),
        (["1", "2", "X"], ["1", "2", "X"]),
        (["9007199254740992", "9007199254740993"], ["9007199254740992", "9007199254740993"]),
    ],
)
def test_category_codes_are_numbers_only_where_that_loses_nothing(column, cells, values):
    assert column(cells, columns={"x": ColumnHints("category")}).values["x"] == values


def test_a_column_keeps_the_type_that_a_model_knows(column):
    with pytest.raises(ValueError, match="Line 2: column 'x' has 'ten' among numbers"):
        column(["ten"], columns={"x": ColumnHints("integer")})
    file = column(
        ["3", ""],
        columns={"x": ColumnHints("number", style=NumberStyle(decimals=2))},
        separator=",",
    )
    assert file.written(x=0.456).endswith(b",0.46\n")
