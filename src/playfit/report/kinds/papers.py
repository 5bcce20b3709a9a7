"""The two replications. A figure is named as the part that holds its data."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from playfit.report.charts.canvas import Chart
from playfit.report.charts.cells import surface
from playfit.report.charts.dots import dots
from playfit.report.charts.planes import CLOUD, MARK, PATH, planes
from playfit.report.charts.points import scatter
from playfit.report.kinds.kind import Charts, Kind, Section, joined, number
from playfit.report.kinds.rankings import predicted_chart
from playfit.report.shown import Shown


def _sections(result: Shown) -> Iterator[Section]:
    for name, part in result.parts.items():
        yield Section(part.title, part.table, notes=part.notes, part=name)


def _beside(totals: pd.DataFrame, caption: str, across: str) -> Chart:
    both = totals.sort_values("paper").melt("model", ["paper", "ours"], var_name="series")
    return Chart(caption, partial(dots, table=both.assign(panel="", row=both["model"]), across=across, log=[""]))


def _means(result: Shown) -> pd.DataFrame:
    return result.parts["table-4"].table.query("statistic == 'mean'")


def _market_entry(result: Shown) -> str:
    means = _means(result)
    best, gap = means.sort_values("ours").iloc[0], (means["ours"] / means["paper"] - 1).abs().max()
    same = (means["ours"].rank() == means["paper"].rank()).all()
    return (
        f"Our mean scores of the paper's {len(means)} models differ from its own by at most {gap:.1%}, and rank them in"
        f" {'the same' if same else 'another'} order. The best is {best['model']}, at {number(best['ours'])} against"
        f" the paper's {number(best['paper'])}. Like the paper's, these scores are in sample."
    )


def _market_entry_charts(result: Shown) -> Charts:
    yield "table-4", _beside(_means(result), "Table 4: each model's mean score, in sample. Lower is better.", "nMSD")
    table = result.parts["table-5"].table
    yield "table-5", predicted_chart(table.assign(predicted=table["ours"]), "I-SAW")
    rates = result.parts["figure-1"].table.melt("ph", ["experiment", "isaw"], var_name="series", value_name="y")
    paint = partial(scatter, table=rates.assign(panel="", x=rates["ph"]), across="ph", up="alternation", diagonal=False)
    yield "figure-1", Chart("Figure 1: each game's alternation rate, with our simulation of I-SAW added.", paint)


def _totals(result: Shown) -> pd.DataFrame:
    return result.parts["table-6"].table.query("statistic == 'sum'")


def _asymmetric_information(result: Shown) -> str:
    totals = _totals(result)
    ours, theirs = (totals.sort_values(whose)["model"].tolist() for whose in ("ours", "paper"))
    paper = "as in the paper" if ours[0] == theirs[0] else f"but {theirs[0]} does in the paper"
    moved = joined(model for model, other in zip(ours, theirs, strict=True) if model != other)
    return (
        f"Of {len(totals)} models, {ours[0]} comes nearest to the experiment's average play, {paper}."
        f"{f' The ranks of {moved} differ from those printed.' * bool(moved)} This is in sample, since our initial"
        " values were fitted to its Table VI. Its scores of single choices need data that are unpublished."
    )


def _plane(table: pd.DataFrame, caption: str, prefix: "str | pd.Series" = "") -> Chart:
    table = table.assign(panel=prefix + table["p"].map("G({:g})".format), x=table["sda1"], y=table["brcr"])
    return Chart(caption, partial(planes, table=table, across="sda1", up="brcr"))


def _asymmetric_information_charts(result: Shown) -> Charts:
    parts, totals = result.parts, _totals(result)
    yield (
        "table-6",
        _beside(totals, "Table VI: each model's distance from the experiment.", "sum of squared deviations"),
    )
    seen, paths = parts["figure-3"].table, parts["figure-2"].table
    nash = seen.drop_duplicates("p").assign(sda1=seen["nash_sda1"], brcr=seen["nash_brcr"])
    nash = nash[["p", "sda1", "brcr"]].assign(series="Nash equilibrium", shape=MARK)
    marks = paths[["model", "p"]].drop_duplicates().merge(nash)
    both = pd.concat([paths.assign(series=paths["region"], shape=PATH), marks], ignore_index=True)
    yield "figure-2", _plane(both, f"{parts['figure-2'].title}, by where they start.", both["model"] + " in ")
    both = pd.concat([seen.assign(series="experiment, by block", shape=PATH, step=seen["block"]), nash])
    yield "figure-3", _plane(both, "Figure 3: the experiment's path about the equilibrium.")
    names = {"experiment": "experiment, by block", "nash": "Nash equilibrium", "logit": "logit equilibrium"}
    for name in ("figure-7", "figure-8"):
        table = parts[name].table
        shapes = table["point"].map({"simulation": CLOUD, "experiment": PATH}).fillna(MARK)
        table = table.assign(series=table["point"].replace(names), shape=shapes, step=table["block"])
        yield name, _plane(table, f"{parts[name].title}. A dot is one simulation in one block.")
    grid = parts["figure-9"].table.pivot(index="delta", columns="lam", values="sum")
    below = (totals.set_index("model")["ours"]["RE0"], "better than RE0")
    paint = partial(surface, loss=grid, label="sum of squared deviations", below=below)
    yield "figure-9", Chart(f"{parts['figure-9'].title}. Lighter is better.", paint)


MARKET_ENTRY = Kind(_market_entry, _market_entry_charts, _sections)
ASYMMETRIC_INFORMATION = Kind(_asymmetric_information, _asymmetric_information_charts, _sections)
