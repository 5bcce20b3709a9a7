"""Whether cost follows the number of choices, whatever their shape. Run as `python -m benchmarks.cost_of_data`."""

import json
import os
import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd

from benchmarks.tables import Section, Target, verdicts

LENGTHS = {"balanced": [10] * 3000, "ragged": [5000] + [10] * 2500}
"""Each person's rounds."""
FITS = (("sfp", "none"), ("ewa", "none"), ("sfp", "default"))
SCORED = ("sfp", "ewa", "rl")

STAG_HUNT = {
    "roles": {"hunter": {"count": 2, "actions": ["hare", "stag"], "payoff": "5 * other if action else 3"}},
    "protocol": {"rounds": 10, "feedback": "full"},
}
PRICES = {
    "roles": {"firm": {"count": 2, "action_range": [0, 1000], "payoff": "action * (1000 - action + other / 2) / 1e5"}},
    "protocol": {"rounds": 50, "feedback": "full"},
}


def hunts(lengths: list[int]) -> pd.DataFrame:
    """People who learn by fictitious play, against partners who hunt stags 60% of the time."""
    random, rows = np.random.default_rng(0), []
    for person, length in enumerate(lengths):
        advantage = 0.0
        for round in range(1, length + 1):
            action, other = random.random() < 1 / (1 + np.exp(-advantage)), random.random() < 0.6
            advantage += 0.3 * (5 * other - 3 - advantage)
            rows.append((person, round, int(action), int(other)))
    return pd.DataFrame(rows, columns=["subject", "round", "action", "other_action"])


def prices() -> pd.DataFrame:
    person, round = np.divmod(np.arange(30_000), 50)
    action = np.random.default_rng(0).integers(0, 1001, len(person))
    return pd.DataFrame({"subject": person, "round": round + 1, "group": person // 2, "action": action})


def measure(data: str, model: str, heterogeneity: str = "default") -> tuple[float, float]:
    """The seconds of a fit or a score, and the peak megabytes of the whole process."""
    import playfit

    table, start = hunts(LENGTHS[data]) if data in LENGTHS else prices(), time.perf_counter()
    if data in LENGTHS:
        options = {} if heterogeneity == "default" else {"heterogeneity": heterogeneity}
        playfit.fit(table, model, game=STAG_HUNT, **options)
    else:
        playfit.score(table, model, game=PRICES)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_new_process(*arguments: str) -> list[float]:
    environment = {**os.environ, "JAX_ENABLE_COMPILATION_CACHE": "false"}
    command = [sys.executable, "-m", __spec__.name, *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=True, env=environment).stdout)


def ragged_fits() -> Section:
    rows = []
    for fit in FITS:
        balanced, ragged = (in_new_process(data, *fit)[0] for data in LENGTHS)
        rows.append((*fit, balanced, ragged, ragged / balanced))
    return Section(
        "A ragged panel",
        "Seconds to fit 30,000 choices by 3,000 people of ten rounds, and by 2,500 such people and one of 5,000"
        " rounds. Each is one timing in a new process, with compilation.",
        ["Model", "Heterogeneity", "Balanced", "Ragged", "Ratio"],
        rows,
        [Target("Time of a ragged fit over a balanced one's", max(row[-1] for row in rows), "at most", 3)],
    )


def many_actions() -> Section:
    rows = [(model, *in_new_process("prices", model)) for model in SCORED]
    return Section(
        "Many actions",
        "Scoring 30,000 choices among 1,001 actions, in a new process. The memory is the whole process's peak.",
        ["Model", "Seconds", "Megabytes"],
        rows,
        [Target("Megabytes to score 30,000 choices among 1,001 actions", max(row[-1] for row in rows), "at most", 950)],
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(measure(*sys.argv[1:])))
    else:
        sections = [ragged_fits(), many_actions()]
        print(*sections, verdicts([each for part in sections for each in part.targets], quick=False), sep="\n\n")
