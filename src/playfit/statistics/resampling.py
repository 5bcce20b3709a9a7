"""The bootstrap over conditions: resamples, intervals and ranks."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from playfit.arrays import Array

FEWEST = 5
"""With fewer conditions than this, their spread says too little about a score's or an estimate's error."""


def resamples(sizes: Sequence[int], count: int, seed: int) -> Array:
    """How often each condition is drawn, as [resample, condition]. Each study is resampled by itself."""
    generator = np.random.default_rng(seed % 2**64)
    return np.hstack([generator.multinomial(size, np.full(size, 1 / size), count) for size in sizes])


def spread(draws: Array, conditions: float) -> tuple[Array, Array, Array]:
    """Standard errors and 95% bounds from estimates [resample, ...].

    The bootstrap is too narrow in small samples, so the percentiles move out as far as Student's t would take them.
    """
    widening = np.sqrt(conditions / (conditions - 1))
    tail = ndtr(-widening * stdtrit(conditions - 1, 0.975))
    lower, upper = np.quantile(draws, [tail, 1 - tail], axis=0)
    return widening * draws.std(0, ddof=1), lower, upper


def rank_intervals(losses: Array, seed: int) -> tuple[Array, Array]:
    """The ranks between which each row of `losses` [candidate, condition] falls in 95% of resamples."""
    if losses.shape[1] < FEWEST:
        return np.full(len(losses), np.nan), np.full(len(losses), np.nan)
    scores = resamples([losses.shape[1]], 2_000, seed) @ losses.T
    best, worst = (pd.DataFrame(scores).rank(axis=1, method=each).to_numpy() for each in ("min", "max"))
    return np.quantile(best, 0.025, axis=0, method="lower"), np.quantile(worst, 0.975, axis=0, method="higher")
