"""States on a ring, with a labelled arrow for each way from one to another."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path
from scipy.spatial import KDTree

from playfit.arrays import Array
from playfit.report.charts.canvas import GREY, Canvas, look, wrap

_RADIUS, _SPACING, _MARGIN = 0.36, 2.1, 0.35
"""Inches, in a diagram that fits its figure: of a state, between neighbours' centres, and around everything."""
_ALONG = np.linspace(0, 1, 41)[:, None]


class State(NamedTuple):
    name: str
    text: str
    """What it does."""
    shade: float | None
    """From 1 for the first colour to 0 for the second. None is for no colour."""


def state_diagram(canvas: Canvas, states: Sequence[State], arrows: Mapping[tuple[int, int], str], key: str) -> None:
    """The first state is the start. `arrows` has a label for each (from, to), and `key` goes beneath.

    Points of the plane are complex numbers. A diagram that is too wide for the figure shrinks, lettering and all.
    """
    outward = -np.exp(-2j * np.pi * np.arange(len(states)) / len(states))
    centres = outward * (_SPACING / 2 / np.sin(np.pi / len(states)) if len(states) > 1 else 0)
    curves = [
        _loop(centres[tail], outward[tail] if tail and len(states) > 2 else 1j)
        if tail == head
        else _arc(centres[tail], centres[head], (head, tail) in arrows)
        for tail, head in arrows
    ]
    start = centres[0] - _RADIUS - np.array([0.5, 0.25, 0.25, 0.02])
    traces = np.array([_trace(curve) for curve in [*curves, start]])
    places = _label_places(traces, [tail == head for tail, head in arrows])
    axes, scale = _axes(canvas, np.concatenate([traces.ravel(), places, centres, start - 0.25]), key)
    for curve in [*curves, start]:
        path = Path(_xy(curve), [Path.MOVETO, *[Path.CURVE4] * 3])
        line = {"color": "#444444", "linewidth": scale, "mutation_scale": 12 * scale}
        axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", **line))  # type: ignore[arg-type]
    centred: dict[str, Any] = {"ha": "center", "va": "center"}
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.5 * scale}
    for label, place in zip(arrows.values(), places, strict=True):
        axes.text(place.real, place.imag, label, size=9 * scale, bbox=backing, **centred)
    axes.text(start[0].real - 0.04, start[0].imag, "start", size=9 * scale, ha="right", va="center")
    for state, centre in zip(states, centres, strict=True):
        x, y = centre.real, centre.imag
        axes.add_patch(Circle((x, y), _RADIUS, facecolor=_fill(state.shade), edgecolor="#444444", linewidth=scale))
        for text, height, size, weight in ((state.text, 0.06, 12, "bold"), (state.name, -0.15, 7.5, "normal")):
            shown = text if len(text) <= 14 else f"{text[:12]}..."
            axes.text(x, y + height, shown, size=min(size, 66 / max(len(shown), 1)) * scale, weight=weight, **centred)


def _axes(canvas: Canvas, points: Array, key: str) -> tuple[Axes, float]:
    """Axes that hold these points, and the share of its full size at which the diagram is drawn."""
    margin = _MARGIN + _RADIUS / 2
    low, high = _xy(points).min(0) - margin, _xy(points).max(0) + margin
    width, height = high - low
    scale = min(1.0, canvas.width / width)
    key = wrap(key, canvas.width - 0.2)
    beneath = 0.15 * key.count("\n") + 0.25
    canvas.figure.set_layout_engine("none")
    canvas.figure.set_figheight(whole := height * scale + beneath)
    share = width * scale / canvas.width
    axes = canvas.figure.add_axes(((1 - share) / 2, beneath / whole, share, 1 - beneath / whole))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    canvas.figure.text(0.5, 0.08 / whole, key, ha="center", va="bottom", size=8, color=GREY)
    return axes, scale


def _arc(tail: complex, head: complex, has_reverse: bool) -> Array:
    """The four points of a Bézier curve from rim to rim. It bows to its left where another comes the other way."""
    length = abs(head - tail)
    direction, turn = (head - tail) / length, np.exp(0.25j * has_reverse)
    reach = np.array([_RADIUS, _RADIUS + min(length - 2 * _RADIUS, _SPACING) / 3])
    return np.concatenate([tail + direction * turn * reach, head - direction / turn * reach[::-1]])


def _loop(centre: complex, side: complex) -> Array:
    """The same for a curve that leaves a state on one `side` and comes back."""
    reach, angles = np.array([1, 2.7, 2.7, 1]), np.array([0.42, 0.5, -0.5, -0.42])
    return np.asarray(centre + side * _RADIUS * reach * np.exp(1j * angles))


def _trace(curve: Array) -> Array:
    """Points along a Bézier curve."""
    powers = np.arange(4)
    return np.asarray((np.array([1, 3, 3, 1]) * _ALONG**powers * (1 - _ALONG) ** powers[::-1]) @ curve)


def _label_places(traces: Array, loops: Sequence[bool]) -> Array:
    """A loop's label stands beyond its tip. Another's lies on it, near its middle but clear of other arrows."""
    places: list[complex] = []
    middle, steps = len(_ALONG) // 2, np.arange(8, len(_ALONG) - 10)
    for number, (trace, is_loop) in enumerate(zip(traces, loops, strict=False)):
        if is_loop:
            side = trace[middle] - (trace[0] + trace[-1]) / 2
            places.append(trace[middle] + (0.29 * side.real + 0.17j * side.imag) / abs(side))
            continue
        obstacles = np.concatenate(
            [np.delete(traces, number, 0).ravel(), places, np.add(places, 0.2), np.subtract(places, 0.2)]
        )
        room = KDTree(_xy(obstacles) / [1.6, 1], balanced_tree=False).query(_xy(trace[steps]) / [1.6, 1])[0]
        places.append(trace[steps[np.argmax(np.minimum(room, 0.22) - 1e-3 * abs(steps - middle))]])
    return np.array(places)


def _fill(shade: float | None) -> tuple[float, ...]:
    if shade is None:
        return (0.96, 0.96, 0.96)
    first, second = (np.array(to_rgb(look(number)["color"])) for number in (0, 1))
    return tuple(0.75 + 0.25 * (shade * first + (1 - shade) * second))


def _xy(points: Array) -> Array:
    return np.column_stack([points.real, points.imag])
