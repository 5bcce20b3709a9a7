"""The scores of each stage of a game, so that its decisions can be judged apart."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.panel import Panel
from playfit.statistics.ranking import Units, rank


def has_stages(panel: Panel) -> bool:
    return len({stage.name for stage in panel.game.rules.stages}) > 1


def stage_scores(panel: Panel, scored: Array, unit: Array, logs: Mapping[str, Array], score: str) -> pd.DataFrame:
    """Each stage's ranking of the models, from their log-probabilities of the `scored` rows, and those rows' units.

    `score` names the column of mean log losses.
    """
    stages, tables = panel.rows["stage"].to_numpy()[scored], []
    for stage in dict.fromkeys(each.name for each in sorted(panel.game.rules.stages, key=lambda each: each.order)):
        if (own := stages == stage).any():
            losses = {label: -np.bincount(unit[own], each[own]) for label, each in logs.items()}
            table = rank(losses, Units.of_choices(np.bincount(unit[own]))).table
            columns = {"stage": stage, "model": table["model"], "n": own.sum()}
            columns |= {"log_likelihood": -table["score"] * own.sum(), score: table["score"]}
            columns |= {"std_error": table["std_error"], "behind_best": table["gap"]}
            tables.append(pd.DataFrame(columns).assign(paired_error=table["gap_error"][1:]))
    return pd.concat(tables, ignore_index=True)


def fitted_stages(panel: Panel, scored: Array, unit: Array, logs: Array) -> pd.DataFrame:
    """The same of one fit, from `unit` and `logs` for all rows."""
    table = stage_scores(panel, scored, unit[scored], {"": logs[scored]}, "log_loss")
    return table.drop(columns=["model", "behind_best", "paired_error"])
