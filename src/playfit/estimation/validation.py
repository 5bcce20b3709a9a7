"""Cross-validation of several models, by any method of estimation."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from playfit.arrays import Array
from playfit.errors import InputError, NotConverged
from playfit.tasks import Work


class Outcome(NamedTuple):
    """What one fit gives. Its items are the things that folds divide: subjects, or the conditions of studies."""

    losses: Array
    """Each item's loss at the estimates. Lower is better."""
    start: Any = None
    """Of a fit to all the items: where the fits of its folds should start, if they are to follow it."""
    details: Any = None
    """Whatever else the method reports."""


class Estimator(Protocol):
    """One model, the data and a method. It is sent to workers and hashed for checkpoints, so it holds plain data."""

    @property
    def folds_start_afresh(self) -> bool:
        """Whether the folds are fitted from scratch, at the same time as the fit to all the items.

        Otherwise they follow that fit, from its `start`. If it gives none, there is nothing to refit.
        """

    def fit(self, held_out: Array | None, start: Any) -> Outcome:
        """Fit to the items outside the mask `held_out`, or to all of them. May raise `NotConverged`."""


class Validated(NamedTuple):
    """Each item's loss at the fit to all the items, and at the fit without its fold; and the first fit's details."""

    in_sample: Array
    held_out: Array
    details: Any


def fold_count(folds: int, most: int) -> int:
    """The number of folds asked for, or `most` if the data cannot fill so many."""
    if folds < 2 or folds % 1:
        raise InputError(f"folds is {folds}. Give a whole number of at least 2.")
    return min(int(folds), most)


def cross_validate(
    estimators: Mapping[str, Estimator], fold: Array, work: Work
) -> tuple[dict[str, Validated], dict[str, str]]:
    """The losses of each model, given each item's `fold`; and why a fit failed, for each model that has no losses.

    Every fit is a task of its own, so an interrupted run resumes at the fits that had not finished.
    """
    masks = [fold == number for number in np.unique(fold)]
    outcomes: dict[str, list[Outcome | str]] = {label: [] for label in estimators}
    with work.in_stages() as stage:

        def run(fits: list[tuple[str, Array | None, Any]], description: str) -> None:
            tasks = [(estimators[label], held_out, start) for label, held_out, start in fits]
            for (label, *_), outcome in zip(fits, stage.run(attempt, tasks, description) if fits else [], strict=True):
                outcomes[label].append(outcome)

        first = {label: [None, *masks] if each.folds_start_afresh else [None] for label, each in estimators.items()}
        run([(label, mask, None) for label, own in first.items() for mask in own], "Fitting")
        starts = {k: whole.start for k, (whole, *_) in outcomes.items() if isinstance(whole, Outcome) and whole.start}
        run([(label, mask, start) for label, start in starts.items() for mask in masks], "Refitting folds")
    validated, failures = {}, {}
    for label, own in outcomes.items():
        if reasons := [each for each in own if isinstance(each, str)]:
            failures[label] = reasons[0]
            continue
        whole, *refits = (each for each in own if isinstance(each, Outcome))
        held_out = np.select(masks, [each.losses for each in refits]) if refits else whole.losses
        validated[label] = Validated(whole.losses, held_out, whole.details)
    return validated, failures


def attempt(estimator: Estimator, held_out: Array | None, start: Any) -> Outcome | str:
    """One fit, or why it failed. One model's failure must not cost the others their results."""
    try:
        return estimator.fit(held_out, start)
    except NotConverged as reason:
        return str(reason)
