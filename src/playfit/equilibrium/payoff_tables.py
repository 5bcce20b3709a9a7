"""A simultaneous game as tables of expected payoffs: one row an action, one column a situation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from scipy.sparse import csc_array

from playfit import limits
from playfit.arrays import Array, sum_by
from playfit.equilibrium import tolerances
from playfit.errors import NotApplicable
from playfit.games import Game, Tree
from playfit.games.formulas.formula import Scope
from playfit.games.normal_form.form import NormalForm
from playfit.games.normal_form.noise import chance_of_change, through_noise
from playfit.games.normal_form.situations import Situations

Profile = tuple[Array, ...]
"""For each role, the probability of each of its choices. Everyone of a role mixes alike."""


@dataclass(frozen=True, eq=False)
class PayoffTables:
    """`tables[role][action, situation]` is the payoff averaged over chance, and over any noise in moves."""

    rules: NormalForm
    situations: tuple[Situations, ...]
    tables: tuple[Array, ...]

    @classmethod
    def of(cls, game: Game) -> "PayoffTables":
        if isinstance(game.rules, Tree):
            raise NotApplicable(f"{game.source} is a game tree, and this needs simultaneous moves. Use `nash`.")
        refusal = f"{game.source}: this takes one choice each, made at once. Use `solve`, `nash` or `qre`."
        rules, scope = game.rules.normal_form(refusal), game.as_solved().scope
        outcomes = len(rules.chance_outcomes(scope)[1])
        listed, tables = [], []
        noisy = any(chance_of_change(role, scope) for role in rules.roles)
        for index, role in enumerate(rules.roles):
            if noisy and not rules.is_matrix and len(set(rules.others_of(index))) > 1:
                raise NotApplicable(
                    f"{game.source}: a game with `noise` is solved only if it has a `matrix`, or if each player's"
                    " others all have one role."
                )
            # Under noise it matters how many intend each action, and situations that keep the median tell that.
            found = rules.situations(index, rules.payoff_names(index) | ({"median"} if noisy else set()))
            count = found.examples.shape[1] if found else 0
            if not found or count * len(role.actions) * max(outcomes, noisy * count) > limits.SOLVED_PAYOFFS:
                raise NotApplicable(
                    f"{game.source}: {role.name} faces too many situations to solve the game."
                    " Use fewer players or actions."
                )
            listed.append(found)
            if noisy:
                tables.append(_intended_payoffs(rules, index, scope, found))
            else:
                tables.append(rules.expected_payoffs(index, scope, rules.facing(index, found.examples)))
        return cls(rules, tuple(listed), tuple(tables))

    @cached_property
    def counts(self) -> Array:
        return np.array([role.count for role in self.rules.roles])

    @cached_property
    def ties(self) -> Array:
        """For each role, the largest difference of payoffs that is only rounding."""
        return np.array([tolerances.tie(table) for table in self.tables])

    @cached_property
    def spreads(self) -> Array:
        return np.array([tolerances.spread(table) for table in self.tables])

    @cached_property
    def allowed_regrets(self) -> Array:
        return np.array([tolerances.allowed_regret(table) for table in self.tables])

    def values(self, profile: Sequence[Array]) -> list[Array]:
        """What each action of each role pays against the profile."""
        return [table @ found.distribution(profile) for table, found in zip(self.tables, self.situations, strict=True)]

    def jacobian(self, profile: Sequence[Array]) -> Array:
        """The derivative of all `values`, end to end, in all probabilities, end to end."""
        roles = range(len(self.tables))
        return np.block([[self._derivative(role, other, profile) for other in roles] for role in roles])

    def _derivative(self, role: int, other: int, profile: Sequence[Array]) -> Array:
        """The derivative of one role's values in another's probabilities. One person stands for all of that role."""
        found, actions = self.situations[role], len(profile[other])
        if other not in found.roles:
            return np.zeros((len(profile[role]), actions))
        held = found.roles.index(other) + found.roles.count(other) - 1
        chances: Array = np.ones(1)
        for place, (mover, step) in enumerate(zip(found.roles, found.steps, strict=True)):
            if place < held:
                chances = np.bincount(step.ravel(), np.outer(chances, profile[mover]).ravel())
            elif place == held:
                cells = (step * actions + np.arange(actions)).ravel()
                chances = np.bincount(cells, chances.repeat(actions), (step.max() + 1) * actions).reshape(-1, actions)
            else:
                starts = np.arange(len(step) + 1) * step.shape[1]
                chances = csc_array((np.tile(profile[mover], len(step)), step.ravel(), starts)) @ chances
        return cast(Array, found.roles.count(other) * self.tables[role] @ chances)

    def payoffs(self, profile: Sequence[Array]) -> Array:
        return np.array([own @ values for own, values in zip(profile, self.values(profile), strict=True)])

    def regrets(self, profile: Sequence[Array]) -> Array:
        """The most that someone of each role could gain by deviating."""
        return np.array([own @ (v.max() - v) for own, v in zip(profile, self.values(profile), strict=True)])

    def is_equilibrium(self, profile: Sequence[Array]) -> bool:
        return bool((self.regrets(profile) <= self.allowed_regrets).all())

    def situation(self, role: int, others: Array) -> Array:
        """The role's column in each profile of the others' actions [other seat, profile]."""
        states: Array = np.zeros(others.shape[1], dtype=np.int64)
        for step, actions in zip(self.situations[role].steps, others, strict=True):
            states = step[states, actions]
        return states

    def possible(self, role: int, actions: Sequence[Array]) -> Array:
        """The role's table in the situations that can arise when each role keeps to its `actions`."""
        states: Array = np.zeros(1, dtype=np.int64)
        for other, step in zip(self.situations[role].roles, self.situations[role].steps, strict=True):
            states = np.flatnonzero(np.bincount(step[states][:, actions[other]].ravel()))
        return self.tables[role][:, states]

    def survivors(self, *, pure: bool) -> list[Array]:
        """Each role's actions, less some that no equilibrium uses.

        Removed in turn are those that another action always beats or, for `pure` play, that are never a best reply.
        """
        actions = [np.arange(len(table)) for table in self.tables]
        before = 0
        while before != (before := sum(map(len, actions))):
            for role, tie in enumerate(self.ties):
                table = self.possible(role, actions)[actions[role]]
                losses = table.max(axis=0) - table
                rivals = table.argmax(axis=0)[losses.argmin(axis=1)]
                actions[role] = actions[role][(losses if pure else table[rivals] - table).min(axis=1) <= tie]
        return actions

    def richest(self, payoffs: Array) -> Array:
        """Which rows of payoffs [equilibrium, role] give the group the highest total."""
        totals = payoffs @ self.counts
        return np.flatnonzero(totals >= totals.max() - self.allowed_regrets @ self.counts)


def _intended_payoffs(rules: NormalForm, role: int, scope: Scope, listed: Situations) -> Array:
    """[action, situation]: a role's expected payoffs, when its action and the situation are those intended.

    The situations must tell apart all profiles that noise may turn into different ones.
    """
    count = listed.examples.shape[1]
    reached = np.ones((1, count))  # [situation that takes effect, situation intended]
    for other, step, intended in zip(listed.roles, listed.steps, listed.examples, strict=True):
        effects = through_noise(1.0 * rules.roles[other].marks(intended), chance_of_change(rules.roles[other], scope))
        reached = sum_by((reached[:, None] * effects).reshape(-1, count), step.ravel(), step.max() + 1, np)
    paid = rules.expected_payoffs(role, scope, rules.facing(role, listed.examples))
    return np.asarray(through_noise(paid @ reached, chance_of_change(rules.roles[role], scope)))
