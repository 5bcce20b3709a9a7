"""Errors from refitting to resamples of the independent units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.estimation.likelihood.population_search import climb
from playfit.estimation.likelihood.random_coefficients import RandomCoefficients
from playfit.estimation.likelihood.search import refit
from playfit.estimation.likelihood.subjects import Subjects
from playfit.estimation.likelihood.uncertainty import Uncertainty
from playfit.runtime.parallel import in_order
from playfit.runtime.progress import progress_bar
from playfit.statistics.resampling import resamples, spread


@dataclass(frozen=True, eq=False)
class Bootstrap(Uncertainty):
    """An error is the standard deviation over `count` resamples, and an interval their percentiles, widened by t."""

    subjects: Subjects
    count: int
    seed: int
    workers: int | None
    progress: bool

    def table(self, profile: bool = False) -> pd.DataFrame:
        table = super().table()
        for row, (_, treatment) in enumerate(self.objective.reported(self.x)):
            if pd.notna(table.loc[row, "std_error"]):
                draws, units = self._draws[:, row], self.subjects.units_in(treatment)
                table.loc[row, ["std_error", "lower", "upper"]] = np.r_[draws.std(ddof=1), spread(draws, units)[1:]]
        return table

    def covariance(self) -> Array:
        gaps = [self._draws[:, other] - self._draws[:, one] for one, other in self._pairs]
        return np.atleast_2d(np.cov([*self._draws.T, *gaps]))

    def _error_of_gap(self, one: int, other: int, treatments: list[int | None]) -> tuple[float, float]:
        usual, degrees = super()._error_of_gap(one, other, treatments)
        error = (self._draws[:, other] - self._draws[:, one]).std(ddof=1) * np.sqrt((degrees + 1) / degrees)
        return np.nan if np.isnan(usual) else error, degrees

    @cached_property
    def _draws(self) -> Array:
        """The reported quantities of each refit, as [resample, quantity]."""
        found = []
        with progress_bar("Refitting resamples", self.progress, self.count) as advance:
            for values in in_order(self._refitted, self._weights(), self.workers):
                found.append(values)
                advance(1)
        return np.array(found)

    def _weights(self) -> Array:
        """Each subject's weight in each resample. Units are drawn within the treatments that they meet."""
        units, of_subject = np.unique(self.subjects.unit, return_inverse=True)
        meets = np.zeros((len(units), len(self.subjects.treatments)), bool)
        meets[of_subject, self.subjects.treatment] = True
        stratum = np.unique(meets, axis=0, return_inverse=True)[1].ravel()
        counts = np.empty((self.count, len(units)))
        counts[:, np.argsort(stratum, kind="stable")] = resamples(np.bincount(stratum).tolist(), self.count, self.seed)
        return counts[:, of_subject]

    def _refitted(self, weights: Array) -> list[float]:
        """The estimates under these weights. A share of 0 starts a little higher, so that it can leave that bound."""
        objective = self.objective
        if isinstance(objective, RandomCoefficients):
            x = climb(objective, self.x, weights, close=0.15)[1]
        else:
            shares = [each.is_share for each in objective.free]
            x = refit(objective, np.where(shares, np.maximum(self.x, 0.02), self.x), weights)
        return list(objective.reported(x).values())
