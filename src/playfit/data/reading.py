"""The `read` command: the files that lab software wrote, as one tidy table."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from playfit.data import otree
from playfit.data.cells import typed
from playfit.data.tables import Sheet, TableLike, read_sheet
from playfit.data.ztree import SESSION, ztree_sheet, ztree_text
from playfit.errors import InputError, listing, located
from playfit.results import Result

Files: TypeAlias = TableLike | Sequence[TableLike]
Treatments: TypeAlias = int | str | Sequence[int] | None

FILE = "source_file"
"""The column that tells the rows of several files apart."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reading(Result):
    """A tidy table, and the `sheet` behind it, whose index gives each row's file and row number."""

    sheet: Sheet


def read(
    files: Files,
    *,
    table: str | None = None,
    treatment: Treatments = None,
    app: str | None = None,
    encoding: str | None = None,
) -> Reading:
    """One or more files as a table with the files' own columns and every one of their rows.

    `table` picks a z-Tree table or an Excel sheet, `treatment` z-Tree's treatments, and `app` an oTree app.
    """
    sources = _sources(files)
    sheets = [_sheet(source, table, _numbers(treatment), encoding) for source in sources]
    times = [sheet for sheet in sheets if otree.is_page_times(sheet)]
    if len(times) == len(sheets):
        times = []
    sheets, app = _one_app([sheet for sheet in sheets if sheet not in times], app)
    sheet, notes = _joined(sheets), list[str]()
    if times:
        pages = _joined(times)
        with located(pages.source):
            frame, notes = otree.with_timeouts(sheet.frame, pages.frame, app)
        sheet = replace(sheet, frame=frame)
    return Reading(
        title=f"{sheet.source}: {len(sheet.frame):,} rows",
        table=sheet.labelled().drop(columns=list(sheet.borrowed)).reset_index(drop=True),
        notes=tuple(notes),
        settings={"table": table, "treatment": treatment, "app": app, "encoding": encoding},
        sheet=sheet,
    )


def _sources(files: Any) -> list[TableLike]:
    several = isinstance(files, Iterable) and not isinstance(files, str | pd.DataFrame | Mapping)
    sources: list[Any] = list(files) if several else [files]
    if not sources:
        raise InputError("there is nothing to read. Give at least one file.")
    for source in sources:
        if isinstance(source, Mapping):
            raise InputError("the data are a mapping, not a table. Give pandas.DataFrame(data), or a file's path.")
        if not isinstance(source, str | os.PathLike | pd.DataFrame):
            raise InputError(f"the data are {source!r:.60}. Give a file's path or a DataFrame, or a list of them.")
    return sources


def _numbers(treatment: Treatments) -> list[int]:
    parts = [] if treatment is None else treatment.split(",") if isinstance(treatment, str) else np.ravel(treatment)
    try:
        return [int(part) for part in parts]
    except ValueError:
        raise InputError(f"--treatment is {treatment!r}. Give z-Tree's treatment numbers, such as 2 or 2,3.") from None


def _sheet(source: TableLike, table: str | None, treatments: list[int], encoding: str | None) -> Sheet:
    if not isinstance(source, pd.DataFrame):
        with located(os.fspath(source)):
            if (text := ztree_text(Path(source), encoding)) is not None:
                return ztree_sheet(os.fspath(source), text, table, treatments)
    sheet = otree.respelled(read_sheet(source, sheet=table, encoding=encoding))
    if treatments:
        raise InputError(f"{sheet.source}: --treatment picks part of a z-Tree file, and this is not one. Leave it out.")
    return sheet


def _one_app(sheets: list[Sheet], app: str | None) -> tuple[list[Sheet], str | None]:
    """The sheets with wide exports made long, all for the same app."""
    long = []
    for sheet in sheets:
        with located(sheet.source):
            if apps := otree.apps_of(sheet):
                app = otree.chosen_app(apps, app)
                sheet = otree.lengthened(sheet, app)
            elif app is not None and otree.PERSON not in sheet.frame:
                raise InputError("--app picks part of an oTree export, and this is not one. Leave it out.")
        long.append(sheet)
    return long, app


def _joined(sheets: list[Sheet]) -> Sheet:
    """The sheets one under another, with columns matched by name whatever their case."""
    names = [sheet.source for sheet in sheets]
    names = [f"{name} {place}" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]
    spelling: dict[str, str] = {}
    labels: dict[str, dict[float, str]] = {}
    frames: list[pd.DataFrame] = []
    for sheet in sheets:
        if twins := [name for name, frame in zip(names, frames, strict=False) if frame.equals(sheet.frame)]:
            raise InputError(f"{sheet.source} holds the same rows as {twins[0]}. Give each file once.")
        renamed = {name: spelling.get(name.casefold(), name) for name in sheet.frame.columns}
        renamed = {name: name if new in sheet.frame else new for name, new in renamed.items()}
        spelling = {name.casefold(): name for name in renamed.values()} | spelling
        frames.append(sheet.frame.rename(columns=renamed))
        for column, given in sheet.labels.items():
            known = labels.setdefault(renamed[column], {})
            if any(known.setdefault(value, label) != label for value, label in given.items()):
                raise InputError(f"{sheet.source}: {column} has other value labels than in {names[0]}. Recode one.")
    frame = pd.concat(frames, keys=names)
    if len(sheets) > 1:
        frame = typed(frame)
        if not {FILE, SESSION, otree.PERSON} & set(frame.columns):
            frame.insert(0, FILE, frame.index.get_level_values(0))
    own = {name for sheet in sheets for name in sheet.frame.columns if name not in sheet.borrowed}
    borrowed = {name for sheet in sheets for name in sheet.borrowed if name in frame} - own
    return Sheet(listing(names, 3), frame, labels, tuple(borrowed))
