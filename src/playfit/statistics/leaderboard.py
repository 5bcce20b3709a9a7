"""A ranking of predictions, with what chance in the choice of conditions could do to it."""

import numpy as np

from playfit.arrays import Array
from playfit.statistics.resampling import error_of_sum, rank_intervals


def standings(losses: Array, naive: float, floor: float, seed: int) -> dict[str, Array]:
    """Columns for each row of `losses` [entrant, condition].

    `naive` is the score of a benchmark that knows nothing, and `floor` that of one which knows everything.
    """
    scores = losses.mean(1)
    behind = losses - losses[scores.argmin()]
    low, high = rank_intervals(losses, seed)
    return {
        "difference": behind.mean(1),
        "difference_error": error_of_sum([behind], [1.0]),
        "rank_low": low,
        "rank_high": high,
        "gap_closed": (naive - scores) / (naive - floor if naive > floor else np.nan),
    }
