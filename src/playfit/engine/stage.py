"""One round of a simultaneous game inside the engine: from everyone's actions to what each of them is told."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array, add_up
from playfit.engine.sampling import drawn_value, fine_uniforms
from playfit.games import Game, Simultaneous
from playfit.games.checks import wholly_checked
from playfit.games.simultaneous import Others
from playfit.models.setting import once


class Outcome(NamedTuple):
    """A round for one role. The last two axes of every array are [seat in the role, group]."""

    played: Array
    """The action taken or, in a tree, the terminal history."""
    moves: Array
    """1 for each action taken, as [information set, action, ...]."""
    payoff: Array
    revealed: dict[str, Any]
    statistics: list[tuple[Array, Array | None]]
    """Values [statistic, ...] and their weights in the mean (None if equal), in the stage's order."""


@dataclass(frozen=True)
class SimultaneousStage:
    """Payoffs are worked out in double precision, so that a formula's tests and roundings come out as on paper."""

    rules: Simultaneous
    alternates = True

    def statistics(self, role: int) -> list[str]:
        rates = [f"rate_{action}" for action in self.rules.roles[role].actions]
        return list(dict.fromkeys([*rates, "efficiency", *(name for name, _ in self.rules.statistics), "alternation"]))

    def constants(self, game: Game) -> dict[str, Any]:
        """A condition's numbers, which the compiled code takes as arguments."""
        return {"scope": game.scope, "chance": {each.name: each.distribution(game.scope) for each in self.rules.chance}}

    def draw_chance(self, constants: dict[str, Any], key: Array, groups: int) -> dict[str, Array]:
        uniforms = once(fine_uniforms(key, (len(self.rules.chance), groups)))
        return {
            name: drawn_value(values, probabilities, uniform)
            for (name, (values, probabilities)), uniform in zip(constants["chance"].items(), uniforms, strict=True)
        }

    def resolve(
        self,
        constants: dict[str, Any],
        choices: Sequence[Array],
        chance: dict[str, Array],
        wanted: Sequence[Sequence[str]],
    ) -> list[Outcome]:
        """Each role's outcome from its choices [1, seat, group], with the `wanted` parts of its feedback."""
        rules, scope = self.rules, constants["scope"] | chance
        actions = [choice[0] for choice in choices]
        summaries = rules.summarise(actions, jnp)
        marks = [
            (own == np.arange(len(role.actions), dtype=np.int32)[:, None, None]).astype(jnp.float32)
            for own, role in zip(actions, rules.roles, strict=True)
        ]
        outcomes = []
        for index, (role, chosen, others) in enumerate(zip(rules.roles, marks, summaries, strict=True)):
            forgone = once(rules.payoffs(index, scope, others, jnp))
            payoff = add_up(chosen * forgone)  # a product, so that an undefined forgone payoff shows here too
            revealed: dict[str, Any] = {"forgone": forgone[None]}
            if "expected" in wanted[index]:
                revealed["expected"] = self._expected(index, constants, others)[None]
                counts = [add_up(mark, 1)[:, None] + 0 * chosen[0] for mark in marks]
                revealed["others"] = [(n - chosen if r == index else n)[None] for r, n in enumerate(counts)]
            played = scope | rules.outcome(role.value_of(actions[index], jnp), others, jnp) | {"payoff": payoff}
            # A payoff that was not checked with the game is checked here, through the statistics.
            blank = jnp.zeros_like(payoff) if wholly_checked(rules, index) else 0 * payoff
            named = {name: formula(played, jnp) + blank for name, formula in rules.statistics}
            values = {"efficiency": payoff} | named
            statistics = [(chosen, None), *((value[None], None) for value in values.values())]
            revealed = {name: revealed[name] for name in wanted[index]}
            outcomes.append(Outcome(actions[index], chosen[None], payoff, revealed, statistics))
        return outcomes

    def _expected(self, role: int, constants: dict[str, Any], others: Others) -> Array:
        def average(scope: dict[str, Array], draws: list[str]) -> Array:
            if not draws:
                return self.rules.payoffs(role, scope, others, jnp)
            values, probabilities = constants["chance"][draws[0]]
            payoffs = jax.lax.map(lambda value: average(scope | {draws[0]: value}, draws[1:]), values)
            weights = probabilities[:, None, None, None]
            return add_up(jnp.where(weights > 0, weights * payoffs, 0.0))

        return average(constants["scope"], sorted(constants["chance"].keys() & self.rules.payoff_names(role)))
