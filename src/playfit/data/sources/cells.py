"""From cells as people type them to columns of numbers or text."""

import json
import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.types import is_bool_dtype, is_float_dtype, is_integer_dtype, is_object_dtype, is_string_dtype

from playfit.arrays import Array
from playfit.errors import InputError
from playfit.spreadsheets.grid import DIGIT_GAPS, NUMBER

MISSING = ("na", "n/a", "#n/a", "nan", "null", ".", "-")
"""What programs write for a missing number. In a column that holds other text these are labels."""

_STACKED = re.compile(
    r"\[?(?:(?<![a-z])(?:[mprt]|match|round|period|trial|player)[\s_.-]?)?\{(?:match|round|player)\}\]?"
)


def as_text(value: object) -> str:
    """A cell as a label: 3.0 is "3", a missing value is empty, and a mapping or a list is JSON."""
    if isinstance(value, dict | list | np.ndarray):
        is_empty = isinstance(value, np.ndarray) and not value.size
        return "" if is_empty else json.dumps(value, ensure_ascii=False, default=lambda each: np.asarray(each).tolist())
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return "" if pd.isna(value) is True else str(value).strip()


@lru_cache(maxsize=100_000)
def plain(name: str) -> str:
    """A column's name without its case, spaces and punctuation. That of p{player}_payoff is payoff."""
    return re.sub(r"[\s_.-]", "", _STACKED.sub("", name.casefold()) or name.casefold())


def trimmed(texts: pd.Series) -> pd.Series:
    """Text with composed accents, without outer spaces or the apostrophe that keeps a spreadsheet from running it."""
    return texts.str.normalize("NFC").str.strip().str.replace(r"^'\s*([=+@-])", r"\1", regex=True)


def typed(frame: pd.DataFrame, *, usual_decimal: str | None = ".") -> pd.DataFrame:
    """Trim every column of text, and turn those that hold nothing but numbers into numbers.

    Cells such as 1.234 follow the table's other numbers. Failing those they follow `usual_decimal`, if they hold it.
    """
    columns: dict[Hashable, Any] = {name: _widened(column) for name, column in frame.items()}
    texts = _texts({name: column for name, column in columns.items() if is_string_dtype(column.dtype)})
    certain = {mark for text in texts.values() if len(text.numbers) == 1 for mark in text.numbers}
    for name, text in texts.items():
        decimals = list(text.numbers)
        if len(decimals) == 2 and text.marked.any():
            cell = text.cells[int(text.marked.argmax())]
            decimals = list(certain) or [mark for mark in decimals if mark == usual_decimal and mark in cell]
            if len(decimals) != 1:
                row = frame.index[int(np.argmax(text.marked[text.codes]))]
                raise InputError(
                    f"row {row}, column {name}: {cell} could have a decimal mark or a thousands separator. Save the"
                    " file with commas between cells, decimal points and no thousands separators."
                )
        columns[name] = text.values(decimals[0] if decimals else None)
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
    if isinstance(column.dtype, pd.StringDtype):
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if is_object_dtype(column):
        column = column.where(column.notna(), np.nan).infer_objects()
    if is_object_dtype(column):
        return column.map(as_text).astype("str")
    if is_float_dtype(column) and column.dtype in (np.dtype("float32"), pd.Float32Dtype()):
        codes, values = pd.factorize(column.to_numpy("float32", na_value=np.nan), use_na_sentinel=False)
        return pd.Series(values.astype(str).astype(float)[codes], index=column.index)  # a single's 0.1 is 0.1
    if is_float_dtype(column) or ((is_integer_dtype(column) or is_bool_dtype(column)) and column.hasnans):
        return column.astype("float64")
    return column.astype("int64") if is_integer_dtype(column) else column


class _Text(NamedTuple):
    """A column of text: each row's place among its distinct `cells`, and what is known of each of those."""

    codes: Array
    cells: ExtensionArray
    marked: Array
    """Whether it holds a point or a comma."""
    numbers: dict[str, Array]
    """Its value with each decimal mark with which all are numbers."""

    def values(self, decimal: str | None) -> ExtensionArray | Array:
        if decimal is None:
            return self.cells.take(self.codes)
        numbers = self.numbers[decimal]
        given = ~np.isnan(numbers)
        if self.marked[given].all() and len(np.unique(numbers[given])) < given.sum():
            labels = pd.Series(self.cells).where(given).str.replace(",", ".")
            if labels[given].str.fullmatch(r"[0-9]+\.[1-9][0-9]*").all() and labels.nunique() > len({*numbers[given]}):
                return labels.array.take(self.codes)  # 1.1, 1.2 ... 1.10 would merge as numbers
        whole = given.all() and ((numbers == numbers.round()) & (abs(numbers) < 2**53)).all()
        return (numbers.astype("int64") if whole else numbers)[self.codes]


def _texts(columns: dict[Hashable, pd.Series]) -> dict[Hashable, _Text]:
    """The distinct cells of all the columns are examined at once, since a table may have thousands of columns."""
    if not columns:
        return {}
    codes, distinct = zip(*(each.array.factorize(use_na_sentinel=False) for each in columns.values()), strict=True)
    cells = trimmed(pd.Series(np.concatenate([each.to_numpy(object, na_value="") for each in distinct]), dtype="str"))
    filled, marked = (cells != "").to_numpy(), cells.str.contains("[.,]").to_numpy()
    given = filled & ~cells.str.lower().isin(MISSING).to_numpy()
    numbers, identifier = {}, cells.str.match(r"0[0-9]+$|[0-9]{16,}$")
    for mark, pattern in NUMBER.items():
        digits = cells.where(cells.str.fullmatch(pattern) & ~identifier)
        digits = digits.str.replace(f"[{',' if mark == '.' else '.'}{DIGIT_GAPS}]", "", regex=True)
        numbers[mark] = digits.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-").astype("float64").to_numpy()
    texts, ends, labels = {}, np.cumsum([0, *map(len, distinct)]), cells.where(filled).array
    for name, own, at in zip(columns, codes, map(slice, ends, ends[1:]), strict=True):
        only_markers = filled[at].any() and not given[at].any()
        fit = {mark: each[at] for mark, each in numbers.items() if not np.isnan(each[at][given[at]]).any()}
        texts[name] = _Text(own, labels[at], marked[at] & given[at], {} if only_markers else fit)
    return texts
