"""Subjects: the people of a panel, each counted once for every treatment and set of covariates that they have."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from playfit.arrays import Array
from playfit.data.further_columns import column_of, levels_of
from playfit.data.keys import numbered
from playfit.errors import InputError
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.models.saved.record import EVERYONE
from playfit.notes import Caution

BY_PERSON = ("person", "subject")
MOST_TREATMENTS = 100
SPLIT = Caution(
    "These units part people who met, or may have, so the errors are too small if they influenced one another."
)
TOO_FEW = (
    "To get errors, take smaller units as independent: `cluster_by='subject'`, or `cluster_by='group'` where groups"
    " stay together. That assumes that people in different units did not influence one another, so say so in a paper."
)


@dataclass(frozen=True, eq=False)
class Subjects:
    """A panel's subjects. `of_row` is each row's subject; the other arrays have an entry for each subject."""

    of_row: Array
    treatment: Array
    unit: Array
    scored: Array
    """How many scored choices each subject has."""
    treatments: tuple[str, ...]
    names: pd.DataFrame
    """Each subject's session, label and treatment."""
    digest: str
    """A SHA-256 of the panel and of the columns that gave the treatments and units."""
    unit_name: str
    """What the independent units are, in the plural."""
    splits_units: bool = False
    """Whether people who met, or who may have, are in different units."""
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Each subject's value in each column that is a covariate."""

    @classmethod
    def of(cls, choices: Choices, by: str | Sequence[str] = (), cluster_by: str | None = None) -> "Subjects":
        """Each combination of values in the columns `by` is a treatment. `cluster_by` is the column of the units."""
        rows, by = choices.panel.rows, [by] if isinstance(by, str) else by
        labels = {name: _treatments(choices, name) for name in by}
        treatment = np.zeros(len(rows), int)
        for level, _ in labels.values():
            treatment = np.unique(treatment * (level.max() + 1) + level, return_inverse=True)[1]
        example = np.unique(treatment, return_index=True)[1]
        if len(example) > MOST_TREATMENTS:
            raise InputError(
                f"{' with '.join(by)} has {len(example):,} values, past the limit of {MOST_TREATMENTS} treatments."
                " Is `by='person'` meant, or a slope, with `covariates=`?"
            )
        treatments = tuple(", ".join(own[level[row]] for level, own in labels.values()) or EVERYONE for row in example)
        _, first, of_row = np.unique(
            rows["person"].to_numpy() * len(treatments) + treatment, return_index=True, return_inverse=True
        )
        names = rows.loc[first, ["session", "subject"]].dropna(axis=1, how="all").reset_index(drop=True)
        for name, (level, own) in labels.items():
            names[name] = np.array(own)[level[first]]
        columns = [column_of(choices.panel, name) for name in (*by, cluster_by) if name and name not in BY_PERSON]
        unit, unit_name = (
            (choices.column("unit"), choices.panel.unit_name) if cluster_by is None else _units(choices, cluster_by)
        )
        splits = pd.Series(unit).groupby(choices.column("unit")).nunique().max() > 1
        scored = np.bincount(of_row, choices.scored)
        return cls(
            of_row,
            treatment[first],
            unit[first],
            scored,
            treatments,
            names,
            choices.panel.digest_with(*columns),
            unit_name,
            bool(splits),
        )

    @classmethod
    def by_game(cls, choices: Choices) -> "Subjects":
        """A subject for each game that a person plays, with the games as units. All share their parameters.

        Sets of parameters that ever meet in one group, or in one learning sequence, are one game.
        """
        rows = choices.panel.rows
        condition, count = rows["condition"].to_numpy(), len(choices.panel.games)
        met = rows.groupby(["session", "match", "round", "group"], dropna=False)["condition"].transform("min")
        links = [met.where(rows["group"].notna(), condition), rows.groupby("sequence")["condition"].transform("min")]
        graph = coo_array((np.ones(2 * len(rows)), (np.tile(condition, 2), np.concatenate(links))), (count, count))
        game = connected_components(graph, directed=False)[1][condition]
        _, first, of_row = np.unique(rows["person"].to_numpy() * count + game, return_index=True, return_inverse=True)
        names = rows.loc[first, ["session", "subject"]].reset_index(drop=True)
        scored = np.bincount(of_row, choices.scored)
        return cls(of_row, 0 * first, game[first], scored, (EVERYONE,), names, choices.panel.digest, "games")

    def with_covariates(self, choices: Choices, columns: Sequence[str]) -> "Subjects":
        """These subjects with their values in the `columns`. One whose values change becomes a subject for each."""
        if not columns:
            return self
        table = pd.DataFrame({name: _covariate(choices, name) for name in columns})
        levels = {name: levels_of(table[name])[0] for name in columns}
        keys = np.column_stack([self.of_row, *levels.values()])
        _, first, of_row = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        before, own = self.of_row[first], table.iloc[first].reset_index(drop=True)
        changing = [name for name in columns if pd.Series(levels[name]).groupby(self.of_row).nunique().max() > 1]
        return replace(
            self,
            of_row=of_row.ravel(),
            treatment=self.treatment[before],
            unit=self.unit[before],
            scored=np.bincount(of_row.ravel(), choices.scored),
            names=self.names.iloc[before].reset_index(drop=True).assign(**{name: own[name] for name in changing}),
            digest=choices.panel.digest_with(pd.Series([self.digest] * len(table)), *(table[name] for name in columns)),
            covariates=own,
        )

    def __len__(self) -> int:
        return len(self.treatment)

    def units_in(self, treatment: int | None = None) -> int:
        """How many independent units have scored choices, in one treatment or in all."""
        return len(np.unique(self.unit[(self.scored > 0) & ((self.treatment == treatment) | (treatment is None))]))


def _covariate(choices: Choices, name: str) -> pd.Series:
    column = column_of(choices.panel, name)
    if column.name in ("session", "subject", "group"):
        raise InputError(f"{name} holds labels, which are no covariate. To give each its own parameters, use `by=`.")
    _check_steady(choices, name, levels_of(column)[0], "be a covariate")
    return column


def _check_steady(choices: Choices, name: str, level: Array, purpose: str) -> None:
    if pd.Series(level).groupby(choices.column("sequence")).nunique().max() > 1:
        raise InputError(
            f"{choices.panel.source}: {name} changes while a person's learning carries on, so it cannot {purpose}."
            " If it changes between matches, restart learning there with `protocol={'carry_over': False}`."
        )


def _units(choices: Choices, cluster_by: str) -> tuple[Array, str]:
    """Each row's unit, and what the units are called. Groups' labels count within their sessions."""
    if cluster_by in BY_PERSON:
        return choices.column("person"), "people"
    unit = pd.factorize(column_of(choices.panel, cluster_by))[0]
    if cluster_by == "group":
        unit = numbered(pd.factorize(choices.panel.rows["session"])[0], unit)
    if pd.Series(unit).groupby(choices.column("person")).nunique().max() > 1:
        raise InputError(
            f"{choices.panel.source}: {cluster_by} changes within a person, whose choices are not independent."
            " Cluster by a column that is the same in all of a person's rows, or by subject."
        )
    return unit, f"values of {cluster_by}"


def _treatments(choices: Choices, by: str) -> tuple[Array, tuple[str, ...]]:
    level, levels = levels_of(column_of(choices.panel, by))
    _check_steady(choices, by, level, "have parameters of its own")
    if len(levels) == 1:
        raise InputError(f"{choices.panel.source}: {by} is the same in every row, so it marks no treatments.")
    return level, levels
