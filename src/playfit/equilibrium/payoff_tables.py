"""A simultaneous game as tables of expected payoffs: one row an action, one column a situation."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.sparse import csc_array, csr_array

from playfit import limits
from playfit.arrays import Array, sum_by
from playfit.equilibrium.forms import Form, Profile
from playfit.equilibrium.layout import Layout
from playfit.errors import NotApplicable, located
from playfit.games import Game, Tree
from playfit.games.formulas.formula import Scope
from playfit.games.normal_form.form import NormalForm
from playfit.games.normal_form.noise import chance_of_change, through_noise
from playfit.games.normal_form.situations import Situations


class PayoffTables(Form):
    """Each role has one information set, and all its people mix alike.

    `tables[role][action, situation]` is the payoff averaged over chance, and over any noise in moves.
    """

    def __init__(self, game: Game) -> None:
        if isinstance(game.rules, Tree):
            raise NotApplicable(f"{game.source} is a game tree, and this needs simultaneous moves. Use `nash`.")
        with located(game.source):
            self.rules = game.rules.normal_form(
                "this takes one choice each, made at once. Use `solve`, `nash` or `qre`."
            )
            roles, scope = np.arange(len(game.roles)), game.as_solved().scope
            self.situations, tables = zip(*(_table(self.rules, role, scope) for role in roles.tolist()), strict=True)
        super().__init__(Layout(np.array(list(map(len, tables))), roles, np.full(len(roles), -1)), tables)
        self.tables: list[Array] = [(table - table.min()) / self.unit for table in tables]
        self.counts = np.array([role.count for role in game.roles])

    def split(self, play: Array) -> Profile:
        return tuple(np.split(play, self.layout.firsts[1:]))

    def strategies(self, probabilities: Array) -> Profile:
        return tuple(own[None].copy() for own in self.split(probabilities))

    def gains(self, probabilities: Array) -> Array:
        profile, by_role = self.split(probabilities), zip(self.tables, self.situations, strict=True)
        return np.concatenate([table @ found.distribution(profile) for table, found in by_role])

    def gains_and_jacobian(self, logs: Array) -> tuple[Array, Array]:
        """Scales the probabilities to sum to 1 first, since any excess would compound over a large group."""
        probabilities = np.exp(logs) / self.layout.totals(np.exp(logs))
        jacobian = self.jacobian(probabilities) * probabilities
        return self.gains(probabilities), jacobian - self.layout.totals(jacobian.T).T * probabilities

    def jacobian(self, probabilities: Array) -> Array:
        """The derivative of the `gains` in the probabilities themselves."""
        roles, profile = range(len(self.tables)), self.split(probabilities)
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

    def against(self, role: int, actions: Array) -> Array:
        """In a game of two, the role's table with a column for each of some `actions` of the other."""
        return self.tables[role][:, self.situation(role, actions[None])]

    def constant_sum_matrix(self) -> csr_array | None:
        if self.rules.seats != (0, 1):
            return None
        first, second = (self.against(role, np.arange(self.layout.sizes[1 - role])) for role in (0, 1))
        return csr_array(first) if np.ptp(first + second.T) <= self.ties.sum() else None

    def spread(self, role: int, payoffs: Array) -> float:
        """The range of some of a role's payoffs. Where they all tie, it is a unit in which their differences vanish."""
        return float(width if (width := np.ptp(payoffs)) > self.ties[role] else np.inf)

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


def _table(rules: NormalForm, role: int, scope: Scope) -> tuple[Situations, Array]:
    noisy, own = any(chance_of_change(each, scope) for each in rules.roles), rules.roles[role]
    if noisy and not rules.is_matrix and len(set(rules.others_of(role))) > 1:
        raise NotApplicable(
            "a game with `noise` is solved only if it has a `matrix`, or if each player's others all have one role."
        )
    # Under noise it matters how many intend each action, and situations that keep the median tell that.
    listed = rules.situations(role, rules.payoff_names(role) | ({"median"} if noisy else set()))
    count, outcomes = listed.examples.shape[1] if listed else 0, len(rules.chance_outcomes(scope)[1])
    if not listed or count * len(own.actions) * max(outcomes, noisy * count) > limits.SOLVED_PAYOFFS:
        raise NotApplicable(f"{own.name} faces too many situations to solve the game. Use fewer players or actions.")
    paid = rules.expected_against(role, scope, listed.examples)
    return listed, through_noise(paid @ _effects(rules, scope, listed), chance_of_change(own, scope)) if noisy else paid


def _effects(rules: NormalForm, scope: Scope, listed: Situations) -> Array:
    """[situation that takes effect, situation intended]: the probability of that under noise.

    The situations must tell apart all profiles that noise may turn into different ones.
    """
    count = listed.examples.shape[1]
    reached = np.ones((1, count))
    for other, step, intended in zip(listed.roles, listed.steps, listed.examples, strict=True):
        effects = through_noise(1.0 * rules.roles[other].marks(intended), chance_of_change(rules.roles[other], scope))
        reached = sum_by((reached[:, None] * effects).reshape(-1, count), step.ravel(), step.max() + 1, np)
    return reached
