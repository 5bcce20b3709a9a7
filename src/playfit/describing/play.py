"""One role's play, laid out for measuring regularities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.panel import Observed, Panel
from playfit.data.payoffs import batches
from playfit.describing.blocks import alternation, block_of
from playfit.equilibrium import pure_equilibria, symmetric_equilibrium
from playfit.errors import NotApplicable
from playfit.games import Game, Role

MOST_CONDITIONS = 200
"""The most that are solved or paired for a description."""

LONG_AGO = 1000
"""More rounds than any lag."""


@dataclass(frozen=True, eq=False)
class Play:
    """A role's rows. Each array has a value a row, which is NaN where a timeout or the data give none."""

    panel: Panel
    role_index: int

    @property
    def role(self) -> Role:
        return self.panel.rules.roles[self.role_index]

    @cached_property
    def own(self) -> Array:
        return self.panel.rows["role_index"].to_numpy() == self.role_index

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.panel.rows[self.own].reset_index(drop=True)

    @cached_property
    def action(self) -> Array:
        return self.rows["action_index"].to_numpy()

    @cached_property
    def seen(self) -> Observed:
        return self.panel.feedback(self.role_index)

    @property
    def forgone(self) -> Array:
        if self.seen.forgone is None:
            raise NotApplicable(f"the data do not give forgone payoffs. {self.panel.missing}")
        return self.seen.forgone

    @property
    def payoff(self) -> Array:
        if self.panel.lacks(self.role_index, self.rows["payoff"].isna().to_numpy()):
            raise NotApplicable("the data do not give the payoffs. Add or name a column (--columns payoff=COLUMN).")
        return self.rows["payoff"].to_numpy()

    @cached_property
    def levels(self) -> tuple[str, Array]:
        """One number for how people choose: its name, and what each action adds to it."""
        values = np.array(self.role.values)
        if len(values) == 2:
            higher = int(values[1] >= values[0])
            return f"rate_{self.role.actions[higher]}", np.eye(2)[higher]
        return "mean action", values

    @cached_property
    def level(self) -> Array:
        return self.chosen(self.levels[1][self.action])

    @cached_property
    def switched(self) -> Array:
        return alternation(self.panel)[self.own]

    @cached_property
    def _second_half(self) -> Array:
        return block_of(self.panel, 2)[self.own] == 1

    def late(self, values: Array) -> Array:
        """The values of the second half of play."""
        return np.where(self._second_half, values, np.nan)

    def chosen(self, values: Array) -> Array:
        """The values of rows that are choices."""
        return np.where(self.rows["timed_out"], np.nan, values)

    def of_action(self, table: Array) -> Array:
        """Each row's entry in a table [action, row] for the action taken."""
        return table[self.action, np.arange(len(self.action))]

    def by_condition(self, values: Array) -> pd.Series:
        return pd.Series(values).groupby(self.rows["condition"]).mean()

    @cached_property
    def symmetric(self) -> pd.Series:
        """The level in each condition's symmetric equilibrium."""
        return self._solved(symmetric_equilibrium)

    @cached_property
    def pure(self) -> pd.Series:
        return self._solved(pure_equilibria) / self.role.count

    def _solved(self, solve: Callable[[Game], Sequence[Sequence[Array]]]) -> pd.Series:
        conditions = np.unique(self.rows["condition"])
        if len(conditions) > MOST_CONDITIONS:
            raise NotApplicable(f"there are more than {MOST_CONDITIONS} conditions to solve.")
        if self.panel.mixes_conditions:
            raise NotApplicable("parameters differ within a group, so no one set of them gives its equilibrium.")
        found = (solve(self.panel.games[condition]) for condition in conditions)
        rates = [np.mean([each[self.role_index] for each in equilibria], axis=0) for equilibria in found]
        return pd.Series(np.array(rates) @ self.levels[1], index=conditions)

    @cached_property
    def _best(self) -> tuple[Array, Array]:
        """Which actions paid most [action, row], and whether that is known and any paid less."""
        best = self.forgone >= self.forgone.max(axis=0) - 1e-9
        return best, best.any(axis=0) & ~best.all(axis=0)

    def best_reply(self, lag: int) -> Array:
        """Whether the choice would have paid most `lag` rounds earlier in the spell, if the actions differed then."""
        best, telling = self._best
        earlier = np.searchsorted(self._clock, self._clock - lag)
        played = self._clock[earlier] == self._clock - lag
        return self.chosen(np.where(played & telling[earlier], best[self.action, earlier], np.nan))

    @cached_property
    def _clock(self) -> Array:
        """Rises by 1 a round within a spell, missed rounds included, and by far more between spells."""
        rows = self.panel.rows
        missed = rows.groupby(["person", "match_index"])["round"].diff().fillna(1).clip(upper=LONG_AGO) - 1
        time = (rows["step"] + missed.cumsum())[self.own].to_numpy(np.int64)
        return np.cumsum(np.where(self.rows["step"] == 0, LONG_AGO, np.diff(time, prepend=0)))

    @cached_property
    def risks(self) -> pd.DataFrame:
        """For each condition, the `action` that chance moves most against the play observed, the `deviation` of its
        payoff, and the chance that it turns out `better` than its mean. Conditions without risk have no row."""
        panel, rules = self.panel, self.panel.rules
        if not rules.chance:
            raise NotApplicable("the game has no chance draws.")
        if panel.seating is None:
            raise NotApplicable(f"the data do not give the others' actions. {panel.missing}")
        whole = ~panel.incomplete[self.own]
        sums = np.zeros((2, len(self.role.actions), len(panel.games)))
        for batch in batches(rules, panel.games, panel.rows, panel.draws, panel.seating, self.role_index):
            condition = self.rows["condition"].iloc[batch.places[0]]
            mean = rules.expected_payoffs(self.role_index, batch.scope, batch.others)
            draws, chances = rules.chance_outcomes(batch.scope)
            for at, chance in enumerate(chances):
                scope = {**batch.scope, **{name: values[at] for name, values in draws.items()}}
                luck = rules.payoffs(self.role_index, scope, batch.others) - mean
                sums[:, :, condition] += chance * np.array([luck**2, luck > 1e-9])[..., whole[batch.places]].sum(2)
        variance, better = sums / np.maximum(np.bincount(self.rows["condition"], whole, len(panel.games)), 1)
        action, each = variance.argmax(axis=0), np.arange(len(panel.games))
        risks = pd.DataFrame(
            {"action": action, "deviation": variance.max(axis=0) ** 0.5, "better": better[action, each]}
        )
        return risks[risks["deviation"] > 1e-9]
