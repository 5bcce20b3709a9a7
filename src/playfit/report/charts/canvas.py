"""A figure of panels in the house style, which leaves the host's Matplotlib settings alone."""

import io
import math
import os
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from playfit import files

WIDE, NARROW = 7.5, 3.7
"""Inches: a page, and a journal's column or a phone."""
GREY = "#666666"
_COLOURS = ("#0b5394", "#d55e00", "#009e73", "#7b3294", "#a6761d", "#56b4e9", "#555555", "#e7298a")
_MARKERS, _DASHES = "os^DvP<X>", ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_STYLE: list[Any] = [
    "default",
    {
        "text.parse_math": False,
        "font.size": 9,
        "axes.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "xtick.labelsize": 8,
        "ytick.labelsize": 8,
        "figure.labelsize": 9,
        "figure.constrained_layout.w_pad": 0.06,
        "figure.constrained_layout.h_pad": 0.05,
        "grid.color": "#ececec",
        "lines.markersize": 4.5,
        "lines.linewidth": 1.3,
        "legend.frameon": False,
        "savefig.dpi": 200,
        "pdf.fonttype": 42,
        "svg.hashsalt": "playfit",
    },
]


class Plot(Figure):
    """Matplotlib makes ticks as it draws, so the style is in force then too. It shows itself in a notebook."""

    def draw(self, renderer: Any) -> None:
        with style.context(_STYLE):
            super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        """As Matplotlib's, except that a file is written whole or not at all, and never over an input."""
        if isinstance(fname, str | os.PathLike):
            format = options.pop("format", None) or Path(fname).suffix[1:].lower()
            files.write(fname if format else f"{os.fspath(fname)}.png", self.as_bytes(format or "png", **options))
            return
        with style.context(_STYLE):
            super().savefig(fname, **options)

    def as_bytes(self, format: str, **options: Any) -> bytes:
        self.savefig(buffer := io.BytesIO(), format=format, **options)
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png", dpi=110)


@dataclass(frozen=True)
class Canvas:
    figure: Plot
    entries: dict[str, Artist] = field(default_factory=dict)
    """What has been drawn, by the names that the `legend` is to show."""

    @property
    def width(self) -> float:
        return self.figure.get_figwidth()

    def panels(
        self, titles: Sequence[str], least: float, height: float | None = None, *, margin: float = 0.4, outer: str = ""
    ) -> list[Axes]:
        """Panels at least `least` inches wide, in even rows. With no `height` they are nearly square.

        The axes named in `outer`, x or y, are labelled at the figure's edge alone. Give all panels one range on those.
        """
        rows = math.ceil(len(titles) / max(1, int((self.width - margin) / least)))
        columns = math.ceil(len(titles) / rows)
        each = (self.width - margin) / columns
        wrapped = [wrap(title, each - 0.3) for title in titles]
        lines = max(title.count("\n") + bool(title) for title in wrapped)
        self.figure.set_figheight(rows * ((height or min(0.85 * each, 3.4)) + 0.16 * lines) + 0.3)
        grid = list(self.figure.subplots(rows, columns, squeeze=False).flat)
        for spare in grid[len(titles) :]:
            spare.remove()
        for place, (axes, title) in enumerate(zip(grid, wrapped, strict=False)):
            axes.set_title(title, loc="left", y=1)
            lowest, leftmost = place + columns >= len(titles), place % columns == 0
            axes.tick_params(labelbottom=lowest or "x" not in outer, labelleft=leftmost or "y" not in outer)
        return grid[: len(titles)]

    def label(self, across: str = "", up: str = "") -> None:
        across, up = wrap(across, self.width), wrap(up, self.figure.get_figheight())
        if len(self.figure.axes) == 1:
            self.figure.axes[0].set(xlabel=across, ylabel=up)
            return
        if across:
            self.figure.supxlabel(across)
        if up:
            self.figure.supylabel(up)

    def legend(self) -> None:
        labels = [wrap(label, self.width - 0.8) for label in self.entries]
        columns = min(len(labels), max(1, int(self.width / (0.75 + 0.07 * max(map(len, labels))))))
        self.figure.legend(self.entries.values(), labels, loc="outside upper center", ncols=columns, handlelength=2.6)
        lines = math.ceil(sum(label.count("\n") + 1 for label in labels) / columns)
        self.figure.set_figheight(self.figure.get_figheight() + 0.2 * lines + 0.1)


def drawn(paint: Callable[[Canvas], None], width: float) -> Plot:
    """A new figure, so many inches wide, with whatever `paint` puts on it."""
    with style.context(_STYLE):
        figure = Plot(figsize=(width, 3), layout="constrained")
        paint(Canvas(figure))
    return figure


def look(number: int) -> dict[str, Any]:
    """A series' style. Markers and dashes differ too, for print in grey."""
    return {
        "color": _COLOURS[number % len(_COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": _DASHES[number % len(_DASHES)],
    }


def wrap(text: object, inches: float) -> str:
    """A word that is too long for a line, such as the name of a nested model, breaks after a bracket if it can."""
    width = max(8, int(inches / 0.068))
    words = (word.replace("(", "( ") if len(word) > width else word for word in str(text).split())
    return "\n".join(textwrap.wrap(" ".join(words), width, max_lines=4, placeholder="...")).replace("( ", "(")
