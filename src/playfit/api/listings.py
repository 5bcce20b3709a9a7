"""The built-in games and studies."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from playfit.games import catalogue, load_game
from playfit.games.files.loading import catalogue_files
from playfit.games.files.reading import read_tables
from playfit.report.result import Result
from playfit.settings_files import read_toml


def list_games() -> Result:
    """The catalogue of games, with each one's players, feedback and parameters. `playfit.games()` gives it too.

    Examples
    --------
    >>> "stag-hunt" in list(playfit.list_games().table["game"])
    True
    """
    files = catalogue_files()
    rows = [(name, *_outline(name, files.get(name))) for name in catalogue()]
    return Result(
        title="Games", table=pd.DataFrame(rows, columns=["game", "players", "feedback", "name", "parameters"])
    )


def _outline(name: str, path: Path | None) -> tuple[int, str, str, str]:
    """A built-in file is only read. Checking it would take twice as long."""
    if path:
        design, rules, protocol = read_tables(read_toml(path), name)
        return len(rules.seats), protocol.feedback, design.file.name or name, in_a_line(design.file.parameters)
    game = load_game(name)
    return game.players, game.protocol.feedback, game.name, in_a_line(game.parameters)


def list_studies() -> Result:
    """The built-in studies, with their numbers of conditions and their sources.

    Examples
    --------
    >>> print(playfit.list_studies().table.set_index("study").loc["market-entry", "conditions"])
    40
    """
    from playfit.data.study import built_in_studies, load_study

    studies = {name: load_study(name) for name in built_in_studies()}
    rows = [(name, len(study.games), study.credit) for name, study in studies.items()]
    return Result(title="Studies", table=pd.DataFrame(rows, columns=["study", "conditions", "credit"]))


def in_a_line(values: Mapping[str, float | str | None]) -> str:
    shown = {name: f"{value:g}" if isinstance(value, float) else value for name, value in values.items()}
    return ", ".join(name if value is None else f"{name}={value}" for name, value in shown.items())
