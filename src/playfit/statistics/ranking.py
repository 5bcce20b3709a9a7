"""Models ranked by their losses, with standard errors over independent units. Every ranking is made here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from playfit.arrays import Array
from playfit.statistics.clusters import degrees_of_sum, residuals_of_sum

FEWEST_CLUSTERS = 3
"""Choices get clustered standard errors only if they come from at least this many independent units."""


@dataclass(frozen=True, eq=False)
class Units:
    """How the losses of independent units, such as sessions or a study's conditions, add up to a score.

    The score is a weighted sum, over one data set or several, of each set's mean loss per observation. An array of
    losses has each unit's total in its last axis, one data set after another.
    """

    sizes: tuple[Array, ...]
    """For each data set, the number of observations in each of its units."""
    weights: tuple[float, ...] = (1.0,)
    fewest: int = 2
    """There are no errors if a data set has fewer units than this."""

    @classmethod
    def of_choices(cls, sizes: Array) -> "Units":
        return cls((sizes,), fewest=FEWEST_CLUSTERS)

    @property
    def count(self) -> int:
        """The number of units that have observations, in the smallest data set."""
        return min(int(np.count_nonzero(sizes)) for sizes in self.sizes)

    @property
    def degrees(self) -> float:
        """The degrees of freedom of an `error`: fewer than the units less one, where those differ in size."""
        return min(map(degrees_of_sum, self.sizes))

    def means(self, losses: Array) -> list[Array]:
        """The mean loss per observation in each data set."""
        return [part.sum(-1) / sizes.sum() for part, sizes in self._by_data_set(losses)]

    def score(self, losses: Array) -> Array:
        return cast(Array, np.dot(self.weights, self.means(losses)))

    def error(self, losses: Array) -> Array:
        """The standard error of each row's score, clustered on the units. NaN where a loss is infinite."""
        variance = np.full(len(losses), 0.0 if self.count >= self.fewest else np.nan)
        for weight, (part, sizes) in zip(self.weights, self._by_data_set(losses), strict=True):
            variance += ((weight * residuals_of_sum(part, sizes) / sizes.sum()) ** 2).sum(-1)
        return cast(Array, np.sqrt(variance))

    def _by_data_set(self, losses: Array) -> "zip[tuple[Array, Array]]":
        ends = np.cumsum([len(sizes) for sizes in self.sizes])
        return zip(np.split(losses, ends[:-1], axis=-1), self.sizes, strict=True)


class Ranking(NamedTuple):
    """Models in order of their scores, the lowest first."""

    table: pd.DataFrame
    """Each `model`'s `score` and `std_error`, and the ends `low` and `high` of its 95% interval. The same for its gap
    from the best, paired unit by unit: `gap`, `gap_error`, `gap_low` and `gap_high`."""
    degrees: float
    """The degrees of freedom of the Student's t behind the intervals."""


def rank(losses: Mapping[str, Array], units: Units, apart: Collection[str] = ()) -> Ranking:
    """Rank models, given each one's total loss in each unit. Gaps are from the best that does not stand `apart`."""
    table, critical = pd.DataFrame({"model": list(losses)}), stdtrit(units.degrees, 0.975)
    totals = np.array(list(losses.values()), float)
    with np.errstate(invalid="ignore"):  # a choice that was given no chance has an infinite loss
        rivals = totals[~table["model"].isin(apart)]
        gaps = totals - rivals[units.score(rivals).argmin()]
        for names, each in {"score std_error low high": totals, "gap gap_error gap_low gap_high": gaps}.items():
            value, error = units.score(each), units.error(each)
            table[names.split()] = np.transpose([value, error, value - critical * error, value + critical * error])
    return Ranking(table.sort_values("score", kind="stable", ignore_index=True), units.degrees)
