"""Finding the population of highest likelihood: search on a few nodes, adapt them, and search again on more."""

from typing import NamedTuple, cast

import numpy as np
from scipy import optimize

from playfit.arrays import Array
from playfit.estimation.likelihood.population.design import Design
from playfit.estimation.likelihood.population.random_coefficients import Quadrature, RandomCoefficients
from playfit.estimation.likelihood.population.regression import BATCH, Regression, SubjectLikelihoods
from playfit.estimation.likelihood.search.local import ascend, total
from playfit.estimation.likelihood.search.pooled import Pooled

MOST_NODES = 1024
_MOST_ROUNDS = 12
_SEARCH, _SCORE = 8e6, 2e8
"""The most choice probabilities in one integral of a search, and of a reported score, beyond their fewest nodes."""


class Found(NamedTuple):
    """A population, and an objective whose nodes serve there."""

    objective: RandomCoefficients
    x: Array

    def value(self, weights: Array) -> float:
        return float(total(self.objective.values(self.x), weights))

    def adapted(self, count: int) -> "Found":
        return Found(self.objective.adapted(self.x, count), self.x)

    def nodes_for(self, error: float, fewest: int, work: float) -> int:
        """About as many nodes as would bring the integration error down to this, as far as so much `work` allows."""
        forecaster, count = self.objective.pooled.forecaster, self.objective.quadrature.count
        wanted = count * (self.objective.error(self.x) / error) ** 1.5
        most = work / forecaster.choices.legal.size / (1 if forecaster.exact else 30)
        return int(2 ** np.ceil(np.log2(max(min(wanted, most / 2, 16 * MOST_NODES), fewest))))

    def for_scores(self) -> RandomCoefficients:
        """The objective on nodes that the search has not seen, so that no figure profits from their noise."""
        found = self.adapted(256)
        count = found.nodes_for(0.07, 256 if found.objective.error(self.x) < 0.1 else MOST_NODES, _SCORE)
        return (found if count == 256 else found.adapted(count)).objective


def fit_population(
    pooled: Pooled, design: Design, estimates: Array, weights: Array, starts: int, early: Pooled | None = None
) -> Found:
    """Maximum likelihood, from the design's vector of pooled `estimates`. Each stage takes more nodes than the last."""
    inside = _clear_of_bounds(Regression(pooled, design), estimates, weights)
    inside = _off_plateaus(pooled, design, inside)
    resolution = _resolution(pooled, design, inside)[list(design.random)]
    first = RandomCoefficients(pooled, design, Quadrature(resolution), early)
    alike, few = Found(first, without_spreads(first, inside)).adapted(BATCH), BATCH * min(len(design.random), 2)
    narrow, *wide = (
        Found(first, x).adapted(BATCH).adapted(BATCH) for x in _starts(first, inside)[: 3 if starts > 1 else 1]
    )
    hopeless = max(narrow.value(weights), alike.value(weights)) - 0.5 * weights.sum() - 10
    found = [narrow, *(each for each in wide if each.value(weights) > hopeless)]
    if len(found) > 1 or narrow.value(weights) > alike.value(weights):
        found = [_search(each.adapted(BATCH), weights, 5, 0.1).adapted(few) for each in found]
    if max(each.value(weights) for each in found) > alike.value(weights) + 1:
        found = [_rounds(each, weights, few, 0.02).adapted(8 * few) for each in _contenders(found, weights, 25.0)]
    # Where people differ little, a search on few nodes follows their noise, and the pooled values are the best start.
    found = _contenders(found, weights, 1.5) if found[0].objective.quadrature.count > few else []
    if not found or found[0].value(weights) < alike.value(weights) + 2:
        found.append(_widened(alike).adapted(2 * few))
    count = max(each.nodes_for(0.2, BATCH * len(design.random), _SEARCH) for each in found)
    found = [_rounds(_widened(each.adapted(count)), weights, count, 0.002) for each in found]
    if len(found) > 1:
        found.sort(key=lambda each: -each.adapted(4 * count).value(weights))
    best = found[0]
    if count >= 256 and best.objective.error(best.x) > 0.3:  # with few choices, a last search can afford more nodes
        best = _search(best.adapted(count).adapted(4 * count), weights, 10, 0.002)
    return _with_zeros(best, weights)


def refit_population(start: Found, weights: Array) -> Found:
    """The maximum under other weights, such as a fold's. The first fit's nodes serve, unless it is far off."""
    found = _search(start, weights, 30, 0.02)
    is_far = found.value(weights) - start.value(weights) > 0.1 * weights.sum()
    return _rounds(found.adapted(count := start.objective.quadrature.count), weights, count, 0.02) if is_far else found


def without_spreads(objective: RandomCoefficients, vector: Array) -> Array:
    """The population in which everyone is as the design's `vector` says."""
    return np.pad(vector, (0, len(objective.free) - len(vector)))


def _rounds(found: Found, weights: Array, count: int, tolerance: float) -> Found:
    """Search, and adapt the nodes to where that ends, until a search gains no more than their noise accounts for."""
    for _ in range(_MOST_ROUNDS):
        start = found._replace(x=found.x.clip(*_search_bounds(found.objective)))
        start.objective.tables(start.x, gradients=True)  # which serve both the error and the search's first step
        error, found = start.objective.error(start.x), _search(start, weights, 40, tolerance)
        gain = found.value(weights) - start.value(weights)
        if gain < 0.1 + 2 * error:
            break
        found = found.adapted(count)
    return found


def _search_bounds(objective: RandomCoefficients) -> tuple[Array, Array]:
    """Spreads stop where they are as good as 0, since at 0 itself they have no gradient."""
    low, high = objective.bounds
    low[objective.spreads] = np.minimum(objective.quadrature.resolution, 1.0) / 20
    return low, high


def _widened(found: Found) -> Found:
    """With no spread so narrow that a search would take the slight gradient there for a maximum."""
    least = _search_bounds(found.objective)[0]
    least[found.objective.spreads] *= 10
    return Found(found.objective, np.maximum(found.x, least))


def _with_zeros(found: Found, weights: Array) -> Found:
    """The same population, with 0 for each spread without which it is as likely."""
    objective, x = found
    for place in range(objective.spreads.start, objective.spreads.stop):
        without = Found(objective, np.where(np.arange(len(x)) == place, 0.0, found.x))
        found = without if without.value(weights) > found.value(weights) - 0.01 else found
    return found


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
    log_likelihoods = np.array([each.value(weights) for each in found])
    kept: list[Found] = []
    for at in np.argsort(-log_likelihoods):
        apart = all(abs(found[at].x - other.x).max() > 1.5 for other in kept)
        if apart and log_likelihoods[at] > log_likelihoods.max() - margin:
            kept.append(found[at])
    return kept


def _search(found: Found, weights: Array, steps: int, tolerance: float) -> Found:
    """Quasi-Newton steps on these nodes, within a few large moves, until one gains less than the `tolerance`."""
    objective, (low, high) = found.objective, _search_bounds(found.objective)
    start = found.x.clip(low, high)
    reach = 3 * np.maximum(objective.units(start), 0.5 * ~np.isfinite(high))
    low, high = np.maximum(low, start - reach), np.minimum(high, start + reach)
    values, scores = objective.scores(start)
    centred = (scores - np.average(scores, 0, weights)) * np.sqrt(weights)[:, None]
    vague = np.diag(np.where([each.is_odds for each in objective.free], 1.0, 2 / reach**2))
    sizes, directions = np.linalg.eigh(centred.T @ centred + vague)
    basis = directions / np.sqrt(sizes.clip(1e-9))  # each about a standard error long

    def position(v: Array) -> Array:
        return cast(Array, (start + basis @ v).clip(low, high))

    def loss(v: Array) -> tuple[float, Array]:
        there, scores = objective.scores(position(v))
        return total(values - there, weights), -total(scores.T, weights) @ basis

    inside, options = optimize.LinearConstraint(basis, low - start, high - start), {"ftol": tolerance, "maxiter": steps}
    best = optimize.minimize(loss, 0 * start, jac=True, method="SLSQP", constraints=inside, options=options)  # type: ignore[call-overload]
    x = position(best.x) if best.fun <= 0 else start
    return Found(objective, np.where(x < low + 1e-8, low, np.where(x > high - 1e-8, high, x)))


def _clear_of_bounds(pooled: Regression, estimates: Array, weights: Array) -> Array:
    """The best pooled values at which no random coefficient or share is so near a bound that nothing changes there."""
    design = pooled.design
    inside = np.where(np.isin(design.place_of, design.unbounded), pooled.inside(estimates, 4.0), estimates)
    if len(held := np.flatnonzero(inside != estimates)):
        own = [design.parameter_map.free[place] for place in design.place_of]
        # On a ridge the other values are as extreme as the held ones were, so the usual ones are tried too.
        usual = np.where(np.isin(design.place_of, design.unbounded) & ~design.is_slope, [e.centre for e in own], inside)
        usual[held], held = inside[held], np.union1d(held, np.flatnonzero([each.of_first_round for each in own]))
        better = ascend(pooled, max(inside, usual, key=lambda x: total(pooled.values(x), weights)), weights, list(held))
        inside = np.where(np.isin(design.place_of, design.unbounded), pooled.inside(better, 4.0), better)
    return np.where([each.is_share for each in design.free], np.maximum(inside, 0.02), inside)


def _resolution(pooled: Pooled, design: Design, vector: Array) -> Array:
    """For each parameter, the difference between two people that their choices would just show."""
    gradients = SubjectLikelihoods(design, pooled.forecaster).gradients(design.coordinates(vector)[None])[1]
    return cast(Array, 1 / np.sqrt(np.maximum((gradients[0] ** 2).mean(0), 1e-12)))


def _off_plateaus(pooled: Pooled, design: Design, vector: Array) -> Array:
    """With its usual value for each random coefficient that has no bound, and lies within an error of that value.

    A model may squash such a parameter, and a pooled estimate can then run off to where no search would leave it.
    """
    own = [design.parameter_map.free[place] for place in design.place_of]
    is_open = np.isin(design.place_of, design.random) & ~design.is_slope & [not each.scale.sides for each in own]
    if not is_open.any():
        return vector
    usual = np.array([each.centre for each in own])
    error = _resolution(pooled, design, vector)[list(design.place_of)] / np.sqrt(len(design.treatment))
    return np.where(is_open & (abs(vector - usual) < error), usual, vector)
