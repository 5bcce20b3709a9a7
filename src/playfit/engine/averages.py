"""Average play over simulated pools, with its Monte Carlo error."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from playfit.arrays import Array
from playfit.engine.drawn_schedules import needs_schedule
from playfit.engine.faults import check_play
from playfit.engine.plan import Plan
from playfit.engine.recorders import PoolSums
from playfit.engine.scheduled_batches import scheduled_sums
from playfit.engine.simulation import Run, by_shape, chunks, inputs_of
from playfit.games import Game
from playfit.models import Model
from playfit.statistics.ratios import Ratios

Cell = tuple[str, int, str]
"""A role's name, a block from 1, and a statistic."""


@dataclass(frozen=True)
class Averages:
    """Each condition's means of the `cells`. They are NaN for a cell that only conditions of another shape have."""

    cells: list[Cell]
    conditions: dict[str, Ratios]


def cells_of(game: Game, blocks: int) -> list[Cell]:
    """Every statistic that simulation gives, in the engine's order."""
    named = [(role.name, name) for index, role in enumerate(game.roles) for name in game.rules.statistic_names(index)]
    return [(role, block, name) for block in range(1, blocks + 1) for role, name in named]


def averages(
    models: Sequence[Model], games: Mapping[str, Game], blocks: int, run: Run, jointly: Sequence[Cell] | None = None
) -> Averages:
    """Simulate each condition. Given cells `jointly`, keep those alone, with the covariances of their errors."""
    shapes = [(alike, cells_of(next(iter(alike.values())), blocks)) for alike in by_shape(games)]
    cells = list(jointly or reduce(_merged, (own for _, own in shapes)))
    ratios = {name: Ratios(jointly=bool(jointly)) for name in games}
    for alike, own in shapes:
        place_of = {cell: place for place, cell in enumerate(own)}
        places = np.array([place_of.get(cell, -1) for cell in cells])
        for name, sums in pool_sums(models, alike, blocks, run.part(len(alike) / len(games))):
            ratios[name].add(*(sums if own == cells else sums[:, places] * (places >= 0)[:, None]))
    return Averages(cells, ratios)


def _merged(first: list[Cell], second: list[Cell]) -> list[Cell]:
    """The cells of both lists, in an order that keeps that of each."""
    known, following = set(first), defaultdict[Cell | None, list[Cell]](list)
    last_known = None
    for cell in second:
        if cell in known:
            last_known = cell
        else:
            following[last_known].append(cell)
    return following[None] + [each for cell in first for each in (cell, *following[cell])]


def pool_sums(models: Sequence[Model], games: Mapping[str, Game], blocks: int, run: Run) -> Iterator[tuple[str, Array]]:
    """For conditions of one shape, each name with its pools' sums and weights [2, cell, pool], a chunk at a time."""
    listed = list(games.values())
    if needs_schedule(listed[0]):
        yield from scheduled_sums(models, {name: [game] for name, game in games.items()}, blocks, run)
        return
    recorder, left = PoolSums(Plan.of(listed, blocks)), dict.fromkeys(games, run.pools(listed[0]))
    for name, kept in chunks(recorder, dict(zip(games, inputs_of(models, listed), strict=True)), run):
        batches = np.moveaxis(kept, 0, -2)
        sums = batches[:, :, :-1].reshape(2, -1, len(kept) * recorder.plan.pools)[..., : left[name]]
        invalid = batches[0, :, -1].reshape(blocks, -1)[:, : left[name]].any()
        check_play(models, games[name], invalid=bool(invalid), undefined=not np.isfinite(sums[0]).all())
        left[name] -= sums.shape[-1]
        yield name, sums
