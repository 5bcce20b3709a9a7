"""Compiled replays of a whole panel, at values of the free parameters that may differ from subject to subject.

A subject is a person, or a person in one treatment. Call these `on_cpu`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from itertools import chain, repeat
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import AnyArray, Array
from playfit.engine.devices import BLOCK, in_blocks
from playfit.engine.person_types import count_types, log_shares, mixed, scan_types, shares_of
from playfit.engine.replay import SMALLEST, ModelProperties, Part, Replay, ReplayData
from playfit.models import Model
from playfit.models.axes import Count, Key
from playfit.models.layout import Layout
from playfit.models.positions import Positions
from playfit.runtime.xla import kernel

IN_CACHE = 50_000
"""About how many steps x options x learning sequences keep a replay's data in a core's cache."""


def _compiled(is_brief: Callable[..., bool]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a function a `kernel`, which is brief where that is true of its arguments."""
    return lambda function: wraps(function)(lambda *given: kernel(function, is_brief(*given))(*given))


_for_searches = _compiled(lambda program, _, values: program.is_small and len(values) == 1)
_for_reports = _compiled(lambda program, *_: program.reports_seldom)


class RoleData(NamedTuple):
    model: Model
    replay_data: ReplayData
    subject: AnyArray
    """The subject of each learning sequence."""
    places: Any
    """The row, step, set and learning sequence of each of the role's rows."""
    features: AnyArray | None = None
    """The features of an estimated first round, as [feature, layer, cell, action, learning sequence]."""
    teaches: AnyArray | None = None
    """Whether the model learns from each row's round."""


class Rows(NamedTuple):
    """Arrays with an entry for each row of the panel, in order of subject and then of time."""

    action: AnyArray
    real: AnyArray
    """Whether it is a choice, scored or not."""
    scored: AnyArray
    subject: AnyArray
    first: AnyArray
    """The subject's first row."""


@dataclass(frozen=True)
class Program:
    """The fixed shape of a replay. One call takes so many `draws` of traits, and `width` is the most actions."""

    roles: tuple[tuple[Replay, Positions], ...]
    criterion: str
    draws: int
    width: int
    is_small: bool = False
    reports_seldom: bool = False
    """Whether a search at single points, and making forecasts, take less time than optimising their code would."""

    def __hash__(self) -> int:
        """Quick, since it is taken at every replay."""
        return hash((self.criterion, self.draws, self.width, *(positions for _, positions in self.roles)))


def part_of(replay: Replay, positions: Positions, data: RoleData, values: jax.Array) -> Part:
    return _part(replay, positions, data, values[:, data.subject])


def _part(replay: Replay, positions: Positions, data: RoleData, own: jax.Array) -> Part:
    """The model and first round at each sequence's `own` values. A feature without a coefficient has weight 1."""
    first_round = first_choice = None
    if data.features is not None:
        coefficients = chain((own[place] for place in positions.coefficients), repeat(1.0))
        scores: Any = sum(feature * weight for feature, weight in zip(data.features, coefficients, strict=False))
        legal = Layout.of(replay.rules, replay.role).legal[..., None]
        first_round, first_choice = jax.nn.softmax(jnp.where(legal, scores[0], -jnp.inf), axis=1), scores[-1]
    traits = own[len(own) - replay.traits :] if replay.traits else None
    return Part(positions.model(data.model, own), first_round, data.subject, traits, first_choice)


def properties(replay: Replay, positions: Positions, data: RoleData, values: Array) -> list[ModelProperties]:
    """Which of its inputs each type of the model uses. It is traced once for each model and shape of data."""
    found = _properties.eval_shape(replay, positions, data, values)  # type: ignore[no-untyped-call]
    return [
        ModelProperties._make([traits.size, *(bool(each.size) for each in uses), tuple(requested)])
        for (traits, *uses), requested in found
    ]


@partial(jax.jit, static_argnums=(0, 1))
def _properties(replay: Replay, positions: Positions, data: RoleData, values: jax.Array) -> list[tuple[Any, Any]]:
    """The properties as the sizes and names of arrays, so that JAX's cache of traces remembers them."""
    types = range(1 if data.model.types_alike else len(data.model.type_shares))
    parts = [part_of(replay, positions, data._replace(model=data.model.of_type(index)), values) for index in types]
    found = (replay.properties(part, data.replay_data) for part in parts)
    return [([jnp.zeros(int(each)) for each in own], dict.fromkeys(requested, 0)) for *own, requested in found]


@_compiled(lambda *_: True)
def worked_out(role: tuple[Replay, Positions], data: RoleData, values: jax.Array) -> dict[str, jax.Array]:
    """What any type of the model works out from the data alone, for the `worked_out` of its replay data."""
    found: dict[str, jax.Array] = {}
    for index in range(1 if data.model.types_alike else len(data.model.type_shares)):
        part = part_of(*role, data._replace(model=data.model.of_type(index)), values)
        found |= role[0].worked_out(part, data.replay_data)
    return found


@_compiled(lambda role, *_: not role[0].samples)
def inner_values(role: tuple[Replay, Positions], data: RoleData, values: jax.Array, key: Key) -> tuple[Any, ...]:
    """Each subject's own parameters, and then their `Replay.inner_values`, for a model with one type."""
    part = part_of(*role, data, values)
    own = {name: values[place, data.subject][None] for name, place in role[1].parameters}
    return own, *role[0].inner_values(part, data.replay_data, key)


def exact_criteria(program: Program, data: list[RoleData], values: jax.Array) -> jax.Array:
    """Each subject's criterion, such as their log-likelihood, at sets of values [set, free parameter, subject]."""

    def of_type(data: list[RoleData]) -> jax.Array:
        roles = zip(program.roles, data, strict=True)
        return cast(jax.Array, sum(_at_each_set(program.criterion, *role, each, values) for role, each in roles))

    if not _is_mixture(data):
        return of_type(data)
    return jax.vmap(lambda each, own: mixed(each, _shares(program, data, own)), (1, 0))(_by_type(of_type, data), values)


criteria = _for_searches(exact_criteria)


def _at_each_set(name: str, replay: Replay, positions: Positions, data: RoleData, values: jax.Array) -> jax.Array:
    """Each subject's criterion in one role, as [set, subject]. All sets take a block of data while it is in cache."""

    def of_block(criterion: Callable[[jax.Array], jax.Array], sets: jax.Array, steps: int) -> jax.Array:
        # Listed samples make many small steps, and much of their work is the same at every set.
        return cast(jax.Array, _for_each(criterion, sets, 4 * BLOCK if replay.kinds_of_round else BLOCK))

    most = _block(data) if len(values) > 1 else len(data.subject)
    return _by_subject(of_block, name, replay, positions, data, values, most)


def _by_subject(
    function: Callable[..., jax.Array],
    name: str,
    replay: Replay,
    positions: Positions,
    data: RoleData,
    values: jax.Array,
    most: int,
) -> jax.Array:
    """Sums by subject of what a function makes of blocks of at `most` so many learning sequences.

    It gets the block's criterion as a function of its sequences' own values, those values, and the number of steps.
    """

    def of_block(replay_data: ReplayData, own: jax.Array, subject: jax.Array, features: jax.Array | None) -> jax.Array:
        replay_data = replay_data._replace(facts=data.replay_data.facts)
        block = data._replace(replay_data=replay_data, subject=subject, features=features)
        return function(
            lambda own: replay.criterion(name, _part(replay, positions, block, own), replay_data),
            own,
            len(replay_data.moves),
        )

    by_sequence = data.replay_data._replace(facts={}), values[..., data.subject], data.subject, data.features
    return jax.ops.segment_sum(in_blocks(of_block, *by_sequence, most=most).T, data.subject, values.shape[-1]).T


@_for_searches
def gradients(program: Program, data: list[RoleData], values: jax.Array) -> tuple[jax.Array, jax.Array]:
    """`criteria`, and each subject's gradient in their own values [set, free parameter, subject]."""

    def of_type(own: jax.Array, data: list[RoleData]) -> jax.Array:
        roles = zip(program.roles, data, strict=True)
        return cast(jax.Array, sum(_with_gradient(program.criterion, *role, each, own) for role, each in roles))

    def of_set(own: jax.Array) -> jax.Array:
        if not _is_mixture(data):
            return of_type(own, data)
        by_type = _by_type(partial(of_type, own), data)
        whole, pull_back = jax.vjp(lambda each, at: mixed(each, _shares(program, data, at)), by_type[:, 0], own)
        posterior, by_shares = pull_back(jnp.ones_like(whole))
        by_models = jnp.where(posterior[:, None] > 0, posterior[:, None] * by_type[:, 1:], 0.0).sum(0)
        return jnp.concatenate([whole[None], by_models + by_shares])

    both = _for_each(of_set, values)
    return both[:, 0], both[:, 1:]


def _with_gradient(name: str, replay: Replay, positions: Positions, data: RoleData, values: jax.Array) -> jax.Array:
    """Each subject's criterion in one role, and under it their gradient."""

    def of_block(at: Callable[[jax.Array], jax.Array], own: jax.Array, steps: int) -> jax.Array:
        if steps > 1000 and own.shape[-1] <= 8:  # carrying gradients forward then beats storing every step
            directions = jnp.broadcast_to(jnp.eye(len(own))[..., None], (len(own), *own.shape))
            found, gradients = jax.vmap(lambda each: jax.jvp(at, (own,), (each,)), out_axes=(None, 0))(directions)
            return jnp.concatenate([found[None], gradients])
        found, pull_back = jax.vjp(at, own)
        return jnp.concatenate([found[None], *pull_back(jnp.ones_like(found))])

    return _by_subject(of_block, name, replay, positions, data, values, _block(data))


def _block(data: RoleData) -> int:
    """How many learning sequences to take at a time, so that their data stay in cache."""
    return int(np.clip(IN_CACHE // math.prod(data.replay_data.moves.shape[:-1]), 64, BLOCK))


def _for_each(function: Callable[[jax.Array], Any], values: jax.Array, most: int = BLOCK) -> Any:
    """Apply a function to each set of values, with as many sets at once as fill at `most` so many columns."""
    together = max(size for size in (1, 2, 4, 8, 16) if size == 1 or size * values.shape[-1] <= most)
    return jax.lax.map(function, values, batch_size=together if together > 1 and len(values) % together == 0 else None)


class Nodes(NamedTuple):
    """Draws of everyone's traits: uniform `numbers` [draw, trait, subject] with `log_weights` [draw, subject]."""

    numbers: AnyArray
    log_weights: AnyArray


@_for_reports
def forecasts(
    program: Program, data: list[RoleData], rows: Rows, values: jax.Array, key: Key, nodes: Nodes
) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Probabilities [row, action], the log of the weight behind each row's, and the log weights [type, draw, subject]
    once all of a subject's choices are seen.

    Each type, and each draw of traits, is weighted by the probability that it gave to the subject's earlier choices.
    """

    def add(so_far: Any, typed: list[RoleData], prior: jax.Array, draw: jax.Array) -> tuple[Any, jax.Array]:
        (mean, log_total), probabilities = so_far, _of_draw(program, typed, rows, values, key, nodes, draw)
        chosen = jnp.take_along_axis(probabilities, rows.action[:, None], axis=1)[:, 0]
        evidence = jnp.where(rows.real, jnp.log(jnp.maximum(chosen, SMALLEST)), 0.0)
        log_weight = prior[rows.subject] + _earlier(evidence, rows)
        log_total = jnp.logaddexp(log_total, log_weight)
        mean = mean + jnp.exp(log_weight - log_total)[:, None] * (probabilities - mean)
        return (mean, log_total), prior + jax.ops.segment_sum(evidence, rows.subject, values.shape[1])

    if program.draws == 1 and not _is_mixture(data) and not nodes.numbers.size:
        found = _of_draw(program, data, rows, values, key, nodes, 0)
        return found, jnp.zeros(len(found)), jnp.zeros((1, 1, values.shape[1]))
    empty = jnp.zeros((len(rows.action), program.width)), jnp.full(len(rows.action), -jnp.inf)
    (mean, log_total), evidence = _scan_draws(add, empty, program, data, values, nodes)
    return mean, log_total, evidence


@_for_reports
def chosen_logs(
    program: Program, data: list[RoleData], rows: Rows, values: jax.Array, key: Key, nodes: Nodes
) -> jax.Array:
    """Logarithms [2, row] whose difference is that of the forecast of the action taken, without underflow where that
    is a logit's: of the weighted sum over types and draws, and of the weights' sum."""

    def add(so_far: jax.Array, typed: list[RoleData], prior: jax.Array, draw: jax.Array) -> tuple[jax.Array, None]:
        logs = _of_draw(program, typed, rows, values, key, nodes, draw, logs=True)
        chosen = jnp.take_along_axis(logs, rows.action[:, None], axis=1)[:, 0]
        log_weight = prior[rows.subject]
        if program.draws > 1 or _is_mixture(data):
            log_weight += _earlier(jnp.where(rows.real, jnp.maximum(chosen, -1e6), 0.0), rows)
        return jnp.logaddexp(so_far, jnp.stack([log_weight + chosen, log_weight])), None

    return cast(jax.Array, _scan_draws(add, jnp.full((2, len(rows.action)), -jnp.inf), program, data, values, nodes)[0])


def _is_mixture(data: list[RoleData]) -> bool:
    return count_types([each.model for each in data]) > 1


def _shares(program: Program, data: list[RoleData], values: jax.Array) -> jax.Array:
    """The share of each type at each subject's values, as [type, subject]."""
    models = [positions.model(each.model, values) for (_, positions), each in zip(program.roles, data, strict=True)]
    return shares_of(models, [each.subject for each in data], values.shape[1])


def _with_models(data: list[RoleData], models: list[Model]) -> list[RoleData]:
    return [each._replace(model=model) for each, model in zip(data, models, strict=True)]


def _by_type(function: Callable[[list[RoleData]], jax.Array], data: list[RoleData]) -> jax.Array:
    """The function's results for each type, stacked."""
    return cast(
        jax.Array,
        scan_types(lambda _, own, __: ((), function(_with_models(data, own))), (), [e.model for e in data])[1],
    )


def _scan_draws(
    add: Callable[..., Any], empty: Any, program: Program, data: list[RoleData], values: jax.Array, nodes: Nodes
) -> Any:
    """Scan over every draw of traits of every type. `add` also gets the type's data and log weight by subject."""
    priors = log_shares(_shares(program, data, values))

    def of_type(so_far: Any, models: list[Model], index: Count) -> Any:
        typed = _with_models(data, models)
        return jax.lax.scan(
            lambda c, draw: add(c, typed, priors[index] + nodes.log_weights[draw], draw),
            so_far,
            jnp.arange(program.draws),
        )

    return scan_types(of_type, empty, [each.model for each in data])


def _of_draw(
    program: Program,
    data: list[RoleData],
    rows: Rows,
    values: jax.Array,
    key: Key,
    nodes: Nodes,
    draw: Count,
    logs: bool = False,
) -> jax.Array:
    """Forecasts [row, action] under one draw of everyone's traits."""
    traits, *noise = jax.random.split(jax.random.fold_in(key, draw), 1 + len(data))
    found, values = jnp.zeros((len(rows.action), program.width)), jnp.concatenate([values, nodes.numbers[draw]])
    for place, ((replay, positions), each) in enumerate(zip(program.roles, data, strict=True)):
        row, step, sets, sequence = each.places
        own = replay.forecasts(part_of(replay, positions, each, values), each.replay_data, traits, noise[place], logs)
        found = found.at[row, : own.shape[2]].set(own[step, sets, :, sequence], unique_indices=True)
    return found


def _earlier(evidence: jax.Array, rows: Rows) -> jax.Array:
    """For each row, the sum over the same subject's earlier rows."""
    before = jnp.cumsum(evidence) - evidence
    return before - before[rows.first]
