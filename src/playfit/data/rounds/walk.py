"""Checks recorded decisions, draws, stocks and payoffs against the rules of a game in stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from playfit.arrays import Array
from playfit.data.records import Records
from playfit.data.rounds.payoffs import rounding_unit
from playfit.data.rounds.recorded import RecordedRounds
from playfit.errors import InputError, option
from playfit.games.chance import Chance, Stock
from playfit.games.stages import Stage


@dataclass(frozen=True, eq=False)
class Walk:
    """Fills in `rounds` from `records`, which have a row for each turn. Each method takes a batch of turns."""

    records: Records
    rounds: RecordedRounds
    values: dict[str, Array]
    """For each stage what the file has, as [target, turn]: amounts from a range, or else places among the actions."""
    outsider: Array
    previous: Array
    """The same person's turn in the round before, or -1."""
    following: dict[str, Array] = field(default_factory=dict)
    """For each stock, the level that each turn leaves."""

    def begin(self, turns: Array) -> None:
        rules, view = self.rounds.rules_of(turns)[0], self.rounds.view(turns)
        for stock in rules.stocks:
            left = self.following.setdefault(stock.name, np.full(len(self.records) + 1, np.nan))[self.previous[turns]]
            level = np.where(view.known["round"][0] == 1, stock.level(stock.start, view), left)
            self.rounds.set(stock.name, turns, self._as_recorded(stock, turns, level))

    def _as_recorded(self, stock: Stock, turns: Array, level: Array) -> Array:
        if stock.name not in self.records:
            if (
                np.isnan(level).all()
                and (self.previous[turns] < 0).all()
                and not np.isfinite(self.following[stock.name]).any()
            ):
                raise InputError(
                    f"the rows do not begin with round 1, so the level of {stock.name} is unknown. Add a column for it,"
                    f" or name one with {option('columns', {stock.name: 'COLUMN'})}"
                )
            return level
        recorded = self.records.numbers(stock.name)
        slack = rounding_unit(recorded[~np.isnan(recorded)]) / 2 + 1e-6 * (1 + abs(level))
        self.records.take(turns).refuse(
            abs(recorded[turns] - level) > slack,
            f"{self.records.name(stock.name)} is not the game's {stock.name} at the start of the round",
            f"Check the game file, or ignore the column with {option('columns', {stock.name: None})}",
            [stock.name],
            **{"game's": level},
        )
        return np.where(np.isnan(level), recorded[turns], level)

    def draw(self, place: int, turns: Array) -> None:
        """Take the recorded draw with this place among the rules', as the exact value that it stands for."""
        draw = self.rounds.rules_of(turns)[0].chance[place]
        if draw.name not in self.records:
            return
        records, view = self.records.take(turns), self.rounds.view(turns)
        recorded = records.numbers(draw.name)
        values, probabilities, _ = np.broadcast_arrays(*draw.distribution(view), recorded)
        gaps = np.where(probabilities <= 0, np.inf, abs(values - recorded))
        exact = np.take_along_axis(values, np.nan_to_num(gaps, nan=np.inf).argmin(0)[None], 0)[0]
        records.refuse(
            (abs(recorded - exact) > 1e-4 * abs(exact) + 1e-9) & ~self.outsider[turns],
            f"{records.name(draw.name)} is not a value that the game's draw {draw.name} can take there",
            "Check the game file and its parameters.",
            [draw.name],
            nearest=exact,
        )
        self.rounds.set(draw.name, turns, np.where(np.isnan(exact + recorded), recorded, exact))

    def decide(self, turn: int, turns: Array) -> None:
        rules, role = self.rounds.rules_of(turns)
        for stage in (stage for stage in rules.roles[role].stages if stage.order == turn):
            view, values = self.rounds.view(turns), self.values[stage.name][: stage.targets, turns]
            faced, action = stage.choice_set(view), _places(stage, values)
            faced = stage.in_turn(faced, np.where(faced.is_made == 0, 0, action))
            last, is_spared = faced.first + faced.count - 1, faced.is_made == 0
            slack = 0.5 + 1e-9 if stage.continuous else 1e-6
            lowest, highest = np.nan_to_num(faced.first), np.where(np.isnan(last), len(stage.actions) - 1, last)
            wrong = (abs(action - action.round().clip(lowest, highest)) > slack) & ~is_spared
            self._refuse(stage, turns, wrong, lowest, highest)
            action = np.where(wrong, np.nan, action.round().clip(lowest, highest))
            action = np.where(is_spared | (np.isnan(values) & (faced.count == 1)), faced.first, action)
            exact = stage.value_of(faced, action, np)
            exact = np.where(stage.continuous & ~is_spared & ~np.isnan(values + exact), values, exact)
            self.rounds.actions[stage.name][: stage.targets, turns] = action
            self.rounds.set(stage.name, turns, view.with_own(exact) if stage.about_others else exact[0])

    def _refuse(self, stage: Stage, turns: Array, wrong: Array, lowest: Array, highest: Array) -> None:
        at = wrong.argmax(0)[None]
        values, lowest, highest = (
            np.take_along_axis(np.broadcast_to(each, wrong.shape), at, 0)[0]
            for each in (self.values[stage.name][: stage.targets, turns], lowest, highest)
        )
        ends = {name: np.array(stage.values)[end.astype(int)] for name, end in (("from", lowest), ("to", highest))}
        steps = (
            ""
            if stage.continuous
            else f" If amounts between steps of {stage.step or 1:g} are allowed, set `continuous = true`."
        )
        self.records.take(turns).refuse(
            wrong.any(0) & ~self.outsider[turns],
            f"{stage.name} is not an action that is open",
            f"Check the game file and its parameters.{steps} If a number means that no move was made, name it with"
            " `missing=`.",
            ["group", "role"],
            chosen=values,
            **ends,
        )

    def settle(self, turns: Array, recorded: Array) -> tuple[Array, Array]:
        """The payoff nearest to the record over the draws that are unknown, and whether those make no difference."""
        (rules, role), view = self.rounds.rules_of(turns), self.rounds.view(turns)
        own = partial(_own, view.known, view.seat)
        lacking = [draw for draw in rules.draws_behind(rules.payoffs[role]) if np.isnan(own(draw)).any()]
        every, chance = rules.over_chance(role, view, lacking)
        paid, possible = every(rules.payoffs[role]) + 0 * chance + np.zeros(len(turns)), chance > 0
        for draw in lacking:
            supposed = every.supposed.get(draw.name, _own(every.known, view.seat, draw))
            possible = possible & ~(abs(supposed - own(draw)) > 1e-9)
        gaps = np.where(possible, np.nan_to_num(abs(paid - recorded)), np.inf)
        nearest = np.take_along_axis(paid, gaps.argmin(0)[None], 0)[0]
        certain = ((paid == nearest) | ~possible).all(0) & ~np.isnan(nearest)
        view = view.supposing("payoff", np.where(certain, nearest, recorded))
        for stock in rules.stocks:
            self.following[stock.name][turns] = stock.level(stock.next, view)
        return nearest, certain


def _places(stage: Stage, values: Array) -> Array:
    return values if stage.step is None else (values - stage.values[0]) / stage.step


def _own(known: Mapping[str, Array], seat: Array, draw: Chance) -> Array:
    """Each person's value of a draw, of which `known` has [member, ..., turn]."""
    table = known[draw.name]
    member = np.arange(len(table)).reshape(-1, *[1] * (table.ndim - 1))
    return np.asarray(np.where((member == seat) | (len(table) == 1), table, 0.0).sum(0))
