"""What people choose before they have any experience: some reason about the others, and the rest go by intuition."""

from dataclasses import dataclass

import numpy as np

from playfit.arrays import Array
from playfit.models.default.reduced_game import TIE, ReducedGame

LEVELS = (1, 1 / 2, 1 / 6)
"""How common one, two and three steps of reasoning are, where level 0 counts for 1. They are Poisson with mean 1."""
CLEARLY_SAFER = 0.05
"""Worst payoffs that are closer than this share of the payoffs' range are hardly told apart."""


@dataclass(frozen=True)
class FirstImpression:
    """The parameters of `default` that shape a first choice."""

    reasoners: float
    acuity: float
    fairness: float
    caution: float

    def of(self, reduced: ReducedGame, role: int) -> Array:
        """The probability of each of the role's actions."""
        own = reduced.place_of(role)
        return self.reasoners * self._reasoned(reduced, own) + (1 - self.reasoners) * self._intuitive(reduced, own)

    def _reasoned(self, reduced: ReducedGame, own: int) -> Array:
        """A quantal hierarchy. Level 0 exists only in people's minds, and chooses evenly."""
        players, scores = reduced.players, []
        for player in players:
            edge = player.scaled - player.scaled.mean(0)  # over the mean of one's actions, against the same others
            scores.append(self.acuity * edge / max(np.sqrt(np.vdot(edge, edge) / edge.size), TIE))
        beliefs = [np.full(size, 1 / size) for size in reduced.sizes]
        mixed, whole = np.zeros(reduced.sizes[own]), 1.0
        for weight in LEVELS:
            replies = [_logit(table @ player.chances(beliefs)) for player, table in zip(players, scores, strict=True)]
            mixed, whole = mixed + weight * replies[own], whole + weight
            beliefs = [old + weight / whole * (new - old) for old, new in zip(beliefs, replies, strict=True)]
        return mixed / sum(LEVELS)

    def _intuitive(self, reduced: ReducedGame, own: int) -> Array:
        """A pull towards actions that can lead to an outcome good for all, and towards those whose worst is best."""
        good_for_all = reduced.outcomes.min(0).swapaxes(0, own).reshape(reduced.sizes[own], -1).max(1)
        worst = reduced.players[own].scaled.min(1)
        return _logit(self.fairness * good_for_all + self.caution * worst / (worst.max() - worst.min() + CLEARLY_SAFER))


def _logit(scores: Array) -> Array:
    weights: Array = np.exp(scores - scores.max())
    weights /= weights.sum()
    return weights
