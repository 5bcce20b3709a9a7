"""Array code that runs on NumPy and on JAX alike."""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any, TypeAlias

Array: TypeAlias = Any
"""A NumPy array, a JAX array, or a number that broadcasts like one."""

Namespace: TypeAlias = Any
"""`numpy` or `jax.numpy`."""

SHORT_AXIS = 12
"""Up to this length an axis is combined slice by slice, which XLA fuses far better than a reduction."""


def slices(array: Array, axis: int = 0) -> list[Array]:
    """The array's slices along an axis."""
    before = (slice(None),) * (axis % array.ndim)
    return [array[(*before, index)] for index in range(array.shape[axis])]


def fold(array: Array, axis: int, pairwise: Callable[[Array, Array], Array], whole: Callable[..., Array]) -> Array:
    """Reduce an axis: with `pairwise` where it is short, else with `whole`."""
    return reduce(pairwise, slices(array, axis)) if array.shape[axis] <= SHORT_AXIS else whole(array, axis=axis)


def add_up(array: Array, axis: int = 0) -> Array:
    """The sum along an axis of a numeric array."""
    return fold(array, axis, add, lambda whole, axis: whole.sum(axis=axis))
