"""What one column a round costs, within and past the limits. Run as `python -m benchmarks.wide_files`."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tables import Section, Target, verdicts

PEOPLE, ROUNDS, TIMINGS = 2_000, 100, 3
WIDE = {"action": "choice{round}", "payoff": "pay{round}"}


def write_files(folder: Path) -> None:
    subject, round = np.divmod(np.arange(PEOPLE * ROUNDS), ROUNDS)
    stag = np.random.default_rng(0).random((PEOPLE // 2, 2, ROUNDS)) < 0.6
    tidy = pd.DataFrame({"subject": subject, "group": subject // 2, "round": round + 1})
    tidy = tidy.assign(choice=np.where(stag.ravel(), "stag", "hare"), pay=np.where(stag, 5 * stag[:, ::-1], 3).ravel())
    tidy.rename(columns={"pay": "payoff"}).to_csv(folder / "tidy.csv", index=False)
    wide = tidy.pivot(index=["subject", "group"], columns="round")
    wide.set_axis([f"{name}{round}" for name, round in wide], axis=1).to_csv(folder / "wide.csv")
    for name, rounds in {"too many rounds": 10_001, "too many columns": 50_001}.items():
        header = ",".join(["subject", *(f"{name}{round}" for round in range(rounds) for name in ("choice", "pay"))])
        (folder / f"{name}.csv").write_text(header + "".join(f"\n{each}" + ",hare,3" * rounds for each in range(20)))


def measure(path: str) -> tuple[str, float, float]:
    """The outcome, and the processor's seconds and the peak megabytes that loading adds to those of the imports."""
    from playfit import InputError, load_game, load_panel

    game = load_game("stag-hunt")
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    try:
        outcome = f"{len(load_panel(path, game, columns={} if 'tidy' in Path(path).name else WIDE).rows):,} choices"
    except InputError as error:
        outcome = "refused" if "limit" in str(error) else str(error)
    seconds = time.process_time() - start
    return outcome, seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


def section(folder: Path) -> Section:
    subprocess.run([sys.executable, "-m", __spec__.name, folder], check=True)  # a child inherits its parent's peak
    rows = []
    for name in ("tidy", "wide", "too many rounds", "too many columns"):
        command = [sys.executable, "-m", __spec__.name, folder / f"{name}.csv"]
        runs = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(TIMINGS)]
        rows.append((name, *min(runs, key=lambda run: run[1])))
    tidy, wide, *refused = rows
    return Section(
        "A wide file",
        f"Loading {PEOPLE:,} people's choices and payoffs in {ROUNDS} rounds, and 20 people's in too many. Each is the"
        f" best of {TIMINGS} new processes, beyond the imports.",
        ["File", "Outcome", "CPU seconds", "Megabytes"],
        rows,
        [
            Target("Time of a wide file over its tidy twin's", wide[2] / tidy[2], "at most", 2),
            Target("Memory of a wide file over its tidy twin's", wide[3] / tidy[3], "at most", 2),
            Target("Seconds to refuse a file past a limit", max(row[2] for row in refused), "at most", 10),
        ],
    )


if __name__ == "__main__":
    if len(sys.argv) == 1:
        with tempfile.TemporaryDirectory() as scratch:
            result = section(Path(scratch))
        print(result, verdicts(result.targets, quick=False), sep="\n\n")
    elif Path(sys.argv[1]).is_dir():
        write_files(Path(sys.argv[1]))
    else:
        print(json.dumps(measure(sys.argv[1])))
