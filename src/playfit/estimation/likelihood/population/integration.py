"""Adaptive quasi-random quadrature: each subject's nodes and weights for an integral over a normal population.

A quadratic approximation of a subject's log-likelihood gives, with any population, a normal posterior, on which
that subject's nodes are laid. So the integral is exact where the quadratic approximation is, and a spread may be 0.
Means are [subject, parameter], spreads [parameter] and nodes [subject, node, parameter].
"""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from playfit.arrays import Array

_WIDENING = 1.2
"""How many times wider than the posterior the nodes are spread."""
_FROM_POPULATION = 4
"""One node in so many is laid on the population instead, which keeps every weight bounded."""


class Normal(NamedTuple):
    """The distribution of each subject's random coefficients, on their unbounded scales."""

    means: Array
    spreads: Array
    correlation: Array

    @property
    def factor(self) -> Array:
        """The lower triangle whose product with its transpose is the correlation matrix."""
        return np.linalg.cholesky(self.correlation)


@dataclass(frozen=True, eq=False)
class Quadratics:
    """Quadratic approximation of each subject's log-likelihood about a centre, used to place quadrature nodes.

    Each `generation` has nodes of its own, since using again the nodes that it was fitted to would bias the integral.
    """

    centres: Array
    gradients: Array
    negative_hessians: Array
    generation: int = 0

    @classmethod
    def flat(cls, means: Array) -> "Quadratics":
        return cls(means, np.zeros_like(means), np.zeros((*means.shape, means.shape[1])))

    def posteriors(self, population: Normal) -> tuple[Array, Array]:
        """Each subject's posterior mean and covariance, in units that make the population standard normal."""
        factor = population.spreads[:, None] * population.factor
        covariances = np.linalg.inv(np.eye(len(factor)) + factor.T @ self.negative_hessians @ factor)
        pull = self.gradients - np.einsum("mjk,mk->mj", self.negative_hessians, population.means - self.centres)
        return np.einsum("mjk,mk->mj", covariances, pull @ factor), covariances

    def nodes(self, population: Normal, count: int, seed: int) -> tuple[Array, Array]:
        """The nodes in the population's standard units, and their log weights [subject, node]."""
        centres, covariances = self.posteriors(population)
        z = _points(len(centres), centres.shape[1], count, seed, self.generation)
        wide, factors = count // _FROM_POPULATION, np.linalg.cholesky(covariances)
        u = np.concatenate([z[:, :wide], centres[:, None] + z[:, wide:] @ factors.swapaxes(1, 2)], axis=1)
        own = np.concatenate(
            [(z[:, :wide] - centres[:, None]) @ np.linalg.inv(factors).swapaxes(1, 2), z[:, wide:]], axis=1
        )
        prior, posterior = (-np.einsum("mrk,mrk->mr", each, each) / 2 for each in (u, own))
        volume = np.log(np.einsum("mkk->mk", factors)).sum(1, keepdims=True)
        density = np.logaddexp(
            prior / _WIDENING**2 + np.log(wide), posterior / _WIDENING**2 - volume + np.log(count - wide)
        )
        scale = np.log(np.exp(posterior - volume - density).sum(1, keepdims=True))
        return u @ population.factor.T, prior - density - scale

    def redrawn(self, standard: Array, weights: Array, population: Normal, narrow: Array) -> "Quadratics":
        """Quadratics whose posteriors have the moments of the weighted nodes, as far as their number warrants.

        Nodes that hardly differ in a parameter say little of it, and dividing by their spread would magnify their noise
        into false maxima. So a quadratic approximation flattens as a spread falls below `narrow`.
        """
        (means, spreads, _), whitening = population, np.linalg.inv(population.factor)
        centres = (weights[:, None] @ standard)[:, 0]
        gaps = standard - centres[:, None]
        measured = whitening @ ((gaps * weights[..., None]).swapaxes(1, 2) @ gaps) @ whitening.T
        trust = 1 / (1 + len(spreads) * (weights**2).sum(1))[:, None, None]
        sizes, directions = np.linalg.eigh(trust * measured + (1 - trust) * self.posteriors(population)[1])
        negative_hessians = (directions * (1 / sizes - 1).clip(0)[:, None]) @ directions.swapaxes(1, 2)
        inverse = whitening * (spreads > 0) / np.maximum(np.maximum(spreads, narrow), 1e-300)
        return Quadratics(
            means + spreads * centres,
            centres @ whitening.T @ inverse,
            inverse.T @ negative_hessians @ inverse,
            self.generation + 1,
        )


def _points(subjects: int, size: int, count: int, seed: int, generation: int) -> Array:
    """Sobol's points as normal numbers, shifted at random for each subject, in mirrored pairs."""
    rng = np.random.default_rng([seed, count, generation])
    points = (qmc.Sobol(size, rng=rng).random(count // 2) + rng.random((subjects, 1, size))) % 1
    return cast(
        Array, _WIDENING * np.repeat(ndtri(points.clip(1e-9, 1 - 1e-9)), 2, axis=1) * np.resize([1, -1], count)[:, None]
    )
