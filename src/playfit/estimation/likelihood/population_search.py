"""Finding the population of highest likelihood: a cheap approach by reweighting, and then quasi-Newton steps."""

from dataclasses import replace
from typing import cast

import numpy as np
from scipy import optimize
from scipy.special import logsumexp, softmax

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.estimation.likelihood.integration import Quadratics
from playfit.estimation.likelihood.pooled import Pooled
from playfit.estimation.likelihood.random_coefficients import Quadrature, RandomCoefficients, Weighed, without_spreads
from playfit.estimation.likelihood.search import refit, total

_MOST_APPROACHES = 25
_MOST_ANCHORS = 12
_MOST_STEPS = 60
_CLOSE = 0.15
"""A search ends within about so many standard errors of the maximum."""


def fit_population(
    pooled: Pooled, estimates: Array, weights: Array, starts: int, early: Pooled | None = None
) -> tuple[RandomCoefficients, Array]:
    """Maximum likelihood, from the pooled estimates. It is found on few nodes, and refined on four times as many."""
    inside, size = _clear_of_bounds(pooled, estimates, weights), len(pooled.forecaster.parameter_map.varying)
    resolution = 1 / np.sqrt(np.maximum(_information(pooled, inside), 1e-12))
    count, flat = 32 if size == 1 else 128, Quadratics.flat(np.zeros((len(weights), size)))
    first = RandomCoefficients(pooled, Quadrature(flat, resolution, count, without_spreads(pooled, inside)))
    approaches = [_approach(first, x, weights) for x in _starts(first)[: None if starts > 1 else 1]]
    log_likelihoods = np.array([total(each.weighed(x, 2 * count).values, weights) for each, x in approaches])
    found = [climb(*approaches[at], weights, 3 * _CLOSE) for at in _contenders(approaches, log_likelihoods)]
    if len(found) > 1:
        found.sort(key=lambda each: -total(each[0].weighed(each[1], 4 * count).values, weights))
    objective, x = found[0]
    weighed = objective.weighed(x, 4 * count)
    objective = objective.reanchored(weighed.nodes, weighed.weights, x).by(count=4 * count)
    if early is not None:
        given = RandomCoefficients(early, first.quadrature)
        for _ in range(4):
            weighed = given.weighed(x)
            given = given.reanchored(weighed.nodes, weighed.weights, x)
        objective = RandomCoefficients(pooled, replace(objective.quadrature, early=given.quadrature.quadratics), early)
    return checked_climb(objective, x, weights)


def _starts(objective: RandomCoefficients) -> list[Array]:
    """The pooled values with narrow spreads; with wide ones between two bounds; and with wide ones beyond one too.

    The last is also near the usual values, since a precision may be 0 when pooled only because people differ.
    """
    narrow, size, free = objective.quadrature.anchor.copy(), len(objective.varying), objective.pooled.free
    narrow[-size:] = np.minimum(3 * objective.quadrature.resolution, 1.0)
    sides = np.array([each.scale.sides for each in objective.varying])
    limited, centres = np.array([each.scale.sides * (not each.common) for each in free]), [e.centre for e in free]
    central = np.where(limited == 2, narrow[:-size].clip(-2, 2), narrow[:-size])
    usual = np.where(limited == 1, centres + (central - centres).clip(-2.5, 2.5), central)
    starts = [narrow]
    if 2 in sides:
        starts.append(np.append(central, np.where(sides == 2, 4.0, narrow[-size:])))
    if 1 in sides and (size > 1 or (usual != central).any()):
        starts.append(np.append(usual, np.where(sides > 0, 2.0, narrow[-size:])))
    return starts


def _contenders(approaches: list[tuple[RandomCoefficients, Array]], log_likelihoods: Array) -> list[int]:
    """The best approach, and those that end elsewhere and not far below it."""
    kept: list[int] = []
    for at in np.argsort(-log_likelihoods):
        apart = all(abs(approaches[at][1] - approaches[other][1]).max() > 1.5 for other in kept)
        if apart and log_likelihoods[at] > log_likelihoods.max() - 15:
            kept.append(at)
    return kept


def _approach(objective: RandomCoefficients, x: Array, weights: Array) -> tuple[RandomCoefficients, Array]:
    log_likelihoods = [-np.inf]
    while len(log_likelihoods) <= _MOST_APPROACHES and (
        len(log_likelihoods) < 5 or log_likelihoods[-1] > log_likelihoods[-3] + 1
    ):
        weighed = objective.weighed(x)
        log_likelihoods.append(total(weighed.values, weights))
        x, node_weights = _reweighted(objective, weighed, x, weights)
        objective = objective.reanchored(weighed.nodes, node_weights, x)
    return objective, x


def checked_climb(objective: RandomCoefficients, x: Array, weights: Array) -> tuple[RandomCoefficients, Array]:
    """`climb`, to the precision of an estimate. Raises `NotConverged` where it stops short."""
    objective, x = climb(objective, x, weights, _CLOSE)
    if _steepness(objective, x, weights) > 6 * _CLOSE:
        raise NotConverged(
            "the search for the population stopped while the likelihood was still rising, so there are no estimates"
            " to give. Hold a parameter fixed, or use `heterogeneity='none'`."
        )
    return objective, x


def climb(objective: RandomCoefficients, x: Array, weights: Array, close: float) -> tuple[RandomCoefficients, Array]:
    """Maximise as far as the nodes reach, and lay them anew there, until the maximum lies within their reach."""
    size = len(objective.varying)
    floor = np.append(np.zeros(len(x) - size), np.minimum(objective.quadrature.resolution, 1.0) / 5)
    for _ in range(_MOST_ANCHORS):
        x = np.where(floor > 0, np.maximum(x, floor), x)  # a spread of 0 has no gradient
        objective = objective.by(anchor=x)
        before, (low, high) = total(objective.values(x), weights), objective.reach()
        x = _within_reach(objective, x, weights, close)
        stopped = ((x <= low) & (low > objective.bounds[0])) | ((x >= high) & (high < objective.bounds[1]))
        if not stopped.any() or total(objective.values(x), weights) - before < 2 * close:
            break
        weighed = objective.weighed(x)
        objective = objective.reanchored(weighed.nodes, weighed.weights, x)
    low = objective.reach()[0]
    return objective, np.where((x < floor / 2) & (floor > 0) & (low == 0), 0.0, x)


def _basis(objective: RandomCoefficients, x: Array, weights: Array, moving: Array) -> Array:
    """Directions of the `moving` coordinates, each about a standard error long by the subjects' scores."""
    scores = (objective.scores(x)[1] * np.sqrt(weights)[:, None])[:, moving]
    sizes, directions = np.linalg.eigh(scores.T @ scores + np.diag(4 / objective.units(x)[moving] ** 2))
    return cast(Array, np.eye(len(x))[:, moving] @ directions / np.sqrt(sizes))


def _steepness(objective: RandomCoefficients, x: Array, weights: Array) -> float:
    """The steepest gradient, in standard errors, in the coordinates that no bound stops."""
    (low, high), gradient = objective.bounds, total(objective.scores(x)[1].T, weights)
    moving = ~(((x <= low) & (gradient <= 0)) | ((x >= high) & (gradient >= 0)))
    return float(abs(gradient @ _basis(objective, x, weights, moving)).max())


def _within_reach(objective: RandomCoefficients, start: Array, weights: Array, close: float) -> Array:
    """Quasi-Newton steps that keep within the nodes' reach, until they gain less than the integral can show."""
    (low, high), basis = objective.reach(), _basis(objective, start, weights, np.ones(len(start), bool))

    def position(v: Array) -> Array:
        return cast(Array, (start + basis @ v).clip(low, high))

    def loss(v: Array) -> tuple[float, Array]:
        values, scores = objective.scores(position(v))
        return -total(values, weights), -total(scores.T, weights) @ basis

    limited = np.isfinite(low) | np.isfinite(high)
    inside = optimize.LinearConstraint(basis[limited], (low - start)[limited], (high - start)[limited])
    options = {"ftol": close**2 / 2, "maxiter": _MOST_STEPS}
    found = optimize.minimize(loss, 0 * start, jac=True, method="SLSQP", constraints=inside, options=options)  # type: ignore[call-overload]
    x = position(found.x) if found.fun <= loss(0 * start)[0] else start
    return np.where(x < low + 1e-8, low, np.where(x > high - 1e-8, high, x))


def _reweighted(objective: RandomCoefficients, weighed: Weighed, here: Array, weights: Array) -> tuple[Array, Array]:
    """The best nearby population if the nodes stay where they are, which takes no replay; and their weights in it."""
    pooled, spreads = objective.pooled, objective.split(here)[1]
    common = len(objective.parameter_map.free) - len(spreads)

    def log_density(x: Array) -> tuple[Array, Array]:
        means, spreads = objective.split(x)
        z = (weighed.nodes - means[:, None]) / spreads
        return -np.einsum("mrk,mrk->mr", z, z) / 2 - np.log(spreads).sum(), z

    base = weighed.log_weights - log_density(here)[0]
    reach = np.concatenate([np.tile(np.pad(spreads, (0, common)), pooled.treatments), 0.4 * spreads])

    def loss(v: Array) -> tuple[float, Array]:
        density, z = log_density(here + v * reach)
        weighted, spreads = z * softmax(base + density, axis=1)[..., None], objective.split(here + v * reach)[1]
        of_means = pooled.spread_out(np.pad(weighted.sum(1) / spreads, ((0, 0), (0, common))))
        scores = np.hstack([of_means, (np.einsum("mrk,mrk->mk", weighted, z) - 1) / spreads])
        value, gradient = total(logsumexp(base + density, axis=1), weights), total(scores.T, weights) * reach
        return -value / len(base), -gradient / len(base)

    least = np.minimum(objective.quadrature.resolution / 3, 0.3)  # below this, reweighting is mostly noise
    low, high = -np.ones(len(here)), np.ones(len(here))
    low[-len(spreads) :] = ((least - spreads) / (0.4 * spreads)).clip(-1, 0)
    high[-len(spreads) :] = ((objective.bounds[1][-len(spreads) :] - spreads) / (0.4 * spreads)).clip(0, 1)
    found = optimize.minimize(loss, 0 * here, jac=True, method="L-BFGS-B", bounds=optimize.Bounds(low, high), tol=1e-6)
    x = here + found.x * reach
    return x, softmax(base + log_density(x)[0], axis=1)


def _clear_of_bounds(pooled: Pooled, estimates: Array, weights: Array) -> Array:
    """The best pooled values that are not so near a bound that nothing changes about them."""
    reach = np.array([np.inf if each.common else (np.inf, 8.0, 4.0)[each.scale.sides] for each in pooled.free])
    low, high = (
        [each.scale.natural(side * far) for each, far in zip(pooled.free, reach, strict=True)] for side in (-1, 1)
    )
    inside = np.where(np.isfinite(reach), estimates.clip(low, high), estimates)
    if len(held := np.flatnonzero(inside != estimates)):
        inside = refit(pooled, inside, weights, list(held))
    return np.where(np.isfinite(reach), inside.clip(low, high), inside)


def _information(pooled: Pooled, x: Array) -> Array:
    """What a typical subject's choices tell of each parameter: the mean squared gradient on its unbounded scale."""
    squares = []
    for place, each in enumerate(pooled.forecaster.parameter_map.varying):
        ends = np.array([pooled.by_treatment(x)] * 2)
        ends[..., place] = each.scale.natural(each.scale.unbounded(ends[..., place]) + np.array([[1e-3], [-1e-3]]))
        ahead, behind = (pooled.values(end.ravel()) for end in ends)
        squares.append(np.nan_to_num((ahead - behind) / 2e-3, posinf=0, neginf=0) ** 2)
    return cast(Array, np.mean(squares, axis=1))
