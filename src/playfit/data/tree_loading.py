"""From rows of decisions in a game tree to a checked panel. A turn is one person's round."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.data import attendance, missing
from playfit.data.choices import label_places, role_indexes
from playfit.data.columns import USUAL, Columns
from playfit.data.keys import any_in, changes, numbered, places_by, respelled, run_starts
from playfit.data.panel import LABELS, NUMBERS, Panel
from playfit.data.records import Records, counted
from playfit.data.rounds import paths, people
from playfit.data.rounds.parameters import conditions, outsiders_differ
from playfit.data.rounds.payoffs import checked
from playfit.data.rounds.sequences import sequences
from playfit.data.tree_panel import TreePanel
from playfit.errors import InputError, listing, option
from playfit.games import Game, Tree


def tree_panel(tree: Tree, records: Records, game: Game, given: Columns, outsider: Array) -> tuple[Panel, list[str]]:
    """The panel, and notes on the rows left out. An `outsider`'s row counts only as a move that others faced."""
    for role in tree.seats:
        tree.actions_taken(role)  # refuses a set that can be reached twice in a round
    for key in ("group", "role") if game.players > 1 else ():
        if key not in records:
            raise InputError(
                f"a path through a game tree is worked out from each group's decisions, and there is no {key} column."
                f" Add one, or name it with {option('columns', {key: 'COLUMN'})}"
            )
    kept, idle = attendance.in_play(records, outsider, tree.decisions["terminal"].nunique() < len(tree.terminals))
    attendance.require_choices(records, kept)
    records, rows, notes = _in_order(records.take(kept), game, tree, outsider[kept])
    _check_groups(records, tree, rows)
    rows["timed_out"] = attendance.timeouts(records, given)
    rows, unmade = _with_paths(records, tree, rows)
    played = ((rows["terminal"] >= 0) | (rows["set_index"] >= 0)).to_numpy()
    attendance.require_choices(records, played & ~rows["outsider"].to_numpy())
    records, rows = records.take(played), rows[played].reset_index(drop=True)
    linked = rows if "group" in records else rows.drop(columns="group_round")
    rows["unit"], unit_name = people.units(records, linked, alone=game.players == 1)
    others_differ = outsiders_differ(records, game, rows)
    own = ~rows["outsider"].to_numpy()
    records, rows = records.take(own), rows[own].reset_index(drop=True)
    rows = rows.assign(**{name: numbered(rows[name].to_numpy()) for name in ("person", "turn", "unit")})
    panel = _panel(records, game, tree, rows, unit_name, notes)
    return replace(panel, others_differ=others_differ), [*idle, *unmade]


def _in_order(records: Records, game: Game, tree: Tree, outsider: Array) -> tuple[Records, pd.DataFrame, list[str]]:
    """The rows by person, round and decision, with those that hold no decision last in their turn; and notes."""
    role, notes = role_indexes(records, game, records.column("action").notna().to_numpy() & ~outsider)
    records, role, outsider = records.take(role >= 0), role[role >= 0], outsider[role >= 0]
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
    group = records.ranks("group")
    copied = (decided & ~changes(turn, place[order])) | (stage > len(tree.levels))
    records.refuse(
        any_in(turn, copied | (role != role[first]) | (decided & (group != group[first]))),
        "the same person and round come with a repeated decision, or with several roles or groups,",
        people.REPEATED,
        _shown(records, tree),
    )
    rows = rows.assign(turn=turn, role_index=role, stage=stage, place=place[order], outsider=outsider[order])
    return (
        records,
        rows.assign(group_round=numbered(rows["group_round"].to_numpy()) if "group_round" in rows else turn),
        notes + renumbered,
    )


def _places_in_turn(records: Records, tree: Tree, role: Array, decided: Array) -> Array | None:
    """Numbers that rise over each turn's decisions. Under perfect recall, a role's sets are listed in such an order."""
    if "stage" in records:
        stage = records.numbers("stage")
        records.require("stage", ~(decided & np.isnan(stage)))
        return np.nan_to_num(stage, nan=np.inf)
    if "information_set" not in records or any(each.forgets is not None for each in tree.roles):
        return None
    codes, texts = records.texts("information_set")
    sets = np.array([label_places(texts, [where.name for where in each.sets]) for each in tree.roles])[role, codes]
    remedy = "Use the names that `solve` shows, or ignore the column with `columns={'information_set': None}`"
    problem = f"{records.name('information_set')} is not an information set of the role"
    records.refuse(decided & (sets < 0), problem, remedy, _shown(records, tree))
    return np.where(sets < 0, np.inf, sets)


def _check_groups(records: Records, tree: Tree, rows: pd.DataFrame) -> None:
    group_round, role = rows["group_round"].to_numpy(), rows["role_index"].to_numpy()
    firsts = changes(rows["turn"].to_numpy())
    members = np.array([np.bincount(group_round, firsts & (role == each)) for each in tree.seats])[:, group_round]
    remedy = (
        "If group numbers start again in each lab session, add `columns={'session': 'COLUMN'}`. Else check the roles."
    )
    problem = f"the group is not the game's ({listing(f'1 {each.name}' for each in tree.roles)})"
    _refuse_rounds(records, tree, rows, members.max(axis=0) > 1, problem, remedy)


def _with_paths(records: Records, tree: Tree, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows with their round's `terminal` history and their decision's `set_index` and `action_index`; and notes.

    Where a decision is missing the terminal is -1. The others of that round stand if their information set is the same
    whatever the missing one was. `unplaced` marks the turns that have a decision which does not.
    """
    group_round, role, stage, person = (
        rows[name].to_numpy() for name in ("group_round", "role_index", "stage", "person")
    )
    own, walker = ~rows["outsider"].to_numpy(), paths.Walker(tree, paths.by_value(records.take(stage > 0), tree))
    whole = paths.follow(records, walker, group_round, role, stage)
    terminal, sets, slots = whole.terminal, whole.set, whole.slot
    notes = [f"In {records.name('action')}, 0 is the first action of each decision, 1 the second and so on."]
    notes *= walker.by_value
    after_gap = _after_gap(records, rows, terminal >= 0)
    unfinished = np.isin(whole.fault, [place for place, each in enumerate(whole.faults) if each.unfinished])
    gapped = (terminal < 0) & (unfinished | any_in(group_round, after_gap | (~own & (stage > 0))))
    _refuse_faults(records, tree, rows, whole, (terminal < 0) & ~gapped)
    _refuse_faults(records, tree, rows, whole, missing.never_whole(person, ~gapped, own & (stage > 0), len(tree.roles)))
    if gapped.any():
        trusted = np.where(after_gap | (~own & ~unfinished), 0, stage)[gapped]
        part, lenient = records.take(gapped), replace(walker, allows_gaps=True)
        partial = paths.follow(part, lenient, group_round[gapped], role[gapped], trusted)
        _refuse_faults(part, tree, rows[gapped], partial, partial.fault >= 0)
        sets[gapped], slots[gapped] = partial.set, partial.slot
    unplaced = (stage > 0) & (sets < 0)
    if gapped.any():
        note = f"A decision is missing in {counted(len(np.unique(group_round[gapped])), 'round')} of a group."
        note += f" Kept {counted((gapped & own & (sets >= 0)).sum(), 'other decision')} of those rounds"
        lost = (unplaced & own).sum()
        note += f", and left out {lost:,} whose information set the gap leaves open." if lost else "."
        notes += [note, missing.PASSED_OVER]
    members = pd.Series(person).groupby(group_round).transform("nunique").to_numpy()
    if short := len(np.unique(group_round[~gapped & (members < len(tree.roles))])):
        notes.append(
            f"In {counted(short, 'round')} of a group, someone with no decision to make has no row, and so learns"
            " nothing from it. If they saw the outcome, give them a row with their group and role and an empty action."
        )
    unplaced = any_in(rows["turn"].to_numpy(), unplaced)
    return rows.assign(terminal=terminal, set_index=sets, action_index=np.maximum(slots, 0), unplaced=unplaced), notes


def _after_gap(records: Records, rows: pd.DataFrame, whole: Array) -> Array:
    """The decisions, in rounds that are not `whole`, that come after one which their person did not make.

    An empty action earlier in the turn shows it, and so does a stage that no whole round has at that point of a turn.
    """
    decided, turn = rows["stage"] > 0, rows["turn"]
    after = rows["place"] > rows["place"].where(~decided).groupby(turn).transform("min")
    if "stage" in records or "information_set" in records:
        points = pd.MultiIndex.from_frame(rows[["role_index", "stage", "place"]])
        seen = points[whole & decided]
        if "stage" in records:  # an empty row may then be of a decision that the path passed by
            after &= ~points.isin(seen)
        known = points.droplevel("place").isin(seen.droplevel("place"))
        later = rows["place"] > rows["place"].where(whole).groupby([rows["role_index"], rows["stage"]]).transform("max")
        after |= known & later
    return ((after & decided).groupby(turn).cummax() & decided).to_numpy() & ~whole


def _refuse_faults(records: Records, tree: Tree, rows: pd.DataFrame, found: paths.Paths, faulty: Array) -> None:
    """Stop at the first fault among the `faulty` rows."""
    for number in found.fault[faulty][:1]:
        problem, remedy, _ = found.faults[number]
        _refuse_rounds(records, tree, rows, faulty & (found.fault == number), problem, remedy)


def _refuse_rounds(records: Records, tree: Tree, rows: pd.DataFrame, faulty: Array, problem: str, remedy: str) -> None:
    """Stop if any row is faulty, showing each group's round together."""
    if faulty.any():
        order = np.argsort(rows["group_round"].to_numpy(), kind="stable")
        records.take(order).refuse(faulty[order], problem, remedy, _shown(records, tree))


def _shown(records: Records, tree: Tree) -> list[str]:
    return [key for key in ("group", "role", *tree.decision_keys, "action", *tree.draws) if key in records]


def _payoffs(records: Records, tree: Tree, games: tuple[Game, ...], rows: pd.DataFrame) -> tuple[Array, list[str]]:
    """Each row's whole payoff of the round, and notes. The record is that, or else parts that add up to it."""
    terminal, role, turn = (rows[name].to_numpy() for name in ("terminal", "role_index", "turn"))
    paid, chance = np.empty(len(rows)), np.empty(len(rows))
    for index, at in places_by(rows["condition"].to_numpy()):
        paid[at] = tree.payoffs(games[index].scope)[terminal[at], role[at]]
        chance[at] = tree.chance_probabilities(games[index].scope)[terminal[at]]
    paid[terminal < 0] = chance[terminal < 0] = np.nan
    _refuse_rounds(records, tree, rows, chance == 0, "chance cannot take this path", "Check the game's parameters.")
    recorded = records.numbers("payoff") if "payoff" in records else np.full(len(rows), np.nan)
    late, notes = any_in(turn, rows["timed_out"].to_numpy()), []
    sums = pd.Series(recorded).groupby(turn).transform("sum", min_count=1).to_numpy()
    if (abs(sums - paid) > 1e-6)[~late].sum() < (abs(recorded - paid) > 1e-6)[~late].sum():
        recorded = np.where(terminal < 0, np.nan, sums)  # the parts of an unfinished round are not all there
        notes = [f"{records.name('payoff')} is added up over each person's rows of a round."]
    payoff, checks = checked(records, games[0].name, recorded, paid, terminal >= 0, late)
    otherwise = pd.Series(payoff).where(payoff != paid).groupby(turn).transform("last").to_numpy()
    payoff = np.where(np.isnan(otherwise), paid, otherwise)
    return np.where(rows["unplaced"], np.nan, payoff), [*notes, *checks]


def _panel(records: Records, game: Game, tree: Tree, rows: pd.DataFrame, unit_name: str, notes: list[str]) -> TreePanel:
    """The panel of the decisions, and of one row of each turn that has none."""
    condition, games, condition_names = conditions(records, game)
    turn = rows["turn"].to_numpy()
    firsts = changes(turn)
    mixed = any_in(turn, changes(condition) & ~firsts)
    remedy = "Give them one value in all of a person's rows of a round."
    records.refuse(mixed, "the game's parameters change within a round", remedy, list(game.parameters))
    rows = rows.assign(condition=condition)
    rows["payoff"], checks = _payoffs(records, tree, games, rows)
    learning, restarts = sequences(rows[firsts], games)
    rows, notes = rows.join(learning.iloc[turn].set_axis(rows.index)), [*notes, *restarts]
    for key in ("session", "subject", "match", "group"):
        rows[key] = respelled(records.column(key)) if key in records else 1 if key == "match" else np.nan
    kept = firsts | (rows["stage"] > 0).to_numpy()
    keys = ["role_index", "set_index", "action_index"]
    moves = tree.decisions.rename(columns=dict(zip(("role", "set", "slot"), keys, strict=True)))
    rows = rows[kept].merge(moves[[*keys, "information_set", "action"]].drop_duplicates(keys), on=keys, how="left")
    rows["stage"] = rows["stage"].astype("Int64").where(rows["stage"] > 0)
    rows["role"] = pd.array([each.name for each in tree.roles], dtype="str").take(rows["role_index"].to_numpy())
    if watched := int((rows["set_index"] < 0).sum()):
        notes = [*notes, f"People learn from {counted(watched, 'round')} in which they had no decision to make."]
    draws = {
        name: np.where(rows["terminal"] < 0, np.array(None), drawn[rows["terminal"]])
        for name, drawn in tree.draws.items()
    }
    used = {records.name(key) for key in (*USUAL, *tree.decision_keys) if key in records}
    return TreePanel(
        game=game,
        tree=tree,
        games=games,
        condition_names=condition_names,
        rows=rows[[*LABELS, *tree.decision_keys, "timed_out", "payoff", *NUMBERS, "set_index", "terminal"]],
        draws=pd.DataFrame(draws, index=rows.index, dtype="str"),
        extra=missing.other_columns(records.take(kept), used),
        seating=None,
        unit_name=unit_name,
        source=records.sheet.source,
        notes=(*notes, *checks),
    )
