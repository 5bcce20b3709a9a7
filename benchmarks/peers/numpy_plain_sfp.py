"""Stochastic fictitious play on the entry games in NumPy, batched and written as benchmarks/entry.py writes I-SAW."""

import numpy as np


def sfp(games: np.ndarray, groups: int, seed: int, lam: float = 1.0, w: float = 0.1) -> np.ndarray:
    """Entry rate, efficiency and alternation as [game, statistic, block]."""
    rng, shape = np.random.default_rng(seed), (len(games), groups, 4)
    k, ph, h, low, s = games.T[:, :, None, None]
    stay, go, last = np.zeros(shape), np.full(shape, np.log(0.66 / 0.34) / lam), None
    out = np.zeros((len(games), 3, 2))
    for t in range(50):
        enter = rng.random(shape) * (1 + np.exp(lam * (stay - go))) < 1
        entrants = enter.sum(-1, keepdims=True)
        gamble = np.where(rng.random(entrants.shape) < ph, h, low)
        stay += w * (np.floor(np.abs(gamble / s) + 0.5) * rng.choice([1, -1], entrants.shape) - stay)
        go += w * (10 - k * (entrants + 1 - enter) + gamble - go)
        out[:, 0, t // 25] += enter.mean((1, 2)) / 25
        out[:, 1, t // 25] += (enter * (10 - k * entrants)).mean((1, 2)) / 25
        if t:
            out[:, 2, t // 25] += (enter != last).mean((1, 2)) / (24 + t // 25)
        last = enter
    return out
