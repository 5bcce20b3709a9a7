"""Models fitted to some people's choices and ranked by how well they forecast other people's."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.panel import Panel
from playfit.errors import InputError, NotConverged, listing, unknown
from playfit.estimation.candidates import Models, candidates
from playfit.estimation.fit_notes import first_round_notes, reference_notes
from playfit.estimation.likelihood.choices import Choices
from playfit.estimation.likelihood.estimate_table import Reported, reported
from playfit.estimation.likelihood.fitting import held_values
from playfit.estimation.likelihood.problem import Problem, Start
from playfit.estimation.likelihood.scores import scope, simulation_note
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import SPLIT, TOO_FEW, Subjects
from playfit.estimation.paths import path_notes, path_score, path_table
from playfit.estimation.validation import Estimator, Outcome, Validated, cross_validate, fold_count
from playfit.models.naming import RoleModels, role_models
from playfit.models.saved import EVERYONE
from playfit.report.result import Result, stacked
from playfit.results.estimates import Estimates
from playfit.results.play import Check
from playfit.results.rankings import Comparison
from playfit.statistics.ranking import FEWEST_CLUSTERS, Ranking, Units, rank
from playfit.tasks import Work

BASE_RATE = "base_rate"


class Details(NamedTuple):
    """What is reported of a model's fit to everyone."""

    parameters: int
    heterogeneity: str = "none"
    estimates: Reported | None = None
    paths: pd.DataFrame | str | None = None
    """The whole-path check, or why there is none."""


@dataclass(frozen=True, eq=False)
class MaximumLikelihood:
    """The estimator for choices. Its items are subjects, and a loss is a negative log-likelihood."""

    choices: Choices
    subjects: Subjects
    model: RoleModels
    settings: LikelihoodSettings
    folds_start_afresh = False

    def fit(self, held_out: Array | None, start: Start) -> Outcome:
        panel, settings = self.choices.panel, self.settings
        problem = Problem.of(
            self.choices, self.subjects, self.model, settings, None if held_out is None else 1.0 - held_out
        )
        if held_out is not None:
            return Outcome(-problem.held_out(start))
        whole = problem.solve()
        estimates, losses = reported(whole), -whole.log_likelihoods()
        heterogeneity = "random" if problem.is_random else "traits" if problem.forecaster.has_traits else "none"
        try:
            people = role_models(whole.populations()[EVERYONE], panel.game)
            paths: pd.DataFrame | str = path_table(panel, people, settings.blocks, settings.seed, workers=1)
        except InputError as error:
            paths = str(error)
        details = Details(whole.parameters, heterogeneity, estimates, paths)
        return Outcome(losses, whole.start if len(whole.x) else None, details)


@dataclass(frozen=True, eq=False)
class BaseRate:
    """Forecasts each action at the fitted people's frequency, by role and information set, with a half added."""

    choices: Choices
    subjects: Subjects
    folds_start_afresh = True

    def fit(self, held_out: Array | None, start: None) -> Outcome:
        choices, subject, action = self.choices, self.subjects.of_row, self.choices.column("action_index")
        decision, legal = choices.decisions, np.zeros((choices.decisions.max() + 1, choices.legal.shape[1]), bool)
        np.logical_or.at(legal, decision, choices.legal)
        counts = 0.5 * legal
        np.add.at(counts, (decision, action), choices.scored & (held_out is None or ~held_out[subject]))
        logs = np.log(counts[decision, action] / np.einsum("ra,ra->r", counts[decision], choices.legal))
        return Outcome(-np.bincount(subject, logs * choices.scored), details=Details(int(legal.sum() - len(legal))))


def compare_choices(panel: Panel, models: Models, settings: LikelihoodSettings, work: Work) -> Comparison:
    choices, by_game = Choices(panel, settings.from_round), settings.hold_out == "games"
    subjects = Subjects.by_game(choices) if by_game else Subjects.of(choices, cluster_by=settings.cluster_by)
    subjects = subjects.with_covariates(choices, settings.covariate_columns)
    units_name = "games" if by_game else f"independent units ({subjects.unit_name})"
    fold = _folds(choices, subjects, settings, units_name)

    def ready(each: RoleModels) -> Problem:
        return _problem(choices, subjects, each, settings)

    taking_part, notes = candidates(models, panel.game, ready)
    if "inertia" not in taking_part:
        taking_part["inertia"] = ready(role_models("inertia", panel.game))
    parameter_maps = [each.parameter_map for each in taking_part.values()]
    for name in (*(settings.covariates or ()), *(settings.random or ())):
        if not any(each.named(name) for each in parameter_maps):
            raise unknown(
                "free parameter", name, dict.fromkeys(e.name for own in parameter_maps for e in own.parameters)
            )
    estimators: dict[str, Estimator] = {
        label: MaximumLikelihood(choices, subjects, each.models, each.settings) for label, each in taking_part.items()
    }
    found, failures = cross_validate(estimators | {BASE_RATE: BaseRate(choices, subjects)}, fold, work)
    if failures and len(failures) >= len(estimators) - 1:
        raise NotConverged(next(f"{label}: {why}" for label, why in failures.items()))
    (table, ranking), folds = _ranking(found, subjects), int(fold.max()) + 1
    notes += [f"Left out {label}, whose fit did not converge: {why}" for label, why in failures.items()]
    notes += _notes(table, folds, subjects.units_in(), units_name) + [SPLIT] * subjects.splits_units
    notes += [simulation_note(settings.draw_counts)] * any(e.forecaster.simulated for e in taking_part.values())
    if settings.covariates or settings.random or settings.correlated:
        notes.append("Covariates, chosen random coefficients and correlations apply to each model that can have them.")
    notes += [*first_round_notes(parameter_maps, held_out=True), *reference_notes(parameter_maps)]
    details = {label: each.details for label, each in found.items() if label != BASE_RATE}
    totals = table.assign(n=subjects.scored.sum(), log_likelihood=-table["in_sample"] * subjects.scored.sum())
    totals = totals.assign(people=len(set(choices.column("person")[choices.scored])), clusters=subjects.units_in())
    parts: dict[str, Result] = {
        "estimates": Estimates(
            title="Each model's fit to everyone",
            table=stacked({label: each.estimates.table for label, each in details.items()}),
            row_kinds=pd.concat([each.estimates.row_kinds for each in details.values()], ignore_index=True),
            held_by_model={label: held_values(taking_part[label].parameter_map) for label in details},
            parts={"statistics": Result(title="Each model's scores", table=totals)},
        )
    }
    if paths := {label: each.paths for label, each in details.items() if isinstance(each.paths, pd.DataFrame)}:
        scores = table["model"].map({label: path_score(each) for label, each in paths.items()})
        table = table.assign(path_msd=scores, path_rank=scores.rank(method="min").astype("Int64"))
        parts["paths"] = Check(title="Observed paths against each fitted model's bands", table=stacked(paths))
        notes += [
            f"path_msd is in sample: the mean squared deviation of choice rates in {settings.blocks} blocks from those"
            " of the fitted model, simulated in this design.",
            *path_notes(panel),
        ]
    reasons = {label: each.paths for label, each in details.items() if label not in paths}
    for reason in dict.fromkeys(reasons.values()):
        notes.append(f"No whole-path check of {listing(k for k in reasons if reasons[k] == reason)}: {reason}")
    return Comparison(
        title=f"{panel.source}: held-out forecasts of {scope(choices)}",
        table=table,
        ranking=ranking,
        notes=(*panel.notes, *notes),
        settings={
            "seed": settings.seed,
            "folds": folds,
            "units": subjects.units_in(),
            "from_round": choices.from_round,
            "data_sha256": panel.digest,
        },
        parts=parts,
    )


def _problem(choices: Choices, subjects: Subjects, models: RoleModels, settings: LikelihoodSettings) -> Problem:
    """One model's problem, with those of the covariates, random coefficients and correlations that it can have."""
    plain = Problem.of(choices, subjects, models, replace(settings, covariates=None, random=None, correlated=False))
    if not (settings.covariates or settings.random or settings.correlated):
        return plain
    named, forecaster = plain.parameter_map.named, plain.forecaster
    covariates = {name: text for name, text in (settings.covariates or {}).items() if named(name)}
    random = [
        name for name in settings.random or () if named(name) and not (forecaster.has_traits or forecaster.prepares)
    ]
    count = len(plain.parameter_map.places_of(random) or plain.design.random)
    own = replace(
        settings,
        covariates=None if forecaster.prepares else covariates,
        random=random or None,
        correlated=settings.correlated and count > 1,
    )
    return Problem.of(choices, subjects, models, own)


def _folds(choices: Choices, subjects: Subjects, settings: LikelihoodSettings, units_name: str) -> Array:
    """Each subject's fold. The units that have scored choices are shuffled and dealt out in turn."""
    counted = np.unique(subjects.unit[subjects.scored > 0])
    if (folds := fold_count(settings.folds, len(counted))) < 2:
        raise InputError(
            f"{choices.panel.source}: holding data out takes at least two {units_name}, and there is one."
            " Add more data, or use `fit`, whose figures are in sample."
        )
    fold = np.zeros(subjects.unit.max() + 1, int)
    fold[np.random.default_rng(settings.seed).permutation(counted)] = np.arange(len(counted)) % folds
    return fold[subjects.unit]


def _ranking(found: dict[str, Validated], subjects: Subjects) -> tuple[pd.DataFrame, Ranking]:
    units = Units.of_choices(np.bincount(subjects.unit, subjects.scored))
    ranking = rank({label: np.bincount(subjects.unit, each.held_out) for label, each in found.items()}, units)
    ranked = ranking.table
    in_order = [found[label] for label in ranked["model"]]
    columns = {
        "model": ranked["model"],
        "in_sample": [units.score(np.bincount(subjects.unit, each.in_sample)) for each in in_order],
        "held_out": ranked["score"],
        "std_error": ranked["std_error"],
        "behind_best": ranked["gap"],
        "paired_error": ranked["gap_error"].where(ranked.index > 0),
        "parameters": [each.details.parameters for each in in_order],
        "heterogeneity": [each.details.heterogeneity for each in in_order],
    }
    return pd.DataFrame(columns), ranking


def _notes(table: pd.DataFrame, folds: int, units: int, units_name: str) -> list[str]:
    notes = [
        f"Scores are mean negative log-likelihoods of a choice; lower is better. held_out is over {folds} folds of the"
        f" {units:,} {units_name}, with the fit redone for each. Judge a gap by paired_error, the standard error of"
        " behind_best."
    ]
    if units < FEWEST_CLUSTERS:
        notes.append(
            f"Standard errors take at least {FEWEST_CLUSTERS} {units_name}." + f" {TOO_FEW}" * (units_name != "games")
        )
    if (table["heterogeneity"] != "none").any():
        notes.append(
            "Where people differ, each held-out choice is forecast from the population and that person's past."
        )
    if np.isinf(table["held_out"]).any():
        notes.append("A score of inf means that the model gave some choice no chance at all.")
    return notes
