"""Tables in each output format. Users' text stays text in all of them."""

import json
import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

from playfit.errors import unknown

_SPREADSHEET_FORMULA = re.compile(r"(?![+-]?[\d.]+(?:[eE][+-]?\d+)?$)\s*[=+@-]")
_MARKUP = re.compile(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))")
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon phi"
    " chi psi omega"
)
GREEK = {name: chr(0x3B1 + place) for place, name in enumerate(_GREEK.split()) if name != "-"}
"""Each lower-case letter, by its name."""
_LATEX = {
    **{letter: f"$\\{name}$" for name, letter in GREEK.items()},
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


class Grid(NamedTuple):
    """Cells as they are read. `align` has l, r or c for each column, and `rule` is the row that has a line above it."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    rule: int | None = None


def render(frame: pd.DataFrame, format: str) -> str:
    """The table in one of `FORMATS`, ending with a new line. `csv` and `json` keep every digit."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    return FOR_PROGRAMS[format](frame) if format in FOR_PROGRAMS else FOR_READING[format](grid_of(frame))


def _is_number(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def _shown(column: pd.Series) -> list[str]:
    """A column's cells for reading: numbers share their decimals, enough to show three digits of a typical one."""
    if not is_float_dtype(column):
        return ["" if pd.isna(value) else str(value) for value in column]
    sizes = column.abs()[lambda size: (size > 1e-12) & (size < math.inf)]
    decimals = 0
    if (sizes % 1 != 0).any():
        decimals = min(max(2 - math.floor(math.log10(sizes.quantile(0.25))), 3), 10)
    largest = sizes.max() if len(sizes) else 0.0
    return ["" if pd.isna(value) else decimal(value, decimals, largest) for value in column]


def decimal(value: float, decimals: int, beside: float) -> str:
    """A number to so many decimals, or in scientific form if those are all 0 and it is more than rounding error.

    `beside` is the size of the numbers that it stands with.
    """
    text = f"{value:z.{decimals}f}"
    return f"{value:.2e}" if float(text) == 0 and abs(value) > max(1e-9 * beside, 1e-12) else text


def grid_of(frame: pd.DataFrame) -> Grid:
    columns = [_shown(column) for _, column in frame.items()]
    align = "".join("r" if _is_number(column) else "l" for _, column in frame.items())
    return Grid([str(name) for name in frame.columns], list(zip(*columns, strict=True)), align)


def _padded(grid: Grid, escape: Callable[[str], str] = str) -> list[tuple[str, ...]]:
    """The header and the rows, padded into columns."""
    columns = []
    for align, *column in zip(grid.align, grid.header, *grid.rows, strict=True):
        cells = [escape(" ".join(cell.splitlines())) for cell in column]
        width, pad = max(3, *map(len, cells)), str.ljust if align == "l" else str.rjust
        columns.append([pad(cell, width) for cell in cells])
    return list(zip(*columns, strict=True))


def _text(grid: Grid) -> str:
    return "".join("  ".join(row).rstrip() + "\n" for row in _padded(grid))


def _markdown(grid: Grid) -> str:
    header, *rows = _padded(grid, lambda text: _MARKUP.sub(r"\\\1", text))
    ends = {"l": "--", "r": "-:", "c": "::"}
    rule = tuple(("-" * (len(cell) - 2)).join(ends[align]) for cell, align in zip(header, grid.align, strict=True))
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _for_latex(text: str) -> str:
    if re.fullmatch(r"-\d[\d,.]*(e-\d+)?", text):
        return f"$-${text[1:]}"
    return "".join(_LATEX.get(character, character) for character in text)


def _latex(grid: Grid) -> str:
    header, *body = (" & ".join(row) + r" \\" for row in _padded(grid, _for_latex))
    if grid.rule is not None:
        body.insert(grid.rule, r"\midrule")
    lines = [rf"\begin{{tabular}}{{{grid.align}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _inert(value: object) -> object:
    """Text that a spreadsheet would run as a formula, behind the apostrophe that keeps it text."""
    return f"'{value}" if isinstance(value, str) and _SPREADSHEET_FORMULA.match(value) else value


def _csv(frame: pd.DataFrame) -> str:
    safe = frame.copy()
    for place, (_, column) in enumerate(frame.items()):
        if not is_numeric_dtype(column):
            safe.isetitem(place, column.astype("category").map(_inert).array)
    return safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n")


def plain_rows(frame: pd.DataFrame) -> list[dict[str, object]]:
    """Rows that JSON can hold. It has no infinity, so that is the text "inf" or "-inf"; a missing value is None."""

    def plain(value: object) -> object:
        return str(value) if isinstance(value, float) and math.isinf(value) else value

    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [{str(name): plain(value) for name, value in row.items()} for row in rows]


def _json(frame: pd.DataFrame) -> str:
    return "[\n" + ",\n".join(json.dumps(row, default=str) for row in plain_rows(frame)) + "\n]\n"


FOR_READING: dict[str, Callable[[Grid], str]] = {"text": _text, "markdown": _markdown, "latex": _latex}
FOR_PROGRAMS: dict[str, Callable[[pd.DataFrame], str]] = {"csv": _csv, "json": _json}
FORMATS = (*FOR_READING, *FOR_PROGRAMS)
