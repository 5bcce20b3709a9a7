"""Finite mixtures: each person is of one type throughout, and people of a type share its model and parameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from playfit.arrays import Array
from playfit.estimation.likelihood.global_search import search_once
from playfit.estimation.likelihood.objective import Label, Objective
from playfit.estimation.likelihood.pooled import Pooled
from playfit.estimation.likelihood.search import ascend, refine, total
from playfit.estimation.parameter_map import ODDS, Free
from playfit.models.population import PlayerType


class Mixture(Objective):
    """`x` is each type's parameters in turn, then the log-odds of each later type against the first.

    Given each type on the `early` choices alone, the likelihood is that of the rest, conditional on those.
    """

    def __init__(self, types: Sequence[Pooled], early: Sequence[Pooled] = ()) -> None:
        self.types, self._given = types, Mixture(early) if early else None
        labels = [each.forecaster.parameter_map.label for each in types]
        self.names = [
            f"{label}#{labels[: at + 1].count(label)}" if labels.count(label) > 1 else label
            for at, label in enumerate(labels)
        ]
        odds = [Free(f"share[{name}]", ODDS, 0.0, is_odds=True) for name in self.names[1:]]
        self.free = (*(free for each in types for free in each.free), *odds)
        self.surface = max((each.surface for each in types), key=["exact", "smooth", "noisy"].index)

    def values(self, x: Array) -> Array:
        return logsumexp(self._joint(x), axis=0) - (self._given.values(x) if self._given else 0.0)

    def probabilities(self, x: Array) -> Array:
        """Of each type given a subject's choices, as [type, subject]."""
        return softmax(self._joint(x), axis=0)

    def scores(self, x: Array) -> tuple[Array, Array]:
        parts, log_shares = self._split(x)
        own = [
            each.scores(part) if len(part) else (each.values(part), 0)
            for each, part in zip(self.types, parts, strict=True)
        ]
        joint = np.array([values for values, _ in own]) + log_shares[:, None]
        chances = softmax(joint, axis=0)
        columns = [
            chance[:, None] * scores for chance, (_, scores), part in zip(chances, own, parts, strict=True) if len(part)
        ]
        given, gradients = self._given.scores(x) if self._given else (0.0, 0.0)
        return logsumexp(joint, axis=0) - given, np.hstack(
            [*columns, chances[1:].T - np.exp(log_shares[1:])]
        ) - gradients

    def reported(self, x: Array) -> dict[Label, float]:
        shown: dict[Label, float] = {}
        for name, each, part, log_share in zip(self.names, self.types, *self._split(x), strict=True):
            shown[f"share[{name}]", 0] = np.exp(log_share)
            shown |= {(f"{own}[{name}]", 0): value for (own, _), value in each.reported(part).items()}
        return shown

    def player_types(self, x: Array, treatment: int) -> tuple[PlayerType, ...]:
        parts = zip(self.types, *self._split(x), strict=True)
        return tuple(
            replace(each.player_types(part, 0)[0], share=float(np.exp(log_share))) for each, part, log_share in parts
        )

    def in_order(self, x: Array) -> Array:
        """The same mixture with types of one model in order of falling share, since their order is arbitrary."""
        parts, log_shares = self._split(x)
        order = np.arange(len(parts))
        for label in {each.forecaster.parameter_map.label for each in self.types}:
            alike = np.flatnonzero([each.forecaster.parameter_map.label == label for each in self.types])
            order[alike] = alike[np.argsort(-log_shares[alike], kind="stable")]
        odds = (log_shares[order[1:]] - log_shares[order[0]]).clip(ODDS.low, ODDS.high)
        return np.concatenate([*(parts[at] for at in order), odds])

    def _split(self, x: Array) -> tuple[list[Array], Array]:
        *parts, odds = np.split(x, np.cumsum([len(each.free) for each in self.types]))
        return parts, log_softmax(np.append(0.0, odds))

    def _joint(self, x: Array) -> Array:
        parts, log_shares = self._split(x)
        return np.array([each.values(part) for each, part in zip(self.types, parts, strict=True)]) + log_shares[:, None]


def fit_mixture(mixture: Mixture, weights: Array, starts: int, seed: int) -> Array:
    """Start each type from its fit to everyone, and then from its fits to a few people drawn at random."""
    rng, fitted, maxima = np.random.default_rng(seed), np.flatnonzero(weights), []
    alike = any("#" in name for name in mixture.names)
    alone = [search_once(each, weights, starts) for each in mixture.types]
    for only in np.eye(len(alone)):  # each type by itself is a special case
        maxima.append(np.concatenate([*alone, ODDS.high * (only[1:] - only[0])]))
    for start in range(2 * starts if mixture.surface != "noisy" else 1):
        few = [np.isin(np.arange(len(weights)), rng.choice(fitted, 3)) * 1.0 for _ in mixture.types]
        parts = [
            search_once(each, own, 1) if start or alike else everyone
            for each, own, everyone in zip(mixture.types, few, alone, strict=True)
        ]
        maxima.append(ascend(mixture, np.concatenate([*parts, np.zeros(len(parts) - 1)]), weights))
    best = max(maxima, key=lambda x: total(mixture.values(x), weights))
    return refine(mixture, mixture.in_order(best), weights)
