"""The decisions in a file of a game tree, in which a person's round has a row for each."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array, changes, run_starts
from playfit.data import attendance, missing
from playfit.data.choices import label_places
from playfit.data.keys import any_in, places_by
from playfit.data.records import Records
from playfit.data.rounds import paths, people
from playfit.data.rounds.payoffs import checked, recorded_payoffs
from playfit.data.rounds.recorded import DECISION_COLUMNS, Decisions, Rounds
from playfit.errors import InputError, counted, option
from playfit.games import Game, Tree
from playfit.notes import Detail


def places_in_round(records: Records, tree: Tree, role: Array) -> tuple[Array, list[str]]:
    """Numbers that put each person's rows of a round in order, and notes."""
    for each in tree.seats:
        tree.actions_taken(each)  # refuses a set that can be reached twice in a round
    for key in (key for key in ("group", "role") if len(tree.seats) > 1 and key not in records):
        raise InputError(
            f"a path through a game tree is worked out from each group's decisions, and there is no {key} column."
            f" Add one, or name it with {option('columns', {key: 'COLUMN'})}"
        )
    decided = records.column("action").notna().to_numpy()
    if (place := _places(records, tree, role, decided)) is not None:
        return place, []
    keys = pd.DataFrame({key: records.ranks(key) for key in ("session", "subject", "match", "round")})
    note = "There is no stage column, so each person's rows of a round are taken in the file's order."
    return np.arange(len(records)), [note] * bool(keys[decided].duplicated().any())


def with_paths(records: Records, tree: Tree, rows: pd.DataFrame) -> tuple[Records, pd.DataFrame, list[str]]:
    """The rows of rounds that were played, with each one's `stage` from 1 and what `_followed` adds; and notes."""
    person_round, place, group = rows["person_round"].to_numpy(), rows["place"].to_numpy(), records.ranks("group")
    decided, first = records.column("action").notna().to_numpy(), run_starts(changes(person_round))
    stage = np.where(decided, np.arange(len(rows)) - first + 1, 0)
    copied = (decided & ~changes(person_round, place)) | (stage > len(tree.levels))
    records.refuse(
        any_in(person_round, copied | (decided & (group != group[first]))),
        "the same person and round come with a repeated decision, or with several groups,",
        people.REPEATED,
        _shown(records, tree),
    )
    rows, notes = _followed(records, tree, rows.assign(stage=stage))
    played = ((rows["terminal"] >= 0) | (rows["set_index"] >= 0)).to_numpy()
    attendance.require_choices(records, played & ~rows["outsider"].to_numpy())
    return records.take(played), rows[played], notes


def along_paths(records: Records, rounds: Rounds[Tree], rows: pd.DataFrame, games: tuple[Game, ...]) -> Decisions:
    """The decisions of rows `with_paths`, and one row of each person-round that has none."""
    tree, own = rounds.shapes[0], np.flatnonzero(~rows["outsider"].to_numpy())
    terminal = np.empty((1, rounds.effects.shape[1]))
    terminal[0, rows["group_round"]] = rows["terminal"]
    records, rows = records.take(own), rows.take(own).assign(row=own)
    person_round = rows["person_round"].to_numpy()
    mixed = any_in(person_round, changes(rows["condition"].to_numpy()) & ~changes(person_round))
    remedy = "Give them one value in all of a person's rows of a round."
    records.refuse(mixed, "the game's parameters change within a round", remedy, list(games[0].parameters))
    rows["payoff"], notes = _payoffs(records, tree, games, rows)
    rows = rows[changes(person_round) | (rows["stage"] > 0)].merge(_moves(tree), how="left")
    made, moves = rows[rows["set_index"] >= 0], np.full((rows["stage"].max() + 1, len(rounds.seat)), np.nan)
    moves[made["stage"], made["person_round"]] = made["move"]
    if watched := len(rows) - len(made):
        notes.insert(0, f"People learn from {counted(watched, 'round')} in which they had no decision to make.")
    of_last_set = {role: len(each.sets[-1].actions) if each.sets else 1 for role, each in enumerate(tree.roles)}
    rows = rows.assign(
        stage=rows["stage"].astype("Int64").where(rows["stage"] > 0),
        incomplete=rows["terminal"] < 0,
        first_open=0,
        open=rows["open"].fillna(rows["role_index"].map(of_last_set)).astype(int),
        cell=rows["cell"].fillna(0).astype(int),
        option=rows["action_index"],
    )
    draws = {
        name: np.where(rows["incomplete"], np.array(None), each[rows["terminal"]]) for name, each in tree.draws.items()
    }
    rounds = replace(rounds, known=rounds.known | {"terminal": terminal}, actions={"moves": moves})
    columns = [*DECISION_COLUMNS, *tree.file_columns, "terminal"]
    return Decisions(rows[columns], pd.DataFrame(draws, index=rows.index, dtype="str"), rounds, notes)


def _moves(tree: Tree) -> pd.DataFrame:
    """What a panel holds of every move that can be made."""
    moves = [
        (role, index, slot, each.name, action, len(each.actions), each.cell, index * own.width + slot)
        for role, own in enumerate(tree.roles)
        for index, each in enumerate(own.sets)
        for action, slot in zip(each.actions, each.slots, strict=True)
    ]
    return pd.DataFrame(
        moves, columns=["role_index", "set_index", "action_index", "information_set", "action", "open", "cell", "move"]
    )


def _places(records: Records, tree: Tree, role: Array, decided: Array) -> Array | None:
    """Numbers that rise over a person's decisions. Under perfect recall, a role's sets are listed in such an order."""
    if "stage" in records:
        stage = records.numbers("stage")
        records.require("stage", ~(decided & np.isnan(stage)))
        return np.nan_to_num(stage, nan=np.inf)
    if "information_set" not in records or any(each.forgets is not None for each in tree.roles):
        return None
    codes, texts = records.texts("information_set")
    sets = np.array([label_places(texts, [where.name for where in each.sets]) for each in tree.roles])[
        role.clip(0), codes
    ]
    remedy = "Use the names that `solve` shows, or ignore the column with `columns={'information_set': None}`"
    problem = f"{records.name('information_set')} is not an information set of the role"
    records.refuse(decided & (role >= 0) & (sets < 0), problem, remedy, _shown(records, tree))
    return np.where(sets < 0, np.inf, sets)


def _followed(records: Records, tree: Tree, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows with their round's `terminal` history and their decision's `set_index` and `action_index`; and notes.

    Where a decision is missing the terminal is -1. The others of that round stand if their information set is the same
    whatever the missing one was. `unplaced` marks the person-rounds that have a decision which does not.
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
    unplaced = any_in(rows["person_round"].to_numpy(), unplaced)
    return rows.assign(terminal=terminal, set_index=sets, action_index=np.maximum(slots, 0), unplaced=unplaced), notes


def _after_gap(records: Records, rows: pd.DataFrame, whole: Array) -> Array:
    """The decisions, in rounds that are not `whole`, that come after one which their person did not make.

    An earlier empty action of theirs shows it, and so does a stage that no whole round has at that point.
    """
    decided, person_round = rows["stage"] > 0, rows["person_round"]
    after = rows["place"] > rows["place"].where(~decided).groupby(person_round).transform("min")
    if "stage" in records or "information_set" in records:
        points = pd.MultiIndex.from_frame(rows[["role_index", "stage", "place"]])
        seen = points[whole & decided]
        if "stage" in records:  # an empty row may then be of a decision that the path passed by
            after &= ~points.isin(seen)
        known = points.droplevel("place").isin(seen.droplevel("place"))
        later = rows["place"] > rows["place"].where(whole).groupby([rows["role_index"], rows["stage"]]).transform("max")
        after |= known & later
    return ((after & decided).groupby(person_round).cummax() & decided).to_numpy() & ~whole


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
    return [key for key in ("group", "role", *tree.file_columns, "action", *tree.draws) if key in records]


def _payoffs(records: Records, tree: Tree, games: tuple[Game, ...], rows: pd.DataFrame) -> tuple[Array, list[str]]:
    """Each row's whole payoff of the round, and notes. The record is that, or else parts that add up to it."""
    terminal, role, person_round = (rows[name].to_numpy() for name in ("terminal", "role_index", "person_round"))
    paid, chance = np.empty(len(rows)), np.empty(len(rows))
    for index, at in places_by(rows["condition"].to_numpy()):
        paid[at] = tree.payoffs(games[index].scope)[terminal[at], role[at]]
        chance[at] = tree.chance_probabilities(games[index].scope)[terminal[at]]
    paid[terminal < 0] = chance[terminal < 0] = np.nan
    _refuse_rounds(records, tree, rows, chance == 0, "chance cannot take this path", "Check the game's parameters.")
    recorded = recorded_payoffs(records, games)
    late, notes = any_in(person_round, rows["timed_out"].to_numpy()), []
    sums = pd.Series(recorded).groupby(person_round).transform("sum", min_count=1).to_numpy()
    if (abs(sums - paid) > 1e-6)[~late].sum() < (abs(recorded - paid) > 1e-6)[~late].sum():
        recorded = np.where(terminal < 0, np.nan, sums)  # the parts of an unfinished round are not all there
        notes = [Detail(f"{records.name('payoff')} is added up over each person's rows of a round.")]
    payoff, checks = checked(records, games[0].name, recorded, paid, terminal >= 0, late)
    otherwise = pd.Series(payoff).where(payoff != paid).groupby(person_round).transform("last").to_numpy()
    payoff = np.where(np.isnan(otherwise), paid, otherwise)
    return np.where(rows["unplaced"], np.nan, payoff), [*notes, *checks]
