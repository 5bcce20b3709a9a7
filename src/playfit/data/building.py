"""From a table of choices to a checked `Panel`, in any game."""

from typing import Any, cast

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array, changes
from playfit.data import attendance, missing
from playfit.data.choices import first_actions, role_indexes
from playfit.data.columns import USUAL, Columns
from playfit.data.keys import any_in, numbered, respelled
from playfit.data.panel import LABELS, NUMBERS, Panel
from playfit.data.records import Records
from playfit.data.rounds import others, people
from playfit.data.rounds.decisions import stage_by_stage
from playfit.data.rounds.parameters import conditions, has_parameters, outsiders_differ, scope_by_row, shapes_of
from playfit.data.rounds.recorded import Rounds
from playfit.data.rounds.seating import seats
from playfit.data.rounds.sequences import sequences
from playfit.data.rounds.tree_decisions import along_paths, places_in_round, with_paths
from playfit.games import Game, Rules, Tree
from playfit.notes import Caution


def build_panel(records: Records, game: Game, given: Columns, outsider: Array) -> Panel:
    """An `outsider`'s row counts only as a move that others faced."""
    game, shapes, shape = shapes_of(records, game)
    tree, key = None if game.rules.stages else cast(Tree, game.rules), others.stating_key(records, game)
    kept, notes = attendance.in_play(records, outsider, game.rules.may_end_unplayed)
    attendance.require_choices(records, kept)
    records, rows = _in_order(
        records.take(kept), game, tree, pd.DataFrame({"outsider": outsider, "shape": shape})[kept], notes
    )
    rows["timed_out"] = attendance.timeouts(records, given)
    records, rows = _with_seats(records, game, shapes, rows, key, notes)
    if tree:
        records, rows, gaps = with_paths(records, tree, rows)
        rows, notes = _renumbered(rows), notes + gaps
    own, first = ~rows["outsider"].to_numpy(), changes(rows["person_round"].to_numpy())
    condition, games, condition_names = conditions(records.take(own), game)
    rows["condition"] = pd.Series(condition, rows.index[own]).reindex(rows.index, fill_value=0)
    rows["unit"], unit_name = people.units(records, rows, alone=(alone := len(game.rules.moving_seats) == 1))
    tells_others = alone or "group" in records or key is not None
    rounds: Rounds[Any] = Rounds.blank(shapes, rows[first], scope_by_row(records.take(first), game), tells_others)
    made = along_paths(records, rounds, rows, games) if tree else stage_by_stage(records, rounds, rows, games)
    at, others_differ = made.rows["row"].to_numpy(), outsiders_differ(records, game, rows)
    attendance.require_choices(records, at >= 0)
    records, rows = records.take(at), rows.take(at).reset_index(drop=True)
    rows = _with_labels(records, game, rows.assign(**{str(name): each.array for name, each in made.rows.items()}))
    learning, restarts = _learning(rows, games)
    further = [name for name in (*made.rows.columns, "position") if name in rows and name != "row"]
    used = {records.name(name) for name in (*USUAL, *(tree.file_columns if tree else ())) if name in records}
    return Panel(
        game=game,
        games=games,
        condition_names=condition_names,
        rows=rows.join(learning)[list(dict.fromkeys([*LABELS, "timed_out", "payoff", *NUMBERS, *further]))],
        draws=made.draws,
        extra=missing.other_columns(records, used),
        rounds=made.rounds,
        unit_name=unit_name,
        source=records.sheet.source,
        notes=(*notes, *made.notes, *restarts),
        others_differ=others_differ,
    )


def _in_order(
    records: Records, game: Game, tree: Tree | None, rows: pd.DataFrame, notes: list[str]
) -> tuple[Records, pd.DataFrame]:
    """The rows in each person's order of play, with their roles. It adds to the `notes`."""
    moved = records.column("action").notna().to_numpy() & ~rows["outsider"].to_numpy()
    attendance.require_choices(records, moved)
    role, of_roles = role_indexes(records, game, moved)
    place, of_places = places_in_round(records, tree, role) if tree else (None, [])
    order, times, of_rounds = people.in_order(records, role, place)
    notes += [*of_rounds, *of_roles, *of_places]
    rows = rows.assign(role_index=role, **({} if place is None else {"place": place}))
    return records.take(order), rows.take(order).reset_index(drop=True).join(times)


def _with_seats(
    records: Records, game: Game, shapes: tuple[Rules, ...], rows: pd.DataFrame, key: str | None, notes: list[str]
) -> tuple[Records, pd.DataFrame]:
    """The rows that take a seat, with that seat. It adds to the `notes`.

    A row without a move keeps its seat where it may still tell of a later decision, a position or a draw.
    """
    own, group_round = ~rows["outsider"].to_numpy(), rows["group_round"].to_numpy()
    blank, kept = records.column("action").isna().to_numpy(), rows["role_index"].to_numpy() >= 0
    is_idle = ~np.isin(rows["role_index"], [-1, *game.rules.moving_seats])
    movers = np.array([len(each.moving_seats) for each in shapes])[rows["shape"]]
    rows["short"] = np.bincount(group_round, ~is_idle)[group_round] < movers
    if game.rules.aggregates:
        rows["action_index"] = first_actions(records, "action", shapes, rows, own)
        kept &= (rows["action_index"].to_numpy() >= 0) | (len(shapes) > 1)
    if game.rules.stages:
        kept &= ~blank | has_parameters(records, game.parameters)
        bye = ~any_in(group_round, ~blank | others.others_moved(records, key)) & ("group" in records)
        may_be_forced = np.array([not role.is_plain or role.width == 1 for role in game.roles])[rows["role_index"]]
        rows["unmade"] = unmade = blank & ~(kept & may_be_forced)
        notes += missing.unmade_notes(unmade, rows["timed_out"].to_numpy(), rows["person"].to_numpy(), bye, own)
    records, rows = records.take(kept), _renumbered(rows[kept])
    first = changes(rows["person_round"].to_numpy())
    most = np.bincount(rows["person"][first]).max()
    limits.within(most, limits.ROUNDS, "rounds a person", "Check the subject and session columns.")
    seat, placed = seats(records.take(first), shapes, rows[first], key is not None)
    notes += placed
    return records, rows.assign(seat=seat[rows["person_round"]])


def _renumbered(rows: pd.DataFrame) -> pd.DataFrame:
    """Once some rows are left out."""
    numbers = {name: numbered(rows[name].to_numpy()) for name in ("person", "person_round", "group_round")}
    return rows.assign(**numbers).reset_index(drop=True)


def _with_labels(records: Records, game: Game, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with their ids as the file has them, and with people and units numbered from 0."""
    for key in ("session", "subject", "match", "group", *["position"] * ("position" in game.rules.file_columns)):
        rows[key] = respelled(records.column(key)) if key in records else 1 if key == "match" else np.nan
    rows["role"] = pd.array([each.name for each in game.roles], dtype="str").take(rows["role_index"].to_numpy())
    return rows.assign(**{name: numbered(rows[name].to_numpy()) for name in ("person", "unit")})


def _learning(rows: pd.DataFrame, games: tuple[Game, ...]) -> tuple[pd.DataFrame, list[str]]:
    """Each decision's treatment, learning sequence and step, and notes."""
    first, cells = changes(rows["person_round"].to_numpy()), dict[object, int]()
    of_rules = {
        each: cells.setdefault(tuple(role.cells for role in each.roles), len(cells))
        for each in {game.rules for game in games}
    }
    learning, notes = sequences(rows[first], games, np.array([of_rules[game.rules] for game in games]))
    if len(learning) > games[0].players and (learning["step"] == 0).all():
        notes.append(Caution("Nobody has two rounds in one learning sequence, so no model can learn from these data."))
    return learning.take(np.cumsum(first) - 1).set_axis(rows.index), notes
