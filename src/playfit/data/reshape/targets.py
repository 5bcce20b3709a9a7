"""Decisions about other members, whom a file names by position or by id, as a column for each position."""

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.choices import decisions_in
from playfit.data.columns import target_column
from playfit.data.keys import id_key, numbered, repeated
from playfit.data.records import Records, ignoring
from playfit.data.reshape.patterns import Family
from playfit.data.rounds.parameters import shapes_of
from playfit.errors import InputError
from playfit.games import Game

VALUE = "(decision)"


def by_position(
    records: Records, game: Game, name: str, part: Records, row: Array, lists_some: Array, columns: Family
) -> Records:
    """The records, one a person and round, with the `target_column` of a stage for each position.

    `part` has each decision's `target` and `VALUE`, and `row` its person-round. Where a person-round `lists_some`, a
    member who is not named gets 0, and not a missing move. `columns` are the targets that have a column, if any do.
    Targets are positions or ids, whichever makes each of them another member of the person's group.
    """
    game, shapes, shape = shapes_of(records, game)
    size = np.array([len(each.seats) for each in shapes])[shape]
    stage, is_coded = next(each for each in game.rules.stages if each.name == name), part.coded(VALUE)
    value = decisions_in(part := part.emptied(VALUE, is_coded), VALUE, stage, row >= 0)
    group = np.where(records.ranks("group") < 0, -1 - np.arange(len(records)), records.ranks("group"))
    group = numbered(records.numbered("session", "match", "round"), group)
    readings, has_positions, first = {}, "position" in records, int(set(columns) == set(range(size.max())))
    if has_positions:
        position, number = records.values("position"), part.values("target") + first
        readings["positions"] = np.where((number % 1 == 0) & (number >= 1) & (number <= size[row]), number, np.nan)
    else:
        position = pd.Series(records.ranks("subject")).groupby(group).rank(method="first").to_numpy()
    ids = np.append(position, np.nan)[_members(records, part, group, row)]
    readings["ids"] = np.where(np.isnan(ids) & (np.bincount(group)[group] < size)[row], 0, ids)  # 0 has no row
    faults = {kind: np.isnan(at) | (at == position[row]) for kind, at in readings.items()}
    acts = np.nan_to_num(value) != 0
    merits = {kind: ((each & acts).sum(), each.sum()) for kind, each in faults.items()}
    kind = min(merits, key=merits.__getitem__)
    takes_positions = merits[kind][0] or game.rules.needs_positions
    if takes_positions and not has_positions and part.values("target").max() <= size.max():
        return records  # the loader asks for positions
    if columns and kind == "positions" and (lacking := set(range(1 - first, size.max() + 1 - first)) - set(columns)):
        raise InputError(
            f"the stage {name} takes a column for each position in the group, and {min(lacking)} has none."
        )
    part.refuse(
        faults[kind] & acts,
        f"a decision in {name} is about the person's own position or id, or about no member of their group,",
        f"Give each target as its position in the group, from 1, or as its id in {records.name('subject')}.",
        ["group", "position", "target", VALUE],
    )
    if len(set(merits.values())) < len(merits) and (readings["positions"] != readings["ids"])[acts].any():
        records.caution(f"Targets could be positions or ids. For ids, add {ignoring('position')}.")
    at = np.where(faults[kind], 0, readings[kind]).astype(int)
    part.refuse(repeated(row, at) & (at > 0), "a decision comes more than once", "Remove the copies.", ["target"])
    if 0 in stage.values and not (value[at > 0] == 0).any():  # a file without zeros leaves them out, or empty
        lists_some = lists_some | records.filled("action")
        value = np.where(np.isnan(value) & lists_some[row] & ~is_coded, 0, value)
    table = np.tile(np.where(lists_some, 0, np.nan), (size.max() + 1, 1))
    table[at, row] = value
    made = {target_column(name, place): table[place] for place in range(1, len(table))}
    records.detail(f"The targets of {name} are read as {kind}.")
    if lists_some.any():
        records.note(f"Where {name} has nothing for a member, the decision about them is 0.")
    if has_positions or game.rules.needs_positions:
        return records.with_columns(made)
    return records.with_columns(made | {"(position)": position}, position="(position)")


def _members(records: Records, part: Records, group: Array, row: Array) -> Array:
    """For each decision, the person-round of the group's member whose id is its target, or -1."""
    (subject, subjects), (target, targets) = records.texts("subject"), part.texts("target")
    ids = pd.factorize(np.array([*map(id_key, subjects), *map(id_key, targets)]))[0]
    keys = numbered(np.append(group, group[row]), np.append(ids[subject], ids[len(subjects) + target]))
    member = np.full(keys.max() + 1, -1)
    member[keys[: len(group)]] = np.arange(len(group))
    return np.asarray(member[keys[len(group) :]])
