"""The statistic on one axis of a trajectory, and its value in equilibrium."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from playfit.equilibrium import nash_equilibrium
from playfit.errors import InputError, NotApplicable, listing, unknown
from playfit.games import Game
from playfit.games.summaries import MOST_RATES


def unknown_statistic(label: str, known: Sequence[str]) -> InputError:
    """The error for a statistic that is not `known`. For the rate of an amount in a bin, it says what to name."""
    if rate := re.fullmatch(r"(?:.*:)?rate_(-?\d+(?:\.\d+)?)( at .+|)", label):
        amount, stage = rate.groups()
        for name in known:
            ends = re.fullmatch(rf"rate_(-?[\d.]+)_to_(-?[\d.]+){re.escape(stage)}", name)
            if ends and float(ends[1]) <= float(amount) <= float(ends[2]):
                decision = stage.removeprefix(" at ") or "action"
                return InputError(
                    f"there is no {label}, since more than {MOST_RATES} amounts are counted in bins. Name its bin,"
                    f' {name}, or mean_{decision}. For that one amount, add `at_amount = "{decision} == {amount}"`'
                    " under [statistics] in the game file, and name at_amount."
                )
    return unknown("statistic", label, dict.fromkeys(known))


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
            raise unknown_statistic(label, [name for _, name in known])
        if len(fits) > 1:
            options = listing(f"{role}:{name}" for role, name in fits)
            raise InputError(f"several roles have the statistic {label}. Say whose: {options}.")
        return cls(label, *fits[0])

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["role"] == self.role) & (table["statistic"] == self.statistic)]

    def counts_choices(self, game: Game) -> bool:
        """Whether each of its cases is 0 or 1, and is known to be."""
        return game.rules.is_share(game.role_index(self.role), self.statistic)

    def in_equilibrium(self, game: Game) -> float:
        """Its mean when everyone plays the equilibrium that `nash_equilibrium` selects."""
        means = game.rules.mean_statistics(game.role_index(self.role), game.scope, nash_equilibrium(game))
        if np.isnan(value := means.get(self.statistic, np.nan)):
            raise NotApplicable(
                f"the equilibrium of {game.source} gives no {self.label}. Give a centre: `about=('X', 'Y')`"
            )
        return round(float(value), 7)  # as far as an equilibrium is solved, so that play at .75 is at the centre
