"""Models ranked by how near their simulated play comes to a study's observed statistics."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.competition.entrants import Entrants
from playfit.data.conditions import named_by_values
from playfit.data.study import Study, Target
from playfit.describing.axes import unknown_statistic
from playfit.engine.averages import Cell, averages, cells_of
from playfit.engine.simulation import Run, by_shape, check_playable
from playfit.errors import InputError, listing, located
from playfit.estimation.candidates import UNFITTED, Models, candidates
from playfit.games import Game
from playfit.models.naming import RoleModels, role_models
from playfit.notes import Caution, Detail
from playfit.report.result import Result
from playfit.results.rankings import StudyScores
from playfit.runtime.progress import progress_bar
from playfit.statistics.deviations import monte_carlo_error, squared_deviations
from playfit.statistics.ranking import Ranking, Units, rank
from playfit.statistics.resampling import FEWEST, rank_intervals

GROUPS = 8_000
NAIVE_GROUPS = 2_048


def score_study(
    study: Study,
    models: Models,
    groups: int,
    seed: int,
    workers: int | None,
    progress: bool,
    *,
    entrants: Entrants,
) -> StudyScores:
    """Rank models and entrants. With neither, rank the built-in models that apply."""
    games = study.games
    cells_for(study)
    ready: dict[str, RoleModels] = {}
    notes: list[str] = []
    if models is not None or not entrants.names:
        ready, notes = candidates(models, list(games.values()), lambda each: _playable(each, study))
    if both := [name for name in entrants.names if name in ready]:
        raise InputError(f"a model and an entrant are both called {both[0]}. Give the entrant another name.")
    run = Run(groups, seed, workers)
    submitted, failures = entrants.predictions(study)
    notes += [Caution(f"Not ranked: {name}: {reason}") for name, reason in failures.items()]
    if not (ready or submitted):
        raise InputError("\n".join(["there is nobody to rank.", *notes]))
    with progress_bar("Simulating", progress, len(ready)) as advance:
        found = {label: predictions(study, each, replace(run, advance=advance)) for label, each in ready.items()}
    unknown_noise = np.full((*study.observed.shape, len(study.targets)), np.nan)
    found |= {name: (predicted, unknown_noise) for name, predicted in submitted.items()}
    naive = naive_score(study, workers, min(groups, NAIVE_GROUPS))
    notes += [*_meaning(study, naive), *(run.notes(games) if ready else ()), Detail(study.note or UNFITTED)]
    notes += [Caution("Entrants' scores are held out only if their makers had not seen these results.")] * bool(
        submitted
    )
    notes += [Detail(f"Data: {study.credit}.")] * bool(study.credit)
    settings = {"groups": run.played_in(games), "seed": seed, "data_sha256": study.digest}
    simulated = f", {settings['groups']:,} simulated groups each" if ready else ""
    beside = Result(
        title=f"{study.name}: predicted and observed",
        table=_beside(study, found),
        settings=settings,
        condition_names=named_by_values(games),
    )
    table, ranking = _leaderboard(study, found, naive, seed)
    return StudyScores(
        title=f"{study.name}: {len(games)} conditions{simulated}",
        table=table,
        ranking=ranking,
        study_note=study.note,
        notes=tuple(notes),
        settings=settings,
        parts={"predictions": beside},
        failures=failures,
    )


def _playable(players: RoleModels, study: Study) -> RoleModels:
    check_playable(players.models, study.games)
    return players


def predictions(study: Study, players: RoleModels, run: Run) -> tuple[Array, Array]:
    """The study's statistics in simulated play [condition, target], and their errors' covariances."""
    found = averages(players.models, study.games, study.blocks, run, cells_for(study)).conditions.values()
    predicted = np.array([ratios.means for ratios in found])
    check_arises(study, predicted, players.label)
    return predicted, np.array([ratios.covariance for ratios in found])


def check_arises(study: Study, predicted: Array, label: str) -> None:
    """Refuse predictions [..., target] of a statistic that play never gave a value."""
    if (absent := np.isnan(predicted).reshape(-1, len(study.targets)).any(0)).any():
        name = study.targets[absent.argmax()].name
        raise InputError(f"{study.source}: statistics.{name} never arises in the play of {label}. Remove it.")


def naive_score(study: Study, workers: int | None, groups: int = NAIVE_GROUPS) -> float:
    """The score of uniformly random play. Its draws are fixed, so that it is one yardstick for every seed."""
    predicted, _ = predictions(study, role_models("uniform", study.game), Run(groups, 0, workers))
    return float(squared_deviations(predicted, study.observed, study.variances).mean())


def cells_for(study: Study) -> list[Cell]:
    """Where in the engine's output each of the study's statistics is. Every condition must have them all."""
    shapes, found = by_shape(study.games), []
    for alike in shapes:
        name, game = next(iter(alike.items()))
        with located(study.source + f", condition {name}" * (len(shapes) > 1)):
            found.append([_cell(target, game) for target in study.targets])
    with located(study.source):
        for target, *cells in zip(study.targets, *found, strict=True):
            if len(set(cells)) > 1:
                raise InputError(f"statistics.{target.name}: conditions differ in the role that has it. Add `role`.")
    return found[0]


def _cell(target: Target, game: Game) -> Cell:
    with located(f"statistics.{target.name}"):
        if target.role is not None:
            game.role_index(target.role)
        cells = [(role, name) for role, _, name in cells_of(game, 1) if target.role in (None, role)]
        roles = [role for role, name in cells if name == target.statistic]
        if not roles:
            raise unknown_statistic(target.statistic, [name for _, name in cells])
        if len(roles) > 1:
            raise InputError(f"several roles have {target.statistic}. Add `role`, one of: {listing(roles)}.")
    return roles[0], target.block, target.statistic


def _leaderboard(
    study: Study, found: Mapping[str, tuple[Array, Array]], naive: float, seed: int
) -> tuple[pd.DataFrame, Ranking]:
    """The table of scores, and its ranking. `gap_closed` is measured from `naive`, the score of uniform play."""
    squares = {label: squared_deviations(each, study.observed, study.variances) for label, (each, _) in found.items()}
    ranking = rank({label: each.mean(1) for label, each in squares.items()}, Units((np.ones(len(study.games)),)))
    ranked, floor = ranking.table, study.sampling_error or 0.0
    in_order = np.array([squares[label] for label in ranked["model"]])
    predicted = (found[label] for label in ranked["model"])
    errors = [monte_carlo_error(each, study.observed, study.variances, noise) for each, noise in predicted]
    columns = {
        "model": ranked["model"],
        **dict(zip([target.name for target in study.targets], in_order.mean(1).T, strict=True)),
        "nmsd": ranked["score"],
        **dict(zip(["mc_error", "mc_bias"], np.transpose(errors), strict=True)),
        "difference": ranked["gap"],
        "difference_error": ranked["gap_error"],
        **dict(zip(["rank_low", "rank_high"], rank_intervals(in_order.mean(2), seed), strict=True)),
        "gap_closed": (naive - ranked["score"]) / (naive - floor if naive > floor else np.nan),
    }
    return pd.DataFrame(columns).astype({"rank_low": "Int64", "rank_high": "Int64"}), ranking


def _beside(study: Study, found: Mapping[str, tuple[Array, Array]]) -> pd.DataFrame:
    levels = [list(found), list(study.games), [target.name for target in study.targets]]
    columns = {
        "predicted": np.ravel([each for each, _ in found.values()]),
        "mc_error": np.ravel([np.einsum("cii->ci", noise).clip(0) ** 0.5 for _, noise in found.values()]),
        "observed": np.tile(study.observed.ravel(), len(found)),
    }
    index = pd.MultiIndex.from_product(levels, names=["model", "condition", "statistic"])
    return pd.DataFrame(columns, index).reset_index()


def _meaning(study: Study, naive: float) -> list[str]:
    scale = " over the error variance; sampling error alone scores about 1" if study.normalised else ""
    floor = f"sampling error ({study.sampling_error:g})" if study.sampling_error else "0, sampling error being unknown"
    return [
        f"Lower is better: nmsd is the mean squared deviation{scale}. Simulation gives it the standard error"
        " mc_error and raises it by about mc_bias.",
        Detail(
            "difference is from the best, paired by condition. Ranks hold in 95% of resamples of the conditions, given"
            f" {FEWEST} or more. gap_closed is the share of the way from uniform play ({naive:.3g}) to {floor}."
        ),
    ]
