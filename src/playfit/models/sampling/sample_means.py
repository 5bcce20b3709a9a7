"""The exact mean over all small samples of past rounds, for a likelihood. Rounds that paid alike are one kind."""

import math
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy

from playfit.arrays import Array, add_up, fold, once
from playfit.models.setting import Feedback, Setting

MOST_LISTED = 2_000
"""Samples x options. With more, a likelihood draws samples as a simulation does."""


def can_list(setting: Setting, size: int) -> bool:
    """Whether the engine asks for a mean, and the samples of up to this size are few enough to list."""
    kinds = setting.kinds_of_round * (setting.feedback != "obtained")
    return kinds > 0 and math.comb(kinds + size, size) * setting.legal.size <= MOST_LISTED


class Tally(NamedTuple):
    """A memory of how often each kind of round came. It stands in for `Memory`."""

    payoffs: jax.Array
    """What each action pays in each kind of round, as [kind, cell, action, person]."""
    used: jax.Array
    history: jax.Array
    """The kind of each round, as [round, person]."""
    last: jax.Array
    recent: jax.Array
    """How often each kind came in the last round, and in all that can be sampled, as [kind, person]."""
    sums: jax.Array

    @classmethod
    def empty(cls, setting: Setting) -> "Tally":
        kinds, people = setting.kinds_of_round, setting.people
        payoffs, history, never = (
            jnp.zeros(s) for s in ((kinds, *setting.shape), (setting.horizon, people), (kinds, people))
        )
        return cls(payoffs, jnp.zeros(people), history, never, never, setting.zeros())

    def after(self, feedback: Feedback, setting: Setting, span: int) -> "Tally":
        """Samples come from the latest `span` rounds."""
        payoffs, kind = feedback.forgone, jnp.arange(len(self.payoffs), dtype=float)[:, None]
        same = _largest(abs(self.payoffs - payoffs)) <= setting.slack(_largest(abs(payoffs)))
        place = once(fold(jnp.where(same & (kind < self.used), kind, self.used), 0, jnp.minimum, jnp.min))
        recent, history = self.recent + (kind == place), self.history
        if span < setting.horizon:
            history = jax.lax.dynamic_update_index_in_dim(history, place, setting.round - 1, 0)
            recent -= (kind == history[jnp.maximum(setting.round - 1 - span, 0)]) & (setting.round > span)
        sums = jnp.where(place < len(kind), self.sums + payoffs, jnp.nan)  # if there are more kinds than the data have
        payoffs = jnp.where((kind == place)[:, None, None], payoffs, self.payoffs)
        return Tally(payoffs, jnp.maximum(self.used, place + 1), history, 1.0 * (kind == place), recent, sums)

    def mean(self, setting: Setting) -> jax.Array:
        """Each action's mean payoff before this round; 0 in round 1."""
        return self.sums * (1 / jnp.maximum(setting.round - 1, 1).astype(float))

    def best(self, rho: jax.Array, w: jax.Array, size: jax.Array, most: int, setting: Setting) -> jax.Array:
        """How often each action has the highest (1 - w) sample mean + w grand mean, in samples of each person's `size`.

        A draw is the last round with chance `rho`, and otherwise any recent one.
        """
        counts = _samples(len(self.payoffs), most)
        sizes = counts.sum(0)
        draws = rho * self.last + (1 - rho) * self.recent / jnp.maximum(add_up(self.recent), 1)
        draws = once(jnp.where(setting.round > 1, draws, 1 / len(counts)))
        chance = jnp.where(sizes == size, scipy.special.factorial(sizes) / scipy.special.factorial(counts).prod(0), 0.0)
        for count, draw in zip(counts, draws, strict=True):
            chance *= math.prod(jnp.where(count > times, draw, 1.0) for times in range(most))
        weighted = once((1 - w) * self.payoffs + w * self.mean(setting))
        values = sum((count / sizes)[..., None, None] * kind for count, kind in zip(counts, weighted, strict=True))
        values = once(jnp.where(setting.legal, values, -jnp.inf))
        least = once(fold(values, -2, jnp.maximum, jnp.max) - setting.slack(_largest(abs(weighted)).max(0)))
        is_best = values >= least[:, :, None]
        share = once(chance[:, None] / add_up(is_best.astype(float), -2))
        return add_up(jnp.where(is_best, share[:, :, None], 0.0))


@cache
def _samples(kinds: int, most: int) -> Array:
    """[kind, sample, 1]: how often each sample of up to `most` rounds holds each kind."""
    samples = [each for size in range(1, most + 1) for each in combinations_with_replacement(range(kinds), size)]
    return np.array([np.bincount(each, minlength=kinds) for each in samples], np.int32).T[..., None]


def _largest(values: jax.Array) -> jax.Array:
    """Over cells and actions."""
    return fold(fold(values, -2, jnp.maximum, jnp.max), -2, jnp.maximum, jnp.max)
