"""The speed of games in stages. Run as `python -m benchmarks.stages [GAME]`.

Simulation is timed on one thread once compiled. The fit is `ewa`'s default one, compilation included.
"""

import resource
import sys
from time import perf_counter, process_time

import pandas as pd

import playfit

DECISIONS_A_GROUP = {"first-price-auction": 4 * 30, "punishment": 4 * 4 * 10}
GROUPS, CHOICES = 8_000, 20_000


def measure(game):
    row = {"game": game}
    for model in ("default", "ewa"):
        for _ in range(2):
            start = process_time()
            playfit.predict(game, model, groups=GROUPS, workers=1)
        row[f"{model}, M decisions/s"] = GROUPS * DECISIONS_A_GROUP[game] / (process_time() - start) / 1e6
    play = playfit.simulate(game, "ewa", groups=round(CHOICES / DECISIONS_A_GROUP[game]))
    start, used = perf_counter(), process_time()
    playfit.fit(play, "ewa", game=game)
    row |= {"fit, s": perf_counter() - start, "fit, CPU-s": process_time() - used}
    return row | {"peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6}


if __name__ == "__main__":
    print(pd.DataFrame(map(measure, sys.argv[1:] or DECISIONS_A_GROUP)).round(1).to_string(index=False))
