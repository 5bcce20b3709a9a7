"""New market entry games, by Appendix 1 of Erev, Ert and Roth (2010)."""

import numpy as np
import pandas as pd

from playfit.errors import InputError
from playfit.report.result import Result


def draw_games(count: int = 40, *, seed: int = 0) -> Result:
    """A table of conditions for `market-entry`, from the distribution that the paper's games came from.

    Parameters
    ----------
    count
        How many games to draw, from 1 to 10,000.
    seed
        One seed gives one result.

    Examples
    --------
    >>> list(playfit.draw_games(3).to_frame())
    ['game', 'k', 'ph', 'h', 'l', 's']
    """
    if not (1 <= count <= 10_000 and seed >= 0):
        raise InputError(
            f"count is {count} and seed is {seed}. Give a count from 1 to 10,000 and a seed of at least 0."
        )
    draws = np.random.default_rng(seed).integers([2, 2, 1, 1, 0, 0], [8, 7, 11, 11, 2, 2], (count, 6))
    k, s, high, low, high_scale, low_scale = draws.T
    gain, loss = high * 10**high_scale, low * 10**low_scale
    percent = (200 * loss + gain + loss) // (2 * (gain + loss))  # of loss / (gain + loss), with halves rounded up
    table = pd.DataFrame({"game": np.arange(count) + 1, "k": k, "ph": percent / 100, "h": gain, "l": -loss, "s": s})
    return Result(title=f"{count} new market entry games", table=table, settings={"seed": seed})
