"""Who sat where, in a game in stages."""

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data import missing
from playfit.data.keys import any_in, changes, numbered, run_starts
from playfit.data.records import Records
from playfit.data.rounds.recorded import RecordedRounds
from playfit.errors import InputError, listing
from playfit.games.staged.rules import Staged

_SIZES = (
    " If groups differ in size, make `count` a parameter in the game file, and give the data a column of that name."
)


def seats(records: Records, shapes: tuple[Staged, ...], rows: pd.DataFrame) -> tuple[Array, list[str]]:
    """Each row's seat in its `group_round`, and notes. `rows` also have their `shape`, `role_index` and `person`."""
    group_round, role, person, shape = (
        rows[name].to_numpy() for name in ("group_round", "role_index", "person", "shape")
    )
    counts = np.array([each.group.counts for each in shapes])[shape]
    size, first = counts.sum(1), (counts.cumsum(1) - counts)[np.arange(len(role)), role]
    count = counts[np.arange(len(role)), role]
    together = np.argsort(group_round, kind="stable")

    def refuse(faulty: Array, problem: str, remedy: str) -> None:
        faulty, members = any_in(group_round, faulty)[together], np.bincount(group_round)[group_round][together]
        records.take(together).refuse(faulty, problem, remedy, ["group", "role", "position"], members=members)

    layout = pd.factorize(pd.Series([(each.group.counts, each.group.edges) for each in shapes]))[0][shape]
    differs = pd.Series(layout).groupby(group_round).transform("nunique").to_numpy() > 1
    refuse(differs, "the members of a group disagree on its size or network", "Correct those parameters' columns.")
    twice = np.bincount(pair := numbered(group_round, person))[pair] > 1
    refuse(twice, "a person is in one group twice", "Remove the copies, or give each meeting a group of its own.")
    position = records.numbers("position") if "position" in records else None
    if position is not None:
        is_taken = np.bincount(place := numbered(group_round, np.nan_to_num(position)))[place] > 1
        wrong = is_taken | ~np.isin(position, np.arange(size.max()) + 1) | (position > size)
        remedy = "Number each group's members from 1, or name the right column with `columns={'position': 'COLUMN'}`."
        refuse(wrong, f"{records.name('position')} does not give each member a place of their own", remedy)
    elif shapes[0].group.pairwise:
        raise InputError(
            "decisions about each other member are read by position, so add a column with each person's place in the"
            " group, from 1, or name it with `columns={'position': 'COLUMN'}`."
        )
    order = np.lexsort((person if position is None else position, role, group_round))
    place = np.empty_like(order)
    place[order] = np.arange(len(order)) - run_starts(changes(group_round[order], role[order]))
    group = (
        listing(f"{each.count} {each.name}" for each in shapes[0].roles) if len(shapes) == 1 else "by its parameters"
    )
    remedy = "If group numbers start again in each lab session, add `columns={'session': 'COLUMN'}`. Check the roles."
    refuse(place >= count, f"the group is not the game's ({group})", remedy + _SIZES)
    if "group" in records and "other_action" not in records:
        whole = np.bincount(group_round)[group_round] == size
        for each in np.unique(size):
            never = missing.never_whole(person, whole, ~rows["outsider"].to_numpy() & (size == each), each)
            refuse(never, f"the group is not the game's ({group})", "These people are never in a whole group." + _SIZES)
    if not shapes[0].needs_positions:
        return first + place, []
    if position is None:
        return first + place, [
            "There is no column of positions, so a group's members are placed in order of their ids. If that is not"
            " how they sat, add `columns={'position': 'COLUMN'}`."
        ]
    outside = (position <= first) | (position > first + count)
    refuse(outside, "a position is not one of its role's", "Number the positions role by role, in the game's order.")
    return position.astype(int) - 1, []


def target_positions(records: Records, rounds: RecordedRounds, turns: Array, targets: int) -> Array:
    """[target, turn]: the position of each other member, or 0 for one who has no row."""
    by_seat = np.zeros((rounds.seat.max() + targets + 1, rounds.group_round.max() + 1), int)
    by_seat[rounds.seat, rounds.group_round] = records.numbers("position")
    places = np.arange(targets)[:, None]
    return np.asarray(by_seat[places + (places >= rounds.seat[turns]), rounds.group_round[turns]])
