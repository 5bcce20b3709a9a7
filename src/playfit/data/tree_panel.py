"""A panel of play in a game tree."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import numbered
from playfit.data.panel import LABELS, Panel
from playfit.games import Tree
from playfit.games.rules import Outcome
from playfit.games.trees.outcome import TreeOutcome


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TreePanel(Panel):
    """One row a decision. A person's rows of one round share their `step` and the round's whole `payoff`.

    `rows` also has `stage` (the person's decisions in the round, from 1), `information_set`, `set_index` and the
    group's `terminal` history, and `action_index` is the action's slot in its cell. A round in which a person decides
    nothing has one row, from which they learn: its `set_index` is -1, and it has no stage, set or action. Where a
    decision of the round is missing, `terminal` is -1.
    """

    tree: Tree

    @property
    def chosen(self) -> Array:
        return super().chosen & (self.rows["set_index"].to_numpy() >= 0)

    @property
    def incomplete(self) -> Array:
        return self.rows["terminal"].to_numpy() < 0

    @property
    def missing(self) -> None:
        return None

    def revealed(self, role: int, names: Collection[str]) -> dict[str, Any]:
        """`others` has each role's moves in each row's round, as [cell, slot, row], and zeros for the role itself."""
        rows, found = self.rows[self.rows["role_index"] == role], dict[str, Any]()
        (condition, ends), of_row = np.unique(rows[["condition", "terminal"]].T, axis=1, return_inverse=True)
        payoffs = np.array([self.tree.payoffs(game.scope) for game in self.games])[condition, ends].T
        outcome, unknown = TreeOutcome.at(self.tree, role, ends, payoffs), np.where(ends < 0, np.nan, 0)
        if "others" in names:
            found["others"] = tuple((part + unknown)[..., of_row.ravel()] for part in outcome.revealed("others"))
        if "others_payoffs" in names and not self.mixes_conditions:
            found["others_payoffs"] = (outcome.revealed("others_payoffs") + unknown)[..., of_row.ravel()]
        return found

    def outcome(self, role: int, places: Array) -> Outcome:
        """The moves are the rows' own, so that those of an unfinished round count."""
        rows, own = self.rows, self.tree.roles[role]
        turn = numbered(rows["sequence"].to_numpy(), rows["step"].to_numpy())
        place = pd.Index(turn[places]).get_indexer(pd.Index(turn))
        decided = (place >= 0) & (rows["set_index"] >= 0).to_numpy()
        moves = np.zeros((*own.slots.shape, len(places)), bool)
        moves[rows["set_index"][decided], rows["action_index"][decided], place[decided]] = True
        played, payoff = (rows[name].to_numpy()[places] for name in ("terminal", "payoff"))
        return TreeOutcome(tree=self.tree, role=role, played=played, moves=moves, payoff=payoff)

    def to_frame(self) -> pd.DataFrame:
        return self._with_setting(
            self.rows[[*LABELS[:-1], "stage", "information_set", "action", "payoff", "timed_out"]]
        )

    def _context_columns(self) -> list[Array]:
        return [self.rows["terminal"].to_numpy(), self.rows["set_index"].to_numpy()[self.incomplete]]
