"""Models ranked by how near their simulated play comes to a study's observed statistics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.study import Study, Target
from playfit.engine.averages import Cell, averages, cells_of
from playfit.engine.simulation import Run, inputs_of
from playfit.errors import InputError, listing, located, unknown
from playfit.inference.candidates import UNFITTED, Models, candidates
from playfit.models.naming import Cast
from playfit.progress import progress_bar
from playfit.results import Result
from playfit.scoring.deviations import monte_carlo_error, squared_deviations

GROUPS = 8_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyScores(Result):
    """The ranking, best first. `predictions` has each model's value of each statistic beside the observed one."""

    predictions: Result


def score_study(
    study: Study, models: Models, groups: int, seed: int, workers: int | None, progress: bool
) -> StudyScores:
    games, names = list(study.games.values()), [target.name for target in study.targets]
    ready, notes = candidates(models, study.game, lambda each: (each, inputs_of(each.models, games))[0])
    rows, tables = [], []
    with progress_bar("Simulating", progress, len(ready)) as advance:
        run = Run(groups, seed, workers, advance)
        for label, each in ready.items():
            predicted, covariances = predictions(study, each, run)
            squares = squared_deviations(predicted, study.observed, study.variances)
            errors = monte_carlo_error(predicted, study.observed, study.variances, covariances)
            rows.append([label, *squares.mean(0), squares.mean(), *errors])
            columns = {"predicted": predicted, "mc_error": np.einsum("cii->ci", covariances).clip(0) ** 0.5}
            index = pd.MultiIndex.from_product(
                [[label], list(study.games), names], names=["model", "condition", "statistic"]
            )
            tables.append(
                pd.DataFrame({k: v.ravel() for k, v in (columns | {"observed": study.observed}).items()}, index)
            )
    table = pd.DataFrame(rows, columns=["model", *names, "nmsd", "mc_error", "mc_bias"])
    notes += [
        _meaning(study),
        *run.notes(study.game),
        study.note or UNFITTED,
        *([f"Data: {study.credit}."] * bool(study.credit)),
    ]
    settings = {"groups": run.played(study.game), "seed": seed}
    return StudyScores(
        title=f"{study.name}: {len(games)} conditions, {settings['groups']:,} simulated groups each",
        table=table.sort_values("nmsd", kind="stable", ignore_index=True),
        notes=tuple(notes),
        settings=settings,
        predictions=Result(
            title=f"{study.name}: predicted and observed", table=pd.concat(tables).reset_index(), settings=settings
        ),
    )


def predictions(study: Study, players: Cast, run: Run) -> tuple[Array, Array]:
    """The study's statistics in simulated play [condition, target], and their errors' covariances."""
    found = averages(players.models, study.games, study.blocks, run, cells_for(study)).conditions.values()
    predicted = np.array([ratios.means for ratios in found])
    if np.isnan(predicted).any():
        name = study.targets[np.isnan(predicted).any(0).argmax()].name
        raise InputError(f"{study.source}: statistics.{name} never arises in the play of {players.label}. Remove it.")
    return predicted, np.array([ratios.covariance for ratios in found])


def cells_for(study: Study) -> list[Cell]:
    """Where in the engine's output each of the study's statistics is."""
    with located(study.source):
        return [_cell(target, study) for target in study.targets]


def _cell(target: Target, study: Study) -> Cell:
    with located(f"statistics.{target.name}"):
        if target.role is not None:
            study.game.role_index(target.role)
        cells = [(role, name) for role, _, name in cells_of(study.game, 1) if target.role in (None, role)]
        roles = [role for role, name in cells if name == target.statistic]
        if not roles:
            raise unknown("statistic", target.statistic, dict.fromkeys(name for _, name in cells))
        if len(roles) > 1:
            raise InputError(f"several roles have {target.statistic}. Add `role`, one of: {listing(roles)}.")
    return roles[0], target.block, target.statistic


def _meaning(study: Study) -> str:
    scale = " over the error variance; sampling error alone scores about 1" if study.normalised else ""
    return (
        f"Lower is better: nmsd is the mean squared deviation{scale}. Simulation gives it the standard error"
        " mc_error and raises it by about mc_bias."
    )
