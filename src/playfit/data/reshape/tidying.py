"""What needs no game: fields, derived columns, a row for each person and round, and ids made of several columns."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import pandas as pd

from playfit.data.columns import Columns, column_called, evident_columns
from playfit.data.keys import numbered, repeated
from playfit.data.missing import Labels, with_labels
from playfit.data.records import Records
from playfit.data.reshape.fields import with_fields
from playfit.data.reshape.patterns import PLACEHOLDER
from playfit.data.reshape.stacking import PLAYER, ROW, along
from playfit.data.row_formulas import names_in, with_derived
from playfit.data.sources.cells import plain
from playfit.data.sources.sheets import Sheet
from playfit.errors import InputError, unknown

Derived: TypeAlias = str | Sequence[str] | Mapping[str, str]
"""Formulas by the name of the column that each makes, or as texts NAME=FORMULA."""

_IDS = ("session", "subject", "match", "group", "target")


def derivations(derive: Derived | None) -> list[tuple[str, str]]:
    if isinstance(derive, Mapping):
        return [(str(name), str(formula)) for name, formula in derive.items()]
    found = []
    for text in derive if isinstance(derive, list | tuple) else filter(None, [derive]):
        if not (parts := re.fullmatch(r"\s*`?([^=!<>`]+?)`?\s*=(?!=)\s*(.+)", str(text), re.DOTALL)):
            raise InputError(f"`derive=` is {text!r:.60}. Write NAME=FORMULA, as in `derive='share=given / income'`.")
        found.append((parts[1], parts[2]))
    return found


def tidied(
    sheet: Sheet, columns: Columns, derive: Derived | None, missing: Labels | None, where: str | None
) -> tuple[Sheet, dict[str, str | None]]:
    """The reshaped sheet, and the `columns` as they are in it.

    Columns are derived first. From the first formula that needs a column which stacking makes, they come after it.
    """
    given, waiting = dict(columns), derivations(derive)
    named = [
        part.strip() for name in given.values() if name for part in ([name] if name in sheet.frame else name.split("+"))
    ]
    named += names_in(where or "", *(formula for _, formula in waiting))
    records = with_fields(with_meanings(sheet, given, missing), named)
    patterns = {
        axis: own
        for axis in ("match", "round", "player")
        if (own := [name for name in named if axis in PLACEHOLDER.findall(name) and name != PLAYER])
    }

    def derive_waiting() -> None:
        nonlocal records
        while waiting:
            name, formula = waiting[0]
            made = (each for each in records.names if "{" in each and plain(each) == plain(name))
            records = with_derived(with_meanings(records, given, missing), next(made, name), formula)
            given.update({name: name} if given.get(name) else {})
            del waiting[0]

    with suppress(*[InputError] * bool(patterns)):
        derive_waiting()
    for axis, own in patterns.items():
        records = along(records, axis, own, named)
    derive_waiting()
    for key in _IDS:
        if (name := given.get(key)) and "+" in name and name not in records.frame:
            records = records.with_columns({name: _joined(with_meanings(records, given, missing), name)})
    if "player" in patterns:
        records = _with_groups(with_meanings(records, given, missing))
        given.setdefault("group", ROW)
    return records, given


def with_meanings(sheet: Sheet, given: Columns, missing: Labels | None) -> Records:
    """With those that are known so far."""
    named = {key: name and column_called(name, sheet.names) for key, name in given.items()}
    found = evident_columns(sheet.frame) | named
    return with_labels(Records.of(sheet, {key: name for key, name in found.items() if name}), missing)


def _joined(records: Records, name: str) -> pd.Series:
    """An id from several columns, which is empty where any of them is."""
    parts = []
    for part in map(str.strip, name.split("+")):
        if not (column := records.called(part)):
            raise unknown("column", part, records.names)
        parts.append(pd.Series(records.each(column), dtype="str").mask(records.blank(column)))
    return sum(("+" + part for part in parts[1:]), parts[0])


def _with_groups(records: Records) -> Records:
    """Each row of the file is a group. The same players keep their number from round to round."""
    if "subject" not in records:
        return records
    row, seat = numbered(records.frame[ROW].to_numpy()), numbered(records.frame[PLAYER].to_numpy())
    members = np.full((seat.max() + 1, row.max() + 1), -1)
    members[seat, row] = records.ranks("subject")
    remedy = (
        "Name each player's id, as in `columns={'subject': 'id{player}'}` or `columns={'subject': 'pair+{player}'}`."
    )
    twice = repeated(row, members[seat, row]) & (members[seat, row] >= 0)
    records.refuse(twice, "the players of one row have the same id", remedy)
    return records.with_columns({ROW: numbered(*members)[row] + 1})
