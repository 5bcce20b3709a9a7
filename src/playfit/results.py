"""What every command returns: a small immutable result that prints well and has `to_frame()`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from playfit.report import tables


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A titled table, the `notes` that a reader of it needs, and the `settings` that reproduce it."""

    title: str
    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    parts: Mapping[str, "Result"] = field(default_factory=dict)
    """Further tables by name, which `--part` shows."""

    def to_frame(self) -> pd.DataFrame:
        """The table, as a copy that is yours to change."""
        return self.table.copy()

    def render(self, format: str = "text") -> str:
        """The result as `text`, `csv`, `json`, `markdown` or `latex`, without its notes."""
        if format == "text":
            return f"{self.title}\n\n{self._body()}"
        return tables.render(self.table, format)

    def _body(self) -> str:
        """The text under the title. A result with more to show than its table overrides this."""
        return tables.render(self.table, "text")

    def __repr__(self) -> str:
        body = self._body() if len(self.table) <= 200 else f"{self.table}\n"
        return "\n".join([f"{self.title}\n\n{body}", *self.notes]).rstrip()


def stacked(tables: Mapping[str, pd.DataFrame], column: str = "model") -> pd.DataFrame:
    """One table from several, with their names in a first column."""
    return pd.concat(tables, names=[column]).reset_index(0).reset_index(drop=True)
