"""From a table of choices to a checked `Panel`, in any game."""

from typing import Any, cast

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import changes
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


def build_panel(records: Records, game: Game, given: Columns) -> Panel:
    game, shapes, records.rows["shape"] = shapes_of(records, game)
    tree, key = None if game.rules.stages else cast(Tree, game.rules), others.stating_key(records, game)
    records = attendance.in_play(records, game.rules.may_end_unplayed)
    attendance.require_choices(records, moved := records.filled("action") & records.own)
    records.rows["role_index"] = role_indexes(records, game, moved)
    if tree:
        records.rows["place"] = places_in_round(records, tree)
    records = people.in_order(records)
    records.rows["timed_out"] = attendance.timeouts(records, given)
    records = _with_seats(records, game, shapes, key)
    records = _renumbered(with_paths(records, tree)) if tree else records
    condition = records.rows["condition"] = np.zeros(len(records), np.int64)
    condition[records.own], games, condition_names = conditions(records.take(records.own), game)
    records.rows["unit"], unit_name = people.units(records, alone := len(game.rules.moving_seats) == 1)
    first = records.take(changes(records.rows["person_round"]))
    tells_others = alone or "group" in records or key is not None
    rounds: Rounds[Any] = Rounds.blank(shapes, first.rows, scope_by_row(first, game), tells_others)
    made, draws, rounds = along_paths(records, rounds, games) if tree else stage_by_stage(records, rounds, games)
    attendance.require_choices(records, (at := made.pop("row").to_numpy()) >= 0)
    others_differ, records = outsiders_differ(records, game), records.take(at)
    rows = _labelled(records, game).assign(**{str(name): each.array for name, each in made.items()})
    rows = rows.assign(**sequences(records, games))
    used = {records.name(name) for name in (*USUAL, *(tree.file_columns if tree else ())) if name in records}
    return Panel(
        game=game,
        games=games,
        condition_names=condition_names,
        rows=rows.filter(list(dict.fromkeys([*LABELS, "timed_out", "payoff", *NUMBERS, *made.columns, "position"]))),
        draws=draws,
        extra=missing.other_columns(records, used),
        rounds=rounds,
        unit_name=unit_name,
        source=records.source,
        others_differ=others_differ,
    )


def _with_seats(records: Records, game: Game, shapes: tuple[Rules, ...], key: str | None) -> Records:
    """The rows that take a seat, with that seat.

    A row without a move keeps its seat where it may still tell of a later decision, a position or a draw.
    """
    rows, blank = records.rows, ~records.filled("action")
    role, group_round = rows["role_index"], rows["group_round"]
    kept, is_idle = role >= 0, ~np.isin(role, [-1, *game.rules.moving_seats])
    movers = np.array([len(each.moving_seats) for each in shapes])[rows["shape"]]
    rows["short"] = np.bincount(group_round, ~is_idle)[group_round] < movers
    if game.rules.aggregates:
        rows["action_index"] = first_actions(records, "action", shapes, role, records.own)
        kept &= (rows["action_index"] >= 0) | (len(shapes) > 1)
    if game.rules.stages:
        kept &= ~blank | has_parameters(records, game.parameters)
        may_be_forced = np.array([not each.is_plain or each.width == 1 for each in game.roles])[role]
        rows["unmade"] = blank & ~(kept & may_be_forced)
        bye = ~any_in(group_round, ~blank | others.others_moved(records, key)) & ("group" in records)
        missing.note_unmade(records, bye)
    records = _renumbered(records.take(kept))
    first = records.take(changes(person_round := records.rows["person_round"]))
    most = np.bincount(first.rows["person"]).max()
    limits.within(most, limits.ROUNDS, "rounds a person", "Check the subject and session columns.")
    records.rows["seat"] = seats(first, shapes, key is not None)[person_round]
    return records


def _renumbered(records: Records) -> Records:
    """Once some rows are left out."""
    records.rows.update({name: numbered(records.rows[name]) for name in ("person", "person_round", "group_round")})
    return records


def _labelled(records: Records, game: Game) -> pd.DataFrame:
    """The rows with their ids as the file has them, and with people and units numbered from 0."""
    rows = pd.DataFrame(records.rows | {name: numbered(records.rows[name]) for name in ("person", "unit")}, copy=False)
    for key in ("session", "subject", "match", "group", *["position"] * ("position" in game.rules.file_columns)):
        rows[key] = respelled(records.column(key)) if key in records else 1 if key == "match" else np.nan
    return rows.assign(role=pd.array([each.name for each in game.roles], dtype="str").take(records.rows["role_index"]))
