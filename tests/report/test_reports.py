"""Findings, figures and pages, on small results built by hand."""

import base64
import io
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from playfit import Fit, InputError, Result
from playfit.report.charts.canvas import NARROW, WIDE
from playfit.results.estimates import Estimates
from playfit.results.maps import GridScores
from playfit.results.planning import Power, Recovery
from playfit.results.play import Check
from playfit.results.rankings import ChoiceScores, Comparison
from playfit.statistics.ranking import Units, rank

HOSTILE = ["<script>alert(1)</script>", "50% & $x_1$", "=1+1", r"_a|b\frac{$^$[*]"]


def result(kind, columns, parts=None, **more):
    return kind(title=more.pop("title", "Title"), table=pd.DataFrame(columns), parts=parts or {}, **more)


def comparison(gaps, errors, models=("a", "b", "c"), units=61, **more):
    """Of losses that have exactly these gaps from 0.5, with these paired errors."""
    noise = np.arange(units) - (units - 1) / 2
    noise *= units**0.5 / noise.std(ddof=1)
    losses = 0.5 + np.array(gaps)[:, None] + np.outer(np.broadcast_to(errors, len(gaps)), noise)
    ranking = rank(dict(zip(models, losses, strict=True)), Units.of_choices(np.ones(units)))
    return result(Comparison, ranking.table[["model", "score"]], ranking=ranking, **more)


def check(conditions, statistics, models=("m",), role="player"):
    levels = {"model": models, "condition": conditions, "block": [1, 2, 3], "statistic": statistics}
    table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    values = {"role": role, "predicted": 0.4, "lower": 0.3, "upper": 0.5, "observed": table["block"] * 0.2}
    return result(Check, table.assign(**values, inside=table["block"] == 2))


def fit(row_kinds=None, **columns):
    estimates = {"parameter": ["lam", "w"], "estimate": [-1.23456, 0.5], "std_error": [0.04321, np.nan]}
    more = {"lower": [-1.3, np.nan], "upper": [-1.1, np.nan], "status": ["", "on a bound"]}
    statistics = {"n": 1200, "log_likelihood": -700.26, "aic": 1404.52, "bic": 1414.7}
    return result(
        Fit, estimates | more | columns, statistics=statistics, populations={}, row_kinds=pd.DataFrame(row_kinds)
    )


def texts(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return [each for each in figure.findobj(Text) if each.get_text() and each.get_visible()]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("gaps", "errors", "units", "said"),
    [
        ([0, 0.1, 0.2], [0, 0.01, 0.01], 61, "0.6 for b. Its lead over every other model is significant at the 5%"),
        ([0, 0.1, 0.2], [0, 0.06, 0.01], 61, "do not separate it from b at"),
        ([0, 0.1, 0.2], [0, 0.01, 0.11], 61, "do not separate it from c at"),
        ([0, 0.1, 0.2], [0, 0.01, 0.01], 2, "too few independent data"),
        ([0, np.inf, np.inf], 0, 61, "Every other model gave some choice no chance"),
    ],
)
def test_a_lead_is_claimed_only_where_it_is_clear_of_every_error(gaps, errors, units, said):
    ranked = comparison(gaps, errors, units=units)
    assert ranked.finding().startswith("a has the best held-out score, 0.5")
    assert said in ranked.finding()
    assert {"a", "b", "c"} <= {each.get_text() for each in texts(ranked.plot())}


@pytest.mark.parametrize(("units", "critical"), [(3, 4.303), (5, 2.776), (31, 2.042)])
def test_a_lead_is_tested_by_students_t_on_the_units(units, critical):
    close, clear = (
        comparison([0, gap], [0, 0.01], "ab", units).finding()
        for gap in (0.01 * critical - 1e-5, 0.01 * critical + 1e-5)
    )
    assert "do not separate" in close
    assert f"significant at the 5% level (paired Student's t, {units - 1} degrees of freedom)" in clear


@pytest.mark.parametrize(("conditions", "statistics"), [(2, 7), (3, 5), (4, 4), (2, 30), (5, 5), (13, 2)])
def test_a_figure_shows_and_names_every_condition(conditions, statistics):
    names = [f"arm {chr(65 + each)}" for each in range(conditions)]
    figures = check(names, [f"rate_{each}" for each in range(statistics)]).figures
    last = figures[list(figures)[-1]]
    if conditions <= 4:
        assert {text.get_text().removesuffix(", observed") for text in last.legends[0].texts} == set(names)
        assert {len(axes.lines) for axes in last.axes} == {2 * conditions}
    else:
        assert {axes.get_title("left").partition(":")[0] for axes in last.axes} == set(names)


def test_a_condition_alone_on_its_page_is_named():
    table = check([f"arm {each}" for each in range(13)], [f"rate_{each}" for each in range(14)]).table
    figures = result(Check, table.query("block == 1")).figures
    assert [axes.get_title("left") for axes in figures["paths-2"].axes] == ["arm 12"]


def test_first_round_probabilities_stay_out_of_the_way():
    names = [*(f"first_round[{action}]" for action in range(101)), "lam"]
    columns = {"estimate": 0.01, "std_error": 0.001, "lower": 0.008, "upper": 0.012, "status": ""}
    fitted = fit({"first_round": [True] * 101 + [False]}, parameter=names, **columns)
    assert [row[0] for row in cells(fitted.render("markdown"))][2:5] == ["λ", "", "First round"]
    assert fitted.render("csv").count("first_round[") == 101
    assert fitted.finding().startswith("Fitted in sample, lam is 0.01")
    assert [axes.get_title("left") for axes in fitted.plot().axes] == ["lam"]
    assert list(fitted.figures) == ["estimates", "first-round"]
    printed = fitted.render().splitlines()
    assert [line.split()[:2] for line in printed[5:7]] == [["lam", "0.0100"], ["101", "rows"]]


def test_scores_of_choices_get_errors_clustered_on_units():
    sums = {"a": [-5.0, -6, -7], "b": [-6.0, -9, -9]}
    ranking = rank({model: -np.array(each) for model, each in sums.items()}, Units.of_choices(np.full(3, 10)))
    bins = {"model": ["a", "b"], "count": 30, "forecast": 0.5, "observed": [0.4, 0.7]}
    parts = {"reliability": result(Result, bins)}
    scores = result(ChoiceScores, {"model": ["a", "b"], "msd": [0.4, 0.5]}, parts, ranking=ranking)
    gap, error = 0.2, np.std([0.1, 0.3, 0.2], ddof=1) / 3**0.5
    segments = scores.plot().axes[1].collections[0].get_segments()
    np.testing.assert_allclose(segments[1][:, 0], [gap - 4.302653 * error, gap + 4.302653 * error], rtol=1e-5)
    np.testing.assert_allclose(scores.plot("reliability").axes[1].collections[0].get_offsets(), [[0.5, 0.7]])


def test_a_map_names_its_best_point_and_warns_at_an_edge():
    grid = pd.MultiIndex.from_product([[1.0, 2, 3], [0.1, 0.2, 0.3]], names=["lam", "w"]).to_frame(index=False)
    mapped = result(
        GridScores, grid.assign(log_likelihood=-((grid["lam"] - 2) ** 2) + grid["w"]), criterion="log_likelihood"
    )
    assert "lam = 2 and w = 0.3" in mapped.finding()
    assert "edge in w," in mapped.finding()
    np.testing.assert_allclose(mapped.plot().axes[0].lines[-1].get_xydata(), [[2, 0.3]])


def test_power_and_recovery_are_drawn_as_found():
    columns = {"groups": [4, 16], "rounds": 10, "people_in_all": [16, 64], "power": [0.3, 0.6], "mc_error": 0.01}
    power = result(Power, columns | {"smallest": False, "groups_needed": np.nan}, target=0.8)
    assert "16 groups a condition (64 people in all) playing 10 rounds give a power of 0.60. No" in power.finding()
    np.testing.assert_allclose(power.plot().axes[0].lines[0].get_xydata(), [[4, 0.3], [16, 0.6]])
    columns = {"model": ["a", "b"], "parameter": "lam", "bias": [0.1, 0.5], "bias_error": 0.1, "rmse": 1.0}
    confusion = result(Result, {"truth": ["a", "b"], "a": [0.9, 0.25], "b": [0.1, 0.75]})
    columns |= {"coverage": [0.9, 0.96], "intervals": 1.0}
    recovery = result(Recovery, columns, {"confusion": confusion}, replications=50)
    assert re.search("90% to 96%.* 1 of 2 parameters", recovery.finding())
    assert [each.get_text() for each in recovery.plot("confusion").axes[0].texts] == ["0.90", "0.10", "0.25", "0.75"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("conditions", "statistics", "panels", "width"),
    [(40, ["efficiency"], 40, NARROW), (1, [f"rate_{action}" for action in range(20)], 20, WIDE)],
)
def test_many_games_or_actions_get_a_panel_each_and_no_overlap(conditions, statistics, panels, width):
    figure = check([f"game {number}" for number in range(conditions)], statistics).plot(width=width)
    figure.draw_without_rendering()
    boxes = [axes.get_tightbbox() for axes in figure.axes]
    assert len(boxes) == panels
    assert all(box.count_overlaps(boxes) == 1 and box.width > 0.7 * figure.dpi for box in boxes)
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)


def test_models_differ_by_more_than_colour_and_all_can_be_drawn():
    checked = check(["1"], ["efficiency"], models=list("abcd"))
    assert list(checked.figures) == ["paths", "paths-2"]
    handles = checked.plot().legends[0].legend_handles[:3]
    assert len({each.get_marker() for each in handles}) == len({each.get_linestyle() for each in handles}) == 3
    assert [each.get_text() for each in checked.figures["paths-2"].legends[0].texts] == ["d", "observed"]


def test_labels_stay_text_in_figures_whatever_the_hosts_settings():
    checked = check(HOSTILE[:2], [HOSTILE[2]], models=HOSTILE[1:])
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = dict(dict.items(matplotlib.rcParams))
        drawn = texts(checked.plot()) + texts(comparison([0, 1, 2, 3], 0.1, HOSTILE).plot())
        assert dict(dict.items(matplotlib.rcParams)) == before
    assert set(HOSTILE) <= {each.get_text() for each in drawn}
    assert not any(each.get_parse_math() or each.get_usetex() for each in drawn)


def test_the_page_is_whole_in_order_and_keeps_labels_as_text(tmp_path):
    settings = {"units": 9, "seed": 7, "data_sha256": "abc123", HOSTILE[0]: HOSTILE[0]}
    parts = {"more": result(Result, {f"a_{HOSTILE[0]}": [1]}, title=HOSTILE[0])}
    ranked = comparison(
        [0, 1, 2, 3], 0.1, HOSTILE, title=HOSTILE[0], notes=(HOSTILE[0],), settings=settings, parts=parts
    )
    ranked.report(tmp_path / "r.html", command=f"playfit compare '{HOSTILE[0]}'")
    page = Page((tmp_path / "r.html").read_text(encoding="utf-8"))
    for each in (page, Page(ranked._repr_html_())):
        assert not {"script", "link", "iframe", "a"} & {tag for tag, _ in each.tags}
        assert all(label in each.text for label in HOSTILE)
    sources = [value for _, found in page.tags for name, value in found.items() if name in ("src", "srcset")]
    assert [source[:26] for source in sources] == ["data:image/svg+xml;base64,"] * 2
    assert b"<script" not in base64.b64decode(sources[0][26:])
    assert "url(" not in page.text
    places = [page.text.index(text) for text in (ranked.finding(), "Notes", "playfit compare", "abc123", "numpy")]
    assert places == sorted(places)


def test_a_huge_table_is_cut_and_says_so(tmp_path):
    huge = result(Result, {"round": range(100_000)})
    huge.report(tmp_path / "r.html")
    assert "Only the first 500 of 100,000 rows" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Only the first 40 of 100,000 rows" in huge._repr_html_()


def test_figures_save_in_three_formats_and_show_in_notebooks(tmp_path):
    figure = fit().plot()
    for ending, start in {"pdf": b"%PDF", "svg": b"<?xml", "png": b"\x89PNG"}.items():
        figure.savefig(tmp_path / f"f.{ending}")
        assert (tmp_path / f"f.{ending}").read_bytes().startswith(start)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_bad_requests_are_refused(tmp_path):
    (data := tmp_path / "data.csv").write_text("kept")
    with pytest.raises(InputError, match=r"ends in \.html"):
        fit().report(data)
    assert data.read_text() == "kept"
    with pytest.raises(InputError, match="cannot be written"):
        result(Result, {"a": [1]}).report(tmp_path / "absent" / "r.html")
    with pytest.raises(InputError, match="Did you mean 'estimates'"):
        fit().plot("estimate")
    with pytest.raises(InputError, match="has no figure"):
        result(Result, {"a": [1]}).plot()


def cells(markdown):
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in markdown.splitlines()]


def test_a_fit_is_laid_out_as_journals_print_it():
    assert cells(fit().render("markdown"))[2:8] == [
        ["λ", "-1.235"],
        ["", "(0.043)"],
        ["w", "0.500"],
        ["", "(on a bound)"],
        ["Choices", "1,200"],
        ["Log-likelihood (in sample)", "-700.3"],
    ]
    assert fit().render("csv").startswith("parameter,estimate,std_error,lower,upper")
    assert "w is 0.5 (on a bound)" in fit().finding()


def test_statistics_of_a_fit_by_treatment_stand_under_no_one_treatment():
    rows = cells(fit(parameter=["lam", "lam"], treatment=["low", "high"]).render("markdown"))
    assert rows[0] == ["", "low", "high", "all"]
    assert rows[4] == ["Choices", "", "", "1,200"]


def test_labels_stay_text_in_markdown_and_csv():
    labelled = fit(parameter=HOSTILE[2:], treatment=HOSTILE[:2])
    rows = cells(labelled.render("markdown"))
    assert rows[0][1:3] == [r"\<script\>alert(1)\</script\>", r"50% \& \$x_1\$"]
    assert {len(row) for row in rows} == {4}
    assert "\n'=1+1," in labelled.render("csv")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs, which is not installed")
def test_latex_tables_compile(tmp_path):
    plain = result(Result, {label: ["[1]", "*λ", *HOSTILE] for label in HOSTILE})
    body = fit(parameter=HOSTILE[2:], treatment=HOSTILE[:2]).render("latex") + plain.render("latex")
    assert r"50\% \& \$x\_1\$" in body
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + body + r"\end{document}"
    (tmp_path / "t.tex").write_text(document, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "t"], cwd=tmp_path, input=b"", capture_output=True)
    assert done.returncode == 0, done.stdout.decode()[-800:]


@pytest.mark.slow
def test_matplotlib_is_imported_only_to_draw_and_never_through_pyplot():
    code = (
        "import sys, pandas, playfit.cli; from playfit import Fit; from playfit.results.maps import GridScores;"
        "scores = GridScores(title='', table=pandas.DataFrame({'a': [1, 2], 'msd': [1, 2]}), criterion='msd');"
        "scores._repr_html_(); assert 'matplotlib' not in sys.modules; scores.plot()._repr_png_();"
        "print('matplotlib.pyplot' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_a_small_number_is_not_shown_as_zero_unless_it_is_rounding_error():
    columns = {"estimate": [-3e-5, 1e-10, *[2.5] * 7], "regret": [2e-16, *[0.0] * 8]}
    rows = cells(result(Result, columns).render("markdown"))
    assert rows[2:4] == [["-3.00e-05", "0"], ["0.000", "0"]]
    assert "$-$3.00e-05" in fit(estimate=[-3e-5, 0.5]).render("latex")


def test_a_saved_fit_by_treatment_has_a_column_a_treatment():
    columns = {"model": "by", "parameter": "lam", "treatment": ["a", "b", "b - a"], "estimate": [1.0, 3.0, 2.0]}
    parts, kinds = {"statistics": result(Result, {"model": []})}, pd.DataFrame({"difference": [False, False, True]})
    assert cells(result(Estimates, columns, parts, row_kinds=kinds).render("markdown"))[::2] == [
        ["", "a", "b"],
        ["λ", "1.000", "3.000"],
    ]
