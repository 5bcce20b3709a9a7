"""Lines with bands, in as many panels as there are."""

from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from playfit.report.charts.canvas import GREY, Canvas, look, wrap

OBSERVED = "observed"


def curves(
    canvas: Canvas,
    table: pd.DataFrame,
    across: str,
    up: str = "",
    *,
    level: float | None = None,
    log: bool = False,
    markers: bool = True,
) -> None:
    """Draw `panel, series, x, value` and any band `low, high`. The series `OBSERVED` is black, and on top.

    Panels with the same `scale` have the same range. Leave out the `markers` of a curve whose points mean nothing.
    A row marked `is_point` is an observation: a filled point in the colour of its series.
    Rows with an `across` of their own have a panel for each, and a `tick` is the name of an `x`.
    """
    columns = ["panel", "across", "scale", "series", "x", "tick", "value", "low", "high", "is_point"]
    table = table.reindex(columns=columns).astype({"across": "str"}).fillna({"across": ""}).reset_index(drop=True)
    table = table.astype(dict.fromkeys(["x", "value", "low", "high"], float))
    series = [name for name in table["series"].unique() if name != OBSERVED]
    panels = table.groupby(["panel", "across"], sort=False)
    scales = pd.factorize(panels["scale"].first(), use_na_sentinel=False)[0]
    many, same_scale = len(panels) > 12, bool(scales.max() == 0)
    least = 1.05 if many and same_scale else 1.6 if many else 2.3
    titles, outer = list(map(str, panels["panel"].first())), "x" * bool(across) + "y" * same_scale
    grid = canvas.panels(titles, least, 2.7 if len(panels) == 1 else 0.8 * least + 0.3 * (not across), outer=outer)
    whole = bool((table["x"] % 1 == 0).all())
    for axes, (_, panel) in zip(grid, panels, strict=True):
        for name, own in panel.groupby("series", sort=False):
            points, own = (own[own["is_point"].eq(True) == is_point].sort_values("x") for is_point in (True, False))
            style = {"color": "black", "marker": "o", "zorder": 5} if name == OBSERVED else look(series.index(name))
            style |= {"markersize": 3 if many else 4, "markevery": max(1, len(own) // 12)}
            style |= {} if markers else {"marker": ""}
            fill = "black" if name == OBSERVED else "white"
            (canvas.entries[str(name)],) = axes.plot(own["x"], own["value"], markerfacecolor=fill, **style)
            if len(points):
                dots: dict[str, Any] = style | {"linestyle": "none", "markersize": 5, "markevery": 1, "zorder": 5}
                (canvas.entries[f"{name}, observed"],) = axes.plot(points["x"], points["value"], **dots)
                cast(Line2D, canvas.entries[str(name)]).set_marker("")
            if len(own) > 1:
                axes.fill_between(own["x"], own["low"], own["high"], color=style["color"], alpha=0.14, linewidth=0)
                if name != OBSERVED and OBSERVED in set(panel["series"]):  # in grey, overlapping bands need edges
                    edges: dict[str, Any] = style | {"marker": "", "linewidth": 0.5}
                    axes.plot(own["x"], own[["low", "high"]], **edges)
            else:
                axes.vlines(own["x"], own["low"], own["high"], color=style["color"], alpha=0.3, linewidth=8)
        if level is not None:
            canvas.entries[f"target of {level:g}"] = axes.axhline(level, color=GREY, linewidth=0.8, linestyle=":")
        if log:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_locator(NullLocator())
        elif len(ticks := panel.dropna(subset="tick").drop_duplicates("x")):
            axes.set_xticks(ticks["x"], ticks["tick"], rotation=90 * (ticks["tick"].str.len().sum() > 24))
        else:
            steps, bins = (None, 3 if many else 5) if across else ([1, 2, 5, 10], 7)
            axes.xaxis.set_major_locator(MaxNLocator(bins, steps=steps, integer=whole, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(3 if many else 5))
        axes.margins(x=0.08)
        axes.set_xlabel(wrap(panel["across"].iloc[0], least))
    _share(grid, pd.factorize(panels["across"].first())[0], scales)
    if across:
        canvas.label(across, up)
    if len(canvas.entries) > 1:
        canvas.legend()


def _share(grid: list[Axes], spans: np.ndarray, scales: np.ndarray) -> None:
    """Matplotlib's own sharing of axes takes seconds for 40 panels."""
    limits = np.array([[each.get_xlim(), each.get_ylim()] for each in grid])
    for axes, span, scale in zip(grid, spans, scales, strict=True):
        low, high = limits[scales == scale, 1].min(), limits[scales == scale, 1].max()
        margin = 0.05 * (high - low)
        across = limits[spans == span, 0]
        axes.set(xlim=(across.min(), across.max()), ylim=(low - margin, high + margin))
