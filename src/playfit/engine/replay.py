"""One-step-ahead forecasts of choices that people made, from the same functions that simulate.

A role's data are a `ReplayData`: time runs down the first axis, and each learning sequence is a column of the last. A
parameter may differ from column to column, so one backward pass gives every learning sequence's own gradient.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.interpreters.partial_eval import dce_jaxpr

from playfit.arrays import Array
from playfit.engine.players import Choice, Players
from playfit.games import Simultaneous, Tree
from playfit.games.protocol import FeedbackLevel
from playfit.models import Feedback, Model, Setting
from playfit.models.model import State
from playfit.models.setting import total

SMALLEST = 1e-300
"""Stands in for a probability of 0 where a logarithm must stay finite: in a search, and in the weights of draws."""


class ReplayData(NamedTuple):
    """Arrays are [step, ..., sequence]. A short sequence repeats its last round, unscored, to the common length."""

    moves: Array
    """1 for each action taken, by information set."""
    scored: Array
    """Whether each information set holds a choice to score."""
    payoff: Array
    revealed: dict[str, Any]
    condition: Array
    """An index into the last axis of `facts`. One step long where it never changes within a learning sequence."""
    facts: dict[str, Any]
    """`prepared` and `rounds` of the `Setting`, by condition."""
    tally: Array | None = None
    """How many scored choices each action has, by information set; or None where those are the `moves`.

    A round from which nothing is learned is no step. Its choice is made in the same state as the next one, and is
    tallied with it. So a model never sees such a round, and `setting.round` counts the rounds learned from.
    """


class Part(NamedTuple):
    """The model that replays a role's choices, and any `first_round` [cell, action, sequence] to replace the game's."""

    model: Model
    first_round: Array | None
    subject: Array
    """Whose each learning sequence is. A subject's learning sequences share their traits."""


class ModelProperties(NamedTuple):
    """What a model's functions make use of."""

    traits: bool
    noise: bool
    payoff: bool
    first_round: bool
    own_generator: bool
    """Whether traits are drawn otherwise than by `setting.uniform`, which alone keeps them when learning restarts."""


@dataclass(frozen=True)
class Replay:
    """A role's replay. With `samples`, noise within a round is averaged over so many draws, in single precision."""

    rules: Simultaneous | Tree
    role: int
    feedback: FeedbackLevel
    samples: int = 0
    exact_logs: bool = False
    """Whether `criterion` follows a logit's log-probabilities below that of `SMALLEST`, at some cost in speed."""

    def forecasts(self, part: Part, replay_data: ReplayData, traits: Array, key: Array, logs: bool = False) -> Array:
        """Probabilities [step, set, action, sequence], or their `logs`. The key `traits` draws lasting traits."""
        return self._scan(
            part, replay_data, traits, key, lambda choice, *_: choice.logs if logs else choice.probabilities
        )

    def criterion(self, name: str, part: Part, replay_data: ReplayData) -> Array:
        """Each sequence's log-likelihood, or minus its sum of squared errors, under a model that draws nothing."""

        def of_tally(choice: Choice, tally: Array, scored: Array) -> Array:
            probabilities = choice.probabilities
            if name == "msd":
                each = 2 * probabilities - 1 - total(probabilities**2)
            elif self.exact_logs and choice.scores is not None:
                each = jnp.where(tally > 0, choice.logs, 0.0)
            else:
                each = jnp.log(jnp.maximum(probabilities, SMALLEST))
            return jnp.where(scored, total(tally * each)[:, 0], 0.0)

        def of_round(choice: Choice, moves: Array, scored: Array) -> Array:
            return jnp.where(scored, total(choice.probabilities * moves)[:, 0], 1.0)

        key = jax.random.key(0)
        if replay_data.tally is not None or name == "msd" or self.exact_logs:
            return self._scan(part, replay_data, key, key, of_tally).sum((0, 1))
        return _log_product(self._scan(part, replay_data, key, key, of_round).reshape(-1, replay_data.payoff.shape[1]))

    def properties(self, part: Part, replay_data: ReplayData) -> ModelProperties:
        """Found by tracing the model, so that nobody has to declare them."""
        players, key = self._players(part, replay_data, 0), jax.random.key(0)
        feedback = self._feedback(players, replay_data, 0)
        state = players.start(key, feedback)

        def from_first_round(probabilities: Array) -> Array:
            other = replace(
                players, setting=replace(players.setting, first_round=probabilities, first_round_estimated=True)
            )
            return other.choose(other.start(key, feedback), key, 1)

        return ModelProperties(
            _reads(lambda key: players.model.start(players.at(1), key), key),
            _reads(lambda key: players.choose(state, key, 2), key),
            _reads(lambda payoff: players.learn(state, replace(feedback, payoff=payoff), 1), feedback.payoff),
            _reads(from_first_round, players.setting.first_round),
            _reads(lambda key: players.model.start(_Unrandom(**vars(players.at(1))), key), key),
        )

    def _scan(self, part: Part, replay_data: ReplayData, traits: Array, key: Array, keep: Callable[..., Any]) -> Any:
        first = self._players(part, replay_data, 0)
        chosen = replay_data.moves if replay_data.tally is None else replay_data.tally

        def step(state: State, t: Array) -> tuple[State, Array]:
            players = self._players(part, replay_data, t) if len(replay_data.condition) > 1 else first
            kept = keep(
                self._choice(players, state, jax.random.fold_in(key, t), t + 1), chosen[t], replay_data.scored[t]
            )
            return players.learn(state, self._feedback(players, replay_data, t), t + 1), kept

        start = first.start(traits, self._feedback(first, replay_data, 0), part.subject)
        return jax.lax.scan(step, start, jnp.arange(len(replay_data.moves), dtype=jnp.int32))[1]

    def _choice(self, players: Players, state: State, key: Array, round: Array) -> Choice:
        if not self.samples:
            return players.choice(state, key, round)

        def add(sample: Array, so_far: Array) -> Array:
            return so_far + players.choose(state, jax.random.fold_in(key, sample), round)

        empty = jnp.zeros((len(players.cell_of), *players.setting.shape[1:]), jnp.float32)
        mean = jax.lax.fori_loop(jnp.int32(0), jnp.int32(self.samples), add, empty).astype(float) / self.samples
        whole = total(mean)
        return Choice(jnp.where(abs(whole - 1) < 1e-3, mean / whole, mean))

    def _players(self, part: Part, replay_data: ReplayData, t: Array) -> Players:
        facts = jax.tree.map(
            lambda a: a if a.shape[-1] == 1 else jnp.asarray(a)[..., replay_data.condition[t]], replay_data.facts
        )
        facts = dict(
            facts, feedback=self.feedback, horizon=replay_data.payoff.shape[0], people=replay_data.payoff.shape[1]
        )
        return Players.of(part.model, self.rules, self.role, part.first_round, not self.samples, **facts)

    def _feedback(self, players: Players, replay_data: ReplayData, t: Array) -> Feedback:
        return players.feedback(
            *jax.tree.map(lambda a: a[t], (replay_data.moves, replay_data.payoff, replay_data.revealed))
        )


@jax.custom_jvp
def _log_product(probabilities: Array) -> Array:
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
def _log_product_derivative(probabilities: tuple[Array], changes: tuple[Array]) -> tuple[Array, Array]:
    gradients = jnp.where(probabilities[0] > SMALLEST, 1 / jnp.maximum(probabilities[0], SMALLEST), 0.0)
    return _log_product(*probabilities), (gradients * changes[0]).sum(0)


class _Unrandom(Setting):
    def uniform(self, key: Array, count: int) -> Array:
        return jnp.full((count, self.people), 0.5)


def _reads(function: Callable[[Array], Any], argument: Array) -> bool:
    traced = jax.make_jaxpr(function)(argument).jaxpr
    return bool(dce_jaxpr(traced, [True] * len(traced.outvars))[1][0])
