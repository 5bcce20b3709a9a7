"""One-step-ahead forecasts of choices that people made, from the same functions that simulate.

A role's data are a `Track`: time runs down the first axis, and each spell of learning is a column of the last. A
parameter may differ from column to column, so one backward pass gives every spell's own gradient.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from playfit.arrays import Array, add_up
from playfit.engine.players import Players
from playfit.games import Simultaneous, Tree
from playfit.games.protocol import FeedbackLevel
from playfit.models import Feedback, Model
from playfit.models.model import State

SMALLEST = 1e-300
"""Stands in for a probability of 0 where a logarithm must stay finite: in a search, and in the weights of draws."""


class Track(NamedTuple):
    """Arrays are [step, ..., spell]. A short spell repeats its last round, unscored, to the common length."""

    moves: Array
    """1 for each action taken, by information set."""
    scored: Array
    """Whether each information set holds a choice to score."""
    payoff: Array
    revealed: dict[str, Any]
    condition: Array
    """An index into the last axis of `facts`. One step long where it never changes within a spell."""
    facts: dict[str, Any]
    """`prepared` and `rounds` of the `Setting`, by condition."""


class Part(NamedTuple):
    """Who is to forecast a track. `first_round` replaces the game's, as [cell, action, spell], unless it is None."""

    model: Model
    first_round: Array | None = None


class Habits(NamedTuple):
    """What a model's functions make use of."""

    traits: bool
    noise: bool
    payoff: bool


@dataclass(frozen=True)
class Replay:
    """A role's replay. With `samples`, noise within a round is averaged over so many draws, in single precision."""

    rules: Simultaneous | Tree
    role: int
    feedback: FeedbackLevel
    samples: int = 0

    def forecasts(self, part: Part, track: Track, traits: Array, key: Array) -> Array:
        """Probabilities [step, set, action, spell]. The key `traits` draws everyone's lasting traits."""
        return self._scan(part, track, traits, key, lambda probabilities, moves, scored: probabilities)

    def criterion(self, name: str, part: Part, track: Track) -> Array:
        """Each spell's log-likelihood, or minus its sum of squared errors, under a model that draws nothing."""

        def of_round(probabilities: Array, moves: Array, scored: Array) -> Array:
            if name == "msd":
                return -add_up(jnp.where(scored, add_up((probabilities - moves) ** 2, 1), 0.0))
            return add_up(jnp.log(jnp.where(scored, jnp.maximum(add_up(probabilities * moves, 1), SMALLEST), 1.0)))

        key = jax.random.key(0)
        return self._scan(part, track, key, key, of_round).sum(0)

    def habits(self, part: Part, track: Track) -> Habits:
        """Found by tracing the model, so that nobody has to declare them."""
        players, key = self._players(part, track, 0), jax.random.key(0)
        feedback = self._feedback(players, track, 0)
        state = players.start(key, feedback)
        return Habits(
            _reads(lambda key: players.model.start(players.at(1), key), key),
            _reads(lambda key: players.choose(state, key, 2), key),
            _reads(lambda payoff: players.learn(state, replace(feedback, payoff=payoff), 1), feedback.payoff),
        )

    def _scan(self, part: Part, track: Track, traits: Array, key: Array, keep: Callable[..., Array]) -> Array:
        first = self._players(part, track, 0)

        def step(state: State, t: Array) -> tuple[State, Array]:
            players = self._players(part, track, t) if len(track.condition) > 1 else first
            probabilities = self._choose(players, state, jax.random.fold_in(key, t), t + 1)
            kept = keep(probabilities, track.moves[t], track.scored[t])
            return players.learn(state, self._feedback(players, track, t), t + 1), kept

        start = first.start(traits, self._feedback(first, track, 0))
        return jax.lax.scan(step, start, jnp.arange(len(track.moves), dtype=jnp.int32))[1]

    def _choose(self, players: Players, state: State, key: Array, round: Array) -> Array:
        if not self.samples:
            return players.choose(state, key, round)

        def add(sample: Array, so_far: Array) -> Array:
            return so_far + players.choose(state, jax.random.fold_in(key, sample), round)

        empty = jnp.zeros((len(players.cell_of), *players.setting.shape[1:]), jnp.float32)
        mean = jax.lax.fori_loop(jnp.int32(0), jnp.int32(self.samples), add, empty).astype(float) / self.samples
        whole = add_up(mean, 1)[:, None]
        return jnp.where(abs(whole - 1) < 1e-3, mean / whole, mean)

    def _players(self, part: Part, track: Track, t: Array) -> Players:
        facts = jax.tree.map(lambda a: a if a.shape[-1] == 1 else jnp.asarray(a)[..., track.condition[t]], track.facts)
        facts = dict(facts, feedback=self.feedback, horizon=track.payoff.shape[0], people=track.payoff.shape[1])
        return Players.of(part.model, self.rules, self.role, part.first_round, not self.samples, **facts)

    def _feedback(self, players: Players, track: Track, t: Array) -> Feedback:
        return players.feedback(*jax.tree.map(lambda a: a[t], (track.moves, track.payoff, track.revealed)))


def _reads(function: Callable[[Array], Any], argument: Array) -> bool:
    traced = jax.make_jaxpr(function)(argument).jaxpr
    used: Sequence[Any] = [*traced.outvars, *(variable for step in traced.eqns for variable in step.invars)]
    return any(variable is traced.invars[0] for variable in used)
