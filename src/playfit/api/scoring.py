"""`score` and `replay`: models at given values, against a study or people's choices."""

from typing import Unpack

from playfit.api.sources import Data, Reading, load_choices, load_data, refuse
from playfit.competition.entrants import Commands, Entrants, Tables
from playfit.data.panel import Panel
from playfit.errors import InputError
from playfit.estimation.candidates import Models
from playfit.estimation.likelihood import scores as choice_scores
from playfit.estimation.likelihood.choices import Choices
from playfit.estimation.likelihood.forecast_table import forecast_table
from playfit.estimation.likelihood.forecaster import Draws
from playfit.estimation.moments import scores as study_scores
from playfit.games import GameLike
from playfit.models.naming import role_models_of_each
from playfit.report.result import Result


def score(
    data: Data,
    model: Models = None,
    *,
    game: GameLike | None = None,
    groups: int | None = None,
    paths: int | None = None,
    entries: Tables | None = None,
    programs: Commands | None = None,
    time_limit: float | None = None,
    from_round: int | None = None,
    floor: float | None = None,
    draws: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
    **reading: Unpack[Reading],
) -> Result:
    """Rank one model, several, or all that apply, at their named or published values.

    A study is scored on `groups` simulated groups a condition. `entries` (tables of predictions) and `programs` join
    its ranking. Choices, with their `game`, are forecast one step ahead and scored from `from_round`, no forecast being
    below `floor`; `draws` of each person's traits and `samples` of each round's noise serve models that have them. With
    `paths`, choices are instead scored as a study, in that many blocks.
    """
    loaded = load_data(data, game, reading, paths)
    if isinstance(loaded, Panel):
        refuse("choices", groups=groups, entries=entries, programs=programs, time_limit=time_limit)
        choices = Choices(loaded, 1 if from_round is None else from_round)
        return choice_scores.score_choices(
            choices, model, Draws.of(draws, samples), floor or 0.0, seed, workers, progress
        )
    refuse("a study", from_round=from_round, floor=floor, draws=draws, samples=samples)
    if len(loaded) != 1:
        raise InputError("score takes one study at a time.")
    entrants = Entrants.of(entries, programs, time_limit)
    groups = study_scores.GROUPS if groups is None else groups
    return study_scores.score_study(loaded[0], model, groups, seed, workers, progress, entrants=entrants)


def replay(
    data: Data,
    model: Models,
    *,
    game: GameLike | None = None,
    from_round: int = 1,
    floor: float = 0.0,
    draws: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> Result:
    """One model's forecast of every choice, made from that person's earlier rounds alone."""
    panel = load_choices(data, game, reading, "replay")
    role_models, *others = role_models_of_each(model or [], panel.game)
    if others:
        raise InputError("replay takes one model, or one for each role, as in 'row=rl, column=sfp'.")
    choices, counts = Choices(panel, from_round), Draws.of(draws, samples)
    forecaster = choice_scores.at_given_values(choices, role_models, counts, seed)
    found, _, effective, _ = choice_scores.forecast(forecaster, floor)
    notes = [choice_scores.simulation_note(counts)] * forecaster.simulated
    notes += [f"The median person's weights end up worth {effective:.1f} draws."] * forecaster.has_traits
    return Result(
        title=f"{panel.source}: one-step forecasts of {role_models.label}",
        table=forecast_table(choices, found),
        notes=(*panel.notes, *notes),
        settings={"seed": seed, "from_round": from_round, "floor": floor, "data_sha256": panel.digest},
    )
