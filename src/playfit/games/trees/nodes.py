"""A game tree's nodes and paths: people move in turn, with chance and private information.

Nodes are numbered in preorder, so a node comes after its parent. Terminal histories are numbered in the same order.
A tree holds no parameter's value: what depends on one takes a `scope`. Arrays are NumPy's, and are shared, so copy one
before changing it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable, listing
from playfit.games.formulas.formula import Formula, Scope
from playfit.games.protocol import Protocol
from playfit.games.roles import TreeRole, padded
from playfit.games.rules import Rules

CHANCE, DECISION, TERMINAL = range(3)

Amount = float | Formula


class Node(NamedTuple):
    """`set` is an information set of `role`, an entry of `Tree.chance` or a terminal history, according to `kind`.

    The node is reached from `parent` by its action or outcome number `branch`, and pays each role `payoffs`, if any.
    What does not apply is -1.
    """

    kind: int
    role: int
    set: int
    parent: int
    branch: int
    depth: int
    payoffs: tuple[Amount, ...]


class NodeTable(NamedTuple):
    """The fields of `Node` as arrays [node], and `children` [node, branch], padded with -1."""

    kind: Array
    role: Array
    set: Array
    parent: Array
    branch: Array
    depth: Array
    children: Array


@dataclass(frozen=True)
class ChanceMove:
    """A move of chance. Several may share a name, but never two on one path."""

    name: str
    outcomes: tuple[str, ...]
    probabilities: tuple[Amount, ...]


@dataclass(frozen=True)
class Statistic:
    """A named value of a role at each terminal history, None where it does not apply."""

    name: str
    role: int
    recorded: tuple[float | None, ...]

    @cached_property
    def values(self) -> Array:
        """[terminal]: NaN where it does not apply."""
        return np.array(self.recorded, dtype=float)


@dataclass(frozen=True, repr=False)
class Nodes(Rules):
    roles: tuple[TreeRole, ...]
    chance: tuple[ChanceMove, ...]
    nodes: tuple[Node, ...]
    statistics: tuple[Statistic, ...] = ()

    @cached_property
    def table(self) -> NodeTable:
        kind, role, sets, parent, branch, depth = np.array([node[:-1] for node in self.nodes]).T
        children = np.full((len(kind), branch.max() + 1), -1, dtype=np.int32)
        children[parent[1:], branch[1:]] = np.arange(1, len(kind))
        return NodeTable(kind, role, sets, parent, branch, depth, children)

    @cached_property
    def terminals(self) -> Array:
        """[terminal]: its node."""
        return np.flatnonzero(self.table.kind == TERMINAL)

    @cached_property
    def levels(self) -> list[Array]:
        """The nodes at each depth, from 1."""
        return [np.flatnonzero(self.table.depth == depth) for depth in range(1, self.table.depth.max() + 1)]

    @cached_property
    def deciders_and_children(self) -> tuple[Array, Array]:
        """Who decides at each node, among all sets and then chance, and its children by slot. A terminal is its own."""
        table = self.table
        first = np.cumsum([0, *(len(role.sets) for role in self.roles), len(self.chance)])
        owner = np.select([table.kind == DECISION, table.kind == CHANCE], [table.role, len(self.roles)], -1)
        children = np.tile(np.arange(len(self.nodes))[:, None], max(table.children.shape[1], 1))
        for index, node in enumerate(self.nodes[1:], 1):
            kind, role, where = self.nodes[node.parent][:3]
            slot = self.roles[role].slots[where, node.branch] if kind == DECISION else node.branch
            children[node.parent, slot] = index
        return (first[owner] + np.where(owner < 0, 0, table.set)).astype(np.int32), children.astype(np.int32)

    @cached_property
    def moves(self) -> pd.DataFrame:
        """A row for each action at each set. `set` numbers `information_set`, and `branch` and `slot` the `action`."""
        rows = [
            (role, index, branch, slot, each.name, each.actions[branch], len(each.actions), each.cell)
            for role, own in enumerate(self.roles)
            for index, each in enumerate(own.sets)
            for branch, slot in enumerate(each.slots)
        ]
        columns = ["role", "set", "branch", "slot", "information_set", "action", "open", "cell"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def decisions(self) -> pd.DataFrame:
        """The `moves` on the way to each `terminal` history, in order of play. `stage` counts the role's own from 1."""
        terminal, node, branch = np.concatenate(list(self._ascent(self.table.kind == DECISION)), axis=1)
        made = {"terminal": terminal, "role": self.table.role[node], "set": self.table.set[node], "branch": branch}
        table = pd.DataFrame(made).take(np.lexsort((node, terminal))).merge(self.moves)
        return table.assign(stage=table.groupby(["terminal", "role"]).cumcount() + 1)

    def node_payoffs(self, scope: Scope) -> Array:
        """[node, role]: what is paid on reaching the node."""
        return _evaluated([node.payoffs for node in self.nodes], len(self.roles), scope)

    def payoffs(self, scope: Scope) -> Array:
        """[terminal, role]: the sum of the payoffs on its path."""
        return self.along_paths(self.node_payoffs(scope), np.add)[self.terminals]

    def move_probabilities(self, scope: Scope) -> Array:
        """[entry of `chance`, outcome], padded with 0."""
        width = max((len(move.outcomes) for move in self.chance), default=1)
        return _evaluated([move.probabilities for move in self.chance], width, scope)

    def branch_probabilities(self, scope: Scope) -> Array:
        """[node]: the probability of the chance move that leads to it, or 1 where none does."""
        table, chances = self.table, np.ones(len(self.nodes))
        drawn = 1 + np.flatnonzero(table.kind[table.parent[1:]] == CHANCE)
        chances[drawn] = self.move_probabilities(scope)[table.set[table.parent[drawn]], table.branch[drawn]].clip(0)
        return chances

    def chance_probabilities(self, scope: Scope) -> Array:
        """[terminal]: the product of the probabilities of the chance moves on its path."""
        return self.along_paths(self.branch_probabilities(scope), np.multiply)[self.terminals]

    def probabilities(self, scope: Scope, strategies: Sequence[Array]) -> Array:
        """[terminal]: its probability when each role plays its probabilities [set, action]."""
        table, chances = self.table, self.branch_probabilities(scope)
        for role, strategy in enumerate(strategies):
            chosen = 1 + np.flatnonzero(table.role[table.parent[1:]] == role)
            chances[chosen] = strategy[table.set[table.parent[chosen]], table.branch[chosen]]
        return self.along_paths(chances, np.multiply)[self.terminals]

    def along_paths(self, values: Array, combine: np.ufunc) -> Array:
        """Values [node, ...], each combined with all those above it."""
        values = values.copy()
        for level in self.levels:
            values[level] = combine(values[level], values[self.table.parent[level]])
        return values

    def actions_taken(self, role: int) -> Array:
        """[terminal, set]: the role's action at the set, or -1 where the path does not reach it."""
        taken = np.full((len(self.terminals), len(self.roles[role].sets)), -1, dtype=np.int32)
        for terminals, nodes, branches in self._ascent(self.table.role == role):
            sets = self.table.set[nodes]
            for again in sets[taken[terminals, sets] >= 0]:
                raise NotApplicable(
                    f"{self.roles[role].name} has imperfect recall, and can reach the information set"
                    f" {self.roles[role].sets[again].name!r} twice in a round. Split that set."
                )
            taken[terminals, sets] = branches
        return taken

    def last_moves(self, role: int) -> Array:
        """[terminal, 2]: the set and the action of the role's last move on the path, or -1 and -1."""
        last = np.full((len(self.terminals), 2), -1)
        for terminals, nodes, branches in self._ascent(self.table.role == role):
            first = last[terminals, 0] < 0
            last[terminals[first]] = np.column_stack([self.table.set[nodes], branches])[first]
        return last

    @cached_property
    def draws(self) -> dict[str, Array]:
        """For each name of a chance move, [terminal]: the label of its outcome, or "" where it is not on the path."""
        names = dict.fromkeys(move.name for move in self.chance)
        draws = {name: np.full(len(self.terminals), "", dtype=object) for name in names}
        for terminals, nodes, branches in self._ascent(self.table.kind == CHANCE):
            for terminal, move, branch in zip(terminals, self.table.set[nodes], branches, strict=True):
                draws[self.chance[move].name][terminal] = self.chance[move].outcomes[branch]
        return draws

    def _ascent(self, wanted: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Go up all paths a step at a time, giving the terminals now at a `wanted` node, the node and the branch."""
        terminals, nodes = np.arange(len(self.terminals)), self.terminals
        while len(nodes):
            above, branches = self.table.parent[nodes], self.table.branch[nodes]
            yield terminals[wanted[above]], above[wanted[above]], branches[wanted[above]]
            terminals, nodes = terminals[above > 0], above[above > 0]

    def history(self, node: int) -> str:
        """The moves that lead to a node, in words."""
        labels = []
        while (parent := self.nodes[node].parent) >= 0:
            labels.append(self.branches(parent)[self.nodes[node].branch])
            node = parent
        return ", ".join(labels[::-1])

    def branches(self, node: int) -> tuple[str, ...]:
        """The labels of the actions or outcomes at a node."""
        kind, role, index = self.nodes[node][:3]
        if kind == TERMINAL:
            return ()
        return self.chance[index].outcomes if kind == CHANCE else self.roles[role].sets[index].actions

    def require_recall(self, method: str) -> None:
        """Refuse a tree with imperfect recall, in the name of the method that needs it."""
        for role in self.roles:
            if role.forgets is not None:
                raise NotApplicable(
                    f"{method} needs perfect recall, and {role.name} has imperfect recall: at the information set"
                    f" {role.forgets!r} it has forgotten what it knew or did. Split that set."
                )

    def check(self, scope: Scope, protocol: Protocol) -> None:
        for move, row in zip(self.chance, self.move_probabilities(scope), strict=True):
            if not (row.min() >= -1e-12 and abs(row.sum() - 1) <= 1e-9):
                shown = listing(f"{p:.10g}" for p in row[: len(move.outcomes)])
                raise InputError(
                    f"the chance move {move.name!r} has the probabilities {shown}."
                    " Make each at least 0 and their sum 1."
                )
        payoffs = self.payoffs(scope)
        for terminal, role in np.argwhere(~(abs(payoffs) <= limits.PAYOFF)):
            raise InputError(
                f"{self.roles[role].name} is paid {payoffs[terminal, role]:g} after"
                f" {self.history(self.terminals[terminal])}. Give a number within {limits.PAYOFF:g} of 0."
            )

    def named_values(self, role: int) -> dict[str, Array | None]:
        """The role's statistics that are no rates, each as [terminal]. None stands for the payoff."""
        return {"efficiency": None} | {each.name: each.values for each in self.statistics if each.role == role}


def _evaluated(rows: Sequence[Sequence[Amount]], width: int, scope: Scope) -> Array:
    formulas = {amount for row in rows for amount in row if isinstance(amount, Formula)}
    values = {formula: float(formula(scope)) for formula in formulas}
    return padded([[values[a] if isinstance(a, Formula) else a for a in row] for row in rows], width, 0.0)
