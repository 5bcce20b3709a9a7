"""Stochastic fictitious play on the entry games in NumPy: single precision, batched over games and groups."""

import numpy as np


def sfp(games: np.ndarray, groups: int, seed: int, lam: float = 1.0, w: float = 0.1) -> np.ndarray:
    """Entry rate, efficiency and alternation as [game, statistic, block]. Only the edge of entering is kept."""
    rng, shape, single = np.random.default_rng(seed), (4, len(games), groups), np.float32
    k, ph, h, low, s = games.T[:, :, None].astype(single)
    safe_h, safe_low = (np.floor(np.abs(gamble / s) + 0.5) for gamble in (h, low))
    edge, last, out = np.full(shape, np.log(0.66 / 0.34), single), None, np.zeros((len(games), 3, 2))
    for t in range(50):
        enter = rng.random(shape, single) * (1 + np.exp(-edge)) < 1
        entrants = enter.sum(0, dtype=single)
        luck, sign = rng.random((2, *shape[1:]), single)
        high, crowded = luck < ph, 10 - k * entrants
        shared = crowded - k + np.where(high, h, low) - np.copysign(np.where(high, safe_h, safe_low), sign - 0.5)
        edge *= 1 - w
        edge += w * lam * shared
        edge += w * lam * k * enter
        out[:, 0, t // 25] += entrants.sum(1) / 25
        out[:, 1, t // 25] += (entrants * crowded).sum(1) / 25
        if t:
            out[:, 2, t // 25] += (enter != last).sum(0, dtype=np.uint8).sum(1) / (24 + t // 25)
        last = enter
    return out / (4 * groups)
