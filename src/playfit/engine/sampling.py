"""Random draws inside the engine: actions, chance and seats."""

import jax
import jax.numpy as jnp

from playfit.arrays import SHORT_AXIS, add_up, fold, once, slices
from playfit.models.axes import Key
from playfit.models.randomness import words

INVALID = -1
"""The action drawn from numbers that are not probabilities. The run is refused when one turns up."""
_PAIRWISE = 48
"""Up to this many people, ranking them by comparing every pair is faster than XLA's sort."""


def draw(probabilities: jax.Array, uniform: jax.Array) -> jax.Array:
    """An index along the first axis for each uniform number. One of probability 0 is never drawn."""
    if len(probabilities) <= SHORT_AXIS:
        cumulative = [probabilities[0]]
        for part in slices(probabilities)[1:]:
            cumulative.append(cumulative[-1] + part)
        whole = cumulative.pop()
        index = sum(((uniform * whole >= edge).astype(jnp.int32) for edge in cumulative), jnp.int32(0))
    else:
        edges = jax.lax.scan(lambda run, part: (run + part,) * 2, jnp.zeros_like(probabilities[0]), probabilities)[1]
        whole = edges[-1]
        index = (uniform * whole >= edges[:-1]).sum(0, dtype=jnp.int32)
    valid = (abs(whole - 1) < 1e-3) & (fold(probabilities, 0, jnp.minimum, jnp.min) > -1e-6)
    return jnp.broadcast_to(jnp.where(valid, index, jnp.int32(INVALID)), uniform.shape)


def fine_uniforms(key: Key, shape: tuple[int, ...]) -> jax.Array:
    """Uniform numbers in double precision, for chance draws whose probabilities may be tiny."""
    return (once((words(key, shape) >> 1).astype(jnp.int32)).astype(jnp.float64) + 0.5) * 2.0**-31


def shuffle(key: Key, people: int, pools: int) -> jax.Array:
    """A random seat for each person of each pool, as [person, pool]."""
    person = jnp.arange(people, dtype=jnp.uint32)[:, None]
    if people > _PAIRWISE:
        return jax.random.permutation(key, jnp.tile(person.astype(jnp.int32), pools), independent=True)
    draws = once(words(key, (people, pools)))
    return add_up((draws[:, None] < draws).astype(jnp.int32)).astype(jnp.int32)


def _places(seats: jax.Array) -> jax.Array:
    return (seats * seats.shape[1] + jnp.arange(seats.shape[1], dtype=jnp.int32)).ravel()


def to_seats(by_person: jax.Array, seats: jax.Array | None) -> jax.Array:
    """Reorder the last axis from people to the seats that they take."""
    if seats is None:
        return by_person
    return (
        jnp.zeros_like(by_person).at[..., _places(seats)].set(by_person, mode="promise_in_bounds", unique_indices=True)
    )


def to_people(by_seat: jax.Array, seats: jax.Array | None) -> jax.Array:
    """Reorder the last axis from seats to the people who take them."""
    return by_seat if seats is None else by_seat.at[..., _places(seats)].get(mode="promise_in_bounds")
