"""What a mixture's shares need beyond standard errors: bounds on those that are 0, and sums of inseparable ones."""

import numpy as np
from scipy import special

from playfit.arrays import Array
from playfit.estimation.likelihood.search.local import natural, refine
from playfit.estimation.likelihood.search.objective import Label
from playfit.estimation.likelihood.search.pooled import Pooled

_DROP = float(special.chdtri(1, 0.05)) / 2
_TRIES = 32
"""How many values of an absent type are tried at each step towards its bound."""


def inseparable(pooled: Pooled, x: Array) -> list[tuple[int, list[int]]]:
    """Each treatment's sets of types that give every subject the same likelihood, as the places of their weights."""
    mixtures, table = pooled.forecaster.parameter_map.mixtures, pooled.by_treatment(x).copy()
    if len(mixtures) != 1 or pooled.forecaster.simulated:
        return []
    places, found = np.array(mixtures[0]), []
    table[:, places] = 1 / len(places)
    posteriors = pooled.forecaster.forecasts(pooled.by_subject(table)).types
    for treatment, values in enumerate(pooled.by_treatment(x)):
        own = posteriors[:, pooled.treatment == treatment]
        first_alike = np.isclose(own[:, None], own, rtol=1e-6, atol=0).all(-1).argmax(1)
        sets = (places[first_alike == first] for first in np.unique(first_alike))
        found += [(treatment, each.tolist()) for each in sets if len(each) > 1 and values[each].any()]
    return found


def evened_out(pooled: Pooled, x: Array, sets: list[tuple[int, list[int]]]) -> Array:
    """The point at which the types of each set have equal shares, so that none seems to be on a bound."""
    table = pooled.by_treatment(x).copy()
    for treatment, places in sets:
        table[treatment, places] = table[treatment, places].mean()
    return table.ravel()


def zero_bounds(pooled: Pooled, x: Array) -> dict[Label, float]:
    """For each share of 0, the share at which the likelihood, maximised over the rest, has fallen by 1.92.

    Treatments are independent, so one search serves a type in all of them.
    """
    everyone, size = np.ones(len(pooled.treatment)), len(pooled.free) // pooled.treatments
    bounds: dict[Label, float] = {}
    (values, scores), rng = pooled.scores(x), np.random.default_rng(0)
    for place in (place for each in pooled.forecaster.parameter_map.mixtures for place in each):
        zero = np.flatnonzero(pooled.by_treatment(x)[:, place] == 0)
        held, point = zero * size + place, x.copy()
        # The likelihood is concave in a share, so it falls no slower than its gradient at 0 says.
        weight = np.minimum(_DROP / np.maximum(-scores.sum(0)[held], 1e-9), 1.0)
        logs = np.full((2, len(zero)), np.nan)
        for _ in range(12 * bool(len(zero))):
            point[held] = weight
            starts = [point, *_other_start(pooled, point, place, rng)]
            point = pooled.best_of([refine(pooled, each, everyone, list(held), 1e-8) for each in starts], everyone)
            drop = pooled.totals(values - pooled.values(pooled.normalised(point)), everyone)[zero]
            if ((abs(drop - _DROP) < 0.01) | ((weight == 1) & (drop < _DROP))).all():
                break
            # The drop grows as some power of the share, which the last two tries show.
            logs, earlier = np.log([weight, drop.clip(1e-3)]), logs
            with np.errstate(all="ignore"):
                power = np.nan_to_num(np.divide(*(logs - earlier)[::-1]), nan=1.0).clip(1, 2)
            weight = np.minimum(weight * (_DROP / drop.clip(1e-3)) ** (1 / power), 1.0)
        for treatment, share, last in zip(zero, pooled.normalised(point)[held], weight, strict=True):
            bounds[pooled.free[place].name, int(treatment)] = 1.0 if last == 1 else float(share)
    return bounds


def _other_start(pooled: Pooled, x: Array, share: int, rng: np.random.Generator) -> list[Array]:
    """`x` with the best of some scattered values for the type that has this share, if it has any of its own.

    Without a share, its values were left anywhere. A search from there alone would understate how common it could be.
    """
    own = np.array([each.of_type == pooled.free[share].of_type and not each.is_share for each in pooled.free])
    if not own.any():
        return []
    scattered = [each.centre * (each.scale.sides < 2) for each in pooled.free] + rng.normal(0, 2, (_TRIES, len(x)))
    points = [np.where(own, natural(pooled, each), x) for each in scattered]
    return [pooled.best_of(points, np.ones(len(pooled.treatment)))]
