"""From files of choices to one checked `Panel`."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias, Unpack, cast

import numpy as np

from playfit.arrays import changes
from playfit.data import attendance
from playfit.data.building import build_panel
from playfit.data.columns import USUAL
from playfit.data.missing import Labels, with_labels
from playfit.data.options import ReadingOptions, given_options, over_the_games
from playfit.data.panel import Panel
from playfit.data.reading import Files, Reading, read
from playfit.data.records import Records, ignoring
from playfit.data.reshape.layouts import laid_out
from playfit.data.reshape.tidying import tidied
from playfit.data.rounds.others import TOTALS
from playfit.data.sources import otree, ztree
from playfit.data.sources.cells import as_text
from playfit.data.sources.joining import FILE
from playfit.errors import InputError, counted, listing, located, option
from playfit.games import Game, GameLike, load_game
from playfit.games.amounts import with_numeric_actions
from playfit.notes import Caution, Detail
from playfit.report.result import Result

PanelLike: TypeAlias = Panel | Result | Files

_OF_FILES = ("table", "treatment", "app", "encoding")
_OWN_ORDERS = ["session", "group", "subject", "role", "round"], ["session", "subject", "round", "group", "role"]


def load_panel(data: PanelLike, game: GameLike | None = None, **options: Unpack[ReadingOptions]) -> Panel:
    """Load choices, and check them against the game that was played.

    Parameters
    ----------
    data
        A file or a list of files (CSV, Excel, Stata, SPSS, R, MATLAB, JSON lines, Parquet, oTree or z-Tree), a
        DataFrame, or the result of `simulate` or `read`. A panel is returned as it is.
    game
        The game, as `load_game` takes it.
    **options
        The reading options below. Every function that reads choices takes them. They replace those of the game
        file's table `[data]`.

    Other Parameters
    ----------------
    parameters : mapping
        Values in place of the game's own.
    protocol : mapping
        Entries in place of those of the game's protocol.
    columns : mapping
        The data's column for a meaning such as `"action"`, for a parameter or for a chance draw. A pattern such as
        `"choice{round}"`, `"move{player}"` or `"points{target}"` names several.
    derive : str or list or mapping
        Further columns, in order, each as `"NAME=FORMULA"`.
    where : str
        A formula over the data's columns. Only the rows that pass are kept.
    missing : str or number or list
        Labels for a missing value, such as a move that was not made. `"age=99"` holds in that column alone.
    table : str
        A z-Tree table, an Excel sheet, an object of R or MATLAB, or a titled table in a sheet.
    treatment : int or list
        The z-Tree treatments to read.
    app : str
        An oTree app, or several with commas between them.
    encoding : str
        A text file's encoding, such as `"cp1252"`.

    Returns
    -------
    Panel
        The choices. Its `notes` say what was assumed or left out.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"subject": [1, 2], "round": 1, "group": 1, "hunt": ["stag", "hare"]})
    >>> playfit.load_panel(rows, "stag-hunt", columns={"action": "hunt"}).to_frame()["payoff"].tolist()
    [0.0, 3.0]
    """
    given = given_options(options)
    if isinstance(data, Panel):
        if given:
            raise InputError(f"this panel is already loaded. Give {listing(given)} where it is loaded.")
        return data
    if game is None:
        raise InputError("choices are read against the game that was played. Name it with `game=`.")
    game = load_game(game, given.get("parameters"), given.get("protocol"))
    merged, of_game = over_the_games(options, game)
    if not of_game or (isinstance(data, Result) and not isinstance(data, Reading)):
        return _loaded(data, game, given)
    note = f"Read with the game file's {listing(map(option, of_game))}."
    if isinstance(data, Reading):
        merged = {name: value for name, value in merged.items() if name in given or name not in _OF_FILES}
    try:
        panel = _loaded(data, game, merged)
    except InputError as error:
        if not _is_simulated(data, game):
            raise InputError(f"{error}\n{note} They are in its table [data].") from None
        panel, note = (
            _loaded(data, game, given),
            Caution("The game file's [data] does not fit simulated play, so it is unused."),
        )
    return replace(panel, notes=(note, *panel.notes))


def _loaded(data: Result | Files, game: Game, given: dict[str, Any]) -> Panel:
    data = _read(data, {name: given[name] for name in _OF_FILES if name in given})
    columns, where = {**data.columns, **given.get("columns", {})}, given.get("where")
    missing = [*np.ravel(np.array(given.get("missing", ()), object))]
    data.require_answers(columns)
    with located(data.sheet.source):
        if data.sheet.frame.empty:
            raise InputError("has no rows under its header. Is this the right file?")
        sheet, columns = tidied(data.sheet, columns, given.get("derive"), missing, where)
        columns |= {"group": None} if game.is_solitary else {}
        records = with_labels(laid_out(sheet, game, columns, missing, where), cast(Labels, data.settings["missing"]))
        records.notes[len(sheet.notes) : len(sheet.notes)] = _column_notes(records, game)
        records.rows["outsider"] = records.rows["outsider"] | attendance.outsiders(records)
        panel = build_panel(records, game, columns)
        _refuse_overridden(records, panel, game, given.get("parameters", ()))
        _note_play(records, panel)
        return replace(panel, rows=with_numeric_actions(panel.rows, panel.games), notes=tuple(records.notes))


def _is_simulated(data: Result | Files, game: Game) -> bool:
    """Whether a table has just the columns that `simulate` or `Panel.to_frame` writes, in their order."""
    with suppress(InputError):
        names = list(_read(data, {}).table.columns.difference(["condition", "match", *game.parameters], sort=False))
        of_game = {
            *USUAL,
            *("stage", "target"),
            *game.rules.file_columns,
            *game.rules.about_others,
            *(draw.name for draw in game.rules.chance),
        }
        return names[:5] in _OWN_ORDERS and all(
            re.sub(r"_\d+$", "", name) in of_game or name in of_game for name in names
        )
    return False


def _read(data: Result | Files, options: dict[str, Any]) -> Reading:
    if not isinstance(data, Reading):
        return read(data.table if isinstance(data, Result) else data, **options)
    if options:
        raise InputError(f"these data are already read. Give {listing(options)} to `read`.")
    return data


def _refuse_overridden(records: Records, panel: Panel, game: Game, set_already: Collection[str]) -> None:
    for name in set_already:
        if any(each.scope[name] != game.scope[name] for each in panel.games):
            raise InputError(
                f"{name} is set both by the column {records.name(name)} and by `parameters=`, and they differ. Leave"
                f" out `parameters=`, or ignore the column with {ignoring(name)}"
            )


def _column_notes(records: Records, game: Game) -> list[str]:
    found = records.found
    further = [*TOTALS, "stage", "target", *game.rules.file_columns]
    meanings = [*USUAL, *(key for key in further if key not in game.parameters)]
    notes: list[str] = [Detail(f"Columns: {', '.join(f'{key}={found[key]}' for key in meanings if key in found)}.")]
    if of_game := [key if key == name else f"{key}={name}" for key, name in found.items() if key not in meanings]:
        notes.append(Detail(f"Taken row by row from the data, in place of the game's: {listing(of_game)}."))
    if kept := [f"{name}={as_text(value)}" for name, value in game.parameters.items() if name not in found]:
        notes.append(Detail(f"Parameters with no column keep the game's value: {listing(kept)}."))
    if found.get("session") == FILE:
        notes.append("There is no session column, so each file is a session with people of its own.")
    if otree.PERSON in records.frame and "timed_out" not in found:
        notes.append(
            Caution("oTree records a timeout as if it were a choice. If pages had time limits, add its PageTimes file.")
        )
    return notes


def _note_play(records: Records, panel: Panel) -> None:
    rows = panel.rows
    if records.found.get("match") == ztree.TREATMENT and rows["match_index"].any():
        treatments = listing(map(as_text, np.unique(rows["match"])))
        records.note(f"z-Tree's treatments {treatments} are read as successive matches; `treatment=` picks among them.")
    if late := rows["timed_out"].sum():
        records.note(f"{counted(late, 'timeout')} left unscored; the actions entered for them still count for others.")
    person, match, rounds = (rows[name].to_numpy() for name in ("person", "match_index", "round"))
    is_gap = np.where(changes(person, match), rounds != rounds.min(), ~np.isin(np.diff(rounds, prepend=0), (0, 1)))
    if gaps := len(np.unique(person[is_gap])):
        records.note(
            f"Rounds are missing for {counted(gaps, 'person', 'people')}; learning carries on across the gaps."
        )
    planned, last = max(game.protocol.rounds or 0 for game in panel.games), rounds.max()
    if planned not in (0, last) and not np.any(records.rows.get("cut_short", False)):
        found = f"play goes on to round {last:,}" if last > planned else f"no match goes past round {last:,}"
        records.caution(
            f"The game's protocol has rounds = {planned}, but {found}. Some models use that length, so if it is not the"
            f" experiment's, correct it in the game file or with {option('protocol', {'rounds': int(last)})}."
        )
