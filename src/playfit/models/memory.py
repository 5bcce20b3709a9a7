"""A memory of every past round's payoffs, from which people draw small samples."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp

from playfit.arrays import Array
from playfit.models.setting import Feedback, Setting, once


class Memory(NamedTuple):
    edges: Array
    """What each later action paid over the first, as [round, cell, action, person]. Choices depend on no more."""
    sums: Array
    """Of each action's payoffs. Sums, unlike running means, are exact for whole payoffs, so ties stay ties."""

    @classmethod
    def empty(cls, setting: Setting) -> "Memory":
        return cls(jnp.zeros((setting.horizon, *setting.shape))[:, :, 1:], setting.zeros())

    def after(self, feedback: Feedback, setting: Setting) -> "Memory":
        payoffs = feedback.forgone
        edges = jax.lax.dynamic_update_index_in_dim(self.edges, payoffs[:, 1:] - payoffs[:, :1], setting.round - 1, 0)
        return Memory(edges, self.sums + payoffs)

    def mean(self, setting: Setting) -> Array:
        """Each action's mean payoff before this round; 0 in round 1."""
        return self.sums * (1 / jnp.maximum(setting.round - 1, 1))

    def sample(self, ages: Array, weights: Sequence[Array], setting: Setting) -> Array:
        """A weighted sum of past rounds' payoffs, less the first action's.

        `ages` is [draw, person], from 0 for the last round up to 1 for the first. `weights` has an entry a draw.
        """
        past, size = setting.round - 1, self.edges[0].size
        if not size:
            return setting.zeros()
        when = jnp.maximum(past - 1 - (ages * past).astype(jnp.int32), 0)
        index = once(when[:, None, None] * size + jnp.arange(size, dtype=jnp.int32).reshape(self.edges.shape[1:]))
        drawn = once(self.edges.ravel().at[index].get(mode="promise_in_bounds", wrap_negative_indices=False))
        edges = once(sum(weight * drawn[draw] for draw, weight in enumerate(weights)))
        return jnp.pad(edges, ((0, 0), (1, 0), (0, 0)))
