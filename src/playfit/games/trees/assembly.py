"""Put a tree together from its nodes in preorder, checking its limits and finding what each role recalls."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from playfit import limits
from playfit.errors import InputError, listing
from playfit.games.roles import Cell, InformationSet, TreeRole
from playfit.games.trees.nodes import CHANCE, DECISION, TERMINAL, Amount, ChanceMove, Node, Statistic
from playfit.games.trees.tree import Tree

COLUMNS = (
    *("session", "subject", "match", "round", "group", "role", "condition", "information_set", "stage"),
    *("action", "other_action", "payoff", "timed_out"),
)
"""Of a file of choices, so no chance move takes one as its name."""

_SMALLER = "Use a smaller tree."


@dataclass(frozen=True)
class Decision:
    """An information set as it is declared. `slots` pairs each slot of the cell with the action that fills it."""

    role: int
    name: str
    actions: tuple[str, ...]
    cell: str
    slots: tuple[tuple[str, str], ...]
    stage: int | None = None


@dataclass(frozen=True)
class _Place:
    """Where a node is to go, with each role's moves on the way there and the names of chance moves in use."""

    parent: int
    branch: int
    depth: int
    moves: Mapping[int, tuple[tuple[int, int], ...]]
    names: frozenset[str]


@dataclass
class _Role:
    name: str
    declared: dict[str, tuple[int, Decision]] = field(default_factory=dict)
    sets: list[InformationSet] = field(default_factory=list)
    cells: dict[str, tuple[int, tuple[str, ...]]] = field(default_factory=dict)
    forgets: str | None = None

    def visit(self, decision: Decision, moves: tuple[tuple[int, int], ...]) -> int:
        """The number of the set, which is added if it is new."""
        parent = moves[-1] if moves else None
        index, first = self.declared.setdefault(decision.name, (len(self.sets), decision))
        if index == len(self.sets):
            stage = len(moves) if decision.stage is None else decision.stage
            self.sets.append(InformationSet(decision.name, decision.actions, *self._cell(decision), stage, parent))
        elif decision is not first and decision != first:
            raise InputError(
                f"{self.name}'s information set {decision.name!r} has different actions, cells, slots or stages at"
                " two of its nodes. Make them agree, or let the role know which node it is at."
            )
        if parent != self.sets[index].parent and self.forgets is None:
            self.forgets = decision.name
        return index

    def _cell(self, decision: Decision) -> tuple[int, tuple[int, ...]]:
        labels = tuple(slot for slot, _ in decision.slots)
        index, slots = self.cells.setdefault(decision.cell, (len(self.cells), labels))
        if set(slots) != set(labels):
            raise InputError(
                f"{self.name}'s cell {decision.cell!r} has the slots {listing(slots)}, but the information set"
                f" {decision.name!r} fills {listing(labels)}. Give the sets of a cell the same slots."
            )
        places = {slot: place for place, slot in enumerate(slots)}
        filled = {action: places[slot] for slot, action in decision.slots}
        return index, tuple(filled[action] for action in decision.actions)

    def finished(self) -> TreeRole:
        cells = (Cell(name, slots, (1 / len(slots),) * len(slots)) for name, (_, slots) in self.cells.items())
        return TreeRole(self.name, tuple(self.sets), tuple(cells), self.forgets)


class Assembly:
    """Takes nodes until the tree `is_complete`. No chance move is given a name among `taken`."""

    def __init__(self, roles: Sequence[str], taken: Collection[str] = ()) -> None:
        limits.within(len(roles), limits.TREE_PLAYERS, "players in a tree", _SMALLER)
        self._roles = [_Role(name) for name in roles]
        self._chance: dict[ChanceMove, int] = {}
        self._names: set[str] = set()
        self._nodes: list[Node] = []
        self._terminals, self._widest = 0, 1
        self._open = [_Place(-1, -1, 0, {}, frozenset([*COLUMNS, *taken]))]

    @property
    def is_complete(self) -> bool:
        return not self._open

    def add(self, move: Decision | ChanceMove | None, payoffs: tuple[Amount, ...] = ()) -> None:
        """The next node, which pays each role `payoffs`. With no move it is terminal."""
        place = self._open.pop()
        names = place.names
        labels: tuple[str, ...] = ()
        if isinstance(move, Decision):
            own = place.moves.get(move.role, ())
            kind, role, index, labels = DECISION, move.role, self._roles[move.role].visit(move, own), move.actions
        elif move:
            move = ChanceMove(unused(move.name, names), move.outcomes, move.probabilities)
            kind, role, index, labels = CHANCE, -1, self._chance.setdefault(move, len(self._chance)), move.outcomes
            names |= {move.name}
            self._names.add(move.name)
        else:
            kind, role, index = TERMINAL, -1, self._terminals
            self._terminals += 1
        self._check(place.depth, len(labels))
        for branch in reversed(range(len(labels))):
            moves = {**place.moves, role: (*own, (index, branch))} if kind == DECISION else place.moves
            self._open.append(_Place(len(self._nodes), branch, place.depth + 1, moves, names))
        self._nodes.append(Node(kind, role, index, place.parent, place.branch, place.depth, payoffs * any(payoffs)))

    def _check(self, depth: int, branches: int) -> None:
        self._widest = max(self._widest, branches)
        nodes = len(self._nodes) + 1 + len(self._open) + branches
        limits.within(depth, limits.TREE_DEPTH, "moves in the depth of a tree", _SMALLER)
        limits.within(branches, limits.ACTIONS, "branches at a node", "Use a coarser grid.")
        limits.within(nodes, limits.TREE_NODES, "nodes in a tree", _SMALLER)
        limits.within(nodes * self._widest, limits.TREE_TABLE, "nodes x most branches", _SMALLER)
        sets = sum(len(role.sets) for role in self._roles) + len(self._names)
        limits.within(self._terminals * sets, limits.TREE_TABLE, "terminal histories x information sets", _SMALLER)

    def tree(self, statistics: tuple[Statistic, ...] = ()) -> Tree:
        if not any(role.sets for role in self._roles):
            raise InputError("nobody has a move in this tree. Add a decision.")
        roles = tuple(role.finished() for role in self._roles)
        return Tree(roles, tuple(self._chance), tuple(self._nodes), statistics)


def unused(name: str, taken: Collection[str]) -> str:
    """The name, or the first of name_2, name_3 and so on that is free."""
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    return free
