"""Tables in each output format. Users' text stays text in all of them."""

import json
import math
import re
from collections.abc import Callable

import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

from playfit.errors import unknown

_SPREADSHEET_FORMULA = re.compile(r"(?![+-]?[\d.]+(?:[eE][+-]?\d+)?$)\s*[=+@-]")
_LATEX = {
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


def render(frame: pd.DataFrame, format: str) -> str:
    """The table in one of `FORMATS`, ending with a new line. `csv` and `json` keep every digit."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    return FORMATS[format](frame)


def _is_number(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def _shown(column: pd.Series, escape: Callable[[str], str]) -> list[str]:
    """A column's cells for reading: numbers share their decimals, enough to show three digits of a typical one."""
    if not is_float_dtype(column):
        write = str if _is_number(column) else lambda value: escape(" ".join(str(value).splitlines()))
        return ["" if pd.isna(value) else write(value) for value in column]
    sizes = column.abs()[lambda size: (size > 1e-12) & (size < math.inf)]
    decimals = 0
    if (sizes % 1 != 0).any():
        decimals = min(max(2 - math.floor(math.log10(sizes.quantile(0.25))), 3), 10)
    return ["" if pd.isna(value) else f"{value:z.{decimals}f}" for value in column]


def _rows(frame: pd.DataFrame, escape: Callable[[str], str] = str) -> list[tuple[str, ...]]:
    """The header and the rows, padded into columns."""
    columns = []
    for name, column in frame.items():
        cells = [escape(str(name)), *_shown(column, escape)]
        width, pad = max(3, *map(len, cells)), str.rjust if _is_number(column) else str.ljust
        columns.append([pad(cell, width) for cell in cells])
    return list(zip(*columns, strict=True))


def _text(frame: pd.DataFrame) -> str:
    return "".join("  ".join(row).rstrip() + "\n" for row in _rows(frame))


def _markdown(frame: pd.DataFrame) -> str:
    header, *rows = _rows(frame, lambda text: re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text))
    rule = tuple(
        "-" * (len(cell) - 1) + (":" if _is_number(column) else "-")
        for cell, (_, column) in zip(header, frame.items(), strict=True)
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _latex(frame: pd.DataFrame) -> str:
    rows = _rows(frame, lambda text: "".join(_LATEX.get(character, character) for character in text))
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    layout = "".join("r" if _is_number(column) else "l" for _, column in frame.items())
    lines = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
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


FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {
    "text": _text,
    "csv": _csv,
    "json": _json,
    "markdown": _markdown,
    "latex": _latex,
}
