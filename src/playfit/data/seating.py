"""What the rest of each row's group did, in a game in which everyone moves at once."""

from dataclasses import dataclass, replace

import numpy as np

from playfit.arrays import Array
from playfit.data.choices import action_indexes
from playfit.data.keys import changes, numbered, run_starts
from playfit.data.records import Records
from playfit.errors import InputError, listing
from playfit.games.simultaneous import Others, Simultaneous


@dataclass(frozen=True, eq=False)
class Seating:
    """`actions[seat, meeting]` is every group's play in every round. Each row has its `meeting` and its `seat`."""

    actions: Array
    meeting: Array
    seat: Array

    def take(self, rows: Array) -> "Seating":
        return replace(self, meeting=self.meeting[rows], seat=self.seat[rows])

    def _by_role(self, rules: Simultaneous) -> list[Array]:
        return np.split(self.actions, np.cumsum([role.count for role in rules.roles])[:-1])

    def facing(self, rules: Simultaneous, role: int) -> Others:
        """What payoffs depend on in the others' actions, for rows that are all of `role`."""
        summary = rules.summarise(self._by_role(rules))[role]
        return {name: value[self.seat - rules.first_seat(role), self.meeting] for name, value in summary.items()}

    def counts(self, rules: Simultaneous, role: int) -> tuple[Array, ...]:
        """For each role, how many of its other members chose each action, as [action, row], for rows of `role`."""
        meetings = self.actions.shape[1]
        counts = []
        for each, chosen in zip(rules.roles, self._by_role(rules), strict=True):
            cells = np.bincount((chosen * meetings + np.arange(meetings)).ravel(), None, len(each.actions) * meetings)
            counts.append(cells.reshape(-1, meetings)[:, self.meeting].astype(float))
        counts[role][self.actions[self.seat, self.meeting], np.arange(len(self.seat))] -= 1
        return tuple(counts)

    def other_action(self) -> Array:
        """The action of each row's partner, in a game of two."""
        return self.actions[1 - self.seat, self.meeting]


def seat(records: Records, rules: Simultaneous, role: Array, action: Array, meeting: Array | None) -> Seating | None:
    """Seat each row from `other_action` or from its group. Without either, the others' actions are unknown."""
    each = np.arange(len(records))
    if "other_action" in records and len(rules.seats) != 2:
        raise InputError(
            f"{records.name('other_action')} gives one other's action, but the game is not for two. Check the game, or"
            " ignore the column with --columns other_action="
        )
    if len(rules.seats) == 1:
        return Seating(action[None], each, np.zeros_like(each))
    if "other_action" in records:
        other = action_indexes(records, "other_action", rules.roles, np.array(rules.seats)[1 - role])
        if meeting is not None:
            _check_pairs(records, rules, role, action, other, numbered(meeting))
        return Seating(np.where(role == 0, [action, other], [other, action]), each, role)
    return None if meeting is None else _from_groups(records, rules, role, action, numbered(meeting))


def _from_groups(records: Records, rules: Simultaneous, role: Array, action: Array, meeting: Array) -> Seating:
    order = np.argsort(meeting * len(rules.roles) + role, kind="stable")
    whole = np.ones(meeting.max() + 1, dtype=bool)
    for index, each in enumerate(rules.roles):
        whole &= np.bincount(meeting, role == index) == each.count
    _refuse_groups(records, rules, ~whole[meeting], meeting)
    seats = np.empty_like(order)
    seats[order] = np.arange(len(order)) - run_starts(changes(meeting[order]))
    return Seating(action[order].reshape(-1, len(rules.seats)).T, meeting, seats)


def _check_pairs(
    records: Records, rules: Simultaneous, role: Array, action: Array, other: Array, meeting: Array
) -> None:
    """Where the data hold both of a pair, each one's `other_action` must be what the other did."""
    paired = np.bincount(meeting)[meeting] > 1
    if paired.any():
        pairs = records.take(paired)
        partner = _from_groups(pairs, rules, role[paired], action[paired], numbered(meeting[paired])).other_action()
        pairs.refuse(
            partner != other[paired],
            f"{records.name('other_action')} is not what the other member of the group chose",
            "Ignore the wrong column with --columns group= or --columns other_action=",
            ["group", "action", "other_action"],
        )


def _refuse_groups(records: Records, rules: Simultaneous, faulty: Array, meeting: Array) -> None:
    if not faulty.any():
        return
    size = np.bincount(meeting)[meeting]
    if size[faulty].max() > len(rules.seats):
        remedy = (
            "If group numbers start again in each lab session, add --columns session=COLUMN. If this column is not who"
            " played with whom, name the one that is with --columns group=COLUMN, or none with --columns group="
        )
    elif "role" not in records and len(rules.roles) > 1:
        remedy = "Name the column of roles with --columns role=COLUMN, or add other_action if the data hold one role."
    else:
        remedy = "Restore the missing rows or roles, or remove the rest of those groups' rows."
    order = np.argsort(meeting, kind="stable")
    wanted = listing(f"{role.count} {role.name}" for role in rules.roles)
    problem = f"the group is incomplete or is not the game's ({wanted})"
    records.take(order).refuse(faulty[order], problem, remedy, ["group", "role"], members=size[order])
