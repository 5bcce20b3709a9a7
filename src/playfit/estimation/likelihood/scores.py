"""Models at given values against people's choices, one step ahead."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.errors import InputError
from playfit.estimation.candidates import UNFITTED, Models, candidates
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.forecast_table import first_actions
from playfit.estimation.likelihood.forecasting.forecaster import Forecasts
from playfit.estimation.likelihood.forecasting.traits import Draws, error_of
from playfit.estimation.likelihood.population.given_people import GivenPeople
from playfit.estimation.likelihood.stage_scores import has_stages, stage_scores
from playfit.models.naming import RoleModels
from playfit.notes import Detail
from playfit.report.result import Result, stacked
from playfit.results.rankings import ChoiceScores
from playfit.statistics import criteria
from playfit.statistics.ranking import Units, rank

INTEGRATED = Detail(
    "A population's log-likelihood is integrated over its random coefficients as in a fit, on nodes that adapt to each"
    " person. Only its other criteria rest on the draws."
)


def forecast(given: GivenPeople, floor: float) -> Forecasts:
    """Forecasts of at least `floor` each. The effective draws are the median person's, or NaN without traits."""
    forecaster, legal = given.forecaster, given.forecaster.choices.legal
    if not 0 <= floor <= 1 / legal.shape[1]:
        raise InputError(f"floor is {floor}. Give a probability from 0 to {1 / legal.shape[1]:.3g}.")
    found, logs, effective, types, variances = forecaster.forecasts(given.values)
    if floor:
        found = found * (1 - floor * legal.sum(1, keepdims=True)) + floor * legal
        logs = criteria.log_probabilities(found, forecaster.choices.column("action_index"))
    return Forecasts(found, logs, float(np.median(effective)) if forecaster.has_traits else np.nan, types, variances)


def score_choices(
    choices: Choices, models: Models, draws: Draws, floor: float, seed: int, workers: int | None, progress: bool
) -> ChoiceScores:
    panel = choices.panel
    scores, left_out = candidates(
        models, panel.games, lambda each: _score(choices, each, draws, floor, seed), workers=workers, progress=progress
    )
    table = pd.DataFrame([{"model": label, **each.row} for label, each in scores.items()])
    bins, units = ({label: getattr(each, part) for label, each in scores.items()} for part in ("bins", "units"))
    counts = [each.parameters for each in scores.values()]
    table.insert(
        len(table.columns) - 2, "posterior", criteria.posteriors(table["log_likelihood"], counts, table["n"][0])
    )
    notes = [
        *panel.notes,
        *left_out,
        UNFITTED,
        Detail("A higher log-likelihood is better; for the other criteria, lower is."),
    ]
    if table["impossible"].any():
        notes.append(
            "A choice forecast as impossible makes the log-likelihood -inf. `floor=` sets a least probability."
        )
    if any(each.simulated for each in scores.values()):
        notes.append(simulation_note(draws))
    notes += dict.fromkeys(note for each in scores.values() for note in each.notes)
    table = table.sort_values(["log_likelihood", "msd"], ascending=[False, True], ignore_index=True)
    losses = {label: -units[label]["log_likelihood"] for label in table["model"]}
    parts = {
        "reliability": Result(title="Forecasts in bins, against what happened", table=stacked(bins)),
        "units": Result(title="Each independent unit's log-likelihood", table=stacked(units)),
    }
    if has_stages(panel):
        logs, unit = {label: each.logs for label, each in scores.items()}, choices.column("unit")[choices.scored]
        by_stage = stage_scores(panel, choices.scored, unit, logs, "log_loss")
        parts["stages"] = Result(title="The scores of each stage, at the values given", table=by_stage)
    return ChoiceScores(
        title=f"{panel.source}: one-step forecasts of {scope(choices)}",
        table=table.dropna(axis=1, how="all"),
        ranking=rank(losses, Units.of_choices(next(iter(units.values()))["n"].to_numpy())),
        notes=tuple(notes),
        settings={"seed": seed, "from_round": choices.from_round, "floor": floor, "data_sha256": panel.digest},
        parts=parts,
    )


def _by_unit(choices: Choices, logs: Array) -> pd.DataFrame:
    rows = pd.DataFrame({"unit": choices.column("unit")[choices.scored], "n": 1, "log_likelihood": logs})
    return rows.groupby("unit", as_index=False).sum()


def scope(choices: Choices) -> str:
    """What is scored, in words."""
    people = len(np.unique(choices.column("person")[choices.scored]))
    later = f", from round {choices.from_round}" if choices.from_round > 1 else ""
    panel = choices.panel
    counts = Counter(panel.rows["stage"][choices.scored] if has_stages(panel) else ())
    mix = f" ({', '.join(f'{count:,} at {stage}' for stage, count in counts.items())})" * (len(counts) > 1)
    return f"{choices.scored.sum():,} choices{mix} by {people:,} {'person' if people == 1 else 'people'}{later}"


def simulation_note(draws: Draws) -> str:
    count = f"{draws.traits:,} draws" if draws.traits else "as many draws as leave an error of about 1"
    return Detail(
        f"Lasting traits are integrated on {count}. Noise within a round is averaged exactly where the model can, and"
        f" otherwise over {draws.noise} samples (16 times as many without traits). `integration_error` is what that"
        " leaves in a log-likelihood; `draws=` and `samples=` lower it."
    )


class _Score(NamedTuple):
    """One model's `row` of criteria, its forecasts in `bins`, and the log-likelihood of each of the `units`."""

    row: dict[str, Any]
    bins: pd.DataFrame
    units: pd.DataFrame
    parameters: int
    simulated: bool
    notes: list[str]
    logs: Array


def _score(choices: Choices, role_models: RoleModels, draws: Draws, floor: float, seed: int) -> _Score:
    """One model's scores. The panel is forecast a piece at a time, since all the forecasts may not fit in memory."""
    actions = choices.legal.sum(1)[choices.scored]
    of_choices, reliabilities, effective, simulated = [], [], [], False
    notes, variances = list[str](), []
    for piece in choices.pieces():
        given, scored = GivenPeople.of(piece, role_models, draws, seed), piece.scored
        found, logs, worth, _, variance = forecast(given, floor)
        variances.append(np.sum(variance))
        effective.append(worth)
        simulated |= given.forecaster.simulated
        notes += given.notes
        if not floor and np.isfinite(logs[scored]).all() and (whole := given.integrated()) is not None:
            shortfall = whole - np.bincount(given.subject[scored], logs[scored], len(whole))
            logs = logs + (shortfall / np.bincount(given.subject, scored).clip(1))[given.subject]
            notes.append(INTEGRATED)
            variances.pop()
        del given
        found, chosen = found[scored], piece.column("action_index")[scored]
        of_choices.append([logs[scored], criteria.squared_errors(found, chosen), criteria.inaccuracies(found, chosen)])
        first = first_actions(piece)[scored] if (actions == 2).all() else None
        reliabilities.append(criteria.reliability(found, chosen, piece.legal[scored], first))
    logs, squared_errors, inaccuracies = np.concatenate(of_choices, axis=1)
    bins = criteria.Reliability.pooled(reliabilities)
    row = {
        "n": len(logs),
        "log_likelihood": logs.sum(),
        "msd": float(np.sqrt(max(squared_errors.sum(), 0) / actions.sum())),
        "poi": inaccuracies.mean(),
        "calibration": bins.calibration,
        "resolution": bins.resolution,
        "probability_score": bins.calibration + bins.resolution,
        "impossible": int(np.isinf(logs).sum()),
        "integration_error": error_of(np.array(variances)) or np.nan,
        "effective_draws": pd.Series(effective).dropna().median(),
    }
    table = pd.DataFrame({"count": bins.counts, "forecast": bins.forecast, "observed": bins.observed})
    count = _parameter_count(role_models, choices.roles)
    return _Score(row, table, _by_unit(choices, logs), count, simulated, notes, logs)


def _parameter_count(role_models: RoleModels, roles: list[int]) -> int:
    """The parameters as Feltovich (2000) counts them: every finite one that a fit could move, fitted or not."""
    if role_models.estimated is not None:
        return role_models.estimated
    models = {id(model): model for model in (role_models.models[role] for role in roles)}
    return sum(
        not (each.fixed or each.whole or isinstance(model.named.get(name), str) or np.isinf(model.values[name]))
        for model in models.values()
        for name, each in model.parameters.items()
    ) - sum(len(model.type_shares) > 1 for model in models.values())
