"""Criteria of forecasts of single choices, after Feltovich (2000), for any number of actions.

`forecasts` is [decision, action], padded with 0 where a decision has fewer actions; `legal` marks the actions open,
and `chosen` indexes the one taken.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from playfit.arrays import Array

TIE = 1e-9
_BIN_TOPS = np.arange(0.05, 1, 0.1)


class Reliability(NamedTuple):
    """For each bin of forecasts that has any: [0, .05], (.05, .15] and so on up to (.95, 1]."""

    counts: Array
    forecast: Array
    observed: Array

    @classmethod
    def pooled(cls, parts: Sequence["Reliability"]) -> "Reliability":
        """The reliability of all the parts' forecasts together."""
        counts, forecast, observed = np.concatenate(parts, axis=1)
        return _binned(forecast, observed, counts)

    @property
    def calibration(self) -> float:
        return float(np.average((self.forecast - self.observed) ** 2, weights=self.counts))

    @property
    def resolution(self) -> float:
        return float(np.average(self.observed * (1 - self.observed), weights=self.counts))


def of_chosen(forecasts: Array, chosen: Array) -> Array:
    return forecasts[np.arange(len(chosen)), chosen]


def log_probabilities(forecasts: Array, chosen: Array) -> Array:
    """The log-probability of each choice: minus infinity if it was forecast as impossible."""
    with np.errstate(divide="ignore"):
        return np.log(of_chosen(forecasts, chosen))


def squared_errors(forecasts: Array, chosen: Array) -> Array:
    """Each decision's squared error, summed over actions."""
    return cast(Array, (forecasts**2).sum(1) - 2 * of_chosen(forecasts, chosen) + 1)


def msd(forecasts: Array, chosen: Array, legal: Array) -> float:
    """The root of the mean, over decisions and actions, of the squared error."""
    return float(np.sqrt(max(squared_errors(forecasts, chosen).sum(), 0) / legal.sum()))


def inaccuracies(forecasts: Array, chosen: Array) -> Array:
    """1 - 1/k where the choice is among k most likely actions, else 1. Their mean is the POI."""
    likeliest = forecasts >= forecasts.max(1, keepdims=True) - TIE
    return cast(Array, 1 - of_chosen(likeliest, chosen) / np.maximum(likeliest.sum(1), 1))


def reliability(forecasts: Array, chosen: Array, legal: Array, first: Array | int | None = 0) -> Reliability:
    """Binned forecasts of the `first` action, if one is given and every decision has two; else of all actions."""
    actions = np.arange(forecasts.shape[1])
    used = actions == np.reshape(first, (-1, 1)) if first is not None and (legal.sum(1) == 2).all() else legal
    used = np.broadcast_to(used, forecasts.shape)
    return _binned(forecasts[used], (actions == chosen[:, None])[used], 1)


def _binned(forecast: Array, observed: Array, counts: Array | int) -> Reliability:
    """`forecast` and `observed` are means of so many cases each."""
    bins = np.searchsorted(_BIN_TOPS + TIE, forecast)
    total = np.bincount(bins, np.broadcast_to(counts, bins.shape)).astype(int)
    means = (np.bincount(bins, each * counts)[total > 0] / total[total > 0] for each in (forecast, observed))
    return Reliability(total[total > 0], *means)


def posteriors(log_likelihoods: ArrayLike, parameters: ArrayLike, decisions: int) -> Array:
    """Each model's probability from equal priors, by exp(log-likelihood - parameters x ln(decisions)/2)."""
    evidence = np.asarray(log_likelihoods) - np.asarray(parameters) * np.log(decisions) / 2
    return softmax(evidence) if np.isfinite(evidence).any() else np.full(len(evidence), np.nan)


def information_criteria(log_likelihood: float, parameters: int, decisions: int) -> dict[str, float]:
    """The log-likelihood with its AIC and BIC, under the names that results give them."""
    aic, bic = (price * parameters - 2 * log_likelihood for price in (2, float(np.log(decisions))))
    return {"log_likelihood": log_likelihood, "aic": aic, "bic": bic}
