"""The cells of an Excel or OpenDocument workbook."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook

from playfit.errors import InputError
from playfit.spreadsheets.grid import Grid, filled_rows, looks_numeric
from playfit.spreadsheets.text import opening

MOST_EMPTY_CELLS = 2_000_000
"""Of a sheet that is under 1% full. The library holds every cell up to the last row and column in memory."""

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)([0-9]+)"[^>]*(?<!/)>(?!</)')


def is_workbook(path: Path) -> bool:
    return opening(path).startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Report a damaged file, for which each library raises errors of its own."""
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"is not a readable {kind} file ({error}). Save it again, or as CSV.") from None


def workbook_grids(path: Path, only: str | None = None) -> dict[str, Grid]:
    """The sheets that hold anything, by name. If one is named `only`, the others are not read."""
    with parsing("Excel"), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        has_merged_cells = b"opendocument" not in opening(path)
        grids = {}
        for name in [only] if only in book.sheet_names else book.sheet_names:
            _refuse_far_cell(path, name)
            sheet = book.get_sheet_by_name(name, load_merged_cells=has_merged_cells)
            grids[name] = _grid(sheet, has_merged_cells)
    return {name: grid for name, grid in grids.items() if len(grid.cells)} or dict(list(grids.items())[:1])


def sheets_of_data(grids: dict[str, Grid]) -> dict[str, Grid]:
    """The only sheet with a cell that starts with a number, which a read-me or a codebook lacks; or else all."""
    tables = {name: grid for name, grid in grids.items() if filled_rows(grid.cells, r"\W*\d").any()}
    return tables if len(tables) == 1 else grids


def _grid(sheet: CalamineSheet, has_merged_cells: bool) -> Grid:
    top, left = sheet.start or (0, 0)
    rows = [list(map(_text, row)) for row in sheet.to_python()]
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges if has_merged_cells else ():
        if 0 <= first_row - top < len(rows) and 0 <= (start := first_column - left) < len(rows[0]):
            # Text that is merged sideways is a title or a heading, and so is not repeated in that direction.
            value = rows[first_row - top][start]
            stop = min(last_column - left + 1, len(rows[0])) if looks_numeric(value) else start + 1
            for row in rows[first_row - top : last_row - top + 1]:
                row[start:stop] = [value] * (stop - start)
    kept = {number: row for number, row in enumerate(rows, top + 1) if any(row)}
    places = [place for place, column in enumerate(zip(*kept.values(), strict=True)) if any(column)]
    cells = pd.DataFrame(
        [[row[place] for place in places] for row in kept.values()],
        index=list(kept),
        columns=[left + place for place in places],
        dtype="str",
    )
    return Grid(cells[filled_rows(cells)])


def _text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


def _refuse_far_cell(path: Path, sheet: str) -> None:
    """Stop at an .xlsx sheet that a stray cell makes vast, before any memory is spent on it."""
    cells = _FILLED_CELL.findall(_sheet_xml(path, sheet))
    if not cells:
        return
    lowest, rightmost = cells[-1], max(cells, key=lambda cell: (len(cell[0]), cell[0]))
    rows = int(lowest[1])
    columns = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(rightmost[0])))
    if rows * columns > max(MOST_EMPTY_CELLS, 100 * len(cells)) or rows > 100_000 + 100 * len(cells):
        far = lowest if rows / 2**20 >= columns / 2**14 else rightmost
        raise InputError(
            f"sheet {sheet}: the cell {b''.join(far).decode()} lies far from the others, and stretches the sheet to"
            f" {rows:,} rows by {columns:,} columns. Delete that cell, or copy the table to a new workbook."
        )


def _sheet_xml(path: Path, sheet: str) -> bytes:
    """A sheet as an .xlsx file stores it. Other kinds of workbook give nothing."""
    if not zipfile.is_zipfile(path):
        return b""
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return b""
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        entry = next(each for each in sheets if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        return archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))
