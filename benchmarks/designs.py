"""Whether `power` keeps its promises: `python -m benchmarks.designs real|default|models|delta|time`.

`real` fits half the units of real experiments, and predicts the standard deviation of the other half's means. `default`
does that for `default`, with no fit. `models` and `delta` search the stag hunt and check the result with `recover`.
`time` should be run without a cache of compiled code.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import playfit
from playfit.describing.blocks import statistics_by_unit
from playfit.describing.lasting import lasting_shares
from playfit.describing.treatments import treatments_by
from playfit.models.naming import role_models
from playfit.planning.detection import LASTING
from playfit.planning.experiments import Experiment
from playfit.planning.unit_means import unit_means
from playfit.report.tables import render

ROOT = Path(__file__).parents[1]
SHARED, EXAMPLES = ROOT.parent / "shared", ROOT / "docs/examples"
PATENTS = {"columns": {"action": "s1", "other_action": "s2", "payoff": "r"}, "protocol": {"matching": "fixed"}}
REAL = {  # the game, the role whose mean action is taken, the column of treatments, and how the file is read
    "minimum-effort": (SHARED / "prediction/games/minimum-effort.toml", "member", None, {}),
    "beauty-contest": (EXAMPLES / "beauty-contest.toml", "guesser", None, {"where": "size == 4"}),
    "trust": (EXAMPLES / "trust.toml", "sender", "treatment", {}),
    "punishment": (EXAMPLES / "punishment.toml", "rich", "endowments_seen", {}),
    "patent-race": (SHARED / "games/patent-race.toml", "weak", None, PATENTS),
}
RIVALS = ["rl", "sfp"]


def spreads(fitted):
    """Standard deviations are within treatments. `as_it_is` leaves out the lasting differences that `power` adds."""
    for name, (game, role, by, reading) in REAL.items():
        file = "patent-race/experiment1.csv" if name == "patent-race" else f"experiments/{name}/play.csv"
        panel, statistic = playfit.load_panel(SHARED / "data" / file, game, **reading), f"{role}:mean_action"
        half, other = (panel.select((panel.rows["unit"] % 2 == side).to_numpy()) for side in (0, 1))
        units = statistics_by_unit(other, 1, by and treatments_by(other, [by]))
        values = units[(units["role"] == role) & (units["statistic"] == "mean_action")].groupby("condition")["value"]
        observed = np.sqrt(np.average(values.var(), weights=values.size() - 1))
        model = playfit.fit(half, "sfp", starts=1, workers=1) if fitted else "default"
        lasting = model.lasting[statistic] if fitted else LASTING
        people, experiment = role_models(model, panel.games[0]), Experiment({"1": panel.games[0]})
        plain, used = (
            unit_means(people, experiment, statistic, (1, 1), least, 0, 0.1)["1",].std() for least in (0, lasting)
        )
        yield {
            "experiment": name,
            "units": values.size().sum(),
            "lasting_in_all": lasting_shares(panel)[statistic],
            "observed": observed,
            "as_it_is": plain / observed,
            "in_power": used / observed,
        }


def timed(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    print(f"{function.__name__}: {time.process_time() - start:.0f} CPU-seconds", flush=True)
    return result


def searched(models, stag, hare, **options):
    """The catalogue's stag hunt and the best found, each with the first row of its power."""
    search = {"search": {"stag": (2, stag), "hare": (1, hare)}, "where": "stag > hare"}
    best = timed(playfit.power, "stag-hunt", models, workers=1, **search, **options).table.iloc[0]
    given = playfit.power("stag-hunt", models, workers=1, **options).table.iloc[0]
    return [({"stag": 5, "hare": 3}, given), (best[["stag", "hare"]].to_dict(), best)]


def recovered(models, parameters, groups, replications, **options):
    options |= {"groups": int(groups), "replications": replications, "heterogeneity": "none", "seed": 1, "workers": 1}
    return playfit.recover("stag-hunt", models, parameters=parameters, **options)


def models(replications):
    """In the catalogue's 50 rounds one pool is enough, which no game can halve. So these games have 10."""
    protocol = {"rounds": 10}
    for parameters, row in searched(RIVALS, 10, 6, protocol=protocol):
        groups = int(row["groups_needed"])
        promise = playfit.power("stag-hunt", RIVALS, parameters=parameters, protocol=protocol, groups=groups).table
        confusion = recovered(RIVALS, parameters, groups, replications, protocol=protocol).parts["confusion"].table
        rate = np.diag(confusion.set_index("truth")).min()
        yield parameters | {"groups": groups, "promised": promise["power"][0], "recover": rate}


def delta(replications):
    """The people needed go with the square of the error."""
    for parameters, row in searched("ewa", 20, 19, estimate={"delta": 0.1}, groups=40):
        table = recovered("ewa", parameters, 40, replications).table.set_index("parameter")
        promise = {"groups_needed": row["groups_needed"], "error_at_40": row["std_error"] * (row["groups"] / 40) ** 0.5}
        yield parameters | promise | {"rmse_at_40": table.loc["delta", "rmse"]}


def times():
    conditions = {"condition": list("abcd"), "stag": [5, 5, 7, 7], "hare": [3, 4, 3, 4]}
    options = {"conditions": conditions, "contrast": "(a - b) - (c - d)", "workers": 1}
    four = ["default", "nfp", "rl(lam=1, w=0.2)", "ewa"]
    for same_people in (False, True):
        table = timed(playfit.power, "stag-hunt", four, same_people=same_people, **options).table
        yield {"same_people": same_people, "groups_needed": table["groups_needed"].max()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    checks = {"models": models, "delta": delta}
    parser.add_argument("part", choices=["real", "default", *checks, "time"])
    parser.add_argument("--replications", type=int, help="By default 60, or 150 for delta.")
    given = parser.parse_args()
    if given.part in checks:
        rows = checks[given.part](given.replications or (150 if given.part == "delta" else 60))
    else:
        rows = times() if given.part == "time" else spreads(given.part == "real")
    print(render(pd.DataFrame(rows), "text"))


if __name__ == "__main__":
    main()
