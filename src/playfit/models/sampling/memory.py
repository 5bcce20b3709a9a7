"""Memories of past payoffs, from which people draw small samples."""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import once, pick
from playfit.models.axes import Number
from playfit.models.setting import Feedback, Setting, total

_LINE = 16
"""Numbers in a line of a CPU's cache."""


def observed(feedback: Feedback, setting: Setting) -> tuple[Number, jax.Array]:
    """1 for each action whose payoff the round showed, else 0; and payoffs, which mean nothing for the others."""
    return (feedback.chosen, feedback.payoff) if setting.feedback == "obtained" else (1.0, feedback.forgone)


def empty_memory(setting: Setting) -> "Memory | OwnMemory":
    return OwnMemory.empty(setting) if setting.feedback == "obtained" else Memory.empty(setting)


class Memory(NamedTuple):
    """A memory of rounds that show every action's payoff."""

    edges: jax.Array
    """What each later action paid over the first, in a `_table` with a row a round. Choices depend on no more."""
    sums: jax.Array
    """The sum of each action's payoffs. Unlike a running mean it is exact for whole payoffs, so ties stay ties."""

    @classmethod
    def empty(cls, setting: Setting) -> "Memory":
        return cls(_table(setting.horizon, setting.zeros()[:, 1:].size), setting.zeros())

    def after(self, feedback: Feedback, setting: Setting) -> "Memory":
        payoffs = feedback.forgone
        row = (payoffs[:, 1:] - payoffs[:, :1]).reshape(1, -1)
        edges = jax.lax.dynamic_update_slice_in_dim(self.edges, row, setting.round - 1, 0, allow_negative_indices=False)
        return Memory(edges, self.sums + payoffs)

    def mean(self, setting: Setting) -> jax.Array:
        """Each action's mean payoff before this round; 0 in round 1."""
        return self.sums * (1 / jnp.maximum(setting.round - 1, 1))

    def sample(self, ages: jax.Array, weights: Sequence[jax.Array], span: int, setting: Setting) -> jax.Array:
        """A weighted sum of past rounds' payoffs, less the first action's.

        `ages` is [draw, person], from 0 for the last round up to 1 for the first of the latest `span`. `weights`
        has an entry a draw.
        """
        past, shape = setting.round - 1, self.sums[:, 1:].shape
        if 0 in shape:
            return setting.zeros()
        when = jnp.maximum(past - 1 - (ages * jnp.minimum(past, span)).astype(jnp.int32), 0)
        drawn = _read(self.edges, when[:, None, None], shape)
        edges = sum(weight * drawn[draw] for draw, weight in enumerate(weights))
        return jnp.pad(edges, ((0, 0), (1, 0), (0, 0)))


class OwnMemory(NamedTuple):
    """A memory of rounds that show only the payoff obtained. An untried action is taken to pay the person's mean."""

    payoffs: jax.Array
    """Each action's own payoffs in order, in a `_table`."""
    sums: jax.Array
    counts: jax.Array

    @classmethod
    def empty(cls, setting: Setting) -> "OwnMemory":
        return cls(_table(setting.horizon, setting.zeros().size), setting.zeros(), setting.zeros())

    def after(self, feedback: Feedback, setting: Setting) -> "OwnMemory":
        # Every action's next place is written, but only a chosen one's count moves on to include it.
        index = once(_index(self.payoffs, self.counts, setting.shape))
        latest = jnp.broadcast_to(feedback.payoff, setting.shape)
        flat = self.payoffs.ravel().at[index].set(latest, mode="promise_in_bounds", unique_indices=True)
        sums = self.sums + feedback.chosen * feedback.payoff
        return OwnMemory(flat.reshape(self.payoffs.shape), sums, self.counts + feedback.chosen)

    def mean(self, setting: Setting) -> jax.Array:
        """Each action's mean payoff before this round; 0 in round 1."""
        overall = total(self.sums).sum(0) / jnp.maximum(total(self.counts).sum(0), 1)
        return jnp.where(self.counts > 0, self.sums / jnp.maximum(self.counts, 1), overall)

    def sample(self, ages: jax.Array, weights: Sequence[jax.Array], span: int, setting: Setting) -> jax.Array:
        """A weighted sum of each action's past payoffs. Ages run over the latest `span` of its own."""
        back = jnp.floor(ages[:, None, None] * jnp.minimum(self.counts, span))
        drawn = _read(self.payoffs, jnp.maximum(self.counts - 1 - back, 0), setting.shape)
        drawn = jnp.where(self.counts > 0, drawn, self.mean(setting))
        return once(cast(jax.Array, sum(weight * drawn[draw] for draw, weight in enumerate(weights))))


def _table(rows: int, size: int) -> jax.Array:
    """Rows of `size` numbers, padded to an odd number of cache lines so that they do not compete for the same slots."""
    return jnp.zeros((rows, (-(-size // _LINE) | 1) * _LINE))


def _index(table: jax.Array, rows: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    """Where in the flat table each entry of an array of this shape lies, given the row of each."""
    return rows.astype(jnp.int32) * table.shape[1] + np.arange(math.prod(shape), dtype=np.int32).reshape(shape)


def _read(table: jax.Array, rows: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    return cast(jax.Array, pick(table.ravel(), _index(table, rows, shape), jnp))
