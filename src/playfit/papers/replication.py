"""What `replicate` returns for any paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from playfit.errors import unknown
from playfit.report import charts as draw
from playfit.report.content import Chart, Section
from playfit.report.result import Result, stacked

VALUES = ["paper", "ours", "note"]


class Part(Result):
    """A published table, or the data of a figure, in its natural shape.

    `comparison` has a row for each figure that is set beside the paper's: columns that label it, then any of `VALUES`.
    Without one, the table itself has that form.
    """

    comparison: pd.DataFrame | None = None


class Replication(Result):
    """A paper's `parts`, by names such as "table-2". The table has `part, item, paper, ours, note` for them all."""

    parts: Mapping[str, Part]

    @classmethod
    def of(cls, title: str, parts: Mapping[str, Part], notes: Sequence[str], settings: Mapping[str, object]) -> Self:
        table = stacked({name: _long(_compared(part)) for name, part in parts.items()}, "part")
        return cls(title=title, table=table, notes=tuple(notes), settings=settings, parts=dict(parts))

    def part(self, name: str) -> Result:
        if name not in self.parts:
            raise unknown("part", name, self.parts)
        return self.parts[name]

    def sections(self) -> Iterator[Section]:
        return self._sections_of_parts()

    def _body(self) -> str:
        """Each part with its notes. A part too long to read is shown by its comparison."""
        shown = {
            k: replace(own, table=_compared(own)) if len(own.table) > 100 else own for k, own in self.parts.items()
        }
        return "\n".join("\n".join([f"[{name}] {part.render()}", *part.notes, ""]) for name, part in shown.items())

    def __repr__(self) -> str:
        """In full, however long."""
        return "\n".join([self.render(), *self.notes])


def beside_paper(totals: pd.DataFrame, caption: str, across: str) -> Chart:
    """Each `model`'s figure in the `paper`, and `ours`."""
    both = totals.sort_values("paper").melt("model", ["paper", "ours"], var_name="series")
    return Chart(caption, partial(draw.dots, table=both.assign(panel="", row=both["model"]), across=across, log=[""]))


def _compared(part: Part) -> pd.DataFrame:
    return part.table if part.comparison is None else part.comparison


def _long(comparison: pd.DataFrame) -> pd.DataFrame:
    labels = comparison.drop(columns=VALUES, errors="ignore").to_dict("records")
    items = [", ".join(f"{name}={value}" for name, value in row.items() if pd.notna(value)) for row in labels]
    values = {name: comparison.get(name, np.nan) for name in VALUES}
    long = pd.DataFrame({"item": items, **values}, index=comparison.index)
    return long.astype({"item": "str", "paper": float, "ours": float, "note": "str"}).fillna({"note": ""})
