"""One model fitted to the average play of one study or several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from playfit.arrays import Array
from playfit.data.study import Study
from playfit.engine.simulation import Run
from playfit.errors import InputError, NotApplicable, listing
from playfit.estimation.likelihood.fit_notes import reference_notes
from playfit.estimation.moments import grids
from playfit.estimation.moments.evolution import estimate
from playfit.estimation.moments.problem import Objective, Problem, study_notes, study_settings, study_weights
from playfit.estimation.moments.scores import predictions
from playfit.estimation.moments.surface import surface_estimates
from playfit.models.game_facts import payoff_ranges
from playfit.models.naming import ModelLike, RoleModels, role_models
from playfit.models.population import Population
from playfit.models.saved.record import EVERYONE
from playfit.notes import Caution, Detail
from playfit.results.estimates import COLUMNS
from playfit.results.fit import Convergence, Fit, lower_triangle
from playfit.statistics.deviations import monte_carlo_error, squared_deviations
from playfit.statistics.resampling import FEWEST, resamples, spread
from playfit.tasks import Work

RESAMPLES = 1_000
"""The number of bootstrap resamples, where they need no further simulation."""


@dataclass(frozen=True)
class _Found:
    """What a search found. `draws` are the estimates [resample, parameter] of the bootstrap, if there is one."""

    problem: Problem
    estimates: dict[str, float]
    draws: Array | None
    tried: int
    notes: list[str]
    grid: pd.DataFrame | None = None


def fit_studies(
    studies: Sequence[Study],
    model: ModelLike,
    *,
    grid: grids.Grid | None = None,
    groups: int | None = None,
    bootstrap: int | None = None,
    weights: Sequence[float] | None = None,
    seed: int = 0,
    work: Work,
) -> Fit:
    """The values whose play, in `groups` simulated groups a condition, comes nearest to what was observed.

    The search is CMA-ES, or over a `grid` of values.
    Intervals come from resampling conditions. By default each resample is refitted to a quadratic approximation of the
    predictions, or on the grid; `bootstrap=N` redoes the whole search N times, and 0 gives no intervals.
    """
    if bootstrap and not (20 <= bootstrap <= 100_000 and bootstrap % 1 == 0):
        raise InputError(f"bootstrap is {bootstrap}. Give a whole number from 20 to 100,000, or 0 for no intervals.")
    joint, notes = study_weights(studies, weights, work.workers)
    problem = Problem.of(studies, joint, role_models(model, studies[0].game), groups, seed)
    label = problem.parameter_map.label
    if not (problem.parameter_map.free or grid):
        raise NotApplicable(f"{label} has no parameter to estimate. Use `score`, or name fewer values.")
    if (count := len(problem.parameter_map.free)) > (observed := sum(study.observed.size for study in studies)):
        raise NotApplicable(
            f"{label} has {count} free parameters, more than the {observed} observed statistics can"
            " determine. Hold some at values, or add conditions or blocks."
        )
    counts = None
    if bootstrap != 0 and min(problem.sizes) < FEWEST:
        notes.append(f"There are no intervals: they come from resampling conditions, which takes {FEWEST} a study.")
    elif bootstrap != 0:
        counts = resamples(problem.sizes, bootstrap or RESAMPLES, seed)
    found = _evolved(problem, counts, bootstrap, work) if grid is None else _on_grid(problem, grid, counts, work)
    values = np.array([found.estimates[each.name] for each in problem.parameter_map.free])
    table, remarks = _table(found)
    people, games = found.problem.parameter_map.player_type(values), [g for s in studies for g in s.games.values()]
    covariance = np.eye(len(table)) if found.draws is None else np.atleast_2d(np.cov(found.draws.T))
    scored = Detail(
        "nmsd is in sample, on random numbers that the search did not see. Simulation gives it the standard error"
        " mc_error and raises it by about mc_bias. `compare` gives a held-out score."
    )
    return Fit(
        title=f"{label} fitted to {' and '.join(study.source for study in studies)} by simulation",
        table=table,
        statistics={**_statistics(found.problem.fresh(), values, work), "evaluations": found.tried},
        populations={EVERYONE: Population(f"fitted {label}", (people,), payoff_ranges(games))},
        notes=(
            *notes,
            scored,
            *found.notes,
            *remarks,
            *reference_notes([problem.parameter_map]),
            *study_notes(studies),
        ),
        settings={"method": "cmaes" if grid is None else "grid", "bootstrap": bootstrap, **study_settings(problem)},
        grid=found.grid,
        covariance_rows=lower_triangle(covariance, table["std_error"]),
        convergence=Convergence(found.tried, 1 if grid is None else 0),
    )


def _evolved(problem: Problem, counts: Array | None, bootstrap: int | None, work: Work) -> _Found:
    values, tried = estimate(problem, workers=work.workers)
    draws, notes = None, []
    if counts is not None and bootstrap:
        # Each resample has its own random numbers, so that the intervals take in the search's noise.
        tasks = [(replace(problem, seed=problem.seed + n), count) for n, count in enumerate(counts, 1)]
        draws = np.array([refit for refit, _ in work.run(estimate, tasks, "Bootstrap")])
        notes = [f"Intervals are from {bootstrap:,} resamples of the conditions, each searched anew."]
    elif counts is not None:
        draws = surface_estimates(Objective(problem.fresh(), workers=work.workers), values, counts)
        notes = [
            f"Intervals are from {len(counts):,} resamples of the conditions, each refitted to a quadratic"
            " approximation of the predictions. `bootstrap=200` searches each anew."
        ]
    estimates = {each.name: float(value) for each, value in zip(problem.parameter_map.free, values, strict=True)}
    return _Found(problem, estimates, draws, tried, notes)


def _on_grid(problem: Problem, grid: grids.Grid | None, counts: Array | None, work: Work) -> _Found:
    axes = grids.axes_of(problem, grid)
    points, losses = grids.search_grid(problem, axes, work)
    estimates = dict(zip(axes, points[(losses @ problem.shares).argmin()].tolist(), strict=True))
    draws, notes = None, []
    if counts is not None:
        draws = points[[(losses @ (problem.shares * count)).argmin() for count in counts]]
        notes.append(f"Intervals are from {len(counts):,} resamples of the conditions, and are as coarse as the grid.")
    if edges := [name for name, axis in axes.items() if len(axis) > 1 and estimates[name] in (axis[0], axis[-1])]:
        notes.append(
            Caution(f"On the grid's edge: {listing(edges)}. Unless that is a bound, a wider grid may fit better.")
        )
    held = dict(list(estimates.items())[len(problem.parameter_map.free) :])
    scores = pd.DataFrame(points, columns=list(axes)).assign(nmsd=losses @ problem.shares)
    return _Found(grids.holding(problem, held), estimates, draws, len(points), notes, scores)


def _table(found: _Found) -> tuple[pd.DataFrame, list[str]]:
    names, estimates = list(found.estimates), np.array(list(found.estimates.values()))
    errors, notes = np.full((3, len(names)), np.nan), []
    if found.draws is not None:
        error, lower, upper = spread(found.draws, sum(found.problem.sizes))
        still = np.ptp(found.draws, axis=0) <= 1e-9 * abs(estimates)
        error = np.hypot(error, np.median(found.draws, axis=0) - estimates)
        # Where the estimates are skewed, percentiles alone fall short on the side that matters.
        free = found.problem.parameter_map.free
        width = error * stats.t.ppf(0.975, max(sum(found.problem.sizes) - len(free), 1)) * (found.grid is None)
        low, high = np.array(
            [(e.scale.low, e.scale.high) for e in free] + [(-np.inf, np.inf)] * (len(names) - len(free))
        ).T
        ends = np.minimum(lower, estimates - width).clip(low), np.maximum(upper, estimates + width).clip(max=high)
        errors = np.where(still, np.nan, [error, *ends])
        if still.any():
            notes.append(
                f"No resample moved {listing(np.array(names)[still])}, so there is no interval: the value is on a"
                " bound, has no effect on these statistics, or has no near neighbour on the grid."
            )
    return pd.DataFrame(dict(zip(COLUMNS, [names, estimates, *errors], strict=True))), notes


def _statistics(problem: Problem, values: Array, work: Work) -> dict[str, float]:
    """The score with its simulation error, and each study's own where there are several."""
    rows = []
    for study, groups in zip(problem.studies, problem.groups, strict=True):
        players = RoleModels(problem.models(values, study), problem.parameter_map.label)
        predicted, covariances = predictions(study, players, Run(groups, problem.seed, work.workers))
        score = squared_deviations(predicted, study.observed, study.variances).mean()
        rows.append([score, *monte_carlo_error(predicted, study.observed, study.variances, covariances)])
    scores, errors, biases = np.array(rows).T * problem.weights
    joint = {"nmsd": scores.sum(), "mc_error": np.linalg.norm(errors), "mc_bias": biases.sum()}
    own = {f"nmsd[{study.source}]": row[0] for study, row in zip(problem.studies, rows, strict=True) if len(rows) > 1}
    return {name: float(value) for name, value in (joint | own).items()}
