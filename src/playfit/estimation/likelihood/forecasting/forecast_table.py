"""Forecasts laid out by the actions' own labels."""

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.statistics import criteria


def first_actions(choices: Choices) -> Array:
    """The place of each row's first listed action, which in a tree may have been recoded."""
    rules, first = choices.panel.game.rules, choices.legal.argmax(1)
    for role, places in choices.places.items():
        first[places.row] += np.array([each.slots[0] for each in rules.roles[role].decisions])[places.set]
    return np.asarray(first)


def choice_table(choices: Choices) -> pd.DataFrame:
    """A row a choice, with the columns that say whose and which it is."""
    names = ["session", "subject", "match", "round", "group", "role", "stage", "plan", "target", "information_set"]
    rows = choices.panel.rows
    return rows[[name for name in (*names, "action") if name in rows]].dropna(axis=1, how="all")


def forecast_table(choices: Choices, found: Array) -> pd.DataFrame:
    """A row a choice, with the probability of each action that was open and of the one taken."""
    chosen = criteria.of_chosen(found, choices.column("action_index"))
    table = choice_table(choices).assign(scored=choices.scored, p_chosen=chosen)
    table.loc[choices.sets < 0, "p_chosen"] = np.nan
    columns: dict[str, Array] = {}
    for part, rows in choices.by_shape():
        for role, places in part.places.items():
            for index, each in enumerate(part.panel.game.roles[role].decisions):
                row = rows[places.row[places.set == index]]
                for label, slot in zip(each.actions, each.slots, strict=True):
                    columns.setdefault(f"forecast_{label}", np.full(len(found), np.nan))[row] = found[row, slot]
    return table.join(pd.DataFrame(columns))
