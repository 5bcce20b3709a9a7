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
KINDNESS = "kindness"
"""The term by which a game file says how kind the other has been to a person: above 0 if kind, below 0 if unkind."""


class Kind(NamedTuple):
    """The `axes` come before that of people. By `term` it is a dict of arrays, and by `role` a tuple of them."""

    level: FeedbackLevel
    axes: tuple[Literal["term", "role", "other", "case", "cell", "action", "whose", "stage", "amount"], ...]
    on_request: bool = False
    """Whether it is worked out only for a model that reads it."""
    only_with: str | None = None
    """What a game must have for it: terms that are `shown`, forgone payoffs that are means of `cases`, a term, or
    `stages` that are not one choice each."""

    @property
    def tells_of_members(self) -> bool:
        """Whether it takes more than a total of the others' actions."""
        return self.axes[:1] in (("role",), ("other",), ("whose",))


KINDS = {
    "shown": Kind("obtained", ("term",), only_with="shown"),
    "forgone": Kind("forgone", ("cell", "action")),
    "expected": Kind("full", ("cell", "action")),
    "others": Kind("full", ("role", "cell", "action")),
    "play": Kind("full", ("whose", "stage", "amount"), True, "stages"),
    "others_payoffs": Kind("full", ("other",), on_request=True),
    "others_forgone": Kind("full", ("other", "cell", "action"), on_request=True),
    "others_share": Kind("full", (), on_request=True),
    "odds": Kind("forgone", ("case", "cell", "action"), True, "cases"),
    "prospects": Kind("forgone", ("case", "cell", "action"), True, "cases"),
    "others_prospects": Kind("full", ("other", "case", "cell", "action"), True, "cases"),
    "kindness": Kind("full", (), True, KINDNESS),
    "kindness_forgone": Kind("full", ("cell", "action"), True, KINDNESS),
}


def includes(level: FeedbackLevel, lower: FeedbackLevel) -> bool:
    return list(FEEDBACK).index(lower) <= list(FEEDBACK).index(level)


def kinds_at(level: FeedbackLevel, among: Collection[str], on_request: bool | None = None) -> list[str]:
    """The kinds that a level gives: all, or only those that are or are not `on_request`."""
    given = (name for name, kind in KINDS.items() if name in among and includes(level, kind.level))
    return [name for name in given if on_request in (None, KINDS[name].on_request)]
