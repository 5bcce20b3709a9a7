"""Solving and fitting in stages and auctions: `python -m benchmarks.equilibria [solve] [MODEL ...]`.

Each game is solved by a command of its own. Each model is fitted to `--replications` simulated experiments of about
5,000 choices, and the first fit includes compiling.
"""

import argparse
import os
import subprocess
import sys
from time import process_time

import pandas as pd

import playfit

SOLVED = (
    "trust --qre 1",
    "first-price-auction --set size=3 --qre 1",
    "first-price-auction --set size=3",
    "second-price-auction",
    "cournot-market",
    "punishment",
)
SHARES = {f"share[level{level}]": share for level, share in enumerate((0.1, 0.4, 0.3, 0.2))}
FITTED = {
    "inequity(qre)": ("ultimatum", 252, {"lam": 1, "alpha": 0.8, "beta": 0.3}),
    "risk(qre)": ("first-price-auction", 125, {"lam": 1.5, "r": 0.4, "loss": 1.5}),
    "levels(3)": ("closest-guess", 125, {"lam": 1, **SHARES}),
}
"""The game, the number of groups who play it ten times, and the true values."""


def solved(arguments):
    command = [sys.executable, "-m", "playfit", "solve", *arguments.split()]
    _, status, used = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    return {"solve": arguments, "refused": bool(status), "CPU-s": sum(used[:2]), "peak GB": used.ru_maxrss / 1e6}


def recovered(model, replications):
    name, groups, truth = FITTED[model]
    game, tables, seconds = playfit.load_game(name, protocol={"rounds": 10}), [], []
    for seed in range(replications):
        play = playfit.simulate(game, playfit.load_model(model).at(**truth), groups=groups, seed=seed)
        start = process_time()
        tables.append(playfit.fit(play, model, game=game, workers=1).table)
        seconds.append(process_time() - start)
    table = pd.concat(tables).assign(truth=lambda each: each["parameter"].map(truth))
    table["covers"] = table["truth"].between(table["lower"], table["upper"])
    print(f"{model} in {name}: first fit {seconds[0]:.0f} CPU-s, median {pd.Series(seconds).median():.0f}")
    found = table.groupby("parameter", sort=False)
    return found[["truth", "estimate", "std_error", "covers"]].mean().assign(spread=found["estimate"].std())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["solve", *FITTED])
    parser.add_argument("--replications", type=int, default=20)
    options = parser.parse_args()
    for part in options.parts:
        found = pd.DataFrame(map(solved, SOLVED)) if part == "solve" else recovered(part, options.replications)
        print(found.round(3).to_string(), flush=True)
