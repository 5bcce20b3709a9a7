"""A fit of the network as users see it."""

import numpy as np
import pandas as pd

from playfit.errors import InputError, listing, option
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.scores import scope
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.stage_scores import fitted_stages, has_stages
from playfit.estimation.likelihood.subjects import Subjects
from playfit.estimation.network.training import SET_ASIDE, NetworkProblem
from playfit.models.game_facts import payoff_ranges
from playfit.models.network.inputs import Inputs
from playfit.models.network.rnn import Rnn
from playfit.models.population import PlayerType, Population, Rule
from playfit.models.positions import Positions
from playfit.models.saved.record import EVERYONE
from playfit.notes import Caution, Detail
from playfit.results.estimates import COLUMNS
from playfit.results.fit import Convergence, Fit, by_subject

_TAKEN = ("from_round", "seed", "workers", "starts", "draws", "samples", "first_round", "cluster_by")
"""The settings that a fit of the network follows, or that cannot change it."""


def fit_network(choices: Choices, network: Rnn, settings: LikelihoodSettings) -> Fit:
    usual, panel = vars(LikelihoodSettings()), choices.panel
    given = [
        name for name, value in vars(settings).items() if name not in _TAKEN and value not in (usual[name], "none")
    ]
    if given:
        raise InputError(
            f"model {network.name} has one set of weights for everyone, fitted by likelihood and without standard"
            f" errors. Leave out {listing(map(option, given))}."
        )
    problem, subjects = NetworkProblem.of(choices, network), Subjects.of(choices)
    trained = problem.train(np.ones(len(panel.rows), bool), settings.seed)
    by_choice = np.where(choices.scored, problem.logs(trained.networks), 0.0)
    logs = np.bincount(subjects.of_row, by_choice)
    names = [role.name for role in panel.game.roles]
    rules = {name: Rule(each, Positions()) for name, each in zip(names, trained.networks, strict=True)}
    people = PlayerType(1.0, rules, (), np.zeros(0), np.zeros(0), estimated=trained.size)
    notes = [
        Caution("These figures are in sample, which flatters a network; `compare` gives held-out ones."),
        Detail(
            f"Training stopped when it no longer improved the forecasts of {SET_ASIDE:.0%} of the people, who were set"
            " aside for that. The weights have no meaning one by one, so there are no standard errors, AIC or BIC."
        ),
        *(Detail(f"As {names[role]}, the network reads {_in_words(each)}.") for role, each in problem.inputs.items()),
    ]
    if absent := [name for role, name in enumerate(names) if role not in problem.inputs]:
        notes.append(
            f"The data have no choices of {listing(absent)}. In a simulation that role learns nothing, and takes each"
            " action as often as people saw it taken, or evenly if they did not."
        )
    return Fit(
        title=f"{network!r} fitted to {scope(choices)}: maximum likelihood, stopped early",
        table=pd.DataFrame(columns=[*COLUMNS, "status"]),
        notes=(*panel.notes, *notes),
        settings={
            "data": panel.source,
            "data_sha256": subjects.digest,
            "choices_sha256": panel.digest,
            "game": panel.game.source,
            "seed": settings.seed,
            "from_round": choices.from_round,
            "criterion": "likelihood",
            "heterogeneity": "none",
            "models": network.name,
        },
        statistics={"n": int(choices.scored.sum()), "log_likelihood": float(logs.sum()), "weights": trained.size},
        populations={EVERYONE: Population(f"fitted {network!r}", (people,), payoff_ranges(panel.games))},
        stages=fitted_stages(panel, choices.scored, choices.column("unit"), by_choice) if has_stages(panel) else None,
        held={"units": network.units},
        log_likelihoods=by_subject(subjects.names.assign(log_likelihood=logs)),
        convergence=Convergence(trained.steps, 1),
    )


def _in_words(inputs: Inputs) -> str:
    parts = {"its payoffs": inputs.payoff, "forgone payoffs": inputs.forgone, "the others' moves": inputs.others}
    names = dict.fromkeys([*inputs.shown, *(name for name, _ in inputs.conditions)])
    return listing(["its own choices", *(name for name, is_read in parts.items() if is_read), *names])
