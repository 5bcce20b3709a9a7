import math
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit import limits
from playfit.arrays import Array, add_up, fold, once
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction, Count, Key
from playfit.models.model import Model
from playfit.models.parameters import parameter
from playfit.models.randomness import uniforms
from playfit.models.sampling.memory import observed
from playfit.models.sampling.powers import exp2, log2
from playfit.models.setting import Feedback, Setting, highest

_MOST_INSTANCES = 200
"""The most distinct payoffs of an action. Each costs a draw of noise and a pass over the past in every round."""
_STRETCH = 3
"""Rounds of the past summed at a time."""
_RUNS = 3
"""Neighbouring actions form at most so many runs, each with the room that it needs, so that little lies empty."""


class Instances(NamedTuple):
    """What people remember of a run of actions. Arrays are [cell, action, instance, person], or hold one for all."""

    outcomes: jax.Array
    """The distinct payoffs met, in order, and then zeros."""
    used: jax.Array
    as_prior: jax.Array
    """The instance that equals the prior, and so takes its place; or -1."""
    history: jax.Array
    """Which instance each round brought, or -1. Rounds are an added first axis."""
    strengths: jax.Array
    """Each instance's sum(age^-decay) in the next round, up to a factor."""


class Ibl(Model):
    """Instance-based learning: take the action whose remembered payoffs, blended by activation, are highest.

    Each distinct payoff of an action has the activation ln sum(age^-decay), over the times it was seen, plus logistic
    noise of scale `noise`. Weights are softmax(activation/(noise sqrt 2)). Every action starts with one payoff of
    `prior`, in the game's unit, at time 0. Forgone payoffs, where shown, count like obtained ones. Gonzalez and Dutt
    (2011), as secondary sources define it.
    """

    start_lasts = False
    uses = "forgone"
    smooth = False
    one_game = True
    decay: float = parameter(5, low=0, high=15)
    noise: float = parameter(1.5, low=0)
    prior: float = parameter(30, unit=1)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        rounds = game.protocol.rounds * game.protocol.matches_per_sequence if game.protocol.rounds else limits.ROUNDS
        counts = np.broadcast_to(game.rules.distinct_payoffs(role, game.scope), game.roles[role].width).clip(max=rounds)
        if counts.max() > _MOST_INSTANCES:
            raise NotApplicable(
                f"model ibl keeps each distinct payoff, and in {game.source} an action may bring more than"
                f" {_MOST_INSTANCES}. Play fewer rounds, or use another model."
            )
        return {f"room {run}": np.zeros(own.max(initial=0)) for run, own in enumerate(np.array_split(counts, _RUNS))}

    def start(self, setting: Setting, key: Key) -> list[Instances]:
        def empty(actions: slice, room: int) -> Instances:
            zero = setting.zeros()[:, actions, None]
            zeros, history = zero.repeat(room, 2), jnp.full((setting.horizon + _STRETCH, *zero.shape), -1, jnp.int32)
            return Instances(zeros, zero, zero - 1, history, zeros)

        return [empty(*run) for run in _runs(setting)]

    def choose(self, state: list[Instances], setting: Setting, key: Key) -> ByAction:
        draws = uniforms(once(key), (1 + max(room for _, room in _runs(setting)), *setting.shape))
        values = [
            self._blended(own, jnp.moveaxis(draws[: 1 + room, :, actions], 0, 2), setting)
            for own, (actions, room) in zip(state, _runs(setting), strict=True)
        ]
        spare = jnp.concatenate([own.outcomes.shape[2] - own.used[:, :, 0] for own in state], 1)
        overflowed = highest(-spare) > 0  # by payoffs that the game cannot give
        setting.note(blended_value=(blended := jnp.concatenate(values, 1)))
        return jnp.where(overflowed, jnp.nan, setting.best(blended))

    def _blended(self, own: Instances, draws: jax.Array, setting: Setting) -> jax.Array:
        """Each action's value. `draws` are uniform numbers: the prior's, and then each instance's."""
        of_prior = once(self._strength(setting.round, setting))
        top = once(log2(jnp.maximum(of_prior, fold(own.strengths, 2, jnp.maximum, jnp.max)[:, :, None])))
        precision = once(0.5**0.5 / jnp.maximum(self.noise, 1e-6))

        def weight(log_strength: jax.Array, draw: jax.Array, exists: jax.Array) -> jax.Array:
            score = (log_strength - top) * precision + log2(once(draw / (1 - draw))) * 0.5**0.5
            return once(exp2(once(score)) * exists)

        first = weight(once(log2(of_prior)), draws[:, :, :1], own.as_prior < 0)[:, :, 0]
        weights = weight(log2(own.strengths), draws[:, :, 1:], own.strengths > 0)
        return once((first * self.prior + add_up(weights * own.outcomes, 2)) / (first + add_up(weights, 2)))

    def learn(self, state: list[Instances], feedback: Feedback, setting: Setting) -> list[Instances]:
        seen, payoffs = (jnp.broadcast_to(each, setting.shape)[:, :, None] for each in observed(feedback, setting))
        runs = zip(state, _runs(setting), strict=True)
        state = [self._noted(own, seen[:, actions], payoffs[:, actions], setting) for own, (actions, _) in runs]
        ages = jnp.maximum(setting.round + 1 - jnp.arange(len(state[0].history) + 1), 1)
        by_time = once(self._strength(ages[:, None], setting))

        def added(own: Instances, sums: jax.Array, first: jax.Array) -> jax.Array:
            number = jnp.arange(sums.shape[2], dtype=jnp.int32)[:, None]
            rounds = [first + each for each in range(_STRETCH)]
            return sums + sum(jnp.where(_row(own.history, t) == number, _row(by_time, t + 1), 0.0) for t in rounds)

        sums = jax.lax.fori_loop(
            0,
            (setting.round - 1) // _STRETCH + 1,
            lambda stretch, sums: [added(*each, stretch * _STRETCH) for each in zip(state, sums, strict=True)],
            [jnp.where(_numbers(own) == own.as_prior, by_time[0], 0.0) for own in state],
        )
        return [own._replace(strengths=each) for own, each in zip(state, sums, strict=True)]

    def _noted(self, own: Instances, seen: jax.Array, payoffs: jax.Array, setting: Setting) -> Instances:
        """The memory with this round's payoffs, of the actions that were `seen`. Its strengths are as they were."""
        number, slack = _numbers(own), setting.slack(abs(payoffs))
        matches = jnp.where(abs(own.outcomes - payoffs) <= slack, number, own.used)
        place = once(jnp.where(seen > 0, fold(matches, 2, jnp.minimum, jnp.min)[:, :, None], -1.0))
        return own._replace(
            outcomes=own.outcomes + jnp.where((number == place) & (place == own.used), payoffs, 0.0),
            used=own.used + (place == own.used),
            as_prior=jnp.maximum(own.as_prior, jnp.where(abs(self.prior - payoffs) <= slack, place, -1.0)),
            history=jax.lax.dynamic_update_index_in_dim(own.history, place.astype(jnp.int32), setting.round - 1, 0),
        )

    def _strength(self, age: Count, setting: Setting) -> jax.Array:
        """age^-decay, up to a factor that keeps it within single precision."""
        return cast(jax.Array, (age / math.sqrt(setting.horizon)) ** -self.decay)


def _runs(setting: Setting) -> Iterator[tuple[slice, int]]:
    """Each run's actions, and how many instances each has room for. Neighbouring runs with equal room are joined."""
    parts = enumerate(np.array_split(range(setting.shape[1]), _RUNS))
    rooms = [len(setting.prepared[f"room {run}"]) for run, actions in parts for _ in actions]
    first = 0
    for room, alike in groupby(rooms):
        yield slice(first, first := first + len(list(alike))), room


def _numbers(own: Instances) -> jax.Array:
    return jnp.arange(own.outcomes.shape[2], dtype=float)[:, None]


def _row(table: jax.Array, index: jax.Array) -> jax.Array:
    """XLA vectorises a sum of rows that are read one by one like this, and not of those that are sliced together."""
    return cast(jax.Array, jax.lax.dynamic_index_in_dim(table, index, keepdims=False, allow_negative_indices=False))
