"""The exact mean over all small samples of past rounds, for a likelihood. Rounds that paid alike are one kind."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy

from playfit.arrays import add_up, fold, once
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
        shares = once(self.recent / jnp.maximum(add_up(self.recent), 1))
        last, mean = add_up(self.last[:, None, None] * self.payoffs), self.mean(setting)
        slack, found = setting.slack(_largest(abs(self.payoffs)).max(0)), setting.zeros()
        # Samples are listed by their draws from the recent rounds, in which no trait has a part. Draws of a person's
        # traits therefore share that work.
        for drawn, (sums, chances) in enumerate(_samples(self.payoffs, shares, most)):
            ways = math.prod((size - each) / (each + 1) for each in range(drawn)) * (size >= drawn)
            weight = ways * math.prod([1 - rho] * drawn + [jnp.where(size > n, rho, 1.0) for n in range(drawn, most)])
            rest = once((1 - w) * (size - drawn) / size * last + w * mean)
            found += weight * _best(sums, once((1 - w) / size), rest, chances, slack, setting)
        return jnp.where(setting.round > 1, found, setting.evenly())


def _samples(payoffs: jax.Array, shares: jax.Array, most: int) -> Iterator[tuple[jax.Array, jax.Array]]:
    """For each size from 0 to `most`: every sample's total payoffs and its chance, with samples as the first axis.

    Samples are in order of their highest kind, so each size is made of leading runs of the size before.
    """
    kinds, sums, products = range(len(payoffs)), 0 * payoffs[:1], 1 + 0 * shares[:1]
    counts = np.zeros((1, len(kinds)), int)
    yield sums, products
    for size in range(1, most + 1):
        ends = [math.comb(kind + size - 1, size - 1) for kind in kinds]
        counts = np.vstack([counts[:end] + np.equal(kinds, kind) for kind, end in enumerate(ends)])
        sums = once(jnp.concatenate([sums[:end] + payoffs[kind] for kind, end in enumerate(ends)]))
        products = once(jnp.concatenate([products[:end] * shares[kind] for kind, end in enumerate(ends)]))
        yield (
            sums,
            products * (math.factorial(size) / scipy.special.factorial(counts).prod(1))[:, None].astype(products.dtype),
        )


def _best(
    sums: jax.Array, factor: jax.Array, rest: jax.Array, chances: jax.Array, slack: jax.Array, setting: Setting
) -> jax.Array:
    """The chance of the samples in which each action has the highest `factor` x `sums` + `rest`. Ties are shared."""
    if sums.shape[-2] == 2 and setting.legal.all():  # the second action's lead is enough
        lead = factor * once(sums[:, :, 1:] - sums[:, :, :1]) + (rest[:, 1:] - rest[:, :1])
        whole = once(chances[:, None, None])
        second = add_up(jnp.where(lead > slack, whole, jnp.where(lead >= -slack, whole / 2, 0.0)))
        return jnp.concatenate([1 - second, second], axis=1).clip(0)
    values = once(jnp.where(setting.legal, factor * sums + rest, -jnp.inf))
    is_best = values >= once(fold(values, -2, jnp.maximum, jnp.max) - slack)[:, :, None]
    share = once(chances[:, None] / add_up(is_best.astype(float), -2))
    return add_up(jnp.where(is_best, share[:, :, None], 0.0))


def _largest(values: jax.Array) -> jax.Array:
    """Over cells and actions."""
    return fold(fold(values, -2, jnp.maximum, jnp.max), -2, jnp.maximum, jnp.max)
