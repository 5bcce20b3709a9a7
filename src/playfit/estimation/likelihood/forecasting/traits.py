"""The integral over the lasting traits that a model draws for each person.

Each subject's draws are placed where their own choices make the traits likely, and weighted to make up for that.
"""

import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, softmax

from playfit.arrays import Array
from playfit.engine.replaying import Nodes
from playfit.errors import InputError, option
from playfit.estimation.likelihood.forecasting import integration
from playfit.estimation.likelihood.forecasting.integration import Normal, Quadratics

CHUNK = 64
"""Draws in one call of compiled code."""
PILOT = 256
"""The draws that show how many are needed, and the fewest that are taken unless a number is given."""
MOST_DRAWS = 2048
ERROR = 1.0
"""Unless their number is given, draws are taken for about this error in the log-likelihood of everyone together."""
MOST_ADAPTED = 16
"""With more traits than this, a subject's choices cannot place them, and the draws are placed evenly."""


class Draws(NamedTuple):
    """How many draws integrate each person's lasting traits, if that is given, and how many the noise in a round."""

    traits: int | None = None
    noise: int = 32

    @classmethod
    def of(cls, traits: int | None, noise: int | None) -> "Draws":
        for keyword, count in (("draws", traits), ("samples", noise)):
            if count is not None and not 1 <= count <= 100_000:
                raise InputError(f"{option(keyword)} must be between 1 and 100,000; got {count}.")
        return cls(traits) if noise is None else cls(traits, noise)

    @property
    def for_search(self) -> "Draws":
        """A search takes fewer than the scores that are reported."""
        traits = self.traits or CHUNK
        return Draws(max(min(traits, CHUNK), traits // 16), max(1, self.noise // 4))

    def samples(self, has_traits: bool) -> int:
        """The samples of noise in a round. A model without traits takes more, since no draws of traits add to them."""
        return self.noise * (1 if has_traits else 16)


@dataclass(frozen=True, eq=False)
class TraitIntegral:
    """Where each subject's draws are placed. The uniform numbers are taken as normal ones, through their quantiles."""

    quadratics: Quadratics

    @classmethod
    def even(cls, subjects: int, traits: int) -> "TraitIntegral":
        return cls(Quadratics.flat(np.zeros((subjects, traits))))

    @property
    def adapts(self) -> bool:
        return 0 < len(self.quadratics.centres.T) <= MOST_ADAPTED

    def nodes(self, count: int, seed: int) -> Nodes:
        """So many draws, whose weights sum to 1 for each subject."""
        subjects, traits = self.quadratics.centres.shape
        if count < CHUNK or not self.adapts:
            numbers = np.random.default_rng(seed).random((traits, count, subjects)).swapaxes(0, 1)
            return Nodes(numbers.clip(1e-7, 1 - 1e-7), np.full((count, subjects), -np.log(count)))
        with warnings.catch_warnings(action="ignore"):  # that Sobol's points are best in powers of two
            nodes = integration.Nodes.of(self.quadratics, self._population, -(-count // CHUNK) * CHUNK, seed)
        normal, logs = nodes.placed(self._population)
        # The error in the weights' sum comes from the heavy draws, far from the subject's own traits, so it goes there.
        weights = np.exp(logs)
        heavy = weights * weights / (weights * weights).sum(1, keepdims=True)
        weights = np.maximum(weights + heavy * (1 - weights.sum(1, keepdims=True)), weights / 10)
        numbers = ndtr(normal).clip(1e-7, 1 - 1e-7)
        return Nodes(numbers.transpose(1, 2, 0), np.log(weights / weights.sum(1, keepdims=True)).T)

    def moved(self, nodes: Nodes, log_weights: Array) -> "TraitIntegral":
        """Placed anew, by the draws' log weights [draw, subject] once all of a subject's choices are seen."""
        normal, weights = ndtri(nodes.numbers.transpose(2, 0, 1)), softmax(np.nan_to_num(log_weights.T), axis=1)
        return replace(self, quadratics=self.quadratics.refitted(normal, weights, self._population, np.zeros(1)))

    @property
    def _population(self) -> Normal:
        means = np.zeros_like(self.quadratics.centres)
        return Normal(means, np.eye(means.shape[1]))


def variances(weights: Array) -> Array:
    """Of each subject's log-likelihood, from the posterior weights [draw, subject], as if draws were independent."""
    return np.asarray(((weights**2).sum(0) - 1 / len(weights)).clip(0))


def error_of(variances: Array | float) -> float:
    """The error in the log-likelihood of everyone together, with the shortfall that the logarithm makes of it."""
    variance = float(np.sum(variances))
    return float(np.hypot(variance**0.5, variance / 2))


def draws_needed(log_weights: Array, most: int) -> int:
    """How many draws leave the `ERROR`, by the log weights [draw, subject] of a pilot."""
    needed = len(log_weights) * np.nansum(variances(softmax(log_weights, axis=0))) / ERROR**2
    return int(2 ** np.round(np.log2(np.clip(needed, PILOT, most))))


def chunks(nodes: Nodes, size: int) -> list[Nodes]:
    """The draws in runs of one size. The last is filled up with draws of no weight."""
    count = len(nodes.numbers)
    places = np.arange(-(-count // size) * size)
    log_weights = nodes.log_weights[places % count] - 1e4 * (places >= count)[:, None]
    return [Nodes(nodes.numbers[part % count], log_weights[part]) for part in places.reshape(-1, size)]
