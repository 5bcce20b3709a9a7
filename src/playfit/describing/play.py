"""One role's play, laid out for measuring regularities."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import places_by
from playfit.data.panel import Observed, Panel
from playfit.describing.benchmarks import is_entry, symmetric_level
from playfit.describing.blocks import alternation, block_of
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.spreadsheets.grid import looks_numeric

MOST_CONDITIONS = 200
"""The most that are solved or paired for a description."""

ENTERING = ("enter", "entry", "in")
"""Of two actions, the level is the rate of one so named, and otherwise of the one with the higher value."""

Found = TypeVar("Found")

LONG_AGO = 1000
"""More rounds than any lag."""


class Play:
    """A role's rows. Each array has a value a row, which is NaN where a timeout or the data give none."""

    def __init__(self, panel: Panel, role_index: int) -> None:
        self.panel, self.role_index, self.form = panel, role_index, panel.game.rules.normal_form()
        self.role, self.own = self.form.roles[role_index], panel.rows["role_index"].to_numpy() == role_index
        self.rows = panel.rows[self.own].reset_index(drop=True)
        self.action, self.switched = self.rows["action_index"].to_numpy(), alternation(panel)[self.own]
        self._second_half = block_of(panel, 2)[self.own] == 1
        found = panel.revealed(role_index, ["forgone", "expected"])
        self.seen = Observed(**{name: part.reshape(part.shape[-2:]) for name, part in found.items()})

    @property
    def forgone(self) -> Array:
        if self.seen.forgone is None:
            raise NotApplicable(f"the data do not give forgone payoffs. {self.panel.missing}")
        return self.seen.forgone

    @property
    def payoff(self) -> Array:
        if self.panel.lacks(self.role_index, self.rows["payoff"].isna().to_numpy()):
            raise NotApplicable(
                "the data do not give the payoffs. Add or name a column (`columns={'payoff': 'COLUMN'}`)."
            )
        return np.asarray(self.rows["payoff"])

    @cached_property
    def levels(self) -> tuple[str, Array]:
        """One number for how people choose: its name, and what each action adds to it."""
        values, labels = np.array(self.role.values), self.role.actions
        if len(values) == 2:
            named = [place for place, label in enumerate(labels) if label.casefold() in ENTERING]
            counted = named[0] if named else int(values[1] >= values[0])
            return f"rate_{labels[counted]}", np.eye(2)[counted]
        placeholders = np.array_equal(values, np.arange(len(values))) and not all(map(looks_numeric, labels))
        if placeholders and self.form.is_matrix:
            raise NotApplicable("the actions are not amounts, so play has no level.")
        return "mean action", values

    @cached_property
    def enters(self) -> bool:
        """Whether the level is a rate of entry into a market."""
        games = (self.panel.games[each] for each in self.rows["condition"].unique()[:MOST_CONDITIONS])
        binary = len(self.role.actions) == 2
        return binary and is_entry(games, self.role_index, int(self.levels[1].argmax()))

    @cached_property
    def level(self) -> Array:
        return self.chosen(self.levels[1][self.action])

    def late(self, values: Array) -> Array:
        """The values of the second half of play."""
        return np.where(self._second_half, values, np.nan)

    def chosen(self, values: Array) -> Array:
        """The values of rows that are choices."""
        return np.where(self.rows["timed_out"], np.nan, values)

    def by_condition(self, values: Array) -> pd.Series:
        return pd.Series(values).groupby(self.rows["condition"]).mean()

    @cached_property
    def equilibrium(self) -> tuple[str, pd.Series]:
        """The name of the equilibrium in which a role's people play alike, and its level in each condition."""
        found = self.solved(symmetric_level)
        kind = "symmetric " if len(self.panel.game.roles) == 1 < self.panel.game.players else ""
        kind = "mixed " if any(among_several for _, among_several in found.values()) else kind
        return f"the {kind}equilibrium", pd.Series({each: level for each, (level, _) in found.items()})

    def solved(self, solve: Callable[[Game, int, Array], Found]) -> dict[int, Found]:
        """Of the conditions for which `solve` has an answer."""
        conditions = np.unique(self.rows["condition"])
        if len(conditions) > MOST_CONDITIONS:
            raise NotApplicable(f"there are more than {MOST_CONDITIONS} conditions to solve.")
        if self.panel.mixes_conditions:
            raise NotApplicable("parameters differ within a group, so no one set of them gives its equilibrium.")
        protocol = self.panel.game.protocol
        if protocol.continuation and protocol.matching == "fixed" and self.panel.game.players > 1:
            raise NotApplicable("matches have no known end, so the equilibrium of one round is not theirs.")
        found, failures = {}, []
        for condition in conditions:
            try:
                found[int(condition)] = solve(self.panel.games[condition], self.role_index, self.levels[1])
            except NotApplicable as error:
                failures.append(error)
        if not found:
            raise failures[0]
        return found

    @cached_property
    def _best(self) -> tuple[Array, Array]:
        """Which actions paid most [action, row], and whether that is known and any paid less."""
        best = self.forgone >= self.forgone.max(axis=0) - 1e-9
        return best, best.any(axis=0) & ~best.all(axis=0)

    def best_reply(self, lag: int) -> Array:
        """Whether the choice would have paid most `lag` rounds earlier, if the actions' payoffs differed then."""
        best, telling = self._best
        earlier = np.searchsorted(self._clock, self._clock - lag)
        played = self._clock[earlier] == self._clock - lag
        return self.chosen(np.where(played & telling[earlier], best[self.action, earlier], np.nan))

    @cached_property
    def _clock(self) -> Array:
        """Rises by 1 a round, missed rounds included, and by far more where learning restarts."""
        rows = self.panel.rows
        missed = rows.groupby(["person", "match_index"])["round"].diff().fillna(1).clip(upper=LONG_AGO) - 1
        time = (rows["step"] + missed.cumsum())[self.own].to_numpy(np.int64)
        return np.cumsum(np.where(self.rows["step"] == 0, LONG_AGO, np.diff(time, prepend=0)))

    @cached_property
    def risks(self) -> pd.DataFrame:
        """For each condition, the `action` that chance moves most against the play observed, the `deviation` of its
        payoff, and the chance that it turns out `better` than its mean. Conditions without risk have no row."""
        panel, role = self.panel, self.role_index
        if not panel.rounds.tells_others:
            raise NotApplicable(f"the data do not give the others' actions. {panel.missing}")
        whole, rounds = ~panel.incomplete[self.own], panel.rounds.take(self.rows["person_round"].to_numpy())
        sums = np.zeros((2, len(self.role.actions), len(panel.games)))
        for condition, at in places_by(self.rows["condition"].to_numpy()):
            form, scope, at = panel.games[condition].rules.normal_form(), panel.games[condition].scope, at[whole[at]]
            places = np.arange(len(form.seats) - 1)[:, None]
            others = form.facing(role, rounds.effects[places + (places >= rounds.seat[at]), rounds.group_round[at]])
            mean, (draws, chances) = form.expected_payoffs(role, scope, others), form.chance_outcomes(scope)
            for outcome, chance in enumerate(chances):
                luck = form.payoffs(role, scope | {name: each[outcome] for name, each in draws.items()}, others) - mean
                sums[:, :, condition] += chance * np.array([luck**2, luck > 1e-9]).sum(2)
        variance, better = sums / np.maximum(np.bincount(self.rows["condition"], whole, len(panel.games)), 1)
        action, each = variance.argmax(axis=0), np.arange(len(panel.games))
        risks = pd.DataFrame(
            {"action": action, "deviation": variance.max(axis=0) ** 0.5, "better": better[action, each]}
        )
        return risks[risks["deviation"] > 1e-9]
