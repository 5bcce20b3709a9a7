"""Many sets of parameter values, simulated on common random numbers in a few calls of compiled code."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.engine.averages import Cell, averages, cells_of
from playfit.engine.devices import Chunking
from playfit.engine.drawn_schedules import needs_schedule
from playfit.engine.faults import check_play
from playfit.engine.kernel import Inputs, play_batch
from playfit.engine.plan import Plan, probabilities_a_group
from playfit.engine.recorders import PoolSums
from playfit.engine.simulation import Run, by_shape, first_key_of, inputs_of
from playfit.games import Game
from playfit.models import Model
from playfit.models.user_files import blaming_files
from playfit.runtime.parallel import in_order

GENERATION, GENERATIONS = 16, 50
"""About how many sets a search tries at once, and how often."""


class ParameterSets:
    """Simulates some `cells` of the same conditions again and again. A condition's draws are the same for every set."""

    def __init__(self, games: Mapping[str, Game], blocks: int, cells: Sequence[Cell], run: Run) -> None:
        shapes = by_shape(games)
        self._shapes = [
            partial(_one_by_one, alike, blocks, cells, run)
            if needs_schedule(next(iter(alike.values())))
            else _OneShape(alike, blocks, cells, run).averages
            for alike in shapes
        ]
        place_of = {name: place for place, name in enumerate(name for alike in shapes for name in alike)}
        self._order = [place_of[name] for name in games]

    def averages(self, sets: Sequence[Sequence[Model]]) -> tuple[Array, Array]:
        """Means [set, condition, cell], and the variances of their Monte Carlo errors.

        A set has a model for each role. Sets may differ in their values alone, and not in whole-number ones.
        """
        means, variances = np.concatenate([simulate(sets) for simulate in self._shapes], axis=2)[:, :, self._order]
        return means, variances


def _one_by_one(
    games: Mapping[str, Game], blocks: int, cells: Sequence[Cell], run: Run, sets: Sequence[Sequence[Model]]
) -> tuple[Array, Array]:
    """For a protocol that needs a schedule. The seed gives every set the same schedules and draws."""
    run = replace(run, groups=max(run.groups, *(2 * game.protocol.groups_per_pool for game in games.values())))
    found = [averages(models, games, blocks, run, cells).conditions.values() for models in sets]
    means = np.array([[ratios.means for ratios in own] for own in found])
    return means, np.array([[ratios.errors**2 for ratios in own] for own in found])


class _OneShape:
    """`ParameterSets` for conditions that are compiled together."""

    def __init__(self, games: Mapping[str, Game], blocks: int, cells: Sequence[Cell], run: Run) -> None:
        self._games, self._workers = list(games.values()), run.workers
        plan, pools = Plan.of(self._games, blocks), max(run.pools(self._games[0]), 2)
        self._recorder = PoolSums(replace(plan, pools=min(plan.pools, pools)))
        self._wanted = [cells_of(self._games[0], blocks).index(cell) for cell in cells]
        batches = np.arange(math.ceil(pools / self._recorder.plan.pools))
        self._keys = (np.array([[first_key_of(run.seed, name)] for name in games]) + batches).astype(np.uint32)
        numbers = self._recorder.plan.groups * probabilities_a_group(plan.rules) * plan.horizon * plan.sequences
        for_gpu = Chunking.for_gpu(self._recorder.plan.numbers, GENERATION * self._keys.size, GENERATIONS)
        self._chunking = for_gpu or Chunking.for_cpu(numbers, 64)
        self._prepared: tuple[object, Inputs] | None = None

    def averages(self, sets: Sequence[Sequence[Model]]) -> tuple[Array, Array]:
        inputs = jax.tree.map(lambda *parts: np.stack(parts), *map(self._inputs, sets))
        places = np.indices((len(sets), *self._keys.shape)).reshape(3, -1)

        def play(first: int) -> Array:
            count = min(self._chunking.size, places.shape[1] - first)
            which, condition, batch = places[:, first + np.arange(self._chunking.size) % count]
            own = jax.tree.map(lambda part: part[which, condition], inputs)
            with blaming_files(sets[0]):
                keys = self._keys[condition, batch]
                return np.asarray(self._chunking.call(_moments, self._recorder, own, keys, np.int32(count)))[:count]

        firsts = range(0, places.shape[1], self._chunking.size)
        found = np.concatenate(list(in_order(play, firsts, self._chunking.threads(self._workers))))
        moments = found.reshape(len(sets), *self._keys.shape, *found.shape[1:]).sum(2)
        invalid, undefined = moments[:, :, 0, :, -1].any(-1), ~np.isfinite(moments).all((2, 3, 4))
        for which, condition in np.argwhere(invalid | undefined):
            at = which, condition
            check_play(sets[which], self._games[condition], invalid=bool(invalid[at]), undefined=bool(undefined[at]))
        wanted = moments[..., :-1].reshape(*moments.shape[:3], -1)[..., self._wanted]
        return _ratios(np.moveaxis(wanted, 2, 0), self._keys.shape[1] * self._recorder.plan.pools)

    def _inputs(self, models: Sequence[Model]) -> Inputs:
        """With conditions as the first axis. Games are prepared anew only for values that `prepare` reads."""
        read = [[model.values[name] for name in model.prepares_with] for model in models]
        if self._prepared is None or self._prepared[0] != read:
            self._prepared = read, jax.tree.map(lambda *parts: np.stack(parts), *inputs_of(models, self._games))
        spread = jax.tree.map(lambda value: np.full(len(self._games), value, np.float32), tuple(models))
        return self._prepared[1]._replace(models=spread)


def _ratios(moments: Array, pools: int) -> tuple[Array, Array]:
    """Ratios of sums to weights, and their variances by the delta method. NaN where there is no weight."""
    s, w, ss, sw, ww = moments
    weight = np.where(w > 0, w, np.nan)
    means = s / weight
    return means, np.maximum(ss - 2 * means * sw + means**2 * ww, 0.0) / weight**2 * pools / (pools - 1)


def _moments(fixed: tuple[PoolSums, Chunking], inputs: Inputs, keys: jax.Array, count: jax.Array) -> Any:
    """For the first `count` batches, the totals over pools of sums, of weights and of their products."""
    recorder, chunking = fixed

    def batch(number: jax.Array) -> jax.Array:
        key = jax.random.wrap_key_data(keys[number][None], impl="philox2x32")
        s, w = play_batch(recorder, jax.tree.map(lambda part: part[number], inputs), key)
        return jnp.stack([s, w, s * s, s * w, w * w]).sum(-1)

    return chunking.run(batch, count)
