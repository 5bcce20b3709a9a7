"""Models ranked on conditions that they were not fitted to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.study import Study
from playfit.errors import InputError, NotConverged
from playfit.estimation.candidates import Models, candidates
from playfit.estimation.moments.evolution import estimate
from playfit.estimation.moments.problem import Objective, Problem, study_notes, study_settings, study_weights
from playfit.report.result import Result
from playfit.statistics.resampling import error_of_sum
from playfit.tasks import Work


def compare_studies(
    studies: Sequence[Study],
    models: Models,
    *,
    folds: int = 5,
    groups: int | None = None,
    weights: Sequence[float] | None = None,
    seed: int = 0,
    work: Work,
) -> Result:
    """Cross-validation over conditions. A condition's fold is its row number modulo `folds`.

    There are no more folds than conditions. A lead is tested on as many `units` as the smallest study has conditions.
    """
    joint, notes = study_weights(studies, weights, work.workers)
    smallest = min(studies, key=lambda study: len(study.games))
    if len(smallest.games) < 2:
        raise InputError(f"{smallest.source} has one condition, so none can be held out. Use `fit` or `score`.")
    if folds < 2 or folds % 1:
        raise InputError(f"folds is {folds}. Give a whole number of at least 2.")
    folds = min(folds, max(len(study.games) for study in studies))
    problems, left_out = candidates(
        models, studies[0].game, lambda each: Problem.of(studies, joint, each, groups, seed)
    )
    fold = np.concatenate([np.arange(1, len(study.games) + 1) % folds for study in studies])
    splits = [(fold >= 0, fold >= 0), *((fold != each, fold == each) for each in range(folds))]
    tasks = {
        (label, number): (problem, *split)
        for label, problem in problems.items()
        for number, split in enumerate(splits if problem.parameter_map.free else splits[:1])
    }
    done = dict(zip(tasks, work.run(fit_and_score, list(tasks.values()), "Fitting folds"), strict=True))
    losses = {}
    for label in problems:
        parts = [part for (name, _), part in done.items() if name == label]
        if failures := [part for part in parts if isinstance(part, str)]:
            left_out.append(f"Left out {label}: {failures[0]}")
        else:
            losses[label] = np.stack([parts[0], np.sum(parts[1:] or parts, axis=0)])
    if not losses:
        raise NotConverged(" ".join(left_out))
    example = next(iter(problems.values()))
    return Result(
        kind="comparison",
        title=f"{' and '.join(study.name for study in studies)}: {folds}-fold cross-validation over conditions",
        table=_table(example, losses),
        notes=(*left_out, *notes, *_MEANING, *study_notes(studies)),
        settings={"folds": folds, "units": len(smallest.games), **study_settings(example)},
    )


_MEANING = (
    "Scores are mean squared deviations, over the error variances where a study has them; lower is better. held_out"
    " scores each condition by a fit to the other folds. difference is from the best, paired by condition; errors are"
    " over conditions and leave out the overlap of the folds' fits.",
    "Each search starts from the model's built-in values, and keeps its form and whole-number values. Where those were"
    " chosen on these same conditions, held_out is flattered by that selection.",
)


def fit_and_score(problem: Problem, fitted_to: Array, scored_on: Array) -> Array | str:
    """Each condition's score, 0 outside the mask `scored_on`; or why the search failed."""
    try:
        values, _ = estimate(problem, fitted_to)
    except (NotConverged, InputError) as reason:
        return str(reason)
    losses = np.zeros(len(scored_on))
    losses[scored_on] = Objective(problem.fresh(), scored_on).losses(values[None])[0][0]
    return losses


def _table(problem: Problem, losses: dict[str, Array]) -> pd.DataFrame:
    """`losses` holds each model's scores in sample and held out, as [2, condition]."""
    in_sample, held_out = np.stack(list(losses.values()), axis=1)
    behind = held_out - held_out[(held_out @ problem.shares).argmin()]
    columns = {
        "model": list(losses),
        "in_sample": in_sample @ problem.shares,
        "held_out": held_out @ problem.shares,
        "std_error": error_of_sum(problem.by_study(held_out), problem.weights),
        "difference": behind @ problem.shares,
        "difference_error": error_of_sum(problem.by_study(behind), problem.weights),
    }
    for name, scores in {"in_sample": in_sample, "held_out": held_out}.items() if len(problem.studies) > 1 else ():
        parts = zip(problem.studies, problem.by_study(scores), strict=True)
        columns |= {f"{name}[{study.source}]": part.mean(1) for study, part in parts}
    return pd.DataFrame(columns).sort_values("held_out", kind="stable", ignore_index=True)
