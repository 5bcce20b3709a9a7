"""Who sat where in each group."""

import numpy as np
import pandas as pd

from playfit.arrays import Array, changes, run_starts
from playfit.data import missing
from playfit.data.keys import any_in, over, repeated
from playfit.data.records import Records
from playfit.errors import InputError, listing
from playfit.games import Rules

_OTHER_COLUMN = (
    " If groups differ in size, make `count` a parameter in the game file, and give the data a column of that name. If"
    " this column is not who played with whom, name the one that is with `columns={'group': 'COLUMN'}`, or none with"
    " `columns={'group': None}`"
)


def seats(records: Records, shapes: tuple[Rules, ...], stated: bool) -> Array:
    """Each person-round's seat in its group. `stated` says that a column also gives the others' play."""
    group_round, role, person, shape = (records.rows[key] for key in ("group_round", "role_index", "person", "shape"))
    counts, rules = np.array([[each.count for each in rules.roles] for rules in shapes]), shapes[0]
    size, first, count = counts.sum(1)[shape], (counts.cumsum(1) - counts)[shape, role], counts[shape, role]
    group = listing(f"{each.count} {each.name}" for each in rules.roles) if len(shapes) == 1 else "by its parameters"
    not_the_games, members = f"the group is not the game's ({group})", np.bincount(group_round)[group_round]

    def refuse(faulty: Array, problem: str, remedy: str) -> None:
        shown = ["group", "role", "position"]
        records.refuse_groups(any_in(group_round, faulty), problem, remedy, shown, members=members)

    if len(shapes) > 1:
        layout = pd.factorize(pd.Series([(each.seats, each.edges) for each in shapes]))[0][shape]
        differs = layout != over(group_round, layout, "first")
        refuse(differs, "the members of a group disagree on its size or network", "Correct those parameters' columns.")
    if len(rules.roles) > 1:
        remedy = "Remove the copies, or give each group of a round a number of its own."
        refuse(repeated(group_round, person), "a person is in one group twice", remedy)
    position = records.numbers("position") if "position" in records and "position" in rules.file_columns else None
    if position is not None:
        wrong = repeated(group_round, position) | ~np.isin(position, np.arange(size.max()) + 1) | (position > size)
        remedy = "Number each group's members from 1, or name the right column with `columns={'position': 'COLUMN'}`."
        refuse(wrong, f"{records.name('position')} does not give each member a place of their own", remedy)
    elif any(stage.about_others for stage in rules.stages):
        raise InputError(
            "decisions about each other member are read by position, so add a column with each person's place in the"
            " group, from 1, or name it with `columns={'position': 'COLUMN'}`."
        )
    order = np.lexsort((person if position is None else position, group_round * len(rules.roles) + role))
    place = np.empty_like(order)
    place[order] = np.arange(len(order)) - run_starts(changes(group_round[order], role[order]))
    if (members > size).any():
        remedy = (
            "If group numbers start again in each lab session, add `columns={'session': 'COLUMN'}`." + _OTHER_COLUMN
        )
    elif "role" not in records:
        remedy = "Name the column of roles with `columns={'role': 'COLUMN'}`."
        remedy += " If the data hold one role, ignore the groups with `columns={'group': None}`" * stated
    else:
        remedy = "Correct their roles or groups, or remove those rows."
    refuse(place >= count, not_the_games, remedy)
    remedy = (
        "These people are never in a whole group. If they played a game for fewer, leave them out with `where=` or"
        " change the game. If their partners never moved, give each a row with an empty action."
    )
    for each in np.unique(size) if "group" in records and rules.stages and not stated else ():
        never = missing.never_whole(person, ~records.rows["short"], records.own & (size == each), each)
        refuse(never, not_the_games, remedy + _OTHER_COLUMN)
    if rules.needs_positions and position is None:
        records.caution(
            "There is no column of positions, so a group's members are placed in order of their ids. If that is not"
            " how they sat, add `columns={'position': 'COLUMN'}`."
        )
    if not rules.needs_positions or position is None:
        return np.asarray(first + place)
    outside = (position <= first) | (position > first + count)
    refuse(outside, "a position is not one of its role's", "Number the positions role by role, in the game's order.")
    return np.asarray(position - 1, int)
