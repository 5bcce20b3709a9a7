"""Subjects: the people of a panel, each counted once for every treatment that they meet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from playfit.arrays import Array
from playfit.data.cells import as_text
from playfit.data.conditions import column_named
from playfit.data.keys import numbered
from playfit.errors import InputError, located, unknown
from playfit.estimation.likelihood.choices import Choices
from playfit.models.saved import EVERYONE

BY_PERSON = ("person", "subject")
SPLIT = "These units part people who met, or may have, so the errors are too small if they influenced one another."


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

    @classmethod
    def of(cls, choices: Choices, by: str | None = None, cluster_by: str | None = None) -> "Subjects":
        """`by` is the column whose values are the treatments, and `cluster_by` the one that gives the units."""
        rows = choices.panel.rows
        treatment, treatments = (np.zeros(len(rows), int), (EVERYONE,)) if by is None else _treatments(choices, by)
        _, first, of_row = np.unique(
            rows["person"].to_numpy() * len(treatments) + treatment, return_index=True, return_inverse=True
        )
        names = rows.loc[first, ["session", "subject"]].dropna(axis=1, how="all").reset_index(drop=True)
        if by is not None:
            names[by] = np.array(treatments)[treatment[first]]
        columns = [column_of(choices, name) for name in (by, cluster_by) if name and name not in BY_PERSON]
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

    def __len__(self) -> int:
        return len(self.treatment)

    def units_in(self, treatment: int | None = None) -> int:
        """How many independent units have scored choices, in one treatment or in all."""
        return len(np.unique(self.unit[(self.scored > 0) & ((self.treatment == treatment) | (treatment is None))]))


def column_of(choices: Choices, name: str) -> pd.Series:
    """Each row's value in a column of the panel or of the file. `condition`, if neither has one, is the game."""
    panel = choices.panel
    table = panel.to_frame()
    table = table.join(panel.extra.drop(columns=table.columns, errors="ignore"))
    if column_named(table, "condition") is None:
        table["condition"] = np.array(panel.condition_names)[choices.column("condition")]
    with located(panel.source):
        if (found := column_named(table, name)) is None:
            raise unknown("column", name, table.columns)
        if table[found].isna().any():
            raise InputError(f"{found} is blank in {table[found].isna().sum():,} rows. Fill it in.")
    return table[found]


def _units(choices: Choices, cluster_by: str) -> tuple[Array, str]:
    """Each row's unit, and what the units are called. Groups' labels count within their sessions."""
    if cluster_by in BY_PERSON:
        return choices.column("person"), "people"
    unit = pd.factorize(column_of(choices, cluster_by))[0]
    if cluster_by == "group":
        unit = numbered(pd.factorize(choices.panel.rows["session"])[0], unit)
    if pd.Series(unit).groupby(choices.column("person")).nunique().max() > 1:
        raise InputError(
            f"{choices.panel.source}: {cluster_by} changes within a person, whose choices are not independent."
            " Cluster by a column that is the same in all of a person's rows, or by subject."
        )
    return unit, f"values of {cluster_by}"


def _treatments(choices: Choices, by: str) -> tuple[Array, tuple[str, ...]]:
    column = column_of(choices, by)
    treatment, values = pd.factorize(column if column.dtype != "str" else column.str.casefold(), sort=True)
    if pd.Series(treatment).groupby(choices.column("sequence")).nunique().max() > 1:
        raise InputError(
            f"{choices.panel.source}: {by} changes while a person's learning carries on, so it cannot have parameters"
            " of its own. If it changes between matches, restart learning there with `protocol={'carry_over': False}`."
        )
    if len(values) == 1:
        raise InputError(f"{choices.panel.source}: {by} is the same in every row, so it marks no treatments.")
    if len(values) > 100:
        raise InputError(f"{by} has {len(values):,} values, past the limit of 100 treatments. Is `by='person'` meant?")
    return treatment, tuple(as_text(value) for value in column.iloc[np.unique(treatment, return_index=True)[1]])
