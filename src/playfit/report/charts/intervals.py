"""Values with intervals, one labelled row each."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from playfit.report.charts.canvas import GREY, Canvas, look, wrap
from playfit.report.charts.lines import OBSERVED


def dots(
    canvas: Canvas,
    table: pd.DataFrame,
    across: str = "",
    *,
    zero: Collection[str] = (),
    log: Collection[str] = (),
    unit: bool = False,
) -> None:
    """Draw `panel, row, value` and any of `series, low, high, remark`. A remark stands in place of its value.

    Panels in `zero` get a line at 0, and those in `log` may be logarithmic. `unit` axes run from 0 to 1.
    """
    table = table.reindex(columns=["panel", "row", "series", "value", "low", "high", "remark"])
    table = table.astype({"value": float, "low": float, "high": float, "series": "str"}).fillna({"series": ""})
    table["remark"] = table["remark"].astype(object).mask(np.isinf(table["value"]), table["value"].astype("str"))
    table["value"] = table["value"].where(table["remark"].isna())
    rows, series = list(table["row"].unique()), list(table["series"].unique())
    labels = [wrap(row, canvas.width / 3) for row in rows]
    lines = [line for label in labels for line in label.splitlines()] or [""]
    pitch = max(0.15 * max(label.count("\n") + 1 for label in labels), 0.085 * len(series)) + 0.08 * (len(rows) < 20)
    panels = table.groupby("panel", sort=False)
    titles, margin = [str(name) for name, _ in panels], 0.2 + 0.065 * max(map(len, lines))
    grid = canvas.panels(titles, 1.65, pitch * len(rows) + 0.45, margin=margin, outer="y")
    for axes, (name, panel) in zip(grid, panels, strict=True):
        for label, own in panel.groupby("series", sort=False):
            number = series.index(label)
            y = own["row"].map(rows.index).to_numpy(float) + 0.6 * (number - (len(series) - 1) / 2) / len(series)
            marks: dict[str, Any] = look(number) | {"linestyle": "none"}
            axes.hlines(y, own["low"], own["high"], color=marks["color"], linewidth=1.2)
            (canvas.entries[str(label)],) = axes.plot(own["value"], y, **marks)
            for place, remark in zip(y, own["remark"], strict=True):
                if pd.notna(remark):
                    where: dict[str, Any] = {"ha": "right", "va": "center", "transform": axes.get_yaxis_transform()}
                    axes.text(0.98, place, remark, color=marks["color"], **where)
        _scale(axes, panel["value"], name in log)
        if unit:
            axes.set(xlim=(-0.06, 1.06), xticks=[0, 0.5, 1])
        if name in zero:
            axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set_yticks(range(len(rows)), labels)
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="y")
    canvas.label(across)
    if set(series) - {""} and series != [OBSERVED]:
        canvas.legend()


def stacked_dots(canvas: Canvas, table: pd.DataFrame, across: str, marks: Collection[float] = (0,)) -> None:
    """Draw `panel, row, value, low, high` on one scale, with lines at the `marks`. Each panel has rows of its own."""
    lines: list[tuple[str, bool]] = []
    places: list[int] = []
    for panel, own in table.groupby("panel", sort=False):
        lines += [(str(panel), True)] * bool(panel)
        places += range(len(lines), len(lines) + len(own))
        lines += [(wrap(row, 0.55 * canvas.width), False) for row in own["row"]]
    pitch = 0.06 + 0.14 * max(label.count("\n") + 1 for label, _ in lines)
    (axes,) = canvas.panels([""], 1.65, pitch * len(lines) + 0.45)
    style: dict[str, Any] = look(0) | {"linestyle": "none"}
    axes.hlines(places, table["low"], table["high"], color=style["color"], linewidth=1.2)
    axes.plot(table["value"], places, **style)
    for mark in marks:
        axes.axvline(mark, color=GREY, linewidth=0.8)
    axes.set_yticks(range(len(lines)), [label for label, _ in lines])
    for label, (_, is_heading) in zip(axes.get_yticklabels(), lines, strict=True):
        label.set_fontweight("bold" if is_heading else "normal")
    axes.set_ylim(len(lines) - 0.4, -0.6)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(axis="y")
    axes.xaxis.set_major_locator(MaxNLocator(3 if canvas.width < 5 else 6, steps=[1, 2, 5, 10]))
    canvas.figure.supxlabel(across)


def _scale(axes: Axes, values: pd.Series, log: bool) -> None:
    """A scale that may be logarithmic is so only where the values span a factor of ten."""
    finite = values[np.isfinite(values)]
    if finite.empty:
        axes.set_xticks([])
    elif log and 0 < finite.min() < finite.max() / 10:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if finite.max() < 100 * finite.min() else (1,), numticks=5))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.xaxis.set_major_locator(
            MaxNLocator(4, steps=[1, 2, 5, 10], integer=bool((finite % 1 == 0).all() and finite.max() > 1))
        )
