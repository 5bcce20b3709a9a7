"""Find a game by catalogue name or path."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from playfit.errors import InputError, located, unknown
from playfit.games.files import game_from_tables
from playfit.games.game import Game
from playfit.settings_files import read_toml

CATALOGUE = Path(__file__).parent / "catalogue"

GameLike: TypeAlias = Game | str | os.PathLike[str] | Mapping[str, Any]


def catalogue() -> list[str]:
    """The names of the built-in games."""
    return sorted(path.stem for path in CATALOGUE.glob("*.toml"))


def load_game(game: GameLike, parameters: Mapping[str, object] | None = None) -> Game:
    """A game from a catalogue name, a game file or a mapping laid out like one, with `parameters` overridden."""
    if isinstance(game, Mapping):
        game = game_from_tables(game)
    elif not isinstance(game, Game):
        game = _from_file(os.fspath(game))
    return game.with_parameters(parameters) if parameters else game


def _from_file(name: str) -> Game:
    path = CATALOGUE / f"{name}.toml" if name in catalogue() else Path(name)
    if not path.suffix and not path.is_file():
        raise InputError(f"{unknown('game', name, catalogue())} Or give the path of a game file.")
    with located(name):
        tables = read_toml(path)
    return game_from_tables(tables, name)
