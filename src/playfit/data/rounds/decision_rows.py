"""The rows of a panel in a game in stages: one for each decision, with what was open and where it is learned."""

import numpy as np
import pandas as pd

from playfit.data import missing
from playfit.data.keys import any_in
from playfit.data.records import Records, counted
from playfit.data.rounds.recorded import RecordedRounds
from playfit.data.rounds.staged_seating import target_positions
from playfit.data.sources.cells import as_text


def decision_rows(records: Records, rounds: RecordedRounds, turns: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A row for each decision that is known, in order of play; and notes on the others."""
    parts, payoff = [], turns["payoff"].to_numpy()
    for batch in rounds.batches(np.arange(len(turns))):
        outcome, first_set = rounds.outcome(batch, payoff[batch]), 0
        for (stage, cells), (faced, action) in zip(
            outcome.rules.roles[outcome.role].with_cells(), outcome.decisions, strict=True
        ):
            faced = stage.in_turn(faced, action)
            is_known = ~np.isnan(faced.count + faced.up_to_amount + faced.near.sum(0) + action)
            labels = np.array(stage.actions, object)[np.nan_to_num(action).astype(int)]
            if stage.continuous:
                labels = np.array([list(map(as_text, outcome.value(stage.name)))], object)
            targets = target_positions(records, rounds, batch, stage.targets) if stage.about_others else 0
            columns = {
                "turn": batch,
                "set_index": first_set + np.arange(stage.targets)[:, None],
                "stage": stage.name,
                "target": targets,
                "action": np.where(faced.is_made == 0, None, labels),
                "action_index": action,
                "first_open": np.where(is_known, faced.first, action),
                "open": np.where(is_known, faced.count, 1),
                "cell": cells.start + stage.cell_of(faced, np),
                "option": np.where(is_known, stage.option_of(faced, action, np), 0),
                "is_known": is_known,
            }
            parts.append(
                pd.DataFrame({name: np.broadcast_to(each, action.shape).ravel() for name, each in columns.items()})
            )
            first_set += stage.targets
    rows = pd.concat(parts).sort_values(["turn", "set_index"], ignore_index=True)
    turn, is_blank = rows["turn"].to_numpy(), rows["action_index"].isna().to_numpy()
    size = np.array([each.group.size for each in rounds.shapes])[rounds.shape]
    gapped = any_in(rounds.group_round, np.bincount(turn, is_blank) > 0) | (
        np.bincount(rounds.group_round)[rounds.group_round] < size
    )
    rows["incomplete"] = gapped[turn]
    own, notes = ~turns["outsider"].to_numpy()[turn], []
    if blank := (is_blank & own).sum():
        notes.append(f"Left out {counted(blank, 'decision')} with no move, or about someone who has no row.")
    if unknown := (own & ~is_blank & ~rows["is_known"]).sum():
        notes.append(f"{counted(unknown, 'decision')} cannot be scored, since what the person faced is not all known.")
    if forced := (own & rows["is_known"] & (rows["open"] == 1) & rows["action"].notna()).sum():
        notes.append(f"{counted(forced, 'decision')} had one action open. They count in averages, and are not scored.")
    if partial := (own & ~is_blank & gapped[turn]).sum():
        notes += [f"Kept {counted(partial, 'decision')} of rounds whose moves are not all known.", missing.PASSED_OVER]
    rows = rows[own & ~is_blank].reset_index(drop=True)
    whole_numbers = dict.fromkeys(["action_index", "first_open", "open", "option"], "int64")
    rows = rows.astype(whole_numbers | {"action": "str", "stage": "str"})
    return rows.assign(target=rows["target"].astype("Int64").where(rows["target"] > 0)), notes
