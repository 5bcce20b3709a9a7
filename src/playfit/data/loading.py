"""From files of choices to one checked `Panel`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, Unpack, cast

import numpy as np
import pandas as pd

from playfit.arrays import changes
from playfit.data import attendance
from playfit.data.building import build_panel
from playfit.data.columns import USUAL
from playfit.data.missing import Labels, blanked, with_labels
from playfit.data.options import ReadingOptions, given_options
from playfit.data.panel import Panel
from playfit.data.reading import Files, Reading, read
from playfit.data.records import Records
from playfit.data.reshape.layouts import laid_out
from playfit.data.reshape.stage_columns import one_row_a_round
from playfit.data.rounds.others import TOTALS
from playfit.data.selection import selected
from playfit.data.sources import otree, ztree
from playfit.data.sources.cells import as_text
from playfit.data.sources.joining import FILE
from playfit.errors import InputError, counted, listing, located, option
from playfit.games import Game, GameLike, load_game
from playfit.games.amounts import with_numeric_actions
from playfit.notes import Caution, Detail
from playfit.report.result import Result

PanelLike: TypeAlias = Panel | Result | Files


def load_panel(data: PanelLike, game: GameLike | None = None, **options: Unpack[ReadingOptions]) -> Panel:
    """Load choices, and check them against the game that was played.

    Parameters
    ----------
    data
        A file or a list of files (CSV, Excel, Stata, Parquet, oTree or z-Tree), a DataFrame, or the result of
        `simulate` or `read`. A panel is returned as it is.
    game
        The game, as `load_game` takes it.
    **options
        The reading options below. Every function that reads choices takes them.

    Other Parameters
    ----------------
    parameters : mapping
        Values in place of the game's own.
    protocol : mapping
        Entries in place of those of the game's protocol.
    columns : mapping
        The data's column for a meaning such as `"action"`, for a parameter or for a chance draw.
    where : str
        A formula over the data's columns. Only the rows that pass are kept.
    missing : str or number or list
        Labels for a missing value, such as a move that was not made. `"age=99"` holds in that column alone.
    table : str
        A z-Tree table or an Excel sheet.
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
    parameters, columns = given.pop("parameters", None), given.pop("columns", {})
    if not isinstance(columns, Mapping):
        raise InputError(f"columns is {columns!r:.60}. Give a mapping, as in columns={{'action': 'choice'}}.")
    game = load_game(game, parameters, given.pop("protocol", None))
    where, missing = given.pop("where", None), given.pop("missing", ())
    data = _read(data, given)
    data.require_answers(columns)
    with located(data.sheet.source):
        if data.sheet.frame.empty:
            raise InputError("has no rows under its header. Is this the right file?")
        columns = {**columns, "group": None} if game.is_solitary else dict(columns)
        records, stacked = laid_out(data.sheet, game, columns)
        records, no_move = blanked(with_labels(records, missing), game)
        records = with_labels(records, cast(Labels, data.settings["missing"]))
        records, unselected, cut_short, selection = selected(records, where, game)
        records, firsts = one_row_a_round(records, game.rules)
        outsider, absent = attendance.outsiders(records)
        panel = build_panel(records, game, columns, outsider | unselected[firsts])
        _refuse_overridden(records, panel, game, parameters or ())
        notes = [*data.notes, *_column_notes(records, game), *stacked, *selection, *no_move, *absent, *panel.notes]
        notes += [*_play_notes(records, panel.rows), *([] if cut_short else _length_notes(panel))]
        return replace(panel, rows=with_numeric_actions(panel.rows, panel.games), notes=tuple(notes))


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
                f" out `parameters=`, or ignore the column with {option('columns', {name: None})}"
            )


def _column_notes(records: Records, game: Game) -> list[str]:
    found = records.found
    further = [*TOTALS, *game.rules.file_columns]
    meanings = [*USUAL, *(key for key in further if key not in game.parameters)]
    notes: list[str] = [Detail(f"Columns: {', '.join(f'{key}={found[key]}' for key in meanings if key in found)}.")]
    if of_game := [key if key == name else f"{key}={name}" for key, name in found.items() if key not in meanings]:
        notes.append(Detail(f"Taken row by row from the data, in place of the game's: {listing(of_game)}."))
    if kept := [f"{name}={as_text(value)}" for name, value in game.parameters.items() if name not in found]:
        notes.append(Detail(f"Parameters with no column keep the game's value: {listing(kept)}."))
    if found.get("session") == FILE:
        notes.append("There is no session column, so each file is a session with people of its own.")
    if otree.PERSON in records.sheet.frame and "timed_out" not in found:
        notes.append(
            Caution("oTree records a timeout as if it were a choice. If pages had time limits, add its PageTimes file.")
        )
    return notes


def _play_notes(records: Records, rows: pd.DataFrame) -> list[str]:
    notes = []
    if records.found.get("match") == ztree.TREATMENT and rows["match_index"].any():
        treatments = listing(map(as_text, np.unique(rows["match"])))
        notes.append(f"z-Tree's treatments {treatments} are read as successive matches; `treatment=` picks among them.")
    if late := rows["timed_out"].sum():
        notes.append(f"{counted(late, 'timeout')} left unscored; the actions entered for them still count for others.")
    rows = rows[changes(*(rows[name].to_numpy() for name in ("person", "match_index", "round")))]
    rounds = rows["round"].to_numpy()
    first = changes(rows["person"].to_numpy(), rows["match_index"].to_numpy())
    if gaps := rows["person"][rounds != np.where(first, rounds.min(), np.roll(rounds, 1) + 1)].nunique():
        notes.append(
            f"Rounds are missing for {counted(gaps, 'person', 'people')}; learning carries on across the gaps."
        )
    return notes


def _length_notes(panel: Panel) -> list[str]:
    planned, last = max(game.protocol.rounds or 0 for game in panel.games), panel.rows["round"].max()
    if planned in (0, last):
        return []
    found = f"play goes on to round {last:,}" if last > planned else f"no match goes past round {last:,}"
    return [
        Caution(
            f"The game's protocol has rounds = {planned}, but {found}. Some models use that length, so if it is not the"
            f" experiment's, correct it in the game file or with {option('protocol', {'rounds': int(last)})}."
        )
    ]
