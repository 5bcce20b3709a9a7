"""From a game file's tables to a `Game`."""

import keyword
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from playfit import limits
from playfit.errors import InputError, listing, located, unknown
from playfit.games.formula import FUNCTIONS, Formula
from playfit.games.game import Game
from playfit.games.matrices import read_matrix
from playfit.games.protocol import Protocol
from playfit.games.roles import Role
from playfit.games.schema import DrawTable, GameFile, ProtocolTable, RoleTable
from playfit.games.simultaneous import AGGREGATES, Draw, Matrix, Simultaneous
from playfit.settings_files import validated

_COLUMNS = ("session", "subject", "match", "round", "group", "role", "other_action", "timed_out", "condition")
_RESERVED = {"action", "other", "payoff", "realised", *AGGREGATES, *FUNCTIONS, *_COLUMNS}


@dataclass(frozen=True)
class Vocabulary:
    """Parses formulas over a game's parameters."""

    parameters: Mapping[str, float | str]

    def parse(self, source: float | str, extra: Collection[str] = ()) -> Formula:
        texts = [name for name, value in self.parameters.items() if isinstance(value, str)]
        return Formula.parse(source, [*(name for name in self.parameters if name not in texts), *extra], texts)


def game_from_tables(tables: Mapping[str, Any], source: str = "game") -> Game:
    """Build a game from a mapping laid out as a game file is."""
    with located(source):
        file = validated(GameFile, tables)
        _check_names(file)
        words = Vocabulary(file.parameters)
        rules = _rules(file, words)
        _check_listed_numbers(tables["roles"], rules)
        protocol = read_protocol(file.protocol, words)
    return Game(file.name or source, rules, protocol, file.parameters, source)


def read_protocol(table: ProtocolTable, words: Vocabulary) -> Protocol:
    with located("protocol.continuation"):
        continuation = None if table.continuation is None else words.parse(table.continuation)
    return Protocol(**{**dict(table), "continuation": continuation})


def _check_names(file: GameFile) -> None:
    for table, names in (("parameters", file.parameters), ("chance", file.chance)):
        for name in names:
            if name in _RESERVED or keyword.iskeyword(name):
                raise InputError(f"{table}.{name}: formulas or data files already give {name!r} a meaning. Rename it.")
            if not name.isidentifier():
                raise InputError(f"{table}: {name!r} cannot stand in a formula. Use letters, digits and _ alone.")
    for name in file.chance.keys() & file.parameters.keys():
        raise InputError(f"chance.{name}: a parameter has this name too. Rename one of them.")
    for name in file.statistics:
        if name == "alternation" or name.startswith("rate_"):
            raise InputError(f"statistics.{name}: `alternation` and `rate_<action>` are built in. Use another name.")


def _check_listed_numbers(roles: Mapping[str, Any], rules: Simultaneous) -> None:
    """Refuse listed labels that look like values which they do not take, where a formula would read those."""
    if not any(formula.names & {"action", "other", *AGGREGATES} for formula in rules.formulas):
        return
    for role in rules.roles:
        try:
            numbers = tuple(map(float, role.actions))
        except ValueError:
            continue
        if isinstance(roles[role.name].get("actions"), list) and numbers != role.values:
            own, places = (
                listing((f'"{label}" = {value:.12g}' for label, value in zip(role.actions, values, strict=True)), 12)
                for values in (numbers, role.values)
            )
            raise InputError(
                f"roles.{role.name}.actions: listed labels take the values 0, 1, 2 and so on in formulas, though these"
                f" are other numbers. Write actions = {{ {own} }} or, if they are only codes, {{ {places} }}."
            )


def _rules(file: GameFile, words: Vocabulary) -> Simultaneous:
    players = sum(table.count for table in file.roles.values())
    limits.within(players, limits.PLAYERS, "players a group", "Lower `count`.")
    outcomes = math.prod(len(table.values) for table in file.chance.values())
    limits.within(outcomes, limits.CHANCE_OUTCOMES, "joint outcomes of chance", "Use fewer draws or values.")
    roles = tuple(_role(name, table, words) for name, table in file.roles.items())
    chance = tuple(_draw(name, table, words) for name, table in file.chance.items())
    of_play = [*file.chance, "action", *(["other"] if players == 2 else []), *AGGREGATES]
    statistics = []
    for name, source in file.statistics.items():
        with located(f"statistics.{name}"):
            statistics.append((name, words.parse(source, [*of_play, "payoff"])))
    return Simultaneous(roles, chance, _payoff_rule(file, roles, words, of_play), tuple(statistics))


def _payoff_rule(
    file: GameFile, roles: tuple[Role, ...], words: Vocabulary, of_play: list[str]
) -> Matrix | tuple[Formula, ...]:
    formulas = []
    for name, table in file.roles.items():
        with located(f"roles.{name}.payoff"):
            if (table.payoff is None) == (file.matrix is None):
                raise InputError("give either a `payoff` for every role or one `matrix` above the first table.")
            if table.payoff is not None:
                formulas.append(words.parse(table.payoff, of_play))
    if file.matrix is None:
        return tuple(formulas)
    return read_matrix(file.matrix, roles, lambda source: words.parse(source, file.chance))


def _role(name: str, table: RoleTable, words: Vocabulary) -> Role:
    with located(f"roles.{name}"):
        actions = _actions(table)
        first_round = [1 / len(actions)] * len(actions)
        if table.first_round is not None:
            with located("first_round"):
                first_round = _first_round(table.first_round, len(actions))
    labels, values = zip(*actions, strict=True)
    if table.cooperative not in (None, *labels):
        with located(f"roles.{name}.cooperative"):
            raise unknown("action", table.cooperative, labels)
    with located(f"roles.{name}.noise"):
        noise = None if table.noise is None else words.parse(table.noise)
    is_given = table.first_round is not None
    return Role(name, table.count, labels, values, tuple(first_round), is_given, table.cooperative, noise)


def _actions(table: RoleTable) -> list[tuple[str, float]]:
    if (table.actions is None) == (table.action_range is None):
        raise InputError("give either `actions` or `action_range`, and not both.")
    actions = table.actions or []
    low, high = table.action_range or (0, -1)
    limits.within(len(actions) or high - low + 1, limits.ACTIONS, "actions", "Use a coarser grid.")
    actions = actions or [(str(value), float(value)) for value in range(low, high + 1)]
    if not actions:
        raise InputError("there are no actions. List some, or put the lower end of `action_range` first.")
    folded = [label.strip().casefold() for label, _ in actions]
    if "" in folded or len(set(folded)) < len(folded):
        raise InputError("action labels must be filled in and differ by more than case. Rename one.")
    return actions


def _first_round(entries: list[float | str], actions: int) -> list[float]:
    if len(entries) != actions:
        raise InputError(f"there are {len(entries)} probabilities for {actions} actions. Give one for each.")
    draw = Draw("first_round", *[tuple(Formula.parse(entry) for entry in entries)] * 2)
    draw.check({})
    return [max(float(probability), 0.0) for probability in draw.distribution({})[1]]


def _draw(name: str, table: DrawTable, words: Vocabulary) -> Draw:
    count = len(table.values)
    probabilities = [f"1/{count}"] * count if table.probabilities is None else table.probabilities
    with located(f"chance.{name}"):
        if len(probabilities) != count:
            raise InputError(f"there are {len(probabilities)} probabilities for {count} values. Give one for each.")
        return Draw(name, tuple(map(words.parse, table.values)), tuple(map(words.parse, probabilities)))
