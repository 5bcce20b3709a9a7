"""A file's rows by meaning, with what is worked out of each, and errors that name the rows at fault."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from playfit.arrays import Array
from playfit.data.columns import column_called
from playfit.data.keys import id_key, numbered, ranked
from playfit.data.sources.cells import MISSING, as_text
from playfit.data.sources.sheets import Sheet
from playfit.errors import InputError, counted, option
from playfit.report import tables

SHOWN = 5
"""Rows shown in an error."""

TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


def naming(key: str) -> str:
    """The option that names a meaning's column."""
    return option("columns", {key: "COLUMN"})


def ignoring(key: str) -> str:
    """The option that says that it has none."""
    return option("columns", {key: None})


def to_fill_in(column: str) -> str:
    """The remedy for empty cells."""
    test = option("where", (column if column.replace(".", "_").isidentifier() else f"`{column}`") + ' != ""')
    return f"Fill it in, or leave those rows out with {test}"


@dataclass(frozen=True, eq=False)
class Records(Sheet):
    """A sheet indexed by file and row number, and the column `found` for each meaning.

    A `key` is a meaning such as "round", or the name of a column that has none.
    """

    found: Mapping[str, str] = field(default_factory=dict)
    rows: dict[str, Array] = field(default_factory=dict)
    """What has been worked out of each row so far, such as its `person` and `seat`."""
    missing: tuple[tuple[str | None, str], ...] = ()
    """The user's labels for a missing value, each with its one column, or None if it holds in all."""

    @classmethod
    def of(cls, sheet: Sheet, found: Mapping[str, str]) -> "Records":
        """With notes of their own, so that the sheet stays as it is."""
        return cls(sheet.source, sheet.frame, sheet.labels, sheet.borrowed, list(sheet.notes), found)

    @property
    def own(self) -> Array:
        """Whether each row is of someone who is studied. An outsider's counts only as a move that others faced."""
        return ~self.rows["outsider"]

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, key: str) -> bool:
        return key in self.found

    def take(self, rows: Array) -> "Records":
        """The rows at these places, or under this mask."""
        places = np.arange(len(self))[rows]
        if len(places) == len(self) and (np.diff(places) == 1).all():
            return replace(self, rows=dict(self.rows))
        return replace(self, frame=self.frame.take(places), rows={name: own[places] for name, own in self.rows.items()})

    def with_columns(self, made: Mapping[str, Any] | pd.DataFrame, **found: str) -> "Records":
        """These records with further columns, or others under the same names. Some may be `found` for a meaning."""
        frame = self.frame.assign(**{str(name): getattr(each, "array", each) for name, each in made.items()})
        return replace(self, frame=frame, found={**self.found, **found})

    def name(self, key: str) -> str:
        return self.found.get(key, key)

    def called(self, name: str) -> str | None:
        """The column that a user means by a name or a meaning."""
        return column_called(name, self.names) or self.found.get(name)

    def column(self, key: str) -> pd.Series:
        return self.frame[self.name(key)].reset_index(drop=True)

    def filled(self, key: str) -> Array:
        return self.column(key).notna().to_numpy()

    def texts(self, key: str) -> tuple[Array, list[str]]:
        """A code for each row, and the text of each code: its Stata label if it has one, and empty if it is missing."""
        codes, distinct = pd.factorize(self.column(key), use_na_sentinel=False)
        labels = self.labels.get(self.name(key), {})
        return codes, [labels.get(value) or as_text(value) for value in distinct]

    def each(self, key: str, function: Callable[[str], Any] = str, dtype: type = object) -> Array:
        """A function of each row's text, which is called once for each distinct one."""
        codes, texts = self.texts(key)
        return np.array(list(map(function, texts)), dtype)[codes]

    def ranks(self, key: str) -> Array:
        """The rank of each row's id: -1 where it is empty, and 0 throughout if there is no such column."""
        return ranked(self.column(key), id_key) if key in self else np.zeros(len(self), dtype=np.int64)

    def numbered(self, *keys: str) -> Array:
        """A code for each combination of some ids."""
        return numbered(*map(self.ranks, keys))

    def codes(self, key: str) -> Array:
        """The `ranks` of an id that every row must have."""
        codes = self.ranks(key)
        self.require(key, codes >= 0)
        return codes

    def values(self, key: str) -> Array:
        """Each cell as a number, with true and yes as 1. Any other text is NaN."""
        column = self.column(key)
        if is_numeric_dtype(column):
            return column.to_numpy(float)
        codes, texts = self.texts(key)
        cells = pd.Series(texts, dtype="str").str.casefold()
        return pd.to_numeric(cells, errors="coerce").fillna(cells.map(TRUTH)).to_numpy(float)[codes]

    def holds(self, key: str, labels: Sequence[str]) -> Array:
        """[label, row]: whether each cell is that label, whatever its case and however a number is spelt."""
        codes, texts = self.texts(key)
        words = np.array([text.casefold() for text in texts])
        numbers = self.values(key)[np.unique(codes, return_index=True)[1]]
        marks = [(words == each.casefold()) | (numbers == pd.to_numeric(each, "coerce")) for each in labels]
        return np.reshape(marks, (len(labels), len(texts))).astype(bool)[:, codes]

    def labels_for(self, key: str) -> list[str]:
        """The user's labels for a missing value in a column."""
        return [label for column, label in self.missing if column in (None, self.name(key))]

    def coded(self, key: str) -> Array:
        """Whether each cell is one of the user's labels for a missing value."""
        labels = self.labels_for(key) if self.name(key) in self.frame else []
        return cast(Array, self.holds(key, labels).any(0)) if labels else np.zeros(len(self), bool)

    def blank(self, key: str) -> Array:
        """Whether each cell is empty, or is what programs write for that. Beside "+", "-" is a label."""
        column = self.column(key)
        if is_numeric_dtype(column):
            return column.isna().to_numpy()
        codes, texts = self.texts(key)
        marks = {"", *MISSING} - ({"-"} if "+" in texts else set())
        return np.array([text.casefold() in marks for text in texts], bool)[codes]

    def emptied(self, key: str, cells: Array) -> "Records":
        """These records without some cells of a column."""
        return self.with_columns({self.name(key): self.column(key).mask(cells)}) if cells.any() else self

    def numbers(self, key: str) -> Array:
        """Each cell as a number, or NaN where it is empty. Anything else is refused."""
        values = self.values(key)
        if (doubtful := ~np.isfinite(values) & self.filled(key)).any():
            doubtful[doubtful] = ~self.column(key)[doubtful].astype("str").str.casefold().isin(MISSING)
            remedy = "Give plain numbers, without units, or work them out with `derive=`."
            self.refuse(doubtful, f"{self.name(key)} is not a number", remedy, [key])
        return values

    def flags(self, key: str) -> Array:
        """Each cell as true or false. An empty cell is false, as is a column that the table lacks."""
        if self.name(key) not in self.frame or (key == "timed_out" and key not in self):
            return np.zeros(len(self), dtype=bool)
        values = np.nan_to_num(self.numbers(key))
        remedy = f"Give 1 or 0, or ignore the column with {ignoring(key)}" if key in self else "Give 1 or 0."
        self.refuse(~np.isin(values, (0, 1)), f"{self.name(key)} is neither true nor false", remedy, [key])
        return cast(Array, values == 1)

    def require(self, key: str, filled: Array) -> None:
        self.refuse(~filled, f"{self.name(key)} is empty", to_fill_in(self.name(key)), [key])

    def refuse(self, faulty: Array, problem: str, remedy: str, keys: Sequence[str] = (), **beside: Array) -> None:
        """Stop if any row is `faulty`, and show the first few with their cells for `keys` and any values `beside`."""
        if not faulty.any():
            return
        first = np.flatnonzero(faulty)[:SHOWN]
        frame = self.frame.iloc[first]
        shown = {"file": frame.index.get_level_values(0).tolist(), "row": frame.index.get_level_values(1).tolist()}
        if len(self.frame.index.unique(0)) == 1:
            del shown["file"]
        for key in (*(key for key in ("session", "subject", "match", "round") if key in self), *keys):
            if self.name(key) in frame and (key in self or key not in ("group", "role", "realised", "other_action")):
                shown[self.name(key)] = [as_text(cell)[:40] for cell in frame[self.name(key)]]
        shown |= {name: [f"{value:.10g}" for value in values[first]] for name, values in beside.items()}
        rows = tables.render(pd.DataFrame(shown), "text")
        raise InputError(f"{problem} in {counted(faulty.sum(), 'row')}:\n\n{rows}\n{remedy}")

    def refuse_groups(self, faulty: Array, problem: str, remedy: str, keys: Sequence[str], **beside: Array) -> None:
        """The same, with the rows of each `group_round` together."""
        if faulty.any():
            order = np.argsort(self.rows["group_round"], kind="stable")
            self.take(order).refuse(faulty[order], problem, remedy, keys, **{k: v[order] for k, v in beside.items()})
