"""Models fitted to some people's choices and ranked by how well they forecast other people's."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import InputError, NotConverged
from playfit.inference.candidates import Models, candidates
from playfit.inference.choice_fits import estimates_table
from playfit.inference.choice_scores import scope, simulation_note
from playfit.inference.estimation import Method, Problem
from playfit.inference.members import Members
from playfit.inference.paths import path_notes, path_score, path_table
from playfit.inference.tracks import Choices
from playfit.inference.uncertainty import LEAST_UNITS
from playfit.models.naming import Cast, cast
from playfit.models.saved import EVERYONE
from playfit.results import Result, stacked
from playfit.scoring.ratios import Ratios
from playfit.tasks import Work

BASE_RATE = "base_rate"


class Validated(NamedTuple):
    """Each member's log-likelihood at the fit to everyone and at the fit without their fold."""

    in_sample: Array
    held_out: Array
    parameters: int
    heterogeneity: str = "none"
    estimates: pd.DataFrame | None = None
    paths: pd.DataFrame | str = "it is no model of play"
    """The whole-path check, or why there is none."""


def compare_choices(
    choices: Choices, models: Models, method: Method, folds: int, by_game: bool, blocks: int, work: Work
) -> Result:
    panel, members = choices.panel, Members.of(choices, "condition" if by_game else None)
    # When folds are games, a person is a member in each game, but all the games share their parameters.
    members = replace(members, level=np.zeros_like(members.level), levels=(EVERYONE,))
    fold, split = _folds(choices, members, folds, by_game, method.seed)

    def ready(each: Cast) -> tuple[Cast, bool]:
        return each, Problem.of(choices, members, [each], method).simulated

    taking_part, notes = candidates(models, panel.game, ready)
    taking_part.setdefault("inertia", (cast("inertia", panel.game), False))
    arguments = [(choices, members, each, method, fold, blocks) for each, _ in taking_part.values()]
    found = dict(zip(taking_part, work.run(cross_validate, arguments, "Fitting"), strict=True))
    failures = [
        f"Left out {label}, which did not converge: {each}" for label, each in found.items() if isinstance(each, str)
    ]
    if failures and models is not None:
        raise NotConverged(failures[0].removeprefix("Left out "))
    results = {label: each for label, each in found.items() if isinstance(each, Validated)}
    results[BASE_RATE] = _base_rate(choices, members, fold)
    table = _ranking(results, members)
    notes += [*failures, *_notes(choices, members, table, split)]
    notes += [simulation_note(method.draws)] * any(simulated for _, simulated in taking_part.values())
    estimates = {label: each.estimates for label, each in results.items() if each.estimates is not None}
    paths = {label: each.paths for label, each in results.items() if isinstance(each.paths, pd.DataFrame)}
    totals = table.assign(n=members.scored.sum(), log_likelihood=-table["in_sample"] * members.scored.sum())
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
    reasons = {str(each.paths): label for label, each in results.items() if label not in (*paths, BASE_RATE)}
    notes += [f"No whole-path check of {label}: {reason}" for reason, label in reasons.items()]
    return Result(
        kind="comparison",
        title=f"{panel.source}: held-out forecasts of {scope(choices)}",
        table=table,
        notes=(*panel.notes, *notes),
        settings={
            "seed": method.seed,
            "folds": int(fold.max()) + 1,
            "from_round": choices.from_round,
            "data_sha256": panel.digest,
        },
        parts=parts,
    )


def cross_validate(
    choices: Choices, members: Members, model: Cast, method: Method, fold: Array, blocks: int
) -> Validated | str:
    """One model's fit to everyone and to each fold's complement, or why a fit failed."""
    problem = Problem.of(choices, members, [model], method)
    try:
        whole = problem.solve()
        estimates, in_sample = estimates_table(whole), whole.log_likelihoods()
        held_out = in_sample.copy()
        for number in range(fold.max() + 1) if len(whole.x) else ():
            held_out[fold == number] = whole.refitted((fold != number) * 1.0).log_likelihoods()[fold == number]
    except NotConverged as error:
        return str(error)
    heterogeneity = "random" if problem.is_random else "traits" if problem.types[0].forecaster.has_traits else "none"
    try:
        paths: pd.DataFrame | str = path_table(
            choices.panel, cast(whole.populations()[EVERYONE], choices.panel.game), blocks, method.seed, workers=1
        )
    except InputError as error:
        paths = str(error)
    return Validated(in_sample, held_out, len(whole.x), heterogeneity, estimates, paths)


def _folds(choices: Choices, members: Members, folds: int, by_game: bool, seed: int) -> tuple[Array, str]:
    """Each member's fold, and what the folds divide, in words."""
    if folds < 2:
        raise InputError(f"folds is {folds}. Give at least 2.")
    group, name = members.unit, f"independent units ({choices.panel.unit_name})"
    if by_game:
        group, name = choices.column("condition")[np.unique(members.of_row, return_index=True)[1]], "games"
    counted = np.unique(group[members.scored > 0])
    if len(counted) < 2:
        raise InputError(
            f"{choices.panel.source}: holding data out takes at least two {name}, and there is one."
            " Add more data, or use `fit`, whose figures are in sample."
        )
    fold = np.zeros(group.max() + 1, int)
    fold[np.random.default_rng(seed).permutation(counted)] = np.arange(len(counted)) % folds
    return fold[group], f"{min(folds, len(counted))} folds of the {len(counted):,} {name}"


def _base_rate(choices: Choices, members: Members, fold: Array) -> Validated:
    """Each action's frequency in the fitted people's choices, by role and information set, with a half added."""
    decision = np.unique([choices.column("role_index"), choices.sets], axis=1, return_inverse=True)[1].ravel()
    action, legal = choices.column("action_index"), choices.legal[np.unique(decision, return_index=True)[1]]

    def log_likelihoods(fitted: Array) -> Array:
        counts = 0.5 * legal
        np.add.at(counts, (decision, action), choices.scored & fitted[members.of_row])
        logs = np.log(counts[decision, action] / counts.sum(1)[decision])
        return np.bincount(members.of_row, logs * choices.scored)

    held_out = sum(log_likelihoods(fold != number) * (fold == number) for number in range(fold.max() + 1))
    return Validated(log_likelihoods(fold >= 0), held_out, int(legal.sum() - len(legal)))


def _ranking(results: dict[str, Validated], members: Members) -> pd.DataFrame:
    n, sizes = members.scored.sum(), np.bincount(members.unit, members.scored)
    best = max(results.values(), key=lambda each: each.held_out.sum())

    def error(terms: Array) -> float:
        if not np.isfinite(terms).all() or (sizes > 0).sum() < LEAST_UNITS:
            return np.nan
        ratios = Ratios()
        ratios.add(np.bincount(members.unit, terms)[None, sizes > 0], sizes[None, sizes > 0])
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


def _notes(choices: Choices, members: Members, table: pd.DataFrame, split: str) -> list[str]:
    notes = [
        f"Scores are mean negative log-likelihoods of a choice; lower is better. held_out is over {split}, with the"
        " fit redone for each. Judge a gap by paired_error, the standard error of behind_best."
    ]
    if members.units_in() < LEAST_UNITS:
        notes.append(f"Standard errors take at least {LEAST_UNITS} independent units ({choices.panel.unit_name}).")
    if (table["heterogeneity"] != "none").any():
        notes.append(
            "Where people differ, each held-out choice is forecast from the population and that person's past."
        )
    if np.isinf(table["held_out"]).any():
        notes.append("A score of inf means that the model gave some choice no chance at all.")
    return notes
