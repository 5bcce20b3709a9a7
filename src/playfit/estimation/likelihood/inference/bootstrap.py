"""Errors from refitting to resamples of the independent units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.estimation.likelihood.inference.uncertainty import Quantities, Uncertainty
from playfit.estimation.likelihood.population.population_search import Found, refit_population
from playfit.estimation.likelihood.population.random_coefficients import RandomCoefficients
from playfit.estimation.likelihood.search.local import refit
from playfit.estimation.likelihood.subjects import Subjects
from playfit.runtime.parallel import in_order
from playfit.runtime.progress import progress_bar
from playfit.statistics.resampling import resamples, spread


@dataclass(frozen=True, eq=False, kw_only=True)
class Bootstrap(Uncertainty):
    """An error is the standard deviation over `count` resamples, and an interval their percentiles, widened by t."""

    count: int
    seed: int
    workers: int | None
    progress: bool

    def table(self, profile: bool = False) -> pd.DataFrame:
        table, draws = super().table(), np.array([self._reported(x) for x in self._draws])
        for row in np.flatnonzero(table["std_error"].notna()):
            table.loc[row, ["lower", "upper"]] = np.array(spread(draws[:, row], table["degrees"][row] + 1)[1:])
        return table

    def _deviations(self, quantities: Quantities, gradients: Array, degrees: Array) -> Array:
        draws = np.array([quantities(x) for x in self._draws])
        scale: Array = np.nan_to_num(np.sqrt((1 + 1 / degrees) / (self.count - 1)))
        return np.asarray((draws - draws.mean(0)) * scale)

    @cached_property
    def _draws(self) -> list[Array]:
        """The estimates from each resample."""
        found, subjects = [], self.subjects
        assert subjects
        with progress_bar("Refitting resamples", self.progress, self.count) as advance:
            for x in in_order(self._refitted, self._weights(subjects), self.workers):
                found.append(x)
                advance(1)
        return found

    def _weights(self, subjects: Subjects) -> Array:
        """Each subject's weight in each resample. Units are drawn within the treatments that they meet."""
        units, of_subject = np.unique(subjects.unit, return_inverse=True)
        meets = np.zeros((len(units), len(subjects.treatments)), bool)
        meets[of_subject, subjects.treatment] = True
        stratum = np.unique(meets, axis=0, return_inverse=True)[1].ravel()
        counts = np.empty((self.count, len(units)))
        counts[:, np.argsort(stratum, kind="stable")] = resamples(np.bincount(stratum).tolist(), self.count, self.seed)
        return counts[:, of_subject]

    def _refitted(self, weights: Array) -> Array:
        """The estimates under these weights. A share of 0 starts a little higher, so that it can leave that bound."""
        objective = self.objective
        if isinstance(objective, RandomCoefficients):
            return refit_population(Found(objective, self.x), weights, checked=False).x
        shares = [each.is_share for each in objective.free]
        return refit(objective, np.where(shares, np.maximum(self.x, 0.02), self.x), weights)
