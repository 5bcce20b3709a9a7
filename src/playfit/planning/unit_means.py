"""A statistic's mean in many simulated independent units, which differ at least as lastingly as real ones.

Learning models take much of what sets a real unit apart for noise, which averages out over the rounds. So where two
rounds of a simulated unit are less correlated than real ones, each unit's mean gains the variance that is missing.
"""

import numpy as np
import pandas as pd
from scipy import stats

from playfit.arrays import AnyArray, Array
from playfit.describing.axes import Axis
from playfit.describing.blocks import KEYS
from playfit.describing.contrasts import Arm
from playfit.engine.averages import cells_of, pool_sums
from playfit.engine.choices import expected_rows
from playfit.engine.scheduled_batches import check_in_turn, scheduled_sums
from playfit.engine.simulation import Run
from playfit.errors import InputError, located
from playfit.models.naming import RoleModels
from playfit.planning.experiments import Experiment

_CHOICES, _UNITS = 4e6, (2_000, 40_000)
"""An arm has about so many simulated choices, in a number of units between these."""


def unit_means(
    truth: RoleModels,
    experiment: Experiment,
    statistic: str,
    block: tuple[int, int],
    lasting: float,
    seed: int,
    effort: float,
) -> dict[Arm, Array]:
    """By arm, as [condition, unit]. Arms share their random numbers, so that what changes nothing has no effect."""
    rows = expected_rows(experiment.games, Run(experiment.pool)) * len(experiment.arms[0]) / len(experiment.games)
    count, found = int(min(effort * np.clip(_CHOICES / rows, *_UNITS), _UNITS[1])), {}
    for arm in experiment.arms:
        games = [experiment.games[name] for name in arm]
        lengths = [game.protocol.matches * (game.protocol.rounds or 1) for game in games]
        run = Run(count * max(game.protocol.groups_per_pool for game in games), seed, workers=1)
        with located(f"condition {arm[0]}"):  # whose actions, and so whose rates, may not be the others'
            axis = Axis.named(statistic, pd.DataFrame(cells := cells_of(games[0], 1), columns=KEYS[1:]))
            if not 1 <= block[0] <= block[1] <= min(lengths):
                raise InputError(f"give in `block=` one block of at most {min(lengths)}, such as 2 of 2.")
        place, steps = cells.index((axis.role, 1, axis.statistic)), max(lengths)
        if len(arm) > 1:
            check_in_turn(truth.models, experiment.games)
            batches = scheduled_sums(truth.models, {"": games}, steps, run)
        else:
            batches = pool_sums(truth.models, {"": games[0]}, steps, run)
        by_step = [own.reshape(2, len(arm), steps, -1, own.shape[-1])[:, :, :, place].copy() for _, own in batches]
        sums, noise = np.concatenate(by_step, axis=-1), np.random.default_rng([seed, 2]).normal(size=(len(arm), count))
        tested = [np.flatnonzero(np.arange(n) * block[1] // n == block[0] - 1) * steps // n for n in lengths]
        found[arm] = np.array([_means(sums[:, at, own], lasting, noise[at]) for at, own in enumerate(tested)])
    if (defined := np.isfinite(np.concatenate([*found.values()])).all(0)).mean() < 0.98:
        raise InputError("the statistic is undefined in many simulated units, so it cannot be tested. Choose another.")
    return {arm: means[:, defined] for arm, means in found.items()}


@np.errstate(invalid="ignore", divide="ignore")
def _means(tallies: Array, lasting: float, noise: Array) -> AnyArray:
    """From the sums and the cases, each [round, unit]. A unit with no case has none.

    What lasts comes on top of the model's noise from round to round, as far as the statistic's range has room for it.
    """
    sums, cases = tallies
    means, mean = sums.sum(0) / cases.sum(0), sums.sum() / cases.sum()
    if len(sums) == 1 or not lasting:
        return means
    gaps = (sums - cases * (sums.sum(1) / cases.sum(1).clip(1))[:, None]) / cases.mean()
    passing, room = gaps.var(0, ddof=1).mean(), (mean - np.nanmin(sums / cases)) * (np.nanmax(sums / cases) - mean)
    whole = np.fmin(passing / (1 - lasting), room)
    missing = whole * (lasting + (1 - lasting) / len(sums)) - gaps.mean(0).var()
    return means + np.sqrt(max(missing, 0)) * stats.zscore(noise)
