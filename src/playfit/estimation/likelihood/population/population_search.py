"""Finding the population of highest likelihood: lay a table of nodes, climb as far as it reaches, and repeat."""

from typing import NamedTuple, cast

import numpy as np
from scipy import optimize

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.estimation.likelihood.population.design import Design
from playfit.estimation.likelihood.population.random_coefficients import SAMPLE, Quadrature, RandomCoefficients
from playfit.estimation.likelihood.search.local import ascend, total
from playfit.estimation.likelihood.search.pooled import Pooled
from playfit.estimation.likelihood.search.regression import Regression, SubjectLikelihoods

MOST_NODES = 1024
_MOST_APPROACHES = 25
_MOST_TABLES = 15
_MOST_STEPS = 60
_CLOSE = 0.1
"""A search ends within about so many standard errors of the maximum, if the integral is that precise."""


class Found(NamedTuple):
    """A population, and an objective whose tables serve there."""

    objective: RandomCoefficients
    x: Array


def node_count(design: Design) -> int:
    """The nodes of each subject on which a search ends."""
    return 128 if len(design.random) == 1 else 512 if len(design.random) == 2 and not design.correlated else MOST_NODES


def fit_population(
    pooled: Pooled, design: Design, estimates: Array, weights: Array, starts: int, early: Pooled | None = None
) -> Found:
    """Maximum likelihood, from the design's vector of pooled `estimates`. Each stage takes more nodes than the last."""
    inside, count = _clear_of_bounds(Regression(pooled, design), estimates, weights), node_count(design)
    gradients = SubjectLikelihoods(design, pooled.forecaster).gradients(design.coordinates(inside)[None])[1]
    resolution = 1 / np.sqrt(np.maximum((gradients[0][:, design.random] ** 2).mean(0), 1e-12))
    first = RandomCoefficients(pooled, design, Quadrature(resolution, inside), early=None)
    few, more = (32, 64) if len(design.random) == 1 else (64, 256)
    approaches = [_approach(first, x, weights, few) for x in _starts(first, inside)[: None if starts > 1 else 1]]
    alike = total(Regression(pooled, design).values(inside), weights)
    if all(total(each.values(x), weights) < alike for each, x in approaches):
        # People differ little, if at all, so the pooled values are the best start and few nodes will do.
        narrow = without_spreads(first, np.append(inside, np.minimum(resolution, 1.0) / 5))
        found, count = [Found(first.laid_at(narrow, few), narrow)], more
    else:
        found = _contenders([Found(each.laid_at(x, more), x) for each, x in approaches], weights, 15.0)
        if len(found) > 1 or len(design.random) > 1:
            found = [climb(each, weights, more, SAMPLE // 2) for each in found]
    if len(found := _contenders(found, weights, 15.0)) > 1:
        found = _contenders([Found(each.laid_at(x, 2 * more), x) for each, x in found], weights, 15.0)
    objective, x = found[0]
    objective, x = climb(Found(objective.given(early) if early else objective, x), weights, count, SAMPLE)
    last = Found(objective.expanded_at(x, curved=True), x)
    for _ in range(3):  # the second derivatives that are now known may show a further step
        if _promise(last, weights) <= last.objective.tolerance:
            break
        last = _on_tables(last, weights)
    return _checked(last, weights)


def refit_population(start: Found, weights: Array, checked: bool = True) -> Found:
    """The maximum under other weights, such as a fold's. The tables of the first fit serve, unless it is far off."""
    found = _on_tables(start, weights)
    if _promise(found, weights) > _negligible(found.objective):
        found = climb(found, weights, start.objective.quadrature.count // 2, SAMPLE)
    return _checked(found, weights) if checked else found


def without_spreads(objective: RandomCoefficients, vector: Array) -> Array:
    """The population in which everyone is as the design's `vector` says."""
    return np.pad(vector, (0, len(objective.free) - len(vector)))


def climb(start: Found, weights: Array, count: int, sample: int) -> Found:
    """Lay tables and climb on them, until what is left to gain is less than the integral can show."""
    objective, x = start
    floor = np.zeros(len(x))
    floor[objective.spreads] = np.minimum(objective.quadrature.resolution, 1.0) / 5
    reached = -np.inf
    for _ in range(_MOST_TABLES):
        x = np.where(floor > 0, np.maximum(x, floor), x)  # a spread of 0 has no gradient
        objective = objective.laid_at(x, count, sample)
        before = total(objective.values(x), weights)
        objective, x = found = _on_tables(Found(objective, x), weights)
        before, reached = max(before, reached), total(objective.values(x), weights)  # winning back a floor is no gain
        gain, negligible = reached - before, _negligible(objective)
        if gain < negligible or (gain < 1 + 2 * objective.error and _promise(found, weights) < negligible):
            break
    return Found(objective, np.where((x < floor / 2) & (floor > 0) & (objective.reach()[0] == 0), 0.0, x))


def _checked(found: Found, weights: Array) -> Found:
    if _promise(found, weights) > found.objective.tolerance:
        raise NotConverged(
            "the search for the population stopped while the likelihood was still rising, so there are no estimates"
            " to give. Hold a parameter fixed, or use `heterogeneity='none'`."
        )
    return found


def _negligible(objective: RandomCoefficients) -> float:
    """A gain in log-likelihood that is not worth another table."""
    return max(0.05, objective.error / 2)


def _starts(objective: RandomCoefficients, inside: Array) -> list[Array]:
    """The pooled values with narrow spreads; with wide ones between two bounds; and with wide ones beyond one too.

    The last is also near the usual values, since a precision may be 0 when pooled only because people differ.
    """
    design, narrow = objective.design, np.minimum(3 * objective.quadrature.resolution, 1.0)
    sides = np.array([each.scale.sides for each in objective.varying])
    own = [design.parameter_map.free[place] for place in design.place_of]
    limited = np.array([each.scale.sides for each in own]) * np.isin(design.place_of, design.random) * ~design.is_slope
    centres = np.array([each.centre for each in own])
    central = np.where(limited == 2, inside.clip(-2, 2), inside)
    usual = np.where(limited == 1, centres + (central - centres).clip(-2.5, 2.5), central)
    starts = [np.append(inside, narrow)]
    if 2 in sides:
        starts.append(np.append(central, np.where(sides == 2, 4.0, narrow)))
    if 1 in sides and (len(sides) > 1 or (usual != central).any()):
        starts.append(np.append(usual, np.where(sides > 0, 2.0, narrow)))
    return [without_spreads(objective, x) for x in starts]


def _contenders(found: list[Found], weights: Array, margin: float) -> list[Found]:
    """The best population, and after it those that lie elsewhere and within a `margin` of log-likelihood below it."""
    log_likelihoods = np.array([total(each.values(x), weights) for each, x in found])
    kept: list[Found] = []
    for at in np.argsort(-log_likelihoods):
        apart = all(abs(found[at].x - other.x).max() > 1.5 for other in kept)
        if apart and log_likelihoods[at] > log_likelihoods.max() - margin:
            kept.append(found[at])
    return kept


def _approach(objective: RandomCoefficients, x: Array, weights: Array, count: int) -> Found:
    """A cheap climb by reweighting alone, during which the nodes find each subject's posterior."""
    least = np.minimum(objective.quadrature.resolution / 3, 0.3)  # below this, reweighting is mostly noise
    log_likelihoods = [-np.inf]
    while len(log_likelihoods) <= _MOST_APPROACHES and (
        len(log_likelihoods) < 5 or log_likelihoods[-1] > log_likelihoods[-3] + 1
    ):
        objective = objective.laid_at(x, count)
        log_likelihoods.append(total(objective.values(x), weights))
        low, high = objective.reach()
        low[objective.spreads] = least.clip(low[objective.spreads], x[objective.spreads])
        x = _within(objective, x, weights, low, high, 5 * _CLOSE)
    return Found(objective, x)


def _on_tables(start: Found, weights: Array) -> Found:
    """The maximum within the tables' reach. Where the expansion overrated a step, a shorter one is tried."""
    (objective, x), trust = start, 1.0
    for _ in range(5):
        low, high = objective.reach(trust)
        further = _within(objective, x, weights, np.minimum(low, x), np.maximum(high, x), _CLOSE)
        exact = (
            objective.expanded_at(further)
            if any(table.leeway().any() for table in objective.quadrature.tables)
            else objective
        )
        before, promised, after = (
            total(each.values(at), weights) for each, at in ((objective, x), (objective, further), (exact, further))
        )
        if after < before - 1e-3:
            trust /= 3
            continue
        objective, x = exact, further
        if abs(promised - after) < _negligible(objective):
            break
    return Found(objective, x)


def _basis(objective: RandomCoefficients, x: Array, weights: Array, moving: Array) -> Array:
    """Directions of the `moving` coordinates, each about a standard error long by the subjects' scores."""
    scores = (objective.scores(x)[1] * np.sqrt(weights)[:, None])[:, moving]
    sizes, directions = np.linalg.eigh(scores.T @ scores + np.diag(4 / objective.units(x)[moving] ** 2))
    return cast(Array, np.eye(len(x))[:, moving] @ directions / np.sqrt(sizes.clip(1e-9)))


def _promise(found: Found, weights: Array) -> float:
    """About how much log-likelihood a further step would gain, in the coordinates that no bound stops."""
    objective, x = found
    (low, high), gradient = objective.bounds, total(objective.scores(x)[1].T, weights)
    moving = ~(((x <= low) & (gradient <= 0)) | ((x >= high) & (gradient >= 0)) | objective.extreme(x))
    return float(((gradient @ _basis(objective, x, weights, moving)) ** 2).sum() / 2)


def _within(
    objective: RandomCoefficients, start: Array, weights: Array, low: Array, high: Array, close: float
) -> Array:
    """Quasi-Newton steps between these limits, to within `close` standard errors of the maximum, with no replay."""
    moving = low < high
    basis = _basis(objective, start, weights, moving)

    def position(v: Array) -> Array:
        return cast(Array, (start + basis @ v).clip(low, high))

    def loss(v: Array) -> tuple[float, Array]:
        values, scores = objective.scores(position(v))
        return -total(values, weights), -total(scores.T, weights) @ basis

    inside = optimize.LinearConstraint(basis[moving], (low - start)[moving], (high - start)[moving])
    options, origin = {"ftol": close**2 / 10, "maxiter": _MOST_STEPS}, np.zeros(moving.sum())
    at_start = loss(origin)[0]
    found = optimize.minimize(loss, origin, jac=True, method="SLSQP", constraints=inside, options=options)  # type: ignore[call-overload]
    x = position(found.x) if found.fun <= at_start else start
    return np.where(x < low + 1e-8, low, np.where(x > high - 1e-8, high, x))


def _clear_of_bounds(pooled: Regression, estimates: Array, weights: Array) -> Array:
    """The best pooled values at which no random coefficient or share is so near a bound that nothing changes there."""
    design = pooled.design
    inside = np.where(np.isin(design.place_of, design.unbounded), pooled.inside(estimates, 4.0), estimates)
    if len(held := np.flatnonzero(inside != estimates)):
        better = ascend(pooled, inside, weights, list(held))
        inside = np.where(np.isin(design.place_of, design.unbounded), pooled.inside(better, 4.0), better)
    return np.where([each.is_share for each in design.free], np.maximum(inside, 0.02), inside)
