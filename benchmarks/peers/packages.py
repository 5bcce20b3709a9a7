"""Stochastic fictitious play in QuantEcon and in Nashpy, one pair of players at a time.

`payoffs` is [player, row, column]. Each function gives both players' rates of the first action, then their alternation.
"""

import nashpy
import numpy as np
from quantecon.game_theory import NormalFormGame, StochasticFictitiousPlay

ROUNDS = 100


class _Gumbel:
    """Noise that makes a best response a logit one. SciPy's own distribution would slow QuantEcon severalfold."""

    @staticmethod
    def rvs(size: int, random_state: np.random.Generator) -> np.ndarray:
        return random_state.gumbel(size=size)


def with_quantecon(payoffs: np.ndarray, groups: int, seed: int, gain: float = 0.1) -> np.ndarray:
    """With a constant gain, this is playfit's sfp."""
    play = StochasticFictitiousPlay(NormalFormGame(np.moveaxis(payoffs, 0, -1)), _Gumbel, gain)
    rng, uniform = np.random.default_rng(seed), (np.full(2, 0.5),) * 2
    beliefs = np.array([play.time_series(ROUNDS + 1, uniform, random_state=rng) for _ in range(groups)])[..., 0]
    return _statistics(beliefs[..., 1:] - (1 - gain) * beliefs[..., :-1] > gain / 2)


def with_nashpy(payoffs: np.ndarray, groups: int, seed: int) -> np.ndarray:
    """Nashpy weighs all past rounds alike, as playfit's ewa(lam=1, phi=1, delta=1, rho=1, n0=0) does."""
    np.random.seed(seed)  # noqa: NPY002 (Nashpy draws from the global generator)
    game = nashpy.Game(*payoffs)
    plays = (game.stochastic_fictitious_play(ROUNDS, etha=1.0, epsilon_bar=0.0) for _ in range(groups))
    counts = np.array([[each for each, _ in play] for play in plays])[..., 0]
    return _statistics(np.diff(counts, axis=1).transpose(0, 2, 1) > 0)


def _statistics(first: np.ndarray) -> np.ndarray:
    """From whether the first action was chosen, as [group, player, round]."""
    return np.concatenate([first.mean((0, 2)), np.diff(first).mean((0, 2))])
