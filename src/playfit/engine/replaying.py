"""Compiled replays of a whole panel, at values of the free parameters that may differ from member to member.

A member is a person, or a person in one treatment. Call these with 64-bit types enabled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from playfit.arrays import Array
from playfit.engine.devices import SLAB, in_slabs
from playfit.engine.players import COMPILER_OPTIONS
from playfit.engine.replay import SMALLEST, Habits, Part, Replay, Track
from playfit.models import Model
from playfit.models.layout import Layout
from playfit.models.wiring import Wiring

_compiled = partial(jax.jit, static_argnums=0, compiler_options=COMPILER_OPTIONS)


class RoleData(NamedTuple):
    model: Model
    track: Track
    member: Array
    """Of each spell."""
    places: Any
    """The row, step, set and spell of each of the role's rows."""
    features: Array | None = None
    """Of an estimated first round, as [feature, cell, action, spell]."""


class Rows(NamedTuple):
    """Of each row of the panel. Rows are in order of member and then of time."""

    action: Array
    real: Array
    """Whether it is a choice, scored or not."""
    scored: Array
    member: Array
    first: Array
    """The member's first row."""


@dataclass(frozen=True)
class Program:
    """What is compiled in. `draws` is of each person's lasting traits, and `width` the most actions."""

    roles: tuple[tuple[Replay, Wiring], ...]
    criterion: str
    draws: int
    width: int


def part_of(replay: Replay, wiring: Wiring, data: RoleData, values: Array) -> Part:
    return _part(replay, wiring, data, values[:, data.member])


def _part(replay: Replay, wiring: Wiring, data: RoleData, own: Array) -> Part:
    """At each spell's `own` values. A feature of the first round that has no coefficient counts in full."""
    first_round = None
    if data.features is not None:
        coefficients = chain((own[place] for place in wiring.coefficients), repeat(1.0))
        scores = sum(feature * coefficient for feature, coefficient in zip(data.features, coefficients, strict=False))
        legal = Layout.of(replay.rules, replay.role).legal[..., None]
        first_round = jax.nn.softmax(jnp.where(legal, scores, -jnp.inf), axis=1)
    return Part(wiring.model(data.model, own), first_round, data.member)


def habits(replay: Replay, wiring: Wiring, data: RoleData, values: Array) -> Habits:
    """Traced once for each model and shape of data."""
    found = _habits.eval_shape(replay, wiring, data, values)  # type: ignore[no-untyped-call]
    return Habits(*(bool(each.size) for each in found))


@partial(jax.jit, static_argnums=(0, 1))
def _habits(replay: Replay, wiring: Wiring, data: RoleData, values: Array) -> list[Array]:
    """The answers as sizes, which JAX's cache of traces then keeps."""
    return [jnp.zeros(int(each)) for each in replay.habits(part_of(replay, wiring, data, values), data.track)]


def criterion(program: Program, data: list[RoleData], values: Array) -> Array:
    """Each member's, for models that draw nothing."""
    return sum(
        jax.ops.segment_sum(
            replay.criterion(program.criterion, part_of(replay, wiring, each, values), each.track),
            each.member,
            values.shape[1],
        )
        for (replay, wiring), each in zip(program.roles, data, strict=True)
    )


@_compiled
def criteria(program: Program, data: list[RoleData], values: Array) -> Array:
    """[set, member] from values [set, free parameter, member], for models that draw nothing."""
    return _for_each(partial(criterion, program, data), values)


@_compiled
def gradients(program: Program, data: list[RoleData], values: Array) -> tuple[Array, Array]:
    """`criteria`, and each member's gradient in their own values [set, free parameter, member]."""

    def of_set(own: Array) -> Array:
        roles = zip(program.roles, data, strict=True)
        return sum(_with_gradient(program.criterion, replay, wiring, each, own) for (replay, wiring), each in roles)

    both = _for_each(of_set, values)
    return both[:, 0], both[:, 1:]


def _with_gradient(name: str, replay: Replay, wiring: Wiring, data: RoleData, values: Array) -> Array:
    """Each member's criterion in one role, and under it their gradient."""

    def of_slab(track: Track, own: Array, member: Array, features: Array | None) -> Array:
        slab = data._replace(track=track._replace(facts=data.track.facts), member=member, features=features)

        def at(own: Array) -> Array:
            return replay.criterion(name, _part(replay, wiring, slab, own), slab.track)

        if len(track.moves) > 1000 and len(member) <= 8:  # carrying slopes forward then beats storing every step
            directions = jnp.broadcast_to(jnp.eye(len(own))[..., None], (len(own), *own.shape))
            found, slopes = jax.vmap(lambda each: jax.jvp(at, (own,), (each,)), out_axes=(None, 0))(directions)
            return jnp.concatenate([found[None], slopes])
        found, pull_back = jax.vjp(at, own)
        return jnp.concatenate([found[None], *pull_back(jnp.ones_like(found))])

    by_spell = in_slabs(of_slab, data.track._replace(facts={}), values[:, data.member], data.member, data.features)
    return jax.ops.segment_sum(by_spell.T, data.member, values.shape[1]).T


def _for_each(function: Callable[[Array], Any], values: Array) -> Any:
    """Of each set of values. Where members are few, several sets share a slab."""
    together = max(size for size in (1, 2, 4, 8, 16) if size == 1 or size * values.shape[-1] <= SLAB)
    return jax.lax.map(function, values, batch_size=together if together > 1 and len(values) % together == 0 else None)


@_compiled
def forecasts(program: Program, data: list[RoleData], rows: Rows, values: Array, key: Array) -> tuple[Array, Array]:
    """Probabilities [row, action], and each member's effective number of draws once all their choices are seen.

    Each draw of traits is weighted by the probability that it gave to the member's earlier choices.
    """

    of_draw = partial(_of_draw, program, data, rows, values, key)

    def add(so_far: tuple[Array, Array], draw: Array) -> tuple[tuple[Array, Array], Array]:
        (mean, log_total), probabilities = so_far, of_draw(draw)
        chosen = jnp.take_along_axis(probabilities, rows.action[:, None], axis=1)[:, 0]
        evidence = jnp.where(rows.real, jnp.log(jnp.maximum(chosen, SMALLEST)), 0.0)
        log_weight = _earlier(evidence, rows)
        log_total = jnp.logaddexp(log_total, log_weight)
        mean = mean + jnp.exp(log_weight - log_total)[:, None] * (probabilities - mean)
        return (mean, log_total), jax.ops.segment_sum(evidence, rows.member, values.shape[1])

    if program.draws == 1:
        return of_draw(0), jnp.ones(values.shape[1])
    empty = jnp.zeros((len(rows.action), program.width)), jnp.full(len(rows.action), -jnp.inf)
    (mean, _), evidence = jax.lax.scan(add, empty, jnp.arange(program.draws))
    return mean, 1 / (jax.nn.softmax(evidence, axis=0) ** 2).sum(0)


@_compiled
def chosen_logs(program: Program, data: list[RoleData], rows: Rows, values: Array, key: Array) -> Array:
    """The logarithm of each row's forecast of the action taken, without underflow where it is a logit's."""

    def add(so_far: Array, draw: Array) -> tuple[Array, None]:
        logs = _of_draw(program, data, rows, values, key, draw, logs=True)
        chosen = jnp.take_along_axis(logs, rows.action[:, None], axis=1)[:, 0]
        log_weight = _earlier(jnp.where(rows.real, jnp.maximum(chosen, -1e6), 0.0), rows) * (program.draws > 1)
        return jnp.logaddexp(so_far, jnp.stack([log_weight + chosen, log_weight])), None

    weighted, weights = jax.lax.scan(add, jnp.full((2, len(rows.action)), -jnp.inf), jnp.arange(program.draws))[0]
    return weighted - weights


def _of_draw(
    program: Program, data: list[RoleData], rows: Rows, values: Array, key: Array, draw: Array, logs: bool = False
) -> Array:
    """Forecasts [row, action] under one draw of everyone's traits."""
    traits, *noise = jax.random.split(jax.random.fold_in(key, draw), 1 + len(data))
    found = jnp.zeros((len(rows.action), program.width))
    for place, ((replay, wiring), each) in enumerate(zip(program.roles, data, strict=True)):
        row, step, sets, spell = each.places
        own = replay.forecasts(part_of(replay, wiring, each, values), each.track, traits, noise[place], logs)
        found = found.at[row, : own.shape[2]].set(own[step, sets, :, spell], unique_indices=True)
    return found


def _earlier(evidence: Array, rows: Rows) -> Array:
    """For each row, the sum over the same member's earlier rows."""
    before = jnp.cumsum(evidence) - evidence
    return before - before[rows.first]
