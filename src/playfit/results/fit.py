"""What `fit` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from playfit.models.saved import Fitted, versions
from playfit.report.journal import is_first_round
from playfit.report.result import Result
from playfit.report.tables import plain_rows, render

COLUMNS = ["parameter", "estimate", "std_error", "lower", "upper"]
_MOST_FIRST_ROUND_ROWS = 12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Result, Fitted):
    """Estimates with 95% intervals. It can be saved, and stands for the fitted people wherever a model does.

    `statistics` are of the fit as a whole. `people`, where the fit has any, holds each person's own estimates or
    probabilities of each type.
    """

    statistics: Mapping[str, float]
    people: Result | None = None
    kind: str = "fit"
    record: Mapping[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        record = {
            "title": self.title,
            "settings": dict(self.settings),
            "versions": versions(),
            "statistics": plain_rows(pd.DataFrame([self.statistics], dtype=object))[0],
            "estimates": plain_rows(self.table),
            "people": self.people and plain_rows(self.people.table),
            "notes": list(self.notes),
        }
        object.__setattr__(self, "record", record)
        summary = Result(title="The fit as a whole", table=pd.DataFrame([self.statistics]))
        object.__setattr__(
            self, "parts", {"statistics": summary, **({"people": self.people} if self.people else {}), **self.parts}
        )

    @property
    def estimates(self) -> dict[str, float]:
        """By parameter. In a fit by treatment or by person, by names such as `lam[treatment]`."""
        names = self.table["parameter"]
        for column in (name for name in ("treatment", "session", "subject") if name in self.table):
            names = names + "[" + self.table[column].astype(str) + "]"
        return dict(zip(names, self.table["estimate"], strict=True))

    def _body(self) -> str:
        figures = (f"{name} {value:,.8g}" for name, value in self.statistics.items())
        starts = is_first_round(self.table)
        if starts.sum() <= _MOST_FIRST_ROUND_ROWS or starts.all():
            table = render(self.table, "text")
        else:
            table = render(self.table[~starts], "text")
            table += f"{starts.sum():,} rows of first-round probabilities are left out; the csv format has them.\n"
        return f"{table}\n{'   '.join(figures)}\n"
