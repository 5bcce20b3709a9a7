"""Saved fits: `load_fit`, and `table`, which sets several side by side."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from playfit.errors import InputError, listing
from playfit.notes import Caution
from playfit.report.result import Result, stacked
from playfit.results.estimates import SideBySide
from playfit.results.fit import Fit

FitLike = Fit | str | os.PathLike[str]


def load_fit(path: str | os.PathLike[str]) -> Fit:
    """Open a saved fit. It prints, plots and reports as the original did, and opening it runs no code.

    Parameters
    ----------
    path
        A JSON file that `Fit.save` wrote.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> fit = playfit.fit(play, "sfp", game="stag-hunt", heterogeneity="none")
    >>> fit.save("sfp.json")
    >>> playfit.load_fit("sfp.json").estimates == fit.estimates
    True
    """
    return Fit.read(Path(path))


def table(fits: FitLike | Sequence[FitLike], *, names: Sequence[str] | None = None) -> SideBySide:
    """Several fits side by side, a column each, as journals print them.

    Parameters
    ----------
    fits
        Fits, or the files in which they were saved.
    names
        The columns' headings. By default they are the models' or the files' names.

    Returns
    -------
    SideBySide
        Its `render("latex")` and `render("markdown")` put standard errors in brackets.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> fit = playfit.fit(play, "sfp", game="stag-hunt", heterogeneity="none")
    >>> "Fictitious play" in playfit.table([fit], names=["Fictitious play"]).render("latex")
    True
    """
    given = [fits] if isinstance(fits, Fit | str | os.PathLike) else list(fits)
    if not given:
        raise InputError("there are no fits. Give at least one, from `fit` or the file that it was saved in.")
    loaded = [each if isinstance(each, Fit) else load_fit(each) for each in given]
    if any(not each.populations for each in loaded):
        raise InputError("a fit person by person has too many estimates for a column. Fit again without `by=`.")
    names = [name_of(each) for each in given] if names is None else list(names)
    if len(set(names)) != len(given) or len(names) != len(given):
        raise InputError(f"the {len(given)} fits are called {listing(names)}. Give each its own with `names=`.")
    named = dict(zip(names, loaded, strict=True))
    row_kinds = pd.concat([each.row_kinds for each in loaded], ignore_index=True)
    statistics = stacked({name: each.summary for name, each in named.items()})
    notes = ["Standard errors are in brackets. The statistics below them are in sample."]
    notes += [f"{name}: {each.title}." for name, each in named.items()]
    if row_kinds["difference"].any():
        notes.append("Differences between treatments, with their p-values, are shown only in csv and json.")
    settings = [each.settings for each in loaded]
    fitted_to = {f"{each.get('choices_sha256', each.get('data_sha256'))} {each.get('from_round')}" for each in settings}
    if len(fitted_to) > 1:
        notes.append(Caution("These fits are not all to the same choices, so their statistics cannot be compared."))
    return SideBySide(
        title="Estimates side by side",
        table=stacked({name: each.table for name, each in named.items()}),
        row_kinds=row_kinds,
        held_by_model={name: each.held for name, each in named.items()},
        notes=tuple(notes),
        settings={f"fit {name}": each.settings for name, each in named.items()},
        parts={"statistics": Result(title="Each fit as a whole", table=statistics)},
    )


def name_of(fit: FitLike) -> str:
    return fit.label.removeprefix("fitted ") if isinstance(fit, Fit) else Path(fit).stem
