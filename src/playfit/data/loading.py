"""From files of choices to one checked `Panel`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.data import attendance, otree, people, ztree
from playfit.data.cells import as_text
from playfit.data.choices import action_indexes, role_indexes
from playfit.data.columns import USUAL, Columns, find_columns, refuse_near_misses
from playfit.data.keys import changes, numbered, respelled
from playfit.data.panel import LABELS, NUMBERS, Panel, simultaneous
from playfit.data.parameters import chance_draws, conditions, unmet_texts
from playfit.data.payoffs import obtained
from playfit.data.reading import FILE, Files, Reading, Treatments, read
from playfit.data.records import Records, counted
from playfit.data.seating import seat
from playfit.data.spells import spells
from playfit.data.tree_loading import TREE_COLUMNS, tree_panel
from playfit.errors import InputError, listing, located
from playfit.games import Game, GameLike, Tree, load_game
from playfit.results import Result

PanelLike: TypeAlias = Panel | Result | Files


def load_panel(
    data: PanelLike,
    game: GameLike | None = None,
    *,
    parameters: Mapping[str, object] | None = None,
    protocol: Mapping[str, object] | None = None,
    columns: Columns | None = None,
    table: str | None = None,
    treatment: Treatments = None,
    app: str | None = None,
    encoding: str | None = None,
) -> Panel:
    """Choices from files, a DataFrame or a result, checked against their game. A panel is returned as it is.

    `parameters` and `protocol` override the game's. `columns` maps meanings, parameters and chance draws to the data's
    columns. The other options are `read`'s.
    """
    if isinstance(data, Panel):
        if parameters or protocol:
            raise InputError("this panel is already loaded. Give parameters and protocol where it is loaded.")
        return data
    if game is None:
        raise InputError("choices are read against the game that was played. Name it with --game.")
    if not isinstance(columns, Mapping | None):
        raise InputError(f"columns is {columns!r:.60}. Give a mapping, as in columns={{'action': 'choice'}}.")
    game = load_game(game, parameters, protocol)
    if not isinstance(data, Reading):
        files = data.table if isinstance(data, Result) else data
        data = read(files, table=table, treatment=treatment, app=app, encoding=encoding)
    elif (table, treatment, app, encoding) != (None,) * 4:
        raise InputError("these data are already read. Give table, treatment, app and encoding to `read`.")
    with located(data.sheet.source):
        if data.sheet.frame.empty:
            raise InputError("has no rows under its header. Is this the right file?")
        given = dict(columns or {})
        if game.players == 1:
            given["group"] = None
        names = [*game.parameters, *(draw.name for draw in game.rules.chance)]
        names += TREE_COLUMNS if isinstance(game.rules, Tree) else ()
        records = Records(data.sheet, find_columns(data.sheet.frame, names, given))
        refuse_near_misses(data.sheet.frame, game.parameters, records.found, given)
        notes = [*data.notes, *_column_notes(records, game)]
        panel: Panel
        if isinstance(game.rules, Tree):
            panel, outsider, left_out = tree_panel(records, game, game.rules, given)
        else:
            records, rows, left_out = _play(records)
            rows["timed_out"] = attendance.timeouts(records, given)
            outsider = rows.pop("outsider").to_numpy()
            panel = _panel(records, rows, game)
        _refuse_overridden(records, panel, parameters or ())
        panel = panel.select(~outsider) if outsider.any() else panel
        notes += [*left_out, *_play_notes(records, panel.rows), *_length_notes(panel)]
        return replace(panel, notes=(*notes, *panel.notes))


def _refuse_overridden(records: Records, panel: Panel, set_already: Collection[str]) -> None:
    for name in set_already:
        if any(each.scope[name] != panel.game.scope[name] for each in panel.games):
            raise InputError(
                f"{name} is set both by the column {records.name(name)} and by --set, and they differ. Leave out --set,"
                f" or ignore the column with --columns {name}="
            )


def _play(records: Records) -> tuple[Records, pd.DataFrame, list[str]]:
    """The rows that are play, in each person's order, with their people and times; and notes on the rest."""
    outsider, absent = attendance.outsiders(records)
    kept, idle = attendance.in_play(records, outsider)
    attendance.require_choices(records, kept)
    records, outsider = records.take(kept), outsider[kept]
    order, rows, renumbered = people.in_order(records)
    records, rows["outsider"] = records.take(order), outsider[order]
    kept, unfinished = attendance.finished(records, rows["person"].to_numpy(), _meetings(rows))
    attendance.require_choices(records, kept & ~rows["outsider"])
    records, rows = records.take(kept), rows[kept].reset_index(drop=True)
    rows["person"] = numbered(rows["person"].to_numpy())
    longest = int(np.bincount(rows["person"]).max())
    limits.within(longest, limits.ROUNDS, "rounds a person", "Check the subject and session columns.")
    return records, rows, [*absent, *idle, *renumbered, *unfinished]


def _meetings(rows: pd.DataFrame) -> Array | None:
    return rows["meeting"].to_numpy() if "meeting" in rows else None


def _panel(records: Records, rows: pd.DataFrame, game: Game) -> Panel:
    rules = simultaneous(game)
    role, notes = role_indexes(records, [each.name for each in rules.roles])
    condition, games, condition_names = conditions(records, game)
    notes += unmet_texts(records, game, games, {text for formula in rules.formulas for text in formula.quoted()})
    action = action_indexes(records, "action", rules.roles, role)
    rows = rows.assign(condition=condition, role_index=role, action_index=action)
    seating = seat(records, rules, role, action, _meetings(rows))
    draws = chance_draws(records, rules.chance, games, condition)
    rows["payoff"], checks = obtained(records, rules, games, rows, draws, seating)
    learning, restarts = spells(rows, games)
    rows, notes = rows.join(learning), [*notes, *restarts]
    rows["unit"], unit_name = people.units(records, rows, alone=game.players == 1)
    if len(rows) > game.players and (rows["step"] == 0).all():
        notes.append("Nobody has two rounds in one spell of learning, so no model can learn from these data.")
    for key in ("session", "subject", "match", "group"):
        rows[key] = respelled(records.column(key)) if key in records else 1 if key == "match" else np.nan
    offsets = np.cumsum([0, *(len(each.actions) for each in rules.roles)])
    rows["role"] = pd.array([each.name for each in rules.roles], dtype="str").take(role)
    rows["action"] = pd.array([a for each in rules.roles for a in each.actions], dtype="str").take(
        offsets[role] + action
    )
    used = {records.name(key) for key in USUAL if key in records}
    return Panel(
        game=game,
        games=games,
        condition_names=condition_names,
        rows=rows[[*LABELS, "timed_out", "payoff", *NUMBERS]],
        draws=draws,
        extra=records.sheet.labelled().drop(columns=list(used)).reset_index(drop=True),
        seating=seating,
        unit_name=unit_name,
        source=records.sheet.source,
        notes=(*notes, *checks),
    )


def _column_notes(records: Records, game: Game) -> list[str]:
    found = records.found
    meanings = [*USUAL, *TREE_COLUMNS] if isinstance(game.rules, Tree) else list(USUAL)
    notes = [f"Columns: {', '.join(f'{key}={found[key]}' for key in meanings if key in found)}."]
    if of_game := [key if key == name else f"{key}={name}" for key, name in found.items() if key not in meanings]:
        notes.append(f"Taken row by row from the data, in place of the game's: {listing(of_game)}.")
    if kept := [f"{name}={as_text(value)}" for name, value in game.parameters.items() if name not in found]:
        notes.append(f"Parameters with no column keep the game's value: {listing(kept)}.")
    if found.get("session") == FILE:
        notes.append("There is no session column, so each file is a session with people of its own.")
    if otree.PERSON in records.sheet.frame and "timed_out" not in found:
        notes.append(
            "oTree records a timeout as if it were a choice. If pages had time limits, add its PageTimes file."
        )
    return notes


def _play_notes(records: Records, rows: pd.DataFrame) -> list[str]:
    notes = []
    if records.found.get("match") == ztree.TREATMENT and rows["match_index"].any():
        treatments = listing(map(as_text, np.unique(rows["match"])))
        notes.append(f"z-Tree's treatments {treatments} are read as successive matches; --treatment picks among them.")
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
    planned, last = panel.game.protocol.rounds, panel.rows["round"].max()
    if planned is None or last == planned:
        return []
    found = f"play goes on to round {last:,}" if last > planned else f"no match goes past round {last:,}"
    return [
        f"The game's protocol has rounds = {planned}, but {found}. Some models use that length, so if it is not the"
        f" experiment's, correct it in the game file or with --protocol rounds={last}."
    ]
