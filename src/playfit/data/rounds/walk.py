"""Fills in recorded rounds stage by stage, and checks their decisions, draws and stocks against the rules."""

import numpy as np

from playfit.arrays import Array, changes
from playfit.data.keys import any_in, places_by
from playfit.data.records import Records, ignoring, naming
from playfit.data.rounds.payoffs import nearest_payoffs, rounding_unit
from playfit.data.rounds.recorded import Rounds
from playfit.errors import InputError
from playfit.games import Staged
from playfit.games.chance import Chance, Stock
from playfit.games.stages import Stage


def make_room(rounds: Rounds[Staged]) -> None:
    """Give every decision, draw and stock an empty table. Aggregates take each person's draws from their own row."""
    rules, (size, group_rounds) = rounds.shapes[0], rounds.effects.shape
    personal = rules.group.personal | {draw.name for draw in rules.chance if rules.aggregates}
    for name in {each.name for each in rules.stages} | {each.name for each in rules.quantities}:
        members = (size, size) if name in rules.group.pairwise else (size if name in personal else 1,)
        rounds.known[name] = np.full((*members, group_rounds), np.nan)
    for stage in rules.stages:
        rounds.actions[stage.name] = np.full((size if stage.about_others else stage.targets, len(rounds.seat)), np.nan)
    for shape, own in enumerate(rounds.shapes):  # whoever has no choice makes their one move, with a row or without
        at, idle = rounds.group_round[rounds.shape == shape], set(own.seats) - set(own.moving_seats)
        for stage in (own.roles[role].stages[0] for role in idle):
            seats, table = own.group.seats(stage.role)[:, None], rounds.known[stage.name]
            rounds.effects[seats, at], table[np.minimum(seats, len(table) - 1), at] = 0, stage.values[0]


def walk(records: Records, rounds: Rounds[Staged], values: dict[str, Array], paid: Array) -> None:
    """Fill in the rounds from each stage's `values` [target, person-round]. What was `paid` may bear on a stock."""
    rules, walker = rounds.shapes[0], _Walker(records, rounds, values)
    for _, together in places_by(records.rows["round"] * bool(rules.stocks)):  # a stock depends on the round before
        batches = [(own, role, together[at]) for own, role, at in rounds.take(together).batches()]
        for own, _, at in batches:
            for stock in own.stocks:
                walker.begin(own, stock, at)
        for order in range(-1, len(rules.in_order)):
            for own, role, at in batches:
                for stage in (stage for stage in own.roles[role].stages if stage.order == order):
                    walker.decide(own, stage, at)
            for place in (place for place, draw in enumerate(rules.chance) if draw.after == order):
                for own, _, at in batches if rules.chance[place].name in records else ():
                    walker.draw(own, own.chance[place], at)
        for own, role, at in batches if rules.stocks else ():
            walker.end(own, role, at, paid[at])
    for draw in (draw for draw in rules.chance if draw.name in records and not rules.aggregates):
        _check_in_groups(records, rounds, draw)


class _Walker:
    """Each method takes a batch of person-rounds, by their places `at`."""

    def __init__(self, records: Records, rounds: Rounds[Staged], values: dict[str, Array]) -> None:
        self.records, self.rounds, self.values, rows = records, rounds, values, records.rows
        given = (each.name for each in rounds.shapes[0].quantities if each.name in records)
        self.columns = {name: (records.numbers(name), records.coded(name)) for name in given}
        """For each recorded draw and stock, its numbers, and which of them are labels for a missing value."""
        follows = ~changes(rows["person"], rows["match_index"]) & (np.diff(rows["round"], prepend=0) == 1)
        self.previous = np.where(follows, np.arange(len(records)) - 1, -1)
        """The same person's round before, or -1."""
        self.following: dict[str, Array] = {}
        """For each stock, the level that each person-round leaves."""

    def begin(self, rules: Staged, stock: Stock, at: Array) -> None:
        name, part, records = stock.name, self.rounds.take(at), self.records
        left = self.following.setdefault(name, np.full(len(records) + 1, np.nan))[self.previous[at]]
        level = np.where(part.value("round") == 1, stock.level(stock.start, part.view(rules.group)), left)
        if name in records:
            recorded, is_code = self.columns[name][0], self.columns[name][1][at]
            slack = rounding_unit(recorded) / 2 + 1e-6 * (1 + abs(level))
            records.take(at).refuse(
                (abs(recorded[at] - level) > slack) & ~is_code,
                f"{records.name(name)} is not the game's {name} at the start of the round",
                f"Check the game file, or ignore the column with {ignoring(name)}",
                [name],
                **{"game's": level},
            )
            level = np.where(np.isnan(level) & ~is_code, recorded[at], level)
        elif np.isnan(level).all() and (self.previous[at] < 0).all() and not np.isfinite(self.following[name]).any():
            raise InputError(
                f"the rows do not begin with round 1, so the level of {name} is unknown. Add a column for it, or name"
                f" one with {naming(name)}"
            )
        part.set(name, level)

    def end(self, rules: Staged, role: int, at: Array, recorded: Array) -> None:
        nearest, certain = nearest_payoffs(rules, part := self.rounds.take(at), role, recorded)
        view = part.view(rules.group).supposing("payoff", np.where(certain, nearest, recorded))
        for stock in rules.stocks:
            self.following[stock.name][at] = stock.level(stock.next, view)

    def draw(self, rules: Staged, draw: Chance, at: Array) -> None:
        """Take a recorded draw as the exact value that it stands for."""
        part, (recorded, is_code) = self.rounds.take(at), (each[at] for each in self.columns[draw.name])
        values, probabilities, _ = np.broadcast_arrays(*draw.in_view(part.view(rules.group, draw.formulas)), recorded)
        gaps = np.where(probabilities <= 0, np.inf, abs(values - recorded))
        exact = np.take_along_axis(values, np.nan_to_num(gaps, nan=np.inf).argmin(0)[None], 0)[0]
        wrong = abs(recorded - exact) > 1e-4 * abs(exact) + 1e-9
        if (refused := wrong & ~is_code & ~self.records.rows["outsider"][at]).any():
            problem = f"{self.records.name(draw.name)} is not a value that the game's draw {draw.name} can take"
            remedy = "Check the game file and its parameters."
            self.records.take(at).refuse(refused, problem, remedy, [draw.name], nearest=exact)
        part.set(draw.name, np.where(wrong & is_code, np.nan, np.where(np.isnan(exact + recorded), recorded, exact)))

    def decide(self, rules: Staged, stage: Stage, at: Array) -> None:
        part, values = self.rounds.take(at), self.values[stage.name][: stage.targets, at]
        view = part.view(rules.group, stage.formulas)
        faced, action = stage.asked(view), stage.place_of(values)
        faced = stage.in_turn(faced, np.where(is_spared := faced.is_made == 0, 0, action))
        last, slack = faced.first + faced.count - 1, 0.5 + 1e-9 if stage.continuous else 1e-6
        lowest, highest = np.nan_to_num(faced.first), np.where(np.isnan(last), len(stage.actions) - 1, last)
        nearest = action.round().clip(lowest, highest)
        wrong = (abs(action - nearest) > slack) & ~is_spared
        if (refused := wrong & ~self.records.rows["outsider"][at]).any():
            self._refuse(stage, at, refused, lowest, highest)
        action = np.where(
            is_spared | (np.isnan(values) & (faced.count == 1)), faced.first, np.where(wrong, np.nan, nearest)
        )
        self.rounds.actions[stage.name][: stage.targets, at] = action
        if part.realised is not None:
            action = np.where(part.realised < 0, np.nan, part.realised)[None]
        exact, action = (stage.in_effect(view, each) for each in (stage.value_of(faced, action, np), action))
        if stage.continuous:
            exact = np.where(~is_spared & ~np.isnan(values + exact), values, exact)
        part.set(stage.name, view.with_own(exact) if stage.about_others else exact[0])
        if stage is rules.roles[stage.role].stages[0]:
            made = ~np.isnan(action[0])
            part.effects[part.seat[made], part.group_round[made]] = action[0, made]

    def _refuse(self, stage: Stage, at: Array, wrong: Array, lowest: Array, highest: Array) -> None:
        first = wrong.argmax(0)[None]
        values, lowest, highest = (
            np.take_along_axis(np.broadcast_to(each, wrong.shape), first, 0)[0]
            for each in (self.values[stage.name][: stage.targets, at], lowest, highest)
        )
        ends = {name: np.array(stage.values)[end.astype(int)] for name, end in (("from", lowest), ("to", highest))}
        steps = f" If amounts between steps of {stage.step or 1:g} are allowed, set `continuous = true`."
        self.records.take(at).refuse(
            wrong.sum(0) > 0,
            f"{stage.name} is not an action that is open",
            f"Check the game file and its parameters.{steps * (not stage.continuous)} If a number means that no move"
            " was made, name it with `missing=`.",
            ["group", "role"],
            chosen=values,
            **ends,
        )


def _check_in_groups(records: Records, rounds: Rounds[Staged], draw: Chance) -> None:
    """Refuse a group's draw on which its members disagree, and a lottery with several winners or none."""
    table, name = rounds.known[draw.name], records.name(draw.name)
    if draw.per == "group":
        gaps = abs(records.numbers(draw.name) - rounds.value(draw.name)) * ~records.coded(draw.name)
        remedy = 'If each has a draw of their own, give it per = "player" in the game file.'
        wrong, problem = gaps > 1e-4 * abs(rounds.value(draw.name)) + 1e-9, "differs within a group"
    else:
        winners, told = np.nansum(table, 0)[rounds.group_round], (~np.isnan(table)).sum(0)[rounds.group_round]
        wrong = bool(draw.share) & ((winners > 1) | ((winners == 0) & (told == rounds.size)))
        problem, remedy = "does not give the group one winner", "Check the column and the groups."
    records.refuse(any_in(rounds.group_round, wrong), f"{name} {problem}", remedy, ["group", draw.name])
