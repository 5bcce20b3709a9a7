"""Find a game by catalogue name or path."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field

from playfit.errors import InputError, located, unknown
from playfit.games.files import matrix_tables
from playfit.games.files.gambit_reading import SUFFIXES, read_gambit
from playfit.games.files.reading import game_from_tables
from playfit.games.game import Game
from playfit.games.schema import DataTable
from playfit.games.trees.catalogue import TREES
from playfit.settings_files import Table, read_toml, validated

CATALOGUE = Path(__file__).parents[1] / "catalogue"

Payoffs: TypeAlias = pd.DataFrame | np.ndarray
GameLike: TypeAlias = Game | str | os.PathLike[str] | Mapping[str, Any] | Payoffs | tuple[Payoffs, Payoffs]


class GambitGameFile(Table):
    """A game file that takes its rules from a Gambit file, whose path is relative to its own."""

    name: str | None = None
    gambit: str
    protocol: dict[str, Any] = Field(default_factory=dict)
    data: DataTable = DataTable()


def catalogue_files() -> dict[str, Path]:
    """The built-in game files, by name. Their folders are no part of it."""
    return {path.stem: path for path in CATALOGUE.rglob("*.toml")}


def catalogue() -> list[str]:
    """The names of the built-in games."""
    return sorted([*catalogue_files(), *TREES])


def load_game(
    game: GameLike, parameters: Mapping[str, object] | None = None, protocol: Mapping[str, object] | None = None
) -> Game:
    """Load a game and check it.

    Parameters
    ----------
    game
        A name from `list_games`; a game file or a Gambit file; a mapping laid out like a game file; a payoff matrix as
        a DataFrame or a NumPy array; or a `Game`.
    parameters
        Values in place of the game's own. Numbers may be given as text.
    protocol
        Entries in place of those of the game's protocol, such as `{"rounds": 20}`.

    Examples
    --------
    >>> game = playfit.load_game("stag-hunt", {"stag": 8}, {"rounds": 20})
    >>> game.parameters["stag"], game.protocol.rounds
    (8.0, 20)
    """
    if isinstance(game, Mapping):
        game = _from_tables(game, "game", Path())
    elif isinstance(game, str | os.PathLike):
        game = _from_file(os.fspath(game))
    elif matrix_tables.is_matrix(game):
        game = _from_tables({"matrix": game}, "matrix", Path())
    elif not isinstance(game, Game):
        raise InputError(
            f"the game is {game!r:.60}. Give a catalogue name, a file's path, a mapping laid out like a game file, or a"
            " payoff matrix as a DataFrame or a NumPy array."
        )
    game = game.with_parameters(parameters) if parameters else game
    return game.with_protocol(protocol) if protocol else game


def _from_file(name: str) -> Game:
    if name in TREES:
        return replace(TREES[name](), source=name)
    path = catalogue_files().get(name, Path(name))
    if not path.suffix and not path.is_file():
        raise InputError(f"{unknown('game', name, catalogue())} Or give the path of a game file.")
    if path.suffix.lower() in SUFFIXES:
        return read_gambit(path)
    if path.suffix.lower() in matrix_tables.SUFFIXES:
        return _from_tables({"matrix": path}, name, Path())
    with located(name):
        tables = read_toml(path)
    return _from_tables(tables, name, path.parent)


def _from_tables(tables: Mapping[str, Any], source: str, folder: Path) -> Game:
    if matrix_tables.is_matrix(tables.get("matrix")):
        with located(source):
            tables = matrix_tables.with_matrix_read(tables, folder)
    if "gambit" not in tables:
        return game_from_tables(tables, source)
    with located(source):
        file = validated(GambitGameFile, tables)
        game = read_gambit(folder / file.gambit)
    return replace(game, name=file.name or game.name, source=source, data=file.data).with_protocol(file.protocol)
