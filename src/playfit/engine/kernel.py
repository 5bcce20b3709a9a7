"""The compiled loop of a simulation: one batch of pools, played from first round to last.

A role's people are laid out flat as [seat in the role, group in the pool, pool], so pools are the fastest axis and
every sum over a group or a pool is a few additions of contiguous slices. A step chooses, plays and learns. Its draws
are stored with `once`: otherwise XLA recomputes a choice inside every fusion that reads it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import AnyArray, once
from playfit.engine.plan import Plan
from playfit.engine.players import Players
from playfit.engine.rounds import (
    chance_from,
    choices_from,
    example_choices,
    first_carried,
    obtained,
    play_round,
    revealed,
)
from playfit.engine.sampling import shuffle, to_people, to_seats
from playfit.games.rules import Moment, Outcome
from playfit.models import Feedback, Model
from playfit.models.axes import ByPerson, Count, Key
from playfit.models.model import State


class Inputs(NamedTuple):
    """All that varies between conditions and between values of the models' parameters."""

    models: tuple[Model, ...]
    prepared: tuple[dict[str, AnyArray], ...]
    constants: dict[str, Any]
    match_length: AnyArray
    signals: dict[str, AnyArray]


class Move(NamedTuple):
    """A round as drawn. `match` and `round` count from 0; they are by pool where matches have random lengths.

    `choices` and `chance` are as `play_round` takes them.
    """

    match: jax.Array
    round: jax.Array
    choices: list[jax.Array]
    seats: list[jax.Array | None]
    chance: jax.Array


class Round(NamedTuple):
    """A round as played, for a `Recorder`. `outcomes` are by seat; the rest is by person."""

    step: jax.Array
    playing: jax.Array
    move: Move
    outcomes: Sequence[Outcome]
    feedback: list[Feedback]
    choices: list[jax.Array]
    before: list[jax.Array]
    """The choices of this round, and of the round before."""
    carried: list[jax.Array]
    """What each role carries into the next round, if the game has any such thing."""


class Recorder(Protocol):
    """Keeps what a caller wants of play. It is hashable, and compiled in."""

    @property
    def plan(self) -> Plan: ...

    def start(self, example: Round) -> Any: ...

    def record(self, kept: Any, played: Round) -> Any: ...

    def finish(self, kept: Any) -> Any: ...


def play_batch(recorder: Recorder, inputs: Inputs, key: Key) -> Any:
    """What the recorder keeps of one batch. Trace it with 64-bit types enabled."""
    plan = recorder.plan
    traits_key, shared_draw_key, play_key = once(jax.random.split(once(key), 3))  # stored keys compile faster
    shared_draw = jax.random.uniform(shared_draw_key, (plan.pools,), jnp.float32)
    players = [_players(plan, inputs, role, shared_draw) for role in range(len(plan.rules.roles))]
    carried = [
        first_carried(plan.rules, jax.random.fold_in(shared_draw_key, role), each.setting.people)
        for role, each in enumerate(players)
        if plan.rules.carried
    ]
    batch = _Batch(plan, inputs, players, play_key, carried)
    example = batch.example()
    fresh = [
        each.start(once(jax.random.fold_in(traits_key, role)), example.feedback[role])
        for role, each in enumerate(batch.players_at(*batch.advance(None, play_key)))
    ]
    sequence = partial(batch.sequence, fresh, example, recorder)
    return recorder.finish(jax.lax.fori_loop(np.int32(0), np.int32(plan.sequences), sequence, recorder.start(example)))


def _players(plan: Plan, inputs: Inputs, role: int, shared_draw: jax.Array) -> Players:
    count = plan.rules.roles[role].count
    return Players.of(
        inputs.models[role],
        plan.rules,
        role,
        first_round=None,
        double=False,
        feedback=inputs.models[role].feedback_in(plan.rules, plan.protocol),
        people=count * plan.groups,
        horizon=plan.horizon,
        rounds=inputs.match_length * plan.protocol.matches_per_sequence,
        prepared=inputs.prepared[role],
        signals=inputs.signals,
        seat=jnp.repeat(jnp.arange(count, dtype=jnp.int32), plan.groups),
        shared_draw=jnp.tile(shared_draw, count * plan.protocol.groups_per_pool),
    )


@dataclass(frozen=True)
class _Batch:
    plan: Plan
    inputs: Inputs
    players: list[Players]
    key: Key
    carried: list[jax.Array]

    def sequence(self, fresh: list[State], example: Round, recorder: Recorder, number: jax.Array, kept: Any) -> Any:
        """Play from a fresh state until every pool has finished the learning sequence's matches."""
        plan, matches = self.plan, self.plan.protocol.matches_per_sequence
        key, end = once(jax.random.fold_in(self.key, number)), (number + 1) * matches

        def step(carry: tuple[Any, ...]) -> tuple[Any, ...]:
            t, match, round, seats, states, before, carried, kept = carry
            move = self._draw(self._keys(key, t), t, match, round, states, seats)
            match, round = self.advance(move, self._keys(key, t + 1)[0, -1])
            played = self._play(number * plan.horizon + t, move.match < end, move, before, carried, round == 0)
            learners = zip(self.players_at(move.match, move.round), states, played.feedback, strict=True)
            states = [players.learn(state, feedback, t + 1) for players, state, feedback in learners]
            kept = recorder.record(kept, played)
            return t + 1, match, round, move.seats, states, played.choices, played.carried, kept

        match, round = self.advance(None, key)
        seats = [jax.eval_shape(partial(self._seats, role), key, round, None) for role in range(len(fresh))]
        seats, before = jax.tree.map(jnp.zeros_like, (seats, example.choices))
        carry = (np.int32(0), match + number * matches, round, seats, fresh, before, self.carried, kept)
        return jax.lax.while_loop(lambda c: (c[0] < plan.horizon) & (c[1] < end).any(), step, carry)[-1]

    def example(self) -> Round:
        """A round with the shapes of a real one."""
        zero = jnp.int32(0)
        choices = list(map(example_choices, self.players))
        move = Move(zero, zero, choices, [None] * len(choices), self._chance(self.key))
        played = self._play(zero, zero == 0, move, [], self.carried, False)
        return played._replace(before=played.choices)

    def players_at(self, match: jax.Array, round: jax.Array) -> list[Players]:
        """Each role's people in a round of a match, both counted from 0."""
        match = match % self.plan.protocol.matches_per_sequence
        return [
            each.told(match=_by_person(match + 1, each), round_in_match=_by_person(round + 1, each))
            for each in self.players
        ]

    def _keys(self, key: Key, t: Count) -> jax.Array:
        """A round's random keys: a column for each role, and a last one for chance and the match's end."""
        return once(jax.random.split(jax.random.fold_in(key, t), (3, len(self.players) + 1)))

    def _draw(
        self, keys: Key, t: Count, match: jax.Array, round: jax.Array, states: list[State], last: list[Any]
    ) -> Move:
        choices, seats = [], []
        for role, (players, state) in enumerate(zip(self.players_at(match, round), states, strict=True)):
            choices.append(
                choices_from(self.plan.rules, role, players.choice(state, keys[0, role], t + 1), keys[1, role])
            )
            seats.append(self._seats(role, keys[2, role], round, last[role]))
        return Move(match, round, *jax.tree.map(once, (choices, seats, self._chance(keys[1, -1]))))

    def _chance(self, key: Key) -> jax.Array:
        return chance_from(self.plan.rules, self.inputs.constants, key, self.plan.groups)

    def advance(self, last: Move | None, key: Key) -> tuple[jax.Array, jax.Array]:
        """The match and the round that follow the `last` move, or else the first."""
        rounds = self.plan.protocol.rounds
        if last is None:
            return (jnp.zeros(() if rounds else self.plan.pools, jnp.int32),) * 2
        ends = (
            last.round + 1 == rounds
            if rounds
            else jax.random.uniform(key, last.round.shape) * self.inputs.match_length < 1
        )
        return last.match + ends, jnp.where(ends, 0, last.round + 1)

    def _seats(self, role: int, key: Key, round: jax.Array, last: jax.Array | None) -> jax.Array | None:
        protocol = self.plan.protocol
        if protocol.groups_per_pool == 1 or self.players[role].model.keeps_seat:
            return None
        drawn = shuffle(key, self.plan.rules.roles[role].count * protocol.groups_per_pool, self.plan.pools)
        return drawn if last is None or protocol.matching != "fixed" else jnp.where(round == 0, drawn, last)

    def _play(
        self,
        step: jax.Array,
        playing: jax.Array,
        move: Move,
        before: list[jax.Array],
        carried: list[jax.Array],
        match_ends: ByPerson | bool,
    ) -> Round:
        rules, choices = self.plan.rules, move.choices
        match, round = (jnp.tile(each, self.plan.protocol.groups_per_pool) if each.ndim else each for each in move[:2])
        moment = Moment(match, round, jnp.concatenate(self._seated(carried, move), axis=1) if carried else None)
        outcomes, following = play_round(rules, self.inputs.constants, self._seated(choices, move), move.chance, moment)
        if carried:
            by_role = jnp.split(following, np.cumsum([role.count for role in rules.roles])[:-1], axis=1)
            carried = list(map(_to_people, by_role, move.seats))
        if not rules.draw_ahead:
            choices = [_to_people(each.played[None], seats) for each, seats in zip(outcomes, move.seats, strict=True)]
        feedback = [_feedback(*role, match_ends) for role in zip(self.players, outcomes, move.seats, strict=True)]
        return Round(step, playing, move, outcomes, feedback, choices, before, carried)

    def _seated(self, by_person: list[Any], move: Move) -> list[Any]:
        """Each role's arrays [..., person] as [..., seat, group]."""

        def seated(seats: jax.Array | None, part: jax.Array) -> jax.Array:
            return to_seats(part, seats).reshape(*part.shape[:-1], -1, self.plan.groups)

        return [jax.tree.map(partial(seated, seats), own) for own, seats in zip(by_person, move.seats, strict=True)]


def _to_people(by_seat: jax.Array, seats: jax.Array | None) -> jax.Array:
    """An array [..., seat, group] as [..., person]."""
    return to_people(by_seat.reshape(*by_seat.shape[:-2], by_seat.shape[-2] * by_seat.shape[-1]), seats)


def _by_person(by_pool: AnyArray, players: Players) -> AnyArray:
    """A value for each pool as one for each person. One that all pools share stays one value."""
    return jnp.tile(by_pool, players.setting.people // len(by_pool)) if np.ndim(by_pool) else by_pool


def _feedback(players: Players, outcome: Outcome, seats: jax.Array | None, match_ends: ByPerson | bool) -> Feedback:
    by_person = partial(_to_people, seats=seats)

    def stored(part: jax.Array) -> jax.Array:
        """Payoffs are stored before they are flattened, or XLA would unflatten every index to work them out."""
        return by_person(once(part.astype(jnp.float32)))

    def on_request(name: str) -> Any:
        with jax.enable_x64(True):  # a model asks in its own single precision
            return jax.tree.map(stored, outcome.apart().revealed(name))

    rules, moves = players.setting.rules, by_person(outcome.moves.astype(jnp.float32))
    parts = {
        # XLA copies payoffs once less if they have their cell's axis
        name: stored(part[None])[0]
        if name in ("forgone", "expected") and part.ndim == 3
        else jax.tree.map(stored, part)
        for name, part in revealed(rules, outcome, players.setting.feedback, on_request=False).items()
    }
    payoff = obtained(rules, moves, stored(outcome.payoff), parts)
    return players.on_request(players.feedback(moves, payoff, parts, _by_person(match_ends, players)), on_request)
