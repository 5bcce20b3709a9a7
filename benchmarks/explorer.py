"""Score, refit and cross-validate the `explorer` model: the figures of docs/default-model.md.

Run as `python benchmarks/explorer.py PART...`, the parts being score, fit, joint, entry, rivals and ablate.
"""

import argparse

import pandas as pd

import playfit
from playfit.estimation.moments.comparing import compare_studies
from playfit.estimation.moments.fitting import fit_studies
from playfit.tasks import Work

WEIGHTS = {"market-entry": 1, "two-by-two": 150, "risky-choice": 200}
STUDIES = [playfit.load_study(name) for name in WEIGHTS]
WITHOUT = ["eps=0", "novelty=0", "pi=0", "w=0", "anchor=0", "curiosity=0", "cap=1e6"]


def scores(models: list[str], groups: int, work: Work) -> pd.DataFrame:
    tables = {each.source: playfit.score(each, models, groups=groups, workers=work.workers).table for each in STUDIES}
    return pd.concat(tables, names=["study"]).reset_index(0)[["study", "model", "nmsd", "mc_error"]]


def score(work: Work) -> object:
    """The shipped values, beside the specialists that play all three studies."""
    return scores(["explorer", "isaw", "ibl"], 8_000, work).to_string(index=False)


def fit(work: Work) -> object:
    """The joint fit from which the shipped values come."""
    return fit_studies(STUDIES, "explorer", groups=512, weights=list(WEIGHTS.values()), work=work)


def joint(work: Work) -> object:
    """One set of values for all studies, refitted in each fold."""
    return compare_studies(STUDIES, "explorer", groups=128, weights=list(WEIGHTS.values()), work=work)


def entry(work: Work) -> object:
    """Refitted to the entry games alone, where every payoff is seen and so curiosity has no effect."""
    return compare_studies(STUDIES[:1], "explorer(curiosity=0)", work=work)


def rivals(work: Work) -> object:
    """The entry games' specialists, on the same folds."""
    return compare_studies(STUDIES[:1], ["isaw", "bisaw"], work=work)


def ablate(work: Work) -> object:
    """Each part switched off, with nothing refitted."""
    table = scores([f"explorer({each})" for each in WITHOUT], 1_024, work)
    return table.pivot_table("nmsd", "model", "study").to_string()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (score, fit, joint, entry, rivals, ablate)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for name in options.parts:
        print(parts[name](Work(options.workers, progress=True)), end="\n\n", flush=True)
