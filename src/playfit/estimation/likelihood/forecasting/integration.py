"""Adaptive quasi-random quadrature: each subject's nodes and weights for an integral over a normal population.

A quadratic approximation of a subject's log-likelihood gives, with any population, a normal posterior, and that
subject's nodes keep their places in it as the population changes. So the integral is a smooth function of the
population, with an exact gradient. It has no error where the approximation has none, and a spread may be 0.

Means are [subject, parameter], spreads [parameter] and nodes [subject, node, parameter]. Whitened units are those in
which the population is standard normal.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, cast

import numpy as np
import scipy
from scipy.special import ndtri

from playfit.arrays import Array

_WIDENING = 1.2
"""How many times wider than the posterior the nodes are spread."""
_FROM_POPULATION = 4
"""One node in so many is placed on the population instead, which keeps every weight bounded."""


class Normal(NamedTuple):
    """The distribution of each subject's random coefficients, on their unbounded scales."""

    means: Array
    factor: Array
    """The lower triangle whose product with its transpose is the covariance matrix."""


@dataclass(frozen=True, eq=False)
class Quadratics:
    """Quadratic approximation of each subject's log-likelihood about a centre.

    Each `generation` has nodes of its own, since using again the nodes that it was fitted to would bias the integral.
    """

    centres: Array
    gradients: Array
    negative_hessians: Array
    generation: int = 0

    @classmethod
    def flat(cls, means: Array) -> "Quadratics":
        return cls(means, np.zeros_like(means), np.zeros((*means.shape, means.shape[1])))

    def pull(self, means: Array) -> Array:
        """Each approximation's gradient at these means."""
        return self.gradients - _times(self.negative_hessians, means - self.centres)

    def posteriors(self, population: Normal) -> tuple[Array, Array]:
        """In whitened units: each posterior's mean, and a triangle whose product with its transpose is its variance."""
        means, factor = population
        precisions = np.eye(len(factor)) + factor.T @ self.negative_hessians @ factor
        roots = np.linalg.inv(np.linalg.cholesky(precisions)).mT
        return _times(roots @ roots.mT, self.pull(means) @ factor), roots

    def refitted(self, whitened: Array, weights: Array, population: Normal, narrow: Array) -> "Quadratics":
        """Quadratics whose posteriors have the moments of the weighted nodes, as far as their number warrants.

        Nodes that hardly differ in a parameter say little of it, and dividing by their spread would magnify their noise
        into false maxima. So a quadratic approximation flattens as a spread falls below `narrow`.
        """
        (means, factor), roots = population, self.posteriors(population)[1]
        centres, spreads = (weights[:, None] @ whitened)[:, 0], np.linalg.norm(factor, axis=1)
        gaps = whitened - centres[:, None]
        trust = 1 / (1 + len(spreads) * (weights**2).sum(1))[:, None, None]
        covariances = trust * (gaps * weights[..., None]).mT @ gaps + (1 - trust) * roots @ roots.mT
        sizes, directions = np.linalg.eigh(covariances)
        negative_hessians = (directions * (1 / sizes - 1).clip(0)[:, None]) @ directions.mT
        inverse = np.linalg.pinv(factor) * np.minimum(spreads / np.maximum(narrow, 1e-300), 1)
        curvatures = inverse.T @ negative_hessians @ inverse
        return Quadratics(means + centres @ factor.T, centres @ inverse, curvatures, self.generation + 1)


@dataclass(frozen=True, eq=False)
class Nodes:
    """Each subject's nodes, as `offsets` in their posterior's own standard units."""

    quadratics: Quadratics
    offsets: Array
    log_volumes: Array
    """[subject, node]: how much of that space each node stands for."""

    @classmethod
    def of(cls, quadratics: Quadratics, population: Normal, count: int, seed: int) -> "Nodes":
        centres, roots = quadratics.posteriors(population)
        points, wide = (
            _points(len(centres), centres.shape[1], count, seed, quadratics.generation),
            count // _FROM_POPULATION,
        )
        offsets = np.hstack([(points[:, :wide] - centres[:, None]) @ np.linalg.inv(roots).mT, points[:, wide:]])
        prior, posterior = _log_density(centres[:, None] + offsets @ roots.mT), _log_density(offsets)
        density = np.logaddexp(
            prior / _WIDENING**2 + _log_volume(roots) + np.log(wide), posterior / _WIDENING**2 + np.log(count - wide)
        )
        return cls(quadratics, offsets, -density - log_sum(posterior - density)[:, None])

    @property
    def count(self) -> int:
        return int(self.offsets.shape[1])

    def placed(self, population: Normal) -> tuple[Array, Array]:
        """The nodes in a population's whitened units, and their log weights [subject, node]."""
        centres, roots = self.quadratics.posteriors(population)
        whitened = centres[:, None] + self.offsets @ roots.mT
        return whitened, self.log_volumes + _log_density(whitened) + _log_volume(roots)

    def gradients(self, population: Normal, whitened: Array, weights: Array, at_nodes: Array) -> tuple[Array, Array]:
        """The gradients of each subject's log integral in the population's means and in its factor, from the nodes'
        posterior `weights` and the log-likelihood's gradients `at_nodes`."""
        (means, factor), curvatures = population, self.quadratics.negative_hessians
        centres, roots = self.quadratics.posteriors(population)
        weighted = (at_nodes * weights[..., None]).mT
        of_means, of_factor = weighted.sum(-1), weighted @ whitened
        # The rest is what comes through the posterior's mean and root, which carry the nodes along.
        of_nodes = factor.T @ weighted - (whitened * weights[..., None]).mT
        of_centres = _times(roots @ roots.mT, of_nodes.sum(-1))
        half = np.tril(np.ones_like(factor)) - np.eye(len(factor)) / 2
        of_roots = half * ((of_nodes @ self.offsets).mT @ roots + np.eye(len(factor)))
        of_precisions = -of_centres[:, :, None] * centres[:, None] - roots @ of_roots @ roots.mT
        of_factor += self.quadratics.pull(means)[:, :, None] * of_centres[:, None]
        of_factor += curvatures @ factor @ (of_precisions + of_precisions.mT)
        return of_means - _times(curvatures, of_centres @ factor.T), of_factor


def log_sum(logs: Array) -> Array:
    """The logarithm of each subject's sum over nodes, from finite logarithms. SciPy's takes five times as long."""
    return cast(Array, (top := logs.max(1)) + np.log(np.exp(logs - top[:, None]).sum(1)))


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def _log_density(points: Array) -> Array:
    return cast(Array, points**2 @ np.full(points.shape[-1], -0.5))


def _log_volume(roots: Array) -> Array:
    return cast(Array, np.log(np.einsum("mkk->mk", roots)).sum(1, keepdims=True))


@cache
def _sobol(size: int, count: int) -> Array:
    return scipy.stats.qmc.Sobol(size, scramble=False).random(count)


def _points(subjects: int, size: int, count: int, seed: int, generation: int) -> Array:
    """Sobol's points as normal numbers, shifted at random for each subject, in mirrored pairs."""
    rng = np.random.default_rng([seed, count, generation])
    points = (_sobol(size, count // 2) + rng.random((subjects, 1, size))) % 1
    return cast(
        Array, _WIDENING * np.repeat(ndtri(points.clip(1e-9, 1 - 1e-9)), 2, axis=1) * np.resize([1, -1], count)[:, None]
    )
