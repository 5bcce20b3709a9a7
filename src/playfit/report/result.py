"""What every command returns: a small immutable result that prints well and has `to_frame()`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from playfit import files
from playfit.report import tables
from playfit.report.journal import journal
from playfit.report.sharing import shareable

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

        return Figures(shareable(self))

    def plot(self, name: str | None = None, *, width: float | None = None, keep_labels: bool = False) -> "Plot":
        """The main figure or another of `figures`, `width` inches wide. Its `savefig` writes PDF, SVG or PNG."""
        from playfit.report.figures import Figures

        return Figures(shareable(self, keep_labels)).draw(name, width)

    def report(
        self, path: str | os.PathLike[str], *, command: str | Sequence[str] | None = None, keep_labels: bool = False
    ) -> None:
        """Write one HTML page that opens offline. `command`, a line or its words, is shown as what reproduces it.

        The page holds no absolute path and, unless you `keep_labels`, no label of a participant, group or session.
        """
        from playfit.report.page import page

        file, shared = files.ending_in(path, files.PAGES), shareable(self, keep_labels, command)
        files.write(file, page(shared, shared.command))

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
