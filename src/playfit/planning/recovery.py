"""`recover`: simulate a planned design, refit, and see what comes back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Unpack, cast

import numpy as np
import pandas as pd

from playfit.api.trust import model_notes
from playfit.arrays import AnyArray, Array
from playfit.data.conditions import Conditions, conditions_of
from playfit.errors import InputError, NotConverged
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap, PayoffSize
from playfit.estimation.likelihood.inference.estimate_table import reported
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.search.curvature import FLAT
from playfit.estimation.likelihood.settings import Heterogeneity, LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.games import Game, GameLike, load_game
from playfit.models.naming import ModelLike, RoleModels, role_models_of_each
from playfit.models.scales import Scale
from playfit.notes import Caution, Detail
from playfit.planning.experiments import simulated_panel
from playfit.planning.slopes import COLUMN, CovariateOf, Slopes
from playfit.report.result import Result, stacked
from playfit.results.planning import Recovery
from playfit.tasks import Work, WorkOptions

NO_FIT = "a fit failed"


class Replication(NamedTuple):
    estimates: pd.DataFrame | None
    """Of the true model, unless its fit did not converge."""
    winner: str


class _Truth(NamedTuple):
    value: float
    open_ended: bool
    """Whether its estimates can be any size."""
    slope: float = 0.0
    scale: Scale = Scale()

    def at(self, covariate: pd.Series) -> Array:
        """A fit gives a parameter at its own people's mean covariate, so each experiment has its own truth."""
        shifted = self.scale.natural(self.scale.unbounded(self.value) + self.slope * covariate.to_numpy())
        return np.where(self.slope, shifted, self.value)


def recover(
    game: GameLike,
    model: ModelLike | Iterable[ModelLike],
    *,
    groups: int = 20,
    replications: int = 50,
    heterogeneity: Heterogeneity | None = None,
    first_round: bool | None = None,
    spreads: Mapping[str, float] | None = None,
    slopes: Mapping[str, float] | None = None,
    covariate_of: CovariateOf | None = None,
    parameters: Mapping[str, object] | None = None,
    protocol: Mapping[str, object] | None = None,
    conditions: Conditions | None = None,
    seed: int = 0,
    **work: Unpack[WorkOptions],
) -> Recovery:
    """Simulate an experiment many times and refit it, to see whether estimates and models come back.

    Parameters
    ----------
    game
        The game, as `load_game` takes it.
    model
        One model or several. Here a named value is the truth, and is estimated like the rest. Every model is fitted to
        the play of each.
    groups
        How many groups play each condition of one experiment.
    replications
        How many experiments are simulated under each model.
    heterogeneity, first_round
        How each experiment is fitted, as in `fit`.
    slopes
        Makes people differ with a covariate that is standard normal. By parameter, the slope on its unbounded scale.
        The fits estimate these slopes too.
    covariate_of
        Whether each `"person"` (the default) has a value of that covariate, or each independent `"unit"`.
    parameters, protocol, conditions, spreads
        The games that are played, and how much people differ, as in `predict`.
    seed
        One seed gives one result.
    **work
        The work options of `compare`.

    Returns
    -------
    Recovery
        Each parameter's bias, error and coverage. With several models, `parts["confusion"]` has how often each has the
        lowest BIC.

    Examples
    --------
    >>> design = {"groups": 24, "protocol": {"rounds": 20}, "replications": 2}
    >>> playfit.recover("stag-hunt", "sfp(lam=1.5, w=0.3)", heterogeneity="none", **design).table["truth"].tolist()
    [1.5, 0.3]
    """
    if not 2 <= replications <= 100_000:
        raise InputError(f"replications is {replications}. Give from 2 to 100,000.")
    game = load_game(game, parameters, protocol)
    games, _, notes = conditions_of(game, conditions, parameters or ())
    given = role_models_of_each(model, game)
    notes += model_notes(given, games)
    for each in given:
        ParameterMap.of(each, game)  # which refuses a fit, since its true values are not one set
    truths, free = role_models_of_each(given, game, spreads), [freed(each, game) for each in given]
    rivals = list({each.label: each for each in free}.values())
    sloped = Slopes.checked(slopes, covariate_of, given)
    settings = LikelihoodSettings(
        heterogeneity, first_round=first_round, covariates=sloped.formulas if sloped else None, is_repeated=True
    )
    arguments = [
        (games, truth, own.label, rivals, groups, replace(settings, seed=seed_of(seed, number)), sloped)
        for truth, own in zip(truths, free, strict=True)
        for number in range(replications)
    ]
    done = Work(**work).run(replicate_once, arguments, "Simulating and fitting")
    by_model = {each.label: done[at * replications : (at + 1) * replications] for at, each in enumerate(given)}
    summaries = {
        each.label: _summary(by_model[each.label], _true_values(each, own, game, spreads or {}, slopes or {}))
        for each, own in zip(given, free, strict=True)
    }
    notes.append(
        Detail(
            "coverage is the share of 95% intervals that hold the truth, among the `intervals` share of fits that gave"
            f" one. Its own standard error is about {np.sqrt(0.95 * 0.05 / replications):.2g}."
        )
    )
    if any(each["runaways"].any() for each in summaries.values()):
        notes.append(
            Caution(
                "runaways counts the estimates that lie far beyond all the rest, as on a ridge that the design cannot"
                " resolve. mean, bias and rmse leave them out; median does not."
            )
        )
    if failures := sum(each.estimates is None for each in done):
        notes.append(
            Caution(f"{failures} of {len(done)} fits of the true model did not converge, and give no estimates.")
        )
    return Recovery(
        title=f"{game.name}: {replications} simulated experiments of {groups} groups a condition, refitted",
        table=stacked({label: each for label, each in summaries.items() if len(each)} or summaries),
        replications=replications,
        notes=tuple(notes),
        settings={"seed": seed, "groups": groups, "replications": replications},
        parts={"confusion": _confusion(by_model, [each.label for each in rivals])} if len(rivals) > 1 else {},
    )


def replicate_once(
    games: Mapping[str, Game],
    truth: RoleModels,
    own: str,
    rivals: Sequence[RoleModels],
    groups: int,
    settings: LikelihoodSettings,
    slopes: Slopes | None = None,
) -> Replication:
    """One simulated experiment, with every rival fitted to it. `own` is the label of the true one."""
    choices = Choices(simulated_panel(games, truth, groups, settings.seed, slopes))
    subjects = Subjects.of(choices, cluster_by=settings.cluster_by).with_covariates(choices, settings.covariate_columns)
    estimates, bics = None, {}
    for rival in rivals:
        try:
            estimate = Problem.of(choices, subjects, rival, settings).solve()
            table = reported(estimate).table if rival.label == own else None
        except NotConverged:
            continue
        if table is not None:
            estimates = table.assign(mean_covariate=subjects.covariates[COLUMN].mean() if slopes else 0.0)
        value = estimate.log_likelihoods().sum() if len(rivals) > 1 else 0.0
        bics[rival.label] = penalty(estimate.parameters, estimate.start_parameters, choices.scored.sum()) - 2 * value
    return Replication(estimates, min(bics, key=bics.__getitem__) if len(bics) == len(rivals) else NO_FIT)


def penalty(parameters: AnyArray, of_start: AnyArray, choices: float) -> AnyArray:
    """What BIC adds to -2 ln L, but with AIC's 2 for each of the parameters that are of the start.

    Those are no part of a learning rule, and only early choices bear on them. At BIC's rate a rule whose start can last
    would lose to one that forgets it, whichever was true.
    """
    return (parameters - of_start) * np.log(choices) + 2 * of_start


def seed_of(seed: int, number: int) -> int:
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0])


def freed(truth: RoleModels, game: Game) -> RoleModels:
    """The same models with nothing named but their ties and what is never estimated; or a fit's own models."""
    if truth.population and len(types := truth.population.player_types) == 1:
        truth = RoleModels(tuple(types[0].rule(game, role).model for role in range(len(game.roles))), truth.label)
    ParameterMap.of(truth, game)  # which refuses any other population
    models = {}
    for model in truth.models:
        named, estimated = model.named, (False, "in studies")
        truths = [name for name, each in model.parameters.items() if not each.whole and each.fixed in estimated]
        models[id(model)] = model.at(**{name: None for name in truths if not isinstance(named.get(name), str)})
    by_role = {role.name: models[id(model)] for role, model in zip(game.roles, truth.models, strict=True)}
    return role_models_of_each(by_role if len(models) > 1 else next(iter(models.values())), game)[0]


def _true_values(
    truth: RoleModels, fitted: RoleModels, game: Game, spreads: Mapping[str, float], slopes: Mapping[str, float]
) -> dict[str, _Truth]:
    parameter_map, values = ParameterMap.of(fitted, game, payoffs=PayoffSize(0.0, 1.0)), {}
    for role, positions in parameter_map.positions_by_role.items():
        for name, place in positions.parameters:
            free = parameter_map.free[place]
            values[free.name] = _Truth(
                truth.models[role].values[name], free.scale.sides < 2, slopes.get(name, 0.0), free.scale
            )
            values[f"sd({free.scale.name(free.name)})"] = _Truth(spreads.get(name, 0.0), free.scale.sides == 0)
            values[f"{free.name}:{COLUMN}"] = _Truth(slopes.get(name, 0.0), True)
    return values


def _summary(replications: Sequence[Replication], truths: Mapping[str, _Truth]) -> pd.DataFrame:
    fits = [each.estimates for each in replications if each.estimates is not None]
    if not fits:
        raise NotConverged("no fit of the true model converged, so this design cannot estimate it.")
    rows, estimates = [], pd.concat(fits, ignore_index=True)
    for name, own in estimates[estimates["parameter"].isin(truths)].groupby("parameter", sort=False):
        true, has = truths[str(name)].value, own["lower"].notna()
        runaway = _runaways(own, true) & truths[str(name)].open_ended
        own_truth = truths[str(name)].at(own["mean_covariate"])
        covered, kept = (own["lower"] <= own_truth) & (own_truth <= own["upper"]), own["estimate"][~runaway]
        misses = (own["estimate"] - own_truth)[~runaway]
        # People who are all alike put a spread on its bound, where an interval means nothing.
        coverage = np.nan if str(name).startswith("sd(") and not true else covered[has].mean()
        errors = (misses.mean(), misses.sem(), np.sqrt((misses**2).mean()))
        rows.append((name, true, own["estimate"].median(), kept.mean(), *errors, coverage, has.mean(), runaway.sum()))
    summaries = ["median", "mean", "bias", "bias_error", "rmse", "coverage", "intervals", "runaways"]
    return pd.DataFrame(rows, columns=["parameter", "truth", *summaries])


def _runaways(estimates: pd.DataFrame, truth: float) -> Array:
    """Those more than ten robust standard deviations from the median, or flat and a hundred times the truth."""
    value = estimates["estimate"].to_numpy()
    gaps = abs(value - np.median(value))
    far = gaps > max(10 * 1.4826 * np.median(gaps), abs(np.median(value)))
    return cast(Array, far | ((estimates["status"] == FLAT) & (abs(value) > 100 * abs(truth)) & (truth != 0)))


def _confusion(by_model: Mapping[str, Sequence[Replication]], labels: list[str]) -> Result:
    winners = {label: pd.Series([each.winner for each in own]) for label, own in by_model.items()}
    shares = pd.DataFrame({label: each.value_counts(normalize=True) for label, each in winners.items()}).T
    table = (
        shares.reindex(columns=[*labels, *{NO_FIT} & set(shares)]).fillna(0.0).rename_axis(index="truth", columns=None)
    )
    return Result(title="How often each model has the lowest BIC, by the true one", table=table.reset_index())
