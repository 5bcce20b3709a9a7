"""The path through a tree that each group took, from its decisions and the recorded moves of chance."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from playfit.arrays import Array
from playfit.data.choices import label_places
from playfit.data.keys import any_in, numbered
from playfit.data.records import Records, naming
from playfit.errors import listing, option
from playfit.games import Tree
from playfit.games.trees.nodes import CHANCE, DECISION


class Account(NamedTuple):
    """What the data say of one group's round: each role's actions and sets in order, and chance's outcomes by name."""

    actions: list[list[str]]
    sets: list[list[str]]
    draws: dict[str, str]


class Fault(NamedTuple):
    """Why an account fits no one path. `unfinished` is set if it only stops short."""

    problem: str
    remedy: str
    unfinished: bool = False


@dataclass(frozen=True)
class Walker:
    """Follows accounts down a tree. Actions are labels or, `by_value`, places in their set's list from 0."""

    tree: Tree
    by_value: bool
    allows_gaps: bool = False
    """Whether a decision that the account lacks may have been any."""

    def ends(self, account: Account) -> list[int] | Fault:
        """Every terminal history that fits. Every outcome of an unrecorded chance move is tried.

        Unless gaps are allowed, there must be just one.
        """
        tree, ends, faults = self.tree, [], []
        waiting = [(0, (0,) * len(tree.roles))]
        while waiting:
            node, made = waiting.pop()
            kind, role, index, _, _, depth, _ = tree.nodes[node]
            if kind == DECISION:
                found = self._decision(account, node, made[role])
                made = tuple(count + (each == role) for each, count in enumerate(made))
            elif kind == CHANCE:
                found = self._chance(account, node)
            else:
                found = self._surplus(account, node, made) or []
                ends += [] if found else [index]
            if isinstance(found, Fault):
                faults.append((depth, found))
            else:
                waiting += [(int(tree.table.children[node, branch]), made) for branch in found]
        if len(ends) > 1 and not self.allows_gaps:
            name = next((name for name, drawn in tree.draws.items() if len(set(drawn[ends])) > 1), "chance")
            remedy = f"Give its outcome in some row of each group and round, or name it with {naming(name)}"
            return Fault(f"the chance move {name} is not recorded", remedy)
        return ends or max(faults)[1]

    def _decision(self, account: Account, node: int, made: int) -> list[int] | Fault:
        _, role, index = self.tree.nodes[node][:3]
        own, actions = self.tree.roles[role], self.tree.branches(node)
        if made >= len(account.actions[role]):
            if self.allows_gaps:
                return list(range(len(actions)))
            remedy = (
                "These people never have a whole round. Check the game and the columns: if each decision has its own,"
                " name them in order, as in `columns={'action': 'first+second'}`"
            )
            return Fault(f"a decision of {own.name} is missing {self._after(node)}", remedy, unfinished=True)
        action, named = account.actions[role][made], account.sets[role][made]
        if named and label_places([named], [each.name for each in own.sets])[0] != index:
            problem = f"{self._after(node)}, {own.name} is at the information set {own.sets[index].name!r}"
            remedy = (
                "Check the actions, stages and chance moves, or ignore the column with"
                " `columns={'information_set': None}`"
            )
            return Fault(f"{problem} and not at {named!r}", remedy)
        branch = int(label_places([action], list(map(str, range(len(actions)))) if self.by_value else actions)[0])
        if branch < 0:
            remedy = f"Its actions there are: {listing(actions)}. Check the labels, and the order of the decisions."
            remedy += f" If {action} means that no move was made, add {option('missing', str(action))}"
            return Fault(f"{own.name} cannot choose {action!r} {self._after(node)}", remedy)
        return [branch]

    def _chance(self, account: Account, node: int) -> list[int] | Fault:
        move = self.tree.chance[self.tree.nodes[node].set]
        if not (outcome := account.draws.get(move.name)):
            return list(range(len(move.outcomes)))
        if (branch := int(label_places([outcome], move.outcomes)[0])) < 0:
            remedy = f"Its outcomes there are: {listing(move.outcomes)}. Use those labels."
            return Fault(f"the chance move {move.name} cannot give {outcome!r} {self._after(node)}", remedy)
        return [branch]

    def _surplus(self, account: Account, node: int, made: tuple[int, ...]) -> Fault | None:
        for role, actions, count in zip(self.tree.roles, account.actions, made, strict=True):
            if len(actions) > count:
                remedy = (
                    "Remove the copies or empty the action, and check the round and match columns. If each role has"
                    f" its own columns, name them role by role, as in {naming(role.name)}"
                )
                return Fault(f"the round ends {self._after(node)}, but {role.name} decides again", remedy)
        return None

    def _after(self, node: int) -> str:
        return f"after ({self.tree.history(node)})" if node else "at the start"


class Paths(NamedTuple):
    """Of each row. `terminal` is -1 where the round's path is not whole, and `fault` a place in `faults`, or -1.

    `set` and `slot` are the row's decision: -1 if it holds none, or if a gap in the path leaves its set open.
    """

    terminal: Array
    set: Array
    slot: Array
    fault: Array
    faults: list[Fault]


def by_value(records: Records, tree: Tree) -> bool:
    """Whether actions are given as places from 0 and not as labels."""
    given = [text for text in records.texts("action")[1] if text]
    labels = list(dict.fromkeys(label for each in tree.roles for label in each.actions))
    return all(map(str.isdecimal, given)) and bool((label_places(given, labels) < 0).all())


def follow(records: Records, walker: Walker, stage: Array) -> Paths:
    """Each row's path. `stage` counts a person's decisions in the round from 1, and is 0 in a row that holds none."""
    tree, group_round, role = walker.tree, numbered(records.rows["group_round"]), records.rows["role_index"]
    decided, group_rounds = stage > 0, group_round.max() + 1
    texts, moves = {}, np.full((2, len(tree.roles), max(stage.max(), 1), group_rounds), -1)
    for place, key in enumerate(("action", "information_set")):
        codes, texts[key] = records.texts(key) if key in records else (np.zeros_like(stage), [""])
        moves[place, role[decided], stage[decided] - 1, group_round[decided]] = codes[decided]
    drawn = {name: _outcomes(records, name, group_round) for name in tree.draws if name in records}
    kind = numbered(*moves.reshape(-1, group_rounds), *drawn.values())
    firsts = np.unique(kind, return_index=True)[1]
    terminal, fault, faults = np.full(len(firsts), -1), np.full(len(firsts), -1), list[Fault]()
    taken = _decisions_by_terminal(tree, moves.shape[2])
    made = np.full((len(firsts), *taken.shape[1:]), -1)
    for place, first in enumerate(firsts):
        actions, sets = (
            [[texts[key][code] for code in own if code >= 0] for own in part[..., first]]
            for key, part in zip(texts, moves, strict=True)
        )
        account = Account(actions, sets, {name: each[first] for name, each in drawn.items()})
        if isinstance(ends := walker.ends(account), Fault):
            fault[place] = len(faults)
            faults.append(ends)
        else:
            agreed = (taken[ends] == taken[ends[0]]).all(axis=(0, -1))
            terminal[place], made[place][agreed] = -1 if walker.allows_gaps else ends[0], taken[ends[0]][agreed]
    of_row = kind[group_round]
    sets, slots = made[of_row, role, stage].T
    return Paths(terminal[of_row], sets, slots, fault[of_row], faults)


def _decisions_by_terminal(tree: Tree, stages: int) -> Array:
    """The set and the slot of each decision, as [terminal, role, stage, 2], or -1. Stage 0 is no decision."""
    moves = tree.decisions
    taken = np.full((len(tree.terminals), len(tree.roles), max(stages, moves["stage"].max()) + 1, 2), -1)
    taken[moves["terminal"], moves["role"], moves["stage"]] = moves[["set", "slot"]]
    return taken


def _outcomes(records: Records, name: str, group_round: Array) -> Array:
    """Each group-round's outcome of a chance move, which any of its rows may give; or an empty text."""
    spelled = records.each(name, str.casefold)
    last, given = np.full(group_round.max() + 1, -1), np.flatnonzero(filled := spelled != "")
    last[group_round[given]] = given
    clash = any_in(group_round, filled & (spelled != spelled[last[group_round]]))
    remedy = "Give a chance move's one outcome in any or all of the group's rows."
    records.refuse_groups(clash, f"{records.name(name)} differs within a group", remedy, ["group", name])
    return np.append(records.each(name), "")[last]
