"""Average play over simulated pools, with its Monte Carlo error."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace
from playfit.engine.drawn_schedules import needs_schedule
from playfit.engine.faults import check_play
from playfit.engine.kernel import Inputs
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
    ratios: dict[str, Ratios] = {}
    for alike, own in shapes:
        place_of = {cell: place for place, cell in enumerate(own)}
        wanted = _Wanted(None if own == cells else tuple(place_of.get(cell, -1) for cell in cells), bool(jointly))
        for name, more in _ratios(models, alike, blocks, run.part(len(alike) / len(games)), wanted):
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
    """The `Summary` of a chunk: the ratios of all cells, or of those at `places`, where -1 is one that it lacks."""

    places: tuple[int, ...] | None
    jointly: bool

    def __call__(self, kept: AnyArray, pools: AnyArray, xp: Namespace) -> tuple[Ratios, dict[str, AnyArray]]:
        sums, faults = _by_pool(kept, pools, xp)
        return self.of(sums, pools, xp), faults

    def of(self, sums: AnyArray, pools: AnyArray, xp: Namespace) -> Ratios:
        if self.places is not None:
            sums = sums[:, np.array(self.places)] * (np.array(self.places) >= 0)[:, None]
        return Ratios.of(sums[0], sums[1], pools, self.jointly, xp)


def _ratios(
    models: Sequence[Model], games: Mapping[str, Game], blocks: int, run: Run, wanted: _Wanted
) -> Iterator[tuple[str, Ratios]]:
    if needs_schedule(next(iter(games.values()))):
        for name, sums in pool_sums(models, games, blocks, run):
            yield name, wanted.of(sums, sums.shape[-1], np)
        return
    for name, _, (ratios, faults) in chunks(*_to_play(models, games, blocks), run, wanted):
        check_play(models, games[name], **faults)
        yield name, ratios


def pool_sums(models: Sequence[Model], games: Mapping[str, Game], blocks: int, run: Run) -> Iterator[tuple[str, Array]]:
    """For conditions of one shape, each name with its pools' sums and weights [2, cell, pool], a chunk at a time."""
    if needs_schedule(next(iter(games.values()))):
        yield from scheduled_sums(models, {name: [game] for name, game in games.items()}, blocks, run)
        return
    for name, pools, kept in chunks(*_to_play(models, games, blocks), run):
        sums, faults = _by_pool(kept, pools, np)
        check_play(models, games[name], **faults)
        yield name, sums


def _to_play(models: Sequence[Model], games: Mapping[str, Game], blocks: int) -> tuple[PoolSums, dict[str, Inputs]]:
    listed = list(games.values())
    return PoolSums(Plan.of(listed, blocks)), dict(zip(games, inputs_of(models, listed), strict=True))


def _by_pool(kept: AnyArray, pools: AnyArray, xp: Namespace) -> tuple[AnyArray, dict[str, AnyArray]]:
    """The sums and weights [2, cell, pool] of the first so many pools, and what `check_play` asks about those."""

    def counted(by_batch: AnyArray) -> AnyArray:
        """In compiled code, the other pools stay as zeros."""
        flat = xp.moveaxis(by_batch, 0, -2).reshape(2, -1, len(kept) * kept.shape[-1])
        return flat[..., :pools] if xp is np else xp.where(xp.arange(flat.shape[-1]) < pools, flat, 0.0)

    sums, invalid = counted(kept[:, :, :, :-1]), counted(kept[:, :, :, -1])
    return sums, {"invalid": invalid[0].any(), "undefined": ~xp.isfinite(sums[0]).all()}
