"""From a game file's tables to a `Game`."""

import keyword
from collections.abc import Mapping
from typing import Any

from playfit import limits
from playfit.errors import InputError, listing, located
from playfit.games.files.aggregates import aggregates_of
from playfit.games.files.stages import NO_MOVE, staged_rules
from playfit.games.formulas.group import AGGREGATES
from playfit.games.formulas.vocabulary import Vocabulary
from playfit.games.game import Design, Game
from playfit.games.protocol import Protocol, read_protocol
from playfit.games.schema import GameFile
from playfit.games.staged.checks import feedback_level
from playfit.games.staged.rules import Staged
from playfit.games.staged.simultaneous import rules_of
from playfit.settings_files import validated

_COLUMNS = ("session", "subject", "match", "round", "group", "role", "other_action", "timed_out", "condition")
_RESERVED = {"action", "other", "payoff", "realised", NO_MOVE, *AGGREGATES, *_COLUMNS}


def read_rules(file: GameFile, words: Vocabulary) -> Staged:
    """With the fast path wherever aggregates say it all. That also plays and solves larger games."""
    form = aggregates_of(file, words)
    return rules_of(form) if form else staged_rules(file, words)


def game_from_tables(tables: Mapping[str, Any], source: str = "game") -> Game:
    """Build a game from a mapping laid out as a game file is."""
    design, rules, protocol = read_tables(tables, source)
    file = design.file
    return Game(file.name or source, rules, protocol, file.parameters, source, design=design, data=file.data)


def read_tables(tables: Mapping[str, Any], source: str) -> tuple[Design, Staged, Protocol]:
    """The parts of a game, before its formulas have been tried on all that can happen in play."""
    with located(source):
        file = validated(GameFile, tables)
        _check_names(file)
        words = Vocabulary(file.parameters)
        rules = read_rules(file, words)
        design = Design(file, read_rules, frozenset(words.shaping))
        _check_listed_numbers(tables, rules)
        written = dict(file.protocol) | {"network": file.network}
        if isinstance(file.protocol.feedback, list):
            written["feedback"] = feedback_level(rules)
        with located("protocol"):
            protocol = read_protocol(written, words, len(rules.seats))
    return design, rules, protocol


def _check_names(file: GameFile) -> None:
    tables = {key: getattr(file, key) for key in ("parameters", "chance", "terms", "stock", "stages")}
    limits.within(len(file.terms) + len(file.stock), limits.TERMS, "terms and stocks", "Use fewer.")
    limits.within(len(file.stages), limits.STAGES, "stages", "Use fewer, or write the game as a tree.")
    first: dict[str, str] = {}
    for table, names in tables.items():
        for name in names:
            is_redefined = table == "terms" and name in (*AGGREGATES, "other")
            if (name in _RESERVED and not is_redefined) or keyword.iskeyword(name):
                raise InputError(f"{table}.{name}: formulas or data files already give {name!r} a meaning. Rename it.")
            if not name.isidentifier():
                raise InputError(f"{table}: {name!r} cannot stand in a formula. Use letters, digits and _ alone.")
            if (earlier := first.setdefault(name, table)) != table:
                other = "a parameter" if earlier == "parameters" else f"an entry of [{earlier}]"
                raise InputError(f"{table}.{name}: {other} has this name too. Rename one of them.")
    for name in file.statistics:
        if (
            name == "alternation"
            or name.startswith("rate_")
            or name.removeprefix("mean_") in file.stages.keys() - {name}
        ):
            raise InputError(
                f"statistics.{name}: `alternation`, `rate_<action>` and `mean_<stage>` are built in. Use another name."
            )


def _check_listed_numbers(tables: Mapping[str, Any], rules: Staged) -> None:
    """Refuse listed labels that look like values which they do not take, where a formula would read those."""
    if rules.aggregates and not any(f.names & {"action", "other", *AGGREGATES} for f in rules.formulas):
        return
    for key in ("roles", "stages"):
        for name, table in tables.get(key, {}).items():
            if not isinstance(labels := table.get("actions"), list):
                continue
            try:
                numbers = list(map(float, labels))
            except ValueError:
                continue
            if numbers != list(range(len(labels))):
                own, places = (
                    listing((f'"{label}" = {value:.12g}' for label, value in zip(labels, values, strict=True)), 12)
                    for values in (numbers, range(len(labels)))
                )
                raise InputError(
                    f"{key}.{name}.actions: listed labels take the values 0, 1, 2 and so on in formulas, though these"
                    f" are other numbers. Write actions = {{ {own} }} or, if they are only codes, {{ {places} }}."
                )
