"""A table as it was read, with its value labels."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from playfit.data.sources.cells import as_text, typed
from playfit.data.sources.grids import column_names
from playfit.errors import listing, option
from playfit.notes import Caution, Detail

_NO_ANSWER = re.compile(
    r"\b(missing|n/?a|no (answer|response|reply|choice|decision|data)|not (answered|applicable|asked|available|stated)"
    r"|(don.?t|do not) know|unknown|unanswered|refus(ed|al)|declined|prefer not|skipped|timed?.?out)\b",
    re.IGNORECASE,
)
_CODE = re.compile(r"-\d+|9+[6-9]|9|77+|88+")
"""The numbers that codebooks set aside for a missing value."""
_DEGREE = re.compile(
    r"\b(very|strongly|somewhat|rather|fairly|slightly|extremely|completely|not at all|neither|sometimes|often)\b", re.I
)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table indexed by its rows' numbers in `source`.

    `labels` are by column and then by value, in their order; the levels of a factor are their own labels. `borrowed`
    columns were joined on from another of its tables, or worked out. `notes` say what was done in reading it.
    The sheets that are made from this one share that list.
    """

    source: str
    frame: pd.DataFrame
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    borrowed: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    def labelled(self, *, for_analysis: bool = False) -> pd.DataFrame:
        """The table with labels in place of numbers, in the columns where each number has a label of its own.

        Those are text. `for_analysis` they are categories in the order of their numbers, and a scale stays a number.
        """
        frame = self.frame.copy(deep=False)
        for name in self.labels.keys() & set(frame.columns):
            texts, levels = frame[name].map(self.labels[name]), [*dict.fromkeys(self.labels[name].values())]
            is_scale = frame[name].dtype != "str" and len(levels) > 3 and len(_DEGREE.findall("|".join(levels))) > 1
            if texts.nunique() == frame[name].nunique() and not (for_analysis and is_scale):
                frame[name] = pd.Categorical(texts, levels) if for_analysis else texts
        return frame

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    def note(self, text: str) -> None:
        self.notes.append(text)

    def caution(self, text: str) -> None:
        self.note(Caution(text))

    def detail(self, text: str) -> None:
        self.note(Detail(text))


def sheet_from_frame(source: str, frame: pd.DataFrame, labels: Mapping[str, Mapping[Any, str]] = {}) -> Sheet:
    """A table whose columns have types already, and any value `labels` that its file holds."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = dict(zip(frame.columns, column_names(frame.columns), strict=True))
    frame = frame.set_axis(list(names.values()), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    clean, found = typed(frame).dropna(how="all"), {}
    for name, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype) and clean[name].dtype == "str":
            found[str(name)] = {level: level for level in map(as_text, column.cat.categories)}
    for name, own in labels.items():
        found[names[name]] = {value: label.strip() for value, label in sorted(own.items())}
    return _without_missing_codes(Sheet(source, clean, found))


def _without_missing_codes(sheet: Sheet) -> Sheet:
    """A value is missing if its label says so, and it stands apart: by its number, or among values without labels.

    One such sign alone gets a caution, since "refused" may be an action and "timeout" one side of a flag.
    """
    frame, emptied, doubtful = sheet.frame.copy(deep=False), [], []
    for name, labels in sheet.labels.items():
        held = set(frame[name].dropna().unique()) if frame[name].dtype != "str" else set()
        for value in sorted(held & labels.keys()) if len(held | labels.keys()) > 2 else ():
            says, is_code = _NO_ANSWER.search(labels[value]), _CODE.fullmatch(as_text(value))
            is_partial, entry = held - labels.keys(), f"{name}={as_text(value)}"
            if says and (is_code or is_partial):
                frame[name] = frame[name].mask(frame[name] == value)
                emptied.append(f"{entry} ({labels[value]})")
            elif says or (is_code and is_partial):
                doubtful.append((entry, labels[value]))
    if emptied:
        sheet.note(f"These values are missing, as their labels say: {listing(emptied, 5)}.")
    if doubtful:
        shown = listing((f"{entry} ({label})" for entry, label in doubtful), 5)
        remedy = f"If one stands for a missing value, name it, as in {option('missing', doubtful[0][0])}."
        sheet.caution(f"These labelled values are taken as they stand: {shown}. {remedy}")
    return replace(sheet, frame=frame)
