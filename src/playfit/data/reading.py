"""The `read` command: the files that lab software wrote, as one tidy table."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from playfit.data.columns import evident_columns
from playfit.data.missing import Labels, blanked, with_labels
from playfit.data.records import Records
from playfit.data.row_tests import rows_passing
from playfit.data.sources import otree, page_times
from playfit.data.sources.cells import retyped
from playfit.data.sources.joining import Question, joined
from playfit.data.sources.otree_progress import without_unplayed
from playfit.data.sources.tables import Sheet, TableLike, read_sheet, sheet_from_grid
from playfit.data.sources.ztree import ztree_sheet, ztree_text, ztree_text_in
from playfit.data.sources.ztree_restarts import with_restarts
from playfit.errors import InputError, located
from playfit.report.result import Result
from playfit.spreadsheets.workbooks import chosen_grid, is_workbook, workbook_grids

Files: TypeAlias = TableLike | Sequence[TableLike]
Treatments: TypeAlias = int | str | Sequence[int] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reading(Result):
    """A tidy table, and the `sheet` behind it, whose index gives each row's file and row number."""

    sheet: Sheet
    questions: tuple[Question, ...] = ()

    def require_answers(self, columns: Collection[str]) -> None:
        """Stop if the files can be read in two ways, and the meanings named in `columns` do not say which."""
        for question in self.questions:
            if not set(question.settled_by) & set(columns):
                raise InputError(question.text)


def read(
    files: Files,
    *,
    where: str | None = None,
    missing: Labels | None = None,
    table: str | None = None,
    treatment: Treatments = None,
    app: str | None = None,
    encoding: str | None = None,
) -> Reading:
    """Read lab files as one table, with the files' own columns and without a game.

    oTree's fields are emptied in rounds that a participant never played.

    Parameters
    ----------
    files
        A file, a DataFrame, or a list of them.
    where, missing, table, treatment, app, encoding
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
    sheets = [_sheet(source, table, _numbers(treatment), encoding) for source in _sources(files)]
    timings = [sheet for sheet in sheets if page_times.is_page_times(sheet)]
    if len(timings) == len(sheets):
        timings = []
    apps = [name.strip() for name in app.split(",")] if app else []
    exports = [otree.respelled(sheet) for sheet in sheets if sheet not in timings]
    parts = _by_app(exports, apps, page_times.pages_in(timings) if timings else None)
    sheet, questions = joined(parts)
    sheet, restarts = with_restarts(sheet)
    sheet = _cleaned(sheet, where, missing)
    return Reading(
        title=f"{sheet.source}: {len(sheet.frame):,} rows",
        table=sheet.labelled().drop(columns=list(sheet.borrowed)).reset_index(drop=True),
        notes=sheet.notes,
        settings={"where": where, "missing": missing}
        | {"table": table, "treatment": treatment, "app": app, "encoding": encoding},
        sheet=sheet,
        questions=(*questions, *restarts),
    )


def _cleaned(sheet: Sheet, where: str | None, missing: Labels | None) -> Sheet:
    """The sheet without the `missing` labels, and with only the rows that pass `where`."""
    labels = [] if missing is None else np.ravel(np.array(missing, dtype=object)).tolist()
    if not (where or labels):
        return sheet
    records, notes = Records(sheet, evident_columns(sheet.frame)), list[str]()
    with located(sheet.source):
        if labels:
            if "action" not in records:
                raise InputError(
                    "no column's name says that it holds the actions. Leave out `missing=` here, and give it to the"
                    " command that analyses the choices, with `columns={'action': 'COLUMN'}`."
                )
            records, notes = blanked(with_labels(records, labels), None)
        if where:
            passed, selection = rows_passing(records, where)
            records, notes = records.take(passed), [*notes, *selection]
    frame = retyped(records.sheet.frame, records.sheet.frame.columns)
    return replace(records.sheet, frame=frame, notes=(*sheet.notes, *notes))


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
        raise InputError(f"`treatment=` is {treatment!r}. Give z-Tree's treatment numbers, such as 2 or 2,3.") from None


def _sheet(source: TableLike, table: str | None, treatments: list[int], encoding: str | None) -> Sheet:
    sheet = None
    if not isinstance(source, pd.DataFrame):
        name, path = os.fspath(source), Path(source)
        with located(name):
            grids = workbook_grids(path, table) if is_workbook(path) else {}
            text = ztree_text_in(next(iter(grids.values()))) if grids else ztree_text(path, encoding)
            if text is not None:
                return ztree_sheet(name, text, table, treatments)
            if grids:
                sheet = sheet_from_grid(name, chosen_grid(grids, table, "Pick one with `table=`, or save it alone."))
    sheet = sheet or read_sheet(source, sheet=table, encoding=encoding)
    if treatments:
        raise InputError(
            f"{sheet.source}: `treatment=` picks part of a z-Tree file, and this is not one. Leave it out."
        )
    return sheet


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
