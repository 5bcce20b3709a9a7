"""How long people wait for everyday commands: `python -m benchmarks.waiting [JOB ...] [--against SRC]`.

Each command runs in a process of its own with no compiled code at hand, and is timed in CPU seconds from start to exit.
`--against` runs the src folder of another version beside it. Three jobs need data in ../shared.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import playfit

ROOT = Path(__file__).parents[1]
PLACES = {"examples": ROOT / "docs/examples", "data": ROOT.parent / "shared/data", "shared": ROOT.parent / "shared"}
JOBS = {
    "help": "--help",
    "games": "games",
    "score": "score market-entry",
    "ewa": "fit {examples}/entry_export.csv --game {examples}/entry.toml --columns action=enter -m ewa",
    "strategies": "fit dilemma.csv --game {shared}/games/prisoners-dilemma.toml --where 'late == 1'"
    " --by treatment --cluster-by subject -m 'strategies(alld, allc, grim, tft, wsls, t2)'",
    "volunteer": "compare {data}/volunteer/play.csv --game {shared}/games/volunteer.toml --columns action=dec",
    "beauty": "compare {data}/experiments/beauty-contest/play.csv --game {examples}/beauty-contest.toml",
    "isaw": "fit entry.csv --game market-entry -m isaw",
    "recover": "recover stag-hunt -m 'rl(lam=1, w=0.2)' -m sfp --groups 24 --replications 50",
}


def write_dilemma(path):
    """Dal Bó and Fréchette's choices, marked as in the manual's page on them."""
    rows = pd.read_csv(PLACES["data"] / "prisoners-dilemma/play.csv").sort_values(["id", "match", "round"])
    choice = rows.groupby("id").cumcount() + 1
    rows["late"] = (choice.groupby([rows["id"], rows["match"]]).transform("min") >= 111).astype(int)
    rows["treatment"] = [f"delta {delta:g}, r {r:g}" for delta, r in zip(rows["delta"], rows["r"], strict=True)]
    rows.rename(columns={"date": "session", "coop": "action"}).to_csv(path, index=False)


def run(job, folder, source):
    """CPU seconds, seconds and peak megabytes. The output is kept in the folder."""
    words = shlex.split(JOBS[job].format(**{name: shlex.quote(str(path)) for name, path in PLACES.items()}))
    with tempfile.TemporaryDirectory() as cache, (folder / f"{job}-{source.parent.name}.txt").open("w") as output:
        own = {"JAX_COMPILATION_CACHE_DIR": cache, "PLAYFIT_CHECKPOINTS": f"{cache}/runs", "PYTHONPATH": str(source)}
        began = time.perf_counter()
        command = [sys.executable, "-m", "playfit", *words]
        process = subprocess.Popen(command, cwd=folder, env=os.environ | own, stdout=output, stderr=output)
        _, status, used = os.wait4(process.pid, 0)
    if status:
        print(f"{job} failed under {source}.", file=sys.stderr)
    return used.ru_utime + used.ru_stime, time.perf_counter() - began, used.ru_maxrss / 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), metavar="JOB")
    parser.add_argument("--against", type=Path, metavar="SRC")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep each command's output here")
    options = parser.parse_args()
    print("| Job | CPU seconds | Seconds | MB |" + " The other's CPU seconds | Ratio |" * bool(options.against))
    print("|---" * (6 if options.against else 4) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if "isaw" in options.jobs:
            playfit.simulate("market-entry", "isaw", groups=30).table.to_csv(folder / "entry.csv", index=False)
        if "strategies" in options.jobs:
            write_dilemma(folder / "dilemma.csv")
        for job in options.jobs:
            cpu, seconds, megabytes = run(job, folder, Path(playfit.__file__).parents[1])
            row = f"| {job} | {cpu:.1f} | {seconds:.1f} | {megabytes:,.0f} |"
            if options.against:
                other = run(job, folder, options.against.resolve())[0]
                row += f" {other:.1f} | {other / cpu:.1f} |"
            print(row, flush=True)
