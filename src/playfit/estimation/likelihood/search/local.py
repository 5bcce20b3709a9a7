"""Searching for a local maximum. `weights` are the subjects': 1 for those fitted and 0 for those held out."""

from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
from scipy import optimize

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.estimation.likelihood.search.curvature import Curvature
from playfit.estimation.likelihood.search.objective import Objective

_REACH = 28.0
"""How far a search goes on the unbounded scales of bounded parameters."""
_LINEAR = 3.0
"""Beyond about this, a parameter without bounds is searched on a logarithmic scale too."""
_MOST_LEGS = 8
_WORST = 1e300
SETTLED, _MOST_RESTARTS = 0.01, 20
"""A point is a maximum if no more than this is left to gain, by one of so many searches."""
_ACROSS = np.array([0, 0.15, 0.5, 0.85, 1])
"""The places in a parameter's range that a sweep tries."""


def total(values: Array, weights: Array) -> Any:
    """The weighted sum over the last axis, ignoring values whose weight is 0. For one axis it is a number."""
    return np.where(weights > 0, values, 0.0) @ weights


def natural(objective: Objective, unbounded: Array | Sequence[float]) -> Array:
    return np.array([each.scale.natural(u) for each, u in zip(objective.free, unbounded, strict=True)])


def unbounded(objective: Objective, x: Array) -> Array:
    return np.array([each.scale.unbounded(value) for each, value in zip(objective.free, x, strict=True)])


def ascend(
    objective: Objective,
    start: Array,
    weights: Array,
    held: Sequence[int] = (),
    give_up: Callable[[Array], bool] | None = None,
) -> Array:
    """A local search that may travel far. It works on the unbounded scales, where ridges are straighter.

    It ends early at a point for which `give_up` is true.
    """
    if objective.smoothness == "noisy" and not objective.has_gradients:
        return _without_gradients(objective, start, weights, 0.2 * objective.units(start), 0.15)
    bounds = [((-np.inf, np.inf), (-_REACH, _REACH), (-16.0, 16.0))[each.scale.sides] for each in objective.free]
    begin = unbounded(objective, start).clip(*np.transpose(bounds))
    # A coefficient of the first round that is let go from its bound needs a gradient to follow.
    let_go = [each.of_first_round and place not in held for place, each in enumerate(objective.free)]
    begin = np.where(let_go, begin.clip(-2, 2), begin)
    bounds = [(u, u) if place in held else bounds[place] for place, u in enumerate(begin)]
    if objective.smoothness == "steps":
        near = [(max(low, u - 4), min(high, u + 4)) for (low, high), u in zip(bounds, begin, strict=True)]
        found = optimize.differential_evolution(
            partial(_loss, objective, partial(natural, objective), weights),
            optimize.Bounds(*np.transpose(near)),
            x0=begin,
            popsize=8,
            maxiter=30,
            tol=1e-5,
            polish=False,
            rng=0,
        )
        return natural(objective, found.x)

    moving, (low, high) = np.eye(len(begin))[:, [low < high for low, high in bounds]], np.transpose(bounds)
    held_shares = [each.is_share and place in held for place, each in enumerate(objective.free)]  # which may be 0
    is_open = np.array([each.scale.sides == 0 for each in objective.free])
    low, high = (np.where(is_open, np.arcsinh(each / _LINEAR).clip(-14, 14), each) for each in (low, high))

    def position(u: Array) -> Array:
        return np.where(held_shares, start, natural(objective, np.where(is_open, _LINEAR * np.sinh(u), u)))

    def slopes(u: Array) -> Array:
        own = [each.scale.derivative(value) for each, value in zip(objective.free, position(u), strict=True)]
        return np.where(is_open, _LINEAR * np.cosh(u), own)

    def leg(u: Array, caution: float) -> tuple[Array, bool]:
        """The subjects' scores show roughly how the coordinates trade off, and so which way to step."""
        scores = np.nan_to_num(objective.scores(position(u))[1], posinf=0, neginf=0) * slopes(u) @ moving
        centred = (scores - np.average(scores, 0, weights)) * np.sqrt(weights)[:, None]
        sizes, directions = np.linalg.eigh(centred.T @ centred)
        basis = moving @ directions / np.sqrt(1 + sizes.clip(0) / caution)

        def at(v: Array) -> Array:
            return cast(Array, (u + basis @ v).clip(low, high))

        def watch(v: Array) -> None:
            if give_up and give_up(position(at(v))):
                raise StopIteration

        free = [(-np.inf, np.inf)] * len(sizes)
        found = quasi_newton(
            objective, weights, free, lambda v: position(at(v)), lambda v, g: g * slopes(at(v)) @ basis, 1e-7, 30, watch
        )
        return at(found.x), found.status != 99

    u = np.where(is_open, np.arcsinh(begin / _LINEAR), begin).clip(low, high)
    for caution in (weights.sum(), *[1.0] * _MOST_LEGS) if moving.size else ():
        before = total(objective.scores(position(u))[0], weights)
        u, goes_on = leg(u, caution)
        if not (goes_on and total(objective.scores(position(u))[0], weights) > before + 5 * SETTLED):
            break
    return position(u)


def refine(
    objective: Objective,
    start: Array,
    weights: Array,
    held: Sequence[int] = (),
    tolerance: float = 1e-11,
    again: bool = True,
) -> Array:
    """A local search from near the top, on the parameters' own scales so that it can end on a bound."""
    if not len(start) or objective.smoothness == "steps":
        return start
    if objective.smoothness == "noisy":
        if not objective.has_gradients:
            span = np.nan_to_num(np.diff(objective.bounds, axis=0)[0], posinf=0)
            return _without_gradients(objective, start, weights, np.maximum(objective.steps(start), 0.08 * span), 0.2)
        tolerance = 1e-6  # smaller gains are within the error of the draws
    (low, high), unit = objective.bounds, objective.units(start)
    low[list(held)] = high[list(held)] = start[list(held)]
    spread = np.sqrt(total(np.nan_to_num(objective.scores(start)[1].T, posinf=0, neginf=0) ** 2, weights))
    step = 1 / np.maximum(spread, 10 / unit)  # about a standard error
    bounds = list(zip((low - start) / step, (high - start) / step, strict=True))

    def position(v: Array) -> Array:
        return cast(Array, (start + v * step).clip(low, high))

    x = position(
        quasi_newton(objective, weights, bounds, position, lambda _, g: g * step, tolerance, 5 * len(start) + 20).x
    )
    for near in np.outer([1e-4, 1e-6], np.minimum(high - low, 1.0)):
        snapped = np.where(x - low < near, low, np.where(high - x < near, high, x))
        if (snapped != x).any() and total(objective.values(snapped) - objective.values(x), weights) > -1e-4:
            # Steps are tiny next to a bound, so the search may have stalled. From the bound itself they are not.
            gradient = total(objective.scores(snapped)[1].T, weights) if objective.smoothness == "exact" else 0 * x
            inward = np.where(snapped <= low, gradient, -gradient) * ((snapped != x) & (snapped != start))
            return (
                refine(objective, snapped, weights, held, tolerance, False) if inward.max() > 0.1 and again else snapped
            )
    return x


def refit(
    objective: Objective, start: Array, weights: Array, held: Sequence[int] = (), tolerance: float = 1e-11
) -> Array:
    """The maximum under other weights, such as a fold's, from the maximum under the first."""
    if len(start) and objective.smoothness != "noisy":
        start = max([start, ascend(objective, start, weights, held)], key=lambda x: total(objective.values(x), weights))
    return refine(objective, start, weights, held, tolerance)


def settle(objective: Objective, x: Array, weights: Array) -> Array:
    """Search on from the end of a search, until its curvature shows a maximum or nothing more can be gained.

    The second is how a ridge ends, which rises ever less for ever, and also a corner.
    """
    if objective.smoothness not in ("exact", "smooth") or not len(x):
        return x
    for _ in range(_MOST_RESTARTS):
        if (shape := Curvature.at(objective, x, weights)).promise < SETTLED:
            return x
        gradient = shape.scores.sum(0)
        steepest = shape.unit**2 * gradient / np.linalg.norm(shape.unit * gradient)
        steps = [length * each for each in (shape.inverse @ gradient, steepest) for length in 4.0 ** -np.arange(5)]
        points = [x, *((x + step).clip(*objective.bounds) for step in steps)]
        further = refit(objective, max(points, key=lambda point: total(objective.values(point), weights)), weights)
        if not total(objective.values(further) - objective.values(x), weights) > SETTLED:
            return x
        x = further
    raise NotConverged(
        "the search stopped where the criterion was still rising, so there are no estimates to give."
        " Hold a parameter fixed, or raise `starts=`."
    )


def by_newton(objective: Objective, start: Array, inverse: Array | None, weights: Array) -> tuple[Array, bool]:
    """A quicker `refit`, given the `inverse` of the negative Hessian at the start. It also says whether it reached a
    maximum, as it cannot where a parameter should leave a bound or move along a direction that was flat."""
    if inverse is None:
        return start, False
    sizes, directions = np.linalg.eigh(inverse / np.outer(*[objective.units(start)] * 2) / weights.mean())
    basis = (objective.units(start)[:, None] * directions * np.sqrt(sizes.clip(0)))[:, sizes > 1e-12 * sizes.max()]
    low, high = objective.bounds

    def position(v: Array) -> Array:
        return cast(Array, (start + basis @ v).clip(low, high))

    def chain(v: Array, gradient: Array) -> Array:
        return cast(Array, (gradient * (position(v) == start + basis @ v)) @ basis)

    x = position(quasi_newton(objective, weights, [(-np.inf, np.inf)] * basis.shape[1], position, chain, 1e-9, 40).x)
    scores = objective.scores(x)[1].T
    gradient, spread = total(scores, weights), np.sqrt(total(scores**2, weights))
    stopped = ((x <= low) & (gradient <= 0)) | ((x >= high) & (gradient >= 0))
    return x, bool((stopped | (abs(gradient) <= 0.02 * spread)).all())


def on_quadratic(objective: Objective, x: Array, scores: Array, hessians: Array, weights: Array) -> Array:
    """The maximum of the subjects' quadratic expansions about `x`, within the range over which they were measured."""
    step, (low, high) = objective.steps(x), objective.bounds
    low, high = np.minimum(low, x), np.maximum(high, x)
    gradient, negative_hessian = weights @ scores * step, np.tensordot(weights, hessians, 1) * np.outer(step, step)
    negative_hessian = (negative_hessian + negative_hessian.T) / 2
    near = optimize.Bounds(np.maximum((low - x) / step, -2), np.minimum((high - x) / step, 2))

    def loss(v: Array) -> float:
        return -float(gradient @ v + v @ negative_hessian @ v / 2)

    found = optimize.minimize(loss, np.zeros(len(x)), method="L-BFGS-B", bounds=near)
    return (x + found.x * step).clip(low, high)


def quasi_newton(
    objective: Objective,
    weights: Array,
    bounds: Sequence[tuple[float, float]],
    position: Callable[[Array], Array],
    chain: Callable[[Array, Array], Array],
    tolerance: float,
    steps: int,
    watch: Callable[[Array], None] | None = None,
) -> Any:
    """L-BFGS-B from 0, over variables whose `position` is the objective's x. `chain` gives a gradient in them."""
    begin = np.zeros(len(bounds))
    if all(low == high for low, high in bounds):
        return SimpleNamespace(x=begin, status=0)

    def loss(variables: Array) -> tuple[float, Array]:
        values, scores = objective.scores(position(variables))
        value, gradient = total(values, weights), chain(variables, total(scores.T, weights))
        return (-value, -gradient) if np.isfinite([value, *gradient]).all() else (1e12, begin)

    options = {"ftol": tolerance, "gtol": 1e-6, "maxiter": steps, "maxcor": 20, "maxls": 40}
    return optimize.minimize(loss, begin, jac=True, method="L-BFGS-B", bounds=bounds, options=options, callback=watch)  # type: ignore[call-overload]


def _loss(objective: Objective, position: Callable[[Array], Array], weights: Array, variables: Array) -> float:
    return min(-float(total(objective.values(position(variables)), weights)), _WORST)


def _without_gradients(objective: Objective, start: Array, weights: Array, unit: Array, last: float) -> Array:
    """Trust-region steps on quadratic models, from a radius of one `unit` down to `last`."""
    low, high = objective.bounds
    found = optimize.minimize(
        partial(_loss, objective, lambda v: (start + v * unit).clip(low, high), weights),
        np.zeros_like(start),
        method="COBYQA",
        bounds=optimize.Bounds((low - start) / unit, (high - start) / unit),
        options={"initial_tr_radius": 1.0, "final_tr_radius": last, "maxfev": 100 * len(start)},
    )
    if not found.success:
        raise NotConverged(f"the search without gradients stopped short ({found.message}). Hold a parameter fixed.")
    x = (start + found.x * unit).round(12).clip(low, high)
    for limit in objective.bounds:
        for place in np.flatnonzero((abs(x - limit) < unit / 100) & (x != limit)):
            x = _better(objective, weights, np.where(np.arange(len(x)) == place, limit, x), x)
    return _better(objective, weights, x, start)


def _better(objective: Objective, weights: Array, preferred: Array, other: Array) -> Array:
    return other if total(objective.values(other) - objective.values(preferred), weights) > 1e-3 else preferred


def sweep(objective: Objective, x: Array, weights: Array) -> Array:
    """Take each parameter in turn to the best of a few places across its range, or leave it where it is.

    On a simulated criterion a local search stalls on a gentle slope, which such long steps get past.
    """
    for place, (each, low, high) in enumerate(zip(objective.free, *objective.bounds, strict=True)):
        values = (
            low + (high - low) * _ACROSS if each.scale.sides == 2 else x[place] + [-1, 1] * objective.units(x)[[place]]
        )
        points = [np.where(np.arange(len(x)) == place, value, x) for value in values.clip(low, high)]
        x = max([x, *points], key=lambda point: total(objective.values(point), weights))
    return x
