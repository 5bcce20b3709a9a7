"""The chance that a test on independent units detects a difference between two conditions."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Literal, cast

import numpy as np
import pandas as pd
from scipy import stats

from playfit.arrays import Array
from playfit.describing.axes import unknown_statistic
from playfit.engine.averages import Cell, cells_of, pool_sums
from playfit.engine.simulation import Run
from playfit.errors import InputError, listing, located
from playfit.games import Game
from playfit.models.naming import RoleModels

Test = Literal["t", "mann-whitney"]
MOST_UNITS = 1_000
"""The most independent units in one condition of a design."""
POOLS = 40_000
"""Simulated in each condition. Experiments are drawn from these, so they are many times any design's."""


def cell_named(game: Game, statistic: str, block: int, blocks: int) -> Cell:
    """The engine's cell for STATISTIC or ROLE:STATISTIC."""
    own = [cell for cell in cells_of(game, blocks) if cell[1] == block]
    found = [(role, block, name) for role, _, name in own if statistic in (name, f"{role}:{name}")]
    if not found:
        raise unknown_statistic(statistic, [name for _, _, name in own])
    if len(found) > 1:
        raise InputError(f"several roles have {statistic}. Name one: {listing(f'{r}:{n}' for r, _, n in found)}.")
    return found[0]


def usual_statistic(game: Game, other: Game) -> str:
    """One of the round's first decision, which is the same in both conditions for people who ignore the treatment."""
    names, choices = [name for _, _, name in cells_of(game, 1)], [s for s in game.rules.stages if len(s.actions) > 1]
    if first := min(choices, key=lambda stage: stage.order, default=None):
        role, is_same = game.roles[first.role], first.actions == other.roles[first.role].actions
        usual = f"rate_{first.actions[1]}" if len(first.actions) == 2 else "mean_action"
        if is_same and not (first.ends or first.only_if) and usual in game.rules.statistic_names(first.role):
            return f"{role.name}:" * (len(game.roles) > 1) + usual
    raise InputError(
        f"say which statistic the test is on, with `statistic=`. Choose from: {listing(dict.fromkeys(names))}."
    )


def powers(
    games: Mapping[str, Game],
    role_models: RoleModels,
    cell: Cell,
    blocks: int,
    units: Sequence[int],
    test: Test,
    alpha: float,
    target: float,
    replications: int,
    seed: int,
) -> pd.DataFrame:
    """The power with each number of units a condition, and with the fewest that reach `target`, if any do."""
    first, second = (_unit_means(name, game, role_models, cell, blocks, seed) for name, game in games.items())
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
    return table.assign(difference=second.mean() - first.mean())


def _unit_means(name: str, game: Game, role_models: RoleModels, cell: Cell, blocks: int, seed: int) -> Array:
    """The statistic in each simulated pool of one condition where it is defined."""
    role, block, statistic = cell
    with located(f"condition {name}"):  # whose actions, and so whose rates, may not be the other's
        place = cells_of(game, blocks).index(cell_named(game, f"{role}:{statistic}", block, blocks))
    run, means = Run(POOLS * game.protocol.groups_per_pool, seed, workers=1), []
    for _, sums in pool_sums(role_models.models, {name: game}, blocks, run):
        total, weight = sums[:, place]
        means.append(total[weight > 0] / weight[weight > 0])
    return np.concatenate(means)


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
    return bisect_left(range(high), target, low + 1, key=power)
