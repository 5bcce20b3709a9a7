"""The others' play from a column with the group's total, or with that of the others alone."""

from dataclasses import replace

import numpy as np

from playfit.arrays import Array
from playfit.data.columns import Columns, column_called
from playfit.data.keys import places_by
from playfit.data.records import Records
from playfit.errors import InputError, option
from playfit.games import Game, Simultaneous
from playfit.games.normal_form.situations import situations

TOTALS = {
    "others_total": ("others_total", "other_total", "others_sum", "others_count"),
    "total": ("total",),
}
"""The meanings, and the names under which each is found. `total` is found as `group_total` too."""


def with_total(records: Records, game: Game, given: Columns) -> Records:
    """The records with one column of totals, if one is named, or is found and nothing else gives the others' play."""
    found, usable = dict(records.found), game.rules.total_suffices
    named = [key for key in TOTALS if given.get(key) and key not in game.parameters]
    if named and not usable:
        raise InputError(
            f"a total does not tell what each action would have paid in {game.name}. Leave {named[0]} out of"
            " `columns=`, and name the groups with `columns={'group': 'COLUMN'}`."
        )
    if usable and not named and not {"group", "other_action"} & found.keys():
        free = [name for name in records.sheet.frame.columns if name not in found.values()]
        for key in (key for key in TOTALS if key not in given and key not in game.parameters):
            if hits := [column for name in TOTALS[key] if (column := column_called(name, free))]:
                found[key] = hits[0]
                break
    return replace(records, found=found)


def total_key(records: Records, game: Game) -> str | None:
    return next((key for key in TOTALS if key in records and key not in game.parameters), None)


def groups_with_total(records: Records, key: str, rules: Simultaneous, role: Array, action: Array) -> Array:
    """For each row, actions [seat, row] that give its total, with its own in its role's first seat.

    The others' are -1 where the total is empty, or the row's own `action` is unknown.
    """
    recorded, groups = records.numbers(key), np.empty((len(rules.seats), len(records)), np.int64)
    impossible = np.zeros(len(records), bool)
    for index, own in places_by(role):
        listed = situations(rules, index, frozenset({"total"}))
        assert listed is not None
        totals, first = np.unique(rules.facing(index, listed.examples)["total"], return_index=True)
        wanted = recorded[own] - (rules.roles[index].value_of(action[own]) if key == "total" else 0)
        wanted[action[own] < 0] = np.nan
        nearest = np.searchsorted((totals[1:] + totals[:-1]) / 2, wanted)
        impossible[own] = abs(totals[nearest] - wanted) > 1e-6 * (1 + abs(wanted))
        others = np.where(np.isnan(wanted), -1, listed.examples[:, first[nearest]])
        groups[:, own] = np.insert(others, rules.first_seat(index), action[own], axis=0)
    name, other = records.name(key), next(each for each in TOTALS if each != key)
    records.refuse(
        impossible,
        f"{name} is not a total that {'the whole group' if key == 'total' else 'the others'} can reach",
        f"If it {'leaves out' if key == 'total' else 'includes'} the person's own action, add"
        f" {option('columns', {other: name})}. If it is something else, ignore it with"
        f" {option('columns', {key: None})}",
        ["action", key],
    )
    return groups
