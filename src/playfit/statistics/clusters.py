"""Clustered errors that hold with few clusters, or unequal ones (Bell and McCaffrey 2002).

An estimate leans towards each cluster that it was fitted to, by that cluster's leverage, so the clusters' residuals
understate its error. Leverages are those of a weighted linear regression on the subjects' design matrix.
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
    directions: Array | None
    """[cluster, coefficient, k]. With None they are the coefficients themselves, each being one group's mean."""

    @classmethod
    def of(cls, matrix: Array, weights: Array, cluster: Array) -> "Leverages":
        """From the design `matrix` [subject, coefficient], and each subject's weight and cluster, counted from 0."""
        weighted = matrix * np.sqrt(weights)[:, None]
        sizes, axes = np.linalg.eigh(weighted.T @ weighted)
        root = axes * np.sqrt(sizes.clip(1e-12)) @ axes.T
        whitened, shares = weighted @ np.linalg.inv(root), np.zeros((cluster.max() + 1, matrix.shape[1]))
        if np.count_nonzero(matrix, axis=1).max() <= 1:
            np.add.at(shares, cluster, whitened**2)
            return cls(root, shares.clip(0, 1), None)
        information = np.zeros((*shares.shape, matrix.shape[1]))
        for own, row in zip(cluster, whitened, strict=True):
            information[own] += np.outer(row, row)
        shares, directions = np.linalg.eigh(information)
        return cls(root, shares.clip(0, 1), directions)

    def corrected(self, influence: Array) -> Array:
        """Each cluster's influence on the coefficients [cluster, coefficient], enlarged for its leverage."""
        return self._back(self._own(influence @ self.root) * self._enlargement) @ np.linalg.inv(self.root)

    def degrees(self, contrast: Array) -> float:
        """Satterthwaite's degrees of freedom for a combination of the coefficients.

        They are NaN if a part of it rests on one cluster alone, since nothing then shows that part's error.
        """
        whitened = np.linalg.solve(self.root, contrast)
        enlarged = self._own(np.tile(whitened, (len(self.shares), 1))) * self._enlargement
        own, common = (self.shares * enlarged**2).sum(1), self._back(self.shares * enlarged)
        lengths = (common**2).sum(1)
        if (mean := (own - lengths).sum()) < 0.99 * whitened @ whitened:
            return np.nan
        return float(mean**2 / (own @ own - 2 * own @ lengths + ((common.T @ common) ** 2).sum()))

    @property
    def _enlargement(self) -> Array:
        return cast(Array, (self.shares < 1 - 1e-8) / np.sqrt(np.maximum(1 - self.shares, 1e-8)))

    def _own(self, vectors: Array) -> Array:
        return vectors if self.directions is None else cast(Array, np.einsum("gjk,gj->gk", self.directions, vectors))

    def _back(self, vectors: Array) -> Array:
        return vectors if self.directions is None else cast(Array, np.einsum("gjk,gk->gj", self.directions, vectors))
