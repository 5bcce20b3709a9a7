"""Clustered errors that hold with few clusters, or unequal ones (Bell and McCaffrey 2002).

An estimate leans towards each cluster that it was fitted to, by that cluster's leverage, so the clusters' residuals
understate its error. A cluster's leverage is its share of the information.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from playfit.arrays import Array


@dataclass(frozen=True, eq=False)
class Leverages:
    """Each cluster's share of the information in each of its own principal `directions`, as `shares` [cluster, k]."""

    root: Array
    """The symmetric square root of the whole information matrix."""
    shares: Array
    directions: Array
    """[cluster, coefficient, k]."""

    @classmethod
    def of(cls, information: Array) -> "Leverages":
        """From each cluster's information [cluster, coefficient, coefficient]."""
        sizes, axes = np.linalg.eigh(information.sum(0))
        whitening = axes / np.sqrt(sizes) @ axes.T
        shares, directions = np.linalg.eigh(whitening @ information @ whitening)
        return cls(axes * np.sqrt(sizes) @ axes.T, shares.clip(0, 1), directions)

    def corrected(self, influence: Array) -> Array:
        """Each cluster's influence on the coefficients [cluster, coefficient], enlarged for its leverage."""
        return self._back(self._own(influence @ self.root) * self._enlargement) @ np.linalg.inv(self.root)

    def degrees(self, contrast: Array) -> float:
        """Satterthwaite's degrees of freedom for a combination of the coefficients.

        They are NaN if a part of it rests on one cluster alone, since nothing then shows that part's error.
        """
        contrast = np.linalg.solve(self.root, contrast)
        enlarged = self._own(np.tile(contrast, (len(self.shares), 1))) * self._enlargement
        own, common = (self.shares * enlarged**2).sum(1), self._back(self.shares * enlarged)
        lengths = (common**2).sum(1)
        if not (mean := (own - lengths).sum()) > 0.99 * contrast @ contrast:
            return np.nan
        return float(mean**2 / (own @ own - 2 * own @ lengths + ((common.T @ common) ** 2).sum()))

    @property
    def _enlargement(self) -> Array:
        return cast(Array, (self.shares < 1 - 1e-6) / np.sqrt(np.maximum(1 - self.shares, 1e-6)))

    def _own(self, vectors: Array) -> Array:
        return cast(Array, np.einsum("gjk,gj->gk", self.directions, vectors))

    def _back(self, vectors: Array) -> Array:
        return cast(Array, np.einsum("gjk,gk->gj", self.directions, vectors))


def residuals_of_sum(totals: Array, sizes: Array) -> Array:
    """Clusters' totals [..., cluster] less their shares of the sum, and enlarged, so that their squares add up to the
    variance of that sum."""
    shares = sizes / sizes.sum()
    return cast(Array, (totals - shares * totals.sum(-1, keepdims=True)) / np.sqrt(np.maximum(1 - shares, 1e-12)))


def degrees_of_sum(sizes: Array) -> float:
    """The degrees of freedom of that variance. With equal clusters they are one fewer than the clusters."""
    degrees = Leverages.of(sizes[sizes > 0, None, None] / sizes[sizes > 0].sum()).degrees(np.ones(1))
    return round(degrees, 9) if degrees > 0 else 0.0
