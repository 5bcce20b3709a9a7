"""The rounds of a game in stages as the data give them, laid out for the game's formulas."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from playfit.arrays import Array
from playfit.data.keys import numbered, places_by
from playfit.games.staged import Staged
from playfit.games.staged_play import StagedOutcome
from playfit.games.view import Known, View

NUMBERS = 2_000_000
"""About how many are worked out at a time."""


@dataclass(frozen=True, eq=False)
class RecordedRounds:
    """A turn is one person's round in one role. The arrays from `meeting` to `shape` have an entry for each.

    `known` has a last axis for meetings, and room for the largest group. What the data lack is NaN.
    """

    shapes: tuple[Staged, ...]
    meeting: Array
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
        group, meetings = self.rules_of(turns)[0].group, self.meeting[turns]
        known = {
            name: values[(slice(group.size),) * (values.ndim - 1)][..., meetings] for name, values in self.known.items()
        }
        return View(group, known, self.seat[turns], 1)

    def set(self, name: str, turns: Array, values: Array) -> None:
        """Take each turn's own value, or its decisions [target, turn]. A group's value comes from any member."""
        table, meeting = self.known[name], self.meeting[turns]
        if table.ndim == 3:
            table[self.seat[turns], : len(values), meeting] = values.T
        else:
            given = ~np.isnan(values := np.broadcast_to(values, len(turns)))
            table[np.minimum(self.seat[turns], len(table) - 1)[given], meeting[given]] = values[given]

    def outcome(self, turns: Array, payoff: Array) -> StagedOutcome:
        (rules, role), view = self.rules_of(turns), self.view(turns)
        decisions = [
            (stage.offer(view), self.actions[stage.name][: stage.targets, turns]) for stage in rules.roles[role].stages
        ]
        return StagedOutcome.of(rules, role, view, decisions, payoff)
