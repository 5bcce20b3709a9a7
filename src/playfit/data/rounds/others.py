"""The others' play as a column states it: the partner's action, the group's total, or that of the others alone."""

from dataclasses import replace

import numpy as np

from playfit.arrays import Array
from playfit.data.columns import Columns, column_called
from playfit.data.records import Records, ignoring
from playfit.data.rounds.recorded import Rounds
from playfit.errors import InputError, option
from playfit.games import Game, Rules, Staged

TOTALS = {
    "others_total": ("others_total", "other_total", "others_sum", "others_count"),
    "total": ("total",),
}
"""The meanings, and the names under which each is found. `total` is found as `group_total` too."""


def with_total(records: Records, game: Game, given: Columns) -> Records:
    """The records with one column of totals, if one is named, or is found and nothing else gives the others' play."""
    found, usable = dict(records.found), suffices(game.rules)
    named = [key for key in TOTALS if given.get(key) and key not in game.parameters]
    if named and not usable:
        raise InputError(
            f"a total does not tell what each action would have paid in {game.name}. Leave {named[0]} out of"
            " `columns=`, and name the groups with `columns={'group': 'COLUMN'}`."
        )
    if usable and not named and not {"group", "other_action"} & found.keys():
        free = [name for name in records.names if name not in found.values()]
        for key in (key for key in TOTALS if key not in given and key not in game.parameters):
            if hits := [column for name in TOTALS[key] if (column := column_called(name, free))]:
                found[key] = hits[0]
                break
    return replace(records, found=found)


def suffices(rules: Rules) -> bool:
    """Whether the total of the others' actions tells what each action would have paid."""
    return bool(rules.aggregates and rules.aggregates.total_suffices)


def stating_key(records: Records, game: Game) -> str | None:
    """The column, if any, that states the others' play."""
    return next((key for key in ("other_action", *TOTALS) if key in records and key not in game.parameters), None)


def others_moved(records: Records, key: str | None) -> Array:
    """Whether each row itself records a move by someone else: the partner's action, or a total other than 0."""
    if key == "other_action":
        return records.filled(key)
    return np.nan_to_num(records.values(key)) != 0 if key else np.zeros(len(records), bool)


def refuse_contradiction(records: Records, key: str, differs: Array) -> None:
    records.refuse(
        differs,
        f"{records.name(key)} is not what the other member{'s' * (key != 'other_action')} of the group chose",
        f"Ignore the wrong column with {ignoring('group')} or {ignoring(key)}",
        ["group", "action", key],
    )


def with_totals(records: Records, key: str, rounds: Rounds[Staged], shapes: tuple[Rules, ...]) -> Rounds[Staged]:
    """The rounds with a group-round for each row. Where its group's rows have a gap, others give the row's total.

    Totals are checked against the game's `shapes`, and against the group's rows where those are whole.
    """
    effects, values = rounds.effects[:, rounds.group_round], rounds.known["action"][:, rounds.group_round]
    is_whole, only_total = (effects >= 0).sum(0) == rounds.size, np.zeros(len(records), bool)
    wanted = np.where(records.own, records.numbers(key), np.nan) - rounds.value("action") * (key == "total")
    found, impossible = np.nansum(values, 0) - rounds.value("action"), np.zeros(len(records), bool)
    for _, role, at in rounds.kinds():
        form = shapes[rounds.shape[at[0]]].normal_form()
        if not (form.total_suffices and (listed := form.situations(role, {"total"}))):
            raise InputError(
                f"{records.name(key)} does not tell what each action would have paid in groups of {len(form.seats)}."
                f" Ignore it with {ignoring(key)}"
            )
        totals, first = np.unique(form.facing(role, listed.examples)["total"], return_index=True)
        nearest = np.searchsorted((totals[1:] + totals[:-1]) / 2, wanted[at])
        impossible[at] = abs(totals[nearest] - wanted[at]) > 1e-6 * (1 + abs(wanted[at]))
        gaps = ~(is_whole[at] | np.isnan(wanted[at]) | impossible[at])
        for place, (other, actions) in enumerate(
            zip(listed.roles, listed.examples[:, first[nearest[gaps]]], strict=True)
        ):
            seat = place + (place >= rounds.seat[at[gaps]])
            effects[seat, at[gaps]], values[seat, at[gaps]] = actions, form.roles[other].value_of(actions)
        only_total[at[gaps]] = not form.total_gives_counts
    name, other_key = records.name(key), next(each for each in TOTALS if each != key)
    records.refuse(
        impossible & ~records.coded(key),
        f"{name} is not a total that {'the whole group' if key == 'total' else 'the others'} can reach",
        f"If it {'leaves out' if key == 'total' else 'includes'} the person's own action, add"
        f" {option('columns', {other_key: name})}. If it is something else, ignore it with {ignoring(key)}",
        ["action", key],
    )
    refuse_contradiction(
        records, key, is_whole & ~records.coded(key) & (abs(found - wanted) > 1e-6 * (1 + abs(wanted)))
    )
    known = {name: table[:, rounds.group_round] for name, table in rounds.known.items()} | {"action": values}
    return replace(rounds, known=known, effects=effects, group_round=np.arange(len(records)), only_total=only_total)
