"""Stand-ins for the labels that could identify a participant: those of people, groups and sessions."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

_STAND_INS = {"session": "session", "subject": "person", "group": "group"}
"""The columns of labels in results. A stand-in is no bare number, which could be joined to the wrong person."""
_IDENTIFYING = re.compile(
    r"(player\.)?(sess(ion)?|subj?|subject|participant|person|player|group|worker|prolific|mturk|student|user)"
    r"[\W_]*(p?id|id_in_\w+|code|label|name|num(ber)?|nr|no)?|p?id|code|label|name|source_file|.*(e-?mail|worker_?id)",
    re.IGNORECASE,
)
"""The names that lab files give to such columns."""
_VALUE = r"""(?:"[^"]*"|'[^']*'|\d+(?:\.\d+)?)"""
_COLUMN = r"(?:`[^`]+`|[^\W\d][\w.]*)"
_COMPARISON = re.compile(
    rf"(?P<column>{_COLUMN})\s*(?:[=!<>]=|[<>]|\s(?:not\s+)?in\b)\s*(?P<value>{_VALUE}|[(\[{{](?:\s*{_VALUE}\s*,?)+\s*[)\]}}])"
    rf"|(?P<first>(?<![\w.]){_VALUE})\s*(?:[=!]=|\s(?:not\s+)?in\b)\s*(?P<second>{_COLUMN})"
)
"""As in a formula of `where`: subject != "anna"."""
_QUOTATION = re.compile(rf"(\brow [\d,]+:|`(?:where|derive)=` names) {_VALUE}")
"""A note may quote a row that was left out, such as a remark on a participant, or a label that matched no row."""
_FOUND_COLUMN = re.compile(r"\b(?:session|subject|group)=([^,]+?)(?=,|\.?$)")
"""In the note that says which of the file's columns were used."""


class Labels:
    """Gives each label one stand-in, the same in every table of a result that has these settings and notes."""

    def __init__(self, settings: Mapping[str, Any], notes: Iterable[str]) -> None:
        found = (name for note in notes if note.startswith("Columns: ") for name in _FOUND_COLUMN.findall(note))
        self.columns = set(map(str.casefold, found))
        """The data's own names for the columns of labels."""
        self.treatments: set[str] = set()
        """The columns of labels that a fit is `by`."""
        self.ordinary_fits: set[str] = set()
        """Among several fits side by side, those whose treatments are no labels."""
        self._given: dict[str, dict[Any, str]] = {}
        several = {name.removeprefix("fit "): each for name, each in settings.items() if name.startswith("fit ")}
        for name, fit in (several or {"": settings}).items():
            by = fit.get("by")
            each = {by, *by.split(", ")} if isinstance(by, str) and by != "person" else set()
            if each and (any(map(self.identifies, each)) or fit.get("by_labels")):
                self.treatments |= each | ({"condition", "against"} if "blocks" in fit else set())  # a description
            else:
                self.ordinary_fits.add(name)

    @property
    def replaced(self) -> bool:
        return any(self._given.values())

    def identifies(self, column: str) -> bool:
        return column.casefold() in self.columns or bool(_IDENTIFYING.fullmatch(column))

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.reset_index(drop=True)
        hidden = {name: self._of_people(table, name) for name in _STAND_INS if name in table}
        if self.treatments:
            hidden |= {
                name: self._of_treatments(table, name) for name in ("treatment", *self.treatments) if name in table
            }
        return table.assign(**hidden)

    def _of_people(self, table: pd.DataFrame, column: str) -> pd.Series:
        """Labels of people and groups may start again in each session."""
        keys = table[[name for name in dict.fromkeys(["session", column]) if name in table]][table[column].notna()]
        numbers = keys.groupby(list(keys), sort=False, dropna=False).ngroup()
        names = [
            self._stand_in(_STAND_INS[column], str(key)) for key in keys[~numbers.duplicated()].to_numpy().tolist()
        ]
        return pd.Series(pd.array(names, "str").take(numbers.to_numpy()), keys.index)

    def _of_treatments(self, table: pd.DataFrame, column: str) -> pd.Series:
        names = set(table[column].dropna().astype(str))
        kept = table[column].isna() | (table["model"].isin(self.ordinary_fits) if "model" in table else False)
        return (
            table[column].astype(object).where(kept, table[column][~kept].map(lambda v: self._compared(str(v), names)))
        )

    def treatment(self, name: str) -> str:
        return self._stand_in("treatment", name) if self.treatments and name not in ("", "all") else name

    def _compared(self, text: str, names: set[str]) -> str:
        """A treatment, or the difference between two."""
        for one in names:
            if text.startswith(f"{one} - ") and (other := text.removeprefix(f"{one} - ")) in names:
                return f"{self.treatment(one)} - {self.treatment(other)}"
        return self.treatment(text)

    def _stand_in(self, noun: str, label: Any) -> str:
        given = self._given.setdefault(noun, {})
        return given.setdefault(label, f"{noun} {len(given) + 1}")

    def text(self, text: str) -> str:
        """The text without the labels in its formulas, and without what it quotes from the data."""

        def hidden(found: re.Match[str]) -> str:
            column, value = (found["column"], "value") if found["column"] else (found["second"], "first")
            if not self.identifies(column.strip("`")):
                return found[0]
            return f"{text[found.start() : found.start(value)]}...{text[found.end(value) : found.end()]}"

        return _QUOTATION.sub(r"\1 ...", _COMPARISON.sub(hidden, text))
