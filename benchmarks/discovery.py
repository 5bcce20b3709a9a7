"""What `discover` finds, and what it costs: `python -m benchmarks.discovery [--compare] [NAME ...]`.

A name is `truth`, or one of the data sets, which are in ../shared and are not distributed with playfit. `--compare`
runs `compare` instead, for the network and its best model. Each data set gets a new process, with no compiled code at
hand. A search of 20,000 choices should take at most 240 CPU seconds and 2 GB.
"""

import argparse
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory

import jax
import pandas as pd
from threadpoolctl import threadpool_limits

import playfit
from benchmarks.comparing import EXAMPLES
from benchmarks.strategies import DATA, SHARED, panel_of
from playfit.estimation.comparison.holding_out import Split
from playfit.estimation.discovery.finding import Finder, find
from playfit.estimation.discovery.offered import offered
from playfit.estimation.discovery.stored import Stored
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.report.tables import render

TARGETS = {"patent race": 0.795, "volunteer's dilemma": 0.319, "prisoner's dilemma": 0.244, "beauty-contest": 3.745}
"""Held-out scores. Elsewhere the rule should be 90% complete, and no worse than the best model of `compare`."""
EXPERIMENTS = SHARED / "data/experiments"
GAMES = {
    **{name: EXAMPLES / f"{name}.toml" for name in ("beauty-contest", "trust", "punishment", "lottery-contest")},
    "minimum-effort": SHARED / "prediction/games/minimum-effort.toml",
    "public-goods": SHARED / "prediction/games/goods-short.toml",
    **{
        name: EXPERIMENTS / name / "game.toml"
        for name in ("all-pay-auction", "price-listing", "beauty-classic", "dilemma-in-turn", "impunity")
    },
    "noisy-dilemma": "noisy-dilemma",
}
FILES = {"noisy-dilemma": SHARED / "data/repeated-dilemma/fudenberg-rand-dreber-2012.csv"}
PEOPLE = {"impunity": "role == 'responder'"}
TRUTHS = {
    "sfp(lam=1, w=0.25)": {"forgone"},
    "rl(lam=1, w=0.25)": {"obtained"},
    "rule(forgone(weight=1, rate=0.25), stay(when=won, weight=1), step(by=1, when=lost, weight=0.8))": {
        "forgone",
        "stay_won",
        "step_1_lost",
    },
}
MATRIX = [[[2, 2], [0, 4], [3, 1]], [[4, 0], [1, 1], [0, 3]], [[1, 3], [3, 0], [2, 2]]]


def loaded(name):
    if name in DATA:
        return panel_of(name)
    return playfit.load_panel(FILES.get(name, EXPERIMENTS / name / "play.csv"), GAMES[name], where=PEOPLE.get(name))


def compared(name):
    scores = playfit.compare(loaded(name), workers=1).table.set_index("model")["held_out"]
    return {"data": name, "rnn": scores["rnn"], **scores.drop("rnn")[:1]}


def discovered(name):
    found = playfit.discover(panel := loaded(name), "inertia", workers=1)
    table, paths = found.table.set_index("model"), found.parts["paths"].table
    print(found.text, flush=True)
    return {
        "data": name,
        "choices": int(panel.chosen.sum()),
        "terms": found.parts["terms"].table["term"].nunique(),
        "types": found.text.count("rule("),
        "target": TARGETS.get(name),
        **table["held_out"].reindex(["rule", "base_rate"]),
        "inside bands": paths["inside"][paths["model"] == "rule"].mean(),
        "CPU seconds": time.process_time(),
        "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def truth():
    """In how many of 20 runs, of 120 people for 40 rounds, the search returns the truth alone. 17 are wanted."""
    roles = {name: {"actions": ["a", "b", "c"]} for name in ("row", "column")}
    game = playfit.load_game({"matrix": MATRIX, "roles": roles, "protocol": {"rounds": 40, "feedback": "full"}})
    settings, offer = LikelihoodSettings(), None
    for model, terms in TRUTHS.items():
        right = 0
        for seed in range(20):
            play = playfit.simulate(game, model, groups=60, seed=seed)
            split = Split.of(playfit.load_panel(play, game), settings)
            with jax.enable_x64(True), threadpool_limits(1):
                offer = offer or offered(split.choices, ())
                finder = Finder(split, Stored.of(split.choices, *offer, seed), settings, 10)
                first, *others = find(finder, None)[0].types.entries
            found = {finder.term(each).label for each in first}
            right += found == terms and not others
            if found != terms:
                print(*sorted(found), flush=True)
        yield {"truth": model, "of 20": right}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["truth", *DATA, *GAMES], metavar="NAME")
    parser.add_argument("--compare", action="store_true")
    given = parser.parse_args()
    real = compared if given.compare else discovered
    for name in given.names:
        with TemporaryDirectory() as cache, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            os.environ["JAX_COMPILATION_CACHE_DIR"] = cache
            rows = truth() if name == "truth" else [fresh.submit(real, name).result()]
            print(render(pd.DataFrame(rows), "markdown"), flush=True)
