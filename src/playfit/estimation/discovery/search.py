"""The search for a rule: add the term that promises most, drop any that has stopped paying its way, and repeat."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from playfit.arrays import Array
from playfit.estimation.discovery.logit import Entry, Logit, Sample
from playfit.models.terms.leanings import Amount, Ends, Focal, Lean
from playfit.models.terms.payoffs import Prospect

_TERM, _DETAIL = 5.0, 1.25
"""The log-likelihood that a term must gain, and what each detail adds to that: a rate, a record's options, and a gate,
which counts twice. Together they give chance about one run in twenty, among all that is tried."""
_READABLE = 0.0002
"""What each detail must also gain a choice, so that in large data the plainer of two like terms wins."""
_REBATE = 2.0
"""From the fifth term on, prices fall with the logarithm of the terms found, as in controlling false discoveries."""
_NOTABLE = 0.05
"""Another type doubles what there is to read, so it must add this share to what the terms gain."""
_ALIKE = 0.015
"""The share of what the terms gain that may be given up for terms that steer free play."""
_OPPOSED = 3.5
"""The z of the differences between people at which a term that the rule lacks is tried in types."""
_AT_A_TIME, _MOST_TRIED, _SHORT, _RESTARTS = 3, 9, 5, 3


class Types(NamedTuple):
    """A rule with each type's weights, the types' shares, and the loss of the choices that were not fitted."""

    entries: list[tuple[Entry, ...]]
    shares: Array
    held_out: float
    worth: float
    """The log-likelihood, less the prices of the terms and of further types."""


def search(sample: Sample, most: int) -> Logit:
    """It starts from the terms of `rl` and `sfp`. Two obscure terms may together pass for two plain ones, so a short
    rule is sought again, with the terms that have no rate taking their turn first, each time without the one
    that led before."""
    stored = sample.stored
    candidates = [Entry(k, gate, np.log(rate)) for gate in range(len(stored.gates)) for k, rate in stored.screened[0]]
    prices = np.array([_price(sample, each) for each in candidates])
    starts = [Entry(at, 0) for at, term in enumerate(stored.terms) if repr(term) in ("forgone", "obtained")]
    start = Logit(sample, tuple(starts), np.zeros(len(sample.constants))).fit()
    rule = _grown(start, candidates, prices, most)
    barred = np.array(list(map(sample.has_rate, candidates)))
    for _ in range(_RESTARTS * (1 < len(rule.entries) <= _SHORT)):
        plain = _grown(start, candidates, np.where(barred, np.inf, prices), most)
        first = next((each[:2] for each in plain.entries if not sample.has_rate(each)), None)
        barred |= [each[:2] == first for each in candidates]
        rule = max(_grown(plain, candidates, prices, most), rule, key=worth)
    return _steered(rule, candidates, np.where([_steers(sample, each) for each in candidates], prices, np.inf), most)


def _steers(sample: Sample, entry: Entry) -> bool:
    """Whether it is the same whatever has been played."""
    is_fixed = isinstance(sample.stored.terms[entry.term], Lean | Amount | Ends | Focal | Prospect)
    return is_fixed and not sample.stored.gated[entry.gate].aspects


def _steered(rule: Logit, candidates: list[Entry], prices: Array, most: int) -> Logit:
    """A leaning that follows the clock or the game adds little to a forecast, in which habit stands in for it, but it
    steers free play. So those that pay their price displace the weakest terms, while the rule forecasts alike."""
    least = rule.value - _ALIKE * (rule.value - rule.having().fit().value)
    for _ in range(most // 3):
        larger = _grown(rule, candidates, prices, most + 1)
        if len(larger.entries) <= most or (later := without_weakest(larger, True).fit()).value < least:
            return larger if len(larger.entries) <= most else rule
        rule = later
    return rule


def _grown(rule: Logit, candidates: list[Entry], prices: Array, most: int) -> Logit:
    """A rule grows only by a term that passes the clustered test too. Any other may take the place of a weaker one."""
    rule = _pruned(rule, most)
    for _ in range(3 * most):
        best: dict[int, Entry] = {}
        for at in np.argsort(prices - rule.statistics().ravel() / 2)[:500]:
            if prices[at] < np.inf and candidates[at][:2] not in [each[:2] for each in rule.entries]:
                best.setdefault(candidates[at].term, candidates[at])
        for first in range(0, min(_MOST_TRIED, len(best)), _AT_A_TIME):
            tried = (rule.having(*rule.entries, each).fit(2) for each in list(best.values())[first:][:_AT_A_TIME])
            larger = max(tried, key=worth).fit()
            price = _price(rule.sample, added := larger.entries[-1], 0.0) - _rebate(larger) + _rebate(rule)
            is_robust = rule.robust_statistic(added._replace(weight=0.0)) / 2 > price
            if worth(later := _pruned(larger, min(most, len(rule.entries) + is_robust))) > worth(rule) + 0.5:
                rule = later
                break
        else:
            break
    return rule


def worth(rule: Logit) -> float:
    """Its log-likelihood less the prices of its terms."""
    return rule.value - sum(_price(rule.sample, each) for each in rule.entries) + _rebate(rule)


def _rebate(rule: Logit) -> float:
    return _REBATE * math.lgamma(max(len(rule.entries) - 2, 1))


def without_weakest(rule: Logit, spares: bool = False) -> Logit:
    count = len(rule.weights)
    walds = (rule.weights**2 / np.diag(np.linalg.inv(rule.information[:count, :count])))[len(rule.leanings) :]
    spared = np.where([spares and _steers(rule.sample, each) for each in rule.entries], np.inf, 0)
    order = np.argsort(walds / 2 - [_price(rule.sample, each) for each in rule.entries] + spared)
    return max((rule.without(at) for at in order[:2]), key=worth).fit(1)


def differing(rule: Logit, person: Array) -> Array:
    """For each term, the z of the score test that its weight differs between people (Chesher 1984)."""
    own = slice(len(rule.leanings), len(rule.weights))
    excess = np.reshape(
        [np.bincount(person, g) ** 2 - np.bincount(person, g**2) for g in rule.gradients[own]], (-1, person.max() + 1)
    )
    return np.array(excess.sum(1) / np.sqrt((excess**2).sum(1) + 1e-300))


def with_types(rule: Logit, person: Array, most: int) -> Types:
    """As many types of person as BIC favours, fitted by EM. They begin as those whose gradients point alike."""
    sample, held = rule.sample, np.ones(len(rule.leanings), bool)
    value = -rule.losses @ sample.fitted
    found = Types([rule.entries], np.ones(1), rule.losses @ (1 - sample.fitted), worth(rule))
    own = slice(len(rule.leanings), len(rule.weights))
    for count in range(2, most + 1) if rule.entries else ():
        gradients, sizes = (
            np.array([np.bincount(person, g) for g in rule.gradients[own]]),
            np.bincount(person, sample.fitted),
        )
        leading = np.linalg.svd(np.linalg.solve(np.linalg.cholesky(rule.information[own, own]), gradients), False)[2][0]
        edges = np.quantile(leading[sizes > 0], np.arange(1, count) / count)
        posterior, types = (
            0.1 / count + 0.9 * (np.digitize(leading, edges) == np.arange(count)[:, None]),
            [rule] * count,
        )
        for _ in range(10):
            weighted = (replace(sample, fitted=np.float32(each[person]) * sample.fitted) for each in posterior)
            types = [Logit(s, t.entries, t.leanings).fit(1, held) for s, t in zip(weighted, types, strict=True)]
            shares = posterior[:, sizes > 0].mean(1) + 1e-9
            fitted, whole = (
                np.log(shares)[:, None] - [np.bincount(person, t.losses * w) for t in types] for w in (sample.fitted, 1)
            )
            posterior = softmax(fitted, axis=0).round(5)
        gain, price = logsumexp(fitted, axis=0).sum() - value, (len(rule.entries) + 1) * np.log(sizes.sum()) / 2
        if gain < max(price, _NOTABLE * (rule.value - rule.having().fit().value)):
            break
        held_out = (logsumexp(fitted, axis=0) - logsumexp(whole, axis=0)).sum()
        found = Types([each.entries for each in types], shares, held_out, found.worth + gain - price)
        value += gain
    return found


def with_opposed_types(rule: Logit, person: Array, most: int, most_terms: int) -> tuple[Logit, Types]:
    """`with_types`, perhaps of another rule. A term that some people favour and others avoid adds nothing while all
    are alike, and a record of habits stands in for it. So a short rule is also tried with the plain term that differs
    most between people, and then without whatever that has made idle."""
    found = rule, with_types(rule, person, most)
    if most == 1 or len(rule.entries) >= min(_SHORT + 1, most_terms):
        return found
    sample, empty = rule.sample, rule.having().fit()
    plain = [Entry(k, 0) for k in range(len(sample.stored.terms)) if (k, 0) not in [each[:2] for each in rule.entries]]
    differs = {each: differing(empty.having(each).fit(2), person)[0] for each in plain if not sample.has_rate(each)}
    if max(differs.values(), default=0) < _OPPOSED:
        return found

    def typed(each: Logit) -> tuple[Logit, Types]:
        fitted = each.fit(held=sample.is_pattern)
        return fitted, with_types(fitted, person, most)

    best = typed(rule.having(*rule.entries, max(differs, key=differs.__getitem__)))
    for at in reversed(range(len(rule.entries) * (len(best[1].shares) > 1))):
        best = max(best, typed(best[0].without(at)), key=lambda each: each[1].worth)
    return best if len(best[1].shares) > 1 and best[1].worth > found[1].worth else found


def _price(sample: Sample, entry: Entry, readable: float = _READABLE) -> float:
    details = sample.has_rate(entry) * (1 + bool(sample.stored.terms[entry.term].options))
    details += 2 * len(sample.stored.gated[entry.gate].options)
    return _TERM + details * (_DETAIL + readable * len(sample.fitted) * (not _steers(sample, entry)))


def _pruned(rule: Logit, most: int) -> Logit:
    while rule.entries and (worth(smaller := without_weakest(rule)) > worth(rule) or len(rule.entries) > most):
        rule = smaller.fit()
    return rule
