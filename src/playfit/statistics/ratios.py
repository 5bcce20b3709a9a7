"""Means over independent units of unequal weight, and their sampling errors, in constant memory."""

from typing import cast

import numpy as np

from playfit.arrays import Array


class Ratios:
    """Accumulates sum(sums)/sum(weights) for several statistics. Errors are by the delta method, over units.

    Sums are taken about the first units' means, so that a large mean does not drown a small variance.
    """

    def __init__(self, jointly: bool = False) -> None:
        self.units = 0
        self._jointly = jointly
        self._origin: Array = np.zeros(())
        self._totals: Array = np.zeros(())
        self._products: Array = np.zeros(())

    def add(self, sums: Array, weights: Array) -> None:
        """Take in more units, each array as [statistic, unit]."""
        if not self.units:
            self._origin = sums.sum(1) / np.maximum(weights.sum(1), 1e-300)
        centred = self._origin[:, None] * weights
        both = np.subtract(sums, centred, out=centred), weights
        self.units += sums.shape[-1]
        self._totals = self._totals + np.array([each.sum(-1) for each in both])
        products = [[a @ b.T if self._jointly else np.einsum("iu,iu->i", a, b) for b in both] for a in both]
        self._products = self._products + np.array(products)

    @property
    def _shift(self) -> Array:
        return cast(Array, self._totals[0] / np.where(self._totals[1] > 0, self._totals[1], np.nan))

    @property
    def means(self) -> Array:
        """Each statistic's mean: NaN if it never had any weight."""
        return self._origin + self._shift

    @property
    def covariance(self) -> Array:
        """The means' covariance matrix if kept `jointly`, else their variances. NaN with fewer than two units."""
        (ss, sw), (ws, ww) = self._products
        right, weight = self._shift, np.where(self._totals[1] > 0, self._totals[1], np.nan)
        left, both = (right[:, None], np.outer(weight, weight)) if self._jointly else (right, weight**2)
        correction = self.units / (self.units - 1) if self.units > 1 else np.nan
        return cast(Array, correction * (ss - sw * right - left * ws + left * right * ww) / both)

    @property
    def errors(self) -> Array:
        return cast(Array, np.sqrt(np.maximum(np.diag(self.covariance) if self._jointly else self.covariance, 0.0)))
