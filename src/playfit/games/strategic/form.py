"""A game as agents who each make one choice: one agent for everything that someone may know when they decide.

Arrays end in an axis of people, which has length 1 where all share them, and everything runs on NumPy and on JAX alike.
Strategies are logarithms of probabilities, so that what a person believes after an unlikely move stays defined.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from playfit.arrays import AnyArray, Array, Namespace, held, sum_by

NEVER = -1e3
"""The logarithm that stands for a choice which is never made. Beliefs then follow the fewest such choices."""

Strategies: TypeAlias = Sequence[AnyArray]
"""For each mover, log-probabilities [set, action, person]."""

Utility: TypeAlias = Callable[[AnyArray, AnyArray, AnyArray], AnyArray]
"""What an outcome is worth, from one's payoff [..., person], the others' [other, ...], and the term `kindness`."""


def money(own: AnyArray, others: AnyArray, kindness: AnyArray) -> AnyArray:
    return own


class Mover(NamedTuple):
    """One decision of the person in a seat, who may stand for the whole role. `stage` counts the role's own."""

    role: int
    seat: int
    stage: int
    target: int = 0
    plans: int = 1
    """How many of the role's decisions it stands for, under the strategy method."""


@dataclass(frozen=True, eq=False)
class StrategicForm(ABC):
    """The `movers` are in order of play, and each list has an entry for each of them."""

    movers: tuple[Mover, ...]
    known: Sequence[AnyArray]
    """[fact, set, person]: what is known at each information set. The first fact is the seat."""
    open: Sequence[AnyArray]
    """[set, action, person]: 1 for the actions that are open there."""
    guessing: int
    """How many of the first movers must guess at what others do before or beside them. The rest see it all."""
    facts: Sequence[Sequence[str]]
    """The names of what is `known`."""

    @abstractmethod
    def worth(self, mover: int, utility: Utility, xp: Namespace) -> Any:
        """The utilities of a mover's outcomes, as `action_values` takes them."""

    @abstractmethod
    def action_values(self, mover: int, worth: Any, others: Strategies, own: Strategies, xp: Namespace) -> AnyArray:
        """[set, action, person]: the utility to expect, given that the set is reached, if the other people play as
        `others` and the person's own later moves as `own`."""

    def slopes(self, mover: int, worth: Any, logs: Strategies, changes: Strategies) -> Array:
        """For solvers, [set, action, direction]: how the values move with some `changes` in the strategies of those who
        guess. These have that shape too, or one row for all the sets of a mover who `is_pooled`."""
        raise NotImplementedError

    def reach(self, mover: int, logs: Strategies) -> Array:
        """For solvers, [set]: the probability that play comes to it."""
        raise NotImplementedError

    def is_pooled(self, mover: int) -> bool:
        """Whether only the mean of the mover's strategy over their sets matters to anyone, as with private values."""
        return False

    def evenly(self, xp: Namespace = np) -> list[AnyArray]:
        return [self.logit(mover, 0 * each, xp) for mover, each in enumerate(self.open)]

    def logit(self, mover: int, scores: AnyArray, xp: Namespace = np) -> AnyArray:
        """The strategy that takes open actions in proportion to exp(scores)."""
        is_open = self.open[mover] > 0
        scores = xp.where(is_open, scores, -1e30)
        scores = xp.where(is_open, scores - held(scores.max(1, keepdims=True)), NEVER)
        return scores - xp.log(xp.maximum(xp.exp(scores).sum(1, keepdims=True), 1e-30))

    def best(self, mover: int, values: AnyArray, slack: AnyArray, xp: Namespace = np) -> AnyArray:
        """The strategy that takes the best actions evenly. Values that differ by at most `slack` tie."""
        top = xp.where(self.open[mover] > 0, values, -np.inf).max(1, keepdims=True)
        return self.logit(mover, xp.where(values >= top - slack, 0 * slack, NEVER), xp)

    def best_replies(
        self, worth: Sequence[Any], others: Strategies, slack: AnyArray, xp: Namespace = np
    ) -> tuple[list[AnyArray], list[AnyArray]]:
        """Everyone's `best` reply to `others`, planned from their own last move back; and their actions' values."""
        own, values = list(others), list(others)
        for mover in reversed(range(len(own))):
            values[mover] = self.action_values(mover, worth[mover], others, own, xp)
            own[mover] = self.best(mover, values[mover], slack, xp)
        return own, values

    def by_induction(
        self, worth: Sequence[Any], start: Strategies, choose: Callable[[int, AnyArray], AnyArray], xp: Namespace = np
    ) -> list[AnyArray]:
        """The strategies with those of all who need not guess found by backward induction."""
        logs = list(start)
        for mover in reversed(range(self.guessing, len(logs))):
            logs[mover] = choose(mover, self.action_values(mover, worth[mover], logs, logs, xp))
        return logs

    @property
    def size(self) -> int:
        """How many numbers it holds."""
        return sum(each.size for each in self.arrays().values())

    def arrays(self) -> dict[str, Array]:
        """All that depends on the game's parameters, without the axis of people, for a model's `prepare` to return."""
        found = {f"{type(self).__name__}/guessing/": np.zeros(self.guessing + 1)}  # a shape, which JAX knows
        for name in {each.name for each in fields(self)} - {"guessing", "facts", "movers"}:
            found |= {f"{type(self).__name__}/{name}/{at}": each[..., 0] for at, each in enumerate(getattr(self, name))}
        return found

    @classmethod
    def from_arrays(cls, arrays: Any, movers: tuple[Mover, ...]) -> Self | None:
        """The form whose `arrays` these are, if it is of this class. They have an axis of people again."""
        if (marks := arrays.get(f"{cls.__name__}/guessing/")) is None:
            return None
        lists: dict[str, Any] = {each.name: [] for each in fields(cls)}
        for name, found in lists.items():
            while (each := arrays.get(f"{cls.__name__}/{name}/{len(found)}")) is not None:
                found.append(each)
        lists.update(movers=movers, guessing=len(marks) - 1)
        return cls(**lists)


def collect(values: AnyArray, index: AnyArray, count: int, xp: Namespace, highest: bool = False) -> AnyArray:
    """For each number below `count`, the sum or the `highest` of the values along the first axis whose `index` it is.

    The two have the same number of axes, and are broadcast together.
    """
    shape = np.broadcast_shapes(values.shape, index.shape)
    varying = 1 + max((axis for axis, size in enumerate(index.shape) if size > 1), default=0)
    places = np.arange(math.prod(shape[1:varying]), dtype=np.int32).reshape(shape[1:varying])
    flat = xp.broadcast_to(whole(index).reshape(index.shape[:varying]) * places.size + places, shape[:varying]).ravel()
    rows = xp.broadcast_to(values, shape).reshape(len(flat), *[-1] * (math.prod(shape[varying:]) > 1))
    if xp is np and rows.ndim > 1 and not highest:
        import scipy  # here, so that reading a game does not load it

        marks = scipy.sparse.csc_array(
            (np.ones(len(flat)), flat, np.arange(len(flat) + 1)), (count * places.size, len(flat))
        )
        return (marks @ rows).reshape(count, *shape[1:])
    if not highest:
        return sum_by(rows, flat, count * places.size, xp).reshape(count, *shape[1:])
    found = xp.full((count * places.size, *rows.shape[1:]), -np.inf, rows.dtype)
    if xp is np:
        np.maximum.at(found, flat, rows)
    return (found if xp is np else found.at[flat].max(rows)).reshape(count, *shape[1:])


def take(table: AnyArray, index: AnyArray, xp: Namespace) -> AnyArray:
    """The entries along the first axis at an `index`, whose other axes are broadcast against the table's."""
    if index.size == len(index):
        return table[whole(index).ravel()]
    return xp.take_along_axis(table, whole(index), axis=0)


def whole(index: AnyArray) -> AnyArray:
    """An index as integers. A model is given every array as floats."""
    return index if index.dtype.kind == "i" else index.astype(np.int32)
