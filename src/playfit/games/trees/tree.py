"""The rules of a game tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import AnyArray, Array, Namespace, add_up, once, sum_by
from playfit.errors import InputError, listing, located, unknown
from playfit.games.feedback import KINDS
from playfit.games.formulas.formula import Scope
from playfit.games.recorded import Recorded
from playfit.games.roles import padded
from playfit.games.rules import Chooser, Moment, Outcome
from playfit.games.trees.nodes import Nodes
from playfit.games.trees.outcome import TreeOutcome, outcomes


@dataclass(frozen=True, repr=False)
class Tree(Nodes):
    """Made by `build_tree` or read from a Gambit file."""

    @cached_property
    def _hash(self) -> int:
        return hash((self.roles, self.chance, self.nodes, self.statistics))

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, object]:
        """Without what is cached: a hash holds only within one process."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        sets = listing(f"{len(role.sets)} of {role.name}" for role in self.roles)
        return f"Tree({len(self.nodes)} nodes; information sets: {sets})"

    @property
    def reveals(self) -> tuple[str, ...]:
        return tuple(name for name in KINDS if hasattr(TreeOutcome, name))

    @property
    def file_columns(self) -> list[str]:
        return ["stage", "information_set"]

    @property
    def may_end_unplayed(self) -> bool:
        return self.decisions["terminal"].nunique() < len(self.terminals)

    def statistic_names(self, role: int) -> list[str]:
        """An action's rate is over the decisions at which it is open, and then set by set."""
        own = self.roles[role]
        by_set = [f"rate_{action} at {each.name}" for each in own.sets for action in each.actions]
        return [*(f"rate_{action}" for action in own.actions), *by_set, *self.named_values(role)]

    def mean_statistics(self, role: int, scope: Scope, strategies: Sequence[Array]) -> dict[str, float]:
        chances, everywhere = self.probabilities(scope, strategies), np.arange(len(self.terminals))
        parts = TreeOutcome.at(self, role, everywhere, self.payoffs(scope).T).statistics()
        sums = np.concatenate([each @ chances for each, _ in parts])
        cases = np.concatenate([np.ones(1) if each is None else each @ chances for _, each in parts])
        return dict(zip(self.statistic_names(role), sums / np.where(cases > 1e-9, cases, np.nan), strict=True))

    def is_share(self, role: int, statistic: str) -> bool:
        values = self.named_values(role).get(statistic)
        return super().is_share(role, statistic) or (values is not None and set(np.nan_to_num(values)) <= {0, 1})

    def payoff_range(self, scope: Scope) -> tuple[float, float]:
        possible = self.payoffs(scope)[self.chance_probabilities(scope) > 0]
        return possible.min(), possible.max()

    def distinct_payoffs(self, role: int, scope: Scope) -> int:
        return len(np.unique(self.payoffs(scope)))

    def constants(self, scope: Scope) -> dict[str, Any]:
        for role in self.seats:  # one draw a set cannot serve a set that is reached twice, so that is refused
            self.actions_taken(role)
        return {"payoffs": self.payoffs(scope).T, "chance": self.move_probabilities(scope).T}

    def play(
        self, constants: Any, chooser: Chooser, moment: Moment, xp: Namespace
    ) -> tuple[Sequence[Outcome], AnyArray]:
        choices = [choice[:, 0] for choice in chooser.choices]
        return outcomes(self, constants["payoffs"], choices, chooser.chance, xp), moment.carried

    def recorded(self, rounds: Recorded, role: int, payoff: Array) -> Outcome:
        """The record has each group's `terminal`, and its `actions["moves"]` are each person's `move_numbers`.

        Those stand for their moves, so that the decisions of an unfinished round count.
        """
        terminal, own = np.nan_to_num(rounds.value("terminal"), nan=-1).astype(int), self.roles[role]
        names = sorted(rounds.known.keys() - {"terminal", "round", "match"})
        paid = np.empty((len(self.roles), len(terminal)))
        for seat in self.seats:
            values = np.array([np.zeros(len(terminal)), *(rounds.value(name, seat) for name in names)]).T
            for at in pd.DataFrame(values).groupby(list(range(len(names) + 1)), dropna=False).indices.values():
                paid[seat, at] = self.payoffs(dict(zip(names, values[at[0], 1:], strict=True)))[terminal[at], seat]
        moves = np.zeros((own.slots.size + 1, len(terminal)), bool)
        moves[np.nan_to_num(rounds.actions["moves"], nan=-1).astype(int), np.arange(len(terminal))] = True
        met = TreeOutcome.at(self, role, terminal, paid)
        return replace(met, moves=moves[:-1].reshape(*own.slots.shape, -1), payoff=payoff)

    def after(self, moves: Sequence[object], role: int, scope: Scope) -> Outcome:
        """The outcome of one round, from the labels of all its moves in order, those of chance included."""
        node = 0
        for label in map(str, moves):
            if label not in self.branches(node):
                with located(f"after {self.history(node) or 'no move'}"):
                    raise unknown("move", label, self.branches(node))
            node = self.table.children[node, self.branches(node).index(label)]
        if self.branches(node):
            raise InputError(f"the round goes on, with one of {listing(self.branches(node))}. List all its moves.")
        terminal = self.table.set[[node]]
        return TreeOutcome.at(self, role, terminal, self.payoffs(scope)[terminal].T)

    def labelled(self, rounds: pd.DataFrame) -> pd.DataFrame:
        """A row for each decision. Someone who decides nothing in a round has one row, with no action."""
        moves = self.decisions[["terminal", "role", *self.file_columns, "action"]].astype({"stage": "Int64"})
        rows = rounds.rename(columns={"action": "terminal"}).merge(moves, on=["terminal", "role"], how="left")
        columns = [*rounds.columns.drop(["action", "payoff"]), *self.file_columns, "action", "payoff"]
        return rows[columns].assign(**{name: labels[rows["terminal"]] for name, labels in self.draws.items()})

    def belief_tables(self, role: int, scope: Scope, method: str) -> dict[str, Array]:
        """Beliefs are [cell, slot] over all roles' cells. A terminal's `worth` is its payoff times chance's part."""
        self.require_recall(method)
        width, cells = max(each.width for each in self.roles), [cell for each in self.roles for cell in each.cells]
        return {
            "prior": padded([cell.beliefs for cell in cells], width, 0.0),
            "flat": padded([[1 / len(cell.slots)] * len(cell.slots) for cell in cells], width, 0.0),
            "worth": self.payoffs(scope)[:, role] * self.chance_probabilities(scope),
        }

    def evidence(self, revealed: Mapping[str, AnyArray], xp: Namespace) -> tuple[AnyArray, AnyArray]:
        seen = side_by_side(revealed["others"], xp)
        return seen, add_up(seen, 1)[:, None]

    def move_values(self, role: int, beliefs: AnyArray, tables: Mapping[str, AnyArray], xp: Namespace) -> AnyArray:
        own, at_terminals = self.roles[role], tables["worth"]
        flat = xp.concatenate([beliefs.reshape(-1, beliefs.shape[-1]), xp.ones_like(beliefs[0, :1])])
        for move in _others_moves(self, role):
            at_terminals = at_terminals * flat[move]
        sums = sum_by(at_terminals, own.move_numbers(self.last_moves(role)), own.slots.size + 1, xp)
        return once(sums[:-1].reshape(*own.slots.shape, -1))


def side_by_side(by_role: Sequence[AnyArray], xp: Namespace) -> AnyArray:
    """One array [cell, slot, person] from each role's."""
    width = max(part.shape[1] for part in by_role)
    return xp.concatenate([xp.pad(part, ((0, 0), (0, width - part.shape[1]), (0, 0))) for part in by_role])


@lru_cache(maxsize=16)
def _others_moves(tree: Tree, role: int) -> Array:
    """[move, terminal]: where each move of another role stands in the flat beliefs. Padding points past their end."""
    width, moves = max(each.width for each in tree.roles), tree.decisions[tree.decisions["role"] != role]
    first_cell = np.cumsum([0, *(len(each.cells) for each in tree.roles)])
    cell = first_cell[moves["role"]] + moves["cell"].to_numpy()
    place = moves.groupby("terminal").cumcount().to_numpy()
    found = np.full((place.max(initial=-1) + 1, len(tree.terminals)), first_cell[-1] * width)
    found[place, moves["terminal"].to_numpy(int)] = cell * width + moves["slot"].to_numpy(int)
    return found
