"""How work is laid on the device: in pieces that fit a CPU's cache, or side by side to fill an accelerator."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import once

CPU_NUMBERS = 4_000_000
"""Choice probabilities in one call of compiled code on a CPU: enough to dwarf the cost of the call."""
GPU_NUMBERS = 250_000_000
"""The same on an accelerator, where all are in memory at once: about a gigabyte for a model that keeps every round."""
BLOCK = 512
"""Learning sequences whose gradients a CPU takes at once. With thousands at once, each takes four times as long."""


def on_accelerator() -> bool:
    return jax.default_backend() != "cpu"


@dataclass(frozen=True)
class Chunking:
    """`size` batches a call: one after another, or `together`. A batch's draws are the same either way."""

    size: int
    together: bool

    @classmethod
    def of(cls, numbers: int, most: int, batches: int) -> "Chunking":
        """The chunking of `batches` batches of `numbers` choice probabilities each, with at `most` so many a call."""
        if on_accelerator():
            return cls(max(1, min(GPU_NUMBERS // numbers, most, batches)), together=True)
        return cls(max(1, min(CPU_NUMBERS // numbers, most, 64)), together=False)

    def run(self, batch: Callable[[jax.Array], Any], count: jax.Array) -> Any:
        """Each batch's arrays, stacked. Those after the first `count` mean nothing."""
        if self.together:
            return jax.vmap(batch)(jnp.arange(self.size, dtype=jnp.int32))
        batch = jax.jit(batch)  # so that it is traced once

        def add(number: jax.Array, kept: Any) -> Any:
            return jax.tree.map(lambda rows, row: rows.at[number].set(row), kept, batch(number))

        shapes = jax.eval_shape(batch, count)
        empty = jax.tree.map(lambda part: jnp.zeros((self.size, *part.shape), part.dtype), shapes)
        return jax.lax.fori_loop(np.int32(0), count, add, empty)


def in_blocks(function: Callable[..., jax.Array], *arguments: Any, most: int = BLOCK) -> jax.Array:
    """Apply a function that treats each column, along the last axis of all its arrays, on its own."""
    columns = jax.tree.leaves(arguments)[0].shape[-1]
    if on_accelerator() or columns <= most:
        return function(*arguments)
    count = math.ceil(columns / most)
    width = math.ceil(columns / count)

    def block(first: jax.Array) -> jax.Array:
        parts = jax.tree.map(lambda part: once(jax.lax.dynamic_slice_in_dim(part, first, width, -1)), arguments)
        return function(*parts)

    found = jax.lax.map(
        block, np.minimum(np.arange(count) * width, columns - width)
    )  # the last overlaps the one before
    side_by_side = jnp.moveaxis(found, 0, -2).reshape(*found.shape[1:-1], -1)
    return jnp.concatenate([side_by_side[..., : (count - 1) * width], found[-1, ..., count * width - columns :]], -1)
