"""Which choices a comparison fits, and which it scores."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.panel import Panel
from playfit.describing.blocks import round_starts
from playfit.errors import InputError
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.estimation.validation import fold_count
from playfit.statistics.ranking import Units

EARLIER = 70
"""The percentage of each person's rounds that are fitted if the rest are held out, as in Camerer and Ho (1999)."""


@dataclass(frozen=True, eq=False)
class Split:
    """Either each subject's `fold`, or the rows that are of `later` rounds."""

    choices: Choices
    subjects: Subjects
    """Their counts of scored choices are of those that are ever held out."""
    fitted: tuple[Choices, Subjects]
    """The choices that a fit may see, and their subjects. Later rounds are not among them at all."""
    units_name: str
    fold: Array | None = None
    later: Array | None = None

    @classmethod
    def of(cls, panel: Panel, settings: LikelihoodSettings) -> "Split":
        choices, subjects = whole = _with_subjects(panel, settings)
        name = "games" if settings.hold_out == "games" else f"independent units ({subjects.unit_name})"
        if settings.hold_out != "rounds":
            return cls(choices, subjects, whole, name, fold=_folds(choices, subjects, settings, name))
        later = _later_rounds(panel)
        if not ((choices.scored & later).any() and (choices.scored & ~later).any()):
            raise InputError(
                f"{panel.source}: `hold_out='rounds'` fits the first {EARLIER}% of each person's rounds and scores the"
                " rest, and here one of those parts has no choice to score. Leave it out, or any `from_round=`."
            )
        parted = replace(panel, rows=panel.rows.assign(sequence=2 * panel.rows["sequence"] + later))
        earlier = _with_subjects(parted.select(~later), settings)
        subjects = replace(subjects, scored=np.bincount(subjects.of_row, choices.scored & later))
        return cls(choices, subjects, earlier, name, later=later)

    @cached_property
    def scored(self) -> Array:
        """The rows whose choices count in a held-out score."""
        return self.choices.scored if self.later is None else self.choices.scored & self.later

    @property
    def units(self) -> Units:
        return Units.of_choices(self.by_unit(self.subjects.scored))

    def by_unit(self, by_subject: Array) -> Array:
        return np.bincount(self.subjects.unit, by_subject)

    def fitted_rows(self, held_out: Array | None) -> Array:
        """The rows that are fitted when these subjects are held out, or none is."""
        if self.later is not None:
            return ~self.later
        return np.ones(len(self.scored), bool) if held_out is None else ~held_out[self.subjects.of_row]

    def losses(self, logs: Array) -> Array:
        """Each subject's loss, from the log-probability of each row's choice."""
        return -np.bincount(self.subjects.of_row, np.where(self.scored, logs, 0.0))


def _with_subjects(panel: Panel, settings: LikelihoodSettings) -> tuple[Choices, Subjects]:
    choices, by_game = Choices(panel, settings.from_round), settings.hold_out == "games"
    subjects = Subjects.by_game(choices) if by_game else Subjects.of(choices, cluster_by=settings.cluster_by)
    return choices, subjects.with_covariates(choices, settings.covariate_columns)


def _later_rounds(panel: Panel) -> Array:
    """Whether each row comes after the `EARLIER` rounds of its person, counted through all their matches."""
    person = panel.rows["person"].to_numpy()
    place = pd.Series(round_starts(panel)).groupby(person).cumsum()
    return (place > np.maximum(place.groupby(person).transform("max") * EARLIER // 100, 1)).to_numpy()


def _folds(choices: Choices, subjects: Subjects, settings: LikelihoodSettings, units_name: str) -> Array:
    """Each subject's fold. The units that have scored choices are shuffled and dealt out in turn."""
    counted = np.unique(subjects.unit[subjects.scored > 0])
    if (folds := fold_count(settings.folds, len(counted))) < 2:
        raise InputError(
            f"{choices.panel.source}: holding data out takes at least two {units_name}, and there is one."
            " Add more data, hold out the later rounds with `hold_out='rounds'`, or use `fit`, whose figures are in"
            " sample."
        )
    fold = np.zeros(subjects.unit.max() + 1, int)
    fold[np.random.default_rng(settings.seed).permutation(counted)] = np.arange(len(counted)) % folds
    return fold[subjects.unit]
