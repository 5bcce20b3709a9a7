"""From cells as people type them to columns of numbers or text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import cast

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.types import is_bool_dtype, is_float_dtype, is_integer_dtype, is_object_dtype, is_string_dtype

from playfit.errors import InputError
from playfit.spreadsheets.grid import DIGIT_GAPS, NUMBER

MISSING = ("na", "n/a", "#n/a", "nan", "null", ".", "-")
"""What programs write for a missing number. In a column that holds other text these are labels."""


def as_text(value: object) -> str:
    """A cell as a label: 3.0 is "3", and a missing value is empty."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return "" if pd.isna(value) is True else str(value).strip()


def plain(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\s_.-]", "", name.casefold())


def trimmed(texts: pd.Series) -> pd.Series:
    """Text with composed accents, without outer spaces or the apostrophe that keeps a spreadsheet from running it."""
    return texts.str.normalize("NFC").str.strip().str.replace(r"^'\s*([=+@-])", r"\1", regex=True)


def typed(frame: pd.DataFrame, *, usual_decimal: str | None = ".") -> pd.DataFrame:
    """Trim every column of text, and turn those that hold nothing but numbers into numbers.

    Cells such as 1.234 follow the table's other numbers. Failing those they follow `usual_decimal`, if they hold it.
    """
    columns = {name: _widened(column) for name, column in frame.items()}
    texts = {name: _Text(column) for name, column in columns.items() if is_string_dtype(column.dtype)}
    certain = {text.decimals[0] for text in texts.values() if len(text.decimals) == 1}
    for name, text in texts.items():
        decimals = text.decimals
        if len(decimals) == 2 and (marked := text.cells[text.cells.str.contains("[.,]")]).size:
            cell = marked.iloc[0]
            decimals = list(certain) or [mark for mark in decimals if mark == usual_decimal and mark in cell]
            if len(decimals) != 1:
                row = frame.index[int(np.argmax(text.codes == marked.index[0]))]
                raise InputError(
                    f"row {row}, column {name}: {cell} could have a decimal mark or a thousands separator. Save the"
                    " file with commas between cells, decimal points and no thousands separators."
                )
        columns[name] = pd.Series(text.values(decimals[0] if decimals else None), index=frame.index)
    return pd.DataFrame(columns, index=frame.index)


def retyped(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Some rows of a table, with numbers in those of the named columns that were text only for the other rows' sake."""
    columns = {}
    for name in (name for name in names if is_string_dtype(frame[name].dtype)):
        with suppress(InputError):  # a column whose decimal mark is in doubt stays text
            columns[name] = typed(frame[[name]])[name].array
    return frame.assign(**columns)


def _widened(column: pd.Series) -> pd.Series:
    """A column as 64-bit numbers, truth values, times or text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if is_object_dtype(column):
        column = column.infer_objects()
    if is_object_dtype(column):
        return column.map(as_text).astype("str")
    if is_float_dtype(column) and column.dtype in (np.dtype("float32"), pd.Float32Dtype()):
        codes, values = pd.factorize(column.to_numpy("float32", na_value=np.nan), use_na_sentinel=False)
        return pd.Series(values.astype(str).astype(float)[codes], index=column.index)  # a single's 0.1 is 0.1
    if is_float_dtype(column) or ((is_integer_dtype(column) or is_bool_dtype(column)) and column.hasnans):
        return column.astype("float64")
    return column.astype("int64") if is_integer_dtype(column) else column


class _Text:
    """A column of text by its distinct `cells`, and the `decimals` (marks) with which all of them are numbers."""

    def __init__(self, column: pd.Series) -> None:
        self.codes, distinct = pd.factorize(column.fillna(""))
        self.cells = trimmed(pd.Series(distinct, dtype="str"))
        self.given = self.cells[(self.cells != "") & ~self.cells.str.lower().isin(MISSING)]
        identifiers = self.given.str.match(r"0[0-9]+$|[0-9]{16,}$").any()
        only_markers = self.given.empty and (self.cells != "").any()
        self.decimals = [
            mark
            for mark, pattern in NUMBER.items()
            if not (identifiers or only_markers) and self.given.str.fullmatch(pattern).all()
        ]

    def values(self, decimal: str | None) -> ExtensionArray:
        if decimal is None:
            return cast(ExtensionArray, self.cells.where(self.cells != "").array.take(self.codes))
        digits = self.given.str.replace(f"[{',' if decimal == '.' else '.'}{DIGIT_GAPS}]", "", regex=True)
        digits = digits.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
        numbers = digits.astype("float64")
        if digits.str.fullmatch(r"[0-9]+\.[1-9][0-9]*").all() and numbers.nunique() < digits.nunique():
            # Labels that run 1.1, 1.2 ... 1.10 would merge as numbers.
            return digits.reindex(self.cells.index).array.take(self.codes)
        numbers = numbers.reindex(self.cells.index)
        whole = ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()
        return (numbers.astype("int64") if whole else numbers).array.take(self.codes)
