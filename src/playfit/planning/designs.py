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
_EFFICIENCY = Caution("efficiency is the mean payoff, which a treatment can move with no change in behaviour.")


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
    if versus and conditions is None:
        games = {"first": game, "second": game.with_parameters(versus)}
    designs = _Designs(game, games, _several(groups), _several(rounds) or [None], target, seed, Work(**work), notes)
    notes += model_notes(given := role_models_of_each(model, game), games)
    settings, level = LikelihoodSettings(None if spreads else "none", seed=seed), 0.05 if alpha is None else alpha
    of_a_difference = {"statistic": statistic, "versus": versus or None, "block": block, "test": test}
    if sloped := Slopes.checked(slopes, covariate_of, given):
        refuse("a slope", **of_a_difference)
        replications = 100 if replications is None else replications
        if len(players) > 1 or not (0 < level < 0.5 and 2 <= replications <= 50_000):
            raise InputError("give one model, `alpha=` between 0 and 0.5, and `replications=` from 2 to 50,000.")
        settings = replace(settings, covariates=sloped.formulas, is_repeated=True)
        return designs.for_slope(players[0], freed(given[0], game), settings, sloped, level, replications)
    if len(players) == 2:
        refuse("two models", **of_a_difference, alpha=alpha, replications=replications)
        return designs.ranked(players, [freed(each, game) for each in given], replace(settings, searches_once=True))
    if len(players) > 2 or len(games) != 2 or (versus and conditions is not None):
        raise InputError(
            "give one model and two conditions (`versus={'k': 5}`, or `conditions=` with two rows) for the power of a"
            " test; or two models, to see how well games tell them apart."
        )
    test, replications = test or "t", 4_000 if replications is None else replications
    if test not in get_args(Test):
        raise unknown("test", test, get_args(Test))
    number, blocks = block or (1, 1)
    if not (0 < level < 0.5 and 100 <= replications <= 50_000 and 1 <= number <= blocks):
        raise InputError(
            "give `alpha=` between 0 and 0.5, `replications=` from 100 to 50,000, and in `block=` one block of how"
            " many, such as 2 of 2."
        )
    first, second = games.values()
    statistic = statistic or detection.usual_statistic(first, second)
    return replace(designs, game=first).for_difference(players[0], statistic, number, blocks, test, level, replications)


def _several(counts: int | Sequence[int] | None) -> list[int]:
    return list(dict.fromkeys([counts] if isinstance(counts, int) else counts or ()))


@dataclass(frozen=True)
class _Designs:
    """The conditions, the sizes to try them at and the power wanted. Groups and rounds are counted in `game`."""

    game: Game
    games: Mapping[str, Game]
    groups: Sequence[int]
    rounds: Sequence[int | None]
    target: float
    seed: int
    work: Work
    notes: list[str]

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

    def lasting(self, rounds: int | None) -> dict[str, Game]:
        length = {"rounds": rounds}
        return {name: game if rounds is None else game.with_protocol(length) for name, game in self.games.items()}

    def for_difference(
        self, truth: RoleModels, statistic: str, block: int, blocks: int, test: Test, alpha: float, replications: int
    ) -> Power:
        (first, second), notes = self.games.values(), self.notes
        if statistic.endswith("efficiency"):
            notes.append(_EFFICIENCY)
        cell, units = detection.cell_named(first, statistic, block, blocks), self.units(2) or UNITS
        arguments = [
            (self.lasting(length), truth, cell, blocks, units, test, alpha, self.target, replications, self.seed)
            for length in self.rounds
        ]
        table = self._table(self.work.run(detection.powers, arguments, "Simulating"), replications)
        notes.append(
            f"Each experiment runs a two-sided {test} test at {alpha:g} on the means of its independent units, which"
            f" are {'pools' if self.pool > 1 else 'groups'}. Groups and units are in each condition."
        )
        if second.shape != first.shape:
            notes.append(
                Caution(
                    "Both conditions have the same number of units, but groups and rounds are counted in the first. A"
                    f" unit of the second has {counted(second.protocol.groups_per_pool, 'group')} of {second.players}."
                )
            )
        if not table["smallest"].any():
            largest = f"{detection.MOST_UNITS:,} independent units a condition"
            notes.append(f"No design of up to {largest} reaches a power of {self.target:g}.")
        what = f"a difference in {statistic}"
        return self._power(table, what, truth, replications, statistic=statistic, test=test, alpha=alpha)

    def for_slope(
        self,
        truth: RoleModels,
        fitted: RoleModels,
        settings: LikelihoodSettings,
        slopes: Slopes,
        alpha: float,
        replications: int,
    ) -> Power:
        (name, slope), *_ = slopes.by_parameter.items()
        units = self.units(3) or UNITS[2:]
        seeded = [replace(settings, seed=seed_of(self.seed, number)) for number in range(replications)]
        arguments = [
            (games, truth, fitted.label, [fitted], count * self.pool, each, slopes)
            for games in map(self.lasting, self.rounds)
            for count in units
            for each in seeded
        ]
        found = [
            table is not None and table["p_value"][table["parameter"].str.endswith(f"{name}:{COLUMN}")].iloc[0] <= alpha
            for table, _ in self.work.run(replicate_once, arguments, "Simulating and fitting")
        ]
        tables = [
            pd.DataFrame({"units": units, "power": own, "difference": slope})
            for own in np.reshape(found, (len(self.rounds), len(units), -1)).mean(-1)
        ]
        self.notes.append(
            f"Each experiment is fitted, {'pooled' if settings.heterogeneity else 'with random coefficients'}, and"
            f" tests the slope at {alpha:g}, two-sided. One that gives no error counts as a miss. difference is the"
            f" true slope, in a standard normal covariate of each {slopes.of}. Only the sizes listed are tried."
        )
        return self._power(self._table(tables, replications), f"the slope of {name}", truth, replications, alpha=alpha)

    def _power(self, table: pd.DataFrame, what: str, truth: RoleModels, replications: int, **test: object) -> Power:
        return Power(
            target=self.target,
            title=f"{self.game.name}: power to detect {what}, if people follow {truth.label}",
            table=table,
            notes=tuple(self.notes),
            settings={"seed": self.seed, **test, "target": self.target, "replications": replications},
        )

    def _table(self, tables: list[pd.DataFrame], replications: int) -> pd.DataFrame:
        """From the `units, power, difference` of each length."""
        lengths = [length or self.game.protocol.rounds for length in self.rounds]
        table = pd.concat([each.assign(rounds=n) for each, n in zip(tables, lengths, strict=True)], ignore_index=True)
        heads = {f"people[{k}]": table["units"] * g.protocol.groups_per_pool * g.players for k, g in self.games.items()}
        everyone = {"people_in_all": sum(heads.values())}
        if len({each.iloc[0] for each in heads.values()}) == 1:
            heads = {"people": next(iter(heads.values()))}
        table = table.assign(groups=table["units"] * self.pool, **heads, **everyone)
        cost = (table["groups"] * (table["rounds"] if any(self.rounds) else 1)).where(table["power"] >= self.target)
        table["smallest"] = table.index == (cost.idxmin() if cost.notna().any() else -1)
        table["mc_error"] = np.sqrt(table["power"] * (1 - table["power"]) / replications)
        return table[["groups", "rounds", "units", *heads, *everyone, "power", "mc_error", "difference", "smallest"]]

    def ranked(self, truths: list[RoleModels], fitted: list[RoleModels], settings: LikelihoodSettings) -> Separation:
        """The conditions by how well they tell two models apart."""
        by_length = {length: self.lasting(length) for length in self.rounds}
        designs = [(name, length) for name in self.games for length in self.rounds]
        arguments = [(name, by_length[length][name], truths, fitted, settings) for name, length in designs]
        evidence, rows = self.work.run(separation.evidence, arguments, "Simulating"), []
        for (name, length), found in zip(designs, evidence, strict=True):
            own = replace(self, game=self.games[name])
            overall = found.separation, found.mean.min() / found.choices, found.units_needed(self.target) * own.pool
            rows += [
                (name, length or own.game.protocol.rounds, count * own.pool, found.chance_correct(count), *overall)
                for count in own.units(1) or [FEWEST_CLUSTERS]
            ]
        columns = ["condition", "rounds", "groups", "power", "separation", "evidence", "groups_needed"]
        table = pd.DataFrame(rows, columns=columns)
        self.notes.append(
            "power is the chance that the true model has the lower BIC when both are fitted, under whichever truth is"
            " harder to recognise. evidence is the mean log-likelihood ratio of a choice, and separation an independent"
            f" unit's mean ratio over its standard deviation. groups_needed reaches a power of {self.target:g}, with at"
            f" least the {FEWEST_CLUSTERS} units that standard errors take. `recover` confirms it."
        )
        return Separation(
            target=self.target,
            title=f"{own.game.name}: how well each game tells {truths[0].label} from {truths[1].label}",
            table=table.sort_values("separation", ascending=False, kind="stable", ignore_index=True),
            notes=tuple(self.notes),
            settings={"seed": self.seed, "target": self.target},
            condition_names=named_by_values(self.games),
        )
