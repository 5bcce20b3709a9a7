"""Refit and cross-validate the `default` model: `python -m benchmarks.default_model`.

It searches from the values that ship, and prints those at which it ends, the errors of api/trust.py and the table of
docs/default-model.md. It takes six minutes on one core, and needs the experiments in ../shared, which are not
distributed with playfit.
"""

import numpy as np
import pandas as pd

from benchmarks.default_model import designs
from benchmarks.default_model.fitting import DAMPING, PRIOR, Problem, model_at
from playfit.models import Default

FOLDS = 4
SAME_STUDY = [
    ["goods-once", "goods-partners", "goods-strangers"],
    ["dilemma-half", "dilemma-three-quarters"],
    ["dilemma-noisy", "dilemma-seven-eighths"],
    ["all-pay-revised", "lottery-revised"],
    ["price-listing", "price-listing-known"],
    ["goods-threes-once", "punish-once"],
    ["punish-fives", "punish-fives-unequal"],
    ["effort-once", "traveller-once"],
    ["centipede-four", "centipede-six"],
    ["allocation", "trust-costs"],
    ["dictator-classic", "ultimatum-classic"],
]
BY_GAME = ("one-shot-2x2", "risk", "entry")
"""The families that are one study, of which a quarter of the games is held out at a time."""


def folds(rows: pd.DataFrame) -> pd.Series:
    """What is held out together: a whole study, in whichever families it has games."""
    study = rows["game"].replace({name: names[0] for names in SAME_STUDY for name in names})
    compiled_from = rows["condition"].str.extract(r"^(hsw01|sw94|sh08)_", expand=False).fillna("camerer")
    quarter = rows.groupby("game")["condition"].transform(lambda own: (pd.factorize(own)[0] % FOLDS).astype(str))
    return study.mask(rows["game"] == "once-3x3", compiled_from).mask(rows["family"].isin(BY_GAME), study + quarter)


def held_out(problem: Problem, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Each row as it is simulated at values refitted, on the slopes, without its fold."""
    fold, found = folds(problem.rows).to_numpy(), np.zeros(len(problem.rows))
    for held in (fold == name for name in np.unique(fold)):
        found[held] = problem.predict(problem.stepped(values, slopes, min(DAMPING), ~held), held)[held]
    return found


def errors(rows: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """Each family's root mean squared error in percentage points, their mean, and the entry competition's score."""
    squares = predicted.sub(rows["observed"], axis=0) ** 2
    sums = squares.mul(rows["weight"], axis=0).groupby(rows["family"]).sum()
    table = 100 * sums.drop("entry") ** 0.5
    table.loc["mean"], table.loc["entry score"] = table.mean(), sums.loc["entry"]
    table.loc["entry rates"] = 100 * squares[rows["statistic"] == "rate_enter"].mean() ** 0.5
    return table.assign(folds=folds(rows).groupby(rows["family"]).nunique())


def main() -> None:
    if not designs.SUITE.exists():
        raise SystemExit("It needs the experiments in ../shared/prediction.")
    problem = Problem([*designs.experiments(), designs.entry_games()])
    shipped = np.array([Default().values[name] for name in PRIOR], float)
    values, slopes = problem.fitted(shipped)
    print("The values that ship:" if (values == shipped).all() else "New values:", model_at(values), flush=True)
    predicted = {"in sample": problem.predict(values), "held out": held_out(problem, values, slopes)}
    print(errors(problem.rows, pd.DataFrame(predicted)).round(2).to_string())


if __name__ == "__main__":
    main()
