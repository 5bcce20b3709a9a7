"""Refit the entry paper's baselines, and check the quick intervals: the figures of docs/studies.md.

Run as `python benchmarks/study_fits.py PART...`, the parts being baselines, identical, intervals and coverage.
"""

import argparse
import time

import numpy as np
import pandas as pd

import playfit
from playfit.estimation.moments.fitting import fit_studies
from playfit.tasks import Work

ENTRY = [playfit.load_study("market-entry")]
TABLE_4 = {"rl": 11.090, "nrl": 5.220, "sfp": 7.585, "nfp": 3.745, "ewa": 6.573, "saw": 2.900, "isaw": 1.512}
"""Erev, Ert and Roth (2010)."""


def refit(model: str, work: Work, beside: str = "") -> None:
    start = time.process_time()
    fit = fit_studies(ENTRY, model, bootstrap=0, work=work)
    values = ", ".join(f"{name}={value:.3g}" for name, value in fit.estimates.items())
    score = f"{fit.statistics['nmsd']:.3f} +- {fit.statistics['mc_error']:.3f}"
    print(f"{model}: {score} at {values}, in {time.process_time() - start:.0f} s of CPU {beside}", flush=True)


def baselines(work: Work) -> None:
    for model, published in TABLE_4.items():
        refit(model, work, f"(Table 4: {published})")


def identical(work: Work) -> None:
    """The paper's footnote 4: SAW without individual differences."""
    for size in (1, 2, 3, 4):
        refit(f"saw(identical=1, mu={size})", work)


def intervals(work: Work) -> None:
    """Resamples refitted to the quadratic approximation, beside ones that are searched anew."""
    for bootstrap in (None, 60):
        fit = fit_studies(ENTRY, "nfp", groups=128, bootstrap=bootstrap, work=work)
        print(f"bootstrap={bootstrap}", fit.table.to_string(index=False), sep="\n", flush=True)


def coverage(work: Work, replications: int = 60) -> None:
    """How often the default intervals hold the truth, in studies of 10 games played by known learners."""
    truth, game = {"lam": 1.0, "w": 0.2}, playfit.load_game("matching-pennies", protocol={"rounds": 12})
    statistics = {
        f"{role.name}_{block}": {"role": role.name, "statistic": f"rate_{role.actions[0]}", "block": block}
        for role in game.roles
        for block in (1, 2)
    }
    covered = []
    for seed in range(replications):
        table = pd.DataFrame({"heads_prize": np.random.default_rng(seed).uniform(0, 6, 10)})
        model = playfit.load_model("sfp").at(**truth)
        played = playfit.predict(game, model, conditions=table, groups=10, blocks=2, seed=1000 + seed).table
        for name, cell in statistics.items():
            table[name] = played["value"][(played[list(cell)] == pd.Series(cell)).all(axis=1)].to_numpy()
        study = playfit.load_study({"game": game, "conditions": table, "blocks": 2, "statistics": statistics})
        found = fit_studies([study], "sfp", groups=128, seed=seed, work=work).table.set_index("parameter")
        covered.append((found["lower"] <= pd.Series(truth)) & (pd.Series(truth) <= found["upper"]))
    print(pd.DataFrame(covered).mean().to_dict(), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (baselines, identical, intervals, coverage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](Work(options.workers, progress=True))
