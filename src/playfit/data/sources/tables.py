"""One table from a CSV, TSV, Excel, Stata or Parquet file, or from a DataFrame."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from playfit.data.sources.cells import typed
from playfit.data.sources.grids import column_names, table_from_grid
from playfit.errors import InputError, located
from playfit.spreadsheets.grid import Grid
from playfit.spreadsheets.text import opening, read_text, text_grid
from playfit.spreadsheets.workbooks import chosen_grid, is_workbook, parsing, workbook_grids

TableLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_NOT_TABLES = {
    ".toml": "is a game or study file, not a table. Give a game as `game=`, and a study alone, in place of the data.",
    ".json": "is JSON, not a table. Give a saved fit as `model=`; save data as CSV.",
}


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table indexed by its rows' numbers in `source`.

    `labels` are Stata's, by column and then by value. `borrowed` columns were joined on from another of its tables,
    or worked out. `notes` say what was done in reading it.
    """

    source: str
    frame: pd.DataFrame
    labels: Mapping[str, Mapping[float, str]] = field(default_factory=dict)
    borrowed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def labelled(self) -> pd.DataFrame:
        """The table with labels in place of numbers, in the columns where each number has a label of its own."""
        frame = self.frame.copy()
        for name, labels in self.labels.items():
            texts = frame[name].map(labels)
            if texts.nunique() == frame[name].nunique():
                frame[name] = texts
        return frame


def read_table(source: TableLike, *, sheet: str | None = None, encoding: str | None = None) -> pd.DataFrame:
    """A table whose columns are numbers where every cell is one, and trimmed text otherwise. Empty cells are NaN."""
    return read_sheet(source, sheet=sheet, encoding=encoding).labelled().reset_index(drop=True)


def read_sheet(
    source: TableLike, *, sheet: str | None = None, encoding: str | None = None, expected: Collection[str] = ()
) -> Sheet:
    """`expected` are names of columns, which help to tell the header from titles."""
    if isinstance(source, pd.DataFrame):
        with located("the table"):
            return Sheet("the table", _from_frame(source))
    name, path = os.fspath(source), Path(source)
    with located(name):
        if path.suffix.lower() in _NOT_TABLES:
            raise InputError(_NOT_TABLES[path.suffix.lower()])
        if is_workbook(path):
            return sheet_from_grid(name, chosen_grid(workbook_grids(path, sheet), sheet), expected)
        if sheet is not None:
            raise InputError("holds one table, so leave out `table=`.")
        if path.suffix.lower() == ".dta":
            return _stata(name)
        if opening(path).startswith(b"PAR1"):
            with parsing("Parquet"):
                return Sheet(name, _from_frame(pd.read_parquet(path)))
        return sheet_from_grid(name, text_grid(read_text(path, encoding or "utf-8")), expected)


def sheet_from_grid(source: str, grid: Grid, expected: Collection[str] = ()) -> Sheet:
    frame, notes = table_from_grid(grid, expected)
    return Sheet(source, frame, notes=tuple(f"{source}: {note}" for note in notes))


def _stata(name: str) -> Sheet:
    with parsing("Stata"), pd.read_stata(name, iterator=True, convert_categoricals=False) as reader:
        frame, sets = reader.read(), reader.value_labels()  # type: ignore[attr-defined]
        chosen = dict(zip(frame.columns, reader._lbllist, strict=True))  # type: ignore[attr-defined]
    labels = {
        column: {float(value): label.strip() for value, label in sets[label_set].items()}
        for column, label_set in chosen.items()
        if label_set in sets
    }
    return Sheet(name, _from_frame(frame), labels)


def _from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.set_axis(column_names(frame.columns), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return typed(frame).dropna(how="all")
