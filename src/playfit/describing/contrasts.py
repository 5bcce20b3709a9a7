"""A contrast between conditions, and its test on independent units. `power` plans the test that `describe` runs."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from scipy import stats

from playfit.arrays import Array
from playfit.describing.treatments import MOST_TREATMENTS
from playfit.errors import InputError, listing, unknown
from playfit.games.formulas.formula import Formula

Test = Literal["t", "mann-whitney"]
Arm = tuple[str, ...]
"""The conditions that some units play, in their order."""


class Tested(NamedTuple):
    estimate: Array
    std_error: Array
    degrees: Array
    p_value: Array


@dataclass(frozen=True)
class Contrast:
    """A combination of the conditions' means, with `weights` that sum to 0, and the two-sided test that it is 0."""

    text: str
    weights: Mapping[str, float]
    test: Test

    @classmethod
    def among(cls, names: Sequence[str], texts: str | Sequence[str] | None, test: Test | None) -> list["Contrast"]:
        """Those given, or else each condition against the first."""
        if test not in (None, *get_args(Test)):
            raise unknown("test", test, get_args(Test))
        if not 2 <= len(names) <= MOST_TREATMENTS:
            raise InputError(f"a test takes from two conditions to {MOST_TREATMENTS}. Give `versus=` or `conditions=`.")
        first, *others = (name if name.isidentifier() else f'"{name}"' for name in names)
        texts = [texts] if isinstance(texts, str) else texts or [f"{name} - {first}" for name in others]
        return [cls(text, _weights(text, names), test or "t") for text in dict.fromkeys(texts)]

    def values(self, means: Mapping[Arm, Array]) -> dict[Arm, Array]:
        """From each arm's means [condition, unit], what its units add to the contrast. Other arms are left out."""
        share = {name: weight / max(sum(name in arm for arm in means), 1) for name, weight in self.weights.items()}
        weights = {arm: np.array([share.get(name, 0.0) for name in arm]) for arm in means}
        values = {arm: own @ means[arm] for arm, own in weights.items() if own.any()}
        if self.test == "mann-whitney" and len(values) != 2:
            raise InputError("a rank test compares two conditions, or their two orders. Leave out `test=`.")
        return values

    def tested(self, arms: Sequence[Array]) -> Tested:
        """From the `values` as [unit, ...]. It is Student's t where sizes and weights are equal, and otherwise Welch's.

        With an arm for each order of play, an effect of the order is no part of the error.
        """
        parts = [np.maximum(each.var(0, ddof=1) / len(each), 1e-18) for each in arms]
        estimate, variance = np.sum([each.mean(0) for each in arms], axis=0), np.sum(parts, axis=0)
        if len(set(map(len, arms))) == len(set(map(abs, self.weights.values()))) == 1:
            degrees = np.full_like(variance, len(arms) * (len(arms[0]) - 1))
        else:
            degrees = variance**2 / sum(part**2 / (len(each) - 1) for part, each in zip(parts, arms, strict=True))
        if self.test == "mann-whitney":
            p_value = stats.mannwhitneyu(arms[0].round(9), -arms[1].round(9), axis=0).pvalue
        else:
            p_value = 2 * stats.t.sf(abs(estimate) / np.sqrt(variance), degrees)
        return Tested(estimate, np.sqrt(variance), degrees, np.asarray(p_value))


def _weights(text: str, names: Sequence[str]) -> dict[str, float]:
    """A name may stand in double quotes. It need not be one that a formula could hold, so each gets a stand-in."""
    spellings = {each: f"_{place}" for place, name in enumerate(names) for each in (name, f'"{name}"')}
    pattern = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    plain = re.sub(rf"(?<![\w.])(?:{pattern})(?![\w.])", lambda found: spellings[found[0]], text)
    stand_ins = [spellings[name] for name in names]
    points = np.column_stack([np.eye(len(names)), np.random.default_rng(0).normal(size=(len(names), 8))])
    try:
        found = Formula.parse(plain, stand_ins)(dict(zip(stand_ins, points, strict=True))) * np.ones(points.shape[1])
    except InputError:
        found = np.zeros(points.shape[1])
    weights = found[: len(names)]
    if not (weights.any() and np.allclose(weights @ points, found) and np.isclose(weights.sum(), 0)):
        raise InputError(
            f"the contrast {text!r} must add and subtract conditions with weights that sum to 0, as in"
            f" '(a - b) - (c - d)' or '0.5 * (a + b) - c'. The conditions are: {listing(names)}."
        )
    return {name: float(weight) for name, weight in zip(names, weights.round(12), strict=True) if weight}


def complete_orders(values: pd.Series, orders: pd.Series) -> pd.Series:
    """Each unit's order of the conditions in which it has `values`.

    A unit that played only some of the conditions that more units played together dropped out, and is left out.
    """
    orders = pd.Series({unit: tuple(c for c in order if (unit, c) in values.index) for unit, order in orders.items()})
    counts = Counter(map(frozenset, orders))
    return orders[
        [not any(set(own) < each and n > counts[frozenset(own)] for each, n in counts.items()) for own in orders]
    ]


def contrast_tests(contrasts: Sequence[Contrast], values: pd.Series, orders: pd.Series) -> pd.DataFrame:
    """The tests of data, from the `values` by unit and condition and the units' `complete_orders`.

    Orders are told apart if each has two units. With several contrasts, p-values have Bonferroni's correction.
    """
    if orders.value_counts().min() < 2:
        orders = orders.map(lambda order: tuple(sorted(order)))
    table, rows = values.unstack(), []
    means = {
        arm: table.loc[orders.index[orders == arm], list(arm)].to_numpy().T for arm in filter(None, orders.unique())
    }
    for each in contrasts:
        arms = each.values(means)
        if each.weights.keys() - set(table) or min(map(len, arms.values())) < 2:
            raise InputError(f"{each.text} takes two independent units in each condition, or in each set of them.")
        units = " + ".join(str(len(own)) for own in arms.values())
        rows.append((f"{each.text} = 0", each.test, units, *map(float, each.tested(list(arms.values())))))
    tests = pd.DataFrame(rows, columns=["hypothesis", "test", "units", *Tested._fields])
    return tests.assign(p_value=(tests["p_value"] * len(tests)).clip(upper=1))
