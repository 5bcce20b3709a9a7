"""The decisions in a file of a game in stages, with what was open at each and what it paid."""

from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data import missing
from playfit.data.keys import any_in
from playfit.data.records import Records, naming
from playfit.data.rounds import others
from playfit.data.rounds.parameters import caution_of_unmet_texts
from playfit.data.rounds.payoffs import obtained, recorded_payoffs
from playfit.data.rounds.realised import note_noise, realised_indexes
from playfit.data.rounds.recorded import Decisions, Rounds
from playfit.data.rounds.stage_values import partners_moves, seat_partners, stage_values, target_positions
from playfit.data.rounds.walk import make_room, walk
from playfit.data.sources.cells import as_text
from playfit.errors import InputError, counted, listing
from playfit.games import Game, Staged


def stage_by_stage(records: Records, rounds: Rounds[Staged], games: tuple[Game, ...]) -> Decisions:
    """The decisions of records that are one a person-round."""
    rules, shapes, own = rounds.shapes[0], rounds.shapes, records.own
    _require_columns(rules, records)
    if len(shapes) > 1:
        rounds = replace(rounds, shapes=tuple(each.member_by_member for each in shapes))
    make_room(rounds)
    rounds = replace(rounds, realised=realised_indexes(records, rounds))
    key, recorded = others.stating_key(records, games[0]), np.where(own, recorded_payoffs(records, games), np.nan)
    stated = seat_partners(records, rounds) if key == "other_action" else None
    walk(records, rounds, stage_values(records, rounds), recorded)
    if stated is not None:
        differs = abs(stated - partners_moves(rounds)) > 1e-6 * (1 + abs(stated))
        others.refuse_contradiction(records, "other_action", differs)
    elif key:
        rounds = others.with_totals(records, key, rounds, shapes)
    made = _decision_rows(records, rounds)
    records.rows["incomplete"] = _incomplete(rounds, made, records.rows["short"])
    made = _kept(records, made[own[made["row"]]])
    payoff, at = obtained(records, rounds, games, recorded), made["row"].to_numpy()
    made = made.assign(payoff=payoff[at], incomplete=records.rows["incomplete"][at])
    recorded_draws = (each.name for each in rules.quantities if each.name in records)
    draws = pd.DataFrame({name: rounds.value(name)[at] for name in recorded_draws}, index=made.index)
    if rounds.realised is not None:
        made["realised_index"] = rounds.realised[at]
    both = made.assign(**{name: records.rows[name][at] for name in ("person", "role_index", "condition", "short")})
    _note_unknown(records, both, draws, key)
    caution_of_unmet_texts(records, games, {text for formula in rules.formulas for text in formula.quoted()})
    note_noise(records, games, both)
    if answered := dict.fromkeys(stage.name for together in rules.in_order[:-1] for stage in together):
        records.note(
            f"Later moves may respond to {listing(answered)}, so forgone payoffs are not defined there. Models that"
            " take them get what each action has paid the person on average."
        )
    return Decisions(made, draws, rounds)


def _require_columns(rules: Staged, records: Records) -> None:
    if "realised" in records and not rules.has_one_choice:
        raise InputError(
            f"{records.name('realised')} would give moves changed by noise, which this game does not have. Ignore the"
            " column with `columns={'realised': None}`."
        )
    has_later_moves = any(stage.order and not stage.plans for stage in rules.stages) and not (
        "other_action" in records and rules.group.size == 2
    )
    if "group" not in records and len(rules.moving_seats) > 1 and (has_later_moves or rules.group.pairwise):
        raise InputError(
            "what people faced in each stage is worked out from their group's rows, and there is no column of groups."
            " Add one, or name it with `columns={'group': 'COLUMN'}`."
        )
    seen = rules.group.names(*(formula for stage in rules.stages for formula in stage.formulas))
    for name in (draw.name for draw in rules.chance if draw.name in seen and draw.name not in records):
        raise InputError(
            f"what people saw before they chose depends on the draw {name}, and there is no column for it. Add"
            f" one, or name it with {naming(name)}"
        )


def _decision_rows(records: Records, rounds: Rounds[Staged]) -> pd.DataFrame:
    """A row for each decision, in order of play. One whose situation is not all known counts as forced."""
    parts = []
    for rules, role, at in rounds.batches():
        part, first_set = rounds.take(at), 0
        for (stage, cells), (faced, action) in zip(
            rules.roles[role].with_cells(), rules.decisions(part, role), strict=True
        ):
            faced, place = stage.in_turn(faced, action), np.nan_to_num(action, nan=-1).astype(np.int64)
            is_known = ~np.isnan(faced.count + faced.up_to_amount + faced.near.sum(0) + action)
            labels = np.array(stage.actions, object)[place]
            if stage.continuous:
                labels = np.array([list(map(as_text, part.value(stage.name)))], object)
            columns = {
                "row": at,
                "set_index": np.int16(first_set + np.arange(stage.targets)[:, None]),
                "action": np.where(faced.is_made == 0, None, labels) if stage.only_if else labels,
                "action_index": place,
                "first_open": np.where(is_known, faced.first, place).astype(np.int16),
                "open": np.where(is_known, faced.count, 1).astype(np.int16),
                "cell": np.int16(cells.start + stage.cell_of(faced, np)),
                "option": np.where(is_known, stage.option_of(faced, action, np), 0).astype(np.int16),
                "is_known": is_known,
            }
            if not rules.aggregates:
                columns["stage"] = stage.name
            if any(each.plans for each in rules.stages):
                columns["plan"] = np.array(stage.columns)[:, None]
            if rules.group.pairwise:
                columns["target"] = target_positions(records, rounds, at, stage.targets) if stage.about_others else 0
            parts.append({name: np.broadcast_to(each, action.shape).ravel() for name, each in columns.items()})
            first_set += stage.targets
    order = np.argsort(np.concatenate([part["row"] for part in parts]), kind="stable")
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}, copy=False)


def _incomplete(rounds: Rounds[Staged], made: pd.DataFrame, short: Array) -> Array:
    """Whether some move of each person-round's group is unknown, in data that tell of the others at all."""
    group_round, later = rounds.group_round, made[(made["action_index"] < 0) & (made["set_index"] > 0)]
    gaps = ((rounds.effects >= 0).sum(0)[group_round] < rounds.size) | np.isin(group_round, group_round[later["row"]])
    if made["set_index"].any():
        gaps |= short
    return np.asarray(rounds.tells_others & (gaps | (rounds.realised is not None and rounds.realised < 0)))


def _kept(records: Records, made: pd.DataFrame) -> pd.DataFrame:
    """The decisions that were made. It notes those that were not, or that cannot be scored.

    Rows of the file that are wholly `unmade` have a note already.
    """
    is_blank, is_known = made["action_index"].to_numpy() < 0, made.pop("is_known").to_numpy()
    if blank := (is_blank & ~records.rows["unmade"][made["row"]]).sum():
        records.note(f"Left out {counted(blank, 'decision')} with no move, or about someone who has no row.")
    if unknown := (~is_blank & ~is_known).sum():
        records.note(f"{counted(unknown, 'decision')} cannot be scored, since what the person faced is not all known.")
    if forced := (is_known & (made["open"] == 1) & made["action"].notna()).sum():
        records.detail(
            f"{counted(forced, 'decision')} had one action open. They count in averages, and are not scored."
        )
    made = made[~is_blank].reset_index(drop=True).astype({"action": "str"})
    if "target" in made:
        made["target"] = made["target"].astype("Int64").where(made["target"] > 0)
    return made


def _note_unknown(records: Records, rows: pd.DataFrame, draws: pd.DataFrame, key: str | None) -> None:
    """Count the choices whose rounds are known only in part. `key` is the column that states the others' play."""
    notes, gaps, short = [], rows["incomplete"].to_numpy(), rows["short"].to_numpy()
    unrealised = rows["realised_index"].to_numpy() < 0 if "realised_index" in rows else np.zeros(len(rows), bool)
    if unrealised.any():
        notes.append(f"Kept {counted(unrealised.sum(), 'choice')} of which the move that took effect is not recorded.")
    if (partial := gaps & ~unrealised).any():
        kinds = {"the group lacks a member's row": partial & short, "another made no move": partial & ~short}
        kinds = {f"{records.name(key)} is empty": partial} if key and not rows["set_index"].any() else kinds
        counts = ", ".join(f"{marked.sum():,} where {kind}" for kind, marked in kinds.items() if marked.any())
        notes.append(f"Kept {counted(partial.sum(), 'choice')} whose others' moves are not all known: {counts}.")
        if never := rows["person"][~any_in(rows["person"].to_numpy(), ~gaps)].nunique():
            notes.append(f"For {counted(never, 'person', 'people')} that is every round.")
    for name, column in [("payoff", rows["payoff"]), *draws.items()]:
        if str(name) in records and (blank := (column.isna() & ~gaps).sum()):
            notes.append(f"{records.name(str(name))} is unknown in {counted(blank, 'row')} of whole rounds.")
    records.notes.extend([*notes, missing.PASSED_OVER] if notes else [])
