"""The types of arrays, and array code that runs on NumPy and on JAX alike.

Annotate an array by the library that it belongs to:

- NumPy code takes `Array`.
- JAX code takes `jax.Array`. What a model is given and returns has the types of `models/axes.py`, which name the axes.
- Code that runs on either, as a game's rules do, takes `AnyArray`, and the library as `xp`.
"""

from collections.abc import Callable
from functools import cache, reduce
from operator import add
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import jax

Array: TypeAlias = NDArray[Any]
"""A NumPy array."""

AnyArray: TypeAlias = Any
"""A NumPy array, a JAX array or a number, as the caller decides. No type covers all three, so mypy checks nothing."""

Same = TypeVar("Same", Array, "jax.Array")
"""A NumPy array or a JAX array, in a function that returns the same kind as it is given."""

Namespace: TypeAlias = Any
"""`numpy` or `jax.numpy`."""

SHORT_AXIS = 12
"""Up to this many slices are combined at once, which XLA fuses far better than a reduction or a gather."""


def once(array: Same) -> Same:
    """The array, computed once and stored. Left alone, XLA recomputes a value wherever it is read."""
    if isinstance(array, np.ndarray | np.generic):
        return array
    from jax.lax import optimization_barrier  # here, so that reading a game does not load JAX

    return optimization_barrier(array)  # type: ignore[no-untyped-call, no-any-return]


def slices(array: Same, axis: int = 0) -> list[Same]:
    """The array's slices along an axis."""
    before: tuple[Any, ...] = (slice(None),) * (axis % array.ndim)
    return [array[(*before, index)] for index in range(array.shape[axis])]


def fold(array: Same, axis: int, pairwise: Callable[[Same, Same], Same], whole: Callable[..., Same]) -> Same:
    """Reduce an axis. XLA gets `pairwise` steps, a few slices at a time; NumPy's `whole` takes a long axis at once."""
    if not isinstance(array, np.ndarray):
        return cast(Same, _traced_once(_in_steps)(array, axis, pairwise))
    return reduce(pairwise, slices(array, axis)) if array.shape[axis] <= SHORT_AXIS else whole(array, axis=axis)


@cache
def _traced_once(function: Callable[..., Any]) -> Callable[..., Any]:
    """For each shape of its first argument, and each value of the next two."""
    from jax import jit

    return jit(function, static_argnums=(1, 2))


def _in_steps(array: Same, axis: int, pairwise: Callable[[Same, Same], Same]) -> Same:
    if (length := array.shape[axis]) <= SHORT_AXIS:
        return reduce(pairwise, slices(array, axis))
    count = next((n for n in range(SHORT_AXIS, 3, -1) if length % n == 0), 8)  # equal parts if possible, and not few
    step = length // count
    before: tuple[Any, ...] = (slice(None),) * (axis % array.ndim)
    parts = [array[(*before, slice(index * step, (index + 1) * step))] for index in range(count)]
    rest = slices(array[(*before, slice(count * step, None))], axis)
    return once(reduce(pairwise, rest, _in_steps(once(reduce(pairwise, parts)), axis, pairwise)))


def add_up(array: Same, axis: int = 0) -> Same:
    """The sum along an axis of an array of numbers, not of booleans."""
    return fold(array, axis, add, lambda whole, axis: whole.sum(axis=axis))


def pick(table: AnyArray, index: AnyArray, xp: Namespace) -> AnyArray:
    """`table[..., index]`, unchecked. A short table is read by comparisons, since XLA gathers number by number."""
    table = xp.asarray(table)
    if xp is np:
        return table[..., index]
    if table.shape[-1] > SHORT_AXIS:
        return once(table.at[..., once(index)].get(mode="promise_in_bounds", wrap_negative_indices=False))
    entries = [entry.reshape(*entry.shape, *[1] * index.ndim) for entry in slices(table, -1)]
    found = xp.broadcast_to(entries[0], (*table.shape[:-1], *index.shape))
    for place, entry in enumerate(entries[1:], 1):
        found = xp.where(index == place, entry, found)
    return found


def sum_by(values: AnyArray, index: AnyArray, count: int, xp: Namespace) -> AnyArray:
    """For each number below `count`, the sum of the `values` along the first axis whose `index` it is."""
    sums = xp.zeros((count, *values.shape[1:]), values.dtype)
    if xp is not np:
        return sums.at[index].add(values)
    np.add.at(sums, index, values)
    return sums


def loop(count: int, step: Callable[[AnyArray, AnyArray], AnyArray], start: AnyArray, compiled: bool) -> AnyArray:
    """Apply `step(number, so_far)` for each number below `count`: in Python, or as one `compiled` loop of JAX."""
    if not compiled:
        return reduce(lambda so_far, number: step(number, so_far), range(count), start)
    from jax.lax import fori_loop

    return fori_loop(0, count, step, start)


def changes(*keys: Array) -> Array:
    """Whether each row differs from the one before it in any key. The first row does."""
    changed = np.arange(len(keys[0])) == 0
    for key in keys:
        changed[1:] |= key[1:] != key[:-1]
    return np.asarray(changed)


def run_starts(starts: Array) -> Array:
    """For each row, the latest row up to it at which `starts` holds."""
    return np.maximum.accumulate(np.where(starts, np.arange(len(starts)), 0))


def held(array: Same) -> Same:
    """The array as a constant, through which no gradient passes."""
    if isinstance(array, np.ndarray | np.generic):
        return array
    from jax.lax import stop_gradient

    return stop_gradient(array)
