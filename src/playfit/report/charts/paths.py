"""Paths in a plane, about marked points."""

import itertools

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from playfit.report.charts.canvas import Canvas, look

PATH, CLOUD, MARK = "path", "cloud", "mark"


def planes(canvas: Canvas, table: pd.DataFrame, across: str, up: str) -> None:
    """Draw `panel, series, shape, x, y`. A `PATH` has arrows in the order of its rows, and any `step` as a label."""
    table = table.reindex(columns=["panel", "series", "shape", "x", "y", "step"])
    panels = table.groupby("panel", sort=False)
    order = {shape: list(table["series"][table["shape"] == shape].unique()) for shape in (PATH, CLOUD, MARK)}
    grid = canvas.panels([str(name) for name, _ in panels], 1.6 if len(panels) > 6 else 2.3 if len(panels) % 2 else 3)
    for axes, (_, panel) in zip(grid, panels, strict=True):
        for (shape, name), own in panel.groupby(["shape", "series"], sort=False):
            number = order[str(shape)].index(name)
            if shape == PATH:
                canvas.entries[str(name)] = _path(axes, own, number)
            elif shape == CLOUD:
                (canvas.entries[str(name)],) = axes.plot(
                    own["x"], own["y"], ".", color="#aaaaaa", markersize=3, zorder=1
                )
            else:
                marker = "*X"[number % 2]
                (canvas.entries[str(name)],) = axes.plot(
                    own["x"], own["y"], f"k{marker}", markersize=11 - 3 * number, zorder=6
                )
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4))
        axes.margins(0.12)
        if len(panels) == 1:
            axes.set_box_aspect(0.85)
    canvas.label(across, up)
    canvas.legend()


def _path(axes: Axes, path: pd.DataFrame, number: int) -> Artist:
    style, points = look(number), path[["x", "y"]].to_numpy(float)
    (line,) = axes.plot(*points.T, **style, markersize=3.5, zorder=3)
    for start, end in itertools.pairwise(points):
        head = {"arrowstyle": "-|>", "color": style["color"], "linewidth": 0, "shrinkB": 0, "mutation_scale": 13}
        if np.linalg.norm(end - start) > 0.1 * np.ptp(points, axis=0).max():
            axes.annotate("", tuple(0.35 * start + 0.65 * end), tuple(start), arrowprops=head).set_in_layout(False)
    for (x, y), step in zip(points, path["step"], strict=True):
        if pd.notna(step) and (len(path) <= 6 or step in (path["step"].iloc[0], path["step"].iloc[-1])):
            axes.annotate(f"{step:g}", (x, y), (4, 4), textcoords="offset points", fontweight="bold", zorder=7)
    return line
