"""A tree with perfect recall, in sequence form: its size grows with the nodes, never with the strategies."""

from functools import cached_property
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from playfit.arrays import Array
from playfit.equilibrium.forms import Form, Profile
from playfit.equilibrium.layout import Layout
from playfit.games import Tree
from playfit.games.formulas.formula import Scope
from playfit.games.strategic.form import Utility, money


class TreeForm(Form):
    """A tree for the solvers. Each role has an added root set, whose one choice stands for not having moved yet."""

    def __init__(self, tree: Tree, scope: Scope, utility: Utility = money) -> None:
        tree.require_recall("Finding an equilibrium")
        sizes = [[1, *(len(each.actions) for each in role.sets)] for role in tree.roles]
        self.roots = np.cumsum([0, *map(len, sizes)])[:-1]
        flat = np.concatenate(sizes)
        firsts = np.cumsum(flat) - flat

        def choices(role: int, moves: Array) -> Array:
            return cast(Array, firsts[self.roots[role] + 1 + moves[:, 0]] + moves[:, 1].clip(0))

        parents = np.concatenate([np.append(-1, choices(r, role.parents)) for r, role in enumerate(tree.roles)])
        paid = tree.payoffs(scope).T
        payoffs = np.array([utility(paid[role], np.delete(paid, role, axis=0), 0.0) for role in tree.seats])
        super().__init__(Layout(flat, np.arange(len(sizes)).repeat([len(own) for own in sizes]), parents), payoffs)
        self.tree, self._scope = tree, scope
        self.chance = tree.chance_probabilities(scope)
        self.last = np.array([choices(role, tree.last_moves(role)) for role in tree.seats])
        self._paid = (payoffs - self.lowest[:, None]) / self.unit

    def weights(self, probabilities: Array) -> Array:
        """[role, terminal]: the probability that chance and the other roles lead to it."""
        plans = self.layout.plan(probabilities)[self.last]
        return cast(Array, self.chance * [np.delete(plans, role, axis=0).prod(axis=0) for role in self.tree.seats])

    def gains(self, probabilities: Array) -> Array:
        return np.bincount(self.last.ravel(), (self._paid * self.weights(probabilities)).ravel(), len(self.layout))

    @cached_property
    def _on_path(self) -> tuple[Array, Array]:
        """Every choice paired with every terminal history that it lies on, in order of choice."""
        found = []
        choices, terminals = self.last.ravel(), np.tile(np.arange(len(self.chance)), len(self.last))
        while len(choices):
            found.append((choices, terminals))
            choices = self.layout.parents[self.layout.set_of[choices]]
            choices, terminals = choices[choices >= 0], terminals[choices >= 0]
        choices, terminals = np.concatenate(found, axis=1)
        order = np.argsort(choices, kind="stable")
        return choices[order], terminals[order]

    @cached_property
    def _paths(self) -> csr_array:
        """[terminal, choice]: 1 where it lies on the path."""
        choices, terminals = self._on_path
        return csr_array((np.ones(len(choices)), (terminals, choices)))

    def gains_and_jacobian(self, logs: Array) -> tuple[Array, Array]:
        (choices, terminals), size = self._on_path, len(self.layout)
        earned = self._paid * self.weights(np.exp(logs))
        others = self.layout.role_of[choices] != np.arange(len(earned))[:, None]
        cells = self.last[:, terminals] * size + choices
        jacobian = np.bincount(cells[others], earned[:, terminals][others], size * size)
        return np.bincount(self.last.ravel(), earned.ravel(), size), jacobian.reshape(size, size)

    @cached_property
    def _beliefs(self) -> tuple[Array, Array, Array, Array]:
        """The pairs of `_on_path` that count for an agent, where each choice's begin, and each terminal's log chance.

        A set that chance never leads to is taken as reached by the fewest impossible moves.
        """
        tree, (choices, terminals) = self.tree, self._on_path
        branches = tree.branch_probabilities(self._scope)
        impossible = tree.along_paths(1 * (branches == 0), np.add)[tree.terminals][terminals]
        logs = tree.along_paths(np.log(np.where(branches > 0, branches, 1)), np.add)[tree.terminals]
        kept = impossible == np.minimum.reduceat(impossible, np.unique(choices, return_index=True)[1])[choices]
        return choices[kept], terminals[kept], np.unique(choices[kept], return_index=True)[1], logs

    def agent_gains_and_jacobian(self, logs: Array) -> tuple[Array, Array]:
        choices, terminals, starts, log_chance = self._beliefs
        likelihood = (log_chance + self._paths @ logs)[terminals]
        shares = np.exp(likelihood - np.maximum.reduceat(likelihood, starts)[choices])
        shares /= np.add.reduceat(shares, starts)[choices]
        paid = self._paid[self.layout.role_of[choices], terminals]
        gains = np.add.reduceat(shares * paid, starts)
        deviations = (shares * (paid - gains[choices]), terminals, np.append(starts, len(choices)))
        return gains, (csr_array(deviations, (len(gains), len(log_chance))) @ self._paths).toarray()

    def constant_sum_matrix(self) -> csr_array | None:
        if len(self.last) != 2 or np.ptp(self._paid.sum(axis=0)[self.chance > 0]) > self.ties.sum():
            return None
        split = self.layout.firsts[self.roots[1]]
        cells = (self.last[0], self.last[1] - split)
        return csr_array((self._paid[0] * self.chance, cells), (split, len(self.layout) - split))

    def strategies(self, probabilities: Array) -> Profile:
        strategies = tuple(np.zeros(role.legal.shape) for role in self.tree.roles)
        for index, (role, strategy) in enumerate(zip(self.tree.roles, strategies, strict=True)):
            strategy[role.legal] = probabilities[self.layout.role_of == index][1:]
        return strategies

    def undominated(self, probabilities: Array) -> Array:
        """Move weight off each action whose best outcome, at every node of its set, is at most another's worst."""
        tree, table = self.tree, self.tree.table
        worst, best = np.full((2, len(tree.nodes), len(tree.roles)), [[[np.inf]], [[-np.inf]]])
        worst[tree.terminals] = best[tree.terminals] = self._paid.T
        for level in reversed(tree.levels):
            np.minimum.at(worst, table.parent[level], worst[level])
            np.maximum.at(best, table.parent[level], best[level])
        for index in np.flatnonzero(self.layout.sizes > 1).tolist():
            role, choices = self.layout.roles[index], self.layout.choices(index)
            after = table.children[(table.role == role) & (table.set == index - self.roots[role] - 1), : len(choices)]
            for used in np.flatnonzero(probabilities[choices]):
                no_worse = (best[after[:, [used]], role] <= worst[after, role] + self.ties[role]).all(axis=0)
                better = (best[after, role] > worst[after[:, [used]], role] + self.ties[role]).any(axis=0)
                if len(rivals := choices[no_worse & better]):
                    moved = probabilities.copy()
                    moved[rivals] += moved[choices[used]] / len(rivals)
                    moved[choices[used]] = 0
                    probabilities = moved if self.is_equilibrium(moved) else probabilities
        return probabilities
