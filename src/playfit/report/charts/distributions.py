"""Distributions as bars, several series side by side."""

import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter

from playfit.report.charts.canvas import GREY, Canvas, look
from playfit.report.charts.lines import OBSERVED

_HATCHES = ("", "////", "....")


def bars(canvas: Canvas, table: pd.DataFrame, across: str, up: str) -> None:
    """Draw the shares `panel, series, label, value` with any interval `low, high`. Labels keep the table's order.

    The series `OBSERVED` is dark, and comes first.
    """
    models = [name for name in table["series"].unique() if name != OBSERVED]
    series = [OBSERVED] * (OBSERVED in set(table["series"])) + models
    panels, width = table.groupby("panel", sort=False), 0.84 / len(series)
    grid = canvas.panels([str(name) for name, _ in panels], 3.0, 2.4 if len(panels) == 1 else 1.7, outer="y")
    top = 1.05 * min(table[["value", "high"]].max().max(), 1.0)
    for axes, (_, panel) in zip(grid, panels, strict=True):
        labels = pd.Index(panel["label"].unique())
        for place, name in enumerate(series):
            own = panel[panel["series"] == name]
            x = labels.get_indexer(pd.Index(own["label"])) + (place - (len(series) - 1) / 2) * width
            if name == OBSERVED:
                drawn = axes.bar(x, own["value"], width, color=GREY)
            else:
                colour, hatch = look(number := models.index(name))["color"], _HATCHES[number % len(_HATCHES)]
                drawn = axes.bar(x, own["value"], width, color=(colour, 0.35), edgecolor=colour, hatch=hatch, lw=0.6)
            axes.vlines(x, own["low"].clip(lower=0), own["high"], color="black", linewidth=0.7)
            canvas.entries.update({str(name): each for each in drawn[:1]})
        is_crowded = labels.str.len().max() * len(labels) > 45
        axes.set_xticks(range(len(labels)), labels, rotation=45 * is_crowded, fontsize=7 if len(labels) > 12 else 8)
        axes.set(xlim=(-0.6, len(labels) - 0.4), ylim=(0, top))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    canvas.label(across, up)
    if len(series) > 1:
        canvas.legend()
