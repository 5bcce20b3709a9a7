"""How the text of an option becomes the value that the library takes. Each function is given the flag, for errors."""

from collections.abc import Callable

from playfit.errors import InputError

_MOST_VALUES = 10_000


def assignments(entries: list[str], flag: str, blank: bool = False) -> dict[str, str]:
    """The NAME=VALUE entries of a repeatable option. One entry may hold several, between commas.

    With `blank`, a name may have nothing after its equals sign.
    """
    values: dict[str, str] = {}
    for entry in entries:
        for part in entry.split(",") if entry.count("=") > 1 else [entry]:
            name, equals, value = (piece.strip() for piece in part.partition("="))
            if not (name and equals and (value or blank)) or name in values:
                raise InputError(f"{flag} {entry}: write NAME=VALUE, once for each name.")
            values[name] = value
    return values


def named_numbers(entries: list[str], flag: str) -> dict[str, float]:
    return {name: _number(text, f"{flag} {name}") for name, text in assignments(entries, flag).items()}


def names(entries: list[str], flag: str) -> list[str]:
    """Names between commas. A comma in brackets, as in lam[a, b], is part of its name."""
    found: list[str] = []
    for piece in ",".join(entries).split(","):
        if found and found[-1].count("[") > found[-1].count("]"):
            piece = f"{found.pop()},{piece}"
        found.append(piece)
    return [name.strip() for name in found]


def numbers(text: str, flag: str, kind: Callable[[str], float] = float) -> list[float]:
    return [_number(each, flag, kind) for each in text.split(",")]


def fraction(text: str, flag: str) -> tuple[float, float]:
    above, _, below = text.partition("/")
    return _number(above, flag, int), _number(below, flag, int)


def seed(value: int, flag: str) -> int:
    if value < 0:
        raise InputError(f"{flag} {value}: give a whole number from 0.")
    return value


def one_or_several(entries: list[str], flag: str) -> str | list[str]:
    return entries[0] if len(entries) == 1 else entries


def ranges(entries: list[str], flag: str) -> dict[str, list[float]]:
    return {name: numbers(text.replace(":", ","), flag) for name, text in assignments(entries, flag).items()}


def grid(entries: list[str], flag: str) -> dict[str, list[float]]:
    return {name: _axis(text, f"{flag} {name}") for name, text in assignments(entries, flag).items()}


def _axis(text: str, flag: str) -> list[float]:
    """LOW:HIGH:COUNT as evenly spaced values, or values between commas."""
    if ":" not in text:
        return numbers(text, flag)
    match [_number(each, flag) for each in text.split(":")]:
        case [low, high, count] if low < high and 2 <= count <= _MOST_VALUES and count % 1 == 0:
            return [round(low + (high - low) * step / (count - 1), 12) for step in range(int(count))]
    raise InputError(f"{flag}={text}: write LOW:HIGH:COUNT, as in 0:8:17, with 2 to {_MOST_VALUES:,} values.")


def _number(text: str, flag: str, kind: Callable[[str], float] = float) -> float:
    try:
        return kind(text)
    except ValueError:
        raise InputError(
            f"{flag}: {text!r} is not a {'whole ' * (kind is int)}number. See --help for its form."
        ) from None
