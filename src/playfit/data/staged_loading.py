"""From rows of a game in stages, or of a game in several shapes, to a checked panel. A turn is a row of the file."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.data import attendance, missing
from playfit.data.choices import role_indexes
from playfit.data.columns import USUAL, Columns
from playfit.data.keys import numbered, respelled
from playfit.data.panel import LABELS, NUMBERS, Panel
from playfit.data.records import Records
from playfit.data.reshape.stage_columns import one_row_a_round
from playfit.data.rounds import people
from playfit.data.rounds.decision_rows import decision_rows
from playfit.data.rounds.parameters import conditions, outsiders_differ
from playfit.data.rounds.recorded import RecordedRounds
from playfit.data.rounds.sequences import sequences
from playfit.data.rounds.staged_seating import seats
from playfit.data.rounds.staged_walk import walk_through
from playfit.data.staged_panel import StagedPanel
from playfit.errors import InputError, listing, option
from playfit.games import Game
from playfit.games.staged.rules import Staged


def staged_panel(
    rules: Staged, records: Records, game: Game, given: Columns, outsider: Array
) -> tuple[Panel, list[str]]:
    """The panel, and notes on the rows left out. An `outsider`'s row counts only as a move that others faced."""
    _require_columns(rules, records)
    frame = records.sheet.frame.assign(**{"(outsider)": outsider})
    records = one_row_a_round(replace(records, sheet=replace(records.sheet, frame=frame)), rules)
    kept, idle = attendance.in_play(records, records.flags("(outsider)"))
    attendance.require_choices(records, kept)
    records, turns, notes = _turns(records.take(kept), game)
    condition, games, condition_names = conditions(records, game)
    shapes = {each.rules: each for each in games}
    turns["condition"], turns["timed_out"] = condition, attendance.timeouts(records, given)
    turns["shape"] = np.array([list(shapes).index(each.rules) for each in games])[condition]
    rounds, placed = _rounds(records, tuple(each.in_stages() for each in shapes.values()), games, turns)
    turns["payoff"], checks = walk_through(records, rounds, turns, given, game)
    linked = turns if "group" in records else turns.drop(columns="group_round")
    turns["unit"], unit_name = people.units(records, linked, alone=game.players == 1)
    others_differ = outsiders_differ(records, game, turns)
    rows, unmade = decision_rows(records, rounds, turns)
    if rows.empty:
        attendance.require_choices(records, np.zeros(len(records), bool))
    turns = turns.loc[rows["turn"].unique()]
    turns = turns.assign(**{name: numbered(turns[name].to_numpy()) for name in ("person", "unit")})
    layouts = pd.factorize(pd.Series([tuple(role.cells for role in each.roles) for each in games]))[0]
    learning, restarts = sequences(turns, games, layouts)
    for key in ("session", "subject", "match", "group", "position"):
        turns[key] = respelled(records.column(key)) if key in records else 1 if key == "match" else np.nan
    turns["role"] = pd.array([each.name for each in rules.roles], dtype="str").take(turns["role_index"].to_numpy())
    rows, at = rows.join(turns.join(learning), on="turn"), rows["turn"].to_numpy()
    drawn = [each.name for each in rules.quantities if each.name in records]
    draws = {
        name: rounds.known[name][np.minimum(rounds.seat, len(rounds.known[name]) - 1), rounds.group_round]
        for name in drawn
    }
    used = {"(outsider)", *(records.name(key) for key in USUAL if key in records)}
    further = ["stage", "target", "position", "set_index", "turn", "first_open", "open", "cell", "option"]
    panel = StagedPanel(
        game=game,
        games=games,
        condition_names=condition_names,
        rows=rows[[*LABELS, "timed_out", "payoff", *NUMBERS, *further, "incomplete"]],
        draws=pd.DataFrame({name: values[at] for name, values in draws.items()}, index=rows.index),
        extra=missing.other_columns(records.take(at), used),
        seating=None,
        rounds=rounds,
        unit_name=unit_name,
        source=records.sheet.source,
        notes=(*restarts, *checks, *_answered_notes(rules)),
        others_differ=others_differ,
    )
    return panel, [*idle, *notes, *placed, *unmade]


def _require_columns(rules: Staged, records: Records) -> None:
    if "realised" in records:
        raise InputError(
            f"{records.name('realised')} would give moves changed by noise, which this game does not have. Ignore the"
            " column with `columns={'realised': None}`."
        )
    has_later_moves = len(rules.in_order) > 1 and not ("other_action" in records and rules.group.size == 2)
    if "group" not in records and rules.group.size > 1 and (has_later_moves or rules.group.pairwise):
        raise InputError(
            "what people faced in each stage is worked out from their group's rows, and there is no column of groups."
            " Add one, or name it with `columns={'group': 'COLUMN'}`."
        )
    seen = rules.group.names(*(formula for turn in rules.in_order for stage in turn for formula in stage.formulas))
    for name in (draw.name for draw in rules.chance if draw.name in seen and draw.name not in records):
        raise InputError(
            f"what people saw before they chose depends on the draw {name}, and there is no column for it. Add"
            f" one, or name it with {option('columns', {name: 'COLUMN'})}"
        )


def _turns(records: Records, game: Game) -> tuple[Records, pd.DataFrame, list[str]]:
    """The records in each person's order of play, with their role and group_round; and notes."""
    moved = records.column("action").notna().to_numpy()
    role, notes = role_indexes(records, game, moved & ~records.flags("(outsider)"))
    has_parameters = np.all([records.column(name).notna() for name in game.parameters if name in records], axis=0)
    kept = (role >= 0) & (moved | has_parameters)
    records, role = records.take(kept), role[kept]
    order, turns, renumbered = people.in_order(records, role)
    records = records.take(order)
    limits.within(np.bincount(turns["person"]).max(), limits.ROUNDS, "rounds a person", "Check the subject column.")
    group_round = numbered(turns["group_round"].to_numpy()) if "group_round" in turns else np.arange(len(turns))
    turns = turns.assign(role_index=role[order], group_round=group_round, outsider=records.flags("(outsider)"))
    return records, turns, [*notes, *renumbered]


def _rounds(
    records: Records, shapes: tuple[Staged, ...], games: tuple[Game, ...], turns: pd.DataFrame
) -> tuple[RecordedRounds, list[str]]:
    """The rounds with their parameters and nothing else yet, and notes."""
    rules, size = shapes[0], max(each.group.size for each in shapes)
    (seat, notes), group_round = seats(records, shapes, turns), turns["group_round"].to_numpy()
    stages = {stage.name: size if stage.about_others else 1 for turn in rules.in_order for stage in turn}
    known = {}
    for name in [*stages, *(each.name for each in rules.quantities)]:
        members = (size, size) if name in rules.group.pairwise else (size if name in rules.group.personal else 1,)
        known[name] = np.full((*members, group_round.max() + 1), np.nan)
    given = pd.DataFrame([game.scope for game in games], index=range(len(games))).take(turns["condition"].to_numpy())
    for key, column in [*given.items(), ("round", turns["round"]), ("match", turns["match_index"] + 1)]:
        name, shared = str(key), column.groupby(group_round).first().to_numpy(float)
        known[name] = np.tile(shared, (1 if (shared[group_round] == column).all() else size, 1))
        known[name][np.minimum(seat, len(known[name]) - 1), group_round] = column
    actions = {name: np.full((targets, len(turns)), np.nan) for name, targets in stages.items()}
    role, shape = (turns[name].to_numpy() for name in ("role_index", "shape"))
    return RecordedRounds(shapes, group_round, seat, role, shape, known, actions), notes


def _answered_notes(rules: Staged) -> list[str]:
    if not (answered := dict.fromkeys(stage.name for turn in rules.in_order[:-1] for stage in turn)):
        return []
    return [
        f"Later moves may respond to {listing(answered)}, so forgone payoffs are not defined there. Models that take"
        " them get what each action has paid the person on average."
    ]
