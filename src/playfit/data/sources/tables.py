"""One table from a file of any format, or from a DataFrame."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeAlias, TypeVar

import pandas as pd

from playfit.data.sources.formats import refuse_other_formats, stored_tables
from playfit.data.sources.grids import table_from_grid, titled_tables
from playfit.data.sources.sheets import Sheet, sheet_from_frame
from playfit.data.sources.ztree import ztree_sheet, ztree_text
from playfit.errors import InputError, listing, located, option, unknown
from playfit.spreadsheets.grid import Grid
from playfit.spreadsheets.text import read_text, text_grid
from playfit.spreadsheets.workbooks import is_workbook, sheets_of_data, workbook_grids

TableLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame
T = TypeVar("T")


def read_table(source: TableLike, *, sheet: str | None = None, encoding: str | None = None) -> pd.DataFrame:
    """A table whose columns are numbers where every cell is one, and trimmed text otherwise. Empty cells are NaN."""
    return read_sheet(source, sheet=sheet, encoding=encoding).labelled().reset_index(drop=True)


def read_sheet(
    source: TableLike, *, sheet: str | None = None, encoding: str | None = None, expected: Collection[str] = ()
) -> Sheet:
    """`expected` are names of columns, which help to tell the header from titles."""
    return read_sheets(source, sheet, encoding, expected, "Save the right one as a file of its own.")[0]


def read_sheets(
    source: TableLike,
    table: str | None,
    encoding: str | None,
    expected: Collection[str] = (),
    remedy: str = "",
    treatments: Collection[int] = (),
) -> list[Sheet]:
    """The file's only table, or those that `table` names, with commas between them."""
    with located(name := "the table" if isinstance(source, pd.DataFrame) else os.fspath(source)):
        if not isinstance(source, pd.DataFrame):
            refuse_other_formats(path := Path(source))
            grids = workbook_grids(path, table) if is_workbook(path) else {}
            if (text := ztree_text(path, encoding, next(iter(grids.values()), None))) is not None:
                return [ztree_sheet(name, text, table, treatments)]
        if treatments:
            raise InputError("`treatment=` picks part of a z-Tree file, and this is not one. Leave it out.")
        if isinstance(source, pd.DataFrame):
            return [sheet_from_frame(name, source)]
        if not grids and (stored := stored_tables(path, encoding)) is not None:
            return [sheet_from_frame(own, *each) for own, each in _chosen(name, stored, table, remedy).items()]
        return _sheets_in(name, grids or {"": text_grid(read_text(path, encoding))}, table, expected, remedy)


def _sheets_in(
    source: str, grids: dict[str, Grid], table: str | None, expected: Collection[str], remedy: str
) -> list[Sheet]:
    """From the grid of a text file, which has no name, or from those of a workbook."""
    tables: dict[str, Grid] = {}
    for name, grid in (grids if table else sheets_of_data(grids)).items():
        titled = titled_tables(grid)
        if len(titled) < 2:
            titled = {name: grid} if name or not table else dict.fromkeys(titled or [""], grid)
        tables |= {f"{name}.{own}" if len(titled) > 1 < len(grids) else own: each for own, each in titled.items()}
    sheets = []
    for own, grid in _chosen(
        source, tables, table, remedy, "sheet" if tables.keys() == grids.keys() else "table"
    ).items():
        frame, notes = table_from_grid(grid, expected)
        sheets.append(Sheet(own, frame, notes=[f"{own}: {note}" for note in notes]))
    return sheets


def _chosen(source: str, tables: Mapping[str, T], table: str | None, remedy: str, kind: str = "table") -> dict[str, T]:
    """By what messages are to call each."""
    if table is None:
        if len(tables) > 1:
            remedy = remedy or f"Pick one, as in {option('table', list(tables)[-1])}, or several with commas."
            raise InputError(f"has several {kind}s: {listing(tables)}. {remedy}")
        return dict.fromkeys([source], *tables.values())
    if list(tables) == [""]:
        raise InputError("holds one table, so leave out `table=`.")
    spelt = {name.casefold(): name for name in tables} | {name: name for name in tables}
    names = [table] if table in spelt else [name.strip() for name in str(table).split(",")]
    for name in (name for name in names if name not in spelt and name.casefold() not in spelt):
        raise unknown(kind, name, tables)
    found = {name: tables[spelt.get(name) or spelt[name.casefold()]] for name in names}
    return {f"{source} ({name})" if len(found) > 1 else source: each for name, each in found.items()}
