"""From rows of choices, in a game in which everyone moves at once, to a checked panel."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.data import attendance, missing
from playfit.data.choices import action_indexes, role_indexes
from playfit.data.columns import USUAL, Columns
from playfit.data.keys import any_in, numbered, respelled
from playfit.data.panel import LABELS, NUMBERS, Panel
from playfit.data.records import Records, counted
from playfit.data.rounds import people
from playfit.data.rounds.parameters import chance_draws, conditions, outsiders_differ, unmet_texts
from playfit.data.rounds.payoffs import obtained
from playfit.data.rounds.realised import realised_indexes, realised_notes
from playfit.data.rounds.seating import Seating, refuse_groups, seat
from playfit.data.rounds.sequences import sequences
from playfit.data.rounds.totals import total_key
from playfit.games import Game, Simultaneous


def simultaneous_panel(
    rules: Simultaneous, records: Records, game: Game, given: Columns, outsider: Array
) -> tuple[Panel, list[str]]:
    """The panel, and notes on the rows left out. An `outsider`'s row counts only as a move that others faced."""
    kept, idle = attendance.in_play(records, outsider)
    attendance.require_choices(records, kept)
    records, outsider = records.take(kept), outsider[kept]
    order, rows, renumbered = people.in_order(records)
    records, rows["outsider"] = records.take(order), outsider[order]
    rows["timed_out"] = attendance.timeouts(records, given)
    records, rows, unmade = _moves(records, game, rules, rows)
    limits.within(
        np.bincount(rows["person"]).max(), limits.ROUNDS, "rounds a person", "Check the subject and session columns."
    )
    rows["realised_index"] = realised_indexes(records, game, rules, rows)
    seating = seat(records, game, rules, rows)
    rows["unit"], unit_name = people.units(records, rows, alone=game.players == 1)
    others_differ = outsiders_differ(records, game, rows)
    own = ~rows["outsider"].to_numpy()
    records, rows, seating = records.take(own), rows[own].reset_index(drop=True), seating and seating.take(own)
    rows = rows.assign(**{name: numbered(rows[name].to_numpy()) for name in ("person", "unit")})
    panel = replace(_panel(records, rows, game, rules, seating, unit_name), others_differ=others_differ)
    return panel, [*idle, *renumbered, *unmade, *_unknown_notes(records, panel, rows)]


def _moves(
    records: Records, game: Game, rules: Simultaneous, rows: pd.DataFrame
) -> tuple[Records, pd.DataFrame, list[str]]:
    """The rows that hold a move, with their role and action; and notes on the rest."""
    own, person = ~rows["outsider"].to_numpy(), rows["person"].to_numpy()
    blank = records.column("action").isna().to_numpy()
    attendance.require_choices(records, own & ~blank)
    group_round = rows["group_round"].to_numpy() if "group_round" in rows else None
    role, notes = role_indexes(records, game, own & ~blank)
    action = action_indexes(records, "action", rules.roles, np.maximum(role, 0), own)
    if group_round is not None and "other_action" not in records and not total_key(records, game):
        rows["short"] = short = np.bincount(group_round)[group_round] < game.players
        remedy = (
            "These people are never in a whole group. If they played a game for fewer, leave them out with `where=` or"
            " change the game. If their partners never moved, give each a row with an empty action. If this column is"
            " not who played with whom, name the one that is with `columns={'group': 'COLUMN'}`, or none with"
            " `columns={'group': None}`"
        )
        if (never := missing.never_whole(person, ~short, own & ~blank, game.players)).any():
            refuse_groups(records, rules, never, group_round, remedy)
    bye = np.zeros_like(blank) if group_round is None else ~any_in(group_round, ~blank | _others_moved(records, game))
    notes += missing.unmade_notes(blank, rows["timed_out"].to_numpy(), person, bye, own)
    kept = (action >= 0) & (role >= 0)
    rows = rows.assign(role_index=role, action_index=action)[kept].reset_index(drop=True)
    return records.take(kept), rows.assign(person=numbered(rows["person"].to_numpy())), notes


def _others_moved(records: Records, game: Game) -> Array:
    """Whether each row itself records a move by someone else: the partner's action, or a total other than 0."""
    if "other_action" in records:
        return records.column("other_action").notna().to_numpy()
    key = total_key(records, game)
    return np.nan_to_num(records.values(key)) != 0 if key else np.zeros(len(records), bool)


def _panel(
    records: Records, rows: pd.DataFrame, game: Game, rules: Simultaneous, seating: Seating | None, unit_name: str
) -> Panel:
    role, action = rows["role_index"].to_numpy(), rows["action_index"].to_numpy()
    condition, games, condition_names = conditions(records, game)
    notes = unmet_texts(records, game, games, {text for formula in rules.formulas for text in formula.quoted()})
    rows = rows.assign(condition=condition)
    draws = chance_draws(records, rules.chance, games, condition)
    rows["payoff"], checks = obtained(records, rules, games, rows, draws, seating)
    learning, restarts = sequences(rows, games)
    rows, notes = rows.join(learning), [*notes, *realised_notes(records, rules, games, rows), *restarts]
    if len(rows) > game.players and (rows["step"] == 0).all():
        notes.append("Nobody has two rounds in one learning sequence, so no model can learn from these data.")
    for key in ("session", "subject", "match", "group"):
        rows[key] = respelled(records.column(key)) if key in records else 1 if key == "match" else np.nan
    rows["role"] = pd.array([each.name for each in rules.roles], dtype="str").take(role)
    rows["action"] = pd.array(rules.action_labels(role, action), dtype="str")
    used = {records.name(key) for key in USUAL if key in records}
    under_noise = ["realised_index"] if "realised" in records or rules.is_noisy else []
    return Panel(
        game=game,
        games=games,
        condition_names=condition_names,
        rows=rows[[*LABELS, "timed_out", "payoff", *NUMBERS, *under_noise]],
        draws=draws,
        extra=missing.other_columns(records, used),
        seating=seating,
        unit_name=unit_name,
        source=records.sheet.source,
        notes=(*notes, *checks),
    )


def _unknown_notes(records: Records, panel: Panel, rows: pd.DataFrame) -> list[str]:
    """Count the choices whose rounds are known only in part."""
    notes, incomplete = [], panel.incomplete
    if (unrealised := rows["realised_index"].to_numpy() < 0).any():
        notes.append(f"Kept {counted(unrealised.sum(), 'choice')} of which the move that took effect is not recorded.")
    if (incomplete := incomplete & ~unrealised).any():
        if "short" in rows:
            short = rows["short"].to_numpy()
            kinds = {"the group lacks a member's row": incomplete & short, "another made no move": incomplete & ~short}
        else:
            key = "other_action" if "other_action" in records else total_key(records, panel.game)
            kinds = {f"{records.name(str(key))} is empty": incomplete}
        counts = ", ".join(f"{marked.sum():,} where {kind}" for kind, marked in kinds.items() if marked.any())
        notes.append(f"Kept {counted(incomplete.sum(), 'choice')} whose others' moves are not all known: {counts}.")
        if never := rows["person"][~any_in(rows["person"].to_numpy(), ~panel.incomplete)].nunique():
            notes.append(f"For {counted(never, 'person', 'people')} that is every round.")
    for name, column in [("payoff", panel.rows["payoff"]), *panel.draws.items()]:
        if str(name) in records and (blank := (column.isna() & ~panel.incomplete).sum()):
            notes.append(f"{records.name(str(name))} is unknown in {counted(blank, 'row')} of whole rounds.")
    return [*notes, missing.PASSED_OVER] if notes else []
