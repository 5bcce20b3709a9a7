"""How work is laid out: in pieces that fit a CPU's cache, or side by side to fill a GPU."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import once
from playfit.runtime.parallel import worker_count
from playfit.runtime.xla import kernel, on_cpu

CPU_NUMBERS = 4_000_000
"""Choice probabilities in one call of compiled code on a CPU: enough to dwarf the cost of the call."""
GPU_NUMBERS = 20_000_000, 250_000_000
"""The fewest numbers in one call that keep a GPU busy, and the most, since all are in its memory at once."""
WORTH_A_GPU = 1_000_000_000
"""With fewer numbers than this in a run, a CPU is done before code for a GPU is compiled."""
BLOCK = 512
"""Learning sequences whose gradients are taken at once. With thousands at once, each takes four times as long."""


def has_gpu() -> bool:
    return jax.default_backend() == "gpu"


@dataclass(frozen=True)
class Chunking:
    """`size` batches a call: one after another, or together `on_gpu`. A batch's draws are the same either way."""

    size: int
    on_gpu: bool = False
    is_brief: bool = False

    @classmethod
    def for_cpu(cls, numbers: int, most: int, is_brief: bool = False) -> "Chunking":
        """For batches of so many choice probabilities each, with at `most` so many a call."""
        return cls(1 if is_brief else max(1, min(CPU_NUMBERS // numbers, most, 64)), is_brief=is_brief)

    @classmethod
    def for_gpu(cls, numbers: int, batches: int, times: int) -> "Chunking | None":
        """For playing `batches` of so many `numbers`, so many `times`. None without a GPU, or enough work for one."""
        if numbers * batches < max(GPU_NUMBERS[0], WORTH_A_GPU / times) or not has_gpu():
            return None
        calls = math.ceil(batches / max(GPU_NUMBERS[1] // numbers, 1))
        return cls(math.ceil(batches / calls), on_gpu=True)

    def threads(self, workers: int | None) -> int:
        """A GPU plays one chunk while the next is made ready. More at once would only fill its memory."""
        return min(worker_count(workers), 2) if self.on_gpu else worker_count(workers)

    def call(self, function: Callable[..., Any], fixed: Any, *arguments: Any) -> Any:
        """The NumPy arrays that a function returns. It is compiled, with `(fixed, self)` as its first argument."""
        if not self.on_gpu:
            with on_cpu():
                return jax.device_get(kernel(function, self.is_brief)((fixed, self), *arguments))
        # Left alone, a GPU multiplies matrices to three digits, which would break ties between actions.
        with jax.enable_x64(True), jax.default_matmul_precision("highest"):
            return jax.device_get(_for_gpu(function)((fixed, self), *arguments))

    def run(self, batch: Callable[[jax.Array], Any], count: jax.Array) -> Any:
        """Each batch's arrays, stacked. Those after the first `count` mean nothing."""
        if self.on_gpu:
            return jax.vmap(batch)(jnp.arange(self.size, dtype=jnp.int32))
        batch = jax.jit(batch)  # so that it is traced once

        def add(number: jax.Array, kept: Any) -> Any:
            return jax.tree.map(lambda rows, row: rows.at[number].set(row), kept, batch(number))

        shapes = jax.eval_shape(batch, count)
        empty = jax.tree.map(lambda part: jnp.zeros((self.size, *part.shape), part.dtype), shapes)
        return jax.lax.fori_loop(np.int32(0), count, add, empty)


@cache
def _for_gpu(function: Callable[..., Any]) -> Callable[..., Any]:
    return jax.jit(function, static_argnums=0)


def in_blocks(function: Callable[..., jax.Array], *arguments: Any, most: int = BLOCK) -> jax.Array:
    """Apply a function that treats each column, along the last axis of all its arrays, on its own."""
    columns = jax.tree.leaves(arguments)[0].shape[-1]
    if columns <= most:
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
