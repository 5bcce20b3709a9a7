"""`power`: what designs of several sizes can detect."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack, get_args

import numpy as np
import pandas as pd

from playfit.api.sources import refuse
from playfit.api.trust import model_notes
from playfit.data.conditions import Conditions, conditions_of, named_by_values
from playfit.errors import InputError, counted, unknown
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.games import Game, GameLike, load_game
from playfit.models.naming import ModelLike, RoleModels, role_models_of_each
from playfit.notes import Caution
from playfit.planning import detection, separation
from playfit.planning.detection import Test
from playfit.planning.recovery import freed, replicate_once, seed_of
from playfit.planning.slopes import COLUMN, CovariateOf, Slopes
from playfit.results.planning import Power, Separation
from playfit.statistics.ranking import FEWEST_CLUSTERS
from playfit.tasks import Work, WorkOptions

UNITS = (2, 4, 8, 16, 32, 64)


@dataclass(frozen=True)
class _Sizes:
    """The designs to try, and the power wanted."""

    game: Game
    groups: Sequence[int]
    rounds: Sequence[int | None]
    target: float

    def __post_init__(self) -> None:
        if not 0.5 <= self.target < 1:
            raise InputError(f"target is {self.target}. Give a power of at least 0.5 and less than 1.")
        if self.game.protocol.continuation and any(self.rounds):
            raise InputError("the matches of this game have random lengths, so leave out `rounds=`.")

    @property
    def pool(self) -> int:
        return self.game.protocol.groups_per_pool

    def units(self, least: int) -> list[int]:
        units = [math.ceil(groups / self.pool) for groups in self.groups]
        if not all(least <= count <= detection.MOST_UNITS for count in units):
            raise InputError(
                f"give from {(least - 1) * self.pool + 1} to {detection.MOST_UNITS * self.pool:,} groups: that is"
                f" {least} to {detection.MOST_UNITS:,} independent units a condition."
            )
        return units

    def lasting(self, game: Game, rounds: int | None) -> Game:
        return game if rounds is None else game.with_protocol({"rounds": rounds})


def power(
    game: GameLike,
    model: ModelLike | Iterable[ModelLike],
    *,
    statistic: str | None = None,
    versus: Mapping[str, object] | None = None,
    groups: int | Sequence[int] | None = None,
    rounds: int | Sequence[int] | None = None,
    block: tuple[int, int] | None = None,
    test: Test | None = None,
    alpha: float | None = None,
    target: float = 0.8,
    replications: int | None = None,
    spreads: Mapping[str, float] | None = None,
    slopes: Mapping[str, float] | None = None,
    covariate_of: CovariateOf | None = None,
    parameters: Mapping[str, object] | None = None,
    protocol: Mapping[str, object] | None = None,
    conditions: Conditions | None = None,
    seed: int = 0,
    **work: Unpack[WorkOptions],
) -> Power | Separation:
    """The power of a design to find a treatment effect or a slope, or to tell two models apart.

    With one model, it is the chance that a two-sided test on the independent units finds `statistic` to differ between
    two conditions. With two models, the conditions are ranked by how well they separate them, and the options marked
    "One model" are refused. With `slopes`, it is the chance that a fit finds the first of them to differ from 0.

    Parameters
    ----------
    game
        The game, as `load_game` takes it.
    model
        One model, or a list of two.
    statistic
        One model: the statistic to test, as `predict` names it. By default, of the round's first decision, the mean
        or the rate of the second of two actions.
    versus
        One model: the parameters of the second condition. Or give both conditions in `conditions`.
    groups
        The numbers of groups a condition to try.
    rounds
        The lengths to try. By default, the protocol's.
    block
        One model: test a part of the rounds, given as (number, of how many).
    test
        One model: `"t"` (the default) or `"mann-whitney"`.
    alpha
        One model: the test's level; 0.05 by default.
    target
        The power for which the smallest design is sought.
    replications
        One model: how many experiments of each size are simulated; 4,000 by default, or 100 for a slope.
    slopes, covariate_of
        One model: make people differ with a covariate, as in `recover`, and test the first of these slopes.
    parameters, protocol, conditions, spreads
        The games that are played, and how much people differ, as in `predict`.
    seed
        One seed gives one result.
    **work
        The work options of `compare`.

    Returns
    -------
    Power or Separation
        A row for each design, or for each condition.

    Examples
    --------
    >>> designs = playfit.power("stag-hunt", "sfp", versus={"stag": 8}, groups=12, rounds=20, replications=200)
    >>> print(designs.table["power"].max() > 0.8)
    True
    """
    game = load_game(game, parameters, protocol)
    games, _, notes = conditions_of(game, conditions, parameters or ())
    players = role_models_of_each(model, game, spreads)
    sizes = _Sizes(game, _several(groups), _several(rounds) or [None], target)
    if versus and conditions is None:
        games = {"first": game, "second": game.with_parameters(versus)}
    notes += model_notes(given := role_models_of_each(model, game), games)
    if sloped := Slopes.checked(slopes, covariate_of, given):
        refuse("a slope", statistic=statistic, versus=versus or None, block=block, test=test)
        alpha, replications = 0.05 if alpha is None else alpha, 100 if replications is None else replications
        if len(players) > 1 or not (0 < alpha < 0.5 and 2 <= replications <= 50_000):
            raise InputError("give one model, `alpha=` between 0 and 0.5, and `replications=` from 2 to 50,000.")
        settings = LikelihoodSettings(
            None if spreads else "none", covariates=sloped.formulas, is_repeated=True, seed=seed
        )
        experiment = _SlopeExperiment(games, players[0], freed(given[0], game), sloped, settings)
        return _slope_power(experiment, sizes, alpha, replications, Work(**work), notes)
    if len(players) == 2:
        refuse(
            "two models",
            statistic=statistic,
            versus=versus or None,
            block=block,
            test=test,
            alpha=alpha,
            replications=replications,
        )
        settings = LikelihoodSettings(None if spreads else "none", searches_once=True, seed=seed)
        return _ranking(games, players, [freed(each, game) for each in given], sizes, settings, Work(**work), notes)
    if len(players) > 2 or len(games) != 2 or (versus and conditions is not None):
        raise InputError(
            "give one model and two conditions (`versus={'k': 5}`, or `conditions=` with two rows) for the power of a"
            " test; or two models, to see how well games tell them apart."
        )
    test, alpha, replications = (
        test or "t",
        0.05 if alpha is None else alpha,
        4_000 if replications is None else replications,
    )
    if test not in get_args(Test):
        raise unknown("test", test, get_args(Test))
    number, blocks = block or (1, 1)
    if not (0 < alpha < 0.5 and 100 <= replications <= 50_000 and 1 <= number <= blocks):
        raise InputError(
            "give `alpha=` between 0 and 0.5, `replications=` from 100 to 50,000, and in `block=` one block of how"
            " many, such as 2 of 2."
        )
    game, second = games.values()
    statistic = statistic or detection.usual_statistic(game, second)
    if statistic.endswith("efficiency"):
        notes.append(Caution("efficiency is the mean payoff, which a treatment can move with no change in behaviour."))
    sizes = replace(sizes, game=game)
    cell, units = detection.cell_named(game, statistic, number, blocks), sizes.units(2) or UNITS
    arguments = [
        (
            {name: sizes.lasting(each, length) for name, each in games.items()},
            players[0],
            cell,
            blocks,
            units,
            test,
            alpha,
            target,
            replications,
            seed,
        )
        for length in sizes.rounds
    ]
    table = _designs(Work(**work).run(detection.powers, arguments, "Simulating"), sizes, games)
    notes.append(
        f"Each experiment runs a two-sided {test} test at {alpha:g} on the means of its independent units, which are"
        f" {'pools' if sizes.pool > 1 else 'groups'}. Groups and units are in each condition."
    )
    if second.shape != game.shape:
        notes.append(
            Caution(
                "Both conditions have the same number of units, but groups and rounds are counted in the first. A"
                f" unit of the second has {counted(second.protocol.groups_per_pool, 'group')} of {second.players}."
            )
        )
    return Power(
        target=target,
        title=f"{game.name}: power to detect a difference in {statistic}, if people follow {players[0].label}",
        table=table,
        notes=(*notes, *_out_of_reach(table, target)),
        settings={
            "seed": seed,
            "statistic": statistic,
            "test": test,
            "alpha": alpha,
            "target": target,
            "replications": replications,
        },
    )


@dataclass(frozen=True)
class _SlopeExperiment:
    """People who follow `truth`, with these `slopes`, and the model that is `fitted` to them."""

    games: Mapping[str, Game]
    truth: RoleModels
    fitted: RoleModels
    slopes: Slopes
    settings: LikelihoodSettings


def _slope_power(
    experiment: _SlopeExperiment, sizes: _Sizes, alpha: float, replications: int, work: Work, notes: list[str]
) -> Power:
    (name, slope), *_ = experiment.slopes.by_parameter.items()
    units, settings, fitted = sizes.units(3) or UNITS[2:], experiment.settings, experiment.fitted
    arguments = [
        (
            {label: sizes.lasting(each, length) for label, each in experiment.games.items()},
            experiment.truth,
            fitted.label,
            [fitted],
            count * sizes.pool,
            replace(settings, seed=seed_of(settings.seed, number)),
            experiment.slopes,
        )
        for length in sizes.rounds
        for count in units
        for number in range(replications)
    ]
    found = [
        each.estimates is not None
        and (each.estimates["p_value"][each.estimates["parameter"].str.endswith(f"{name}:{COLUMN}")].iloc[0] <= alpha)
        for each in work.run(replicate_once, arguments, "Simulating and fitting")
    ]
    tables = [
        pd.DataFrame({"units": units, "power": own, "mc_error": np.sqrt(own * (1 - own) / replications)})
        for own in np.reshape(found, (len(sizes.rounds), len(units), -1)).mean(-1)
    ]
    table = _designs([each.assign(difference=slope) for each in tables], sizes, experiment.games)
    notes.append(
        f"Each experiment is fitted, {'pooled' if settings.heterogeneity else 'with random coefficients'}, and tests"
        f" the slope at {alpha:g}, two-sided. One that gives no error counts as a miss. difference is the true slope,"
        f" in a standard normal covariate of each {experiment.slopes.of}. Only the sizes listed are tried."
    )
    return Power(
        target=sizes.target,
        title=f"{sizes.game.name}: power to detect the slope of {name}, if people follow {experiment.truth.label}",
        table=table,
        notes=tuple(notes),
        settings={"seed": settings.seed, "alpha": alpha, "target": sizes.target, "replications": replications},
    )


def _several(counts: int | Sequence[int] | None) -> list[int]:
    return list(dict.fromkeys([counts] if isinstance(counts, int) else counts or ()))


def _designs(tables: list[pd.DataFrame], sizes: _Sizes, games: Mapping[str, Game]) -> pd.DataFrame:
    table = pd.concat(
        [
            each.assign(rounds=length or sizes.game.protocol.rounds)
            for each, length in zip(tables, sizes.rounds, strict=True)
        ],
        ignore_index=True,
    )
    heads = {f"people[{k}]": table["units"] * g.protocol.groups_per_pool * g.players for k, g in games.items()}
    everyone = {"people_in_all": sum(heads.values())}
    if len({each.iloc[0] for each in heads.values()}) == 1:
        heads = {"people": next(iter(heads.values()))}
    table = table.assign(groups=table["units"] * sizes.pool, **heads, **everyone)
    cost = (table["groups"] * (table["rounds"] if any(sizes.rounds) else 1)).where(table["power"] >= sizes.target)
    table["smallest"] = table.index == (cost.idxmin() if cost.notna().any() else -1)
    return table[["groups", "rounds", "units", *heads, *everyone, "power", "mc_error", "difference", "smallest"]]


def _out_of_reach(table: pd.DataFrame, target: float) -> list[str]:
    note = f"No design of up to {detection.MOST_UNITS:,} independent units a condition reaches a power of {target:g}."
    return [] if table["smallest"].any() else [note]


def _ranking(
    games: Mapping[str, Game],
    players: list[RoleModels],
    fitted: list[RoleModels],
    sizes: _Sizes,
    settings: LikelihoodSettings,
    work: Work,
    notes: list[str],
) -> Separation:
    designs = [(name, length) for name in games for length in sizes.rounds]
    arguments = [(name, sizes.lasting(games[name], length), players, fitted, settings) for name, length in designs]
    rows = []
    for (name, length), found in zip(designs, work.run(separation.evidence, arguments, "Simulating"), strict=True):
        sizes = replace(sizes, game=games[name])
        overall = found.separation, found.mean.min() / found.choices, found.units_needed(sizes.target) * sizes.pool
        rows += [
            (name, length or sizes.game.protocol.rounds, count * sizes.pool, found.chance_correct(count), *overall)
            for count in sizes.units(1) or [FEWEST_CLUSTERS]
        ]
    table = pd.DataFrame(
        rows, columns=["condition", "rounds", "groups", "power", "separation", "evidence", "groups_needed"]
    )
    notes.append(
        "power is the chance that the true model has the lower BIC when both are fitted, under whichever truth is"
        " harder to recognise. evidence is the mean log-likelihood ratio of a choice, and separation an independent"
        f" unit's mean ratio over its standard deviation. groups_needed reaches a power of {sizes.target:g}, with at"
        f" least the {FEWEST_CLUSTERS} units that standard errors take. `recover` confirms it."
    )
    return Separation(
        target=sizes.target,
        title=f"{sizes.game.name}: how well each game tells {players[0].label} from {players[1].label}",
        table=table.sort_values("separation", ascending=False, kind="stable", ignore_index=True),
        notes=tuple(notes),
        settings={"seed": settings.seed, "target": sizes.target},
        condition_names=named_by_values(games),
    )
