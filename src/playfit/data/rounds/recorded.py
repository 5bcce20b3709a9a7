"""The rounds of a game in stages as the data give them, laid out for the game's formulas."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from playfit.arrays import Array
from playfit.data.keys import numbered, places_by
from playfit.games.formulas.view import Known, View
from playfit.games.staged.outcome import StagedOutcome
from playfit.games.staged.rules import Staged

NUMBERS = 2_000_000
"""About how many are worked out at a time."""


@dataclass(frozen=True, eq=False)
class RecordedRounds:
    """A turn is one person's round in one role. The arrays from `group_round` to `shape` have an entry for each.

    `known` has a last axis for group_rounds, and room for the largest group. What the data lack is NaN.
    """

    shapes: tuple[Staged, ...]
    group_round: Array
    seat: Array
    role: Array
    shape: Array
    known: Known
    actions: dict[str, Array]
    """For each stage, the places of the actions taken, as [target, turn]."""

    def batches(self, turns: Array) -> Iterator[Array]:
        """Places in `turns`, in runs of one role and shape that are small enough to work out together."""
        for _, places in places_by(numbered(self.shape[turns], self.role[turns])):
            rules, role = self.rules_of(turns[places])
            size = max(1, NUMBERS // max(rules.numbers_a_round(role), rules.group.size**2))
            yield from np.split(places, range(size, len(places), size))

    def rules_of(self, turns: Array) -> tuple[Staged, int]:
        """The rules and the role of a batch."""
        return self.shapes[self.shape[turns[0]]], int(self.role[turns[0]])

    def view(self, turns: Array) -> View:
        group, group_rounds = self.rules_of(turns)[0].group, self.group_round[turns]
        known = {
            name: values[(slice(group.size),) * (values.ndim - 1)][..., group_rounds]
            for name, values in self.known.items()
        }
        return View(group, known, self.seat[turns], 1)

    def set(self, name: str, turns: Array, values: Array) -> None:
        """Take each turn's own value, or its decisions [target, turn]. A group's value comes from any member."""
        table, group_round = self.known[name], self.group_round[turns]
        if table.ndim == 3:
            table[self.seat[turns], : len(values), group_round] = values.T
        else:
            given = ~np.isnan(values := np.broadcast_to(values, len(turns)))
            table[np.minimum(self.seat[turns], len(table) - 1)[given], group_round[given]] = values[given]

    def outcome(self, turns: Array, payoff: Array) -> StagedOutcome:
        (rules, role), view = self.rules_of(turns), self.view(turns)
        decisions = [
            (stage.choice_set(view), self.actions[stage.name][: stage.targets, turns])
            for stage in rules.roles[role].stages
        ]
        return StagedOutcome.of(rules, role, view, decisions, payoff)
