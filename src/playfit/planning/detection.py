"""The chance that a test on independent units detects a difference between two conditions."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Literal, cast

import numpy as np
import pandas as pd
from scipy import stats

from playfit.arrays import Array
from playfit.engine.averages import cells_of, pool_sums
from playfit.engine.simulation import Run
from playfit.errors import InputError, listing, unknown
from playfit.games import Game
from playfit.models.naming import RoleModels

Test = Literal["t", "mann-whitney"]
MOST_UNITS = 1_000
"""The most independent units in one condition of a design."""
POOLS = 40_000
"""Simulated in each condition. Experiments are drawn from these, so they are many times any design's."""


def cell_named(game: Game, statistic: str, block: int, blocks: int) -> int:
    """The place among the engine's cells of STATISTIC or ROLE:STATISTIC."""
    cells = cells_of(game, blocks)
    own = {at: (name, f"{role}:{name}") for at, (role, number, name) in enumerate(cells) if number == block}
    found = [at for at, names in own.items() if statistic in names]
    if not found:
        raise unknown("statistic", statistic, dict.fromkeys(name for name, _ in own.values()))
    if len(found) > 1:
        raise InputError(f"several roles have {statistic}. Name one: {listing(own[at][1] for at in found)}.")
    return found[0]


def powers(
    games: Mapping[str, Game],
    role_models: RoleModels,
    cell: int,
    blocks: int,
    units: Sequence[int],
    test: Test,
    alpha: float,
    target: float,
    replications: int,
    seed: int,
) -> pd.DataFrame:
    """The power with each number of units a condition, and with the fewest that reach `target`, if any do."""
    game = next(iter(games.values()))
    values: dict[str, list[Array]] = {name: [] for name in games}
    for name, sums in pool_sums(
        role_models.models, games, blocks, Run(POOLS * game.protocol.groups_per_pool, seed, workers=1)
    ):
        total, weight = sums[:, cell]
        values[name].append(total[weight > 0] / weight[weight > 0])
    first, second = (np.concatenate(each) for each in values.values())
    if min(len(first), len(second)) < 0.99 * POOLS:
        raise InputError("the statistic is undefined in many simulated units, so it cannot be tested. Choose another.")

    @cache
    def power(count: int) -> float:
        # Drawn unit by unit, so that a larger design holds the smaller one and the curve is smooth.
        a, b = (
            each[np.random.default_rng([seed, side]).integers(len(each), size=(count, replications))]
            for side, each in enumerate((first, second))
        )
        return float((_p_values(a, b, test) <= alpha).mean())

    fewest = _fewest(power, target)
    counts = sorted({*units, *([fewest] if fewest else [])})
    table = pd.DataFrame({"units": counts, "power": [power(count) for count in counts]})
    error = np.sqrt(table["power"] * (1 - table["power"]) / replications)
    return table.assign(mc_error=error, difference=second.mean() - first.mean())


def _p_values(a: Array, b: Array, test: Test) -> Array:
    if test == "mann-whitney":
        return cast(Array, stats.mannwhitneyu(a.round(9), b.round(9), axis=0).pvalue)
    gap, spread = b.mean(0) - a.mean(0), np.sqrt((a.var(0, ddof=1) + b.var(0, ddof=1)) / len(a))
    return cast(Array, 2 * stats.t.sf(abs(gap) / np.maximum(spread, 1e-9), 2 * len(a) - 2))


def _fewest(power: Callable[[int], float], target: float) -> int | None:
    """The fewest units that reach the target power, found by doubling and then bisection."""
    low, high = 1, 2
    while power(high) < target:
        if high == MOST_UNITS:
            return None
        low, high = high, min(2 * high, MOST_UNITS)
    while high - low > 1:
        middle = math.ceil((low + high) / 2)
        low, high = (low, middle) if power(middle) >= target else (middle, high)
    return high
