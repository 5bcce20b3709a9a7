"""Write any game as a Gambit .efg (tree) or .nfg (matrix) file."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from pathlib import Path

import numpy as np

from playfit import files
from playfit.arrays import Array
from playfit.errors import InputError, located
from playfit.games.files.conversions import PayoffTable, table_of, tree_of
from playfit.games.files.gambit_reading import SUFFIXES
from playfit.games.files.loading import GameLike, load_game
from playfit.games.formulas.formula import Scope
from playfit.games.game import Game
from playfit.games.trees.nodes import CHANCE, TERMINAL
from playfit.games.trees.tree import Tree


def convert(
    game: GameLike, path: str | os.PathLike[str], *, parameters: Mapping[str, object] | None = None
) -> tuple[str, ...]:
    """Write a game, from its name or its file, in one of Gambit's formats.

    Parameters
    ----------
    game
        The game, as `load_game` takes it.
    path
        The file to write, ending in `.efg` or `.nfg`.
    parameters
        Values in place of the game's own.

    Returns
    -------
    tuple of str
        Notes on what the format cannot hold.

    Examples
    --------
    >>> notes = playfit.convert("stag-hunt", "stag.nfg", parameters={"stag": 8})
    >>> playfit.load_game("stag.nfg").players
    2
    """
    return write_gambit(load_game(game, parameters), path)


def write_gambit(game: Game, path: str | os.PathLike[str]) -> tuple[str, ...]:
    """Write a loaded game at its present parameters in one of Gambit's formats.

    Parameters
    ----------
    game
        The game, from `load_game` or `build_tree`.
    path
        The file to write, ending in `.efg` or `.nfg`.

    Returns
    -------
    tuple of str
        Notes on what the format cannot hold.

    Examples
    --------
    >>> playfit.write_gambit(playfit.load_game("stag-hunt"), "stag.efg")[0]
    'A Gambit file holds no parameters, protocol, statistics, learning cells or initial probabilities.'
    """
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path}: the name does not say which format to write. End it in .efg or .nfg.")
    files.write(path, gambit_text(game, suffix))
    notes = ["A Gambit file holds no parameters, protocol, statistics, learning cells or initial probabilities."]
    if not game.rules.has_normal_form and suffix == ".nfg":
        notes.append("The strategies are the tree's reduced strategies.")
    if game.rules.is_noisy or (game.rules.chance and (game.rules.has_normal_form or suffix == ".nfg")):
        notes.append("Payoffs are averaged over chance, which keeps the equilibria but not what learners experience.")
    return tuple(notes)


def gambit_text(game: Game, suffix: str) -> str:
    with located(game.source):
        if suffix == ".nfg":
            lines = _nfg(game.name, table_of(game.rules, game.scope))
        else:
            lines = _efg(game.name, tree_of(game.rules, game.scope), game.scope)
        return "\n".join(lines) + "\n"


def _nfg(title: str, table: PayoffTable) -> Iterator[str]:
    yield f"NFG 1 R {_quoted(title)} {_braced(map(_quoted, table.players))}"
    yield _braced(_braced(map(_quoted, labels)) for labels in table.strategies)
    yield '""\n'
    for cell in table.payoffs.reshape(-1, len(table.players), order="F"):
        yield " ".join(map(_number, cell))


def _efg(title: str, tree: Tree, scope: Scope) -> Iterator[str]:
    yield f"EFG 2 R {_quoted(title)} {_braced(_quoted(role.name) for role in tree.roles)}"
    yield '""\n'
    payoffs, chances = tree.node_payoffs(scope), tree.move_probabilities(scope)
    outcomes: dict[str, int] = {}
    for index, node in enumerate(tree.nodes):
        labels = [_quoted(label) for label in tree.branches(index)]
        if node.kind == TERMINAL:
            move = 't ""'
        elif node.kind == CHANCE:
            pairs = (f"{label} {p}" for label, p in zip(labels, _exact(chances[node.set, : len(labels)]), strict=True))
            move = f'c "" {node.set + 1} {_quoted(tree.chance[node.set].name)} {_braced(pairs)}'
        else:
            name = tree.roles[node.role].sets[node.set].name
            move = f'p "" {node.role + 1} {node.set + 1} {_quoted(name)} {_braced(labels)}'
        if payoffs[index].any():
            paid = _braced([", ".join(map(_number, payoffs[index]))])
            yield f'{move} {outcomes.setdefault(paid, len(outcomes) + 1)} "" {paid}'
        else:
            yield f"{move} 0"


def _quoted(text: str) -> str:
    """Gambit unescapes only quotes. A space keeps a label's last backslash from escaping the closing one."""
    return '"' + text.replace('"', '\\"') + (' "' if text.endswith("\\") else '"')


def _braced(items: Iterable[str]) -> str:
    return "{ " + " ".join(items) + " }"


def _number(value: float) -> str:
    """A short decimal or a simple fraction where one has this value, so that Gambit computes exactly."""
    decimal = np.format_float_positional(value + 0.0, trim="-")
    simple = Fraction(value).limit_denominator(10_000)
    return str(simple) if len(decimal) > 12 and float(simple) == value else decimal


def _exact(probabilities: Array) -> list[Fraction]:
    """Fractions that sum to exactly 1."""
    chances = probabilities.clip(0).tolist()
    fractions = [Fraction(p).limit_denominator(1_000_000) for p in chances]
    if sum(fractions) != 1 or not all(map(lambda a, b: math.isclose(a, b, rel_tol=1e-14), fractions, chances)):
        fractions = [Fraction(f"{p:.30f}" if p < 1e-12 else repr(p)) for p in chances]
        fractions[int(probabilities.argmax())] += 1 - sum(fractions)
    return fractions
