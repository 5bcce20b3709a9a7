"""What the rest of each row's group did, in a game in which everyone moves at once."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.choices import action_indexes
from playfit.data.keys import any_in, changes, numbered, run_starts
from playfit.data.records import Records
from playfit.data.rounds.totals import groups_with_total, total_key
from playfit.errors import InputError, listing, option
from playfit.games import Game
from playfit.games.normal_form.form import Others, Simultaneous
from playfit.games.staged.simultaneous import SimultaneousOutcome


@dataclass(frozen=True, eq=False)
class Seating:
    """`actions[seat, group_round]` is every group's play as it took effect. A row has its `group_round` and `seat`.

    A move that was not made, or is not in the data, is -1. What `facing` and `outcome` give means nothing there.
    """

    actions: Array
    group_round: Array
    seat: Array
    totals_only: bool = False
    """Whether the others' actions merely stand for their total, which is all that the data hold."""

    @property
    def incomplete(self) -> Array:
        """Whether some move of each row's group is unknown."""
        return cast(Array, (self.actions < 0).any(0))[self.group_round]

    def take(self, rows: Array) -> "Seating":
        return replace(self, group_round=self.group_round[rows], seat=self.seat[rows])

    def facing(self, rules: Simultaneous, role: int) -> Others:
        """What payoffs depend on in the others' actions, for rows that are all of `role`."""
        summary = rules.summarise(rules.by_role(np.maximum(self.actions, 0)))[role]
        return {name: value[self.seat - rules.first_seat(role), self.group_round] for name, value in summary.items()}

    def outcome(self, rules: Simultaneous, role: int, intended: Array | None, **given: Any) -> SimultaneousOutcome:
        """These rows' rounds, which are all of `role`. `given` are their `scope`, `draws`, `others` and `payoff`.

        `intended` are the rows' own choices, if noise may have changed them.
        """
        group_rounds, group_round = np.unique(self.group_round, return_inverse=True)
        played, group = (
            self.actions[self.seat, self.group_round],
            rules.by_role(np.maximum(self.actions[:, group_rounds], 0)),
        )
        if intended is not None:
            given["realised"], played = played, intended
        given |= {"played": played, "moves": rules.roles[role].marks(played)[None]}
        return SimultaneousOutcome(
            rules=rules, role=role, group=group, seat=self.seat, group_round=group_round, **given
        )

    def other_action(self) -> Array:
        """The action of each row's partner, in a game of two."""
        return cast(Array, self.actions[1 - self.seat, self.group_round])


def seat(records: Records, game: Game, rules: Simultaneous, rows: pd.DataFrame) -> Seating | None:
    """Seat each row from `other_action`, a total or its group. Without any, the others' actions are unknown."""
    role, action, own = rows["role_index"].to_numpy(), rows["realised_index"].to_numpy(), ~rows["outsider"].to_numpy()
    each = np.arange(len(records))
    if "other_action" in records and len(rules.seats) != 2:
        raise InputError(
            f"{records.name('other_action')} gives one other's action, but the game is not for two. Check the game, or"
            " ignore the column with `columns={'other_action': None}`"
        )
    if len(rules.seats) == 1:
        return Seating(action[None], each, np.zeros_like(each))
    key = "other_action" if "other_action" in records else total_key(records, game)
    groups = (
        _from_groups(records, rules, role, action, rows["group_round"].to_numpy(), key)
        if "group_round" in rows
        else None
    )
    if key is None:
        return groups
    if key == "other_action":
        other = action_indexes(records, key, rules.roles, np.array(rules.seats)[1 - role], own)
        actions = np.where(role == 0, [action, other], [other, action])
    else:
        actions = np.full((len(rules.seats), len(records)), -1)
        actions[:, own] = groups_with_total(records.take(own), key, rules, role[own], action[own])
    seats = np.array([rules.first_seat(index) for index in range(len(rules.roles))])[role]
    stated = Seating(actions, each, seats, totals_only=key != "other_action" and not rules.total_gives_counts)
    return stated if groups is None else _reconciled(records, rules, key, stated, groups, own)


def _from_groups(
    records: Records, rules: Simultaneous, role: Array, action: Array, group_round: Array, beside: str | None
) -> Seating:
    """`beside` is the column, if any, that also gives the others' play."""
    group_round = numbered(group_round)
    order = np.argsort(group_round * len(rules.roles) + role, kind="stable")
    place = np.empty_like(order)
    place[order] = np.arange(len(order)) - run_starts(changes(group_round[order], role[order]))
    counts = np.array([each.count for each in rules.roles])
    if (crowded := any_in(group_round, place >= counts[role])).any():
        if np.bincount(group_round).max() > len(rules.seats):
            remedy = (
                "If group numbers start again in each lab session, add `columns={'session': 'COLUMN'}`. If this column"
                " is not who played with whom, name the one that is with `columns={'group': 'COLUMN'}`, or none with"
                " `columns={'group': None}`"
            )
        elif "role" not in records:
            remedy = "Name the column of roles with `columns={'role': 'COLUMN'}`."
            remedy += " If the data hold one role, ignore the groups with `columns={'group': None}`" * bool(beside)
        else:
            remedy = "Correct their roles or groups, or remove those rows."
        refuse_groups(records, rules, crowded, group_round, remedy)
    seats = (np.cumsum(counts) - counts)[role] + place
    actions = np.full((len(rules.seats), group_round.max() + 1), -1)
    actions[seats, group_round] = action
    return Seating(actions, group_round, seats)


def _reconciled(
    records: Records, rules: Simultaneous, key: str, stated: Seating, groups: Seating, own: Array
) -> Seating:
    """What a column `stated` of the others, checked against the `groups`' own rows, which also fill its empty cells."""
    actions = groups.actions[:, groups.group_round]
    actions[groups.seat, stated.group_round] = actions[
        stated.seat, stated.group_round
    ]  # each row to the seat that it states
    actions[stated.seat, stated.group_round] = groups.actions[groups.seat, groups.group_round]
    if key == "other_action":
        differs = (actions != stated.actions).any(0)
    else:
        values = [np.array(rules.roles[role].values) for role in rules.seats]
        found, total = (sum(map(np.take, values, each)) for each in (actions, stated.actions))
        differs = ~np.isclose(found, total)
    records.refuse(
        differs & own & ~stated.incomplete & ~groups.incomplete,
        f"{records.name(key)} is not what the other member{'s' * (len(rules.seats) > 2)} of the group chose",
        f"Ignore the wrong column with {option('columns', {'group': None})} or {option('columns', {key: None})}",
        ["group", "action", key],
    )
    totals_only = stated.totals_only and bool((groups.incomplete & ~stated.incomplete).any())
    return Seating(np.where(groups.incomplete, stated.actions, actions), stated.group_round, stated.seat, totals_only)


def refuse_groups(records: Records, rules: Simultaneous, faulty: Array, group_round: Array, remedy: str) -> None:
    """Stop if any row is `faulty`, showing each group's round together."""
    order = np.argsort(group_round, kind="stable")
    problem = f"the group is not the game's ({listing(f'{role.count} {role.name}' for role in rules.roles)})"
    members = np.bincount(group_round)[group_round[order]]
    records.take(order).refuse(faulty[order], problem, remedy, ["group", "role"], members=members)
