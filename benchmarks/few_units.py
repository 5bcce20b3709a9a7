"""Whether intervals cover and tests keep their level with few independent units: `python -m benchmarks.few_units`.

A unit is a session of people who follow `sfp` in groups of four. Equal sessions have two groups; unequal ones have one,
two or six in turn. Intervals are of `lam` and `w`. The tests are of the true `w`, by Wald's test and by the likelihood
ratio. A rate is over the experiments that gave an interval or a test, whose share the last column gives.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import playfit
from playfit.report.tables import render

GAME = playfit.load_game(Path(__file__).parents[1] / "docs/examples/entry.toml")
TRUTH = {"lam": 1.0, "w": 0.3}
GROUPS = {"equal": [2], "unequal": [1, 2, 6]}


def experiment(sizes, seed, spread, resamples):
    """With a `spread` in ln lam the fits have random coefficients, and otherwise they are pooled."""
    model, spreads = playfit.load_model("sfp").at(**TRUTH), {"lam": spread} if spread else None
    play = playfit.simulate(GAME, model, groups=int(sum(sizes)), spreads=spreads, seed=seed, workers=1).table
    panel = playfit.load_panel(play.assign(lab=np.repeat(range(len(sizes)), sizes)[play["session"] - 1]), GAME)
    options = {"cluster_by": "lab", "heterogeneity": None if spread else "none", "starts": 1, "workers": 1}
    fits = {"default": playfit.fit(panel, "sfp", **options)}
    if resamples:
        fits["bootstrap"] = playfit.fit(panel, "sfp", bootstrap=resamples, seed=seed, **options)
    found = {
        f"{kind} covers {name}": np.nan if np.isnan(row["lower"]) else row["lower"] <= true <= row["upper"]
        for kind, fit in fits.items()
        for name, true in TRUTH.items()
        for row in [fit.table.set_index("parameter").loc[name]]
    }
    if not np.isnan(found["default covers w"]):
        found["Wald rejects"] = playfit.test(fits["default"], restrictions=f"w={TRUTH['w']}").p_value < 0.05
    held = playfit.fit(panel, f"sfp(w={TRUTH['w']})", **options)
    return found | {"ratio rejects": playfit.test(held, fits["default"]).p_value < 0.05}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, nargs="*", default=[3, 4, 6, 20])
    parser.add_argument("--replications", type=int, default=400)
    parser.add_argument("--resamples", type=int, default=200)
    parser.add_argument("--spread", type=float, default=0.0)
    options, rows = parser.parse_args(), []
    for units in options.units:
        for kind, groups in GROUPS.items():
            sizes, seeds = np.resize(groups, units), range(options.replications)
            found = pd.DataFrame([experiment(sizes, s, options.spread, options.resamples) for s in seeds]).astype(float)
            rows.append({"units": units, "sizes": kind, **found.mean(), "given": found.notna().mean().min()})
            print(render(pd.DataFrame(rows), "markdown"), flush=True)
