"""A fit to choices as users see it: estimates, statistics, each person's values, and notes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from playfit.data.cells import as_text
from playfit.errors import InputError
from playfit.estimation.fit_notes import departure_notes, first_round_notes, reference_notes
from playfit.estimation.likelihood.bootstrap import Bootstrap
from playfit.estimation.likelihood.curvature import FLAT, ON_BOUND
from playfit.estimation.likelihood.pooled import Pooled
from playfit.estimation.likelihood.problem import Estimate, Problem
from playfit.estimation.likelihood.random_coefficients import RandomCoefficients
from playfit.estimation.likelihood.scores import scope, simulation_note
from playfit.estimation.likelihood.shares import zero_bounds
from playfit.estimation.likelihood.subjects import SPLIT, Subjects
from playfit.estimation.likelihood.uncertainty import Uncertainty
from playfit.estimation.parameter_map import ParameterMap
from playfit.models import Mixture
from playfit.models.population import Population
from playfit.results.estimates import COLUMNS
from playfit.results.fit import MOST_COVARIED, Convergence, Fit, by_subject, lower_triangle
from playfit.statistics import criteria
from playfit.statistics.ranking import FEWEST_CLUSTERS

CRITERIA = {"likelihood": "maximum likelihood", "msd": "least MSD", "poi": "least POI"}
STATUSES = {
    ON_BOUND: "A value on a bound has no standard error, and the others' errors take it as known.",
    FLAT: "These data do not determine a value marked flat: others fit as well. Hold a parameter fixed.",
}


class Reported(NamedTuple):
    """The table of estimates, and the fields of a `Fit` that go with it."""

    table: pd.DataFrame
    row_kinds: pd.DataFrame
    covariance_rows: list[list[float]] | None
    gradient_norm: float | None


def fit_choices(problem: Problem, progress: bool = False) -> Fit:
    by, profile = problem.settings.by, problem.settings.profile
    if profile and (problem.is_random or problem.forecaster.simulated or problem.settings.criterion != "likelihood"):
        raise InputError(
            "profile intervals need an exact likelihood. Add `heterogeneity='none'`, use a model that draws nothing"
            " at random, and fit by likelihood."
        )
    if problem.settings.bootstrap and problem.pooled.surface not in ("exact", "smooth"):
        raise InputError("`bootstrap=` needs a smooth criterion. Use a model that draws nothing at random, and no POI.")
    estimate = problem.solve()
    evaluations = problem.evaluations
    (table, row_kinds, covariance_rows, gradient_norm), statistics = reported(estimate, progress), _statistics(estimate)
    populations = estimate.populations()
    label = next(iter(populations.values())).label.removeprefix("fitted ")
    how = (
        "random coefficients"
        if problem.is_random
        else "a mixture"
        if problem.parameter_map.role_models.is_mixture
        else "pooled"
    )
    by_labels = by is not None and bool(np.bincount(problem.subjects.treatment).max() == 1)
    return Fit(
        title=f"{label} fitted to {scope(problem.choices)}: {how}, {CRITERIA[problem.settings.criterion]}",
        table=table,
        notes=(*problem.choices.panel.notes, *_notes(estimate, table, statistics, profile)),
        settings=settings_of(problem) | {"by": by, "by_labels": by_labels},
        statistics=statistics,
        people=_people(estimate),
        populations=populations,
        first_rounds=_first_rounds(populations),
        row_kinds=row_kinds,
        covariance_rows=covariance_rows,
        log_likelihoods=by_subject(problem.subjects.names.assign(log_likelihood=estimate.log_likelihoods())),
        convergence=Convergence(evaluations, problem.starts, gradient_norm, estimate.integration_error),
    )


def _first_rounds(populations: Mapping[str, Population]) -> pd.DataFrame | None:
    """Every estimated first-round probability, if there are any."""
    rows = [
        (treatment, role, ", ".join(f"{k}={as_text(v)}" for k, v in condition) or "any other", label, chance)
        for treatment, population in populations.items()
        for player_type in population.player_types
        for role, rule in player_type.rules.items()
        if (own := rule.first_rounds)
        for condition, table in (*own.by_condition, ((), own.elsewhere))
        for labels, chances in zip(own.options, table, strict=True)
        for label, chance in zip(labels, chances, strict=False)
    ]
    table = pd.DataFrame(rows, columns=["treatment", "role", "condition", "action", "probability"])
    table = table.drop(columns=[name for name in ("treatment", "condition") if table[name].nunique() < 2])
    return table if rows else None


def settings_of(problem: Problem) -> dict[str, Any]:
    settings, choices = problem.settings, problem.choices
    return {
        "data": choices.panel.source,
        "data_sha256": problem.subjects.digest,
        "choices_sha256": choices.panel.digest,
        "game": choices.panel.game.source,
        "seed": settings.seed,
        "from_round": choices.from_round,
        "criterion": settings.criterion,
        "heterogeneity": "random" if problem.is_random else "none",
    }


def reported(estimate: Estimate, progress: bool = False) -> Reported:
    """The table of estimates, with first-round probabilities last. Raises `NotConverged` unless at a maximum."""
    objective, subjects, settings = estimate.objective, estimate.problem.subjects, estimate.problem.settings
    if objective.surface == "steps" or not objective.free:
        rows = [(name, value, treatment) for (name, treatment), value in objective.reported(estimate.x).items()]
        table = pd.DataFrame(rows, columns=["parameter", "estimate", "treatment"]).astype({"estimate": float})
        table, uncertainty = table.reindex(columns=[*COLUMNS, "status", "treatment"]).assign(status=""), None
    else:
        uncertainty = Uncertainty(objective, estimate.x, subjects)
        if settings.bootstrap:
            resampling = settings.bootstrap, settings.seed, settings.workers, progress
            uncertainty = Bootstrap(objective, estimate.x, subjects, *resampling)
        table = uncertainty.table(settings.profile)
        if isinstance(objective, Pooled) and objective.surface != "noisy":
            bounds = zero_bounds(objective, estimate.x)
            for row, label in enumerate(objective.reported(estimate.x)):
                if label in bounds:
                    table.loc[row, ["lower", "upper"]] = [0.0, bounds[label]]
        table = pd.concat([table, uncertainty.effects()], ignore_index=True) if len(subjects.treatments) > 1 else table
    kinds = kinds_of_rows(table, estimate.problem.parameter_map)
    order = np.argsort(kinds["first_round"].to_numpy(), kind="stable")
    table, kinds = (each.iloc[order].reset_index(drop=True) for each in (table, kinds))
    covariance_rows = None
    if len(table) <= MOST_COVARIED:
        covariance = uncertainty.covariance()[np.ix_(order, order)] if uncertainty else np.eye(len(table))
        covariance_rows = lower_triangle(covariance, table["std_error"])
    names = [_treatment_name(subjects, treatment) for treatment in table["treatment"]]
    table = table.drop(columns="treatment") if settings.by is None else table.assign(treatment=names)
    return Reported(table, kinds, covariance_rows, uncertainty.curvature.gradient_norm if uncertainty else None)


def kinds_of_rows(table: pd.DataFrame, parameter_map: ParameterMap) -> pd.DataFrame:
    """The `row_kinds` of a table whose `treatment` is a number, a pair of them, or missing for a spread."""
    spread, own = table["treatment"].isna(), [each.name for each in parameter_map.free if not each.of_first_round]
    difference = [isinstance(each, tuple) for each in table["treatment"]]
    of_model = table["parameter"].isin(own) | table["parameter"].astype(str).str.startswith("share[")
    kinds = {"first_round": ~(spread | of_model), "spread": spread, "difference": difference}
    return pd.DataFrame(kinds, dtype=bool)


def _treatment_name(subjects: Subjects, treatment: Any) -> str:
    if isinstance(treatment, tuple):
        return " - ".join(subjects.treatments[each] for each in treatment)
    return "all" if pd.isna(treatment) else subjects.treatments[int(treatment)]


def _statistics(estimate: Estimate) -> dict[str, float]:
    choices, count = estimate.problem.choices, estimate.parameters
    value, n = float(estimate.log_likelihoods().sum()), int(choices.scored.sum())
    statistics = {"n": n, **criteria.information_criteria(value, count, n)}
    if estimate.problem.settings.criterion != "likelihood":
        found, chosen, legal = (
            a[choices.scored] for a in (estimate.forecasts.probabilities, choices.column("action_index"), choices.legal)
        )
        statistics |= {"msd": criteria.msd(found, chosen, legal), "poi": criteria.inaccuracies(found, chosen).mean()}
    return statistics


def _people(estimate: Estimate) -> pd.DataFrame | None:
    """Each person's probability of each type, and posterior mean and standard deviation of each coefficient."""
    objective, names = estimate.objective, estimate.problem.subjects.names
    models = estimate.problem.parameter_map.role_models.models
    labels = {each.labels for model in models for each in model.members if isinstance(each, Mixture)}
    if len(labels) == 1:
        names = names.assign(**dict(zip(*labels, estimate.type_probabilities(), strict=True)))
    if not isinstance(objective, RandomCoefficients):
        return names if len(labels) == 1 else None
    weights, columns = estimate.posteriors.weights, {}
    for each, nodes in zip(objective.varying, objective.natural(estimate.posteriors.nodes), strict=True):
        draws = each.origin + each.factor * nodes
        columns[each.name] = (weights * draws).sum(1)
        columns[f"{each.name}_sd"] = np.sqrt((weights * (draws - columns[each.name][:, None]) ** 2).sum(1))
    return names.assign(**columns)


def _notes(estimate: Estimate, table: pd.DataFrame, statistics: dict[str, float], profile: bool) -> list[str]:
    problem, objective = estimate.problem, estimate.objective
    notes = ["These figures are in sample; `compare` gives held-out ones."]
    if not objective.free:
        notes.append("There is nothing to estimate: every parameter is named, fixed or a whole number.")
    elif objective.surface == "steps":
        notes.append("POI is a step function, so other values may fit as well, and there are no standard errors.")
    else:
        notes.append(_errors_note(problem, profile))
    if isinstance(objective, RandomCoefficients):
        notes.append(
            "A parameter's row is its median across people, and an sd row its spread on its unbounded scale. The"
            f" log-likelihood is integrated on {2 * objective.quadrature.count} nodes a person, to within about"
            f" {estimate.integration_error:.1g}."
        )
    elif problem.pooled_because and problem.settings.heterogeneity is None and objective.free:
        notes.append(f"Coefficients are not random: {problem.pooled_because}.")
    notes += [note for status, note in STATUSES.items() if (table["status"] == status).any()]
    if problem.forecaster.simulated and (table["status"] == FLAT).any():
        notes.append("Simulation noise can also hide a value's curvature: raise `draws=` and `samples=` to see.")
    if ((table["status"] == ON_BOUND) & table["upper"].notna()).any():
        notes.append(
            "A share of 0 has a profile bound: the share at which the log-likelihood has fallen by 1.92. It takes"
            " people to be independent."
        )
    if isinstance(objective, Pooled) and objective.summed:
        notes.append("Types that these choices never tell apart are marked flat, and a further row gives their sum.")
    notes += departure_notes(
        problem.parameter_map, problem.subjects.treatment[problem.subjects.of_row], estimate.medians
    )
    notes += [*first_round_notes([problem.parameter_map]), *reference_notes([problem.parameter_map])]
    if problem.settings.first_round and not problem.parameter_map.first_rounds:
        notes.append("First-round probabilities are not estimated for a model that does not choose by them.")
    if profile and any(each.is_odds for each in objective.free):
        notes.append(
            "Where three or more first-round probabilities sum to 1, their intervals are normal ones, not profiles."
        )
    notes += [simulation_note(problem.settings.draw_counts)] * problem.forecaster.simulated
    if len(table) > MOST_COVARIED:
        notes.append(f"The fit has no covariance matrix, since it has more than {MOST_COVARIED:,} estimates.")
    if np.isinf(statistics["log_likelihood"]):
        notes.append("The model gives some choices no chance at all; `score` counts them.")
    return notes


def _errors_note(problem: Problem, profile: bool) -> str:
    subjects, unit_name = problem.subjects, problem.subjects.unit_name
    fewest = min(map(subjects.units_in, range(len(subjects.treatments))))
    if fewest < FEWEST_CLUSTERS:
        where = "a treatment has" if len(subjects.treatments) > 1 else "these data have"
        return f"Standard errors take at least {FEWEST_CLUSTERS} independent units ({unit_name}), and {where} {fewest}."
    units, resampled = f"{subjects.units_in():,} independent units ({unit_name})", problem.settings.bootstrap
    how = f"Errors are clustered on {units}. The 95% {'profile ' * profile}intervals use Student's t."
    if resampled:
        how = f"Errors and 95% intervals are from {resampled:,} resamples of the {units}, within their treatments."
    return how + f" {SPLIT}" * subjects.splits_units
