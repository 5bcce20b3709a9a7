"""Average play over simulated pools, with its Monte Carlo error."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace
from playfit.engine.drawn_schedules import needs_schedule
from playfit.engine.faults import check_play
from playfit.engine.plan import Plan
from playfit.engine.recorders import PoolSums
from playfit.engine.scheduled_batches import scheduled_sums
from playfit.engine.simulation import Run, Summary, by_shape, chunks, inputs_of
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
    ratios: dict[str, Ratios] = {}
    for alike, own in shapes:
        place_of = {cell: place for place, cell in enumerate(own)}
        wanted = _Wanted(None if own == cells else tuple(place_of.get(cell, -1) for cell in cells), bool(jointly))
        for name, more in _summaries(models, alike, blocks, run.part(len(alike) / len(games)), wanted):
            ratios[name] = ratios[name].joined(more) if name in ratios else more
    return Averages(cells, {name: ratios[name] for name in games})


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


@dataclass(frozen=True)
class _Wanted:
    """The ratios of the cells at some `places`, or of all. A place of -1 is a cell that these conditions lack."""

    places: tuple[int, ...] | None
    jointly: bool

    def ratios(self, sums: AnyArray, pools: AnyArray, xp: Namespace) -> Ratios:
        if self.places is not None:
            places = np.array(self.places)
            sums = sums[:, places] * (places >= 0)[:, None]
        return Ratios.of(sums[0], sums[1], pools, self.jointly, xp)

    def __call__(self, kept: AnyArray, pools: AnyArray, xp: Namespace) -> tuple[Ratios, AnyArray, AnyArray]:
        sums, invalid, undefined = _by_pool(kept, pools, xp)
        return self.ratios(sums, pools, xp), invalid, undefined


def _summaries(
    models: Sequence[Model], games: Mapping[str, Game], blocks: int, run: Run, wanted: _Wanted
) -> Iterator[tuple[str, Ratios]]:
    if needs_schedule(next(iter(games.values()))):
        sums = pool_sums(models, games, blocks, run)
        return ((name, wanted.ratios(own, own.shape[-1], np)) for name, own in sums)
    return _checked(models, games, blocks, run, wanted)


def pool_sums(models: Sequence[Model], games: Mapping[str, Game], blocks: int, run: Run) -> Iterator[tuple[str, Array]]:
    """For conditions of one shape, each name with its pools' sums and weights [2, cell, pool], a chunk at a time."""
    if needs_schedule(next(iter(games.values()))):
        return scheduled_sums(models, {name: [game] for name, game in games.items()}, blocks, run)
    return _checked(models, games, blocks, run)


def _checked(
    models: Sequence[Model], games: Mapping[str, Game], blocks: int, run: Run, summary: Summary | None = None
) -> Iterator[tuple[str, Any]]:
    """Each chunk's `summary`, or else its pools' sums, once its play is known to be sound."""
    listed = list(games.values())
    inputs = dict(zip(games, inputs_of(models, listed), strict=True))
    for name, pools, kept in chunks(PoolSums(Plan.of(listed, blocks)), inputs, run, summary):
        found, invalid, undefined = kept if summary else _by_pool(kept, pools, np)
        check_play(models, games[name], invalid=bool(invalid), undefined=bool(undefined))
        yield name, found


def _by_pool(kept: AnyArray, pools: AnyArray, xp: Namespace) -> tuple[AnyArray, AnyArray, AnyArray]:
    """The first so many pools' sums and weights [2, cell, pool], and whether any choice was invalid or sum undefined.

    Compiled code cannot drop the other pools, so there they are zeros.
    """
    sums = xp.moveaxis(kept, 0, -2).reshape(*kept.shape[1:-1], -1)
    sums = sums[..., :pools] if xp is np else xp.where(xp.arange(sums.shape[-1]) < pools, sums, 0.0)
    cells = sums[:, :, :-1].reshape(2, -1, sums.shape[-1])
    return cells, sums[0, :, -1].any(), ~xp.isfinite(cells[0]).all()
