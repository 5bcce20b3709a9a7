"""A role in a game in stages, with the cells in which it learns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playfit.arrays import Array
from playfit.games.roles import BaseRole, Cell, InformationSet, amounts_of, padded
from playfit.games.stages import Stage
from playfit.games.summaries import Summary


@dataclass(frozen=True)
class StagedRole(BaseRole):
    """`count` people a group, who make the decisions of their `stages` in order. Each cell is a set of its own."""

    name: str
    count: int
    stages: tuple[Stage, ...]
    given_first_round: tuple[float, ...] | None = None
    """The game file's probabilities for the first stage."""

    @property
    def actions(self) -> tuple[str, ...]:
        """Those of the first decision."""
        return self.stages[0].actions

    @property
    def amounts(self) -> Array | None:
        return amounts_of(self.actions) if self.is_plain else None

    @property
    def sets_first_round(self) -> bool:
        return self.given_first_round is not None

    @property
    def is_plain(self) -> bool:
        """Whether there is one decision, always among the same actions, as where everyone moves at once."""
        return len(self.stages) == 1 and not (self.stages[0].formulas or self.stages[0].about_others)

    def with_cells(self) -> Iterator[tuple[Stage, slice]]:
        """Each stage with the places of its cells."""
        ends = np.cumsum([0, *(stage.cells for stage in self.stages)]).tolist()
        return zip(self.stages, map(slice, ends, ends[1:]), strict=True)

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
