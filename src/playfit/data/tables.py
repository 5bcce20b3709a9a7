"""One table from a CSV, TSV, Excel, Stata or Parquet file, or from a DataFrame."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from playfit.data.cells import as_text, typed
from playfit.data.grids import column_names, table_from_grid, table_from_text
from playfit.errors import InputError, listing, located, unknown

TableLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOT_TABLES = {
    ".toml": "is a game or study file, not a table. A game goes after --game, and a study stands alone as DATA.",
    ".json": "is JSON, not a table. A saved fit goes after --model; save data as CSV.",
}


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table indexed by its rows' numbers in `source`.

    `labels` are Stata's, by column and then by value. `borrowed` columns were joined on from another of its tables.
    """

    source: str
    frame: pd.DataFrame
    labels: Mapping[str, Mapping[float, str]] = field(default_factory=dict)
    borrowed: tuple[str, ...] = ()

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


def read_sheet(source: TableLike, *, sheet: str | None = None, encoding: str | None = None) -> Sheet:
    if isinstance(source, pd.DataFrame):
        with located("the table"):
            return Sheet("the table", _from_frame(source))
    name, path = os.fspath(source), Path(source)
    with located(name):
        if path.suffix.lower() in _NOT_TABLES:
            raise InputError(_NOT_TABLES[path.suffix.lower()])
        if is_workbook(path):
            return Sheet(name, table_from_grid(workbook_grid(path, sheet)))
        if sheet is not None:
            raise InputError("holds one table, so leave out --table.")
        if path.suffix.lower() == ".dta":
            return _stata(name)
        if opening(path).startswith(b"PAR1"):
            with _parsing("Parquet"):
                return Sheet(name, _from_frame(pd.read_parquet(path)))
        return Sheet(name, table_from_text(read_text(path, encoding or "utf-8")))


def opening(path: Path) -> bytes:
    """A file's first bytes, which tell its kind better than its name does."""
    try:
        with path.open("rb") as file:
            return file.read(512)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}). Check the path.") from None


def is_workbook(path: Path) -> bool:
    return opening(path).startswith(_WORKBOOKS)


def read_text(path: Path, encoding: str) -> str:
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}. Give one such as utf-8, cp1252 or utf-16.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"is not text in the encoding {encoding}. Save it as CSV UTF-8, or name its encoding, as in --encoding"
            " cp1252 or --encoding utf-16."
        )
    return text


def workbook_grid(path: Path, sheet: str | int | None, rows: int | None = None) -> pd.DataFrame:
    """The cells, as text, of the sheet with that name or place, or else of the only one in use."""
    with _parsing("Excel"):
        grids = pd.read_excel(path, None, engine="calamine", header=None, nrows=rows, dtype=object, na_filter=False)
    used = [name for name, grid in grids.items() if grid.size] or list(grids)[:1]
    if sheet is None and len(used) > 1:
        raise InputError(f"has several sheets: {listing(used)}. Pick one with --table, or save it alone.")
    if isinstance(sheet, str) and sheet not in grids:
        raise unknown("sheet", sheet, used)
    return grids[sheet if isinstance(sheet, str) else used[sheet or 0]].map(as_text).astype("str")


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    """Report a damaged file, for which each library raises errors of its own."""
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"is not a readable {kind} file ({error}). Save it again, or as CSV.") from None


def _stata(name: str) -> Sheet:
    with _parsing("Stata"), pd.read_stata(name, iterator=True, convert_categoricals=False) as reader:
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
