"""From rows of decisions in a game tree to a checked panel. A turn is one person's round."""

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.data import attendance, paths, people
from playfit.data.choices import label_places, role_indexes
from playfit.data.columns import USUAL, Columns
from playfit.data.keys import any_in, changes, numbered, places_by, ranked, respelled, run_starts
from playfit.data.panel import LABELS, NUMBERS
from playfit.data.parameters import conditions
from playfit.data.payoffs import checked
from playfit.data.records import Records, counted
from playfit.data.spells import spells
from playfit.data.tree_panel import TreePanel
from playfit.errors import InputError, listing
from playfit.games import Game, Tree
from playfit.games.decisions import decisions

TREE_COLUMNS = ("stage", "information_set")
"""The meanings that a column can have only in a tree."""


def tree_panel(records: Records, game: Game, tree: Tree, given: Columns) -> tuple[TreePanel, Array, list[str]]:
    """The panel, which of its rows are outsiders', and notes on the rows left out."""
    for role in tree.seats:
        tree.actions_taken(role)  # refuses a set that can be reached twice in a round
    for key in ("group", "role") if game.players > 1 else ():
        if key not in records:
            raise InputError(
                f"a path through a game tree is worked out from each group's decisions, and there is no {key} column."
                f" Add one, or name it with --columns {key}=COLUMN"
            )
    outsider, absent = attendance.outsiders(records)
    kept, idle = attendance.in_play(records, outsider, decisions(tree)["terminal"].nunique() < len(tree.terminals))
    attendance.require_choices(records, kept)
    records, rows, notes = _in_order(records.take(kept), tree, outsider[kept])
    _check_groups(records, tree, rows)
    arguments = (rows[name].to_numpy() for name in ("meeting", "role_index", "stage"))
    rows["terminal"], faults, coding = paths.terminals(records, tree, *arguments)
    kept, unfinished = _finished(records, tree, rows, faults)
    attendance.require_choices(records, kept & ~rows["outsider"].to_numpy())
    records, rows = records.take(kept), rows[kept].reset_index(drop=True)
    rows = rows.assign(**{name: numbered(rows[name].to_numpy()) for name in ("person", "turn")})
    rows["timed_out"] = attendance.timeouts(records, given)
    kept = ((rows["stage"] > 0) | changes(rows["turn"].to_numpy())).to_numpy()
    panel = _panel(records, game, tree, rows, kept, [*notes, *coding])
    return panel, rows["outsider"].to_numpy()[kept], [*absent, *idle, *unfinished]


def _in_order(records: Records, tree: Tree, outsider: Array) -> tuple[Records, pd.DataFrame, list[str]]:
    """The rows by person, round and decision, with those that hold no decision last in their turn; and notes."""
    role, notes = role_indexes(records, [each.name for each in tree.roles])
    records.require("round", ~np.isnan(rounds := records.numbers("round")))
    turn = numbered(*(records.codes(key) for key in ("session", "subject", "match")), rounds)
    decided = records.column("action").notna().to_numpy()
    place = _places_in_turn(records, tree, role, decided)
    if place is None:
        place = np.arange(len(records))
        if np.bincount(turn, decided).max() > 1:
            notes.append("There is no stage column, so each person's rows of a round are taken in the file's order.")
    order = np.lexsort((place, ~decided, turn))
    turns, rows, renumbered = people.in_order(records.take(order[changes(turn[order])]))
    turn = np.argsort(turns)[turn]
    order = np.lexsort((place, ~decided, turn))
    records, turn, role, decided = records.take(order), turn[order], role[order], decided[order]
    limits.within(np.bincount(rows["person"]).max(), limits.ROUNDS, "rounds a person", "Check the subject column.")
    rows, first = rows.iloc[turn].reset_index(drop=True), run_starts(changes(turn))
    stage = np.where(decided, np.arange(len(turn)) - first + 1, 0)
    group = ranked(records.column("group")) if "group" in records else np.zeros_like(turn)
    copied = (decided & ~changes(turn, place[order])) | (stage > len(tree.levels))
    records.refuse(
        any_in(turn, copied | (role != role[first]) | (decided & (group != group[first]))),
        "the same person and round come with a repeated decision, or with several roles or groups,",
        "Remove the copies. If subject numbers start again in each lab session, or rounds in each match, name the"
        " column that tells them apart: --columns session=COLUMN or --columns match=COLUMN",
        _shown(records, tree),
    )
    rows = rows.assign(turn=turn, role_index=role, stage=stage, outsider=outsider[order])
    return (
        records,
        rows.assign(meeting=numbered(rows["meeting"].to_numpy()) if "meeting" in rows else turn),
        notes + renumbered,
    )


def _places_in_turn(records: Records, tree: Tree, role: Array, decided: Array) -> Array | None:
    """Numbers that rise over each turn's decisions. Under perfect recall, a role's sets are listed in such an order."""
    if "stage" in records:
        stage = records.numbers("stage")
        records.require("stage", ~(decided & np.isnan(stage)))
        return np.nan_to_num(stage)
    if "information_set" not in records or any(each.forgets is not None for each in tree.roles):
        return None
    codes, texts = records.texts("information_set")
    sets = np.array([label_places(texts, [where.name for where in each.sets]) for each in tree.roles])[role, codes]
    remedy = "Use the names that `solve` shows, or ignore the column with --columns information_set="
    problem = f"{records.name('information_set')} is not an information set of the role"
    records.refuse(decided & (sets < 0), problem, remedy, _shown(records, tree))
    return sets


def _check_groups(records: Records, tree: Tree, rows: pd.DataFrame) -> None:
    meeting, role = rows["meeting"].to_numpy(), rows["role_index"].to_numpy()
    firsts = changes(rows["turn"].to_numpy())
    members = np.array([np.bincount(meeting, firsts & (role == each)) for each in tree.seats])[:, meeting]
    if members.max() > 1:
        remedy = "If group numbers start again in each lab session, add --columns session=COLUMN."
    else:
        remedy = (
            "Restore the missing rows. Someone who decides nothing in a round still learns its outcome, so give them a"
            " row with their group and role and an empty action."
        )
    problem = f"the group is incomplete or is not the game's ({listing(f'1 {each.name}' for each in tree.roles)})"
    _refuse_rounds(records, tree, rows, (members != 1).any(axis=0), problem, remedy)


def _finished(records: Records, tree: Tree, rows: pd.DataFrame, faults: list[paths.Fault]) -> tuple[Array, list[str]]:
    """The rows of whole paths, and notes. A round may stop at an empty action if none of the group plays on."""
    terminal, meeting, turn, stage = (rows[name].to_numpy() for name in ("terminal", "meeting", "turn", "stage"))
    last_turn = rows["turn"].where(stage > 0, -1).groupby(rows["person"]).transform("max").to_numpy()
    short = np.isin(-terminal, [number for number, fault in enumerate(faults, 1) if fault.unfinished])
    abandoned = short & any_in(meeting, stage == 0) & ~any_in(meeting, turn < last_turn)
    for number in terminal[(terminal < 0) & ~abandoned][:1]:
        problem, remedy, _ = faults[-number - 1]
        _refuse_rounds(records, tree, rows, (terminal == number) & ~abandoned, problem, remedy)
    note = f"Left out {counted(abandoned.sum(), 'row')} of last rounds that a group did not finish."
    return ~abandoned, [note] if abandoned.any() else []


def _refuse_rounds(records: Records, tree: Tree, rows: pd.DataFrame, faulty: Array, problem: str, remedy: str) -> None:
    """Stop if any row is faulty, showing each group's round together."""
    if faulty.any():
        order = np.argsort(rows["meeting"].to_numpy(), kind="stable")
        records.take(order).refuse(faulty[order], problem, remedy, _shown(records, tree))


def _shown(records: Records, tree: Tree) -> list[str]:
    return [key for key in ("group", "role", *TREE_COLUMNS, "action", *tree.draws) if key in records]


def _payoffs(records: Records, tree: Tree, games: tuple[Game, ...], rows: pd.DataFrame) -> tuple[Array, list[str]]:
    """Each row's whole payoff of the round, and notes. The record is that, or else parts that add up to it."""
    terminal, role, turn = (rows[name].to_numpy() for name in ("terminal", "role_index", "turn"))
    paid, chance = np.empty(len(rows)), np.empty(len(rows))
    for index, at in places_by(rows["condition"].to_numpy()):
        paid[at] = tree.payoffs(games[index].scope)[terminal[at], role[at]]
        chance[at] = tree.chance_probabilities(games[index].scope)[terminal[at]]
    _refuse_rounds(records, tree, rows, chance == 0, "chance cannot take this path", "Check the game's parameters.")
    recorded = records.numbers("payoff") if "payoff" in records else np.full(len(rows), np.nan)
    late, notes = any_in(turn, rows["timed_out"].to_numpy()), []
    sums = pd.Series(recorded).groupby(turn).transform("sum", min_count=1).to_numpy()
    if (abs(sums - paid) > 1e-6)[~late].sum() < (abs(recorded - paid) > 1e-6)[~late].sum():
        recorded, notes = sums, [f"{records.name('payoff')} is added up over each person's rows of a round."]
    payoff, checks = checked(records, games[0].name, recorded, paid, np.ones(len(rows), dtype=bool), late)
    otherwise = pd.Series(payoff).where(payoff != paid).groupby(turn).transform("last").to_numpy()
    return np.where(np.isnan(otherwise), paid, otherwise), [*notes, *checks]


def _panel(records: Records, game: Game, tree: Tree, rows: pd.DataFrame, kept: Array, notes: list[str]) -> TreePanel:
    """The panel of the `kept` rows: the decisions, and one row of each turn that has none."""
    condition, games, condition_names = conditions(records, game)
    turn = rows["turn"].to_numpy()
    firsts = changes(turn)
    mixed = any_in(turn, changes(condition) & ~firsts)
    remedy = "Give them one value in all of a person's rows of a round."
    records.refuse(mixed, "the game's parameters change within a round", remedy, list(game.parameters))
    rows = rows.assign(condition=condition)
    rows["payoff"], checks = _payoffs(records, tree, games, rows)
    learning, restarts = spells(rows[firsts], games)
    rows, notes = rows.join(learning.iloc[turn].set_axis(rows.index)), [*notes, *restarts]
    linked = rows if "group" in records else rows.drop(columns="meeting")
    rows["unit"], unit_name = people.units(records, linked, alone=game.players == 1)
    for key in ("session", "subject", "match", "group"):
        rows[key] = respelled(records.column(key)) if key in records else 1 if key == "match" else np.nan
    moves = decisions(tree).rename(columns={"role": "role_index", "set": "set_index", "slot": "action_index"})
    rows = rows[kept].merge(moves, on=["terminal", "role_index", "stage"], how="left")
    rows = rows.fillna({"set_index": -1, "action_index": 0}).astype({"set_index": "int64", "action_index": "int64"})
    rows["stage"] = rows["stage"].astype("Int64").where(rows["stage"] > 0)
    rows["role"] = pd.array([each.name for each in tree.roles], dtype="str").take(rows["role_index"].to_numpy())
    if watched := int((rows["set_index"] < 0).sum()):
        notes = [*notes, f"People learn from {counted(watched, 'round')} in which they had no decision to make."]
    draws = {name: drawn[rows["terminal"]] for name, drawn in tree.draws.items()}
    used = {records.name(key) for key in (*USUAL, *TREE_COLUMNS) if key in records}
    return TreePanel(
        game=game,
        tree=tree,
        games=games,
        condition_names=condition_names,
        rows=rows[[*LABELS, *TREE_COLUMNS, "timed_out", "payoff", *NUMBERS, "set_index", "terminal"]],
        draws=pd.DataFrame(draws, index=rows.index, dtype="str"),
        extra=records.sheet.labelled().drop(columns=list(used))[kept].reset_index(drop=True),
        seating=None,
        unit_name=unit_name,
        source=records.sheet.source,
        notes=(*notes, *checks),
    )
