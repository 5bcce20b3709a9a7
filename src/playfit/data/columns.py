"""Which of a file's columns holds the subject, the round, the action and the rest."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import TypeAlias

import pandas as pd

from playfit.data.sources import otree, ztree
from playfit.data.sources.cells import plain
from playfit.data.sources.joining import FILE
from playfit.errors import InputError, listing, option, unknown

Columns: TypeAlias = Mapping[str, str | None]
"""The file's column for each of `USUAL`, a parameter or a chance draw. An empty name says that there is none."""

USUAL: dict[str, tuple[str, ...]] = {
    "session": (f"session.code {ztree.SESSION}", "session_id session_code session_number", FILE),
    "subject": (
        otree.PERSON,
        "subject_id subj_id subj sub sid participant participant_id participant_code",
        "player id",
    ),
    "match": ("supergame sgame match_number", ztree.TREATMENT),
    "round": (otree.ROUND, "period round_number trial", "t"),
    "group": ("group.id_in_subsession", "group_id gid group_number pair pair_id"),
    "role": (),
    "action": ("choice decision",),
    "realised": ("realized realised_action realized_action",),
    "other_action": ("other_choice opponent_action opponent_choice partner_action partner_choice",),
    "payoff": ("profit",),
    "timed_out": ("timeout timeout_happened",),
}
"""The names that stand for each column when its own is absent, from the surest to the least sure."""

REQUIRED = ("subject", "round", "action")

SEAT = "id_in_group"
"""oTree's number for a place in the group, which stands for the role where there is no column of roles."""

POSITIONS = ("position", SEAT, "member", "node")
"""The usual names for a person's place in the group."""

NEAR_MISS = 0.75
"""The likeness, from 0 to 1, at which a column's name is taken for a misspelt parameter."""

_OF_THE_ROUND = ("", "player.", "group.", "subsession.")
_OF_ANY = (*_OF_THE_ROUND, "session.config.", "participant.", "session.")


class NoColumn(InputError):
    """No column has a meaning that is needed, as happens to a file in another layout."""


def no_such_column(key: str, name: str, names: Sequence[str]) -> InputError:
    if re.search(r"[-/*=<>(]| if ", name) and any(each in name for each in names):
        return InputError(f"unknown column {name!r}. To work it out, give {option('derive', f'{key}={name}')} instead.")
    return NoColumn(unknown("column", name, names))


def target_column(stage: str, position: int) -> str:
    """The column that is made for a decision about the member at a position."""
    return f"({stage} {position})"


def find_columns(
    frame: pd.DataFrame, of_game: Collection[str], given: Columns, if_given: Collection[str] = ()
) -> dict[str, str]:
    """The column for each meaning that the table has.

    `of_game` names the game's parameters and chance draws, and `if_given` further meanings that are not looked for.
    """
    names = list(frame.columns)
    found = {}
    for key, name in given.items():
        if key not in (known := [*USUAL, *of_game, *if_given]):
            raise unknown("name in `columns=`", key, known)
        if name:
            if not (column := _named(name, names, _OF_ANY, key)):
                raise no_such_column(key, name, names)
            found[key] = column
    unmapped = [name for name in names if name not in found.values()]
    for key in (key for key in of_game if key not in given):
        if column := _named(key, [name for name in unmapped if name == key or name not in of_game], _OF_ANY, key):
            found[key] = column
    taken = {name for key, name in found.items() if key != "session"}  # a group's number can serve as its session
    free = [name for name in names if name not in taken and frame[name].count()]
    for key in (key for key in USUAL if key not in given):
        if column := usual_column(key, free):
            found[key] = column
    if "timed_out" not in given and "timed_out" not in found:
        found |= _page_timeouts(frame)
    if lacking := [key for key in REQUIRED if key not in found]:
        template = {key: name or None for key, name in given.items()} | dict.fromkeys(lacking, "COLUMN")
        in_tree = "action" in lacking and "stage" in of_game
        names = [name for name in names if not name.startswith(("(", "{"))]  # those are made in reading
        in_order = lacking == ["round"] and "stage" not in of_game
        raise NoColumn(
            f"found no column for the {' or the '.join(lacking)}. The columns are: {listing(names, 80)}."
            f" Put the right one for each COLUMN in: {option('columns', template)}"
            + (
                ". If each decision has its own, join them, as in `columns={'action': 'first+second'}`"
                if in_tree
                else ""
            )
            + (". If each person's rows are their rounds in order, give `columns={'round': None}`" if in_order else "")
            + (". `derive=` works one out from others" if "action" in lacking else "")
        )
    return found


def refuse_near_misses(frame: pd.DataFrame, parameters: Collection[str], found: Columns, given: Columns) -> None:
    """Stop at an unused column whose name is nearly that of a parameter which has no column."""
    known = {*found.values(), *USUAL, "condition"}
    spare = {
        plain(name.removeprefix(prefix)): name
        for name in frame.columns
        for prefix in _OF_ANY
        if name not in known and name.startswith(prefix)
    }
    for key in (key for key in parameters if key not in found and key not in given):
        for close in get_close_matches(plain(key), spare, n=1, cutoff=NEAR_MISS):
            raise InputError(
                f"the column {spare[close]!r} names no parameter but looks like {key!r}. If it holds {key}, add"
                f" {option('columns', {key: spare[close]})}. If it is unrelated, add {option('columns', {key: None})}"
            )


def evident_columns(frame: pd.DataFrame) -> dict[str, str]:
    """The column for each meaning that the names alone make plain, where there is no game to read them against."""
    found = {}
    for key in USUAL:
        with suppress(InputError):  # several columns could be it
            found[key] = usual_column(key, list(frame.columns))
    return {key: name for key, name in found.items() if name}


def column_called(name: str, names: Sequence[str]) -> str | None:
    """The column that a user means by a name, which may lack oTree's prefix."""
    return _named(name, names, _OF_ANY, name)


def timeout_pages(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if name.startswith(otree.TIMEOUT)]


def _named(name: str, names: Sequence[str], prefixes: Sequence[str], key: str) -> str | None:
    """The column so named: exactly if there is one, else whatever its case and spacing, or behind oTree's prefixes."""
    spelt = list(map(plain, names))
    for prefix in prefixes:
        if prefix + name in names:
            return prefix + name
        if plain(prefix + name) in spelt and "{" not in name:
            alike = [each for each in names if plain(each) == plain(prefix + name)]
            return _only(alike, key)
    return None


def usual_column(key: str, names: Sequence[str]) -> str | None:
    tiers = [([key], ("",))] + [(tier.split(), _OF_THE_ROUND) for tier in USUAL[key]]
    own_field = 2 if key in ("session", "subject", "round", "group") else 1
    tiers.insert(own_field, ([key], _OF_THE_ROUND))
    for usual, prefixes in tiers:
        if hits := [column for name in usual if (column := _named(name, names, prefixes, key))]:
            return _only(list(dict.fromkeys(hits)), key)
    return None


def _only(hits: list[str], key: str) -> str:
    if len(hits) > 1:
        example = option("columns", {key: hits[0]})
        raise InputError(f"any of {listing(hits)} could be the {key}. Say which, as in {example}")
    return hits[0]


def _page_timeouts(frame: pd.DataFrame) -> dict[str, str]:
    """PageTimes' column for the choice. A timeout on another page, such as the results, must not void a choice."""
    pages = timeout_pages(frame)
    if len(pages) > 1 and frame[pages].any(axis=None):
        raise InputError(
            f"some pages timed out, and the app has several: {listing(pages)}. Name the one on which people chose, as"
            f" in {option('columns', {'timed_out': pages[0]})}"
        )
    return {"timed_out": pages[0]} if pages else {}
