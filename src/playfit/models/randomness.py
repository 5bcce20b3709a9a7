"""Many uniform numbers from one JAX key.

JAX's generators make the keys. Hashing every number with them too would be a third of a simulation's cost, so each
key is spread over an array by a 32-bit mixing function, applied to each place's mixed index and the key.
"""

import math
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np

from playfit.models.axes import Key


def words(key: Key, shape: tuple[int, ...], columns: jax.Array | None = None) -> jax.Array:
    """Random 32-bit integers, all different, except that places on the last axis with equal `columns` share theirs."""
    data = jax.random.key_data(key)
    index = jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)
    if columns is not None:
        index = columns.astype(jnp.uint32) * np.uint32(math.prod(shape[:-1])) + index // np.uint32(shape[-1])
    return _mixed(_mixed(index) ^ (data[0] + data[-1] * np.uint32(0x9E3779B8)))


def uniforms(key: Key, shape: tuple[int, ...], columns: jax.Array | None = None) -> jax.Array:
    """Uniform numbers in single precision, which are never 0 or 1."""
    return ((words(key, shape, columns) >> 9).astype(jnp.int32).astype(jnp.float32) + 0.5) * 2.0**-23


@dataclass(frozen=True, eq=False)
class TraitNodes:
    """The uniform numbers [trait, person] at which a likelihood's integral takes people's traits, handed out in order.

    With None for `numbers`, it only counts how many a model asks for.
    """

    numbers: jax.Array | None
    asked: list[tuple[Key, int]] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(count for _, count in self.asked)

    def take(self, key: Key, count: int, people: int) -> jax.Array:
        """The next `count` rows. The same request again gets the same ones, as it does in simulation."""
        first = 0
        for earlier, size in self.asked:
            if earlier is key and size == count:
                break
            first += size
        else:
            self.asked.append((key, count))
        return (
            jnp.full((count, people), 0.5)
            if self.numbers is None
            else self.numbers[first : first + count].astype(float)
        )


def _mixed(x: jax.Array) -> jax.Array:
    """MurmurHash3's finaliser: a permutation in which each bit flips each other about half the time."""
    x = (x ^ (x >> 16)) * np.uint32(0x85EBCA6B)
    x = (x ^ (x >> 13)) * np.uint32(0xC2B2AE35)
    return x ^ (x >> 16)
