"""What every command returns: a small immutable result that prints well and has `to_frame()`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from playfit.report import files, tables
from playfit.report.journal import journal

if TYPE_CHECKING:
    from playfit.report.charts.canvas import Plot
    from playfit.report.figures import Figures


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    """A titled table, the `notes` that a reader of it needs, and the `settings` that reproduce it."""

    title: str
    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    parts: Mapping[str, "Result"] = field(default_factory=dict)
    """Further tables by name, which `--part` shows."""
    kind: str = "table"
    """What the table holds, which decides its finding and its figures: a key of `report.kinds.KINDS`."""

    def to_frame(self) -> pd.DataFrame:
        """The table, as a copy that is yours to change."""
        return self.table.copy()

    def render(self, format: str = "text") -> str:
        """The result as `text`, `csv`, `json`, `markdown` or `latex`, without its notes.

        In the last two, estimates are laid out as journals print them.
        """
        if format == "text":
            return f"{self.title}\n\n{self._body()}"
        if format in tables.FOR_READING and (grid := journal(self)):
            return tables.FOR_READING[format](grid)
        return tables.render(self.table, format)

    # Matplotlib takes a while to import, so these methods import what needs it.
    @property
    def figures(self) -> "Figures":
        """Every figure by name, the main one first."""
        from playfit.report.figures import Figures

        return Figures(self)

    def plot(self, name: str | None = None, *, width: float | None = None) -> "Plot":
        """The main figure or another of `figures`, `width` inches wide. Its `savefig` writes PDF, SVG or PNG."""
        return self.figures.draw(name, width)

    def report(self, path: str | os.PathLike[str], *, command: str | None = None) -> None:
        """Write one HTML page that opens offline. `command` is shown as what reproduces it."""
        from playfit.report.page import page

        file, text = files.ending_in(path, files.PAGES), page(self, command)
        with files.writing(file):
            file.write_text(text, encoding="utf-8", errors="backslashreplace")

    def _repr_html_(self) -> str:
        from playfit.report.page import fragment

        return fragment(self)

    def _body(self) -> str:
        """The text under the title. A result with more to show than its table overrides this."""
        return tables.render(self.table, "text")

    def __repr__(self) -> str:
        body = self._body() if len(self.table) <= 200 else f"{self.table}\n"
        return "\n".join([f"{self.title}\n\n{body}", *self.notes]).rstrip()


def stacked(tables: Mapping[str, pd.DataFrame], column: str = "model") -> pd.DataFrame:
    """One table from several, with their names in a first column."""
    return pd.concat(tables, names=[column]).reset_index(0).reset_index(drop=True)
