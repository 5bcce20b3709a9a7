"""Whether intervals cover and tests keep their size: `python -m benchmarks.inference [PART ...]`.

The parts are slopes, correlation, speed and age. The first two simulate experiments with 30 independent units and with
6. A unit's people share a shock to their parameters, so errors that ignored the units would be too small. The last two
need the data in ../shared.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import playfit
from benchmarks.heterogeneity import patent_race
from playfit.report.tables import render

SHARED = Path(__file__).parents[2] / "shared"
ROUNDS, PEOPLE, UNIT_SHOCK = 30, 8, 0.25
"""Each unit has so many people, whose log-odds share a shock with this standard deviation."""
GAME = {
    "roles": {"player": {"count": 1, "action_range": [0, 1], "payoff": "action"}},
    "protocol": {"rounds": ROUNDS, "feedback": "full"},
}


class Markov(playfit.Model):
    """After a 0 it takes 1 with the chance `up`, and after a 1 with the chance `stay`."""

    up: float = playfit.parameter(0.5, low=0, high=1)
    stay: float = playfit.parameter(0.5, low=0, high=1)

    def start(self, setting, key):
        return setting.zeros()

    def choose(self, last, setting, key):
        return np.array([[1], [0]]) + np.array([[-1], [1]]) * (self.up + last[:, 1:] * (self.stay - self.up))

    def learn(self, last, feedback, setting):
        return feedback.chosen


def played(rng, log_odds, **columns):
    """The choices of people with these log-odds [person, 2] of `up` and `stay`, simulated without playfit."""
    people, chances = np.arange(len(log_odds)), expit(log_odds)
    actions = np.zeros((len(people), ROUNDS + 1), int)
    for round_ in range(ROUNDS):
        actions[:, round_ + 1] = rng.random(len(people)) < chances[people, actions[:, round_]]
    person, round_ = np.indices((len(people), ROUNDS)).reshape(2, -1)
    table = {"session": person // PEOPLE, "subject": person, "round": round_ + 1, "action": actions[:, 1:].ravel()}
    return playfit.load_panel(pd.DataFrame(table | {name: column[person] for name, column in columns.items()}), GAME)


def fit(panel, model=Markov, **options):
    return playfit.fit(panel, model, first_round=False, starts=1, workers=1, cluster_by="session", **options)


def covers(found, name, truth):
    row = found.table.set_index("parameter").loc[name]
    return np.nan if np.isnan(row["lower"]) else row["lower"] <= truth <= row["upper"]


def rejects(*fits, **options):
    return playfit.test(*fits, **options).p_value < 0.05


def slopes(rng, units):
    """Intervals for slopes, and tests of true nulls."""
    unit = np.repeat(np.arange(units), PEOPLE)
    age, score, arm = rng.normal(size=units)[unit], rng.normal(size=len(unit)), unit % 2
    shocks = UNIT_SHOCK * rng.normal(size=(units, 2))[unit]
    sloped = shocks + np.column_stack([0.3 * age + 0.3 * score + 0.7 * rng.normal(size=len(unit)), 0 * age])
    found = fit(played(rng, sloped, age=age, score=score), Markov(stay=0.5), covariates={"up": "age + score"})
    # Opposite shocks to the two log-odds leave both pooled chances at exactly a half.
    null = played(rng, shocks[:, [0]] * [1, -1], arm=arm)
    free, tied, by_arm, of_arm, low, high = (
        fit(null, model, heterogeneity="none", **options)
        for model, options in [
            (Markov, {}),
            (Markov(stay="up"), {}),
            (Markov, {"by": "arm"}),
            (Markov, {"covariates": {"up": "arm"}}),
            (Markov(up=0.45, stay=0.5), {}),
            (Markov(up=0.55, stay=0.5), {}),
        ]
    )
    alike = played(rng, shocks * [0, 1])
    pooled, spread = (fit(alike, Markov(stay=0.5), heterogeneity=each) for each in ("none", "random"))
    return {
        "covers: slope in a unit's covariate": covers(found, "up:age", 0.3),
        "covers: slope in a person's covariate": covers(found, "up:score", 0.3),
        "rejects: Wald, one restriction": rejects(free, restrictions="up=stay"),
        "rejects: Wald, two restrictions": rejects(free, restrictions="up=0.5, stay=0.5"),
        "rejects: joint test of treatments": by_arm.tests["p_value"][0] < 0.05,
        "rejects: any difference, by Holm": by_arm.table["p_holm"].min() < 0.05,
        "rejects: likelihood ratio, a tie": rejects(tied, free),
        "rejects: likelihood ratio, treatments": rejects(free, by_arm),
        "rejects: likelihood ratio, a slope": rejects(free, of_arm),
        "rejects: likelihood ratio, a spread of 0": rejects(pooled, spread),
        "rejects: Vuong": rejects(low, high),
    }


def correlation(rng, units):
    """Intervals for a correlation of 0.5 between two random coefficients."""
    covariance, unit = np.array([[1, 0.5], [0.5, 1]]), np.repeat(np.arange(units), PEOPLE)
    shared, own = (rng.multivariate_normal([0, 0], covariance, size) for size in (units, len(unit)))
    found = fit(played(rng, UNIT_SHOCK * shared[unit] + own), correlated=True)
    return {"covers: correlation": covers(found, "corr(up, stay)", 0.5)}


def rates(experiment, replications):
    """Each outcome's rate over the experiments that gave it, and their number."""
    columns = {}
    for units in (30, 6):
        found = []
        for number in range(replications):
            try:
                found.append(experiment(np.random.default_rng([units, number]), units))
            except playfit.NotConverged:
                found.append({})
        outcomes = pd.DataFrame(found).astype(float)
        columns |= {f"{units} units": outcomes.mean(), f"of ({units})": outcomes.count()}
    return pd.DataFrame(columns).rename_axis("outcome").reset_index()


def speed():
    """CPU seconds for EWA with random coefficients. Those of `compare` include inertia and the whole-path checks."""
    volunteers = playfit.load_panel(
        SHARED / "data/volunteer/play.csv", SHARED / "games/volunteer.toml", columns={"action": "dec"}
    )
    payoff = "10 * min(action, other) / 24 - 5 * action / 24"
    roles = {"player": {"count": 2, "action_range": [0, 24], "payoff": payoff}}
    game = {"roles": roles, "protocol": {"rounds": 50, "feedback": "full"}}
    people = {"spreads": {"lam": 0.5, "phi": 0.7, "delta": 0.7}, "groups": 200}
    wide = playfit.load_panel(playfit.simulate(game, "ewa(lam=3)", **people), game)
    rows = []
    for name, function, panel in [
        ("compare, volunteer's dilemma", playfit.compare, volunteers),
        ("compare, patent race", playfit.compare, patent_race()),
        ("fit, 20,000 choices among 25 actions", playfit.fit, wide),
    ]:
        start = time.process_time()
        table = function(panel, "ewa", workers=1).table
        rows.append((name, time.process_time() - start, table["held_out"][0] if "held_out" in table else np.nan))
    return pd.DataFrame(rows, columns=["work", "seconds", "held_out"])


def age():
    """How reinforcement learning changes with age in Brocas and Carrillo's battle of the sexes."""
    data, game = SHARED / "data/experiments/battle-of-the-sexes/play.csv", SHARED / "prediction/games/battle.toml"
    return playfit.fit(data, "rl", game=game, covariates={"lam": "age", "w": "age"}).table


if __name__ == "__main__":
    simulated, real = {"slopes": slopes, "correlation": correlation}, {"speed": speed, "age": age}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*simulated, *real], metavar="PART")
    parser.add_argument("--replications", type=int, default=100)
    options = parser.parse_args()
    for part in options.parts:
        if part in real and not SHARED.exists():
            print(f"Skipped {part}: it needs ../shared.")
            continue
        table = real[part]() if part in real else rates(simulated[part], options.replications)
        print((simulated | real)[part].__doc__, render(table, "markdown"), sep="\n\n", flush=True)
