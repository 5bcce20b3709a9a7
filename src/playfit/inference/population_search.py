"""Finding the population of highest likelihood: a cheap approach by reweighting, and then quasi-Newton steps."""

from dataclasses import replace

import numpy as np
from scipy import optimize
from scipy.special import logsumexp, softmax

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.inference.integration import Sketches
from playfit.inference.pooled import Pooled
from playfit.inference.random_coefficients import Quadrature, RandomCoefficients, Weighed
from playfit.inference.search import refit, total

_MOST_APPROACHES = 25
_MOST_STEPS = 80
_CLOSE = 0.15
"""A search ends within about so many standard errors of the maximum."""


def fit_population(
    pooled: Pooled, estimates: Array, weights: Array, starts: int, early: Pooled | None = None
) -> tuple[RandomCoefficients, Array]:
    """Maximum likelihood, from the pooled estimates with narrow spreads and, given several `starts`, with wide ones."""
    means = _clear_of_bounds(pooled, estimates, weights)
    resolution = 1 / np.sqrt(np.maximum(_information(pooled, means), 1e-12))
    count = {1: 64, 2: 128}.get(means.shape[1], 256)
    first = RandomCoefficients(pooled, Quadrature(Sketches.flat(means[pooled.level]), resolution, count))
    narrow, between = (
        np.minimum(3 * resolution, 1.0),
        np.array([f.population_scale.sides == 2 for f in first.space.free]),
    )
    begins = [(means, narrow), (np.where(between, means.clip(-2, 2), means), np.where(between, 4.0, narrow))]
    approaches = [
        _approach(first, np.append(*each), weights) for each in begins[: 2 if starts > 1 and between.any() else 1]
    ]
    objective, x = max(approaches, key=lambda each: total(each[0].values(each[1]), weights))
    for _ in range(3):
        weighed = objective.weighed(x, 2 * count)
        objective, x = climb(objective.resketched(weighed.nodes, weighed.weights, x), x, weights)
        if (objective.weighed(x).weights ** 2).sum() < 3 * (weighed.weights**2).sum():
            break  # the sketches still fit where the search ended
    if early is None:
        return objective, x
    given = RandomCoefficients(early, first.quadrature)
    for _ in range(4):
        weighed = given.weighed(x)
        given = given.resketched(weighed.nodes, weighed.weights, x)
    return climb(
        RandomCoefficients(pooled, replace(objective.quadrature, early=given.quadrature.sketches), early), x, weights
    )


def _approach(objective: RandomCoefficients, x: Array, weights: Array) -> tuple[RandomCoefficients, Array]:
    heights, count = [-np.inf], objective.quadrature.count // (2 if len(objective.space.free) <= 4 else 1)
    while len(heights) <= _MOST_APPROACHES and (len(heights) < 5 or heights[-1] > heights[-3] + 1):
        weighed = objective.weighed(x, count)
        heights.append(total(weighed.values, weights))
        x, node_weights = _reweighted(objective, weighed, x, weights)
        objective = objective.resketched(weighed.nodes, node_weights, x)
    return objective, x


def climb(objective: RandomCoefficients, start: Array, weights: Array) -> tuple[RandomCoefficients, Array]:
    """BFGS, in coordinates in which the outer product of the members' scores makes a unit about a standard error."""
    size = len(objective.quadrature.resolution)
    floor = np.concatenate([np.zeros(len(start) - size), np.minimum(objective.quadrature.resolution, 1.0) / 5])
    start = np.where(floor > 0, np.maximum(start, floor), start)  # a spread of 0 has no slope
    scores = objective.scores(start)[1] * np.sqrt(weights)[:, None]
    sizes, directions = np.linalg.eigh(scores.T @ scores + np.diag(4 / objective.units(start) ** 2))
    basis = directions / np.sqrt(sizes)

    def loss(v: Array) -> tuple[float, Array]:
        values, scores = objective.scores(start + basis @ v)
        return -total(values, weights), -total(scores.T, weights) @ basis

    options = {"gtol": _CLOSE / 2, "maxiter": _MOST_STEPS}
    found = optimize.minimize(loss, 0 * start, jac=True, method="BFGS", options=options)  # type: ignore[call-overload]
    if not abs(found.jac).max() < 4 * _CLOSE:
        raise NotConverged(
            "the search for the population stopped while the likelihood was still rising, so there are no estimates"
            " to give. Hold a parameter fixed, or use --heterogeneity none."
        )
    x = start + basis @ found.x
    return objective.mirrored(np.where(abs(x) < floor / 2, 0.0, x))


def _reweighted(objective: RandomCoefficients, weighed: Weighed, here: Array, weights: Array) -> tuple[Array, Array]:
    """The best nearby population if the nodes stay where they are, which takes no replay; and their weights in it."""
    pooled, spreads = objective.pooled, objective.split(here)[1]

    def log_density(x: Array) -> tuple[Array, Array]:
        means, spreads = objective.split(x)
        z = (weighed.nodes - means[:, None]) / spreads
        return -np.einsum("mrk,mrk->mr", z, z) / 2 - np.log(spreads).sum(), z

    base = weighed.log_weights - log_density(here)[0]
    reach = np.concatenate([np.tile(spreads, pooled.levels), 0.4 * spreads])

    def loss(v: Array) -> tuple[float, Array]:
        density, z = log_density(here + v * reach)
        weighted, spreads = z * softmax(base + density, axis=1)[..., None], objective.split(here + v * reach)[1]
        scores = np.hstack(
            [pooled.spread_out(weighted.sum(1) / spreads), (np.einsum("mrk,mrk->mk", weighted, z) - 1) / spreads]
        )
        return -total(logsumexp(base + density, axis=1), weights) / len(base), -total(scores.T, weights) * reach / len(
            base
        )

    least = np.minimum(objective.quadrature.resolution / 3, 0.3)  # below this, reweighting is mostly noise
    low = np.concatenate([-np.ones(len(here) - len(spreads)), ((least - spreads) / (0.4 * spreads)).clip(-1, 0)])
    found = optimize.minimize(loss, 0 * here, jac=True, method="L-BFGS-B", bounds=optimize.Bounds(low, 1.0), tol=1e-6)
    x = here + found.x * reach
    return x, softmax(base + log_density(x)[0], axis=1)


def _clear_of_bounds(pooled: Pooled, estimates: Array, weights: Array) -> Array:
    """The best pooled values that are not so near a bound that nothing changes about them, as unbounded means."""
    reach = np.array([(np.inf, 12.0, 0.5 if each.is_odds else 4.0)[each.scale.sides] for each in pooled.free])
    low, high = (
        [each.scale.natural(side * far) for each, far in zip(pooled.free, reach, strict=True)] for side in (-1, 1)
    )
    inside = estimates.clip(low, high)
    if len(held := np.flatnonzero(inside != estimates)):
        inside = refit(pooled, inside, weights, list(held)).clip(low, high)
    return pooled.by_level([each.population_scale.unbounded(x) for each, x in zip(pooled.free, inside, strict=True)])


def _information(pooled: Pooled, means: Array) -> Array:
    """What a typical member's choices tell of each parameter: the mean squared slope on its unbounded scale."""
    squares = []
    for move in 1e-3 * np.eye(means.shape[1]):
        ends = [zip(pooled.free, (means + side * move).ravel(), strict=True) for side in (1, -1)]
        ahead, behind = (pooled.values(np.array([f.population_scale.natural(u) for f, u in end])) for end in ends)
        squares.append(np.nan_to_num((ahead - behind) / 2e-3, posinf=0, neginf=0) ** 2)
    return np.mean(squares, axis=1)
