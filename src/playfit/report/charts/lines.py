"""Lines with bands, in as many panels as there are."""

from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from playfit.report.charts.canvas import GREY, Canvas, look

OBSERVED = "observed"


def curves(
    canvas: Canvas,
    table: pd.DataFrame,
    across: str,
    up: str = "",
    *,
    same_scale: bool = False,
    level: float | None = None,
    log: bool = False,
    markers: bool = True,
) -> None:
    """Draw `panel, series, x, value` and any band `low, high`. The series `OBSERVED` is black, and on top.

    Panels with the same `scale` have the same range. Leave out the `markers` of a curve whose points mean nothing.
    A row marked `is_point` is an observation: a filled point in the colour of its series.
    """
    table = table.reindex(columns=["panel", "scale", "series", "x", "value", "low", "high", "is_point"]).reset_index(
        drop=True
    )
    table = table.astype(dict.fromkeys(["x", "value", "low", "high"], float))
    series = [name for name in table["series"].unique() if name != OBSERVED]
    panels = table.groupby("panel", sort=False)
    scales = pd.factorize(panels["scale"].first(), use_na_sentinel=False)[0]
    many, same_scale = len(panels) > 12, bool(scales.max() == 0)
    least = 1.05 if many and same_scale else 1.6 if many else 2.3
    titles = [str(name) for name, _ in panels]
    grid = canvas.panels(titles, least, 2.7 if len(panels) == 1 else 0.8 * least, outer="x" + "y" * same_scale)
    whole = bool((table["x"] % 1 == 0).all())
    entries: dict[str, Artist] = {}
    for axes, (_, panel) in zip(grid, panels, strict=True):
        for name, own in panel.groupby("series", sort=False):
            points, own = (own[own["is_point"].eq(True) == is_point].sort_values("x") for is_point in (True, False))
            style = {"color": "black", "marker": "o", "zorder": 5} if name == OBSERVED else look(series.index(name))
            style |= {"markersize": 3 if many else 4, "markevery": max(1, len(own) // 12)}
            style |= {} if markers else {"marker": ""}
            fill = "black" if name == OBSERVED else "white"
            (entries[str(name)],) = axes.plot(own["x"], own["value"], markerfacecolor=fill, **style)
            if len(points):
                dots: dict[str, Any] = style | {"linestyle": "none", "markersize": 5, "markevery": 1, "zorder": 5}
                (entries[f"{name}, observed"],) = axes.plot(points["x"], points["value"], **dots)
                cast(Line2D, entries[str(name)]).set_marker("")
            if len(own) > 1:
                axes.fill_between(own["x"], own["low"], own["high"], color=style["color"], alpha=0.14, linewidth=0)
                if name != OBSERVED and OBSERVED in set(panel["series"]):  # in grey, overlapping bands need edges
                    edges: dict[str, Any] = style | {"marker": "", "linewidth": 0.5}
                    axes.plot(own["x"], own[["low", "high"]], **edges)
            else:
                axes.vlines(own["x"], own["low"], own["high"], color=style["color"], alpha=0.3, linewidth=8)
        if level is not None:
            entries[f"target of {level:g}"] = axes.axhline(level, color=GREY, linewidth=0.8, linestyle=":")
        if log:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(3 if many else 5, integer=whole, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(3 if many else 5))
        axes.margins(x=0.08)
    _share(grid, scales)
    canvas.label(across, up)
    if len(entries) > 1:
        canvas.legend(entries)


def _share(grid: list[Axes], scales: np.ndarray) -> None:
    """Matplotlib's own sharing of axes takes seconds for 40 panels."""
    limits = np.array([[each.get_xlim(), each.get_ylim()] for each in grid])
    for axes, scale in zip(grid, scales, strict=True):
        low, high = limits[scales == scale, 1].min(), limits[scales == scale, 1].max()
        margin = 0.05 * (high - low)
        axes.set(xlim=(limits[:, 0].min(), limits[:, 0].max()), ylim=(low - margin, high + margin))
