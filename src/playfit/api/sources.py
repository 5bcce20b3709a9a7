"""DATA as every command takes it: a study, or choices together with their game."""

from pathlib import Path
from typing import Any, TypeAlias

from playfit.data.loading import PanelLike, load_panel
from playfit.data.options import ReadingOptions, given_options
from playfit.data.panel import Panel
from playfit.data.study import Study, StudyLike, is_study, load_study
from playfit.errors import InputError, listing, option
from playfit.games import GameLike

Data: TypeAlias = StudyLike | PanelLike | list[StudyLike]
Reading: TypeAlias = ReadingOptions


def load_data(data: Data, game: GameLike | None, reading: Reading, paths: int | None = None) -> Panel | list[Study]:
    """Choices where there is a game or a panel, and otherwise one study or several.

    With `paths`, choices become a study of their statistics in that many blocks.
    """
    options = given_options(reading)
    entries: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    if game is None and all(map(is_study, entries)):
        refuse("a study", **options, paths=paths)
        return [load_study(entry) for entry in entries]
    if isinstance(data, Panel):
        refuse("a panel that is already loaded", **options)
    elif any(map(_is_no_file, entries)):
        raise InputError(f"{listing(entries)}: no such file of choices. If it is a study, leave out `game=`.")
    panel = load_panel(data, game, **reading)  # type: ignore[arg-type]
    if paths is None:
        return panel
    from playfit.estimation.moments.panel_studies import study_from_panel

    return [study_from_panel(panel, blocks=paths)]


def load_choices(data: Data, game: GameLike | None, reading: Reading, command: str) -> Panel:
    panel = load_data(data, game, reading)
    if not isinstance(panel, Panel):
        raise InputError(f"{command} takes single choices, and a study has only averages. Give a file, with `game=`.")
    return panel


def refuse(kind: str, **options: object) -> None:
    """Refuse options that were given but mean nothing for this kind of data."""
    if given := [option(name) for name, value in options.items() if value is not None and value is not False]:
        raise InputError(
            f"{listing(given)} cannot be used with {kind}. Leave {'it' if len(given) == 1 else 'them'} out."
        )


def _is_no_file(entry: object) -> bool:
    """Whether an entry is a study, or the name of one, that cannot be read as choices."""
    return isinstance(entry, Study) or (isinstance(entry, str | Path) and is_study(entry) and not Path(entry).is_file())
