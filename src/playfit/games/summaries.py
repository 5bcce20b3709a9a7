"""The statistics that sum up a decision: each action's rate, or for many amounts their mean and distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace, pick

MOST_RATES = 21
"""More amounts than this are counted in `BINS`."""
BINS = 10


@dataclass(frozen=True)
class Summary:
    """Of the decision with these `actions`. A role's first is called `action`, and a later one by its own `name`."""

    actions: Sequence[str]
    name: str = "action"

    @cached_property
    def amounts(self) -> Array | None:
        return amounts_of(self.actions)

    @cached_property
    def bins(self) -> Array:
        """Each action's bin. The last bin takes any odd one, so that 0 to 100 has the bins 0 to 9, ..., 90 to 100."""
        count = len(self.actions)
        if self.amounts is None or count <= MOST_RATES:
            return np.arange(count, dtype=np.int32)
        return np.minimum(self.amounts.argsort().argsort() * BINS // (count - 1), BINS - 1).astype(np.int32)

    @property
    def names(self) -> list[str]:
        labels = list(self.actions)
        if self.amounts is not None and len(labels) > MOST_RATES:
            order = self.amounts.argsort()
            ends = (order[self.bins[order] == each][[0, -1]] for each in range(BINS))
            labels = [f"{self.actions[low]}_to_{self.actions[high]}" for low, high in ends]
        rates = [f"rate_{label}" + f" at {self.name}" * (self.name != "action") for label in labels]
        return rates + [f"mean_{self.name}"] * (self.amounts is not None)

    def of(self, action: AnyArray, xp: Namespace) -> list[AnyArray]:
        """For actions by index: marks of their bins, and then any amount, each as [statistic, ...]."""
        count = int(self.bins.max()) + 1
        binned = action if count == len(self.actions) else pick(self.bins, action, xp)
        marks = binned == np.arange(count, dtype=np.int32).reshape(-1, *[1] * action.ndim)
        if self.amounts is None:
            return [marks]
        is_run = (np.diff(self.amounts) == 1).all()
        return [marks, (action.astype(float) + self.amounts[0] if is_run else pick(self.amounts, action, xp))[None]]

    def means(self, probabilities: Array) -> dict[str, float]:
        """The statistics of someone who plays these probabilities."""
        mean = [] if self.amounts is None else [float(probabilities @ self.amounts)]
        return dict(zip(self.names, [*np.bincount(self.bins, probabilities), *mean], strict=True))


def amounts_of(labels: Sequence[str]) -> Array | None:
    """The labels as numbers, if there are three or more and all are numbers."""
    numbers = numbers_of(labels)
    return np.array(numbers) if numbers and len(numbers) > 2 else None


def numbers_of(labels: Sequence[str]) -> list[float] | None:
    """The labels as numbers, if they all are."""
    numeric = all(label.lstrip("+-").replace(".", "", 1).isdecimal() for label in labels)
    return [float(label) for label in labels] if numeric else None
