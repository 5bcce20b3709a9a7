"""One round of a simultaneous game inside the engine: from everyone's actions to what each of them is told."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import SHORT_AXIS, Array, add_up, once
from playfit.engine.sampling import drawn_value, fine_uniforms
from playfit.games import Game, Simultaneous
from playfit.games.checks import wholly_checked
from playfit.games.simultaneous import Others


class Outcome(NamedTuple):
    """A round for one role. The last two axes of every array are [seat in the role, group]."""

    played: Array
    """The action taken or, in a tree, the terminal history."""
    moves: Array
    """1 for each action taken, as [information set, action, ...]."""
    payoff: Array
    revealed: dict[str, Any]
    statistics: list[tuple[Array, Array | None]]
    """In the stage's order, sums [statistic, ...] and the cases that each covers (None if one). Counts are integers."""
    on_request: dict[str, Callable[[], Array]]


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
        uniforms = fine_uniforms(key, (len(self.rules.chance), groups))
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
            own == np.arange(len(role.actions), dtype=np.int32)[:, None, None]
            for own, role in zip(actions, rules.roles, strict=True)
        ]
        outcomes = []
        for index, (role, chosen, others) in enumerate(zip(rules.roles, marks, summaries, strict=True)):
            forgone = rules.payoffs(index, scope, others, jnp)
            # Payoffs that were not checked with the game are checked here: an undefined one spoils the statistics.
            blank = jnp.zeros(chosen.shape[1:]) if wholly_checked(rules, index) else once(0 * add_up(forgone))
            payoff = rules.payoff(index, scope, actions[index], others, jnp) + blank
            revealed: dict[str, Any] = {"forgone": forgone[None]}
            if "expected" in wanted[index]:
                revealed["expected"] = self._expected(index, constants, others)[None]
                counts = [add_up(mark.astype(jnp.int32), 1)[:, None] + 0 * actions[index] for mark in marks]
                revealed["others"] = [(n - chosen if r == index else n)[None] for r, n in enumerate(counts)]
            played = scope | rules.outcome(role.value_of(actions[index], jnp), others, jnp) | {"payoff": payoff}
            named = {name: formula(played, jnp) + blank for name, formula in rules.statistics}
            values = {"efficiency": payoff} | named
            statistics = [(chosen, None), *((value[None], None) for value in values.values())]
            revealed = {name: revealed[name] for name in wanted[index]}
            paid = partial(self._others_payoffs, index, scope, actions)
            on_request = {"others_payoffs": partial(paid, False), "others_forgone": partial(paid, True)}
            outcomes.append(Outcome(actions[index], chosen[None], payoff, revealed, statistics, dict(on_request)))
        return outcomes

    def _others_payoffs(self, role: int, scope: dict[str, Array], actions: list[Array], forgone: bool) -> Array:
        rules, places = self.rules, np.arange(len(self.rules.seats) - 1)[:, None]
        others = jnp.concatenate(actions)[places + (places >= rules.first_seat(role) + np.arange(len(actions[role])))]
        if not forgone:
            return rules.others_payoffs(role, scope, actions[role], others, jnp)
        own = np.arange(len(rules.roles[role].actions), dtype=np.int32)[None, :, None, None]
        return rules.others_payoffs(role, scope, own, others[:, None, None], jnp)

    def _expected(self, role: int, constants: dict[str, Any], others: Others) -> Array:
        def average(scope: dict[str, Array], draws: list[str]) -> Array:
            if not draws:
                return self.rules.payoffs(role, scope, others, jnp)
            values, probabilities = constants["chance"][draws[0]]

            def share(place: Array) -> Array:
                payoffs = average(scope | {draws[0]: values[place]}, draws[1:])
                return jnp.where(probabilities[place] > 0, probabilities[place] * payoffs, 0.0)

            if outcomes <= SHORT_AXIS:
                return sum(share(place) for place in range(len(values)))
            nothing = jnp.zeros((len(self.rules.roles[role].actions), *others["total"].shape))
            return jax.lax.fori_loop(0, len(values), lambda place, so_far: so_far + share(place), nothing)

        draws = sorted(constants["chance"].keys() & self.rules.payoff_names(role))
        outcomes = math.prod(len(constants["chance"][name][0]) for name in draws)
        return average(constants["scope"], draws)
