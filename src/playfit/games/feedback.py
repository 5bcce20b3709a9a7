"""The kinds of feedback. A new one takes a row of `KINDS`, and a method of that name on the `Outcome` that gives it."""

from collections.abc import Collection
from typing import Literal, NamedTuple

FeedbackLevel = Literal["obtained", "forgone", "full"]
FEEDBACK: dict[FeedbackLevel, str] = {
    "obtained": "own payoffs",
    "forgone": "forgone payoffs",
    "full": "the payoff rule and the others' actions",
}
"""What each level adds to the one before it."""


class Kind(NamedTuple):
    """The `axes` come before that of people. By `term` it is a dict of arrays, and by `role` a tuple of them."""

    level: FeedbackLevel
    axes: tuple[Literal["term", "role", "other", "cell", "action"], ...]
    on_request: bool = False
    """Whether it is worked out only for a model that reads it."""
    one_choice_only: bool = False
    """Whether it is defined only where everyone makes one choice a round."""

    @property
    def tells_of_members(self) -> bool:
        """Whether it takes more than a total of the others' actions."""
        return self.axes[:1] in (("role",), ("other",))


KINDS = {
    "shown": Kind("obtained", ("term",)),
    "forgone": Kind("forgone", ("cell", "action")),
    "expected": Kind("full", ("cell", "action")),
    "others": Kind("full", ("role", "cell", "action")),
    "others_payoffs": Kind("full", ("other",), on_request=True),
    "others_forgone": Kind("full", ("other", "cell", "action"), on_request=True, one_choice_only=True),
}


def includes(level: FeedbackLevel, lower: FeedbackLevel) -> bool:
    return list(FEEDBACK).index(lower) <= list(FEEDBACK).index(level)


def kinds_at(level: FeedbackLevel, among: Collection[str], on_request: bool | None = None) -> list[str]:
    """The kinds that a level gives: all, or only those that are or are not `on_request`."""
    given = (name for name, kind in KINDS.items() if name in among and includes(level, kind.level))
    return [name for name in given if on_request in (None, KINDS[name].on_request)]
