"""Refit and cross-validate the `default` model: `python -m benchmarks.default_model`.

It prints the values of models/default/model.py, the errors of api/trust.py and the tables of docs/default-model.md. It
takes about ten minutes on one core, and needs the experiments in ../shared, which are not distributed with playfit.
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks.default_model import designs
from benchmarks.default_model.fitting import PRIOR, Problem
from playfit.models import Default

FOLDS = 4
SAME_EXPERIMENT = {
    **dict.fromkeys(["goods-once", "goods-partners", "goods-strangers"], "goods-provision"),
    **dict.fromkeys(["dilemma-half", "dilemma-three-quarters"], "dilemma-indefinite"),
}
BY_GAME = ("mixed", "one-shot-2x2", "risk", "entry")
"""The families that are one or two studies."""


def units(rows: pd.DataFrame) -> pd.Series:
    """What is held out whole: an experiment, or a game of a family in `BY_GAME`."""
    unit = rows["game"].replace(SAME_EXPERIMENT)
    compiled_from = rows["condition"].str.extract(r"^(hsw01|sw94|sh08)_", expand=False).fillna("camerer")
    unit = unit.mask(rows["game"] == "once-3x3", compiled_from)
    return unit.mask(rows["family"].isin(BY_GAME), rows["game"] + " " + rows["condition"])


def held_out(problem: Problem, values: np.ndarray, slopes: np.ndarray, with_stylised: bool) -> np.ndarray:
    """Each real row's prediction by values refitted without its fold. A family's units are dealt to folds in turn."""
    rows = problem.rows
    real = (rows["source"] != "stylised").to_numpy()
    fold = units(rows).groupby([real, rows["family"]]).transform(lambda own: pd.factorize(own)[0] % FOLDS).to_numpy()
    found = np.full(len(rows), np.nan)
    for number in range(FOLDS):
        held = real & (fold == number)
        found[held] = problem.predict(problem.improved(values, slopes, ~held & (real | with_stylised)))[held]
    return found


def errors(rows: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """Each family's root mean squared error in percentage points, their mean, and the entry competition's score."""
    squares = (predicted.sub(rows["observed"], axis=0) ** 2).mul(rows["weight"], axis=0)
    sums = squares.groupby([rows["source"], rows["family"]]).sum()
    table = 100 * sums.loc["experiments"] ** 0.5
    table.loc["mean"], table.loc["entry score"] = table.mean(), sums.loc["entry", "entry"]
    rates = (rows["source"] == "entry") & (rows["statistic"] == "rate_enter")
    table.loc["entry rates"] = 100 * (predicted[rates].sub(rows["observed"][rates], axis=0) ** 2).mean() ** 0.5
    return table.assign(units=units(rows)[rows["source"] != "stylised"].groupby(rows["family"]).nunique())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.default_model", description=__doc__)
    parser.add_argument("--rounds", type=int, default=2, help="How often slopes are taken anew. 0 keeps the values.")
    rounds = parser.parse_args().rounds
    if not designs.SUITE.exists():
        raise SystemExit("It needs the experiments in ../shared/prediction.")
    problem = Problem([*designs.experiments(), designs.entry_games(), *designs.stylised_facts()])
    values = np.array([Default().values[name] for name in PRIOR], float)
    for _ in range(rounds):
        values = problem.improved(values, problem.slopes(values), np.ones(len(problem.rows), bool))
    print(pd.Series(values, PRIOR.columns).to_string(float_format="{:.3g}".format), end="\n\n", flush=True)
    slopes = problem.slopes(values)
    predicted = {
        "in sample": problem.predict(values),
        "held out": held_out(problem, values, slopes, with_stylised=True),
        "held out, without stylised facts": held_out(problem, values, slopes, with_stylised=False),
    }
    print(errors(problem.rows, pd.DataFrame(predicted)).round(2).to_string())


if __name__ == "__main__":
    main()
