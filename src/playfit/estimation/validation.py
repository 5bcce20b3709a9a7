"""Cross-validation of several models, by any method of estimation."""

from collections.abc import Callable, Mapping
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
        """Whether the folds are fitted from scratch, each as a task of its own.

        Otherwise they follow the fit to all the items in its task, from its `start`. If it gives none, there is nothing
        to refit.
        """

    def fit(self, held_out: Array | None, start: Any) -> Outcome:
        """Fit to the items outside the mask `held_out`, or to all of them. May raise `NotConverged`."""


class Validated(NamedTuple):
    """Each item's loss at the fit to all the items, and at the fit without its fold; and the first fit's details."""

    in_sample: Array
    held_out: Array
    details: Any
    of_folds: tuple[Any, ...] = ()
    """The details of each fold's fit."""


Show = Callable[[str, Validated], None]
"""Told a model's label and losses as soon as they are known, wherever its task runs."""


def fold_count(folds: int, most: int) -> int:
    """The number of folds asked for, or `most` if the data cannot fill so many."""
    if folds < 2 or folds % 1:
        raise InputError(f"folds is {folds}. Give a whole number of at least 2.")
    return min(int(folds), most)


def cross_validate(
    estimators: Mapping[str, Estimator], fold: Array | None, work: Work, show: Show | None = None
) -> tuple[dict[str, Validated], dict[str, str]]:
    """The losses of each model, given each item's `fold`; and why a fit failed, for each model that has no losses.

    Tasks begin in the order of the `estimators`, and an interrupted run resumes at those that had not finished. Without
    folds each model is fitted once, and its estimator must hold data out by itself.
    """
    masks = [] if fold is None else [fold == number for number in np.unique(fold)]
    tasks: list[tuple[Any, ...]] = []
    for label, each in estimators.items():
        apart = each.folds_start_afresh and masks
        tasks += (
            [(label, each, mask, [], None) for mask in (None, *masks)] if apart else [(label, each, None, masks, show)]
        )
    outcomes: dict[str, list[Outcome]] = {label: [] for label in estimators}
    failures: dict[str, str] = {}
    for (label, *_), found in zip(tasks, work.run(attempt, tasks, "Fitting"), strict=True):
        if isinstance(found, str):
            failures.setdefault(label, found)
        else:
            outcomes[label] += found
    validated = {label: validated_by(own, masks) for label, own in outcomes.items() if label not in failures}
    for label, losses in validated.items():
        if show and masks and estimators[label].folds_start_afresh:
            show(label, losses)
    return validated, failures


def attempt(
    label: str, estimator: Estimator, held_out: Array | None, masks: list[Array], show: Show | None
) -> list[Outcome] | str:
    """One fit and those of the folds that follow it, or why one failed, which must not stop other models."""
    try:
        first = estimator.fit(held_out, None)
        outcomes = [first, *(estimator.fit(mask, first.start) for mask in masks if first.start)]
    except NotConverged as reason:
        return str(reason)
    if show:
        show(label, validated_by(outcomes, masks))
    return [Outcome(first.losses, details=first.details), *outcomes[1:]]


def validated_by(outcomes: list[Outcome], masks: list[Array]) -> Validated:
    """From the fit to all the items, and then that without each of the `masks`."""
    whole, *refits = outcomes
    held_out = np.select(masks, [each.losses for each in refits]) if refits else whole.losses
    return Validated(whole.losses, held_out, whole.details, tuple(each.details for each in refits))
