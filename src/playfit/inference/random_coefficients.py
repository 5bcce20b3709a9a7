"""People whose parameters differ: each is normal across people on its unbounded scale, independently of the others.

A member's likelihood is an integral over their own values. It is taken by importance sampling from quasi-random draws
that adapt to that member's posterior, which needs no gradient and so serves any model. One set of draws gives the
likelihood of every nearby population by reweighting alone, so the model is replayed only when the draws are renewed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, ndtri, softmax
from scipy.stats import qmc

from playfit.arrays import Array
from playfit.errors import NotConverged
from playfit.inference.forecaster import Forecaster
from playfit.inference.objective import Label, Objective
from playfit.inference.pooled import Pooled
from playfit.inference.search import quasi_newton, total
from playfit.inference.space import UNBOUNDED, Free
from playfit.models.population import Kind
from playfit.models.scales import Scale

SEARCH_DRAWS, FINAL_DRAWS = 128, 1024
MOST_RENEWALS = 60
_WIDENING = 1.2
"""Of the proposal's standard deviations over the posterior's."""
_FROM_POPULATION = 4
"""One draw in so many comes from the population, which keeps every weight bounded."""


@dataclass(frozen=True, eq=False)
class Posteriors:
    """A normal approximation of each member's: means [member, parameter] and covariances."""

    means: Array
    covariances: Array


class RandomCoefficients(Objective):
    """The likelihood under fixed draws. `x` is each treatment's means, then standard deviations common to all."""

    surface = "exact"

    def __init__(self, pooled: Pooled, free: tuple[Free, ...], x: Array, near: Posteriors, count: int) -> None:
        self.pooled, self.free, self.drawn_at, self.near = pooled, free, x, near
        self.space, self.level = pooled.forecaster.space, pooled.level
        means, spreads = self._split(x)
        self.draws, log_density = _draws(near, means[self.level], spreads, count, pooled.forecaster.seed)
        self._log_ratio = _replayed(pooled.forecaster, self.natural(self.draws)) - log_density - np.log(count)

    def natural(self, draws: Array) -> Array:
        """[parameter, ...] from the unbounded scales to the parameters' own."""
        return np.array([each.population_scale.natural(u) for each, u in zip(self.space.free, draws, strict=True)])

    def values(self, x: Array) -> Array:
        return logsumexp(self._log_weights(x)[0], axis=0)

    def scores(self, x: Array) -> tuple[Array, Array]:
        log_weights, z = self._log_weights(x)
        top = log_weights.max(0)
        weights = np.exp(log_weights - top)
        whole, spreads = weights.sum(0), self._split(x)[1][:, None]
        weighted = z * (weights / whole)
        of_means = np.zeros((len(top), self.pooled.levels, len(z)))
        of_means[np.arange(len(top)), self.level] = (weighted.sum(1) / spreads).T
        of_spreads = (np.einsum("krm,krm->km", weighted, z) - 1) / spreads
        return top + np.log(whole), np.hstack([of_means.reshape(len(top), -1), of_spreads.T])

    def reported(self, x: Array) -> dict[Label, float]:
        means, spreads = self._split(x)
        names = [each.population_scale.name(each.name) for each in self.space.free]
        medians = self.pooled.reported(self.natural(means.T).T.ravel())
        return medians | {(f"sd({name})", None): spread for name, spread in zip(names, spreads, strict=True)}

    def kinds(self, x: Array, level: int) -> tuple[Kind, ...]:
        means, spreads = self._split(x)
        return (self.space.kind(self.natural(means[level]), spreads),)

    def weights(self, x: Array) -> Array:
        """Of each member's draws, given their choices, as [draw, member]."""
        return softmax(self._log_weights(x)[0], axis=0)

    def effective_draws(self, x: Array) -> Array:
        return 1 / (self.weights(x) ** 2).sum(0)

    def step(self, weights: Array) -> tuple[Array, bool]:
        """The best population near enough for these draws to judge, and whether it is the best of all."""
        here, (low, high) = self.drawn_at, self.bounds
        spreads = self._split(here)[1]
        reach = np.concatenate([np.tile(spreads, self.pooled.levels), 0.4 * spreads])
        box = list(zip(np.maximum((low - here) / reach, -1), np.minimum((high - here) / reach, 1), strict=True))
        x = quasi_newton(
            self, weights, 0 * here, box, lambda v: (here + v * reach).clip(low, high), lambda _: reach, 1e-11
        )
        gain = total(self.values(x) - self.values(here), weights)
        x = np.where(x - low < 1e-9, low, np.where(high - x < 1e-9, high, x))
        return x, bool(abs((x - here) / reach).max() < 0.7 or gain < 0.1)

    def renewed(self, x: Array, count: int) -> "RandomCoefficients":
        """With new draws for `x`. Each proposal moves towards the weighted draws, as far as their number warrants."""
        weights, effective = self.weights(x), self.effective_draws(x)
        means = np.einsum("rm,krm->mk", weights, self.draws)
        gaps = self.draws - means.T[:, None]
        covariances = np.einsum("jrm,krm->mjk", weights * gaps, gaps)
        trust = (effective / (effective + len(self.draws)))[:, None, None]
        near = Posteriors(means, trust * covariances + (1 - trust) * self.near.covariances)
        return RandomCoefficients(self.pooled, self.free, x, near, count)

    def _split(self, x: Array) -> tuple[Array, Array]:
        table = x.reshape(self.pooled.levels + 1, -1)
        return table[:-1], table[-1]

    def _log_weights(self, x: Array) -> tuple[Array, Array]:
        means, spreads = self._split(x)
        z = (self.draws - means[self.level].T[:, None]) / spreads[:, None, None]
        return self._log_ratio - np.einsum("krm,krm->rm", z, z) / 2 - np.log(spreads).sum(), z


def fit_population(pooled: Pooled, estimates: Array, weights: Array) -> tuple[RandomCoefficients, Array]:
    """Maximum likelihood, starting from the pooled estimates."""
    free = pooled.forecaster.space.free
    means = np.array(
        [
            [f.population_scale.unbounded(v) for f, v in zip(free, row, strict=True)]
            for row in pooled.by_level(estimates)
        ]
    )
    reach = np.array([3.0 if each.scale.sides == 2 else 12.0 if each.scale.sides else np.inf for each in free])
    means = np.where(abs(means) > 4 * reach / 3, np.sign(means) * 3.0, means.clip(-reach, reach))
    resolution = 1 / np.sqrt(np.maximum(_information(pooled, means), 1e-12))
    least = np.minimum(0.1, resolution / 4)
    spreads = np.clip(2 * resolution, least, 1.0)
    coordinates = [Free(each.name, UNBOUNDED) for each in free] * pooled.levels
    coordinates += [
        Free(each.name, Scale(low, 10.0 if each.scale.sides else 1e4)) for each, low in zip(free, least, strict=True)
    ]
    near = Posteriors(means[pooled.level], np.tile(np.diag(spreads**2), (len(pooled.level), 1, 1)))
    x = np.concatenate([means.ravel(), spreads])
    objective, x = settle(
        RandomCoefficients(pooled, tuple(coordinates), x, near, SEARCH_DRAWS), weights, least_renewals=4
    )
    return settle(objective.renewed(x, FINAL_DRAWS), weights)


def settle(objective: RandomCoefficients, weights: Array, least_renewals: int = 0) -> tuple[RandomCoefficients, Array]:
    """Step and renew the draws until the best population lies well within what they can judge."""
    for renewal in range(MOST_RENEWALS):
        x, arrived = objective.step(weights)
        if arrived and renewal >= least_renewals:
            return objective, x
        objective = objective.renewed(x, objective.draws.shape[1])
    raise NotConverged(
        f"the population was still moving after {MOST_RENEWALS} rounds of search, so there are no estimates to give."
        " Hold a parameter fixed, or use --heterogeneity none."
    )


def _information(pooled: Pooled, means: Array) -> Array:
    """What a typical member's choices tell of each parameter: the mean squared slope on its unbounded scale."""
    free, squares = pooled.forecaster.space.free, []
    for move in 1e-3 * np.eye(len(free)):
        ends = [
            [f.population_scale.natural(u) for f, u in zip(free, (means + side * move).T, strict=True)]
            for side in (1, -1)
        ]
        ahead, behind = pooled.many(np.transpose(ends, (0, 2, 1)).reshape(2, -1))
        squares.append(np.nan_to_num((ahead - behind) / 2e-3, posinf=0, neginf=0) ** 2)
    return np.mean(squares, axis=1)


def _draws(near: Posteriors, means: Array, spreads: Array, count: int, seed: int) -> tuple[Array, Array]:
    """[parameter, draw, member] from a mixture of each posterior and the population, and their log densities.

    The points are Sobol's, shifted at random for each member, in mirrored pairs.
    """
    members, size = means.shape
    rng, wide = np.random.default_rng([seed, count]), count // _FROM_POPULATION
    points = qmc.Sobol(size, rng=rng).random(count // 2).T[:, :, None] + rng.random((size, 1, members))
    z = np.repeat(ndtri((points % 1).clip(1e-9, 1 - 1e-9)), 2, axis=1) * np.resize([1, -1], count)[:, None]
    factors = _WIDENING * np.linalg.cholesky(near.covariances + 1e-10 * np.diag(spreads**2))
    draws = near.means.T[:, None] + np.einsum("mjk,krm->jrm", factors, z)
    draws[:, :wide] = means.T[:, None] + _WIDENING * spreads[:, None, None] * z[:, :wide]
    own = np.einsum("mjk,krm->jrm", np.linalg.inv(factors), draws - near.means.T[:, None])
    common = (draws - means.T[:, None]) / (_WIDENING * spreads[:, None, None])
    log_own = -(own**2).sum(0) / 2 - np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(1)
    log_common = -(common**2).sum(0) / 2 - np.log(_WIDENING * spreads).sum()
    return draws, np.logaddexp(log_own + np.log1p(-wide / count), log_common + np.log(wide / count))


def _replayed(forecaster: Forecaster, values: Array) -> Array:
    """Log-likelihoods [draw, member], in batches of one shape so that the replay compiles once."""
    batches = np.split(values.swapaxes(0, 1), values.shape[1] // 64)
    return np.maximum(np.concatenate([forecaster.criteria(batch) for batch in batches]), -1e12)
