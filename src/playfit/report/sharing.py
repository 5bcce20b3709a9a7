"""Results and fits as they are shared: with no absolute path and, by default, no participant's label.

Every page, figure and saved fit is made from such a copy, so no command has to hide anything itself.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy as shallow_copy
from dataclasses import dataclass, fields
from os import PathLike
from typing import Any, TypeVar

import pandas as pd
from pandas.api.types import is_numeric_dtype

from playfit.notes import kind_of, reworded
from playfit.report.folders import Folders
from playfit.report.labels import Labels
from playfit.report.result import Result
from playfit.report.tables import plain_rows
from playfit.shell import command_line

T = TypeVar("T")

REPLACED = "Stand-ins replace the labels of people, groups and sessions. `keep_labels=True` keeps the data's own."
CELLS_LEFT_OUT = "The cells are left out, since any column may identify a participant. `keep_labels=True` shows them."
NOT_SHOWN = {"shown": False}
"""The metadata of a result's field that no page or figure shows, so that it need not be edited."""


def shareable(
    result: Result, keep_labels: bool = False, command: str | Sequence[str] | None = None
) -> tuple[Result, str]:
    """A copy of the result for a page or a figure, and the command that made it."""

    def copy(editor: _Editor) -> tuple[Result, str]:
        shared = editor.result(result.for_reading())
        line = editor.text(command) if isinstance(command, str) else command_line(map(editor.text, command or ()))
        vars(shared)["notes"] = tuple(dict.fromkeys([*shared.notes, *editor.notes]))
        return shared, line

    return _edited(copy, result.settings, result.notes, keep_labels)


def shareable_fit(
    record: Mapping[str, Any], populations: Mapping[str, dict[str, Any]], keep_labels: bool
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The record and the populations of a saved fit. Names of roles and actions must stay, to match the game's."""

    def copy(editor: _Editor) -> tuple[dict[str, Any], dict[str, Any]]:
        shared = editor.value(record)
        by_treatment = {
            editor.labels.treatment(treatment) if editor.labels else treatment: each
            | {"label": editor.text(each["label"])}
            for treatment, each in populations.items()
        }
        notes = list(dict.fromkeys([*shared.get("notes", ()), *editor.notes]))
        return shared | {"notes": notes, "note_kinds": list(map(kind_of, notes))}, by_treatment

    return _edited(copy, record.get("settings", {}), record.get("notes", ()), keep_labels)


def _edited(copy: Callable[["_Editor"], T], settings: Mapping[str, Any], notes: Iterable[str], keep_labels: bool) -> T:
    """Folders are dropped, or numbered if two files would otherwise have one name."""

    def editor(numbered: bool) -> _Editor:
        return _Editor(Folders(numbered), None if keep_labels else Labels(settings, notes))

    try:
        return copy(editor(numbered=False))
    except _SameName:
        return copy(editor(numbered=True))


class _SameName(Exception):
    """Two names differ only in their folders."""


@dataclass(frozen=True)
class _Editor:
    """Takes folders out of texts and tables and, given `labels`, replaces the labels of participants."""

    folders: Folders
    labels: Labels | None

    @property
    def notes(self) -> list[str]:
        return [REPLACED] if self.labels and self.labels.replaced else []

    def result(self, result: Result) -> Result:
        """A result of the same class, in which every field that may be shown is edited."""
        shared = shallow_copy(result)
        shown = {each.name: getattr(result, each.name) for each in fields(result) if each.metadata != NOT_SHOWN}
        if self.labels and "sheet" in shown:  # a lab's file, with whatever columns it has
            cells = result.table
            counts = {"column": cells.columns, "filled": cells.count().array, "distinct": cells.nunique().array}
            shown |= {"table": pd.DataFrame(counts), "notes": (*result.notes, CELLS_LEFT_OUT)}
        vars(shared).update({name: self.value(each) for name, each in shown.items()})
        return shared

    def text(self, text: str) -> str:
        return self.folders.removed(self.labels.text(text) if self.labels else text)

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        table = self.labels.table(table) if self.labels else table.copy(deep=False)
        for place, (_, column) in enumerate(table.items()):
            if not is_numeric_dtype(column) and (changed := self._renamed(column.unique())):
                table.isetitem(place, column.astype(object).replace(changed).infer_objects().array)
        return table.rename(columns=self._renamed(table.columns))

    def value(self, value: Any) -> Any:
        """A field of a result, or a part of a fit's record, in which a list of mappings is a table."""
        if isinstance(value, Result):
            return self.result(value)
        if isinstance(value, pd.DataFrame):
            return self.table(value)
        if isinstance(value, str | PathLike):
            return reworded(value, self.text(str(value)))
        if isinstance(value, Mapping):
            names = self._renamed(value)
            return {names.get(name, name): self.value(each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            if value and all(isinstance(each, Mapping) for each in value):
                return plain_rows(self.table(pd.DataFrame(value, dtype=object)))
            items = [self.value(each) for each in value]
            return getattr(value, "_make", type(value))(items)  # a named tuple is made from its items by _make
        return value

    def _renamed(self, names: Any) -> dict[str, str]:
        """The new name for each of these names that changes."""
        new = {name: self.folders.removed(name) for name in names if isinstance(name, str)}
        if len(set(new.values())) < len(new) and not self.folders.numbered:
            raise _SameName
        return {name: shared for name, shared in new.items() if shared != name}
