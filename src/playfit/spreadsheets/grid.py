"""A sheet's cells as text, and the ways in which people write numbers in them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from playfit.arrays import Array

DIGIT_GAPS = " '\u2019\xa0\u202f"
"""What may stand between groups of three digits, besides the mark that is not the decimal one."""


def _number(decimal: str, thousands: str) -> str:
    whole = f"(?:[0-9]+|[1-9][0-9]?[0-9]?(?:[{thousands}{DIGIT_GAPS}][0-9][0-9][0-9])+)"
    return f"[-+\N{MINUS SIGN}]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
"""The pattern of a number with each decimal mark."""

_ANY_NUMBER = re.compile("|".join(NUMBER.values()))


@dataclass(frozen=True, eq=False)
class Grid:
    """`cells` is text, indexed by row number from 1. Empty rows are left out.

    A text file also has a `separator`, and the `widths` (numbers of cells) of its rows, by row number.
    """

    cells: pd.DataFrame
    separator: str | None = None
    widths: pd.Series | None = None


def looks_numeric(cell: str) -> bool:
    return _ANY_NUMBER.fullmatch(cell) is not None


def filled_rows(cells: pd.DataFrame, holding: str = "") -> Array:
    """Whether each row has a cell that begins with a pattern or, without one, anything but spaces."""
    filled, first = np.zeros(len(cells), dtype=bool), 0
    while first < cells.shape[1] and len(left := np.flatnonzero(~filled)):
        columns = cells.iloc[:, first : first + (1 if len(left) > 1_000 else 1 + 10 * first)]  # there may be thousands
        part = columns.iloc[left]
        texts = (part.iloc[:, 0] if part.shape[1] == 1 else pd.Series(part.to_numpy().ravel("F"), dtype="str")).str
        filled[left] = np.array(texts.match(holding) if holding else texts.strip() != "").reshape(-1, len(left)).any(0)
        first += columns.shape[1]
    return filled
