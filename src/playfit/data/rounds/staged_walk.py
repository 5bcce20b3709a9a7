"""Fills in recorded rounds from a file, stage by stage, and checks their payoffs."""

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.columns import Columns
from playfit.data.keys import any_in, changes, numbered, places_by
from playfit.data.records import Records
from playfit.data.reshape.stage_columns import columns_of, values_in
from playfit.data.rounds.payoffs import checked
from playfit.data.rounds.recorded import RecordedRounds
from playfit.data.rounds.staged_seating import target_positions
from playfit.data.rounds.walk import Walk
from playfit.games import Game


def walk_through(
    records: Records, rounds: RecordedRounds, turns: pd.DataFrame, given: Columns, game: Game
) -> tuple[Array, list[str]]:
    """Fill in and check the rounds. It gives each turn's payoff, and notes on the check."""
    rules, outsider, round = rounds.shapes[0], turns["outsider"].to_numpy(), turns["round"].to_numpy()
    follows = ~changes(turns["person"].to_numpy(), turns["match_index"].to_numpy()) & (np.diff(round, prepend=0) == 1)
    previous = np.where(follows, np.arange(len(turns)) - 1, -1)
    walk = Walk(records, rounds, _values(records, rounds, given, outsider), outsider, previous)
    recorded = np.where(outsider, np.nan, records.numbers("payoff") if "payoff" in records else np.nan)
    nearest, certain = np.empty(len(turns)), np.empty(len(turns), bool)
    for _, together in places_by(round * bool(rules.stocks)):  # a stock depends on the round before
        batches = [together[places] for places in rounds.batches(together)]
        for batch in batches:
            walk.begin(batch)
        for turn in range(-1, len(rules.in_order)):
            for batch in batches:
                walk.decide(turn, batch)
            for place in (place for place, draw in enumerate(rules.chance) if draw.after == turn):
                for batch in batches:
                    walk.draw(place, batch)
        for batch in batches:
            nearest[batch], certain[batch] = walk.settle(batch, recorded[batch])
    _check_draws(records, rounds)
    return checked(records, game.name, recorded, nearest, certain, turns["timed_out"].to_numpy())


def _check_draws(records: Records, rounds: RecordedRounds) -> None:
    """Refuse a group's draw on which its members disagree, and a lottery with several winners or none."""
    for draw in (draw for draw in rounds.shapes[0].chance if draw.name in records):
        table, name = rounds.known[draw.name], records.name(draw.name)
        if draw.per == "group":
            gaps = abs(records.numbers(draw.name) - table[0, rounds.group_round])
            remedy = 'If each has a draw of their own, give it per = "player" in the game file.'
            wrong, problem = gaps > 1e-4 * abs(table[0, rounds.group_round]) + 1e-9, "differs within a group"
        else:
            size = np.array([each.group.size for each in rounds.shapes])[rounds.shape]
            winners, told = np.nansum(table, 0)[rounds.group_round], (~np.isnan(table)).sum(0)[rounds.group_round]
            wrong = bool(draw.share) & ((winners > 1) | ((winners == 0) & (told == size)))
            problem, remedy = "does not give the group one winner", "Check the column and the groups."
        records.refuse(any_in(rounds.group_round, wrong), f"{name} {problem}", remedy, ["group", draw.name])


def _values(records: Records, rounds: RecordedRounds, given: Columns, outsider: Array) -> dict[str, Array]:
    """`Walk.values`. The partner's action, where a column has it, is taken in as well."""
    values = {name: np.full_like(each, np.nan) for name, each in rounds.actions.items()}
    for _, turns in places_by(numbered(rounds.shape, rounds.role)):
        (rules, role), own = rounds.rules_of(turns), records.take(turns)
        for stage in rules.roles[role].stages:
            found = np.array(
                [values_in(own, key, stage, ~outsider[turns]) for key in columns_of(own, rules, stage, given)]
            )
            if stage.about_others:
                own.refuse(
                    np.nan_to_num(found[own.numbers("position").astype(int) - 1, np.arange(len(turns))]) != 0,
                    f"the column of {stage.name} for the person's own position is not empty or 0",
                    "Number those columns by the target's position in the group, as in the column of positions.",
                    ["group", "position"],
                )
                position = target_positions(records, rounds, turns, stage.targets)
                found = np.where(position > 0, np.take_along_axis(found, position - 1, 0), np.nan)
            values[stage.name][: stage.targets, turns] = found
        for name in rules.group.pairwise - {stage.name for stage in rules.roles[role].stages}:
            rounds.set(name, turns, np.zeros((rules.group.size, len(turns))))
        if "other_action" in records and rules.group.size == 2:
            stage = rules.roles[rules.others_of(role)[0]].stages[0]
            other, table = values_in(own, "other_action", stage, ~outsider[turns]), rounds.known[stage.name]
            other = other if stage.step else np.append(stage.values, np.nan)[np.nan_to_num(other, nan=-1).astype(int)]
            table[np.minimum(1 - rounds.seat[turns], len(table) - 1), rounds.group_round[turns]] = other
    return values
