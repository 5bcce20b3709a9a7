"""Find the table in a grid of text: its separator, and its header below any titles."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from statistics import median_low

import numpy as np
import pandas as pd

from playfit.data.cells import looks_numeric, trimmed, typed
from playfit.errors import InputError

TOP = 200
"""Rows looked at to find the separator and the header."""


def table_from_text(text: str) -> pd.DataFrame:
    """The table in delimited text, indexed by row number."""
    separator = _separator([line for line in text[:2_000_000].split("\n")[: 2 * TOP] if line.strip()])
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        widths = np.fromiter(map(len, reader), np.int64)
        grid = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            header=None,
            names=range(widths.max(initial=1)),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"is not a table ({str(error).strip()}). Look for a quote that is never closed.") from None
    header = _header(grid)
    if (beyond := _filled(grid.iloc[header + 1 :, widths[header] :])).any():
        raise InputError(
            f"row {header + 2 + beyond.argmax()} has more cells than the header, row {header + 1}. Name every column,"
            f" and put quotes around any cell that holds {separator!r}."
        )
    return typed(_below(grid, header), usual_decimal=None if separator == ";" else ".")


def table_from_grid(grid: pd.DataFrame) -> pd.DataFrame:
    """The table in a sheet of text, indexed by row number."""
    return typed(_below(grid, _header(grid)))


def column_names(header: Iterable[object]) -> list[str]:
    """Trimmed names, with one for each column that has none."""
    cells = trimmed(pd.Series([str(cell) for cell in header], dtype="str"))
    names = [cell or f"column {place}" for place, cell in enumerate(cells, 1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}. Rename or remove all but one.")
    return names


def _separator(lines: list[str]) -> str:
    """The separator that splits most lines alike. A file of one column gets one that no text holds."""

    def agreement(separator: str) -> tuple[int, int]:
        if not any(separator in line and not looks_numeric(line.strip()) for line in lines):
            return 0, 0
        widths = Counter(len(next(csv.reader([line[:100_000]], delimiter=separator))) for line in lines)
        return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))

    return max("\x1f\t;,|", key=agreement)


def _filled(grid: pd.DataFrame) -> np.ndarray:
    """Whether each row holds anything."""
    filled = np.zeros(len(grid), dtype=bool)
    for _, column in grid.items():
        filled[~filled] = column[~filled].str.strip() != ""
    return filled


def _header(grid: pd.DataFrame) -> int:
    """The place of the first row that is about as full as the usual row. Those above it are titles."""
    places = np.flatnonzero(_filled(grid))[:TOP]
    rows = [[cell.strip() for cell in row] for row in grid.iloc[places].to_numpy().tolist()]
    if not rows:
        raise InputError("is empty. Give a table with a header row.")
    counts = [sum(map(bool, row)) for row in rows]
    usual = max(median_low(counts), min(2, counts[-1]), min(2, max(counts[:2])))
    for place, row, count in zip(places, rows, counts, strict=True):
        unnamed_index = not row[0] and count > 1
        if count + unnamed_index < usual and (count <= 2 or 2 * count <= usual):
            continue
        if 2 * sum(map(looks_numeric, row)) <= count:
            return int(place)
        break
    raise InputError(f"row {place + 1} holds data, and no row above it names every column. Add a header row.")


def _below(grid: pd.DataFrame, header: int) -> pd.DataFrame:
    """The rows under the header, without empty rows, empty unnamed columns and repeats of the header."""
    names = grid.iloc[header]
    body: pd.DataFrame = grid.iloc[header + 1 :]
    repeats = np.ones(len(body), dtype=bool)
    for place, name in enumerate(names):
        repeats[repeats] = body.iloc[:, place][repeats].str.lstrip("\ufeff") == name
    body = body.take(np.flatnonzero(_filled(body) & ~repeats))
    used = [bool(name.strip()) or _filled(body.iloc[:, [place]]).any() for place, name in enumerate(names)]
    body = body.set_axis(column_names(names), axis=1).set_axis(body.index + 1)
    return body.drop(columns=[name for name, kept in zip(body.columns, used, strict=True) if not kept])
