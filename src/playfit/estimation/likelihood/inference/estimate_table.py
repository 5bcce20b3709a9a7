"""A fit's table of estimates, the differences between its treatments, and its joint tests."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from scipy import stats

from playfit.arrays import Array
from playfit.estimation.likelihood.inference.bootstrap import Bootstrap
from playfit.estimation.likelihood.inference.covariate_curves import covariate_curves
from playfit.estimation.likelihood.inference.ridges import ridge_notes
from playfit.estimation.likelihood.inference.uncertainty import Uncertainty
from playfit.estimation.likelihood.population.random_coefficients import RandomCoefficients
from playfit.estimation.likelihood.problem import Estimate
from playfit.estimation.likelihood.search.curvature import FLAT
from playfit.estimation.likelihood.search.pooled import Pooled
from playfit.estimation.likelihood.search.shares import zero_bounds
from playfit.estimation.likelihood.subjects import Subjects
from playfit.results.estimates import COLUMNS, WHOLE
from playfit.results.fit import MOST_COVARIED, lower_triangle
from playfit.statistics.hypotheses import SamplingErrors, holm


class Reported(NamedTuple):
    """The table of estimates, and the fields of a `Fit` that go with it."""

    table: pd.DataFrame
    row_kinds: pd.DataFrame
    covariance_rows: list[list[float]] | None
    gradient_norm: float | None
    degrees: list[float] | None = None
    tests: pd.DataFrame | None = None
    curves: pd.DataFrame | None = None
    ridges: Sequence[str] = ()
    """What is determined where parameters are flat, in words."""


def reported(estimate: Estimate, progress: bool = False) -> Reported:
    """The table of estimates, with first-round probabilities last."""
    problem, uncertainty = estimate.problem, _uncertainty(estimate, progress)
    table, subjects = _own_rows(estimate, uncertainty), problem.subjects
    covariance = uncertainty.covariance if uncertainty else np.eye(len(table))
    treatment = table["treatment"].astype(float).fillna(-1).to_numpy()
    errors = SamplingErrors(covariance, table["degrees"].to_numpy(float), treatment, subjects.units_in())
    kinds = _kinds(estimate, table["parameter"])
    ridges = ridge_notes(problem, uncertainty, table) if uncertainty else []
    tests = _joint_tests(table, kinds, errors) if uncertainty else None
    pairs = _pairs(table) if uncertainty else []
    if pairs:
        gaps = _differences(table, pairs, errors)
        kinds = pd.concat([kinds, _kinds(estimate, gaps["parameter"]).assign(difference=True)], ignore_index=True)
        by_family = gaps["p_value"].groupby(kinds["first_round"].to_numpy()[len(table) :])
        table = pd.concat(
            [table, gaps.assign(p_holm=by_family.transform(lambda p: holm(p.to_numpy())))], ignore_index=True
        )
    order, covariance_rows = np.argsort(kinds["first_round"].to_numpy(), kind="stable"), None
    table, kinds = (each.iloc[order].reset_index(drop=True) for each in (table, kinds))
    if len(table) <= MOST_COVARIED:
        own = np.eye(len(covariance))
        rows = np.vstack([own, *(own[other] - own[one] for one, other in pairs)])[order]
        covariance_rows = lower_triangle(rows @ covariance @ rows.T, table["std_error"])
    table["treatment"] = [_treatment_name(subjects, each) for each in table["treatment"]]
    return Reported(
        table.drop(columns=["degrees", *["treatment"] * (not problem.settings.by)]),
        kinds,
        covariance_rows,
        uncertainty.curvature.gradient_norm if uncertainty else None,
        table["degrees"].astype(float).fillna(1.0).tolist(),
        tests,
        covariate_curves(problem.design, subjects, estimate.x, uncertainty) if problem.design.regressors else None,
        ridges,
    )


def _uncertainty(estimate: Estimate, progress: bool) -> Uncertainty | None:
    objective, problem, settings = estimate.objective, estimate.problem, estimate.problem.settings
    if objective.smoothness == "steps" or not objective.free:
        return None
    fit = objective, estimate.x, problem
    if not settings.bootstrap:
        return Uncertainty(*fit)
    return Bootstrap(*fit, count=settings.bootstrap, seed=settings.seed, workers=settings.workers, progress=progress)


def _own_rows(estimate: Estimate, uncertainty: Uncertainty | None) -> pd.DataFrame:
    objective, x = estimate.objective, estimate.x
    if not uncertainty:
        rows = [(name, value, treatment) for (name, treatment), value in objective.reported(x).items()]
        table = pd.DataFrame(rows, columns=["parameter", "estimate", "treatment"]).astype({"estimate": float})
        return table.reindex(columns=[*COLUMNS, "status", "treatment", "degrees"]).assign(status="")
    table = uncertainty.table(estimate.problem.settings.profile)
    if isinstance(objective, Pooled) and objective.smoothness != "noisy":
        bounds = zero_bounds(objective, x)
        for row, label in enumerate(objective.reported(x)):
            if label in bounds:
                table.loc[row, ["lower", "upper"]] = [0.0, bounds[label]]
    if objective.has_plateaus and estimate.problem.settings.criterion == "likelihood":
        table = _out_to_likely_bounds(table, estimate)
    if isinstance(objective, RandomCoefficients):  # a coefficient that does not vary has no correlations
        idle = (x[objective.spreads] == 0) | objective.extreme(x)[objective.spreads]
        undefined = [
            n for n, pair in zip(objective.correlation_names, objective.pairs, strict=True) if idle[[*pair]].any()
        ]
        for column, value in {"std_error": np.nan, "lower": np.nan, "upper": np.nan, "status": FLAT}.items():
            table[column] = table[column].mask(table["parameter"].isin(undefined), cast(Any, value))
    if (slopes := table["parameter"].isin(estimate.problem.design.slope_names)).any():
        table["p_value"] = _p_values(table).where(slopes)
    return table


def _out_to_likely_bounds(table: pd.DataFrame, estimate: Estimate) -> pd.DataFrame:
    """Intervals stretched to any bound that fits nearly as well, since a rough peak may stand on a plateau."""
    objective, x = estimate.objective, estimate.x
    allowed = stats.t.ppf(0.975, max(estimate.problem.subjects.units_in() - 1, 1)) ** 2 / 2
    for bound in objective.bounds:
        for moved in np.eye(len(x), dtype=bool)[np.isfinite(bound) & [not e.of_first_round for e in objective.free]]:
            edge = replace(estimate, x=np.where(moved, bound, x))
            drop = (objective.values(x) - objective.values(edge.x)).sum()
            if allowed <= drop < allowed + 10:  # which the search's few draws, placed for the estimate, cannot decide
                drop = (estimate.log_likelihoods() - edge.log_likelihoods()).sum()
            if drop < allowed:
                there = np.array(list(objective.reported(edge.x).values()))
                table = table.assign(lower=np.minimum(table["lower"], there), upper=np.maximum(table["upper"], there))
    return table


def _p_values(table: pd.DataFrame) -> pd.Series:
    return pd.Series(2 * stats.t.sf(abs(table["estimate"]) / table["std_error"], table["degrees"]))


def _kinds(estimate: Estimate, names: pd.Series) -> pd.DataFrame:
    objective, design = estimate.objective, estimate.problem.design
    spreads = objective.spread_names + objective.correlation_names if isinstance(objective, RandomCoefficients) else []
    return kinds_of_rows(names, [each.name for each in design.parameter_map.parameters], spreads, design.slope_names)


def kinds_of_rows(names: pd.Series, parameters: list[str], spreads: list[str], slopes: list[str]) -> pd.DataFrame:
    """The `row_kinds` of rows with these names, none of which is a difference."""
    of_model = names.isin([*parameters, *spreads, *slopes]) | names.astype(str).str.startswith("share[")
    kinds = {"first_round": ~of_model, "spread": names.isin(spreads), "difference": False, "slope": names.isin(slopes)}
    return pd.DataFrame(kinds, dtype=bool)


def _pairs(table: pd.DataFrame) -> list[tuple[int, int]]:
    """The rows of one parameter in two treatments."""
    by_name = table.groupby("parameter").indices.values()
    return sorted(pair for rows in by_name for pair in combinations(map(int, rows), 2))


def _differences(table: pd.DataFrame, pairs: list[tuple[int, int]], errors: SamplingErrors) -> pd.DataFrame:
    """Each pair's difference, with Welch's two-sided t test."""
    rows, own, contrast = [], table.to_dict("records"), np.array([-1.0, 1.0])
    for pair in pairs:
        (one, other), both = (own[row] for row in pair), errors.of(list(pair))
        variance = contrast @ both.covariance @ contrast if one["std_error"] + other["std_error"] > 0 else 0.0
        error, degrees = (np.sqrt(variance), both.degrees_of(contrast[None])) if variance > 0 else (np.nan, 1.0)
        treatments, status = (other["treatment"], one["treatment"]), one["status"] or other["status"]
        rows.append((one["parameter"], other["estimate"] - one["estimate"], error, status, treatments, degrees))
    gaps = pd.DataFrame(rows, columns=["parameter", "estimate", "std_error", "status", "treatment", "degrees"])
    width = stats.t.ppf(0.975, gaps["degrees"]) * gaps["std_error"]
    return gaps.assign(lower=gaps["estimate"] - width, upper=gaps["estimate"] + width, p_value=_p_values(gaps))


def _joint_tests(table: pd.DataFrame, kinds: pd.DataFrame, errors: SamplingErrors) -> pd.DataFrame | None:
    """That no parameter differs by treatment, and then that each does not; and the same for slopes.

    Estimates without errors take no part. Nor does a mixture's last share, which follows from the others.
    """
    known, unit = table[(table["std_error"] > 0) & ~kinds["first_round"]], np.eye(len(table))
    equal = {
        str(name): unit[own.index[1:]] - unit[own.index[0]]
        for name, own in known.groupby("parameter", sort=False)
        if len(own) > 1 and not (str(name).startswith("share[") and " + " in str(name))
    }
    shares = [name for name in equal if name.startswith("share[")]
    slopes = known[kinds["slope"][known.index]]
    flat = {str(name): unit[own.index] for name, own in slopes.groupby(slopes["parameter"].str.split(":").str[0])}
    hypotheses: dict[str, Array] = {}
    if equal:
        redundant = shares[-1:] if len(shares) > 1 else []
        tested = table["parameter"].duplicated(keep=False) & ~kinds["first_round"]
        where = ", where it has errors" * bool(table["std_error"][tested].isna().any())
        everything = np.vstack([own for name, own in equal.items() if name not in redundant])
        hypotheses[f"no parameter differs by treatment{where}"] = everything
        hypotheses |= {
            f"{k} is the same in all treatments{where}": v for k, v in equal.items() if len(equal) > 1 and len(v) > 1
        }
    if len(slopes) > 1:
        hypotheses["every slope is 0"] = unit[slopes.index]
        hypotheses |= {f"every slope of {k} is 0": v for k, v in flat.items() if len(flat) > 1 and len(v) > 1}
    estimates, rows = table["estimate"].to_numpy(float), []
    for hypothesis, restrictions in hypotheses.items():
        restrictions = restrictions[
            np.einsum("rj,jk,rk->r", restrictions, errors.covariance, restrictions, optimize=True) > 0
        ]
        if len(restrictions):
            rows.append({"hypothesis": hypothesis, **errors.wald(restrictions @ estimates, restrictions)._asdict()})
    return pd.DataFrame(rows) if rows else None


def _treatment_name(subjects: Subjects, treatment: Any) -> str:
    if isinstance(treatment, tuple):
        return " - ".join(subjects.treatments[int(each)] for each in treatment)
    return WHOLE if pd.isna(treatment) else subjects.treatments[int(treatment)]
