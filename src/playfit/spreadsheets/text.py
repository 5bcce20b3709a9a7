"""The cells of a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from statistics import median_low

import numpy as np
import pandas as pd

from playfit import limits
from playfit.errors import InputError
from playfit.files import protect
from playfit.spreadsheets.grid import Grid, filled_rows, looks_numeric

_SAMPLED_LINES = 400


def opening(path: Path) -> bytes:
    """A file's first bytes, which tell its kind better than its name does. Every reader of tables begins here."""
    protect(path)
    try:
        with path.open("rb") as file:
            return file.read(512)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}). Check the path.") from None


def read_text(path: Path, encoding: str | None) -> str:
    encoding = encoding or "utf-8"
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}. Give one such as utf-8, cp1252 or utf-16.") from None
    except UnicodeError:
        text = None
    if text is None or 10 * text.count("\0") > len(text):
        if len(re.findall(rb"[\x01-\x08]", opening(path))) > 2 and opening(path)[:2] not in (b"\xff\xfe", b"\xfe\xff"):
            raise InputError(
                "is in a binary format that playfit does not read, or has lost its ending. Save it as CSV."
            )
        raise InputError(
            f"is not text in the encoding {encoding}. Save it as CSV UTF-8. A file of choices can instead have its"
            " encoding named, as in `encoding='cp1252'` or `encoding='utf-16'`."
        )
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"line {line} holds a NUL character, which is not text. Remove it in a text editor.")
    return text


def text_grid(text: str, separator: str | None = None) -> Grid:
    """The cells of delimited text. Without a `separator`, it is the one that splits most lines alike."""
    lines = text.split("\n")
    sample = [line[:100_000] for line in lines[:_SAMPLED_LINES] if line.strip()]
    separator = separator or _separator(sample)
    if '"' in text:
        widths = _widths(lines, separator, _UsualRow(sample, separator))
    else:
        widths = [line.count(separator) + 1 for line in lines]
    limits.within(max(widths), limits.COLUMNS, "columns", "Save only those that are needed.")
    limits.within(max(widths) * len(widths), limits.TABLE_CELLS, "rows x columns", "Save only those that are needed.")
    try:
        cells = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            names=range(max(1, *widths)),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"is not a table ({str(error).strip()}). Look for a quote that is never closed.") from None
    cells = cells.set_axis(cells.index + 1)
    return Grid(cells[filled_rows(cells)], separator, pd.Series(np.array(widths), index=range(1, len(widths) + 1)))


def _separator(lines: list[str]) -> str:
    """The separator that splits most lines alike. A file of one column gets one that no text holds."""

    def agreement(separator: str) -> tuple[int, int]:
        if not any(separator in line and not looks_numeric(line.strip()) for line in lines):
            return 0, 0
        widths = Counter(len(next(csv.reader([line], delimiter=separator))) for line in lines)
        return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))

    return max("\x1f\t;,|", key=agreement)


class _UsualRow:
    """The width of most of a file's lines, and the places at which most have a number."""

    def __init__(self, lines: list[str], separator: str) -> None:
        self.separator = separator
        rows = [next(csv.reader([line], delimiter=separator)) for line in lines]
        self.width = median_low(map(len, rows)) if rows else 1
        counts = Counter(place for row in rows for place, cell in enumerate(row) if looks_numeric(cell.strip()))
        self.numbers = [place for place, count in counts.items() if 2 * count >= len(rows)]

    def is_like(self, line: str) -> bool:
        """Whether a line would be such a row if it had no quotes."""
        cells = [cell.strip('" ') for cell in line.split(self.separator)]
        numbers = sum(looks_numeric(cells[place]) for place in self.numbers if place < len(cells))
        return len(cells) >= max(self.width, 2) and 2 * numbers >= len(self.numbers)


def _widths(lines: list[str], separator: str, usual: _UsualRow) -> list[int]:
    """The number of cells in each row. Stops where a stray quote has made one cell of several cells or rows."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    widths: list[int] = []
    start = 0
    try:
        for row in reader:
            own = lines[start : reader.line_num]
            if len(own) > 1 and (sum(map(usual.is_like, own)) > 1 or _badly_quoted(own, separator)):
                raise _stray_quote(len(widths) + 1, row, "\n")
            if len(row) < usual.width and usual.is_like(own[0]) and _badly_quoted(own, separator):
                raise _stray_quote(len(widths) + 1, row, separator)
            widths.append(len(row))
            start = reader.line_num
    except csv.Error:  # the cell has outgrown the library's limit
        raise InputError(
            f"row {len(widths) + 1} has a cell of over {csv.field_size_limit():,} characters. Remove any quote in that"
            " row that is never closed, or else shorten the cell."
        ) from None
    return widths


def _badly_quoted(lines: list[str], separator: str) -> bool:
    """Whether a quoted cell is never closed, or goes on after its closing quote."""
    try:
        list(csv.reader((line.rstrip() for line in lines), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False


def _stray_quote(number: int, row: list[str], swallowed: str) -> InputError:
    place, cell = next(((place, cell) for place, cell in enumerate(row, 1) if swallowed in cell), (len(row), row[-1]))
    what = "rows below it" if swallowed == "\n" else "cells after it"
    return InputError(
        f'row {number}, cell {place}: the quote that opens "{cell.split(swallowed)[0]:.30} takes in the {what}. Remove'
        " that quote. If the text really is one cell, write it on one line, in quotes, and double each quote inside it."
    )
