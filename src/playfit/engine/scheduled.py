"""The compiled loop that plays a given schedule. It serves the designs that the faster kernel cannot play.

Each learning sequence keeps its own clock, and each group its own condition, so models are mapped over sequences and
rules over groups. What they take for their axis of people, or of groups, are independent `copies` of the schedule.
A role's seats in a step are flat, as [seat in the role, group].
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import once
from playfit.engine.kernel import Inputs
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
from playfit.engine.sampling import INVALID
from playfit.engine.schedule import NOBODY, Clocks, Schedule, Timetable
from playfit.engine.simulation import inputs_of
from playfit.errors import NotApplicable
from playfit.games import Game, Rules
from playfit.games.feedback import FEEDBACK, KINDS, FeedbackLevel, includes
from playfit.games.responses import seen_and_chosen
from playfit.games.rules import Moment, Outcome
from playfit.models import Feedback, Model
from playfit.models.axes import Key
from playfit.models.model import State
from playfit.models.randomness import uniforms
from playfit.models.user_files import blaming_files
from playfit.runtime.xla import kernel, on_cpu

BRIEF = 500_000
"""With fewer choice probabilities than this, optimising a schedule's code tends to take longer than playing it."""


@dataclass(frozen=True)
class SchedulePlan:
    """All that is compiled in."""

    rules: Rules
    feedback: tuple[tuple[FeedbackLevel, ...], ...]
    """For each role, the level that its model is given in each condition, or one level for all."""
    people: int
    horizon: int
    """The most rounds in a learning sequence."""
    copies: int
    tallies: int
    """How many sets of sums are kept. With none, every round is kept instead."""
    both_endings: bool
    """Whether a round without feedback may come between the last round learned from and the end of its match.

    As in replay, that round then ends its match only for choices in later matches, so it is learned both ways.
    """
    mixes_conditions: bool = False
    """Whether members of a group may differ in their condition. The round is then worked out in each one's."""
    responses: FeedbackLevel | None = None
    """The game's own level, if what was `seen_and_chosen` in every round is kept beside the sums."""


class Played(NamedTuple):
    """What is kept of a schedule's play."""

    sums: Any
    """[tally, 2, statistic, copy]: each statistic's sum and its number of cases, role by role."""
    rounds: Any
    """For each role, the columns of a file as arrays [step, seat and group, copy]. Responses have targets too."""
    invalid: Any
    """Whether some model gave numbers that were no probabilities."""


class _Seats(NamedTuple):
    schedule: Schedule
    clocks: Clocks
    seat: jax.Array
    """Among the group's seats of this role."""


class _Seen(NamedTuple):
    """A round as a role's people met it, in arrays [seat, ..., copy]."""

    moves: jax.Array
    payoff: jax.Array
    revealed: dict[str, Any]
    played: jax.Array
    statistics: jax.Array
    columns: dict[Any, jax.Array]


class _Memory(NamedTuple):
    """What a role's learning sequences hold between steps. Sequences are the first axis."""

    states: State
    last_played: jax.Array


def schedule_inputs(models: Sequence[Model], games: Sequence[Game], *, games_change: bool = False) -> Inputs:
    """The arguments for games with the same rules, with games as the first axis of all but the models.

    `match_length` is here that of a whole learning sequence. `games_change` says whether a sequence meets several.
    """
    for model in (model for model in models if model.one_game and games_change):
        raise NotApplicable(
            f"model {model.name} learns about one game, and here the game's parameters change while learning carries"
            " on. Use another model."
        )
    inputs = inputs_of(models, games)
    by_game = [
        own._replace(models=(), match_length=own.match_length * game.protocol.matches_per_sequence)
        for own, game in zip(inputs, games, strict=True)
    ]
    stacked: Inputs = jax.tree.map(lambda *parts: np.stack(parts), *by_game)
    return stacked._replace(models=inputs[0].models)


def play_schedule(plan: SchedulePlan, inputs: Inputs, timetable: Timetable, key: int, probabilities: float) -> Played:
    """Play the schedule in `plan.copies` copies, with the draws that a whole number, the `key`, gives.

    The number of choice `probabilities` in all calls with this plan says how much effort compiling it deserves.
    """
    play = kernel(_play, probabilities < BRIEF)
    with blaming_files(inputs.models), on_cpu():
        played: Played = jax.tree.map(np.asarray, play(plan, inputs, timetable, np.uint32(key % 2**32)))
    return played


def _play(plan: SchedulePlan, inputs: Inputs, timetable: Timetable, key: jax.Array) -> Played:
    keys = once(jax.random.split(jax.random.wrap_key_data(key[None], impl="philox2x32"), 4))
    return _Experiment(plan, inputs, timetable, *keys).play()


@dataclass(frozen=True)
class _Experiment:
    plan: SchedulePlan
    inputs: Inputs
    timetable: Timetable
    traits_key: Key
    pools_key: Key
    carried_key: Key
    play_key: Key

    def play(self) -> Played:
        plan, roles = self.plan, range(len(self.plan.rules.roles))
        carried = first_carried(plan.rules, self.carried_key, plan.people * plan.copies)
        carried = jnp.moveaxis(carried.reshape(len(carried), plan.people, plan.copies), 1, 0)
        example = jax.tree.map(lambda part: jnp.zeros(part.shape, part.dtype), jax.eval_shape(self._example, carried))
        memories = [self._start(role, jax.tree.map(lambda part: part[0], example[role])) for role in roles]
        counts = [len(plan.rules.statistic_names(role)) for role in roles]
        steps = len(self.timetable.schedule.person)
        kept = Played(
            [jnp.zeros((plan.tallies, 2, count, plan.copies)) for count in counts],
            [jax.tree.map(lambda part: jnp.zeros((steps, *part.shape), part.dtype), own.columns) for own in example],
            jnp.zeros((), bool),
        )
        kept = jax.lax.fori_loop(np.int32(0), self.timetable.steps, self._step, (memories, carried, kept))[-1]
        return Played(jnp.concatenate(kept.sums, axis=2), kept.rounds, kept.invalid)

    def _step(self, step: jax.Array, carry: tuple[list[_Memory], jax.Array, Played]) -> Any:
        (memories, carried, kept), plan = carry, self.plan
        schedule, clocks = jax.tree.map(lambda part: part[step], (self.timetable.schedule, self.timetable.clocks))
        groups_key, *keys = once(jax.random.split(jax.random.fold_in(self.play_key, step), 1 + len(memories)))
        seats = [self._of_role(role, schedule, clocks) for role in range(len(memories))]
        states, choices = [], []
        for role, (own, memory, key) in enumerate(zip(seats, memories, keys, strict=True)):
            place = own.schedule.sequence + len(memory.last_played) * own.clocks.opens_match * plan.both_endings
            states.append(jax.tree.map(lambda part, place=place: once(part[place]), memory.states))
            choices.append(jax.vmap(partial(self._choose, role))(own, states[-1], jax.random.split(key, len(place))))
        seen, carried = self._meet_all(schedule, choices, carried, groups_key)
        sums, invalid, later = [], kept.invalid, []
        for role, (own, met, memory) in enumerate(zip(seats, seen, memories, strict=True)):
            is_taken = own.schedule.person != NOBODY
            picked = choices[role] if plan.rules.draw_ahead else met.played[:, None]
            invalid |= ((picked == INVALID) & is_taken[:, None, None]).any()
            sums.append(self._tallied(role, kept.sums[role], own, met, memory.last_played))
            last_played = _written(memory.last_played, own.schedule.sequence, is_taken, met.played)
            later.append(_Memory(self._learned(role, memory, own, states[role], met), last_played))
        rounds = jax.tree.map(lambda rows, row: rows.at[step].set(row), kept.rounds, [own.columns for own in seen])
        return later, carried, Played(sums, rounds, invalid)

    def _of_role(self, role: int, schedule: Schedule, clocks: Clocks) -> _Seats:
        first, count = self.plan.rules.first_seat(role), self.plan.rules.roles[role].count
        own = jax.tree.map(lambda part: part[first : first + count].ravel(), (schedule, clocks))
        return _Seats(*own, jnp.repeat(jnp.arange(count, dtype=jnp.int32), schedule.person.shape[1]))  # type: ignore[call-arg]

    def _as_told(self, role: int, at: _Seats, act: Callable[[Players], Any]) -> Any:
        """What the people in one seat do at their condition's level of feedback. They keep one memory for all."""
        levels = self.plan.feedback[role]
        first, *others = found = [act(self._players(role, at, level)) for level in dict.fromkeys(levels)]
        if any(jax.tree.map(jnp.shape, each) != jax.tree.map(jnp.shape, first) for each in others):
            raise NotApplicable(
                f"model {self.inputs.models[role].name} learns in another way with more feedback, so one person cannot"
                " follow it in all these conditions. Leave out `same_people=`, or use another model."
            )
        own = jnp.int32([[*dict.fromkeys(levels)].index(level) for level in levels])[at.schedule.condition]
        return jax.tree.map(partial(jax.lax.select_n, own), *found) if others else first

    def _players(self, role: int, at: _Seats, level: FeedbackLevel) -> Players:
        """The copies of the person in one seat."""
        plan, inputs = self.plan, self.inputs
        facts = {"prepared": inputs.prepared[role], "signals": inputs.signals, "rounds": inputs.match_length}
        return Players.of(
            inputs.models[role],
            plan.rules,
            role,
            first_round=None,
            double=False,
            feedback=level,
            people=plan.copies,
            horizon=plan.horizon,
            match=at.clocks.match,
            round_in_match=at.clocks.round_in_match,
            seat=jnp.full(plan.copies, at.seat),
            shared_draw=uniforms(jax.random.fold_in(self.pools_key, at.schedule.pool), (plan.copies,)),
            **_in_condition(facts, at.schedule.condition),
        )

    def _start(self, role: int, example: _Seen) -> _Memory:
        """A person's traits come from one key, in whichever role and however often their learning starts."""
        rules, timetable = self.plan.rules, self.timetable
        opening, (_, size, groups) = timetable.openings[role], timetable.schedule.person.shape
        schedule, clocks = jax.tree.map(lambda part: part.ravel()[opening], (timetable.schedule, timetable.clocks))

        def start(at: _Seats) -> State:
            key = jax.random.fold_in(self.traits_key, at.schedule.person)
            return self._as_told(role, at, lambda own: own.start(key, self._feedback(own, example, False)))

        seat = (opening // groups % size - rules.first_seat(role)) % rules.roles[role].count
        states = jax.vmap(start)(_Seats(schedule, clocks, seat))
        if self.plan.both_endings:
            states = jax.tree.map(lambda part: jnp.concatenate([part, part]), states)
        return _Memory(states, jnp.zeros((len(opening), self.plan.copies), jnp.int32))

    def _choose(self, role: int, at: _Seats, state: State, key: Key) -> Any:
        noise, pick = jax.random.split(key)
        picked = partial(choices_from, self.plan.rules, role)
        choices = self._as_told(role, at, lambda own: picked(own.choice(state, noise, at.clocks.round), pick))
        if self.plan.rules.draw_ahead:
            choices = jnp.where(at.schedule.action == NOBODY, choices, at.schedule.action.astype(choices.dtype))
        return jax.tree.map(once, choices)

    def _learned(self, role: int, memory: _Memory, seats: _Seats, states: State, seen: _Seen) -> State:
        """All the sequences' states, once those who are seated have learned from any feedback."""

        def learn(at: _Seats, state: State, seen: _Seen, match_ends: jax.Array) -> State:
            told = partial(self._feedback, seen=seen, match_ends=match_ends)
            return self._as_told(role, at, lambda own: own.learn(state, told(own), at.clocks.round))

        ends, later = seats.clocks.match_ends > 0, memory.states
        for copy, match_ends in enumerate([ends & False, ends | True] if self.plan.both_endings else [ends]):
            place = seats.schedule.sequence + copy * len(memory.last_played)
            learned = jax.vmap(learn)(seats, states, seen, match_ends)
            later = jax.tree.map(
                lambda table, rows, place=place: _written(table, place, seats.schedule.has_feedback > 0, rows),
                later,
                learned,
            )
        return later

    def _feedback(self, players: Players, seen: _Seen, match_ends: jax.Array | bool) -> Feedback:
        payoff = obtained(self.plan.rules, seen.moves, seen.payoff, seen.revealed)
        level = players.setting.feedback
        told = {k: part for k, part in seen.revealed.items() if k not in KINDS or includes(level, KINDS[k].level)}
        return players.feedback(seen.moves, payoff, told, match_ends)

    def _tallied(self, role: int, sums: jax.Array, seats: _Seats, seen: _Seen, last_played: jax.Array) -> jax.Array:
        if not self.plan.tallies:
            return sums
        statistics, tally = seen.statistics, seats.schedule.tally
        if "alternation" in self.plan.rules.statistic_names(role):
            follows = jnp.broadcast_to(seats.clocks.follows[:, None] > 0, seen.played.shape)
            alternation = jnp.stack([follows & (seen.played != last_played[seats.schedule.sequence]), follows], axis=1)
            statistics = jnp.concatenate([statistics, alternation[:, :, None]], axis=2)
        counts = (tally != NOBODY) & (seats.schedule.person != NOBODY)
        return sums.at[jnp.where(counts, tally, len(sums))].add(statistics, mode="drop")

    def _example(self, carried: jax.Array) -> list[_Seen]:
        """A step's results, for their shapes."""
        schedule, clocks = jax.tree.map(lambda part: part[0], (self.timetable.schedule, self.timetable.clocks))
        choices = []
        for role in range(len(self.plan.rules.roles)):
            seats = self._of_role(role, schedule, clocks)
            own = self._as_told(role, jax.tree.map(lambda part: part[0], seats), example_choices)
            choices.append(jax.vmap(lambda _, own=own: own)(seats.seat))
        return self._meet_all(schedule, choices, carried, self.play_key)[0]

    def _meet_all(
        self, schedule: Schedule, choices: list[jax.Array], carried: jax.Array, key: Key
    ) -> tuple[list[_Seen], jax.Array]:
        """Play a step's groups. `carried` is what people carry on, as [person, entry, copy]."""
        person, groups = schedule.person, schedule.person.shape[1]
        seated = jax.tree.map(lambda own: own.reshape(-1, groups, *own.shape[1:]), choices)
        found = self._meet_each(schedule, seated, carried[person], jax.random.split(key, groups))
        seen, following = jax.tree.map(lambda part: part.reshape(len(part) * groups, *part.shape[2:]), found)
        return seen, _written(carried, person.ravel(), person.ravel() != NOBODY, following)

    @cached_property
    def _meet_each(self) -> Callable[..., Any]:
        """`_meet` for a step's groups. It is traced once, for the example and for play."""
        return jax.jit(jax.vmap(self._meet, in_axes=(1, 1, 1, 0), out_axes=1))

    def _meet(
        self, group: Schedule, choices: list[jax.Array], carried: jax.Array, key: Key
    ) -> tuple[list[_Seen], jax.Array]:
        """One group's round. The arguments and the results have seats as their first axis."""
        plan, rules = self.plan, self.plan.rules
        seated, carried = jax.tree.map(lambda own: jnp.moveaxis(own, 0, -2), choices), jnp.moveaxis(carried, 0, 1)
        # The rules read what a group shares from its first seat, in which people may take turns.
        is_shared = np.array([each.per == "group" for each in rules.carried], bool)[:, None, None]
        senior = jnp.argmin(group.person)
        before = jnp.where(is_shared, carried[:, senior, None], carried)
        moment = Moment(group.match[senior] - 1, group.round[senior] - 1, before)

        def in_condition(condition: jax.Array) -> tuple[list[_Seen], jax.Array]:
            constants = _in_condition(self.inputs.constants, condition)
            chance = chance_from(rules, constants, key, plan.copies)
            outcomes, following = play_round(rules, constants, seated, chance, moment)
            return [self._seen(outcome) for outcome in outcomes], jnp.where(is_shared, following[:, :1], following)

        if not plan.mixes_conditions:
            seen, following = jax.tree.map(lambda part: jnp.moveaxis(part, -2, 0), in_condition(group.condition[0]))
            return seen, following
        views, following = jax.vmap(in_condition)(group.condition)
        seen = [_in_own_conditions(own, rules.first_seat(role)) for role, own in enumerate(views)]
        return seen, _own_view(following, 0)

    def _seen(self, outcome: Outcome) -> _Seen:
        """Arrays end in [seat, copy] here. XLA drops the parts of the feedback that the model does not read."""
        plan, shape = self.plan, outcome.payoff.shape
        most = max(plan.feedback[outcome.role], key=list(FEEDBACK).index)
        parts = outcome.moves, outcome.payoff, revealed(plan.rules, outcome, most)
        told = jax.tree.map(lambda part: jnp.asarray(part, jnp.float32), parts)
        statistics = [
            jnp.stack(jnp.broadcast_arrays(sums, 1 if cases is None else cases), dtype=float)
            for sums, cases in outcome.statistics()
        ]
        columns = {"action": outcome.played, **outcome.columns(), "payoff": outcome.payoff}
        columns |= {each.name: outcome.draws[each.name] for each in plan.rules.chance if each.name in outcome.draws}
        kept: dict[Any, Any] = OrderedDict()
        kept |= seen_and_chosen(plan.rules, outcome, plan.responses) if plan.responses else {}
        kept |= {name: jnp.broadcast_to(part, shape) for name, part in columns.items() if not plan.tallies}
        return _Seen(*told, jnp.broadcast_to(outcome.played, shape), jnp.concatenate(statistics, axis=1), kept)  # type: ignore[call-arg]


def _in_condition(by_condition: Any, condition: jax.Array) -> Any:
    return jax.tree.map(lambda part: part[0] if len(part) == 1 else part[condition], by_condition)


def _written(table: jax.Array, places: jax.Array, marked: jax.Array, rows: jax.Array) -> jax.Array:
    """The table with the `marked` rows in their places."""
    return table.at[jnp.where(marked, places, len(table))].set(rows.astype(table.dtype), mode="drop")


def _own_view(views: jax.Array, first_seat: int) -> jax.Array:
    """From [whose condition, ..., seat in the role, copy], each seat's entry in its own, as [seat, ..., copy]."""
    seats = np.arange(views.shape[-2])
    return jnp.moveaxis(views, -2, 1)[first_seat + seats, seats]


def _in_own_conditions(views: _Seen, first_seat: int) -> _Seen:
    """Each person's round in their own condition, except that another member's payoffs are in that member's."""
    seen: _Seen = jax.tree.map(partial(_own_view, first_seat=first_seat), views)
    for name in (name for name in views.revealed.keys() & KINDS if KINDS[name].axes[:1] == ("other",)):
        paid = jnp.moveaxis(views.revealed[name], -2, 1)
        seat, other = np.indices(paid.shape[1:3])
        seen.revealed[name] = paid[other + (other >= first_seat + seat), seat, other]
    return seen
