"""A panel of play in a game tree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.panel import LABELS, Observed, Panel
from playfit.games import Tree
from playfit.games.decisions import decisions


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

    def feedback(self, role_index: int) -> Observed:
        """`others` has each role's moves in each row's round, as [cell, slot, row], and zeros for the role itself."""
        ends, of_row = np.unique(self.rows["terminal"][self.rows["role_index"] == role_index], return_inverse=True)
        moves = decisions(self.tree)
        moves = moves[moves["terminal"].isin(ends) & (moves["role"] != role_index)]
        others = []
        for index, role in enumerate(self.tree.roles):
            own, counts = moves[moves["role"] == index], np.zeros((len(role.cells), role.width, len(ends)))
            np.add.at(counts, (role.cell_of[own["set"]], own["slot"], np.searchsorted(ends, own["terminal"])), 1)
            counts[..., ends < 0] = np.nan
            others.append(counts[..., of_row])
        return Observed(None, None, tuple(others))

    def others_payoffs(self, role: int, forgone: bool) -> Array | None:
        if forgone or self.mixes_conditions:
            return None
        rows, payoffs = (
            self.rows[self.rows["role_index"] == role],
            np.array([self.tree.payoffs(game.scope) for game in self.games]),
        )
        found = np.delete(payoffs[rows["condition"], rows["terminal"]].T, role, axis=0)
        return np.where(rows["terminal"] < 0, np.nan, found)

    def to_frame(self) -> pd.DataFrame:
        return self._with_setting(
            self.rows[[*LABELS[:-1], "stage", "information_set", "action", "payoff", "timed_out"]]
        )

    def _context_columns(self) -> list[Array]:
        return [self.rows["terminal"].to_numpy(), self.rows["set_index"].to_numpy()[self.incomplete]]
