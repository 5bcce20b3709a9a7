"""Roles: where each moves, and the cells in which it learns. One choice a round gives a role one of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, cast

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace, pick
from playfit.errors import InputError, unknown
from playfit.games.formulas.formula import Formula
from playfit.games.stages import Stage
from playfit.games.summaries import Summary, amounts_of, numbers_of

Initial = Mapping[str, float | Sequence[float]]
"""Probabilities by name: a cell's name with one for each slot, or a slot's label with its own in every cell."""


@dataclass(frozen=True)
class Cell:
    """What is learned once for all the information sets that share it. Its `slots` stand for their actions.

    `first_round` is the role's own choice probabilities before any experience. `prior` is what the others then
    believe them to be, where that differs.
    """

    name: str
    slots: tuple[str, ...]
    first_round: tuple[float, ...]
    prior: tuple[float, ...] | None = None

    @property
    def beliefs(self) -> tuple[float, ...]:
        """What the others believe of this cell before any experience."""
        return self.prior or self.first_round


@dataclass(frozen=True)
class InformationSet:
    """Action `a` fills slot `slots[a]` of the role's cell number `cell`, and every slot is filled once.

    `stage` groups the sets that count as the same decision from one round to the next. `parent` is the role's
    previous move, as (set, action), or None at a first move. It is meaningful only under perfect recall.
    """

    name: str
    actions: tuple[str, ...]
    cell: int
    slots: tuple[int, ...]
    stage: int
    parent: tuple[int, int] | None


class BaseRole:
    """What the roles of all games have. Arrays are padded on the right to `width`."""

    sets: tuple[InformationSet, ...]
    cells: tuple[Cell, ...]
    stages: tuple[Stage, ...]

    @property
    def is_plain(self) -> bool:
        """Whether there is one decision, always among the same actions, as where everyone moves at once."""
        return len(self.stages) == 1 and not (self.stages[0].formulas or self.stages[0].about_others)

    def with_cells(self) -> Iterator[tuple[Stage, slice]]:
        """Each stage with the places of its cells."""
        ends = np.cumsum([0, *(stage.cells for stage in self.stages)]).tolist()
        return zip(self.stages, map(slice, ends, ends[1:]), strict=True)

    @property
    def decisions(self) -> tuple[InformationSet, ...]:
        """What a row of data can be a choice at. In a game in stages these are not the sets that a learner has."""
        return self.sets

    @property
    def scales(self) -> list[tuple[range, Array]]:
        """The runs of cells whose slots are ordered, each with the slots' places on their scale."""
        return []

    @cached_property
    def summaries(self) -> list[Summary]:
        """The statistics of the actions in each stage. A tree has no stages."""
        return []

    @cached_property
    def width(self) -> int:
        """The most actions at one set."""
        return max((len(each.actions) for each in self.sets), default=1)

    @cached_property
    def legal(self) -> Array:
        """[set, action]: whether the set has that action."""
        return cast(Array, self.slots >= 0)

    @cached_property
    def slots(self) -> Array:
        """[set, action]: the action's slot in the set's cell, or -1."""
        return padded([each.slots for each in self.sets], self.width, -1)

    @cached_property
    def cell_of(self) -> Array:
        """[set]: its cell."""
        return np.array([each.cell for each in self.sets], np.int32)

    @cached_property
    def parents(self) -> Array:
        """[set, 2]: the set and the action of the role's previous move, or -1 and -1."""
        return padded([each.parent or () for each in self.sets], 2, -1)

    @cached_property
    def beliefs(self) -> Array:
        """[cell, slot]: what the others believe of this role before any experience."""
        return padded([cell.beliefs for cell in self.cells], self.width, 0.0)

    @cached_property
    def depth(self) -> int:
        """The most moves that the role makes in a round."""
        depths: list[int] = []
        for each in self.sets:
            depths.append(1 if each.parent is None else depths[each.parent[0]] + 1)
        return max(depths)

    def move_numbers(self, moves: Array) -> Array:
        """Moves [move, (set, action)] as set x width + slot. Set -1, for no move, comes after all the others."""
        sets, actions = moves.T
        return np.where(sets < 0, self.slots.size, sets * self.width + self.slots[sets, actions])


@dataclass(frozen=True)
class Role(BaseRole):
    """`count` people a group, who make the decisions of their `stages` in order. Each cell is a set of its own.

    `actions`, `values` and `first_round` are those of the first decision.
    """

    name: str
    count: int
    stages: tuple[Stage, ...]
    given_first_round: tuple[float, ...] | None = None
    """The game file's probabilities for the first stage, which fits then take as known."""
    cooperative: str | None = None
    """The action that automata take to be cooperation, if the game file names it."""
    noise: Formula | None = None
    """The chance that a move is replaced by another of the role's actions."""

    @property
    def actions(self) -> tuple[str, ...]:
        return self.stages[0].actions

    @property
    def values(self) -> tuple[float, ...]:
        return self.stages[0].values

    @property
    def first_round(self) -> tuple[float, ...]:
        return self.cells[0].first_round

    @property
    def amounts(self) -> Array | None:
        """The labels as numbers, if there are three or more and all are numbers. They then have an order."""
        return amounts_of(self.actions) if self.is_plain else None

    @property
    def numbers(self) -> Array | None:
        """The first decision's actions as the values that the game gives them, or else as their labels, if those are
        three or more different amounts."""
        found = amounts_of(self.actions) if self.values == tuple(range(len(self.values))) else np.array(self.values)
        return None if found is None or len(set(found)) < max(len(found), 3) else found

    @property
    def sets_first_round(self) -> bool:
        return self.given_first_round is not None

    @cached_property
    def cells(self) -> tuple[Cell, ...]:  # type: ignore[override]
        cells = []
        for stage in self.stages:
            evenly = (1 / len(stage.options),) * len(stage.options)
            first_round = (self.given_first_round if stage is self.stages[0] else None) or evenly
            cells += [Cell("" if self.is_plain else name, stage.options, first_round) for name in stage.cell_names]
        return tuple(cells)

    @cached_property
    def sets(self) -> tuple[InformationSet, ...]:  # type: ignore[override]
        stages = [place for place, stage in enumerate(self.stages) for _ in range(stage.cells)]
        return tuple(
            InformationSet(cell.name, cell.slots, place, tuple(range(len(cell.slots))), stages[place], None)
            for place, cell in enumerate(self.cells)
        )

    @cached_property
    def decisions(self) -> tuple[InformationSet, ...]:
        """One for each stage and target."""
        return tuple(
            InformationSet(stage.name, stage.actions, cells.start, tuple(range(len(stage.actions))), place, None)
            for place, (stage, cells) in enumerate(self.with_cells())
            for _ in range(stage.targets)
        )

    @cached_property
    def action_values(self) -> Array:
        """[cell, option]: the action's value or, where options are shares, their places from 0."""
        rows = [range(len(s.options)) if s.has_shares else s.values for s in self.stages for _ in range(s.cells)]
        return padded(rows, self.width, 0.0)

    @property
    def scales(self) -> list[tuple[range, Array]]:
        if self.amounts is not None:
            return [(range(1), self.amounts)]
        return [
            (range(cells.start, cells.stop), self.action_values[cells.start, : len(stage.options)])
            for stage, cells in self.with_cells()
            if amounts_of(stage.actions) is not None
        ]

    @cached_property
    def summaries(self) -> list[Summary]:
        return [Summary(stage.actions, name) for stage, name in zip(self.stages, self.columns, strict=True)]

    @property
    def columns(self) -> list[str]:
        """What files and statistics call each decision. The first is `action`, unless it is about each other member."""
        return ["action" if s is self.stages[0] and not s.about_others else s.name for s in self.stages]

    def marks(self, actions: AnyArray) -> AnyArray:
        """An array of action indexes as booleans [action, ...]."""
        return actions == np.arange(len(self.actions), dtype=np.int32).reshape(-1, *[1] * actions.ndim)

    def value_of(self, actions: AnyArray, xp: Namespace = np) -> AnyArray:
        """The values of an array of action indexes."""
        if self.values == tuple(self.values[0] + index for index in range(len(self.values))):
            return actions.astype(float) + self.values[0]
        return pick(self.values, actions, xp)


@dataclass(frozen=True)
class TreeRole(BaseRole):
    """One person a group. Sets are in order of first appearance, so a set comes after its parent.

    `forgets` names a set at which the role has forgotten something that it knew or did, if there is one.
    """

    name: str
    sets: tuple[InformationSet, ...]
    cells: tuple[Cell, ...]
    forgets: str | None = None
    count: ClassVar[int] = 1
    stages = ()
    amounts: ClassVar[None] = None
    numbers: ClassVar[None] = None
    noise: ClassVar[None] = None

    @cached_property
    def actions(self) -> tuple[str, ...]:
        """Every label that the role has at any set."""
        return tuple(dict.fromkeys(action for each in self.sets for action in each.actions))

    @cached_property
    def first_round(self) -> Array:
        """[cell, slot]: choice probabilities before any experience."""
        return padded([cell.first_round for cell in self.cells], self.width, 0.0)

    @cached_property
    def action_values(self) -> Array:
        """[cell, slot]: the slots' labels where they are all numbers, and otherwise their places from 0."""
        return padded([numbers_of(cell.slots) or range(len(cell.slots)) for cell in self.cells], self.width, 0.0)

    @property
    def sets_first_round(self) -> bool:
        """Whether `first_round` was changed from even chances, so that fits take it as known."""
        return any(len(set(cell.first_round)) > 1 for cell in self.cells)

    def by_set(self, by_cell: Array) -> Array:
        """An array [cell, slot] as [set, action]."""
        return np.where(self.legal, by_cell[self.cell_of[:, None], self.slots], 0)

    def with_initial(self, first_round: Initial, beliefs: Initial) -> "TreeRole":
        names = dict.fromkeys(name for cell in self.cells for name in (cell.name, *cell.slots))
        for name in {*first_round, *beliefs} - names.keys():
            raise unknown("cell or slot", name, names)
        for name, value in (*first_round.items(), *beliefs.items()):
            if not any(name in ([cell.name] if np.ndim(value) else cell.slots) for cell in self.cells):
                raise InputError(f"{name!r} is given {value}. Give a list for a cell, and one number for a slot.")
        cells = (
            replace(c, first_round=_chosen(c, first_round) or c.first_round, prior=_chosen(c, beliefs) or c.prior)
            for c in self.cells
        )
        return replace(self, cells=tuple(cells))


class Seated:
    """What has roles, whose people take a group's seats in that order."""

    roles: tuple[Role | TreeRole, ...]

    @cached_property
    def seats(self) -> tuple[int, ...]:
        """The role of each seat in a group."""
        return tuple(index for index, role in enumerate(self.roles) for _ in range(role.count))

    @cached_property
    def moving_seats(self) -> tuple[int, ...]:
        """The `seats` whose people ever have a choice. The others need no rows in a file."""
        return tuple(role for role in self.seats if self.roles[role].width > 1) or self.seats

    def first_seat(self, role: int) -> int:
        return self.seats.index(role)

    def others_of(self, role: int) -> tuple[int, ...]:
        """The role of each other seat, for someone in `role`."""
        seat = self.first_seat(role)
        return self.seats[:seat] + self.seats[seat + 1 :]

    def by_role(self, group: AnyArray) -> list[AnyArray]:
        """An array [seat, ...] as one for each role."""
        return [group[self.first_seat(index) :][: role.count] for index, role in enumerate(self.roles)]

    @property
    def is_noisy(self) -> bool:
        """Whether some role's moves may be changed by noise."""
        return any(role.noise is not None for role in self.roles)


def padded(rows: Sequence[Sequence[float] | Array], width: int, fill: float) -> Array:
    """Rows of unequal length as one array, of the type of `fill`."""
    array = np.full((len(rows), width), fill)
    for index, row in enumerate(rows):
        array[index, : len(row)] = row
    return array


def _chosen(cell: Cell, given: Initial) -> tuple[float, ...] | None:
    """The cell's probabilities, if `given` speaks of it. Slots that it does not name share the rest equally."""
    named = {slot: np.array(given[slot], float) for slot in cell.slots if slot in given and not np.ndim(given[slot])}
    if np.ndim(given.get(cell.name, 0)):
        chances = np.array(given[cell.name], dtype=float)
    elif named:
        rest = (1 - sum(named.values())) / max(len(cell.slots) - len(named), 1)
        chances = np.array([named.get(slot, rest) for slot in cell.slots])
    else:
        return None
    if chances.shape != (len(cell.slots),) or not (chances.min() >= -1e-12 and abs(chances.sum() - 1) <= 1e-9):
        raise InputError(
            f"the cell {cell.name!r} would have the probabilities {chances.round(10).tolist()}."
            f" Give one for each of {', '.join(cell.slots)}, each at least 0, with a sum of 1."
        )
    return tuple(chances.clip(0).tolist())
