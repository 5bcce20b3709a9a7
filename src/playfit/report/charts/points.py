"""Clouds of points, and the spread of single values."""

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, MaxNLocator

from playfit.report.charts.canvas import GREY, Canvas, look


def scatter(
    canvas: Canvas, table: pd.DataFrame, across: str, up: str, *, diagonal: bool = True, unit: bool = False
) -> None:
    """Draw `panel, x, y` and any of `series` and `weight`, which is shown by area. `unit` axes run from 0 to 1."""
    table = table.reindex(columns=["panel", "series", "x", "y", "weight"]).astype({"series": "str"})
    table = table.fillna({"series": ""})
    panels, series = table.groupby("panel", sort=False), list(table["series"].unique())
    grid = canvas.panels([str(name) for name, _ in panels], 1.62)
    for axes, (_, panel) in zip(grid, panels, strict=True):
        for name, own in panel.groupby("series", sort=False):
            style = look(number := series.index(name))
            areas = (8 + 110 * own["weight"] / panel["weight"].max()).fillna(16)
            face = "none" if number % 2 == 0 else style["color"]
            canvas.entries[str(name)] = axes.scatter(
                own["x"], own["y"], areas, marker=style["marker"], facecolors=face, edgecolors=style["color"]
            )
        if diagonal:
            ends = [-0.07, 1.07] if unit else [*axes.get_xlim(), *axes.get_ylim()]
            axes.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)))
            axes.axline((min(ends), min(ends)), slope=1, color=GREY, linewidth=0.8, zorder=0)
        if diagonal and len(panels) < 3:
            axes.set_box_aspect(1)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4 if len(panels) > 2 else 6, steps=[1, 2, 5, 10]))
    canvas.label(across, up)
    if len(series) > 1:
        canvas.legend()


def histograms(canvas: Canvas, table: pd.DataFrame, across: str, up: str) -> None:
    """Draw each `panel`'s finite `value`s, with a line at their median."""
    panels = table[np.isfinite(table["value"])].groupby("panel", sort=False)["value"]
    for axes, (_, values) in zip(canvas.panels([str(name) for name, _ in panels], 2.2, 1.9), panels, strict=True):
        if log := 0 < values.min() < values.max() / 100 and values.max() > 1:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(numticks=5))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4))
        edges = np.histogram_bin_edges((np.log(values) if log else values).round(9), 16)
        edges = np.exp(edges) if log else edges
        axes.hist(values.clip(edges[0], edges[-1]), edges.tolist(), color="#9db9d5", edgecolor="white", linewidth=0.5)
        canvas.entries["median"] = axes.axvline(values.median(), color="black", linestyle="--", linewidth=1)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    canvas.label(across, up)
    canvas.legend()
