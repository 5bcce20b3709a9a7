"""Finding the highest of a pooled likelihood's local maxima. Each treatment is a problem of its own."""

from contextlib import suppress
from itertools import cycle
from typing import NamedTuple, cast

import numpy as np
import scipy

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.estimation.likelihood.search.curvature import Curvature
from playfit.estimation.likelihood.search.local import SETTLED, ascend, natural, refine, settle, sweep, total, unbounded
from playfit.estimation.likelihood.search.pooled import Pooled
from playfit.runtime.parallel import in_order

STARTS = 4
_FAR_BEHIND = 20.0
"""A local search that trails the best one by more than this, and is not catching up, is abandoned."""


class _Start(NamedTuple):
    x: Array
    held: tuple[int, ...] = ()


def maximise(objective: Pooled, weights: Array, starts: int = STARTS) -> Array:
    """The maximum. Where the first one found is flat, or nearly, or is no maximum, the search is made again."""
    x = search_once(objective, weights, starts)
    if objective.smoothness == "steps" or not objective.forecaster.parameter_map.parameters:
        return settle(objective, x, weights)
    with suppress(NotConverged):
        own = [not each.of_first_round for each in objective.free]
        shape = Curvature.at(objective, x, weights)
        vague = np.diag(shape.inverse) > shape.unit**2  # an error of more than a large move
        if shape.promise < SETTLED and np.linalg.norm(shape.flat[:, own]) < 0.1 and not vague[own].any():
            return x
    return settle(objective, search_once(objective, weights, 3 * starts, earlier=x), weights)


def first_maximum(objective: Pooled, weights: Array) -> Array:
    """The end of one local search, from the best of a few scattered points. More follow only if it is no maximum."""
    if objective.smoothness != "exact" or not objective.free:
        return settle(objective, search_once(objective, weights, 1), weights)
    start = _best_scattered(objective, weights, 1, again=False, few=True)[0]
    x = refine(objective, ascend(objective, start, weights), weights)
    with suppress(NotConverged):
        if Curvature.at(objective, x, weights).promise < SETTLED:
            return x
    return settle(objective, search_once(objective, weights, STARTS, earlier=x), weights)


def coarse_maximum(objective: Pooled, weights: Array) -> Array:
    """One local search from the best of a few scattered points, for an objective that will be replaced."""
    search = ascend if objective.has_gradients else sweep
    return search(objective, _best_scattered(objective, weights, 1, again=False)[0], weights)


def search_once(objective: Pooled, weights: Array, starts: int, earlier: Array | None = None) -> Array:
    """Search from the best of many scattered points, and then from each of the model's special cases.

    Given an `earlier` answer, other points are scattered, and that answer stands unless it is beaten.
    """
    if not objective.free:
        return np.zeros(0)
    noisy = objective.smoothness == "noisy"
    first, *others = _best_scattered(objective, weights, 1 if noisy else starts, again=earlier is not None)
    best = ascend(objective, first, weights)
    best = _challenged(objective, best, [_Start(x) for x in others], weights)
    if starts > 1 and objective.smoothness in ("exact", "smooth"):
        best = _challenged(objective, best, _from_single_types(objective, best, weights, starts), weights)
        if earlier is not None:  # on a ridge, the special cases near the best point may have no gradient either
            usual = objective.as_observed(natural(objective, [each.centre for each in objective.free]))
            best = _challenged(objective, best, _special_cases(objective, usual), weights)
        for _ in range(3):
            before, best = best, _challenged(objective, best, _special_cases(objective, best), weights)
            if not total(objective.values(best) - objective.values(before), weights) > 0.05:
                break
            best = objective.best_of([best, ascend(objective, _off_bounds(objective, best), weights)], weights)
    best = refine(objective, best, weights)
    if earlier is None:
        return best
    gain: Array = objective.totals(objective.values(best) - objective.values(earlier), weights)
    return np.ravel(np.where((gain > 0)[:, None], objective.by_treatment(best), objective.by_treatment(earlier)))


def _best_scattered(objective: Pooled, weights: Array, count: int, again: bool, few: bool = False) -> list[Array]:
    """Points to search from: the published values, and each treatment's best among many scattered ones.

    A `few` points are replayed one by one, by the code that the search needs anyway, which spares a compilation.
    """
    forecaster = objective.forecaster
    free, size = forecaster.parameter_map.free, len(forecaster.parameter_map.varying)
    number = 8 if forecaster.simulated else (32 if forecaster.direct and not few else 16) * (4 if again else 1)
    shares = np.full((number, len(free)), 0.5)
    shares[1:, :size] = scipy.stats.qmc.Sobol(max(size, 1), rng=int(again)).random(number)[1:, :size]
    reach = 3 if forecaster.prepares else 8
    # Between two bounds, points cover the whole range, wherever the published value lies in it.
    centres = np.tile([each.centre for each in free], (number, 1))
    centres[1:, [each.scale.sides == 2 and not each.is_share for each in free]] = 0.0
    scattered = centres + 1.2 * np.tan(np.pi * (shares - 0.5)).clip(-reach, reach)
    points = [objective.as_observed(natural(objective, np.tile(u, objective.treatments))) for u in scattered]
    if not (again or few or forecaster.prepares or forecaster.simulated):
        points += _rescaled(objective, points[0], number)
    batch = 1 if few else 32
    values = np.concatenate([objective.many(np.array(points[at : at + batch])) for at in range(0, len(points), batch)])
    if not np.isfinite(total(values, weights)).any():
        raise NotConverged("the model's probabilities are undefined at every value tried. Check its `choose`.")
    table, by_treatment = np.reshape(points, (len(points), objective.treatments, -1)), []
    for treatment, own in enumerate(np.transpose([objective.totals(each, weights) for each in values])):
        order = np.argsort(-own, kind="stable")
        order = order[order != 0] if again else np.array(list(dict.fromkeys([order[0], 0, *order[1:]])))
        by_treatment.append(table[np.where(np.isfinite(own[order]), order, order[0])[:count], treatment])
    return list(np.concatenate(by_treatment, axis=1))


def _rescaled(objective: Pooled, x: Array, count: int) -> list[Array]:
    """Points at which one open-ended parameter is up to 10^12 times larger or smaller.

    A model that does not declare its parameters' `unit` needs them where payoffs are very large or very small.
    """
    free, points = objective.forecaster.parameter_map.free, []
    open_ended = [at for at, each in enumerate(free) if each.scale.sides < 2 and each.factor == 1 and each.start]
    for place, power in zip(cycle(open_ended), np.linspace(-12, 12, count)):
        table = objective.by_treatment(x).copy()
        bound = next(filter(np.isfinite, (free[place].scale.low, free[place].scale.high)), 0.0)
        table[:, place] = bound + (table[:, place] - bound) * 10**power
        points.append(table.ravel())
    return points


def _special_cases(objective: Pooled, best: Array) -> list[_Start]:
    """Points near `best` with one parameter held at a special value, such as a bound; and with no start that lasts."""
    free, starts = objective.forecaster.parameter_map.free, []
    cases = [([place], value) for place, each in enumerate(free) for value in each.special]
    cases.append(([place for place, each in enumerate(free) if each.of_first_round > each.of_first_choice], 0.0))
    for own, value in cases:
        held = np.isin(np.arange(len(best)) % len(free), own)
        if (abs(best[held] - value) > 1e-3).any():
            starts.append(_Start(np.where(held, value, _off_bounds(objective, best)), tuple(np.flatnonzero(held))))
    return starts


def _from_single_types(objective: Pooled, best: Array, weights: Array, starts: int) -> list[_Start]:
    """For a mixture: each type fitted alone; then all types so fitted, to everyone and to a few people at random."""
    free, rng = objective.free, np.random.default_rng([objective.forecaster.seed, starts])
    labels = list(dict.fromkeys(each.of_type for each in free if each.of_type and not each.is_share))
    usual: Array = np.where(
        [each.of_type is not None for each in free], natural(objective, [e.centre for e in free]), best
    )
    is_share, found = np.array([each.is_share for each in free]), []
    for attempt in range(2 * starts * bool(labels)):
        together = usual
        for label in labels:
            own = np.array([each.of_type == label for each in free])
            few = [
                rng.choice(np.flatnonzero(weights * (objective.treatment == t)), 3)
                for t in set(objective.treatment[weights > 0])
            ]
            fitted = np.isin(np.arange(len(weights)), few) * 1.0 if attempt else weights
            alone = ascend(objective, np.where(is_share, own, usual), fitted, tuple(np.flatnonzero(is_share | ~own)))
            together = np.where(own & ~is_share, _off_bounds(objective, alone), together)
            found += [_Start(alone, tuple(np.flatnonzero(is_share)))] * (not attempt)
        found.append(_Start(together))
    return found


def _off_bounds(objective: Pooled, x: Array) -> Array:
    """The point brought back from the far ends of the unbounded scales, where nothing has a gradient."""
    reach = np.array([(np.inf, 9.0, 4.0)[each.scale.sides] for each in objective.free])
    return natural(objective, unbounded(objective, x).clip(-reach, np.where(reach == 9, np.inf, reach)))


def _near(objective: Pooled, x: Array, best: Array) -> Array:
    """Whether each coordinate is so close to the best point's that a local search is about to end there too."""
    gaps = abs(unbounded(objective, _off_bounds(objective, x)) - unbounded(objective, _off_bounds(objective, best)))
    return cast(
        Array,
        (gaps < [(0.1, 0.3, 1.0)[each.scale.sides] for each in objective.free])
        | (abs(x - best) < 0.1 * np.nan_to_num(np.diff(objective.bounds, axis=0)[0], posinf=0)) & (gaps < 3),
    )


def _challenged(objective: Pooled, best: Array, starts: list[_Start], weights: Array) -> Array:
    """The best of `best` and the ends of local searches from the `starts`."""
    to_beat = objective.totals(objective.values(best), weights)

    def search(start: _Start) -> Array:
        path: list[Array] = []

        def give_up(x: Array) -> bool:
            path.append(objective.totals(objective.scores(x)[0], weights))
            behind, pace = to_beat - path[-1], path[-1] - path[-min(len(path), 3)]
            patience = np.where(behind > -to_beat / 50, 5, 15)
            hopeless = (len(path) >= 3) & (behind > _FAR_BEHIND) & (behind > patience * pace)
            arrived = objective.by_treatment(_near(objective, x, best)).all(1) & (behind > 0) & (not start.held)
            return bool((hopeless | arrived).all())

        return ascend(objective, start.x, weights, start.held, give_up)

    return objective.best_of([best, *in_order(search, starts, objective.workers)], weights) if starts else best
