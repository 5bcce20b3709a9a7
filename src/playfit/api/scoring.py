"""`score` and `replay`: models at given values, against a study or people's choices."""

from functools import partial
from typing import Literal, Unpack

from playfit.api.sources import Data, Reading, load_choices, load_data, refuse
from playfit.competition.entrants import Commands, Entrants, Tables
from playfit.data.panel import Panel
from playfit.errors import InputError
from playfit.estimation.candidates import Models
from playfit.estimation.likelihood import scores as choice_scores
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.forecast_table import forecast_table
from playfit.estimation.likelihood.forecasting.traits import Draws
from playfit.estimation.likelihood.inner_values import inner_values
from playfit.estimation.likelihood.person_fits import at_own_estimates, person_problem
from playfit.estimation.likelihood.population.given_people import GivenPeople
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import BY_PERSON
from playfit.estimation.moments import scores as study_scores
from playfit.games import GameLike
from playfit.models.cautions import fit_cautions
from playfit.models.naming import role_models_of_each
from playfit.notes import Detail
from playfit.report.result import OnRequest, Result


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
    """Rank models at their named or published values. Nothing is fitted.

    Choices are forecast one step ahead. A study is simulated, and scored by the mean squared deviation of its
    statistics. An option of one method is refused for the other.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them, or a study, as `load_study` takes it.
    model
        One model or several. By default, all that apply.
    game
        The game in which the choices were made. A `Panel` has its own.
    groups
        Studies: how many groups are simulated in each condition; 8,000 by default.
    paths
        Treat choices as a study of their statistics in this many blocks.
    entries
        Studies: tables of predictions to rank beside the models, as files or DataFrames, or a mapping of names to them.
    programs
        Studies: commands that make such predictions, or a mapping of names to commands.
    time_limit
        Studies: the seconds that each program may take; 60 by default.
    from_round
        Choices: the first round of each match that is scored. Models still learn from round 1.
    floor
        Choices: the least probability that a forecast gives to any action; 0 by default.
    draws, samples
        For forecasts of choices by a model that draws at random: how many draws of each person's traits (by
        default as many as the error calls for), and samples of each round's noise (32).
    seed
        One seed gives one result.
    workers, progress
        Work options, as in `compare`.
    **reading
        The reading options of `load_panel`.

    Returns
    -------
    Result
        A row for each model, the best first.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> list(playfit.score(play, ["uniform", "sfp(lam=1.5, w=0.3)"], game="stag-hunt").table["model"])
    ['sfp(lam=1.5, w=0.3)', 'uniform']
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
    by: Literal["person"] | None = None,
    from_round: int = 1,
    floor: float = 0.0,
    draws: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> Result:
    """One model's forecast of every choice, made from that person's earlier rounds alone.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them.
    model
        One model, or a mapping from roles to models.
    game
        The game in which the choices were made. A `Panel` has its own.
    by
        `"person"` first fits the model to each person alone, as in `fit`.
    from_round, floor, draws, samples
        Which choices are scored, and how they are forecast, as in `score`.
    seed
        One seed gives one result.
    **reading
        The reading options of `load_panel`.

    Returns
    -------
    Result
        A row for each choice. `p_chosen` is the probability that was given to the action taken. The part `values`
        has the model's inner quantities, such as attractions and prediction errors, at each person's own estimates.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> print(playfit.replay(play, "sfp(lam=1.5, w=0.3)", game="stag-hunt").table["p_chosen"][0])
    0.5
    """
    panel = load_choices(data, game, reading, "replay")
    role_models, *others = role_models_of_each(model or [], panel.game)
    if others:
        raise InputError("replay takes one model, or one for each role, as in 'row=rl, column=sfp'.")
    choices, counts = Choices(panel, from_round), Draws.of(draws, samples)
    if by is None:
        given = GivenPeople.of(choices, role_models, counts, seed)
    elif by in BY_PERSON:
        settings = LikelihoodSettings(by=by, from_round=from_round, draws=draws, samples=samples, seed=seed)
        given = at_own_estimates(person_problem(choices, role_models, settings))
    else:
        raise InputError("`replay` takes only `by='person'`. Name a fit's treatment as FILE.json:TREATMENT.")
    forecaster, (found, _, effective, *_) = given.forecaster, choice_scores.forecast(given, floor)
    notes = [
        *fit_cautions([role_models], panel.games),
        *given.notes,
        *[choice_scores.simulation_note(counts)] * forecaster.simulated,
    ]
    notes += [Detail(f"The median person's weights end up worth {effective:.1f} draws.")] * forecaster.has_traits
    return Result(
        title=f"{panel.source}: one-step forecasts of {role_models.label}",
        table=forecast_table(choices, found),
        notes=(*panel.notes, *notes),
        settings={"seed": seed, "from_round": from_round, "floor": floor, "data_sha256": panel.digest},
        parts=OnRequest({"values": partial(inner_values, given)}),
    )
