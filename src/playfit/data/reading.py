"""The `read` command: the files that lab software wrote, as one tidy table."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import field, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from playfit.data.columns import Columns, column_called, no_such_column
from playfit.data.missing import Labels, blanked
from playfit.data.records import naming
from playfit.data.reshape.stacking import PLAYER
from playfit.data.reshape.tidying import Derived, tidied, with_meanings
from playfit.data.row_formulas import rows_passing
from playfit.data.sources import otree, page_times
from playfit.data.sources.cells import as_text, retyped
from playfit.data.sources.joining import Question, joined
from playfit.data.sources.otree_progress import without_unplayed
from playfit.data.sources.sheets import Sheet
from playfit.data.sources.tables import TableLike, read_sheets
from playfit.data.sources.ztree_restarts import with_restarts
from playfit.errors import InputError, located
from playfit.report.result import Result

Files: TypeAlias = TableLike | Sequence[TableLike]
Treatments: TypeAlias = int | str | Sequence[int] | None


class Reading(Result):
    """A tidy table, and the `sheet` behind it, whose index gives each row's file and row number."""

    sheet: Sheet
    questions: tuple[Question, ...] = ()
    columns: Columns = field(default_factory=dict)
    """Those that `read` was given, as they are in the sheet."""

    def require_answers(self, columns: Collection[str]) -> None:
        """Stop if the files can be read in two ways, and the meanings named in `columns` do not say which."""
        for question in self.questions:
            if not set(question.settled_by) & set(columns):
                raise InputError(question.text)


def read(
    files: Files,
    *,
    columns: Columns | None = None,
    derive: Derived | None = None,
    where: str | None = None,
    missing: Labels | None = None,
    table: str | None = None,
    treatment: Treatments = None,
    app: str | None = None,
    encoding: str | None = None,
) -> Reading:
    """Read lab files as one table, without a game. A column that `columns` names gets its meaning's name.

    oTree's fields are emptied in rounds that a participant never played.

    Parameters
    ----------
    files
        A file, a DataFrame, or a list of them.
    columns, derive, where, missing, table, treatment, app, encoding
        As in `load_panel`.

    Returns
    -------
    Reading
        The table, which `load_panel` takes as data.

    Examples
    --------
    >>> import pandas as pd
    >>> pd.DataFrame({"subject": 1, "round": [1, 2, 3], "action": "stag"}).to_csv("lab.csv", index=False)
    >>> len(playfit.read("lab.csv", where="round > 1").to_frame())
    2
    """
    numbers = _numbers(treatment)
    sheets = [sheet for source in _sources(files) for sheet in read_sheets(source, table, encoding, treatments=numbers)]
    timings = [sheet for sheet in sheets if page_times.is_page_times(sheet)]
    if len(timings) == len(sheets):
        timings = []
    apps = [name.strip() for name in app.split(",")] if app else []
    exports = [otree.respelled(sheet) for sheet in sheets if sheet not in timings]
    parts = _by_app(exports, apps, page_times.pages_in(timings) if timings else None)
    sheet, questions = joined(parts)
    sheet, restarts = with_restarts(sheet)
    if columns or derive or where or missing is not None:
        with located(sheet.source):
            sheet, columns = tidied(sheet, columns or {}, derive, missing, where)
            sheet, columns = _renamed(_cleaned(sheet, columns, where, missing), columns)
    return Reading(
        title=f"{sheet.source}: {len(sheet.frame):,} rows",
        table=sheet.labelled().drop(columns=list(sheet.borrowed), errors="ignore").reset_index(drop=True),
        notes=tuple(sheet.notes),
        settings={"derive": derive, "where": where, "missing": missing}
        | {"table": table, "treatment": treatment, "app": app, "encoding": encoding},
        sheet=sheet,
        questions=(*questions, *restarts),
        columns=columns or {},
    )


def _cleaned(sheet: Sheet, columns: Columns, where: str | None, missing: Labels | None) -> Sheet:
    """The sheet without the `missing` labels, and with only the rows that pass `where`."""
    records = with_meanings(sheet, columns, missing)
    if records.missing:
        if "action" not in records:
            raise InputError(f"no column's name says that it holds the actions. Name it with {naming('action')}.")
        records = blanked(records, None)
    records = records.take(rows_passing(records, where)) if where else records
    return replace(records, frame=retyped(records.frame, records.names))


def _renamed(sheet: Sheet, columns: Columns) -> tuple[Sheet, Columns]:
    """The sheet with each named column under its meaning. Those that only a game can read stay as they are."""
    names, found = list(sheet.frame.columns), {}
    for key, name in columns.items():
        if column := name and column_called(name, names):
            found[key] = column
        elif name and not re.search(r"\+|\{target\}", name):
            raise no_such_column(key, name, names)
    frame = sheet.frame.assign(**{key: sheet.frame[column] for key, column in found.items()})
    labels = {name: own for name, own in sheet.labels.items() if name not in found}
    labels |= {key: sheet.labels[column] for key, column in found.items() if column in sheet.labels}
    borrowed = (*sheet.borrowed, *{*found.values(), PLAYER} - found.keys())
    return replace(sheet, frame=frame, labels=labels, borrowed=borrowed), {**columns, **{key: key for key in found}}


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
    parts = [] if treatment is None else ",".join(map(as_text, np.ravel(treatment))).split(",")
    try:
        return [int(part) for part in parts]
    except ValueError:
        raise InputError(f"`treatment=` is {treatment!r}. Give z-Tree's treatment numbers, such as 2 or 2,3.") from None


def _by_app(sheets: list[Sheet], apps: list[str], pages: pd.DataFrame | None) -> list[Sheet]:
    """The sheets with a wide export made into one for each app, and with what oTree recorded of people's progress."""
    parts = []
    for place, sheet in enumerate(sheets):
        with located(sheet.source):
            if held := otree.apps_of(sheet):
                chosen = [otree.chosen_app(held, app) for app in apps] or [otree.chosen_app(held, None)]
                for app in chosen:
                    part = without_unplayed(otree.lengthened(sheet, app), app, pages, other_apps=len(held) > 1)
                    parts.append(replace(part, source=f"{sheet.source} ({app})") if len(chosen) > 1 else part)
                continue
            if apps and otree.PERSON not in sheet.frame and pages is None:
                raise InputError("`app=` picks part of an oTree export, and this is not one. Leave it out.")
            if len(apps) not in (0, 1, len(sheets)):
                raise InputError("holds one app. Give `app=` one name for each export, in the order of the files.")
            parts.append(without_unplayed(sheet, apps[place % len(apps)] if apps else None, pages))
    return parts
