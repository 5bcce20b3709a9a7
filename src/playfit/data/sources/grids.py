"""Find the table in a grid of text: its header below any titles, and its last row above any notes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from statistics import median_low

import numpy as np
import pandas as pd

from playfit.data.sources import usual_names
from playfit.data.sources.cells import MISSING, plain, trimmed, typed
from playfit.errors import InputError
from playfit.spreadsheets.grid import Grid, filled_rows, looks_numeric

TOP = 1_000
"""Rows looked at to find the header, and to find the notes below the table; and columns, to tell tables apart."""

_KNOWN = usual_names.LABELS | usual_names.ACTION | usual_names.PAYOFF | {"condition", "game"}
_REMARK = re.compile(r"[#*]+ |```|.*:(?: |$)")
_NUMERIC = "[-+\N{MINUS SIGN} .,]*[0-9][0-9 .,]*$"
_UNIT = re.compile(r"\((?![\d.,]+\)).*\)|\[.*\]|[-$€£¥%]|EUR|USD|GBP|CHF|ECU|points")

_Row = dict[int, str]
"""A row's filled cells by place."""


def table_from_grid(grid: Grid, expected: Collection[str] = ()) -> tuple[pd.DataFrame, list[str]]:
    """The table, indexed by row number, and a note on any rows left out below it.

    `expected` are names that the header is likely to hold, besides the usual ones of choices.
    """
    if grid.cells.empty:
        raise InputError("is empty. Give a table with a header row.")
    top = _rows(grid.cells.iloc[:TOP])
    shape = _Shape(list(top.values()))
    header = _header(top, shape, _KNOWN | set(map(plain, expected)))
    body = grid.cells.loc[header + 1 :]
    below = top.get(header + 1, {})
    if shape.numbers and below and all(map(_UNIT.fullmatch, below.values())):
        body = body.iloc[1:]
    notes = []
    last = _rows(body.iloc[-TOP:]) if len(grid.cells) > TOP else {number: top[number] for number in body.index}
    if footer := _footer(last, shape, top[header]):
        body = body.iloc[: -len(footer)]
        notes.append(f"Left out the notes below the table, from row {min(footer):,} on.")
    if grid.widths is not None and (beyond := filled_rows(body.iloc[:, grid.widths[header] :])).any():
        raise InputError(
            f"row {body.index[int(beyond.argmax())]} has more cells than the header, row {header}. Name every column,"
            f" and put quotes around any cell that holds {grid.separator!r}."
        )
    named = _named(body, grid.cells.iloc[list(top).index(header)])
    return typed(named, usual_decimal=None if grid.separator == ";" else "."), notes


def titled_tables(grid: Grid) -> dict[str, Grid]:
    """The tables that stand one under another, by their titles. One without a title is named by its first row.

    A header that only repeats the one above begins no table, and a few lines of details make none.
    """
    cells, front, starts = grid.cells, grid.cells.iloc[:, :TOP], list[tuple[int, str, int]]()
    wordy = np.flatnonzero(~filled_rows(front, _NUMERIC))
    runs = np.split(wordy, np.flatnonzero(np.diff(wordy) > 1) + 1)
    for run in (run for run in runs[:TOP] if len(run) and run[-1] + 1 < len(cells)):
        *above, (number, last), (_, below) = _rows(front.iloc[run[0] : run[-1] + 2]).items()
        if above and len(above[-1][1]) > 1 and all(map(_UNIT.fullmatch, last.values())):
            number, last = above.pop()
        if len(last) == 1 and starts and starts[-1][1] and looks_numeric(below.get(min(last), "")):
            if not _REMARK.match(title := last[min(last)]):
                starts.append((number, title, starts[-1][2]))  # it goes on under the same header
        elif len(last) > 1 and not {cell.casefold() for cell in last.values()} & set(MISSING):
            titles = [cell for _, row in above if len(row) == 1 for cell in row.values()]
            title, top = titles[-1].strip("#*=-[]: ") if titles else "", cells.index[run[0]]
            is_new = (
                not starts or title not in ("", starts[-1][1]) or last != _rows(front.loc[[starts[-1][2]]]).popitem()[1]
            )
            if is_new and (not starts or title or top - 1 not in cells.index or _familiar(last) > 1):
                starts.append((top, title, number))
    if len(starts) < 2:
        return {title or f"row {top}": grid for top, title, _ in starts}
    tables = {}
    for (top, title, header), end in zip(starts, [*(top - 1 for top, _, _ in starts[1:]), None], strict=False):
        body = cells.loc[max(top, header) + 1 : end]
        if len(body) > 3 or _familiar(_rows(front.loc[[header]])[header]):
            name = f"{title} at row {top}" if title in tables else title or f"row {top}"
            tables[name] = replace(grid, cells=pd.concat([cells.loc[[header]], body]))
    return tables


def _familiar(row: _Row, known: Collection[str] = _KNOWN) -> int:
    return len({usual_names.bare(cell) for cell in row.values()} & set(known))


def column_names(header: Iterable[object]) -> list[str]:
    """Trimmed names, with one for each column that has none."""
    cells = trimmed(pd.Series([str(cell) for cell in header], dtype="str"))
    names = [cell or f"column {place}" for place, cell in enumerate(cells, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}. Rename or remove all but one.")
    return names


def _rows(cells: pd.DataFrame) -> dict[int, _Row]:
    return {
        number: {place: cell.strip() for place, cell in enumerate(row) if cell.strip()}
        for number, row in zip(cells.index, cells.to_numpy().tolist(), strict=True)
    }


class _Shape:
    """The places that most rows of data fill (`used`), and those that hold `numbers`."""

    def __init__(self, rows: list[_Row]) -> None:
        data = [row for row in rows if any(map(looks_numeric, row.values()))] or rows
        usual = median_low(map(len, data[len(data) // 2 :]))
        data = [row for row in data if 2 * len(row) > usual][-50:]
        filled = Counter(place for row in data for place, cell in row.items())
        numeric = Counter(place for row in data for place, cell in row.items() if looks_numeric(cell))
        self.used = {place for place, count in filled.items() if 2 * count >= len(data)}
        self.numbers = {place for place in self.used if 2 * numeric[place] > filled[place]}

    def numbers_in(self, row: _Row) -> int:
        return sum(looks_numeric(row.get(place, "")) for place in self.numbers)

    def is_data(self, row: _Row) -> bool:
        return 2 * self.numbers_in(row) > len(self.numbers) and 2 * len(row) > len(self.used)

    def is_wordy(self, row: _Row) -> bool:
        """Whether a row is mostly words, even where data have numbers."""
        words = {place for place, cell in row.items() if not looks_numeric(cell) and cell.casefold() not in MISSING}
        return 2 * len(words) >= len(row) and not self.is_data(row) and bool(words & (self.numbers or self.used))


def _header(rows: dict[int, _Row], shape: _Shape, known: Collection[str]) -> int:
    """The number of the row that best names the columns of the data, whatever stands above it."""
    merits: dict[int, tuple[float, ...]] = {}
    data_above = details_above = 0
    for number, row in rows.items():
        rounds = [int(cell) for cell in row.values() if cell.isdecimal() and len(cell) < 6]
        if not merits and len(rounds) > 2 and set(np.diff(rounds)) == {1} and _familiar(row, known):
            return number  # as in subject, 1, 2, 3
        if shape.is_data(row):
            data_above += 1
            details_above += len(row) == 2 and not looks_numeric(row[min(row)])
        if data_above - details_above > 3:  # a title can look like data, as can details such as "Sessions, 4"
            break
        named = len(shape.used & row.keys())
        if not shape.is_wordy(row) or 2 * named < len(shape.used):
            continue
        familiar = _familiar(row, known)
        if not shape.numbers:  # nothing tells names from data, so the first full row wins unless a later one is clear
            merits[number] = (familiar > 1, named)
        elif familiar or not data_above:
            single_words = sum(" " not in cell and not _UNIT.fullmatch(cell) for cell in row.values()) / len(row)
            follows_a_gap = number > 1 and number - 1 not in rows
            merits[number] = (familiar, -data_above, named, single_words, named - len(row), follows_a_gap)
    if not merits:
        first = next((number for number, row in rows.items() if shape.is_data(row)), min(rows))
        raise InputError(f"row {first} holds data, and no row above it names every column. Add a header row.")
    return max(merits, key=merits.__getitem__)


def _footer(rows: dict[int, _Row], shape: _Shape, header: _Row) -> dict[int, _Row]:
    """The last rows, as far up as they are notes and cannot be data."""
    last_gap = max((number for number in list(rows)[1:] if number - 1 not in rows), default=np.inf)
    notes: list[int] = []
    for number, row in reversed(rows.items()):
        if not shape.numbers or not _is_note(row, shape, header, set_off=number >= last_gap):
            break
        notes.append(number)
    return {number: rows[number] for number in reversed(notes)}


def _is_note(row: _Row, shape: _Shape, header: _Row, set_off: bool) -> bool:
    """`set_off` says that an empty row parts this one from the table."""
    place, text = next(iter(row.items()))
    if not row.keys() & (header.keys() | shape.used):
        return set_off
    if looks_numeric(text) or text.casefold() in MISSING or row == header:
        return False
    short, misplaced, numbers = len(row) < len(shape.used), place in shape.numbers, shape.numbers_in(row)
    if numbers and numbers + misplaced == len(shape.numbers) and not short and row.keys() <= header.keys():
        return False  # a whole row of data, whatever its name
    if _REMARK.match(text):
        return short or misplaced or not numbers
    if len(text.split()) > 2:
        return misplaced or not numbers
    if numbers:
        return set_off and misplaced and 2 * len(row) <= len(shape.used)
    return (set_off or misplaced) and (short or len(row) > len(header) or len(shape.numbers) > 1)


def _named(body: pd.DataFrame, header: pd.Series) -> pd.DataFrame:
    """The rows with the header's names, without empty unnamed columns and repeats of the header."""
    repeats = np.ones(len(body), dtype=bool)
    for place, name in enumerate(header):
        if repeats.any():
            repeats[repeats] = body.iloc[:, place][repeats].isin([name, f"\ufeff{name}"])
    body = body[~repeats] if repeats.any() else body
    used = [bool(name.strip()) or filled_rows(body.iloc[:, [place]]).any() for place, name in enumerate(header)]
    names = [name.strip() or f"column {int(place) + 1}" for place, name in zip(body.columns, header, strict=True)]
    return body.set_axis(column_names(names), axis=1).loc[:, slice(None) if all(used) else used]
