"""The kinds of note that a result carries, and which of them are printed with it.

A note is a text. A plain one tells of something that was assumed or done on the user's behalf, and is printed while
there is room. It names options as an error does.
"""

from collections.abc import Iterable

MOST_PRINTED = 3


class Caution(str):
    """A note that changes how a number must be read. It is always printed, and before the table."""


class Detail(str):
    """A note that explains a column or a method, or says that all is as usual. It is shown only on request."""


KINDS: dict[str, type[str]] = {"caution": Caution, "note": str, "detail": Detail}
"""By name, the weightiest first."""


def kind_of(note: object) -> str:
    return next((name for name, kind in KINDS.items() if type(note) is kind), "note")


def ranked(notes: Iterable[str]) -> list[str]:
    """The notes by kind, and within a kind in their own order."""
    return sorted(notes, key=lambda note: list(KINDS).index(kind_of(note)))


def foremost(notes: Iterable[str]) -> list[str]:
    """Those to print: every caution, and then plain notes up to `MOST_PRINTED` in all."""
    printable = [note for note in ranked(notes) if not isinstance(note, Detail)]
    return [note for place, note in enumerate(printable) if place < MOST_PRINTED or isinstance(note, Caution)]


def reworded(note: object, text: str) -> str:
    """The text as a note of the same kind."""
    return KINDS[kind_of(note)](text)
