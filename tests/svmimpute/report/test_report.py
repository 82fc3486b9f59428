import sys
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import svmimpute
from svmimpute._api.filling import fill_from
from svmimpute._options import Controls
from svmimpute._report import Report, Trace, describe
from svmimpute._table import code_table

matplotlib.use("agg")

TAG, FORMULA, LEVEL = "<b>x</b>", r"$\y$ & $", '"><script>alert(1)</script>'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, 240)
    columns = {
        TAG: x,
        FORMULA: x**2,
        "side": np.where(x > 0, LEVEL, "$left$"),
        "noise": rng.normal(size=240),
        "grade": rng.integers(1, 4, 240),
        "id": [f"id{i}" for i in range(240)],
    }
    table = pd.DataFrame(columns)
    table.loc[:23, FORMULA] = np.nan
    table.loc[12:59, "side"] = None
    table.loc[200:, "noise"] = np.nan
    return table


@pytest.fixture(scope="module")
def fitted(table):
    return svmimpute.SVMImputer(n_jobs=1).fit(table)


@pytest.fixture(scope="module")
def of_draws(table):
    return svmimpute.draw(table, m=3, n_jobs=1).report


def report_on(column, fills, traces=None):
    table = pd.DataFrame({"c": column.reindex(range(len(column) + np.shape(fills)[-1]))})
    schema, coded, _ = code_table(table, Controls())
    return Report(describe(schema, coded, {0: np.asarray(fills, float)}, traces=traces))


def test_each_column_has_its_holes_strategy_and_errors(fitted, table):
    report = fitted.report_
    assert {name: column.holes for name, column in report.items()} == dict(table.isna().sum())
    assert (report[FORMULA].metric, report["side"].metric) == ("RMSE", "share wrong")
    curve = report[FORMULA]
    assert curve.strategy in curve.errors and len(curve.errors) + len(curve.dropped) > 2
    assert curve.baseline_error == pytest.approx(table[FORMULA].std(), rel=0.3)
    assert curve.error < 0.3 * curve.baseline_error
    assert [name for name, column in report.items() if column.no_better] == ["noise", "grade"]


@pytest.mark.parametrize("form", ["__str__", "_repr_html_", "to_html"])
def test_every_form_says_what_was_done_and_where_to_take_care(fitted, form):
    text = getattr(fitted.report_, form)()
    text = " ".join((text if form == "__str__" else Page(text).text).split())
    assert "240 rows and 6 columns. Filled 112 holes in 3 columns." in text
    assert "no better" in text and "held out" in text
    assert "categorical= if they are codes): grade" in text
    assert "Looks like an identifier" in text and "overrules this): id" in text


def test_the_page_is_self_contained_and_users_text_stays_text(fitted, of_draws, tmp_path):
    for report in (fitted.report_, of_draws):
        html = report.to_html(tmp_path / "report.html")
        assert (tmp_path / "report.html").read_text("utf-8") == html
        page = Page(html)
        assert "svg" in page.tags and not page.tags & {"b", "script", "link", "img"}
        assert all(value.startswith("#") for key, value in page.attributes if key == "href")
        assert FORMULA in page.text and LEVEL in page.text and "url(" not in html


@pytest.mark.parametrize("name", [TAG, LEVEL, "a\nb\x1b[2J"])
def test_a_name_is_text_wherever_it_appears(name):
    table = pd.DataFrame({name: [1.0, 1, 2, 2, 1, 2, 1, 2, None, None], f"{name}2": None})
    with pytest.warns(UserWarning, match="no observed value"):
        report = svmimpute.SVMImputer().fit(table).report_
    assert "\x1b" not in str(report)
    for html in (report.to_html(), report._repr_html_()):
        assert not Page(html).tags & {"b", "script"}


def test_the_pattern_shows_where_and_how_holes_combine(fitted):
    pattern = fitted.report_._summary.pattern
    assert pattern.names == (FORMULA, "side", "noise")
    np.testing.assert_array_equal(pattern.shares[0], np.arange(120) < 12)
    assert dict(pattern.combinations) == {
        (): 140,
        ("noise",): 40,
        ("side",): 36,
        (FORMULA,): 12,
        (FORMULA, "side"): 12,
    }


def test_bins_match_a_histogram_and_a_wild_value_does_not_stretch_them():
    observed = np.append(np.random.default_rng(0).uniform(0, 10, 999), 1e12)
    shares = report_on(pd.Series(observed), [2.2, 2.3, 7.7])["c"]._distribution
    assert (shares.labels[0], shares.labels[-1]) == ("0.0", "≥ 10.0")
    edges = np.linspace(0, 10, 21)
    np.testing.assert_allclose(shares.observed, np.histogram(observed.clip(0, 10), edges)[0] / 1000)
    np.testing.assert_allclose(shares.filled, np.histogram([2.2, 2.3, 7.7], edges)[0] / 3)


def test_a_rating_has_one_labelled_bar_for_each_value():
    shares = report_on(pd.Series([1.0, 2, 2, 3, 5]), [1.6, 2.4, 4.9])["c"]._distribution
    assert (shares.labels, shares.ticks) == (tuple("12345"), (0.5, 1.5, 2.5, 3.5, 4.5))
    assert shares.filled == pytest.approx([0, 2 / 3, 0, 0, 1 / 3])


def test_rare_levels_are_shown_together():
    column = pd.Series([f"v{i:02}" for i in range(30) for _ in range(2 + 10 * (i == 7))])
    shares = report_on(column, [7, 29])["c"]._distribution
    assert shares.labels[:2] == ("v07", "v29") and shares.labels[-1] == "(22 others)"
    assert shares.observed[[0, -1]] == pytest.approx([12 / 70, 44 / 70])


@pytest.mark.parametrize(
    ("column", "first_label"),
    [
        (pd.Series([0.0, 0.0]), "0"),
        (pd.Series([-1e308, 1e308]), "-1e+308"),
        (pd.Series([1e-300, 3e-300]), "1e-300"),
        (pd.Series([2**62, 2**62 + 9], dtype="Int64"), f"{2**62:,}"),
        (pd.Series(pd.to_datetime(["2020-01-01", "2020-01-09"])), "2020-01-01"),
        (pd.Series(pd.to_timedelta(["-90s", "-80s"])), "-0:01:30"),
    ],
)
def test_any_range_can_be_drawn(column, first_label):
    _, coded, _ = code_table(column.to_frame(), Controls())
    report = report_on(column, coded.values[:1, 0])
    shares = report["c"]._distribution
    assert shares.labels[0] == first_label
    assert shares.observed.sum() == shares.filled.sum() == 1
    assert "nan" not in report.to_html()


def test_the_report_on_new_rows_tells_unseen_levels_from_holes(fitted, table):
    new = table[100:110].assign(side=["up"] * 3 + [None] * 7, extra=1)
    new.loc[100, TAG] = np.nan
    filled, summary = fill_from(
        fitted._schema, fitted._model, fitted._rulebook, new, n_jobs=1, progress=False
    )
    report = Report(summary)
    assert filled.notna().all(axis=None) and list(filled) == list(new)
    assert (report["side"].holes, report["side"].unseen) == (7, 3)
    assert report[TAG].strategy == fitted.report_[TAG].strategy
    assert "Filled 8 holes" in str(report) and "not seen in fitting" in str(report)


def test_numbers_stored_as_text_are_pointed_out():
    assert "Numbers stored as text" in str(report_on(pd.Series(np.arange(20) / 4).astype(str), [0]))
    postcodes = pd.Series([f"{n:05}" for n in range(20)])
    assert not report_on(postcodes, [0])["c"].looks_like_numbers


def test_chains_that_disagree_are_pointed_out():
    apart = Trace(np.array([[0.0, 0.1], [5.0, 5.1]]), np.full((2, 2), np.nan), r_hat=9.0)
    report = report_on(pd.Series([0.5, 5.5]), [[0.5], [5.5]], {0: apart})
    assert "Made 2 draws" in str(report) and "Chains disagree" in str(report)
    assert report.to_html().count('class="chain ') == 2


def test_plots_show_the_reports_figures_and_keep_dollar_signs(fitted, of_draws):
    report = fitted.report_
    figures = [report.plot_holes(), report.plot_errors(), report.plot_distributions()]
    figures.append(of_draws.plot_traces([FORMULA]))
    for figure in figures:
        figure.canvas.draw()  # raises on text read as a formula
    holes, errors, distributions, traces = (figure.axes for figure in figures)
    assert holes[0].images[0].get_array().shape == (3, 120)
    assert errors[0].patches[1].get_width() == pytest.approx(report[FORMULA].relative_error)
    assert len(distributions) == 3
    assert distributions[1].get_yticklabels()[1].get_text() == r"\$left\$"
    np.testing.assert_array_equal(traces[0].lines[2].get_ydata(), of_draws[FORMULA]._trace.mean[2])


def test_a_plot_of_nothing_is_refused(fitted):
    with pytest.raises(ValueError, match="only draws have"):
        fitted.report_.plot_traces()
    with pytest.raises(ValueError, match="'nope', which is not a column"):
        fitted.report_.plot_errors(["nope"])


def test_only_the_plots_need_matplotlib(fitted, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "<svg" in fitted.report_.to_html()
    with pytest.raises(ImportError, match="need matplotlib"):
        fitted.report_.plot_holes()
