"""Columns made into rows: one for each match, round or player, or for each decision in a tree."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from playfit import limits
from playfit.data.columns import SEAT
from playfit.data.records import Records
from playfit.data.reshape.patterns import Family, families_in, matching
from playfit.data.sources.cells import plain, typed
from playfit.errors import InputError, listing

PLAYER, ROW = "{player}", "(row)"
"""The columns that are made for what a player's columns are marked with, and for the row that they came from."""


def stacked(
    records: Records, families: Mapping[str, Family], keys: Sequence[int | str], drop: Collection[str]
) -> Records:
    """Each row once for each of the `keys`, with a column for each family, and without the columns to `drop`."""
    frame, labels, made = records.frame, dict(records.labels), dict[Hashable, pd.Series]()
    rest = frame.drop(columns=list(drop))
    cells = len(frame) * len(keys) * (rest.shape[1] + len(families))
    limits.within(cells, limits.TABLE_CELLS, "rows x columns, once reshaped,", "Save only the columns that are needed.")
    row, place = np.divmod(np.arange(len(frame) * len(keys)), len(keys))
    for name, family in families.items():
        parts = [frame[family[key]].array if key in family else np.full(len(frame), np.nan) for key in keys]
        made[name] = pd.concat(map(pd.Series, parts), ignore_index=True).take(place * len(frame) + row)
        for column in (column for column in family.values() if column in records.labels):
            if {**(known := labels.get(name, {})), **labels[column]} != {**labels[column], **known}:
                raise InputError(f"{column} has other value labels than the rest of {name}. Recode it.")
            labels[name] = {**known, **labels[column]}
    records = replace(records, frame=rest, labels=labels).take(row)
    return records.with_columns(typed(pd.DataFrame({name: each.array for name, each in made.items()})))


def along(records: Records, axis: str, patterns: Sequence[str], named: Collection[str]) -> Records:
    """A row for each value of the placeholder `axis` in the `patterns`. Columns that are numbered alike go along.

    A group's own columns stay. Those of rounds may be thousands, so they stay only if they are `named` themselves.
    """
    names, families = records.names, dict[str, Family]()
    for pattern in patterns:
        if not (found := matching(pattern, axis, names)):
            raise InputError(f"no column fits {pattern}. The columns are: {listing(names, 80)}.")
        families |= found
    keys, used = _keys(families, axis), {column for family in families.values() for column in family.values()}
    alike = {
        pattern: family
        for pattern, family in families_in((name for name in names if name not in used), axis, keys).items()
        if 2 * len(family.keys() & keys) > len(family.keys() | keys)
    }
    spelt = set(map(plain, [*names, *alike, *families]))
    short = {_without_words_of(patterns[0], pattern): family for pattern, family in alike.items()}
    alike |= {name: family for name, family in short.items() if plain(name) not in spelt}
    count, every = len(records), alike | families
    drop = {column for family in every.values() for column in family.values()} - set(named) if axis != "player" else ()
    if axis in names and axis != "player":
        raise InputError(f"{patterns[0]} gives the {axis}, and so does the column {axis}. Is {PLAYER} meant?")
    records, marks = stacked(records, every, keys, drop), np.tile(keys, count)
    records.note(f"Read {listing(every)} as one column a {axis}, for {axis} {keys[0]} to {keys[-1]}.")
    if axis != "player":
        return records.with_columns({axis: marks})
    row, place = np.divmod(np.arange(len(records)), len(keys))
    records = records.with_columns({PLAYER: marks, SEAT: place + 1, ROW: row})
    return records.take(~np.all([records.blank(name) for name in families], 0))  # smaller groups leave places empty


def _without_words_of(named: str, pattern: str) -> str:
    """Beside part1.{round}.bid, part1.{round}.group is also known as {round}_group, and so as the group."""
    words, shared = (re.findall(r"\{\w+\}|[^\W_]+", each) for each in (pattern, named))
    own = [word for word in words if word not in shared or "{" in word]
    return "_".join(own) if set(words) - set(shared) and set(shared) - set(words) else pattern


def _keys(families: Mapping[str, Family], axis: str) -> list[int | str]:
    """Numbers and letters are sorted. Words keep the file's order, and only those count that every pattern has."""
    keys = list(dict.fromkeys(key for family in families.values() for key in family))
    if not all(isinstance(key, int) for key in keys):
        keys = [key for key in keys if all(key in family for family in families.values())]
    if not keys:
        raise InputError(f"the columns of {listing(families)} are not marked alike. Name each {axis}'s in one way.")
    most = limits.PLAYERS if axis == "player" else limits.ROUNDS
    limits.within(len(keys), most, f"columns of {next(iter(families))}", "Is that the right pattern?")
    return keys if any(len(key) > 1 for key in keys if isinstance(key, str)) else sorted(keys)
