"""Names that stand for several columns, such as choice{round}."""

import re
from collections import defaultdict
from collections.abc import Iterable

from playfit.errors import InputError

PLACEHOLDER = re.compile(r"\{(match|round|player|target)\}")

Family = dict[int | str, str]
"""Columns by what their names have in place of a placeholder: a number, or else a word."""

_GAP = r"[\s_.\[\]()-]*"


def matcher(pattern: str) -> re.Pattern[str]:
    """As for any name, case and punctuation are ignored, and oTree's prefix may be left out."""
    parts = PLACEHOLDER.split(pattern)
    parts[::2] = (_GAP.join(map(re.escape, re.split(_GAP[:-1] + "+", text))) for text in parts[::2])
    for place, name in list(enumerate(parts))[1::2]:
        words = r"|[^\W_][\w-]*?" * (name in ("player", "target"))
        parts[place] = rf"(?P<{name}>\d+(?!\d)|\{{{name}\}}{words})"
    try:
        return re.compile(r"(?:(?:player|group|subsession)\.)?" + _GAP.join([*parts, ""]), re.IGNORECASE)
    except re.error:
        raise InputError(f"{pattern} has a placeholder twice. Give each once.") from None


def matching(pattern: str, axis: str, names: Iterable[str]) -> dict[str, Family]:
    """The columns that fit a pattern, by the number for `axis`. There is a family for each value of its other
    placeholders. Words count only if no name has a number there."""
    fits = [found for found in map(matcher(pattern).fullmatch, names) if found and found[axis][0] != "{"]
    families: dict[str, Family] = defaultdict(dict)
    for found in [each for each in fits if each[axis].isdecimal()] or fits:
        name = PLACEHOLDER.sub(lambda other: other[0] if other[1] == axis else found[other[1]], pattern)  # noqa: B023
        if (first := families[name].setdefault(_key(found[axis]), found[0])) != found[0]:
            raise InputError(f"both {first} and {found[0]} fit {pattern}, for the same {axis}. Rename one of them.")
    return families


def families_in(names: Iterable[str], axis: str, words: Iterable[object] = ()) -> dict[str, Family]:
    """The sets of columns whose names differ only in one number or in one of the `words`, by their pattern."""
    varying = re.compile("|".join([r"\d+", *(re.escape(each) for each in words if isinstance(each, str))]), re.I)
    families: dict[str, Family] = defaultdict(dict)
    for name in names:
        for found in varying.finditer(name):
            families[f"{name[: found.start()]}{{{axis}}}{name[found.end() :]}"][_key(found[0])] = name
    return {pattern: family for pattern, family in families.items() if len(family) > 1}


def _key(text: str) -> int | str:
    return int(text) if text.isdecimal() and len(text) < 16 else text.casefold()
