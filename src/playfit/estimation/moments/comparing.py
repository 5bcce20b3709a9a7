"""Models ranked on conditions that they were not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playfit.arrays import Array
from playfit.data.study import Study
from playfit.errors import InputError, NotConverged
from playfit.estimation.candidates import Models, candidates
from playfit.estimation.moments.evolution import estimate
from playfit.estimation.moments.problem import Objective, Problem, study_notes, study_settings, study_weights
from playfit.estimation.validation import Outcome, cross_validate, fold_count
from playfit.notes import Caution, Detail
from playfit.results.rankings import Comparison
from playfit.statistics.ranking import Units, rank
from playfit.tasks import Work

_MEANING = (
    Detail(
        "Scores are mean squared deviations, over the error variances where a study has them; lower is better."
        " held_out scores each condition by a fit to the other folds. difference is from the best, paired by"
        " condition; errors are over conditions and leave out the overlap of the folds' fits."
    ),
    Caution(
        "Each search starts from the model's built-in values, and keeps its form and whole-number values. Where those"
        " were chosen on these same conditions, held_out is flattered by that selection."
    ),
)
_COLUMNS = {"score": "held_out", "std_error": "std_error", "gap": "difference", "gap_error": "difference_error"}


@dataclass(frozen=True, eq=False)
class SimulatedMoments:
    """The estimator for studies. Its items are conditions, which it scores on random numbers that no search saw."""

    problem: Problem

    @property
    def folds_start_afresh(self) -> bool:
        return bool(self.problem.parameter_map.free)

    def fit(self, held_out: Array | None, start: None) -> Outcome:
        everything = np.ones(len(self.problem.shares), bool)
        fitted, scored = (everything, everything) if held_out is None else (~held_out, held_out)
        try:
            values, _ = estimate(self.problem, fitted)
        except InputError as reason:  # such as a statistic that never arises at some of the values tried
            raise NotConverged(str(reason)) from None
        losses = np.zeros(len(scored))
        losses[scored] = Objective(self.problem.fresh(), scored).losses(values[None])[0][0]
        return Outcome(losses)


def compare_studies(
    studies: Sequence[Study],
    models: Models,
    *,
    folds: int = 5,
    groups: int | None = None,
    weights: Sequence[float] | None = None,
    seed: int = 0,
    work: Work,
) -> Comparison:
    """Cross-validation over conditions. A condition's fold is its row number modulo `folds`.

    There are no more folds than conditions. A lead is tested on as many `units` as the smallest study has conditions.
    """
    joint, notes = study_weights(studies, weights, work.workers)
    sizes = [len(study.games) for study in studies]
    if min(sizes) < 2:
        source = studies[sizes.index(min(sizes))].source
        raise InputError(f"{source} has one condition, so none can be held out. Use `fit` or `score`.")
    folds, units = fold_count(folds, max(sizes)), Units(tuple(map(np.ones, sizes)), joint)
    estimators, left_out = candidates(
        models, [studies[0].game], lambda each: SimulatedMoments(Problem.of(studies, joint, each, groups, seed))
    )
    fold = np.concatenate([np.arange(1, size + 1) % folds for size in sizes])
    found, failures = cross_validate(estimators, fold, work)
    left_out += [f"Left out {label}: {reason}" for label, reason in failures.items()]
    if not found:
        raise NotConverged(" ".join(left_out))
    ranking = rank({label: each.held_out for label, each in found.items()}, units)
    table = ranking.table[["model", *_COLUMNS]].rename(columns=_COLUMNS)
    in_sample, held_out = np.stack([found[label][:2] for label in table["model"]], axis=1)
    table.insert(1, "in_sample", units.score(in_sample))
    for name, losses in {"in_sample": in_sample, "held_out": held_out}.items() if len(studies) > 1 else ():
        table[[f"{name}[{study.source}]" for study in studies]] = np.transpose(units.means(losses))
    return Comparison(
        title=f"{' and '.join(study.name for study in studies)}: {folds}-fold cross-validation over conditions",
        table=table,
        ranking=ranking,
        failures=failures,
        notes=(*left_out, *notes, *_MEANING, *study_notes(studies)),
        settings={"folds": folds, "units": units.count, **study_settings(next(iter(estimators.values())).problem)},
    )
