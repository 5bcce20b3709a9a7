"""Rounds that people played, laid out for a game's rules."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from playfit.arrays import Array
from playfit.games.formulas.formula import Formula
from playfit.games.formulas.group import Group
from playfit.games.formulas.view import Known, View


@dataclass(frozen=True, eq=False)
class Recorded:
    """A person-round is one person's round in one role, in some group-round. What the record lacks is NaN or -1."""

    known: Known
    """The parameters, draws, stocks and decisions, as [member, group-round], with room for the largest group."""
    effects: Array
    """[seat, group-round]: the place of each member's first action, as it took effect."""
    group_round: Array
    seat: Array
    actions: dict[str, Array]
    """For each stage, the places of the actions chosen, as [target, person-round]."""
    realised: Array | None = None
    """Each person-round's action as it took effect, where noise may have changed the choice."""

    def take(self, rounds: Array) -> Self:
        """Some of the person-rounds. They share the tables of the group-rounds with these."""
        return replace(
            self,
            group_round=self.group_round[rounds],
            seat=self.seat[rounds],
            actions={name: each[:, rounds] for name, each in self.actions.items()},
            realised=None if self.realised is None else self.realised[rounds],
        )

    def value(self, name: str, seat: Array | int | None = None) -> Array:
        """Each person's own value or, in their group, that of the member in a `seat`."""
        table = self.known[name]
        return np.asarray(table[np.minimum(self.seat if seat is None else seat, len(table) - 1), self.group_round])

    def set(self, name: str, values: Array) -> None:
        """Take each person's value, or their decisions [target, person-round]. A group's comes from any member."""
        table = self.known[name]
        if table.ndim == 3:
            table[self.seat, : len(values), self.group_round] = values.T
        else:
            given = ~np.isnan(values := np.broadcast_to(values, len(self.seat)))
            table[np.minimum(self.seat, len(table) - 1)[given], self.group_round[given]] = values[given]

    def view(self, group: Group, formulas: Iterable[Formula] | None = None) -> View:
        """The rounds as these people saw them, with all that is known or just what some `formulas` read."""
        names = self.known.keys() if formulas is None else self.known.keys() & group.names(*formulas)
        tables = ((name, self.known[name]) for name in names)
        known = {name: each[(slice(group.size),) * (each.ndim - 1)][..., self.group_round] for name, each in tables}
        return View(group, known, self.seat, 1)
