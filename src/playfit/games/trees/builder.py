"""Build a game tree from a plain function that plays one round.

The function is run once for each way the round can go, and is told each time what was drawn and chosen.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from numbers import Real
from typing import Any, TypeVar

from playfit.errors import InputError, listing, located, unknown
from playfit.games.formulas.formula import Formula
from playfit.games.formulas.vocabulary import Vocabulary
from playfit.games.game import DEFAULT_PROTOCOL, Game
from playfit.games.schema import NumberOrText
from playfit.games.trees.assembly import COLUMNS, Assembly, Decision
from playfit.games.trees.nodes import Amount, ChanceMove, Statistic
from playfit.games.trees.tree import Tree
from playfit.settings_files import Table, validated

T = TypeVar("T")


class _Header(Table):
    roles: list[str]
    parameters: dict[str, NumberOrText]


class Play:
    """One round, as the function given to `build_tree` sees it. Actions and outcomes are labelled by their `str`."""

    def __init__(self, roles: Sequence[str], words: Vocabulary) -> None:
        self._roles, self._formula = list(roles), cache(words.parse)
        self._assembly = Assembly(roles, words.parameters)
        self._path: list[tuple[Decision | ChanceMove, int]] = []
        self._step = self._terminal = 0
        self._due: dict[int, list[Amount]] = {}
        self._recorded: dict[tuple[str, int], dict[int, float]] = {}

    def chance(self, name: str, outcomes: Mapping[T, float | str] | Iterable[T]) -> T:
        """Draw one of some equally likely outcomes, or from a mapping of outcomes to probabilities or formulas."""
        options = list(outcomes)
        with located(f"the chance move {name!r}"):
            chances = outcomes.values() if isinstance(outcomes, Mapping) else [1 / len(options) for _ in options]
            move = ChanceMove(_name(name), _labels(options, "outcomes"), tuple(map(self._amount, chances)))
        return options[self._branch(move)]

    def choose(
        self,
        role: str,
        actions: Iterable[T],
        *,
        knows: object = (),
        cell: object = None,
        slots: Mapping[str, T] | None = None,
        stage: int | None = None,
    ) -> T:
        """The action of someone who `knows` these things alone: a value or a tuple, which names the information set.

        Sets with the same `cell` are learned as one. `slots` names each slot of the cell and the action that fills
        it here. `stage` counts from 0, and by default is the number of the role's earlier moves.
        """
        options, name, index = list(actions), _name(knows), self._role(role)
        with located(f"{role}'s information set {name!r}"):
            labels = _labels(options, "actions")
            filled = labels if slots is None else tuple(str(action).strip() for action in slots.values())
            if sorted(filled) != sorted(labels):
                raise InputError(f"`slots` holds {listing(filled)}. Put each of {listing(labels)} in one slot.")
            if stage is not None and (not isinstance(stage, int) or stage < 0):
                raise InputError(f"`stage` is {stage!r}. Give a whole number from 0.")
            pairs = tuple(zip(labels if slots is None else _labels(slots, "slots"), filled, strict=True))
        return options[self._branch(Decision(index, name, labels, name if cell is None else _name(cell), pairs, stage))]

    def together(self, actions: Mapping[str, Iterable[T]], *, knows: object = ()) -> tuple[T, ...]:
        """A simultaneous stage: the action of each role named, when all know the same."""
        return tuple(self.choose(role, options, knows=knows) for role, options in actions.items())

    def pay(self, role: str, amount: float | str) -> None:
        """Add a number, or a formula of the parameters, to the role's payoff for the round."""
        index = self._role(role)
        with located(f"{role}'s payoff"):
            self._due.setdefault(index, []).append(self._amount(amount))

    def record(self, role: str, **statistics: float) -> None:
        """Give the role's named statistics their values in this round. One not recorded does not apply."""
        for name, value in statistics.items():
            if name == "alternation" or name.startswith("rate_"):
                raise InputError(f"the statistic {name!r}: `alternation` and `rate_<action>` are built in. Rename it.")
            values = self._recorded.setdefault((name, self._role(role)), {})
            if self._terminal in values or not abs(number := _number(value)) < float("inf"):
                raise InputError(f"the statistic {name!r} is given {value!r}. Record one finite number, once a round.")
            values[self._terminal] = number

    def _role(self, name: str) -> int:
        if name not in self._roles:
            raise unknown("role", name, self._roles)
        return self._roles.index(name)

    def _amount(self, amount: float | str) -> Amount:
        return self._formula(amount) if isinstance(amount, str) else _number(amount)

    def _collected(self) -> tuple[Amount, ...]:
        """What each role has been paid since the last move."""
        sums = []
        for amounts in (self._due.get(role, []) for role in range(len(self._roles))):
            if len(amounts) > 1 and any(isinstance(amount, Formula) for amount in amounts):
                amounts = [self._amount(" + ".join(f"({a.text if isinstance(a, Formula) else a})" for a in amounts))]
            sums.append(amounts[0] if len(amounts) == 1 else sum((a for a in amounts if isinstance(a, float)), 0.0))
        return tuple(sums)

    def _branch(self, move: Decision | ChanceMove) -> int:
        if self._step == len(self._path):
            self._assembly.add(move, self._collected())
            self._path.append((move, 0))
        known, branch = self._path[self._step]
        if known != move:
            raise _unsteady()
        self._step += 1
        self._due = {}
        return branch

    def _explore(self, script: Callable[["Play"], object]) -> Tree:
        while not self._assembly.is_complete:
            self._step, self._due = 0, {}
            if script(self) is not None:
                raise InputError("the function returns a value, which would be ignored. Give payoffs with `pay`.")
            if self._step < len(self._path):
                raise _unsteady()
            self._assembly.add(None, self._collected())
            self._terminal += 1
            while self._path:
                move, branch = self._path.pop()
                if branch + 1 < len(move.actions if isinstance(move, Decision) else move.outcomes):
                    self._path.append((move, branch + 1))
                    break
        terminals = range(self._terminal)
        return self._assembly.tree(
            tuple(Statistic(*key, tuple(map(values.get, terminals))) for key, values in self._recorded.items())
        )


def build_tree(
    script: Callable[[Play], object],
    roles: Sequence[str],
    *,
    name: str | None = None,
    parameters: Mapping[str, float | str] | None = None,
    protocol: Mapping[str, object] | None = None,
) -> Game:
    """Build a game tree from a function that plays one round.

    Parameters
    ----------
    script
        A function of one argument, `play`, on which it calls `chance`, `choose`, `together`, `pay` and `record`. It is
        run once for each way the round can go, so it must keep nothing between calls.
    roles
        The roles' names. Each role is one person.
    name
        The game's name. By default it is the function's.
    parameters
        Values by name, which formulas for payoffs and probabilities may use.
    protocol
        Entries in place of the default: 50 rounds with fixed partners and full feedback.

    Examples
    --------
    >>> def trust(play):
    ...     if play.choose("investor", ["keep", "send"]) == "keep":
    ...         play.pay("investor", 1)
    ...     elif play.choose("trustee", ["share", "take"], knows="send") == "share":
    ...         play.pay("investor", 2)
    ...         play.pay("trustee", 2)
    ...     else:
    ...         play.pay("trustee", 4)
    >>> playfit.build_tree(trust, ["investor", "trustee"], protocol={"rounds": 10}).players
    2
    """
    name = name or getattr(script, "__name__", "game")
    with located(name):
        header = validated(_Header, {"roles": list(roles), "parameters": dict(parameters or {})})
        _labels(roles, "roles")
        for parameter in header.parameters:
            if parameter in COLUMNS or not parameter.isidentifier():
                raise InputError(f"the parameter {parameter!r} cannot stand in a formula or a data file. Rename it.")
        tree = Play(roles, Vocabulary(header.parameters))._explore(script)
        for role in tree.roles:
            if role.forgets is not None:
                raise InputError(
                    f"{role.name} has imperfect recall at the information set {role.forgets!r}. Put all that it knew"
                    " and did before in `knows`, and use `cell` for a coarser memory in learning."
                )
    return Game(name, tree, DEFAULT_PROTOCOL, header.parameters, name).with_protocol(protocol or {})


def _name(known: object) -> str:
    if isinstance(known, tuple | list):
        return " ".join(_name(part) for part in known if not isinstance(part, tuple | list) or part) or "start"
    return str(known).strip() or "start"


def _labels(options: Iterable[object], what: str) -> tuple[str, ...]:
    labels = tuple(str(option).strip() for option in options)
    if not labels or not all(labels) or len({label.casefold() for label in labels}) < len(labels):
        raise InputError(f"the {what} are [{listing(labels)}]. Give at least one, all differing by more than case.")
    return labels


def _number(value: Any) -> float:
    if not isinstance(value, Real) and getattr(value, "shape", None) != ():
        raise InputError(f"{value!r:.60} is not a number. Give one.")
    return float(value)


def _unsteady() -> InputError:
    return InputError(
        "the function made different moves after the same history. Draw with `chance`, and keep nothing between calls."
    )
