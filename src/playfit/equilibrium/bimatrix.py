"""All extreme equilibria of two-player games, degenerate ones too, as vertices of the best-reply polytopes."""

import math
from itertools import combinations

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium.payoff_tables import PayoffTables

TIGHT = 1e-11
"""A constraint with less slack than this binds. Payoffs are scaled to lie between 1 and 2."""


def extreme_equilibria(form: PayoffTables, *, alike: bool = False) -> list[Array] | None:
    """Each as the two seats' strategies end to end, or None where the game is too large.

    With `alike`, those among a single role's symmetric equilibria, each as one strategy.
    """
    first, second = form.rules.seats
    survivors = form.survivors(pure=False)
    rows, columns = survivors[first], survivors[second]
    if math.comb(len(rows) + len(columns), len(rows)) > limits.BIMATRIX_BASES:
        return None
    ys, unused_y, best_x = _vertices(form, first, rows, columns)
    ys = _widened(ys, columns, len(form.tables[second]))
    if alike:
        return list(ys[(unused_y | best_x).all(axis=1)])
    xs, unused_x, best_y = _vertices(form, second, columns, rows)
    xs = _widened(xs, rows, len(form.tables[first]))
    missing_x, missing_y = ~np.hstack([unused_x, best_y]), ~np.hstack([best_x, unused_y])
    return [np.append(x, y) for x, own in zip(xs, missing_x, strict=True) for y in ys[~missing_y[:, own].any(axis=1)]]


def _vertices(form: PayoffTables, role: int, own: Array, others: Array) -> tuple[Array, Array, Array]:
    """The corners of the mixtures of columns: each mixture, the columns it leaves out and the rows that best reply."""
    payoffs = form.against(role, others)[own]
    scaled = 1 + (payoffs - payoffs.min()) / form.spread(role, payoffs)
    height, width = scaled.shape
    found = []
    for size in range(1, min(height, width) + 1):
        rows = np.array(list(combinations(range(height), size)))
        for columns in map(list, combinations(range(width), size)):
            systems = scaled[:, columns][rows]
            systems = systems[np.linalg.det(systems) != 0]
            weights = np.linalg.solve(systems, np.ones((len(systems), size, 1)))[..., 0]
            weights = weights[(weights > TIGHT).all(axis=1)]
            weights = weights[(weights @ scaled[:, columns].T <= 1 + TIGHT).all(axis=1)]
            found.append(_widened(weights, columns, width))
    points = np.concatenate(found)
    labels = np.hstack([points == 0, points @ scaled.T >= 1 - TIGHT])
    distinct = np.sort(np.unique(labels, axis=0, return_index=True)[1])
    corners = [index for index in distinct if _is_corner(scaled, labels[index])]
    points, labels = points[corners], labels[corners]
    return points / points.sum(axis=1, keepdims=True), labels[:, :width], labels[:, width:]


def _is_corner(scaled: Array, labels: Array) -> bool:
    """Whether the binding constraints fix the point. A system singular but for rounding gives points on an edge."""
    used, best = ~labels[: scaled.shape[1]], labels[scaled.shape[1] :]
    return bool(np.linalg.matrix_rank(scaled[best][:, used], tol=TIGHT) == used.sum())


def _widened(weights: Array, places: Array | list[int], width: int) -> Array:
    wide = np.zeros((len(weights), width))
    wide[:, places] = weights
    return wide
