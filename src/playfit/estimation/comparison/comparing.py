"""Models fitted to some choices and ranked by how well they forecast the others."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.panel import Panel
from playfit.errors import NotConverged, listing
from playfit.estimation.candidates import Models
from playfit.estimation.comparison.candidates import BASE_RATE, Candidates
from playfit.estimation.comparison.estimators import Details, whole_paths
from playfit.estimation.comparison.holding_out import EARLIER, Split
from playfit.estimation.comparison.shortfall import shortfall_table
from playfit.estimation.likelihood.fit_notes import first_round_notes, reference_notes
from playfit.estimation.likelihood.fitting import held_values
from playfit.estimation.likelihood.forecasting.traits import PILOT
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.scores import scope, simulation_note
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.stage_scores import has_stages, stage_scores
from playfit.estimation.likelihood.subjects import SPLIT, TOO_FEW
from playfit.estimation.paths import path_notes, path_score
from playfit.estimation.validation import Validated, cross_validate
from playfit.notes import Caution, Detail
from playfit.report.result import Result, stacked
from playfit.results.estimates import Estimates
from playfit.results.play import Check
from playfit.results.rankings import Ceiling, Comparison
from playfit.results.shortfall import Shortfall
from playfit.runtime.progress import announce
from playfit.statistics.completeness import completeness
from playfit.statistics.ranking import FEWEST_CLUSTERS, Ranking, rank
from playfit.tasks import Work


def compare_choices(panel: Panel, models: Models, given: Mapping[str, Any], all_models: bool, work: Work) -> Comparison:
    """`given` has the `LikelihoodSettings` that the user gave. A mean score needs fewer draws than a fit does."""
    settings = LikelihoodSettings(**{"draws": PILOT, **given})
    split = Split.of(panel, settings)
    candidates = Candidates.of(split, models, settings, all_models, has_starts="starts" in given)
    leaders_only = models is None and not all_models and "blocks" not in given
    with work.in_stages() as work:
        return ranked(candidates, settings, work, models is not None, leaders_only)


def ranked(
    candidates: Candidates, settings: LikelihoodSettings, work: Work, are_named: bool, leaders_only: bool
) -> Comparison:
    """With `leaders_only`, whole paths are checked only for the models that may lead."""
    split, panel = candidates.split, candidates.split.choices.panel
    show = partial(_show, float(split.scored.sum())) if work.progress else None
    found, failures = cross_validate(estimators := candidates.estimators(), split.fold, work, show)
    found |= candidates.validated
    if failures and found.keys() <= {BASE_RATE, "inertia"}:
        raise NotConverged(next(f"{label}: {why}" for label, why in failures.items()))
    networks = [label for label in candidates.networks if label in found]
    losses = {label: split.by_unit(each.held_out) for label, each in found.items()}
    ranking = rank(losses, split.units, apart=networks)
    checked = ranking.table[ranking.table["model"].isin(candidates.problems)]
    if leaders_only:
        checked = checked[(checked["gap_low"] <= 0) | (checked.index == checked.index[0])]
    tasks = {label: (estimators[label], found[label].details.x) for label in checked["model"] if label in estimators}
    checks = candidates.checks | dict(
        zip(tasks, work.run(whole_paths, list(tasks.values()), "Simulating"), strict=True)
    )
    table = _table(ranking, found, networks)
    parts: dict[str, Result] = _estimates(split, candidates, table, found)
    notes = [
        *candidates.notes,
        *(Caution(f"Left out {k}, whose fit did not converge: {why}") for k, why in failures.items()),
    ]
    notes += _notes(split, candidates, table, settings)
    if not are_named:
        notes += _meanings(candidates.problems.get(next(k for k in table["model"] if k not in networks)))
    if has_stages(panel):
        parts["stages"] = _stages(split, found)
        notes.append("The part `stages` ranks the models in each stage.")
    ceiling = None
    if networks:
        network = next(label for label in table["model"] if label in networks)
        ceiling = Ceiling(network, BASE_RATE, tuple(networks), int(split.fitted[0].scored.sum()))
        shares = [
            completeness(losses[k], losses[BASE_RATE], losses[network], *split.units.sizes) for k in table["model"]
        ]
        for place, (name, column) in enumerate(zip(("", "_lower", "_upper"), np.transpose(shares), strict=True)):
            is_fixed = table["model"].isin([network, BASE_RATE]) & bool(name)  # at 1 and 0, by definition
            table.insert(6 + place, f"completeness{name}", np.where(is_fixed, np.nan, column))
        parts |= _shortfall(split, found, next(k for k in table["model"] if k not in networks), network)
        notes.append(
            Detail(
                f"completeness is a model's share of the way from {BASE_RATE} to {network}, held out, with a 95%"
                f" interval. {network} is a yardstick and no theory, so behind_best is from the best of the others."
            )
        )
    elif not candidates.networks and are_named:
        notes.append("Add `model='rnn'` to see how much is left to explain.")
    if paths := {label: each for label, each in checks.items() if isinstance(each, pd.DataFrame)}:
        scores = table["model"].map({label: path_score(each) for label, each in paths.items()})
        table = table.assign(path_msd=scores, path_rank=scores.rank(method="min").astype("Int64"))
        parts["paths"] = Check(
            title="Observed paths against each fitted model's bands",
            table=stacked(paths),
            condition_names=panel.names_by_values,
        )
        notes += [
            Detail(
                f"path_msd is in sample: the mean squared deviation of choice rates in {settings.blocks} blocks from"
                " those of the fitted model, simulated in this design."
                + " Only the models that may lead are simulated; `blocks=5` simulates all."
                * leaders_only
            ),
            *path_notes(panel),
        ]
    reasons = {label: each for label, each in checks.items() if label not in paths}
    for reason in dict.fromkeys(reasons.values()):
        notes.append(f"No whole-path check of {listing(k for k in reasons if reasons[k] == reason)}: {reason}")
    what = (
        scope(split.choices) if split.later is None else f"the later {split.scored.sum():,} of {scope(split.choices)}"
    )
    return Comparison(
        title=f"{panel.source}: held-out forecasts of {what}",
        table=table,
        ranking=ranking,
        failures=failures,
        ceiling=ceiling,
        notes=(*panel.notes, *notes),
        settings={
            "seed": settings.seed,
            "hold_out": settings.hold_out,
            "folds": 1 if split.fold is None else int(split.fold.max()) + 1,
            "units": split.subjects.units_in(),
            "from_round": settings.from_round,
            "data_sha256": panel.digest,
        },
        parts=parts,
        condition_names=panel.names_by_values,
    )


def _show(choices: float, label: str, validated: Validated) -> None:
    announce(f"{validated.held_out.sum() / choices:.4f} held out: {label}")


def _meanings(leader: Problem | None) -> list[str]:
    """What the parts of the leader's name stand for, where it wraps another model."""
    if not leader or len((model := leader.models.models[0]).parts) != 1:
        return []
    meanings = " ".join(f"{each.name}: {each.summary()}" for each in model.members)
    return [f"In {leader.models.label}, each name changes the model inside it. {meanings}"]


def _table(ranking: Ranking, found: Mapping[str, Validated], networks: list[str]) -> pd.DataFrame:
    ranked = ranking.table
    details: list[Details] = [found[label].details for label in ranked["model"]]
    columns = {
        "model": ranked["model"],
        "in_sample": [each.in_sample for each in details],
        "held_out": ranked["score"],
        "std_error": ranked["std_error"],
        "behind_best": ranked["gap"],
        "paired_error": ranked["gap_error"].where(ranked.index != (~ranked["model"].isin(networks)).idxmax()),
        "parameters": [each.parameters for each in details],
        "heterogeneity": [each.heterogeneity for each in details],
    }
    return pd.DataFrame(columns)


def _estimates(
    split: Split, candidates: Candidates, table: pd.DataFrame, found: Mapping[str, Validated]
) -> dict[str, Result]:
    (choices, subjects), labels = split.fitted, [label for label in candidates.problems if label in found]
    if not labels:
        return {}
    count, people = subjects.scored.sum(), len(set(choices.column("person")[choices.scored]))
    totals = table.assign(n=count, log_likelihood=-table["in_sample"] * count)
    totals = totals.assign(people=people, clusters=subjects.units_in())
    estimates = Estimates(
        title=f"Each model's fit to {'everyone' if split.later is None else 'the earlier rounds'}",
        table=stacked({label: found[label].details.estimates.table for label in labels}),
        row_kinds=pd.concat([found[label].details.estimates.row_kinds for label in labels], ignore_index=True),
        notes=tuple(Caution(f"{label}: {note}") for label in labels for note in found[label].details.estimates.ridges),
        held_by_model={label: held_values(candidates.problems[label].parameter_map) for label in labels},
        parts={"statistics": Result(title="Each model's scores", table=totals)},
    )
    return {"estimates": estimates}


def _shortfall(split: Split, found: Mapping[str, Validated], best: str, network: str) -> dict[str, Result]:
    gaps = _held_out_logs(split, found[network]) - _held_out_logs(split, found[best])
    title = f"Where {best} forecasts held-out choices worse than {network}"
    return {"shortfall": Shortfall(title=title, table=shortfall_table(split, gaps), model=best)}


def _stages(split: Split, found: Mapping[str, Validated]) -> Result:
    logs = {label: _held_out_logs(split, each)[split.scored] for label, each in found.items()}
    unit = split.subjects.unit[split.subjects.of_row][split.scored]
    note = Caution(
        "Where people differ, only each person's total is held out. It is divided among the stages as their forecasts"
        " under the fit to everyone suggest. `heterogeneity='none'` holds out each stage exactly."
    )
    return Result(
        title="Held-out scores of each stage",
        table=stage_scores(split.choices.panel, split.scored, unit, logs, "held_out"),
        notes=(note,) * any(fold.logs is None for each in found.values() for fold in each.of_folds),
    )


def _held_out_logs(split: Split, validated: Validated) -> Array:
    """The log-probability of each scored choice when it was held out.

    Where people differ, a fold gives only each subject's total. Their choices then share evenly in what that falls
    short of their forecasts under the fit to everyone.
    """
    subject, logs = split.subjects.of_row, validated.details.logs
    if split.fold is not None and validated.of_folds and validated.of_folds[0].logs is not None:
        logs = np.array([each.logs for each in validated.of_folds])[split.fold[subject], np.arange(len(subject))]
    with np.errstate(invalid="ignore"):  # a choice may have been given no chance
        rest = np.nan_to_num(split.losses(logs) - validated.held_out) / split.subjects.scored.clip(1)
    return np.where(split.scored, logs + rest[subject], 0.0)


def _notes(split: Split, candidates: Candidates, table: pd.DataFrame, settings: LikelihoodSettings) -> list[str]:
    units, name = split.subjects.units_in(), split.units_name
    how = (
        f"in_sample is of the first {EARLIER}% of each person's rounds, through all their matches, to which the models"
        f" are fitted. held_out is of the rest, with errors clustered on the {units:,} {name}."
        if split.fold is None
        else f"held_out is over {split.fold.max() + 1} folds of the {units:,} {name}, with the fit redone for each."
    )
    notes: list[str] = [
        Detail(
            f"Scores are mean negative log-likelihoods of a choice; lower is better. {how} Judge a gap by paired_error,"
            " the standard error of behind_best."
        )
    ]
    if units < FEWEST_CLUSTERS:
        notes.append(
            Caution(f"Standard errors take at least {FEWEST_CLUSTERS} {name}." + f" {TOO_FEW}" * (name != "games"))
        )
    if (table["heterogeneity"] != "none").any():
        notes.append(
            Detail("Where people differ, each held-out choice is forecast from the population and that person's past.")
        )
    if np.isinf(table["held_out"]).any():
        notes.append("A score of inf means that the model gave some choice no chance at all.")
    problems = candidates.problems.values()
    notes += [SPLIT] * split.subjects.splits_units
    notes += [simulation_note(settings.draw_counts)] * any(each.forecaster.simulated for each in problems)
    if settings.covariates or settings.random or settings.correlated:
        notes.append("Covariates, chosen random coefficients and correlations apply to each model that can have them.")
    parameter_maps = [each.parameter_map for each in problems]
    return [*notes, *first_round_notes(parameter_maps, split.later is None), *reference_notes(parameter_maps)]
