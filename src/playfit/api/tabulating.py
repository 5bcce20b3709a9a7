"""`table`: several fits side by side."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from playfit.api.fitting import load_fit
from playfit.errors import InputError, listing
from playfit.models.saved import Fitted
from playfit.report import tables
from playfit.report.journal import is_difference, journal
from playfit.report.result import Result
from playfit.results.fit import COLUMNS

FitLike = Fitted | str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimates(Result):
    """The table has a row an estimate, and the part `statistics` a row a fit. It prints as journals lay it out."""

    def _body(self) -> str:
        return tables.FOR_READING["text"](journal(self) or tables.grid_of(self.table))


def table(fits: FitLike | Sequence[FitLike], *, names: Sequence[str] | None = None) -> Estimates:
    """Fits, or the files that they were saved in, a column each. `names` head the columns."""
    given = [fits] if isinstance(fits, Fitted | str | os.PathLike) else list(fits)
    if not given:
        raise InputError("there are no fits. Give at least one, from `fit` or the file that it was saved in.")
    loaded = [each if isinstance(each, Fitted) else load_fit(each) for each in given]
    if any(not each.populations for each in loaded):
        raise InputError("a fit person by person has too many estimates for a column. Fit again without `by=`.")
    names = [_name(each) for each in given] if names is None else list(names)
    if len(set(names)) != len(given) or len(names) != len(given):
        raise InputError(f"the {len(given)} fits are called {listing(names)}. Give each its own with `names=`.")
    records = {name: each.record for name, each in zip(names, loaded, strict=True)}
    estimates = pd.DataFrame({"model": name, **row} for name, each in records.items() for row in each["estimates"])
    estimates = estimates.reindex(columns=list(dict.fromkeys(["model", *COLUMNS, *estimates.columns])))
    statistics = pd.DataFrame(
        {"model": name, **{key: float(value) for key, value in each["statistics"].items() if value is not None}}
        for name, each in records.items()
    )
    notes = ["Standard errors are in brackets. The statistics below them are in sample."]
    notes += [f"{name}: {each['title']}." for name, each in records.items()]
    if "treatment" in estimates and is_difference(estimates).any():
        notes.append("Differences between treatments, with their p-values, are shown only in csv and json.")
    settings = {name: each["settings"] for name, each in records.items()}
    if len({f"{each.get('data_sha256')} {each.get('from_round')}" for each in settings.values()}) > 1:
        notes.append("These fits are not all to the same choices, so their statistics cannot be compared.")
    return Estimates(
        kind="estimates",
        title="Estimates side by side",
        table=estimates.astype({name: float for name in (*COLUMNS[1:], "p_value") if name in estimates}),
        notes=tuple(notes),
        settings={f"fit {name}": each for name, each in settings.items()},
        parts={"statistics": Result(title="Each fit as a whole", table=statistics)},
    )


def _name(fit: FitLike) -> str:
    if isinstance(fit, Fitted):
        return next(iter(fit.populations.values())).label.removeprefix("fitted ")
    return Path(fit).stem
