"""One-step-ahead forecasts of choices that people made, from the same functions that simulate.

A role's data are a `ReplayData`: time runs down the first axis, and each learning sequence is a column of the last. A
parameter may differ from column to column, so one backward pass gives every learning sequence's own gradient.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import AnyArray
from playfit.engine.players import Choice, Players, zeros_of
from playfit.games import Rules
from playfit.games.feedback import FeedbackLevel
from playfit.games.staged.budgets import Budget
from playfit.games.stages import chances, of_actions, overlap
from playfit.models import Feedback, Model
from playfit.models.axes import ByPerson, Count, Key
from playfit.models.model import State
from playfit.models.randomness import TraitNodes
from playfit.models.setting import total
from playfit.runtime.xla import arguments_used

SMALLEST = 1e-300
"""Stands in for a probability of 0 where a logarithm must stay finite: in a search, and in the weights of draws."""


class UnlearnedSteps(NamedTuple):
    """The clock of a replay that gives every round a time of its own, as arrays [time, sequence].

    To a model that follows matches, a round from which nothing is learned still has its own place in a match, so it
    cannot be tallied with another. Such unlearned steps come before the step that is learned from.
    """

    step: AnyArray
    """The step to which each time belongs. It is the same in all learning sequences."""
    match: AnyArray
    round_in_match: AnyArray


class ChoiceSets(NamedTuple):
    """What people faced in one stage of a game in stages, as arrays [time, ..., target, sequence]."""

    near: AnyArray
    edges: AnyArray
    action: AnyArray
    budget: AnyArray
    """What the earlier targets leave of any limit `in_all`."""
    known: AnyArray | None = None
    """For a model whose play is `Contingent`: what was known, as [time, fact, target, sequence]."""


class ReplayData(NamedTuple):
    """Arrays are [step, ..., sequence]. A short sequence repeats its last round, unscored, to the common length."""

    moves: AnyArray
    """1 for each action taken, by information set."""
    scored: AnyArray
    """Whether each information set holds a choice to score."""
    payoff: AnyArray
    revealed: dict[str, Any]
    condition: AnyArray
    """An index into the last axis of `facts`. One step long where it never changes within a learning sequence."""
    facts: dict[str, Any]
    """`prepared`, `rounds` and `signals` of the `Setting`, by condition."""
    tally: AnyArray | None = None
    """How many scored choices each action has, by information set; or None where those are the `moves`.

    A round from which nothing is learned is no step. Its choice is made in the same state as the next one, and is
    tallied with it. So a model never sees such a round, and `setting.round` counts the rounds learned from.
    """
    unlearned: UnlearnedSteps | None = None
    """Given for a model that follows matches. `scored`, `condition` and `tally` then run over its times."""
    choice_sets: Sequence[ChoiceSets] = ()
    """Given where a learner's options are not simply the actions. `moves` then marks options, by cell."""
    worked_out: Mapping[str, AnyArray] = {}
    """As in the `Setting`, at each time. It begins with the model's `data_columns`."""


class Part(NamedTuple):
    """The model that replays a role's choices, and any `first_round` [cell, action, sequence] to replace the game's."""

    model: Model
    first_round: jax.Array | None
    subject: jax.Array
    """The subject of each learning sequence. A subject's learning sequences share their traits."""
    traits: jax.Array | None = None
    """The uniform numbers [trait, sequence] that the model draws."""
    first_choice: jax.Array | None = None
    """As in the `Setting`."""


class ModelProperties(NamedTuple):
    """What a model's functions make use of."""

    traits: int
    """How many numbers `setting.uniform` gives each person at the start."""
    noise: bool
    payoff: bool
    first_round: bool
    own_generator: bool
    """Whether traits are drawn otherwise than by `setting.uniform`, which alone keeps them when learning restarts."""
    matches: bool
    """Whether it reads `match`, `round_in_match` or `match_ends`."""
    signals: bool
    expected: bool
    realised: bool
    """Whether it reads the moves that took effect, in data where those may differ from the choices."""
    requested: tuple[str, ...]
    """The kinds of feedback that it reads, of those that are `on_request`."""


@dataclass(frozen=True)
class Replay:
    """A role's replay. With `samples`, noise within a round is averaged over so many draws, in single precision."""

    rules: Rules
    role: int
    feedback: FeedbackLevel
    samples: int = 0
    traits: int = 0
    """How many rows at the end of the values are no parameters, but the uniform numbers of people's traits."""
    kinds_of_round: int = 0
    """As in the `Setting`."""
    exact_logs: bool = False
    """Whether `criterion` follows a logit's log-probabilities below that of `SMALLEST`, at some cost in speed."""

    def forecasts(
        self, part: Part, replay_data: ReplayData, traits: jax.Array, key: Key, logs: bool = False
    ) -> jax.Array:
        """Probabilities [step, set, action, sequence], or their `logs`. The key `traits` draws lasting traits."""
        return cast(
            jax.Array,
            self._scan(
                part, replay_data, traits, key, lambda choice, *_: choice.logs if logs else choice.probabilities
            ),
        )

    def criterion(self, name: str, part: Part, replay_data: ReplayData) -> jax.Array:
        """Each sequence's log-likelihood, or minus its sum of squared errors, under a model that draws nothing."""

        def of_tally(choice: Choice, tally: jax.Array, scored: jax.Array) -> jax.Array:
            probabilities = choice.probabilities
            if name == "msd":
                each = 2 * probabilities - 1 - total(probabilities**2)
            elif self.exact_logs and choice.scores is not None:
                each = jnp.where(tally > 0, choice.logs, 0.0)
            else:
                each = jnp.log(jnp.maximum(probabilities, SMALLEST))
            return jnp.where(scored, total(tally * each)[:, 0], 0.0)

        def of_round(choice: Choice, moves: jax.Array, scored: jax.Array) -> jax.Array:
            return jnp.where(scored, total(choice.probabilities * moves)[:, 0], 1.0)

        key = jax.random.key(0)
        if name == "msd" or ((replay_data.tally is not None or self.exact_logs) and not replay_data.choice_sets):
            return cast(jax.Array, self._scan(part, replay_data, key, key, of_tally).sum((0, 1)))
        probabilities: jax.Array = self._scan(part, replay_data, key, key, of_round, in_full=False)
        return _log_product(probabilities.reshape(-1, replay_data.payoff.shape[1]))

    def worked_out(self, part: Part, replay_data: ReplayData) -> dict[str, jax.Array]:
        """What the model works out from the data alone, at each time."""

        def look(players: Players, state: State, _: Feedback, round: Count) -> Any:
            return players.choice(state, key, round).worked_out

        return dict(self._scan(part, replay_data, key := jax.random.key(0), key, look, of_model=True))

    def inner_values(self, part: Part, replay_data: ReplayData, key: Key) -> Any:
        """`Players.inner_values` at each time, as means over any noise within the round."""

        def look(players: Players, state: State, feedback: Feedback, round: Count) -> Any:
            keys = jax.random.split(jax.random.fold_in(key, round), max(self.samples, 1))
            found = jax.lax.map(lambda each: players.inner_values(state, each, feedback, round), keys)
            return jax.tree.map(lambda each: each.mean(0), found)

        return self._scan(part, replay_data, key, key, look, of_model=True)

    def properties(self, part: Part, replay_data: ReplayData) -> ModelProperties:
        """Which of its inputs the model uses. They are found by tracing it, so that nobody has to declare them."""
        players, key = self._players(part, replay_data, 0), jax.random.key(0)
        players = players.told(worked_out={name: each[0] for name, each in replay_data.worked_out.items()})
        setting, asked = players.setting, set()

        def on_request(name: str) -> jax.Array:
            asked.add(name)
            return jnp.asarray(zeros_of(name, self.rules, self.role, setting.people))

        feedback = players.on_request(self._feedback(players, replay_data, 0), on_request)
        watched = {name: part for name, part in feedback.revealed.items() if name in ("expected", "realised")}
        state = players.start(key, feedback)

        def start(key: Key, **facts: Any) -> State:
            return players.model.start(players.told(**facts).at(1), key)

        def choose(key: Key, **facts: Any) -> jax.Array:
            return players.told(**facts).choose(state, key, 2)

        def learn(payoff: jax.Array, match_ends: jax.Array, **facts: Any) -> State:
            revealed = {**feedback.revealed, **{name: facts.pop(name) for name in watched}}
            told = replace(feedback, payoff=payoff, match_ends=match_ends, revealed=revealed)
            return players.told(**facts).learn(state, told, 1)

        def from_first_round(first_round: jax.Array) -> jax.Array:
            other = players.told(first_round=first_round, first_round_estimated=True)
            return other.choose(other.start(key, feedback), key, 1)

        counted = TraitNodes(None)
        own_generator = arguments_used(lambda key: start(key, traits=counted), key=key)
        facts = {"match": 1, "round_in_match": 1, "signals": setting.signals}
        in_start, in_choose = (arguments_used(function, key=key, **facts) for function in (start, choose))
        used = (
            in_start
            | in_choose
            | arguments_used(learn, payoff=feedback.payoff, match_ends=feedback.match_ends, **watched, **facts)
        )
        return ModelProperties(
            traits=counted.count * ("key" in in_start),
            noise="key" in in_choose,
            payoff="payoff" in used,
            first_round=bool(arguments_used(from_first_round, first_round=setting.first_round)),
            own_generator=bool(own_generator),
            matches=bool(used & {"match", "round_in_match", "match_ends"}),
            signals="signals" in used,
            expected="expected" in used,
            realised="realised" in used,
            requested=tuple(asked),
        )

    def _scan(
        self,
        part: Part,
        replay_data: ReplayData,
        traits: jax.Array,
        key: Key,
        keep: Callable[..., Any],
        in_full: bool = True,
        of_model: bool = False,
    ) -> Any:
        """What `keep` makes of each choice, stacked in order of time. See `_among_actions` for `in_full`.

        With `of_model`, it is given the players, their state, the round's feedback and its number instead.
        """
        first, unlearned = self._players(part, replay_data, 0), replay_data.unlearned
        chosen = replay_data.moves if replay_data.tally is None else replay_data.tally

        def players_at(t: Count) -> Players:
            players = self._players(part, replay_data, t) if len(replay_data.condition) > 1 else first
            return (
                players.told(match=unlearned.match[t], round_in_match=unlearned.round_in_match[t])
                if unlearned
                else players
            )

        def forecast(players: Players, state: State, t: Count, round: Count) -> Any:
            choice_sets, kept = jax.tree.map(lambda each: each[t], (replay_data.choice_sets, replay_data.worked_out))
            known = [own for each in choice_sets if each.known is not None for own in jnp.moveaxis(each.known, 1, 0)]
            players = players.told(known=known, worked_out=kept)
            if of_model:
                return keep(players, state, self._feedback(players, replay_data, round - 1), round)
            among_actions = partial(self._among_actions, choice_sets, in_full)
            choice = self._choice(players, state, jax.random.fold_in(key, t), round, among_actions)
            if not choice_sets:
                return keep(choice, chosen[t], replay_data.scored[t])
            taken = jnp.concatenate([each.action for each in choice_sets])[:, None] * in_full
            return keep(choice, taken == jnp.arange(choice.probabilities.shape[1])[:, None], replay_data.scored[t])

        def step(state: State, t: Count) -> tuple[State, jax.Array]:
            players = players_at(t)
            kept = forecast(players, state, t, t + 1)
            return players.learn(state, self._feedback(players, replay_data, t), t + 1), kept

        def any_step(carry: tuple[State, jax.Array], t: Count) -> tuple[tuple[State, jax.Array], jax.Array]:
            """The carry is the time of the last known round, and the state in which it was played.

            That round is learned anew at each time. It ended its match for a choice that belongs to a later one.
            """
            assert unlearned
            (before, last), steps = carry, unlearned.step[:, 0]
            learner, match_ends = players_at(last), unlearned.match[t] > unlearned.match[last]
            feedback = self._feedback(learner, replay_data, steps[last], match_ends)
            state = _either(steps[t] > 0, learner.learn(before, feedback, steps[last] + 1), before)
            is_learned = steps[jnp.minimum(t + 1, len(steps) - 1)] > steps[t]
            return _either(is_learned, (state, t), carry), forecast(players_at(t), state, t, steps[t] + 1)

        times = jnp.arange(len(replay_data.scored), dtype=jnp.int32)
        start = (players_at(0) if unlearned else first).start(
            traits, self._feedback(first, replay_data, 0), part.subject, part.traits
        )
        return jax.lax.scan(any_step, (start, times[0]), times)[1] if unlearned else jax.lax.scan(step, start, times)[1]

    def _among_actions(self, choice_sets: Sequence[ChoiceSets], in_full: bool, choice: Choice) -> Choice:
        """A choice among options as one among actions, [decision, action, person]. Unless `in_full`, there are two
        actions: the one taken, and any other."""
        if not choice_sets:
            return choice
        role, parts = self.rules.roles[self.role], list[jax.Array]()
        for (stage, cells), (near, edges, action, left, _) in zip(role.with_cells(), choice_sets, strict=True):
            weights = chances(choice.probabilities[cells, : len(stage.options)], near, edges, jnp)
            if stage.in_all:
                budget = Budget(weights, edges[1:] > edges[:-1], stage.most_spent, jnp)
                weights = jnp.stack([budget.chances(target, each) for target, each in enumerate(left)], axis=1)
            every = jnp.arange(len(stage.actions))[:, None, None]
            table = (
                of_actions(stage, weights, edges, jnp)
                if in_full
                else (weights * overlap(edges, action, jnp)).sum(0)[None]
            )
            if choice.contingent:
                first, place = sum(map(len, parts)), role.stages.index(stage)
                own = sum(
                    each.followed_in(place) * jnp.stack(each.probabilities[first : first + stage.targets], axis=2)[0]
                    for each in choice.contingent
                )
                is_open = (every >= edges[0] - 0.5) & (every < edges[-1] - 0.5) & (every <= left)
                own, by_cells = is_open * (own + SMALLEST), choice.probabilities[cells.start].sum(0)
                own = (own if in_full else (own * (every == action)).sum(0)) / own.sum(0)
                table = by_cells * table + (1 - by_cells) * own
            if not in_full:
                parts.append(jnp.stack([table[0], 1 - table[0]], axis=1))
                continue
            unused = max(len(each.actions) for each in role.stages) - len(table)
            parts.append(jnp.pad(jnp.moveaxis(table, 0, 1), ((0, 0), (0, unused), (0, 0))))
        return Choice(jnp.concatenate(parts).astype(choice.probabilities.dtype))

    def _choice(
        self, players: Players, state: State, key: Key, round: Count, among_actions: Callable[[Choice], Choice]
    ) -> Choice:
        if not self.samples:
            choice = among_actions(players.choice(state, key, round))
            return choice if players.double else Choice(_in_double(choice.probabilities))

        def add(sample: jax.Array, so_far: jax.Array) -> jax.Array:
            return so_far + among_actions(players.choice(state, jax.random.fold_in(key, sample), round)).probabilities

        empty = jnp.zeros((len(players.cell_of), *players.setting.shape[1:]), jnp.float32)
        empty = jnp.zeros_like(among_actions(Choice(empty)).probabilities)
        mean = jax.lax.fori_loop(np.int32(0), np.int32(self.samples), add, empty) / self.samples
        return Choice(_in_double(mean))

    def _players(self, part: Part, replay_data: ReplayData, t: Count) -> Players:
        facts = jax.tree.map(
            lambda a: a if a.shape[-1] == 1 else jnp.asarray(a)[..., replay_data.condition[t]], replay_data.facts
        )
        facts = dict(
            facts, feedback=self.feedback, horizon=replay_data.payoff.shape[0], people=replay_data.payoff.shape[1]
        )
        facts |= {"kinds_of_round": self.kinds_of_round, "first_choice": part.first_choice}
        double = not self.samples and (part.model.smooth or not self.traits)
        return Players.of(part.model, self.rules, self.role, part.first_round, double, **facts)

    def _feedback(
        self, players: Players, replay_data: ReplayData, step: Count, match_ends: ByPerson | bool = False
    ) -> Feedback:
        played = (replay_data.moves, replay_data.payoff, replay_data.revealed)
        moves, payoff, revealed = jax.tree.map(lambda part: part[step], played)
        return players.feedback(moves, payoff, revealed, match_ends)


@jax.custom_jvp
def _log_product(probabilities: jax.Array) -> jax.Array:
    """The sum of logarithms down the first axis. Multiplying mantissas instead saves a third of a replay's time."""
    floored = jnp.maximum(probabilities, SMALLEST)
    if len(floored) > 1000:  # their product could overflow
        return jnp.log(floored).sum(0)
    bits = jax.lax.bitcast_convert_type(floored, jnp.int64)
    mantissas = jax.lax.bitcast_convert_type(bits & (2**52 - 1) | 1023 << 52, jnp.float64) + 0 * floored  # keeps NaN
    exponents = ((bits >> 52) - 1023).astype(jnp.int32)
    start = (jnp.ones_like(mantissas[0]), jnp.zeros_like(exponents[0]))
    product, exponent = jax.lax.scan(
        lambda a, b: ((a[0] * b[0], a[1] + b[1]), None), start, (mantissas, exponents), unroll=8
    )[0]
    return jnp.log(product) + exponent * jnp.log(2.0)


@_log_product.defjvp
def _log_product_derivative(probabilities: tuple[jax.Array], changes: tuple[jax.Array]) -> tuple[jax.Array, jax.Array]:
    gradients = jnp.where(probabilities[0] > SMALLEST, 1 / jnp.maximum(probabilities[0], SMALLEST), 0.0)
    return _log_product(*probabilities), (gradients * changes[0]).sum(0)


def _in_double(probabilities: jax.Array) -> jax.Array:
    """Probabilities from single precision, which sum to 1 again if they nearly did."""
    probabilities = probabilities.astype(float)
    whole = total(probabilities)
    return jnp.where(abs(whole - 1) < 1e-3, probabilities / whole, probabilities)


def _either(condition: jax.Array, then: Any, otherwise: Any) -> Any:
    return jax.tree.map(partial(jnp.where, condition), then, otherwise)
