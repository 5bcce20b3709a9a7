"""What a file holds for each stage of a game, and for a partner who has no row."""

import numpy as np

from playfit.arrays import Array
from playfit.data.choices import decisions_in, first_actions
from playfit.data.columns import target_column
from playfit.data.records import Records, naming
from playfit.data.rounds.recorded import Rounds
from playfit.errors import InputError, listing
from playfit.games import Staged
from playfit.games.stages import Stage


def stage_values(records: Records, rounds: Rounds[Staged]) -> dict[str, Array]:
    """For each stage, [target, person-round]: amounts from a range, or else places among the actions. NaN if empty."""
    values = {name: np.full_like(each, np.nan) for name, each in rounds.actions.items()}
    for rules, role, at in rounds.kinds():
        for stage in rules.roles[role].stages if role in rules.moving_seats else ():
            if "action_index" in records.rows:
                values[stage.name][0, at] = _as_given(stage, records.rows["action_index"][at])
                continue
            if stage.about_others:
                position = target_positions(records, rounds, at, stage.targets)
                found = np.array(
                    [records.values(target_column(stage.name, seat + 1))[at] for seat in range(rules.group.size)]
                )
                found = np.where(position > 0, np.take_along_axis(found, position - 1, 0), np.nan)
            else:
                keys = (_key_of(records, rules, stage, column) for column in stage.columns)
                found = np.array([decisions_in(records.take(at), key, stage, records.own[at]) for key in keys])
            values[stage.name][: stage.targets, at] = found
        for name in rules.group.pairwise - {stage.name for stage in rules.roles[role].stages}:
            rounds.take(at).set(name, np.zeros((rules.group.size, len(at))))
    return values


def seat_partners(records: Records, rounds: Rounds[Staged]) -> Array:
    """Give each partner the move in `other_action`, until their own row replaces it. The values given are returned."""
    in_pairs, stated = (rounds.size == 2) & records.own, np.full(len(records), np.nan)
    if not in_pairs.any() or rounds.shapes[0].group.pairwise:
        raise InputError(
            f"{records.name('other_action')} gives one other's action, but the game is not for two with one each."
            " Check the game, or ignore the column with `columns={'other_action': None}`"
        )
    partner, places = np.where(len(rounds.shapes[0].roles) > 1, 1 - rounds.role, 0), None
    if "action_index" in records.rows:
        places = first_actions(records, "other_action", rounds.shapes, partner, in_pairs)
    for rules, role, at in (kind for kind in rounds.kinds() if len(kind[0].seats) == 2):
        stage = rules.roles[rules.others_of(role)[0]].stages[0]
        given = (
            decisions_in(records.take(at), "other_action", stage, in_pairs[at])
            if places is None
            else _as_given(stage, places[at])
        )
        at, given = at[is_given := in_pairs[at] & ~np.isnan(given)], given[is_given]
        stated[at] = given if stage.step else np.array(stage.values)[given.astype(int)]
        seat, table = 1 - rounds.seat[at], rounds.known[stage.name]
        table[np.minimum(seat, len(table) - 1), rounds.group_round[at]] = stated[at]
        rounds.effects[seat, rounds.group_round[at]] = stage.place_of(given).round()
    return stated


def partners_moves(rounds: Rounds[Staged]) -> Array:
    """The value of the partner's first decision, in groups of two."""
    values = np.full(len(rounds.seat), np.nan)
    for rules, role, at in (kind for kind in rounds.kinds() if len(kind[0].seats) == 2):
        values[at] = rounds.take(at).value(rules.roles[rules.others_of(role)[0]].stages[0].name, 1 - rounds.seat[at])
    return values


def target_positions(records: Records, rounds: Rounds[Staged], at: Array, targets: int) -> Array:
    """[target, person-round]: the position of each other member, or 0 for one who has no row."""
    by_seat = np.zeros(rounds.effects.shape, int)
    by_seat[rounds.seat, rounds.group_round] = records.numbers("position")
    places = np.arange(targets)[:, None]
    return np.asarray(by_seat[places + (places >= rounds.seat[at]), rounds.group_round[at]])


def _key_of(records: Records, rules: Staged, stage: Stage, column: str) -> str:
    if stage is rules.roles[stage.role].stages[0] and not stage.plans:
        return "action"
    if column not in records:
        names = [name for name in records.names if not name.startswith("(")]  # those are made in reading
        raise InputError(
            f"found no column for the stage {column}. The columns are: {listing(names, 80)}. Name it with"
            f" {naming(stage.name)}"
        )
    return column


def _as_given(stage: Stage, places: Array) -> Array:
    """From places among the actions, with -1 for none."""
    return np.append(stage.values if stage.step else range(len(stage.actions)), np.nan)[places]
