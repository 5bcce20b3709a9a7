"""Errors from refitting to resamples of the independent units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.estimation.likelihood.inference.uncertainty import Quantities, Uncertainty
from playfit.estimation.likelihood.population.population_search import Found, refit_population
from playfit.estimation.likelihood.population.random_coefficients import RandomCoefficients
from playfit.estimation.likelihood.search.local import by_newton, refit
from playfit.estimation.likelihood.subjects import Subjects
from playfit.runtime.parallel import in_order
from playfit.runtime.progress import progress_bar
from playfit.statistics.resampling import resamples


@dataclass(frozen=True, eq=False, kw_only=True)
class Bootstrap(Uncertainty):
    """An error is the standard deviation over `count` resamples, enlarged for few units as a sandwich error is.

    Percentiles of a few units' resamples cannot reach far enough, so an interval is Student's, or theirs where wider.
    """

    count: int
    seed: int
    workers: int | None
    progress: bool

    def table(self, profile: bool = False) -> pd.DataFrame:
        table = super().table()
        lower, upper = np.quantile([self._reported(x) for x in self._draws], [0.025, 0.975], axis=0)
        return table.assign(lower=np.minimum(table["lower"], lower), upper=np.maximum(table["upper"], upper))

    def _deviations(self, quantities: Quantities, gradients: Array) -> Array:
        draws = np.array([quantities(x) for x in self._draws])
        corrected = np.linalg.norm(super()._deviations(quantities, gradients), axis=0)
        uncorrected = np.linalg.norm(self._influence @ (gradients @ self.curvature.root).T, axis=0)
        scale = np.divide(corrected, uncorrected, out=np.ones_like(corrected), where=uncorrected > 0)
        return np.asarray((draws - draws.mean(0)) * scale / np.sqrt(self.count - 1))

    @cached_property
    def _draws(self) -> list[Array]:
        """The estimates from each resample. Few units have few distinct ones."""
        assert self.problem
        found, (distinct, which) = [], np.unique(self._weights(self.problem.subjects), axis=0, return_inverse=True)
        with progress_bar("Refitting resamples", self.progress, len(distinct)) as advance:
            for x in in_order(self._refitted, distinct, self.workers):
                found.append(x)
                advance(1)
        return [found[place] for place in which.ravel()]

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
            return refit_population(Found(objective, self.x), weights).x
        x, is_maximum = by_newton(objective, self.x, self.curvature.inverse, weights)
        if is_maximum:
            return x
        shares = [each.is_share for each in objective.free]
        return refit(objective, np.where(shares, np.maximum(self.x, 0.02), self.x), weights)
