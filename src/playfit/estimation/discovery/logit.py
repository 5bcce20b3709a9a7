"""A conditional logit on stored scores: Newton's method, and score tests of the terms that it lacks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from playfit.arrays import Array
from playfit.estimation.discovery.stored import RATES, Stored

_BETWEEN = CubicSpline(np.log(RATES), np.eye(len(RATES)))
"""At a log-rate, the weight of each stored rate."""
_PRIOR = 0.1
"""The precision of a normal prior on each term's part in the scores. It keeps weights finite, and does little else."""


class Entry(NamedTuple):
    """A term of a rule, by its places among the stored terms and gates."""

    term: int
    gate: int
    log_rate: float = np.log(0.3)
    weight: float = 0.0


@dataclass(frozen=True, eq=False)
class Sample:
    """The stored choices, each with the weight with which it is `fitted`. The `constants` are in every rule."""

    stored: Stored
    constants: Array
    is_pattern: Array
    fitted: Array
    cluster: Array
    scratch: Array
    """Room for as many scores [option, row] as a rule has parameters."""

    @cached_property
    def variances(self) -> Array:
        return np.array(self.constants.var(1).mean(1))

    def variance(self, entry: Entry) -> float:
        """About how much an entry's score varies between options."""
        return float(self.stored.variances[entry.term] * np.mean(self.stored.gates[entry.gate] ** 2))

    def has_rate(self, entry: Entry) -> bool:
        return len(self.stored.scores[entry.term]) > 1

    def column(self, entry: Entry, derivative: int = 0) -> Array:
        """The entry's score [option, row], or its derivative in the log-rate."""
        table = self.stored.scores[entry.term]
        own = np.tensordot(np.float32(_BETWEEN(entry.log_rate, derivative)), table, 1) if len(table) > 1 else table[0]
        return np.asarray(own * self.stored.gates[entry.gate] if entry.gate else own)


@dataclass(frozen=True, eq=False)
class Logit:
    """A rule at some values. `leanings` are the weights of the constants."""

    sample: Sample
    entries: tuple[Entry, ...]
    leanings: Array

    def _columns(self) -> Iterator[Array]:
        yield from self.sample.constants
        yield from map(self.sample.column, self.entries)

    @cached_property
    def weights(self) -> Array:
        return np.array([*self.leanings, *(each.weight for each in self.entries)])

    @cached_property
    def logs(self) -> Array:
        """Of each option's probability, as [option, row]."""
        scores = sum(
            (np.float32(w) * x for w, x in zip(self.weights, self._columns(), strict=True)),
            self.sample.stored.closed.copy(),
        )
        scores -= scores.max(0)
        return np.asarray(scores - np.log(np.exp(scores.clip(-25)).sum(0))).clip(-25)

    @cached_property
    def _taken(self) -> Array:
        """The action's probability by way of each option that stands for it, as [part, row]."""
        place, weight = self.sample.stored.taken
        return np.asarray(weight * np.exp(np.take_along_axis(self.logs, place, 0)))

    @cached_property
    def losses(self) -> Array:
        return np.asarray(-np.log(self._taken.sum(0, dtype=float)))

    @cached_property
    def precisions(self) -> Array:
        return np.array(
            [_PRIOR * v + 1e-12 for v in (*self.sample.variances, *map(self.sample.variance, self.entries))]
        )

    @cached_property
    def value(self) -> float:
        """The log-likelihood of the fitted choices, with the prior."""
        return float(-self.losses @ self.sample.fitted - self.precisions @ self.weights**2 / 2)

    @cached_property
    def rated(self) -> list[int]:
        """The entries whose rates are estimated. That takes a weight."""
        return [at for at, each in enumerate(self.entries) if self.sample.has_rate(each) and each.weight]

    def _slopes(self) -> Array:
        """Of the log-probabilities, in each weight and then each log-rate, as [parameter, option, row]. The array is
        the sample's own, and lasts until the next call, since fresh memory takes longer than the arithmetic."""
        rates = (self.sample.column(self.entries[at], 1) * np.float32(self.entries[at].weight) for at in self.rated)
        slopes, chances = self.sample.scratch[: len(self.weights) + len(self.rated)], np.exp(self.logs)
        for slope, column in zip(slopes, chain(self._columns(), rates), strict=True):
            np.subtract(column, np.einsum("ar,ar->r", column, chances), out=slope)
        return slopes

    @cached_property
    def derivatives(self) -> tuple[Array, Array]:
        """Each fitted choice's gradient, as [parameter, row], and the information."""
        slopes, fitted = self._slopes(), self.sample.fitted
        own = slopes[:, self.sample.stored.taken.place, np.arange(len(fitted))]
        gradients = np.einsum("pkr,kr->pr", own, self._taken * (fitted / self._taken.sum(0)))
        slopes *= np.exp(self.logs / 2) * np.sqrt(fitted)
        found = ((flat := slopes.reshape(-1, self.logs.size)) @ flat.T).astype(float)
        return gradients, found + np.diag(np.append(self.precisions, np.ones(len(self.rated))) + 1e-5 * np.diag(found))

    @property
    def gradients(self) -> Array:
        return self.derivatives[0]

    @property
    def information(self) -> Array:
        return self.derivatives[1]

    def fit(self, steps: int = 12, held: Array | None = None) -> "Logit":
        """By Newton's method, with the rates kept among those stored. If some leanings are `held`, so are rates."""
        gradient, count = self.gradients.sum(1, dtype=float), len(self.weights)
        gradient[:count] -= self.precisions * self.weights
        rates, (low, high) = np.array([self.entries[at].log_rate for at in self.rated]), _BETWEEN.x[[0, -1]]
        free = np.append(np.ones(count, bool), np.where(gradient[count:] > 0, rates < high, rates > low))
        if held is not None:
            free[: len(held)], free[count:] = ~held, False
        step = np.zeros(len(free))
        step[free] = np.linalg.solve(self.information[np.ix_(free, free)], gradient[free])
        for share in (1, 0.4, 0.1, 0.02) * bool(step @ gradient > 0.4):
            moved = dict(zip(self.rated, (rates + share * step[count:].clip(-1, 1)).clip(low, high), strict=True))
            if (later := self._at(self.weights + share * step[:count], moved)).value > self.value:
                return later.fit(steps - 1, held) if steps > 1 else later
        return self

    def having(self, *entries: Entry) -> "Logit":
        return Logit(self.sample, entries, self.leanings)

    def without(self, at: int) -> "Logit":
        """Without an entry, for which the other weights make up as far as a quadratic tells, if that helps."""
        count, place = len(self.weights), len(self.leanings) + at
        covariances = np.linalg.inv(self.information[:count, :count])[place]
        moved = self._at(self.weights - self.weights[place] * covariances / covariances[place], {})
        both = (each.having(*each.entries[:at], *each.entries[at + 1 :]) for each in (self, moved))
        return max(both, key=lambda each: each.value)

    def _at(self, weights: Array, log_rates: Mapping[int, float]) -> "Logit":
        leanings, own = np.split(weights, [len(self.leanings)])
        entries = (e._replace(weight=own[k], log_rate=log_rates.get(k, e.log_rate)) for k, e in enumerate(self.entries))
        return Logit(self.sample, tuple(entries), leanings)

    def robust_statistic(self, entry: Entry) -> float:
        """The score test of adding an entry, a chi-squared with one degree of freedom, with clustered variance."""
        larger = self.having(*self.entries, entry)
        efficient = np.linalg.inv(larger.information)[len(self.weights)] @ larger.gradients
        totals = np.bincount(self.sample.cluster, efficient)
        return float(totals.sum() ** 2 / (totals @ totals + 1e-300))

    def statistics(self) -> Array:
        """The score tests of adding each `screened` score behind each gate, as [gate, score].

        They allow for all that is estimated, and take choices to be independent.
        """
        stored, whitener = self.sample.stored, np.linalg.inv(np.linalg.cholesky(self.information))
        table, slopes, chances = stored.screened[1], self._slopes(), np.exp(self.logs) * self.sample.fitted
        residuals, columns = -chances, np.arange(chances.shape[1])
        residuals[stored.taken.place, columns] += self._taken * (self.sample.fitted / self._taken.sum(0))
        slopes *= chances
        sums, variances = np.zeros(()), np.zeros(())
        for rows in np.array_split(np.flatnonzero(self.sample.fitted), 1 + table.size // 200_000 + len(table) // 200):
            own, gates = table[rows], stored.gates[:, rows]
            products = own @ np.concatenate([[residuals[:, rows], chances[:, rows]], slopes[..., rows]]).T.copy()
            squares = (own**2 @ chances[:, rows].T[..., None])[..., 0]
            variances = variances + gates**2 @ (squares * (1 + 1e-4) - products[..., 1] ** 2)
            sums = sums + np.tensordot(gates, products, 1)
        return np.asarray(
            sums[..., 0] ** 2
            / ((variances - ((sums[..., 2:] @ whitener.T) ** 2).sum(-1)).clip(1e-3 * variances) + 1e-9)
        )
