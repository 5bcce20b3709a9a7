"""I-SAW on the entry games as scalar loops, compiled by Numba."""

import numba
import numpy as np


@numba.njit(fastmath=True, error_model="numpy")
def isaw(games: np.ndarray, groups: int, start: int) -> np.ndarray:
    """Entry rate, efficiency and alternation as [game, statistic, block]."""
    np.random.seed(start)  # noqa: NPY002
    out = np.zeros((len(games), 3, 2))
    for game in range(len(games)):
        for _ in range(groups):
            _group(games[game], out[game])
    return out / (4 * groups)


@numba.njit(inline="always")
def _uniform() -> float:
    return np.random.random()  # noqa: NPY002


@numba.njit(fastmath=True, error_model="numpy")
def _group(game: np.ndarray, out: np.ndarray) -> None:
    k, ph, h, low, s = game
    eps, w, rho, pi, mu = np.empty(4), np.empty(4), np.empty(4), np.empty(4), np.empty(4, np.int64)
    for i in range(4):
        eps[i], w[i], rho[i], pi[i] = 0.28 * _uniform(), _uniform(), 0.4 * _uniform(), 0.4 * _uniform()
        mu[i] = 1 + int(3 * _uniform())
    history, sums, previous = np.empty((4, 50)), np.zeros((4, 2)), np.zeros((4, 2))
    mean_gap, surprise, enter = np.full(4, 1e-5), np.ones(4), np.zeros(4, np.int64)
    for t in range(50):
        entrants, block = 0, t // 25
        for i in range(4):
            last = enter[i]
            if t == 0 or _uniform() < eps[i]:
                enter[i] = _uniform() < 0.66
            elif _uniform() >= pi[i] ** surprise[i]:
                sample = 0.0
                for _ in range(mu[i]):
                    sample += history[i, t - 1 if _uniform() < rho[i] else int(t * _uniform())]
                edge = (1 - w[i]) * sample / mu[i] + w[i] * (sums[i, 1] - sums[i, 0]) / t
                enter[i] = _uniform() < 0.5 if abs(edge) < 1e-9 else edge > 0
            if t and enter[i] != last:
                out[2, block] += 1 / (24 + block)
            entrants += enter[i]
        gamble = h if _uniform() < ph else low
        safe = np.floor(abs(gamble / s) + 0.5) * (1 if _uniform() < 0.5 else -1)
        for i in range(4):
            risky, past = 10 - k * (entrants + 1 - enter[i]) + gamble, max(t, 1)
            gap = abs(previous[i, 0] - safe) + abs(previous[i, 1] - risky)
            gap = (gap + abs(sums[i, 0] / past - safe) + abs(sums[i, 1] / past - risky)) / 4
            surprise[i], mean_gap[i] = gap / (mean_gap[i] + gap), 0.98 * mean_gap[i] + 0.02 * gap
            history[i, t], previous[i, 0], previous[i, 1] = risky - safe, safe, risky
            sums[i, 0] += safe
            sums[i, 1] += risky
        out[0, block] += entrants / 25
        out[1, block] += entrants * (10 - k * entrants) / 25
