"""The statistic on one axis of a trajectory, and its value in equilibrium."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.describing import tree_statistics
from playfit.equilibrium import nash_equilibrium
from playfit.errors import InputError, NotApplicable, listing, unknown
from playfit.games import Game, Tree
from playfit.games.decisions import decisions


@dataclass(frozen=True)
class Axis:
    """A statistic of one role, and the `label` by which it was asked for."""

    label: str
    role: str
    statistic: str

    @classmethod
    def named(cls, label: str, by_unit: pd.DataFrame) -> "Axis":
        """From `ROLE:STATISTIC`, or from a statistic that only one role has in `statistics_by_unit`."""
        known = list(by_unit[["role", "statistic"]].drop_duplicates().itertuples(index=False))
        fits = [(role, name) for role, name in known if label in (name, f"{role}:{name}")]
        if not fits:
            raise unknown("statistic", label, dict.fromkeys(name for _, name in known))
        if len(fits) > 1:
            options = listing(f"{role}:{name}" for role, name in fits)
            raise InputError(f"several roles have the statistic {label}. Say whose: {options}.")
        return cls(label, *fits[0])

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["role"] == self.role) & (table["statistic"] == self.statistic)]

    def counts_choices(self, game: Game) -> bool:
        """Whether each of its cases is 0 or 1, and is known to be."""
        if isinstance(game.rules, Tree):
            for name, values, _ in tree_statistics.recorded(game.rules, game.role_index(self.role)):
                if name == self.statistic:
                    return bool(np.isin(values, (0, 1)).all())
        return self.statistic.startswith("rate_")

    def in_equilibrium(self, game: Game) -> float:
        """Its mean when everyone plays the equilibrium that `nash_equilibrium` selects."""
        role, rules, play = game.role_index(self.role), game.rules, nash_equilibrium(game)
        if isinstance(rules, Tree):
            chances = rules.probabilities(game.scope, play)
            sums, cases = self._tally(game, rules)
            value = chances @ sums / (chances @ cases) if chances @ cases > 1e-9 else np.nan
        else:
            rates = {f"rate_{name}": rate for name, rate in zip(rules.roles[role].actions, play[role][0], strict=False)}
            value = rates.get(self.statistic, np.nan)
        if np.isnan(value):
            raise NotApplicable(f"the equilibrium of {game.source} gives no {self.label}. Give a centre: --about X,Y")
        return round(float(value), 7)  # as far as an equilibrium is solved, so that play at .75 is at the centre

    def _tally(self, game: Game, tree: Tree) -> tuple[Array, Array]:
        role = game.role_index(self.role)
        moves = decisions(tree)[decisions(tree)["role"] == role].rename(columns={"terminal": "play"})
        rates = tree_statistics.rates(tree, role, moves, len(tree.terminals))
        for name, sums, cases in (*tree_statistics.recorded(tree, role), *rates):
            if name == self.statistic:
                return sums, cases
        return tree.payoffs(game.scope)[:, role], np.ones(len(tree.terminals))
