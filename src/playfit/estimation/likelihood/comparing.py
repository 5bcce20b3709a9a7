"""Models fitted to some people's choices and ranked by how well they forecast other people's."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import InputError, NotConverged, listing
from playfit.estimation.candidates import Models, candidates
from playfit.estimation.fit_notes import first_round_notes, reference_notes
from playfit.estimation.likelihood.choices import Choices
from playfit.estimation.likelihood.fitting import estimates_table
from playfit.estimation.likelihood.problem import Method, Problem, Start
from playfit.estimation.likelihood.scores import scope, simulation_note
from playfit.estimation.likelihood.subjects import Subjects
from playfit.estimation.likelihood.uncertainty import LEAST_UNITS
from playfit.estimation.parameter_map import ParameterMap
from playfit.estimation.paths import path_notes, path_score, path_table
from playfit.models.naming import RoleModels, role_models
from playfit.models.saved import EVERYONE
from playfit.report.result import Result, stacked
from playfit.statistics.ratios import Ratios
from playfit.tasks import Work

BASE_RATE = "base_rate"


class Validated(NamedTuple):
    """Each subject's log-likelihood at the fit to everyone and at the fit without their fold."""

    in_sample: Array
    held_out: Array
    parameters: int
    heterogeneity: str = "none"
    estimates: pd.DataFrame | None = None
    paths: pd.DataFrame | str = "it is no model of play"
    """The whole-path check, or why there is none."""
    start: Start | None = None


def compare_choices(
    choices: Choices, models: Models, method: Method, folds: int, by_game: bool, blocks: int, work: Work
) -> Result:
    panel, subjects = choices.panel, Subjects.by_game(choices) if by_game else Subjects.of(choices)
    units = "games" if by_game else f"independent units ({panel.unit_name})"
    fold, split = _folds(choices, subjects, folds, units, method.seed)

    def ready(each: RoleModels) -> tuple[RoleModels, bool, ParameterMap]:
        problem = Problem.of(choices, subjects, each, method)
        return each, problem.forecaster.simulated, problem.parameter_map

    taking_part, notes = candidates(models, panel.game, ready)
    if "inertia" not in taking_part:
        taking_part["inertia"] = ready(role_models("inertia", panel.game))
    found = _validated(
        choices, subjects, {k: each for k, (each, *_) in taking_part.items()}, method, fold, blocks, work
    )
    failures = [
        f"Left out {label}, whose fit did not converge: {why}" for label, why in found.items() if isinstance(why, str)
    ]
    if failures and len(failures) >= len(found) - 1:
        raise NotConverged(next(f"{label}: {why}" for label, why in found.items() if isinstance(why, str)))
    results = {label: each for label, each in found.items() if isinstance(each, Validated)}
    results[BASE_RATE] = _base_rate(choices, subjects, fold)
    table = _ranking(results, subjects)
    notes += [*failures, *_notes(subjects, table, split, units)]
    notes += [simulation_note(method.draws)] * any(simulated for _, simulated, _ in taking_part.values())
    parameter_maps = [parameter_map for *_, parameter_map in taking_part.values()]
    notes += [*first_round_notes(parameter_maps, held_out=True), *reference_notes(parameter_maps)]
    estimates = {label: each.estimates for label, each in results.items() if each.estimates is not None}
    paths = {label: each.paths for label, each in results.items() if isinstance(each.paths, pd.DataFrame)}
    totals = table.assign(n=subjects.scored.sum(), log_likelihood=-table["in_sample"] * subjects.scored.sum())
    beneath = {"statistics": Result(title="Each model's scores", table=totals)}
    fits = Result(kind="estimates", title="Each model's fit to everyone", table=stacked(estimates), parts=beneath)
    parts = {"estimates": fits}
    if paths:
        scores = table["model"].map({label: path_score(each) for label, each in paths.items()})
        table = table.assign(path_msd=scores, path_rank=scores.rank(method="min").astype("Int64"))
        parts["paths"] = Result(title="Observed paths against each fitted model's bands", table=stacked(paths))
        notes += [
            f"path_msd is in sample: the mean squared deviation of choice rates in {blocks} blocks from those of the"
            " fitted model, simulated in this design.",
            *path_notes(panel),
        ]
    reasons = {label: str(each.paths) for label, each in results.items() if label not in (*paths, BASE_RATE)}
    for reason in dict.fromkeys(reasons.values()):
        notes.append(f"No whole-path check of {listing(k for k in reasons if reasons[k] == reason)}: {reason}")
    return Result(
        kind="comparison",
        title=f"{panel.source}: held-out forecasts of {scope(choices)}",
        table=table,
        notes=(*panel.notes, *notes),
        settings={
            "seed": method.seed,
            "folds": int(fold.max()) + 1,
            "units": subjects.units_in(),
            "from_round": choices.from_round,
            "data_sha256": panel.digest,
        },
        parts=parts,
    )


def _validated(
    choices: Choices,
    subjects: Subjects,
    models: dict[str, RoleModels],
    method: Method,
    fold: Array,
    blocks: int,
    work: Work,
) -> dict[str, Validated | str]:
    """Each model's fit to everyone is a task, and then each of its folds is. A failed fit leaves its reason."""
    with work.in_stages() as stage:
        arguments = [(choices, subjects, each, method, blocks) for each in models.values()]
        found = dict(zip(models, stage.run(fit_everyone, arguments, "Fitting"), strict=True))
        starts = {label: each.start for label, each in found.items() if isinstance(each, Validated) and each.start}
        folds = [(label, fold == number) for label in starts for number in range(fold.max() + 1)]
        tasks = [(choices, subjects, models[label], method, starts[label], held) for label, held in folds]
        scores = stage.run(fit_without, tasks, "Refitting folds")
    for (label, held), score in zip(folds, scores, strict=True):
        if isinstance(so_far := found[label], Validated):
            failed = isinstance(score, str)
            found[label] = score if failed else so_far._replace(held_out=np.where(held, score, so_far.held_out))
    return found


def fit_everyone(
    choices: Choices, subjects: Subjects, model: RoleModels, method: Method, blocks: int
) -> Validated | str:
    problem = Problem.of(choices, subjects, model, method)
    try:
        whole = problem.solve()
        estimates, in_sample = estimates_table(whole), whole.log_likelihoods()
    except NotConverged as error:
        return str(error)
    heterogeneity = "random" if problem.is_random else "traits" if problem.forecaster.has_traits else "none"
    try:
        people = role_models(whole.populations()[EVERYONE], choices.panel.game)
        paths: pd.DataFrame | str = path_table(choices.panel, people, blocks, method.seed, workers=1)
    except InputError as error:
        paths = str(error)
    return Validated(
        in_sample, in_sample, whole.parameters, heterogeneity, estimates, paths, whole.start if len(whole.x) else None
    )


def fit_without(
    choices: Choices, subjects: Subjects, model: RoleModels, method: Method, start: Start, held: Array
) -> Array:
    """Each subject's log-likelihood at the fit to those not `held` out; or why that fit failed."""
    try:
        return Problem.of(choices, subjects, model, method, ~held * 1.0).refit(start).log_likelihoods()
    except NotConverged as error:
        return str(error)


def _folds(choices: Choices, subjects: Subjects, folds: int, name: str, seed: int) -> tuple[Array, str]:
    """Each subject's fold, and in words what the folds divide: the subjects' units, which are called `name`."""
    if folds < 2:
        raise InputError(f"folds is {folds}. Give at least 2.")
    group = subjects.unit
    counted = np.unique(group[subjects.scored > 0])
    if len(counted) < 2:
        raise InputError(
            f"{choices.panel.source}: holding data out takes at least two {name}, and there is one."
            " Add more data, or use `fit`, whose figures are in sample."
        )
    fold = np.zeros(group.max() + 1, int)
    fold[np.random.default_rng(seed).permutation(counted)] = np.arange(len(counted)) % folds
    return fold[group], f"{min(folds, len(counted))} folds of the {len(counted):,} {name}"


def _base_rate(choices: Choices, subjects: Subjects, fold: Array) -> Validated:
    """Each action's frequency in the fitted people's choices, by role and information set, with a half added."""
    decision = np.unique([choices.column("role_index"), choices.sets], axis=1, return_inverse=True)[1].ravel()
    action, legal = choices.column("action_index"), choices.legal[np.unique(decision, return_index=True)[1]]

    def log_likelihoods(fitted: Array) -> Array:
        counts = 0.5 * legal
        np.add.at(counts, (decision, action), choices.scored & fitted[subjects.of_row])
        logs = np.log(counts[decision, action] / counts.sum(1)[decision])
        return np.bincount(subjects.of_row, logs * choices.scored)

    held_out = sum(log_likelihoods(fold != number) * (fold == number) for number in range(fold.max() + 1))
    return Validated(log_likelihoods(fold >= 0), held_out, int(legal.sum() - len(legal)))


def _ranking(results: dict[str, Validated], subjects: Subjects) -> pd.DataFrame:
    n, sizes = subjects.scored.sum(), np.bincount(subjects.unit, subjects.scored)
    best = max(results.values(), key=lambda each: each.held_out.sum())

    def error(terms: Array) -> float:
        if not np.isfinite(terms).all() or (sizes > 0).sum() < LEAST_UNITS:
            return np.nan
        ratios = Ratios()
        ratios.add(np.bincount(subjects.unit, terms)[None, sizes > 0], sizes[None, sizes > 0])
        return float(ratios.errors[0])

    rows = [
        {
            "model": label,
            "in_sample": -each.in_sample.sum() / n,
            "held_out": -each.held_out.sum() / n,
            "std_error": error(each.held_out),
            "behind_best": (best.held_out - each.held_out).sum() / n,
            "paired_error": np.nan if each is best else error(best.held_out - each.held_out),
            "parameters": each.parameters,
            "heterogeneity": each.heterogeneity,
        }
        for label, each in results.items()
    ]
    return pd.DataFrame(rows).sort_values("held_out", kind="stable", ignore_index=True)


def _notes(subjects: Subjects, table: pd.DataFrame, split: str, units: str) -> list[str]:
    notes = [
        f"Scores are mean negative log-likelihoods of a choice; lower is better. held_out is over {split}, with the"
        " fit redone for each. Judge a gap by paired_error, the standard error of behind_best."
    ]
    if subjects.units_in() < LEAST_UNITS:
        notes.append(f"Standard errors take at least {LEAST_UNITS} {units}.")
    if (table["heterogeneity"] != "none").any():
        notes.append(
            "Where people differ, each held-out choice is forecast from the population and that person's past."
        )
    if np.isinf(table["held_out"]).any():
        notes.append("A score of inf means that the model gave some choice no chance at all.")
    return notes
