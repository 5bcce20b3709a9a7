"""How well random coefficients work: `python -m benchmarks.heterogeneity [PART ...]`.

The parts are coverage, draws, integration, patent-race and hunter. All but the first need the patent race data.
The last two start people from even chances, with `first_round=False`.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

import playfit
from benchmarks.peers.laplace_em import laplace_em
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.models.naming import role_models
from playfit.report.tables import render

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
DATA = SHARED / "data/patent-race/experiment1.csv"
HUNTER = f"{ROOT / 'docs/examples/hunter.py'}:Hunter"
PROBITS = ("probit_phi", "probit_delta")
GAME = {
    "matrix": [[[0, 0], [2, 5], [6, 1]], [[5, 2], [0, 0], [1, 4]], [[1, 6], [4, 1], [0, 0]]],
    "roles": {"player": {"count": 2, "actions": ["a", "b", "c"]}},
    "protocol": {"rounds": 60, "feedback": "full"},
}
TRUTH = "ewa(lam=1, phi=0.8, delta=0.8, rho=0.6)"
PEOPLE = {"alike": {}, "lam varies": {"lam": 1}, "lam, phi and delta vary": {"lam": 1, "phi": 0.7, "delta": 0.7}}


def patent_race():
    columns = {"action": "s1", "other_action": "s2", "payoff": "r"}
    return playfit.load_panel(DATA, ROOT / "docs/examples/patent-race.toml", columns=columns)


def coverage(options):
    """Delta, pooled and by default, in experiments of 300 people."""
    rows = []
    for (people, spreads), heterogeneity in product(PEOPLE.items(), ("none", "random")):
        if options.people not in (None, people):
            continue
        result = playfit.recover(
            GAME, TRUTH, groups=150, replications=options.replications, spreads=spreads, heterogeneity=heterogeneity
        )
        delta = result.table.set_index("parameter").loc["delta", ["mean", "rmse", "coverage", "intervals"]]
        rows.append({"people": people, "heterogeneity": heterogeneity, **delta})
        print(rows[-1], *result.notes[1:], flush=True)
    return pd.DataFrame(rows)


def integration(options):
    """The error of EWA's integrated log-likelihood at its fitted population, against 8,192 nodes a person."""
    choices = Choices(patent_race())
    estimate = Problem.of(
        choices, Subjects.of(choices), role_models("ewa", choices.panel.game), LikelihoodSettings()
    ).solve()
    exact = estimate.objective.laid_at(estimate.x, 8192).log_likelihoods(estimate.x)
    gaps = estimate.posteriors.values - exact
    return pd.DataFrame({"total error": [gaps.sum()], "error a person": np.sqrt((gaps**2).mean())})


def held_out(options):
    """EWA on people whom it was not fitted to."""
    tables = [
        playfit.compare(patent_race(), "ewa", heterogeneity=each, first_round=False).table
        for each in ("none", "random")
    ]
    return pd.concat(tables).query("model == 'ewa'")[["heterogeneity", "in_sample", "held_out", "std_error"]]


def hunter(options):
    """Means of people's estimates under a user's model with eight random coefficients: real people, then simulated."""
    rows, panel = [], patent_race()
    for people in ("real", "simulated"):
        start = time.perf_counter()
        fit = playfit.fit(panel, HUNTER, first_round=False)
        own = fit.people
        means = [ndtr(own[name] / np.sqrt(1 + own[f"{name}_sd"] ** 2)).mean() for name in PROBITS]
        rows.append((people, "playfit", own["lam"].mean(), 1 - means[0], means[1], time.perf_counter() - start))
        modes = laplace_em(panel, HUNTER)
        rows.append((people, "Laplace-EM", modes[0].mean(), 1 - ndtr(modes[1]).mean(), ndtr(modes[2]).mean(), np.nan))
        if people == "real":
            found = fit.estimates
            means = [ndtr(found[name] / np.sqrt(1 + found[f"sd({name})"] ** 2)) for name in PROBITS]
            rows.append(("simulated", "the truth", found["lam"], 1 - means[0], means[1], np.nan))
            panel = simulated_race(fit, panel.game)
    return pd.DataFrame(rows, columns=["people", "method", "lam", "1 - phi", "delta", "seconds"])


def simulated_race(fit, game):
    """As many weak players as the data have, drawn from the fitted population, against reinforcement learners."""
    weak = fit.population().player_types[0].model(game, 0)
    play = playfit.simulate(game, {"weak": weak, "strong": "rl(lam=1, w=0.1)"}, groups=410)
    rows = playfit.load_panel(play, game).to_frame().query("role == 'weak'")
    return playfit.load_panel(rows[["subject", "round", "action", "other_action"]], game)


def draws(options):
    """I-SAW's log-likelihood at its published values: by default at two seeds, and with ten times the draws."""
    game, rows = SHARED / "games/volunteer.toml", []
    volunteer = playfit.load_panel(SHARED / "data/volunteer/play.csv", game, columns={"action": "dec"})
    for name, panel in (("volunteer's dilemma", volunteer), ("patent race", patent_race())):
        for count, seed in ((None, 0), (None, 1), (20_480, 2)):
            found = playfit.score(panel, "isaw", draws=count, seed=seed).table.iloc[0]
            rows.append((name, count or "default", seed, *found[["log_likelihood", "integration_error"]]))
    return pd.DataFrame(rows, columns=["data", "draws", "seed", "log_likelihood", "integration_error"])


PARTS = {"coverage": coverage, "draws": draws, "integration": integration, "patent-race": held_out, "hunter": hunter}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART")
    parser.add_argument("--replications", type=int, default=50)
    parser.add_argument("--people", choices=PEOPLE, help="for coverage, one kind of population alone")
    options = parser.parse_args()
    for part in options.parts:
        if part != "coverage" and not DATA.exists():
            print(f"Skipped {part}: it needs ../shared/data/patent-race/experiment1.csv.")
        else:
            print(PARTS[part].__doc__, render(PARTS[part](options), "markdown"), sep="\n\n", flush=True)
