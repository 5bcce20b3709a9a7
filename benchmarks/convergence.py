"""Whether default fits return, and agree across seeds: `python -m benchmarks.convergence [GAME ...] [--seeds 10]`.

Each case is one model on one file of choices, fitted with no option but the seed. The minimum-effort data are real, and
need ../shared. The entry game is the README's example, and the rest is simulated play.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import playfit

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
MODELS = ("rl", "sfp", "nfp", "ewa", "erev_roth", "ba")


def simulated(game, model, groups, rounds, **options):
    game = playfit.load_game(game, protocol={"rounds": rounds})
    return playfit.load_panel(playfit.simulate(game, model, groups=groups, **options), game)


WORK = {
    "roles": {"member": {"count": 2, "actions": ["idle", "work"], "payoff": "action * (40 * other - 25)"}},
    "protocol": {"rounds": 10, "feedback": "full"},
}
PANELS = {
    "entry": lambda: playfit.load_panel(
        ROOT / "docs/examples/entry_export.csv", ROOT / "docs/examples/entry.toml", columns={"action": "enter"}
    ),
    "minimum-effort": lambda: playfit.load_panel(
        SHARED / "data/experiments/minimum-effort/play.csv", SHARED / "prediction/games/minimum-effort.toml"
    ),
    "work": lambda: simulated(WORK, "sfp(lam=0.15, w=0.15)", 80, 10),
    "stag-hunt": lambda: simulated("stag-hunt", "ewa(lam=1.5)", 32, 20, spreads={"lam": 0.5, "phi": 0.7}),
    "pennies": lambda: simulated("matching-pennies", "rl(lam=1, w=0.2)", 24, 30),
}


def log_likelihood(panel, model, seed):
    """That of the default fit, or NaN if it gives none."""
    try:
        return playfit.fit(panel, model, seed=seed, workers=1).statistics["log_likelihood"]
    except playfit.NotConverged:
        return np.nan


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", default=list(PANELS), metavar="GAME")
    parser.add_argument("--models", nargs="*", default=MODELS)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    print("| Game | Model | Fits that return | Best log-likelihood | Range over seeds | CPU seconds a fit |")
    print("|---" * 6 + "|")
    for name in options.games:
        panel = PANELS[name]()
        for model in options.models:
            start = time.process_time()
            found = np.array([log_likelihood(panel, model, seed) for seed in range(options.seeds)])
            returned, seconds = found[~np.isnan(found)], (time.process_time() - start) / options.seeds
            best, spread = (returned.max(), np.ptp(returned)) if len(returned) else (np.nan, np.nan)
            print(f"| {name} | {model} | {len(returned)} | {best:.2f} | {spread:.2f} | {seconds:.1f} |", flush=True)
