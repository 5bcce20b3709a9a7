"""The usual way to fit EWA: SciPy with finite differences, over a NumPy likelihood that is vectorised over people."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

BOUNDS = [(0, None), (0, 1), (0, 1), (0, 1)]
"""Of lam, phi, delta and rho."""


def maximum(own: np.ndarray, other: np.ndarray, starts: Sequence[Sequence[float]]) -> float:
    """The highest log-likelihood of the patent race's weak players, given investments as [round, person]."""
    actions = np.arange(5)[:, None]
    payoffs = 4.0 - actions + 10 * (actions > other[:, None])
    chosen = (actions == own[:, None]).astype(float)
    obtained, forgone = payoffs * chosen, payoffs * (1 - chosen)

    def loss(values: np.ndarray) -> float:
        lam, phi, delta, rho = values
        scores, experience, total = np.zeros(payoffs.shape[1:]), 1.0, 0.0
        for now in range(len(payoffs)):
            shifted = scores - scores.max(0)
            total += np.log(np.exp(shifted).sum(0)).sum() - np.vdot(shifted, chosen[now])
            grown = rho * experience + 1
            scores = phi * experience / grown * scores + lam / grown * (obtained[now] + delta * forgone[now])
            experience = grown
        return total

    return -min(float(minimize(loss, start, method="L-BFGS-B", bounds=BOUNDS).fun) for start in starts)
