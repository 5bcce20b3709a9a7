"""The error that bad input raises, and the wording that its messages share.

Errors and notes name an option as Python spells it, between backticks and with its equals sign: `from_round=3`, or
`from_round=` without a value. The command line shows those as flags, through `shell.as_flags`.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Input that playfit cannot use. The message names the place and the remedy.

    Examples
    --------
    >>> try:
    ...     playfit.load_game("stag_hunt")
    ... except playfit.InputError as error:
    ...     print("Did you mean 'stag-hunt'" in str(error))
    True
    """


class NotApplicable(InputError):
    """A sound model or method that cannot be used on this game or these data.

    Examples
    --------
    >>> try:
    ...     playfit.predict("stag-hunt", "sfp", protocol={"feedback": "obtained"})
    ... except playfit.NotApplicable as error:
    ...     print("sfp needs" in str(error))
    True
    """


class NotConverged(RuntimeError):
    """A search that ended without finding an optimum. It has no estimates to give.

    Examples
    --------
    It is no `InputError`, so catch it by its own name.

    >>> issubclass(playfit.NotConverged, playfit.InputError)
    False
    """


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def option(name: str, value: object = ...) -> str:
    """How a message names an option whose name or value is known only at run time, such as a user's column.

    `value` is made of plain Python texts, numbers, lists and dicts.
    """
    return f"`{name}=" + ("" if value is ... else repr(value).replace("`", r"\x60")) + "`"


def listing(items: Iterable[object], most: int = 25) -> str:
    """Join items with commas, counting those past the first `most`."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest correction."""
    names = list(known)
    folded = {each.casefold(): each for each in names}
    close = get_close_matches(str(name).casefold(), folded, n=1)
    hint = f" Did you mean {folded[close[0]]!r}?" if close else ""
    options = f"Choose from: {listing(names)}." if names else "There are none here, so leave it out."
    return InputError(f"unknown {kind} {name!r}.{hint} {options}")
