"""A planned experiment: who plays which conditions, how many people that takes, and one simulated run of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from playfit import limits
from playfit.data.loading import load_panel
from playfit.data.panel import Panel
from playfit.describing.contrasts import Arm
from playfit.engine.choices import choices, expected_rows
from playfit.engine.scheduled_batches import check_in_turn
from playfit.engine.simulation import Run, check_playable
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.games.schema import DataTable
from playfit.models.naming import RoleModels
from playfit.planning.slopes import COLUMN, Slopes

MOST_UNITS = 1_000
"""The most independent units in one condition."""
_CHOICES, _SIZES = 60_000, (200, 4_000)
"""A large experiment has about so many choices, and a size between these."""


@dataclass(frozen=True)
class Experiment:
    """The conditions, and what a table `shows` of them, such as searched values.

    Its size is a number of its largest pools: in each condition, or in all if the `same_people` play them.
    """

    games: Mapping[str, Game]
    same_people: bool = False
    shows: Mapping[str, object] = field(default_factory=dict)

    @property
    def game(self) -> Game:
        return next(iter(self.games.values()))

    @property
    def pool(self) -> int:
        return max(game.protocol.groups_per_pool for game in self.games.values())

    @property
    def rounds(self) -> object:
        """The length that is tried, or else that of every match if all have the same."""
        lengths = {game.protocol.rounds for game in self.games.values()}
        return self.shows.get("rounds", lengths.pop() if len(lengths) == 1 else None)

    @property
    def arms(self) -> list[Arm]:
        """Each condition alone, or else Williams's square of orders, in which each takes every place once."""
        names, count = list(self.games), len(self.games)
        steps = [(place + 1) // 2 * (1 if place % 2 else -1) for place in range(count if self.same_people else 1)]
        return [tuple(names[(start + step) % count] for step in steps) for start in range(count)]

    @property
    def sizes(self) -> range:
        """Those with equal arms of two units or more."""
        step = len(self.games) if self.same_people else 1
        return range(2 * step, max(MOST_UNITS // max(self.units(step).values()), 2 * step) + 1, step)

    def large_size(self, effort: float) -> int:
        """One at which a single simulated run shows what fits of any size will do."""
        return int(effort * np.clip(_CHOICES / expected_rows(self.games, Run(self.pool)), *_SIZES))

    def units(self, size: int) -> dict[Arm, int]:
        if self.same_people:
            return {arm: (size + place) // len(self.games) for place, arm in enumerate(reversed(self.arms))}
        return {(name,): math.ceil(size * self.pool / g.protocol.groups_per_pool) for name, g in self.games.items()}

    def people(self, size: int) -> dict[Arm, int]:
        in_unit = {name: game.players * game.protocol.groups_per_pool for name, game in self.games.items()}
        return {arm: count * max(in_unit[name] for name in arm) for arm, count in self.units(size).items()}

    def checked(self, people: RoleModels) -> RoleModels:
        """Raises `NotApplicable` unless they can play every condition."""
        check_playable(people.models, self.games)
        if self.same_people:
            check_in_turn(people.models, self.games)
        return people

    def apart(self) -> list["Experiment"]:
        """Each condition as an experiment of its own."""
        return [replace(self, games={k: g}, shows={"condition": k, **self.shows}) for k, g in self.games.items()]


def simulated_panel(
    games: Mapping[str, Game], role_models: RoleModels, groups: int, seed: int, slopes: Slopes | None = None
) -> Panel:
    """One run of the design, read as a lab's file would be. It uses one thread, being one task of many."""
    game, run = next(iter(games.values())), Run(groups, seed, workers=1)
    told = {(each.protocol.feedback, each.protocol.feedback_if, each.protocol.carry_over) for each in games.values()}
    if len(told) > 1:
        raise NotApplicable("a fit takes one kind of feedback and one carry_over. Take these conditions apart.")
    limits.within(expected_rows(games, run), limits.SIMULATED_ROWS, "rows", "Ask for fewer groups.")
    if slopes:
        covariate = slopes.drawn(games, seed)
        table = choices(slopes.models(role_models, game, covariate).models, games, run)
        table[COLUMN] = slopes.column(table, covariate, run.pools(game))
    else:
        table = choices(role_models.models, games, run)
    for name in game.parameters:
        table[name] = table["condition"].map({label: each.parameters[name] for label, each in games.items()})
    return load_panel(table.drop(columns="condition"), replace(game, data=DataTable()))
