"""Learning which strategy to take into each match.

The strategy is hidden, so the state holds its probability given one's own moves in the match so far. Choosing by that
mean gives the same play as drawing a strategy and keeping it, and an exact likelihood.
"""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting
from playfit.models.strategies.automaton import Automata, Automaton
from playfit.models.strategies.cooperation import choice, cooperation, dilemma, meant_to_cooperate, outcome


class InMatch(NamedTuple):
    """[strategy, person]: the probability that one is following each strategy, and the state that it is in."""

    chances: jax.Array
    states: jax.Array


class StrategyLearner(Model):
    """Takes one of its `strategies` into each match, by logit with precision `lam` on their `values`."""

    start_lasts = False
    needs = "full"
    lam: float = parameter(low=0, unit=-1)
    tremble: float = parameter(0.05, low=0, high=0.5)

    strategies: ClassVar[tuple[str, ...]] = ("grim", "alld")

    def values_of(self, memory: State, setting: Setting) -> jax.Array:
        """What each strategy is worth to each person, as [strategy, person]."""
        raise NotImplementedError

    def remember(self, memory: State, in_match: InMatch, feedback: Feedback, setting: Setting) -> State:
        """The memory after a round. `in_match` takes that round's own move into account."""
        raise NotImplementedError

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        return cooperation(game, self.name)

    def start(self, setting: Setting, key: Key) -> State:
        return InMatch(jnp.ones((len(self.strategies), 1)), jnp.zeros((len(self.strategies), 1), jnp.int32))

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        now = self._now(state, setting)
        for name, chance, value in zip(self.strategies, now.chances, self.values_of(state[1], setting), strict=True):
            setting.note(**{f"plays_{name}": chance, f"value_{name}": value})
        return choice((now.chances * self._automata.chance(now.states)).sum(0), setting)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        now, automata = self._now(state, setting), self._automata
        cooperates = automata.chance(now.states)
        joint = now.chances * (jnp.where(meant_to_cooperate(feedback, setting) > 0, cooperates, 1 - cooperates) + 1e-12)
        later = InMatch(joint / joint.sum(0), automata.after(now.states, outcome(feedback, setting)))
        return later, self.remember(state[1], later, feedback, setting)

    @property
    def _automata(self) -> Automata:
        return Automata([Automaton(machine=name).traced({"tremble": self.tremble}) for name in self.strategies])

    def _now(self, state: State, setting: Setting) -> InMatch:
        (chances, states), memory = state
        drawn = jax.nn.softmax(self.lam * self.values_of(memory, setting), axis=0)
        states = self._automata.now(states, np.arange(len(self.strategies))[:, None], setting)
        return InMatch(jnp.where(setting.round_in_match == 1, drawn, chances), states)


class StrategyBeliefs(StrategyLearner):
    """Play grim or alld in each match, by what each earns against the partners whom one has come to expect.

    Weights on meeting grim and alld start at `strength` x (`prior`, 1 - `prior`). After a match both shrink by `theta`,
    and the one that fits the partner's first move gains 1. Choice is by logit on the expected total payoff of a match.
    A pooled form of the model of Dal Bó and Fréchette (2011), with values from the first moves in their data.
    """

    name = "strategy_beliefs"
    lam: float = parameter(0.1516, low=0, unit=-1)
    theta: float = parameter(0.9623, low=0, high=1)
    prior: float = parameter(0.216, low=0, high=1)
    strength: float = parameter(50.4, low=0)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        (cc, cd, dc, dd), delta = dilemma(game, role, self.name)
        ever_after = dd * delta / (1 - delta)
        earns = np.array([[cc / (1 - delta), cd + ever_after], [dc + ever_after, dd + ever_after]])
        return {**super().prepare(game, role), "earns": earns}

    def start(self, setting: Setting, key: Key) -> State:
        return super().start(setting, key), (self.prior, self.strength)

    def values_of(self, memory: State, setting: Setting) -> jax.Array:
        earns, (belief, _) = setting.prepared["earns"], memory
        setting.note(belief=belief)
        return cast(jax.Array, earns[:, 0] * belief + earns[:, 1] * (1 - belief))

    def remember(self, memory: State, in_match: InMatch, feedback: Feedback, setting: Setting) -> State:
        (belief, weight), opens = memory, setting.round_in_match == 1
        met_grim, grown = outcome(feedback, setting) % 2 == 0, self.theta * weight + 1
        return jnp.where(opens, belief + (met_grim - belief) / grown, belief), jnp.where(opens, grown, weight)


class StrategyRl(StrategyLearner):
    """Play grim, tft, allc or alld in each match, by what each has paid so far.

    Each value starts at `prior`. After a match, q += w (mean payoff a round - q) for the strategy used. Where one's
    moves fit several strategies, each is credited by its probability. Choice is by logit on q.
    """

    name = "strategy_rl"
    strategies = ("grim", "tft", "allc", "alld")
    w: float = parameter(0.2, low=0, high=1)
    prior: float = parameter(unit=1)

    def start(self, setting: Setting, key: Key) -> State:
        values = jnp.zeros((len(self.strategies), 1)) + self.prior
        return super().start(setting, key), (values, values, 0.0)

    def values_of(self, memory: State, setting: Setting) -> jax.Array:
        return cast(jax.Array, memory[0])

    def remember(self, memory: State, in_match: InMatch, feedback: Feedback, setting: Setting) -> State:
        """The values if the match ended here, those with which it began, and its mean payoff."""
        if_ended, before, mean = memory
        before = jnp.where(setting.round_in_match == 1, if_ended, before)
        mean = mean + (feedback.payoff - mean) / setting.round_in_match
        return before + self.w * in_match.chances * (mean - before), before, mean
