"""Adaptive quasi-random quadrature: each subject's nodes and weights for an integral over a normal population.

A quadratic approximation of a subject's log-likelihood gives, with any population, a normal posterior, on which
that subject's nodes are laid. So the integral is exact where the quadratic approximation is, and a spread may be 0.
Means are [subject, parameter], spreads [parameter] and nodes [subject, node, parameter].
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import numpy as np
from scipy.special import logsumexp, ndtri
from scipy.stats import qmc

from playfit.arrays import Array

_WIDENING = 1.2
"""How many times wider than the posterior the nodes are spread."""
_FROM_POPULATION = 4
"""One node in so many is laid on the population instead, which keeps every weight bounded."""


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

    def posteriors(self, means: Array, spreads: Array) -> tuple[Array, Array]:
        """Each subject's posterior mean and covariance, in standard deviations of the population."""
        covariances = np.linalg.inv(np.eye(len(spreads)) + self.negative_hessians * np.outer(spreads, spreads))
        pull = spreads * (self.gradients - np.einsum("mjk,mk->mj", self.negative_hessians, means - self.centres))
        return np.einsum("mjk,mk->mj", covariances, pull), covariances

    def nodes(self, means: Array, spreads: Array, count: int, seed: int) -> tuple[Array, Array]:
        """The nodes in the population's standard units, and their log weights [subject, node]."""
        centres, covariances = self.posteriors(means, spreads)
        z, wide, factors = (
            _points(*means.shape, count, seed, self.generation),
            count // _FROM_POPULATION,
            np.linalg.cholesky(covariances),
        )
        u = np.concatenate([z[:, :wide], centres[:, None] + z[:, wide:] @ factors.swapaxes(1, 2)], axis=1)
        own = np.concatenate(
            [(z[:, :wide] - centres[:, None]) @ np.linalg.inv(factors).swapaxes(1, 2), z[:, wide:]], axis=1
        )
        population, posterior = (-np.einsum("mrk,mrk->mr", each, each) / 2 for each in (u, own))
        volume = np.log(np.einsum("mkk->mk", factors)).sum(1, keepdims=True)
        density = np.logaddexp(
            population / _WIDENING**2 + np.log(wide), posterior / _WIDENING**2 - volume + np.log(count - wide)
        )
        scale = logsumexp(posterior - volume - density, axis=1, keepdims=True)
        return u, population - density - scale

    def redrawn(self, nodes: Array, weights: Array, means: Array, spreads: Array, narrow: Array) -> "Quadratics":
        """Quadratics whose posteriors have the moments of the weighted nodes, as far as their number warrants.

        Nodes that hardly differ in a parameter say little of it, and dividing by their spread would magnify their noise
        into false maxima. So a quadratic approximation flattens as a spread falls below `narrow`.
        """
        size, inverse = len(spreads), np.divide(1, spreads, where=spreads != 0, out=np.zeros_like(spreads))
        u = (nodes - means[:, None]) * inverse
        centres = np.einsum("mr,mrk->mk", weights, u)
        gaps = u - centres[:, None]
        measured = (gaps * weights[..., None]).swapaxes(1, 2) @ gaps + np.diag(spreads == 0)
        trust = 1 / (1 + size * (weights**2).sum(1))[:, None, None]
        sizes, directions = np.linalg.eigh(trust * measured + (1 - trust) * self.posteriors(means, spreads)[1])
        negative_hessians = (directions * (1 / sizes - 1).clip(0)[:, None]) @ directions.swapaxes(1, 2)
        inverse = (spreads > 0) / np.maximum(spreads, narrow)
        return Quadratics(
            means + spreads * centres,
            centres * inverse,
            negative_hessians * np.outer(inverse, inverse),
            self.generation + 1,
        )


@lru_cache(maxsize=4)
def _points(subjects: int, size: int, count: int, seed: int, generation: int) -> Array:
    """Sobol's points as normal numbers, shifted at random for each subject, in mirrored pairs."""
    rng = np.random.default_rng([seed, count, generation])
    points = (qmc.Sobol(size, rng=rng).random(count // 2) + rng.random((subjects, 1, size))) % 1
    return cast(
        Array, _WIDENING * np.repeat(ndtri(points.clip(1e-9, 1 - 1e-9)), 2, axis=1) * np.resize([1, -1], count)[:, None]
    )
