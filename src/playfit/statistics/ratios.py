"""Means over independent units of unequal weight, and their sampling errors, in constant memory."""

from typing import NamedTuple, cast

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace


class Ratios(NamedTuple):
    """sum(sums)/sum(weights) for several statistics. Errors are by the delta method, over units."""

    units: int
    centre: Array
    """Each statistic's mean, or 0 if it has no weight."""
    weight: Array
    products: Array
    """Totals over units of the products [2, 2, ...] of their sums and weights: for each statistic, or for each pair.
    Sums are taken about the centre, so that a large mean does not drown a small variance."""

    @classmethod
    def of(cls, sums: AnyArray, weights: AnyArray, units: AnyArray, jointly: bool, xp: Namespace = np) -> "Ratios":
        """From arrays [statistic, unit], with zeros beyond so many `units`. Covariances are kept only `jointly`."""
        weight = weights.sum(1)
        centre = sums.sum(1) / xp.maximum(weight, 1e-300)
        both = sums - centre[:, None] * weights, weights
        products = [[a @ b.T if jointly else xp.einsum("iu,iu->i", a, b) for b in both] for a in both]
        return cls(units, centre, weight, xp.array(products))

    def joined(self, other: "Ratios") -> "Ratios":
        """The ratios over the units of both."""
        weight = self.weight + other.weight
        centre = self.centre + (other.centre - self.centre) * (other.weight / np.maximum(weight, 1e-300))
        return Ratios(self.units + other.units, centre, weight, self._about(centre) + other._about(centre))

    def _about(self, centre: Array) -> Array:
        (ss, sw), (ws, ww) = self.products
        left, right = self._as_factors(self.centre - centre)
        return np.array([[ss + sw * right + left * (ws + ww * right), sw + left * ww], [ws + ww * right, ww]])

    def _as_factors(self, values: Array) -> tuple[Array, Array]:
        """Values by statistic, for the left and for the right factor of the products."""
        return values[:, None] if self.products.ndim == 4 else values, values

    @property
    def means(self) -> Array:
        """Each statistic's mean: NaN if it never had any weight."""
        return np.where(self.weight > 0, self.centre, np.nan)

    @property
    def covariance(self) -> Array:
        """The means' covariance matrix if kept `jointly`, else their variances. NaN with fewer than two units."""
        left, right = self._as_factors(np.where(self.weight > 0, self.weight, np.nan))
        correction = self.units / (self.units - 1) if self.units > 1 else np.nan
        return cast(Array, correction * self.products[0, 0] / (left * right))

    @property
    def errors(self) -> Array:
        covariance = self.covariance
        return cast(Array, np.sqrt(np.maximum(np.diag(covariance) if covariance.ndim == 2 else covariance, 0.0)))
