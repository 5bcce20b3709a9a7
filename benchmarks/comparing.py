"""What `compare` finds on real choices, and what it costs: `python -m benchmarks.comparing [PART ...]`.

The parts are default, named, larger and stages. All need data in ../shared, which are not distributed with playfit.
Each command runs in a process of its own, with no compiled code at hand. `named` also runs the source tree given as
--against, such as a checkout of the last release.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.strategies import DATA, SHARED
from playfit.report.tables import render

TARGETS = {"patent race": (0.796, 0.92), "volunteer's dilemma": (0.318, 0.85), "prisoner's dilemma": (0.257, 0.95)}
"""An independent network's held-out score, which `rnn` should be within .01 of; and the least completeness wanted."""
IN_STAGES = ("beauty-contest", "trust", "punishment", "lottery-contest")
EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"


class Run(NamedTuple):
    table: pd.DataFrame
    cpu_seconds: float
    seconds: float
    first_model: float
    """The seconds until a fitted model's score was shown."""
    megabytes: float

    @property
    def costs(self):
        return {
            "CPU seconds": self.cpu_seconds,
            "seconds": self.seconds,
            "first model": self.first_model,
            "MB": self.megabytes,
        }

    @property
    def findings(self):
        best = self.table.drop("rnn").iloc[0]
        scores = {name: self.table.loc[name, "held_out"] for name in ("base_rate", "rnn")}
        return {**scores, "best other": best.name, "held out": best["held_out"], "completeness": best["completeness"]}


def compare(*arguments, source=None):
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache} | ({"PYTHONPATH": source} if source else {})
        command = [sys.executable, "-m", "playfit", "compare", *map(str, arguments), "--checkpoints", "off"]
        output, began, first, errors = Path(cache) / "ranking.csv", time.perf_counter(), float("nan"), io.StringIO()
        process = subprocess.Popen([*command, "-o", output], env=environment, stderr=subprocess.PIPE, text=True)
        for line in process.stderr:
            errors.write(line)
            if " held out: " in line and "base_rate" not in line and pd.isna(first):
                first = time.perf_counter() - began
        _, status, used = os.wait4(process.pid, 0)
        if status:
            sys.exit(errors.getvalue())
        table = pd.read_csv(output, index_col="model")
    return Run(table, used.ru_utime + used.ru_stime, time.perf_counter() - began, first, used.ru_maxrss / 1024)


def reading(name, file=None):
    own, game, columns = DATA[name]
    return [file or SHARED / "data" / own, "--game", SHARED / game, *(f"--columns={k}={v}" for k, v in columns.items())]


def default(_):
    """The whole default comparison. It should take at most 150 CPU seconds and 2,000 MB, and show a model in 15 s."""
    for name, (network, least) in TARGETS.items():
        run = compare(*reading(name))
        met = run.findings["rnn"] <= network + 0.01 and run.findings["completeness"] >= least
        yield {"data": name, **run.findings, "scores met": met, **run.costs}


def named(against):
    """Three models on the volunteer's dilemma. The aim is a third of 0.1.0's time, with no score worse by .005."""
    models = ("ewa", "erev_roth", "isaw")
    for source in dict.fromkeys([None, against]):
        run = compare(*reading("volunteer's dilemma"), *(f"--model={each}" for each in models), source=source)
        yield {"source": source or "this", **run.table["held_out"][list(models)], **run.costs}


def larger(_):
    """The patent race, and ten copies of its people. Those should take at most twelve times as long."""
    play = pd.read_csv(reading("patent race")[0])
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            file = Path(folder) / "play.csv"
            pd.concat(play.assign(sub=f"{k}-" + play["sub"].astype(str)) for k in range(copies)).to_csv(
                file, index=False
            )
            yield {"choices": copies * len(play), **compare(*reading("patent race", file)).costs}


def stages(_):
    """The default comparison on four experiments with many ordered actions."""
    for name in IN_STAGES:
        run = compare(SHARED / "data/experiments" / name / "play.csv", "--game", EXAMPLES / f"{name}.toml")
        yield {"data": name, **run.findings, **run.costs}


PARTS = {"default": default, "named": named, "larger": larger, "stages": stages}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART")
    parser.add_argument("--against", metavar="SRC", help="the src folder of another version")
    given = parser.parse_args()
    for part in given.parts:
        table = pd.DataFrame(PARTS[part](given.against))
        print(PARTS[part].__doc__, render(table, "markdown"), sep="\n\n", flush=True)
