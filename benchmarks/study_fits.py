"""Refit the entry paper's baselines, and check the quick intervals: the figures of docs/fitting-studies.md.

Run as `python benchmarks/study_fits.py PART...`, the parts being baselines, identical and intervals.
"""

import argparse
import time

import playfit
from playfit.inference.studies.fitting import fit_studies
from playfit.tasks import Work

ENTRY = [playfit.load_study("market-entry")]
TABLE_4 = {"rl": 11.090, "nrl": 5.220, "sfp": 7.585, "nfp": 3.745, "ewa": 6.573, "saw": 2.900, "isaw": 1.512}
"""Erev, Ert and Roth (2010)."""


def refit(model: str, work: Work, beside: str = "") -> None:
    start = time.process_time()
    fit = fit_studies(ENTRY, model, bootstrap=0, work=work)
    values = ", ".join(f"{name}={value:.3g}" for name, value in fit.estimates.items())
    score = f"{fit.statistics['nmsd']:.3f} +- {fit.statistics['mc_error']:.3f}"
    print(f"{model}: {score} at {values}, in {time.process_time() - start:.0f} s of CPU {beside}", flush=True)


def baselines(work: Work) -> None:
    for model, published in TABLE_4.items():
        refit(model, work, f"(Table 4: {published})")


def identical(work: Work) -> None:
    """The paper's footnote 4: SAW without individual differences."""
    for size in (1, 2, 3, 4):
        refit(f"saw(identical=1, mu={size})", work)


def intervals(work: Work) -> None:
    """Resamples refitted to the quadratic approximation, beside ones that are searched anew."""
    for bootstrap in (None, 60):
        fit = fit_studies(ENTRY, "nfp", groups=128, bootstrap=bootstrap, work=work)
        print(f"bootstrap={bootstrap}", fit.table.to_string(index=False), sep="\n", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (baselines, identical, intervals)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](Work(options.workers, progress=True))
