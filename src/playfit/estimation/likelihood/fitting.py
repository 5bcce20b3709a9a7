"""A fit to choices as users see it: estimates, statistics, each person's values, and notes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from playfit.data.sources.cells import as_text
from playfit.errors import InputError, listing, option
from playfit.estimation.likelihood.fit_notes import fading_notes, first_round_notes, reference_notes
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.estimation.likelihood.inference.estimate_table import Reported, reported
from playfit.estimation.likelihood.population.random_coefficients import RandomCoefficients
from playfit.estimation.likelihood.problem import Estimate, Problem
from playfit.estimation.likelihood.scores import scope, simulation_note
from playfit.estimation.likelihood.search.curvature import FLAT, ON_BOUND
from playfit.estimation.likelihood.search.pooled import Pooled
from playfit.estimation.likelihood.stage_scores import fitted_stages, has_stages
from playfit.estimation.likelihood.subjects import BY_PERSON, SPLIT, TOO_FEW
from playfit.models import Mixture
from playfit.models.parameters import FREE
from playfit.models.population import Population
from playfit.models.wrappers.by_stage import ByStage
from playfit.notes import Caution, Detail
from playfit.results.fit import MOST_COVARIED, Convergence, Fit, Sampling, by_subject
from playfit.statistics import criteria
from playfit.statistics.ranking import FEWEST_CLUSTERS

CRITERIA = {"likelihood": "maximum likelihood", "msd": "least MSD", "poi": "least POI"}
STATUSES = {
    ON_BOUND: Detail("A value on a bound has no standard error, and the others' errors take it as known."),
    FLAT: "These data do not determine a value marked flat: others fit as well. The likelihood stands.",
}


def fit_choices(problem: Problem, progress: bool = False) -> Fit:
    from playfit.describing.lasting import lasting_shares

    profile = problem.settings.profile
    if profile and (problem.is_random or problem.forecaster.simulated or problem.settings.criterion != "likelihood"):
        raise InputError(
            "profile intervals need an exact likelihood. They take a model that draws nothing at random, fitted by"
            " likelihood and with `heterogeneity='none'`."
        )
    if problem.settings.bootstrap and problem.pooled.smoothness not in ("exact", "smooth"):
        raise InputError("`bootstrap=` needs a smooth criterion. Use a model that draws nothing at random, and no POI.")
    estimate = problem.solve()
    evaluations = problem.evaluations
    found, statistics = reported(estimate, progress), _statistics(estimate)
    populations = estimate.populations()
    label = next(iter(populations.values())).label.removeprefix("fitted ")
    how = (
        "random coefficients"
        if problem.is_random
        else "a mixture"
        if problem.parameter_map.role_models.is_mixture
        else "pooled"
    )
    return Fit(
        title=f"{label} fitted to {scope(problem.choices)}: {how}, {CRITERIA[problem.settings.criterion]}",
        table=found.table,
        notes=(*problem.choices.panel.notes, *_notes(estimate, found, statistics, profile)),
        settings=settings_of(problem) | _specification(problem),
        statistics=statistics,
        people=_people(estimate),
        populations=populations,
        first_rounds=_first_rounds(populations),
        row_kinds=found.row_kinds,
        covariance_rows=found.covariance_rows,
        held=held_values(problem.parameter_map),
        sampling=_sampling(estimate, found.degrees or []),
        lasting=lasting_shares(problem.choices.panel, problem.subjects.treatment[problem.subjects.of_row]),
        tests=found.tests,
        curves=found.curves,
        stages=_stages(estimate) if has_stages(problem.choices.panel) else None,
        log_likelihoods=by_subject(problem.subjects.names.assign(log_likelihood=estimate.log_likelihoods())),
        convergence=Convergence(evaluations, problem.starts, found.gradient_norm, estimate.integration_error),
    )


def _stages(estimate: Estimate) -> pd.DataFrame:
    """A subject's choices share evenly in what their forecasts fall short of the subject's log-likelihood."""
    choices, subjects = estimate.problem.choices, estimate.problem.subjects
    logs = np.where(choices.scored, estimate.logs_by_choice(), 0.0)
    with np.errstate(invalid="ignore"):  # a choice may have been given no chance
        rest = np.nan_to_num(estimate.log_likelihoods() - np.bincount(subjects.of_row, logs)) / subjects.scored.clip(1)
    return fitted_stages(choices.panel, choices.scored, subjects.unit[subjects.of_row], logs + rest[subjects.of_row])


def _first_rounds(populations: Mapping[str, Population]) -> pd.DataFrame | None:
    """Every estimated first-round probability, if there are any, beside the start that lasts."""
    rows = [
        (treatment, role, ", ".join(f"{k}={as_text(v)}" for k, v in condition) or "any other", label, *chances)
        for treatment, population in populations.items()
        for player_type in population.player_types
        for role, rule in player_type.rules.items()
        if (own := rule.first_rounds)
        for condition, table in (*own.by_condition, ((), own.elsewhere))
        for labels, first, lasting in zip(own.options, table[-1], table[0], strict=True)
        for label, *chances in zip(labels, first, np.where(any(own.types), lasting, np.nan), strict=False)
    ]
    columns = ["treatment", "role", "condition", "action", "probability", "lasting"]
    table = pd.DataFrame(rows, columns=columns).dropna(axis=1, how="all") if rows else pd.DataFrame(columns=columns)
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


def held_values(parameter_map: ParameterMap) -> dict[str, float | str]:
    """The value of each parameter that the model names, or the parameter to which it is tied."""
    models, roles = parameter_map.role_models.models, parameter_map.game.roles
    return {
        f"{roles[role].name}." * (len(set(map(id, models))) > 1 and not isinstance(models[role], ByStage)) + name: value
        for role in parameter_map.positions_by_role
        for name, value in models[role].named.items()
        if value != FREE and name not in parameter_map.rescaled
    }


def _specification(problem: Problem) -> dict[str, Any]:
    """The settings that say what was fitted, so that `test` can tell which fits nest. Unused ones are left out."""
    settings, models = problem.settings, dict.fromkeys(problem.parameter_map.role_models.models)
    declared = {name: each for model in models for name, each in model.parameters.items()}
    on_bounds = [
        name
        for name, value in held_values(problem.parameter_map).items()
        if (own := declared.get(name) or declared.get(name.partition(".")[2])) and value in (own.low, own.high)
    ]
    found = {
        "models": ", ".join(each.name for model in models for each in model.members),
        "held_on_bounds": ", ".join(on_bounds),
        "bounded_at_zero": ", ".join(e.name for e in problem.parameter_map.parameters if e.scale.low == 0),
        "cluster_by": "subject" if settings.cluster_by in BY_PERSON else settings.cluster_by,
        "covariates": "; ".join(f"{name}={text}" for name, text in (settings.covariates or {}).items()),
        "differ": ", ".join(settings.differ or ()),
        "random": ", ".join(settings.random or ()),
        "correlated": settings.correlated,
    }
    by_labels = bool(settings.by) and bool(np.bincount(problem.subjects.treatment).max() == 1)
    return {"by": ", ".join(settings.by) or None, "by_labels": by_labels} | {k: v for k, v in found.items() if v}


def _sampling(estimate: Estimate, degrees: list[float]) -> Sampling:
    choices, subjects = estimate.problem.choices, estimate.problem.subjects
    sizes, totals = (np.bincount(subjects.unit, each) for each in (subjects.scored, estimate.log_likelihoods()))
    people = len(np.unique(choices.column("person")[choices.scored]))
    return Sampling(people, degrees, sizes[sizes > 0].astype(int).tolist(), totals[sizes > 0].tolist())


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
    table, columns = estimate.posteriors, {}
    weights, (means, factor) = table.weights, table.people.normal
    for k, each in enumerate(objective.varying):
        draws = each.origin + each.factor * each.scale.natural(means[:, [k]] + table.whitened @ factor[k])
        columns[each.name] = (weights * draws).sum(1)
        columns[f"{each.name}_sd"] = np.sqrt((weights * (draws - columns[each.name][:, None]) ** 2).sum(1))
    return names.assign(**columns)


def _notes(estimate: Estimate, found: Reported, statistics: dict[str, float], profile: bool) -> list[str]:
    problem, objective, table = estimate.problem, estimate.objective, found.table
    notes: list[str] = [Detail("These figures are in sample; `compare` gives held-out ones.")]
    if not objective.free:
        notes.append(Detail("There is nothing to estimate: every parameter is named, fixed or a whole number."))
    elif objective.smoothness == "steps":
        notes.append("POI is a step function, so other values may fit as well, and there are no standard errors.")
    else:
        notes += _errors_notes(problem, table, profile)
    if isinstance(objective, RandomCoefficients):
        nodes, error = estimate.posteriors.whitened.shape[1], estimate.integration_error
        notes.append(
            Detail(f"The log-likelihood is integrated on {nodes} nodes a person, to within about {error:.1g}.")
        )
    elif problem.pooled_because and problem.settings.heterogeneity is None and objective.free:
        notes.append(f"Coefficients are not random: {problem.pooled_because}.")
    notes += _design_notes(problem, found)
    notes += [*map(Caution, found.ridges), *fading_notes(problem.parameter_map, table)]
    notes += [note for status, note in STATUSES.items() if (table["status"] == status).any()]
    if objective.has_plateaus and objective.free:
        notes.append(
            Caution(
                "This likelihood is rough, so errors are coarse. An interval reaches any bound that fits nearly as"
                " well."
            )
        )
    if problem.forecaster.simulated and (table["status"] == FLAT).any():
        notes.append("Simulation noise can also hide a value's curvature: raise `draws=` and `samples=` to see.")
    if ((table["status"] == ON_BOUND) & table["upper"].notna()).any():
        notes.append(
            Detail(
                "A share of 0 has a profile bound: the share at which the log-likelihood has fallen by 1.92. It takes"
                " people to be independent."
            )
        )
    if isinstance(objective, Pooled) and objective.summed:
        notes.append(
            Detail("Types that these choices never tell apart are marked flat, and a further row gives their sum.")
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
        notes.append(Detail(f"The fit has no covariance matrix, since it has more than {MOST_COVARIED:,} estimates."))
    if np.isinf(statistics["log_likelihood"]):
        void = " No values fit, so the estimates and their intervals should not be reported." * bool(objective.free)
        notes.append(Caution(f"The model gives some choices no chance at all; `score` counts them.{void}"))
    if isinstance(objective, RandomCoefficients):
        notes.append("A parameter's row is its median across people, and an sd row its spread on its unbounded scale.")
    return notes


def _design_notes(problem: Problem, found: Reported) -> list[str]:
    design, notes = problem.design, []
    if design.own_regressors:
        places = design.own_regressors
        scales = [design.parameter_map.free[place] for place in places]
        scaled = listing("the log-odds of " + e.name if e.is_share else e.model_scale.name(e.name) for e in scales)
        notes.append(
            f"A row such as {design.slope_names[0]} is a slope: the change in {scaled} for one unit of the covariate,"
            " or from a category's first level. A parameter's own row is at the covariates' means."
            + " The first round depends on them too, so that unlike starts do not pass for unlike learning."
            * (len(design.regressors) > len(places))
        )
        for name, column in problem.subjects.covariates.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                remedy = option("derive", f"{name}=+{name}")
                notes.append(f"{name} is read as categories. If its labels have codes, {remedy} gives one slope.")
            elif 2 < column.nunique() < 12 and not any(name in each.levels for each in places.values()):
                notes.append(f"{name} is read as a number. C({name}) would make its values categories.")
        if any(len(term) > 1 for each in places.values() for term in each.terms):
            notes.append(
                Caution(
                    "The slope of a covariate that is also in an interaction is that where the other is 0, or at its"
                    " first level. If 0 is far from the data, subtract a typical value from that column first."
                )
            )
        if len(changing := problem.subjects.names.columns.intersection(problem.subjects.covariates.columns)):
            notes.append(
                Caution(
                    f"Where {listing(changing)} changes within a person, they count as a new person with each value."
                )
            )
    if design.correlated:
        notes.append(Detail("A corr row is a correlation across people, on the unbounded scales."))
    if found.row_kinds["difference"].any():
        notes.append(
            Detail(
                "A difference's p_value and interval are for it alone. p_holm allows for the number of differences in"
                " the model's parameters or, for a first-round probability, in those."
            )
        )
    if found.tests is not None and (found.tests["test"] == "Bonferroni").any():
        notes.append(
            Detail("Bonferroni stands in where units are too few for a joint test: the smallest p times their number.")
        )
    return notes


def _errors_notes(problem: Problem, table: pd.DataFrame, profile: bool) -> list[str]:
    subjects, unit_name = problem.subjects, problem.subjects.unit_name
    fewest = min(map(subjects.units_in, range(len(subjects.treatments))))
    if fewest < FEWEST_CLUSTERS:
        where = "a treatment has" if len(subjects.treatments) > 1 else "these data have"
        need = f"Standard errors take at least {FEWEST_CLUSTERS} independent units ({unit_name})"
        remedy = f" {TOO_FEW}" * (problem.settings.cluster_by not in BY_PERSON)
        return [Caution(f"{need}, and {where} {fewest}.{remedy}")]
    units, resampled = f"{subjects.units_in():,} independent units ({unit_name})", problem.settings.bootstrap
    how = f"Errors are clustered on {units}. The 95% {'profile ' * profile}intervals use Student's t."
    if resampled:
        how = f"Errors and 95% intervals are from {resampled:,} resamples of the {units}, within their treatments."
    notes = [how, *[SPLIT] * subjects.splits_units]
    if len(alone := table["parameter"][table["std_error"].isna() & (table["status"] == "")].unique()):
        notes.append(
            Caution(f"There is no error for {listing(alone, 5)}, for which everything hangs on one unit. {TOO_FEW}")
        )
    return notes
