"""One person's model, called a move at a time in double precision, as a replay calls it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.engine.players import Choice, Players, zeros_of
from playfit.games import Rules
from playfit.games.feedback import FeedbackLevel, kinds_at
from playfit.models import Feedback, Model
from playfit.models.model import State
from playfit.runtime.xla import arguments_used


class Clock(NamedTuple):
    """Where a person is in their learning. Each number counts from 1, as in the `Setting`."""

    round: int = 1
    match: int = 1
    round_in_match: int = 1

    def after(self, match_ends: bool) -> "Clock":
        return Clock(self.round + 1, self.match + match_ends, 1 if match_ends else self.round_in_match + 1)


@dataclass(frozen=True)
class OnePlayer:
    """What is compiled in. Call its functions with 64-bit types enabled.

    Their `facts` are the `prepared`, `rounds` and `signals` of the `Setting`, and a `seed` is a 32-bit number.
    """

    rules: Rules
    role: int
    feedback: FeedbackLevel
    horizon: int

    def blank_round(self) -> dict[str, Any]:
        """Zeros for all that the model may be told of a round, by its name in `Feedback`."""
        names = ["chosen", *["realised"] * self.rules.has_one_choice]
        moves = dict.fromkeys(names, np.zeros((*self.rules.roles[self.role].slots.shape, 1)))
        kinds = {name: zeros_of(name, self.rules, self.role, 1) for name in kinds_at(self.feedback, self.rules.reveals)}
        return {**moves, "payoff": np.zeros(1), **kinds}

    def start(self, model: Model, facts: Mapping[str, Any], seed: jax.Array) -> tuple[State, dict[str, bool]]:
        """The first state, and whether the model learns from each part of a round."""
        players, blank = self._players(model, facts, Clock()), self.blank_round()
        state = players.start(jax.random.key(seed), _feedback(players, blank, False))
        ends = jnp.zeros((), bool)
        used = arguments_used(lambda **told: players.learn(state, _feedback(players, told, ends), 1), **blank)
        return state, {name: name in used for name in blank}

    def choose(self, model: Model, facts: Mapping[str, Any], clock: Clock, state: State, seed: jax.Array) -> Choice:
        return self._players(model, facts, clock).choice(state, jax.random.key(seed), clock.round)

    def learn(
        self,
        model: Model,
        facts: Mapping[str, Any],
        clock: Clock,
        state: State,
        told: Mapping[str, Any],
        ends: jax.Array,
    ) -> State:
        """The state after a round, which is `told` as `blank_round` lays it out, and which `ends` a match or not."""
        players = self._players(model, facts, clock)
        return players.learn(state, _feedback(players, told, ends), clock.round)

    def outlasts_horizon(self, model: Model, facts: Mapping[str, Any]) -> bool:
        """Whether the model can play on past the horizon, as it can unless that sizes its memory."""
        players = (self, replace(self, horizon=2 * self.horizon))
        now, longer = (jax.eval_shape(each.start, model, facts, np.uint32(0)) for each in players)
        return jax.tree.leaves(now) == jax.tree.leaves(longer)

    def _players(self, model: Model, facts: Mapping[str, Any], clock: Clock) -> Players:
        known = {"feedback": self.feedback, "horizon": self.horizon, "people": 1, **facts}
        players = Players.of(model, self.rules, self.role, None, True, **known)
        match, round_in_match = (jnp.full(1, number, jnp.int32) for number in clock[1:])
        return players.told(match=match, round_in_match=round_in_match)


class Compiled(NamedTuple):
    """The functions of `OnePlayer`."""

    start: Callable[..., tuple[State, dict[str, jax.Array]]]
    choose: Callable[..., Choice]
    learn: Callable[..., State]


@lru_cache(maxsize=64)
def compiled(player: OnePlayer) -> Compiled:
    """Equal players share these functions, so a model is compiled once in a process, whatever its values."""
    return Compiled(*(jax.jit(partial(getattr(OnePlayer, name), player)) for name in Compiled._fields))


def _feedback(players: Players, told: Mapping[str, Any], match_ends: jax.Array | bool) -> Feedback:
    revealed = {name: part for name, part in told.items() if name not in ("chosen", "payoff")}
    return players.feedback(told["chosen"], told["payoff"], revealed, match_ends)
