"""Whole-number codes for labels."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from playfit.arrays import Array, changes


def ranked(column: pd.Series, key: Callable[[str], str] | None = None) -> Array:
    """Codes from 0 in the labels' natural order, with S2 before S10 and case ignored. A missing label is -1.

    Labels with the same `key`, such as `id_key`, are one.
    """
    if not is_string_dtype(column.dtype):
        return pd.factorize(column, sort=True)[0]
    codes, labels = pd.factorize(column)
    key = key or (lambda text: re.sub(r"\d+", lambda digits: digits[0].zfill(20), text) + " " + text)
    return np.append(pd.factorize(np.array([*map(key, labels.str.casefold())], object), sort=True)[0], -1)[codes]


def folded(text: str) -> str:
    """Text without its case, and with the full-width letters and digits of East Asian keyboards as plain ones."""
    return unicodedata.normalize("NFKC", text).casefold()


def id_key(text: str) -> str:
    """An id without what people vary in typing it: leading zeros, case and spaces."""
    text = re.sub(r"(?<!\d) | (?!\d)", "", " ".join(folded(text).split()))
    decimals = re.findall(r"\d\.(\d+)", text)  # 1.01 is not 1.1
    return " ".join([re.sub(r"\d+", lambda digits: digits[0].lstrip("0").zfill(20), text), *decimals])


def numbered(first: Array, *rest: Array) -> Array:
    """Codes from 0 for the distinct combinations of some numeric keys, in their sorted order."""
    codes = _numbered(first)
    for inner in map(_numbered, rest):
        codes = _numbered(codes * (inner.max(initial=0) + 1) + inner)
    return codes


def _numbered(key: Array) -> Array:
    """Whole numbers that lie close together are counted, which is several times as fast as sorting them."""
    if key.dtype.kind != "i" or not len(key) or int(key.max()) - int(key.min()) > 4 * len(key):
        return pd.factorize(key, sort=True, use_na_sentinel=False)[0]
    places = key.astype(np.int64) - key.min()
    return np.asarray(np.take(np.cumsum(np.bincount(places) > 0) - 1, places))


def any_in(codes: Array, flags: Array) -> Array:
    """For each row, whether any row with its code is flagged."""
    return (np.bincount(codes, flags) > 0)[codes]


def over(codes: Array, values: Any, summary: Any) -> Array:
    """For each row, a summary such as "max" of the values in all the rows with its code."""
    return np.asarray(pd.Series(values).groupby(codes).transform(summary))


def repeated(*keys: Array) -> Array:
    """Whether each row has the same keys as some other."""
    codes = numbered(*keys)
    return np.bincount(codes)[codes] > 1


def places_by(codes: Array) -> Iterator[tuple[int, Array]]:
    """Each code that occurs, with the places of its rows."""
    order = np.argsort(codes, kind="stable")
    for places in np.split(order, np.flatnonzero(changes(codes[order])))[1:]:
        yield int(codes[places[0]]), places


def respelled(column: pd.Series) -> pd.Series:
    """A column with one spelling for each label, and whole numbers as integers."""
    if column.dtype == float:
        return column.astype("int64") if ((column % 1 == 0) & (column.abs() < 2**53)).all() else column
    if column.dtype != "str":
        return column
    _, first, codes = np.unique(ranked(column, id_key), return_index=True, return_inverse=True)
    return column.iloc[first[codes]].reset_index(drop=True)
