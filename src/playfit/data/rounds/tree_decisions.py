"""The decisions in a file of a game tree, in which a person's round has a row for each."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array, changes, run_starts
from playfit.data import attendance, missing
from playfit.data.choices import label_places
from playfit.data.keys import any_in, numbered, over, places_by, repeated
from playfit.data.records import Records, naming
from playfit.data.rounds import paths, people
from playfit.data.rounds.payoffs import checked, recorded_payoffs
from playfit.data.rounds.recorded import Decisions, Rounds
from playfit.errors import InputError, counted
from playfit.games import Game, Tree


def places_in_round(records: Records, tree: Tree) -> Array:
    """Numbers that put each person's rows of a round in order. Under perfect recall, sets are listed in one."""
    for each in tree.seats:
        tree.actions_taken(each)  # refuses a set that can be reached twice in a round
    for key in (key for key in ("group", "role") if len(tree.seats) > 1 and key not in records):
        raise InputError(
            f"a path through a game tree is worked out from each group's decisions, and there is no {key} column."
            f" Add one, or name it with {naming(key)}"
        )
    decided, role = records.filled("action"), records.rows["role_index"]
    if "stage" in records:
        records.require("stage", ~(decided & np.isnan(stage := records.numbers("stage"))))
        return np.nan_to_num(stage, nan=np.inf)
    if "information_set" not in records or any(each.forgets is not None for each in tree.roles):
        if repeated(records.numbered("session", "subject", "match", "round")[decided]).any():
            records.note("There is no stage column, so each person's rows of a round are taken in the file's order.")
        return np.arange(len(records))
    codes, texts = records.texts("information_set")
    sets = np.array([label_places(texts, [at.name for at in each.sets]) for each in tree.roles])[role.clip(0), codes]
    remedy = "Use the names that `solve` shows, or ignore the column with `columns={'information_set': None}`"
    problem = f"{records.name('information_set')} is not an information set of the role"
    records.refuse(decided & (role >= 0) & (sets < 0), problem, remedy, _shown(records, tree))
    return np.where(sets < 0, np.inf, sets)


def with_paths(records: Records, tree: Tree) -> Records:
    """The rows of rounds that were played, with each one's `stage` from 1 and what `_follow` adds."""
    rows, decided, group = records.rows, records.filled("action"), records.ranks("group")
    first = run_starts(changes(rows["person_round"]))
    rows["stage"] = np.where(decided, np.arange(len(records)) - first + 1, 0)
    copied = (decided & ~changes(rows["person_round"], rows["place"])) | (rows["stage"] > len(tree.levels))
    records.refuse(
        any_in(rows["person_round"], copied | (decided & (group != group[first]))),
        "the same person and round come with a repeated decision, or with several groups,",
        people.REPEATED,
        _shown(records, tree),
    )
    _follow(records, tree)
    played = (rows["terminal"] >= 0) | (rows["set_index"] >= 0)
    attendance.require_choices(records, played & records.own)
    return records.take(played)


def along_paths(records: Records, rounds: Rounds[Tree], games: tuple[Game, ...]) -> Decisions:
    """The decisions of rows `with_paths`, and one row of each person-round that has none."""
    tree, terminal = rounds.shapes[0], np.empty((1, rounds.effects.shape[1]))
    terminal[0, records.rows["group_round"]] = records.rows["terminal"]
    records = records.take(own := np.flatnonzero(records.own))
    starts, stage = changes(person_round := records.rows["person_round"]), records.rows["stage"]
    mixed = any_in(person_round, changes(records.rows["condition"]) & ~starts)
    remedy = "Give them one value in all of a person's rows of a round."
    records.refuse(mixed, "the game's parameters change within a round", remedy, list(games[0].parameters))
    if watched := ((kept := starts | (stage > 0)) & (records.rows["set_index"] < 0)).sum():
        records.note(f"People learn from {counted(watched, 'round')} in which they had no decision to make.")
    rows = pd.DataFrame(records.rows).assign(row=own, payoff=_payoffs(records, tree, games))
    numbers = {"role": "role_index", "set": "set_index", "slot": "action_index"}
    rows = rows[kept].merge(tree.moves.rename(columns=numbers), how="left")
    made, moves = rows[rows["set_index"] >= 0], np.full((stage.max() + 1, len(rounds.seat)), np.nan)
    width = np.array([each.width for each in tree.roles])[made["role_index"]]
    moves[made["stage"], made["person_round"]] = made["set_index"] * width + made["action_index"]
    of_last_set = {role: len(each.sets[-1].actions) if each.sets else 1 for role, each in enumerate(tree.roles)}
    made = rows[["row", "action", "action_index", "set_index"]].assign(
        first_open=0,
        open=rows["open"].fillna(rows["role_index"].map(of_last_set)).astype(int),
        cell=rows["cell"].fillna(0).astype(int),
        option=rows["action_index"],
        payoff=rows["payoff"],
        incomplete=rows["terminal"] < 0,
        stage=rows["stage"].astype("Int64").where(rows["stage"] > 0),
    )
    draws = {name: np.append(each, np.array(None))[rows["terminal"]] for name, each in tree.draws.items()}
    rounds = replace(rounds, known=rounds.known | {"terminal": terminal}, actions={"moves": moves})
    made = made.join(rows[["information_set", "terminal"]])
    return Decisions(made, pd.DataFrame(draws, index=rows.index, dtype="str"), rounds)


def _follow(records: Records, tree: Tree) -> None:
    """Give the rows their round's `terminal` history, and their decision's `set_index` and `action_index`.

    Where a decision is missing the terminal is -1. The others of that round stand if their information set is the same
    whatever the missing one was. `unplaced` marks the person-rounds that have a decision which does not.
    """
    group_round, stage, person = (records.rows[name] for name in ("group_round", "stage", "person"))
    own, walker = records.own, paths.Walker(tree, paths.by_value(records.take(stage > 0), tree))
    terminal, sets, slots, fault, faults = whole = paths.follow(records, walker, stage)
    if walker.by_value:
        records.note(f"In {records.name('action')}, 0 is the first action of each decision, 1 the second and so on.")
    after_gap = _after_gap(records, terminal >= 0)
    unfinished = np.isin(fault, [place for place, each in enumerate(faults) if each.unfinished])
    gapped = (terminal < 0) & (unfinished | any_in(group_round, after_gap | (~own & (stage > 0))))
    _refuse_faults(records, tree, whole, (terminal < 0) & ~gapped)
    _refuse_faults(records, tree, whole, missing.never_whole(person, ~gapped, own & (stage > 0), len(tree.roles)))
    if gapped.any():
        trusted = np.where(after_gap | (~own & ~unfinished), 0, stage)[gapped]
        partial = paths.follow(part := records.take(gapped), replace(walker, allows_gaps=True), trusted)
        _refuse_faults(part, tree, partial, partial.fault >= 0)
        sets[gapped], slots[gapped] = partial.set, partial.slot
        note = f"A decision is missing in {counted(len(np.unique(group_round[gapped])), 'round')} of a group."
        note += f" Kept {counted((gapped & own & (sets >= 0)).sum(), 'other decision')} of those rounds"
        lost = ((stage > 0) & (sets < 0) & own).sum()
        note += f", and left out {lost:,} whose information set the gap leaves open." if lost else "."
        records.notes.extend([note, missing.PASSED_OVER])
    if short := len(np.unique(group_round[~gapped & (over(group_round, person, "nunique") < len(tree.roles))])):
        records.note(
            f"In {counted(short, 'round')} of a group, someone with no decision to make has no row, and so learns"
            " nothing from it. If they saw the outcome, give them a row with their group and role and an empty action."
        )
    unplaced = any_in(records.rows["person_round"], (stage > 0) & (sets < 0))
    records.rows.update(terminal=terminal, set_index=sets, action_index=np.maximum(slots, 0), unplaced=unplaced)


def _after_gap(records: Records, whole: Array) -> Array:
    """The decisions, in rounds that are not `whole`, that come after one which their person did not make.

    An earlier empty action of theirs shows it, and so does a stage that no whole round has at that point.
    """
    role, stage, place, person_round = (records.rows[name] for name in ("role_index", "stage", "place", "person_round"))
    decided, turn = stage > 0, numbered(role, stage)
    after = place > over(person_round, np.where(decided, np.nan, place), "min")
    if "stage" in records:  # an empty row may then be of a decision that the path passed by
        after &= ~any_in(numbered(turn, place), whole & decided)
    if "stage" in records or "information_set" in records:
        after |= place > over(turn, np.where(whole & decided, place, np.nan), "max")
    return np.asarray(over(person_round, after & decided, "cummax") & decided & ~whole)


def _refuse_faults(records: Records, tree: Tree, found: paths.Paths, faulty: Array) -> None:
    """Stop at the first fault among the `faulty` rows."""
    for number in found.fault[faulty][:1]:
        problem, remedy, _ = found.faults[number]
        records.refuse_groups(faulty & (found.fault == number), problem, remedy, _shown(records, tree))


def _shown(records: Records, tree: Tree) -> list[str]:
    return [key for key in ("group", "role", *tree.file_columns, "action", *tree.draws) if key in records]


def _payoffs(records: Records, tree: Tree, games: tuple[Game, ...]) -> Array:
    """Each row's whole payoff of the round. The record is that, or else parts that add up to it."""
    terminal, role, person_round = (records.rows[name] for name in ("terminal", "role_index", "person_round"))
    paid, chance = np.empty((2, len(records)))
    for index, at in places_by(records.rows["condition"]):
        paid[at] = tree.payoffs(games[index].scope)[terminal[at], role[at]]
        chance[at] = tree.chance_probabilities(games[index].scope)[terminal[at]]
    paid[terminal < 0] = chance[terminal < 0] = np.nan
    remedy = "Check the game's parameters."
    records.refuse_groups(chance == 0, "chance cannot take this path", remedy, _shown(records, tree))
    recorded, late = recorded_payoffs(records, games), any_in(person_round, records.rows["timed_out"])
    sums = pd.Series(recorded).groupby(person_round).transform("sum", min_count=1).to_numpy()
    if (abs(sums - paid) > 1e-6)[~late].sum() < (abs(recorded - paid) > 1e-6)[~late].sum():
        recorded = np.where(terminal < 0, np.nan, sums)  # the parts of an unfinished round are not all there
        records.detail(f"{records.name('payoff')} is added up over each person's rows of a round.")
    payoff = checked(records, games[0].name, recorded, paid, terminal >= 0, late)
    otherwise = over(person_round, np.where(payoff != paid, payoff, np.nan), "last")
    return np.where(records.rows["unplaced"], np.nan, np.where(np.isnan(otherwise), paid, otherwise))
