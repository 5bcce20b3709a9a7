"""Learning sequences: where a person's learning carries on, and where it starts afresh."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from playfit.arrays import Array, changes, run_starts
from playfit.data.keys import numbered
from playfit.errors import counted, listing, option
from playfit.games import Game
from playfit.notes import Caution, Detail

BLOCK = 5
"""The fewest rounds between two changes of a parameter that make a block of a treatment."""

BRIEF_SHARE = 0.25
"""A parameter is redrawn if at least this share of its stretches are shorter than a block.

A value drawn anew each round lasts a single round in at least half of its stretches, however few its levels and
however uneven their chances. A design in blocks has no such stretches.
"""


def sequences(rows: pd.DataFrame, games: Sequence[Game], layouts: Array) -> tuple[pd.DataFrame, list[str]]:
    """The `treatment`, `sequence` and `step` of rows that are one a person and round, and notes on the restarts.

    A treatment is a set of values of the parameters that are not redrawn. People learn each role apart from the
    others, and take up where they left off when they return to one. `layouts` numbers each game's set of actions, and
    learning cannot carry on from one such set to another.
    """
    learner = numbered(rows["person"].to_numpy(), rows["role_index"].to_numpy())
    order = np.argsort(learner, kind="stable")
    learner, match, condition = learner[order], *(rows[name].to_numpy()[order] for name in ("match_index", "condition"))
    new_learner, new_match = changes(learner), changes(learner, match)
    levels = {name: _levels(games, name)[condition] for name in games[0].parameters}
    changed = {name: changes(level) & ~new_learner for name, level in levels.items()}
    redrawn = [name for name in levels if _is_redrawn(changed[name], new_learner, new_match)]
    lasting = [name for name in levels if name not in redrawn]
    treatment = numbered(np.zeros(len(rows)), *(levels[name] for name in lasting))
    carry_over = games[0].protocol.carry_over
    by_treatment = changes(treatment) & ~new_learner & (carry_over is not True)
    by_match = new_match & ~new_learner & ~by_treatment & (carry_over is False)
    starts = new_learner | by_treatment | by_match
    by_actions = changes(layouts[condition]) & ~starts
    starts |= by_actions
    back = np.argsort(order)
    step = np.arange(len(rows)) - run_starts(starts)
    found = {"treatment": treatment[back], "sequence": pd.factorize(np.cumsum(starts)[back])[0], "step": step[back]}
    notes: list[str] = []
    if redrawn and carry_over is not True:
        notes.append(
            Caution(
                f"Learning carries on through changes of {listing(redrawn)}, taken as redrawn from round to round. If"
                " each change begins a new game, number those games in a column and add `columns={'match': 'COLUMN'}`."
            )
        )
    if by_treatment.any():
        names = listing(name for name in lasting if changed[name].any())
        notes.append(
            Caution(
                f"Learning restarts {counted(by_treatment.sum(), 'time')} in all, where a person's treatment changes"
                f" ({names}). To carry it on, add {option('protocol', {'carry_over': True})}."
            )
        )
    if by_match.any():
        notes.append(
            Detail(
                f"Learning restarts {counted(by_match.sum(), 'time')} in all at a new match, as the protocol says. To"
                " carry it on, add `protocol={'carry_over': True}`."
            )
        )
    if by_actions.any():
        notes.append(
            f"Learning restarts {counted(by_actions.sum(), 'time')} in all, where a parameter changes a person's"
            " actions. To carry it on, make that parameter a draw that the player sees."
        )
    if further := int(new_learner.sum()) - rows["person"].nunique():
        notes.append(
            Detail(f"Each role is learned apart, so learning starts afresh {counted(further, 'time')} in a new role.")
        )
    return pd.DataFrame(found, index=rows.index), notes


def _levels(games: Sequence[Game], name: str) -> Array:
    """A code for each game's value of a parameter."""
    return pd.factorize(np.array([game.scope[name] for game in games]))[0]


def _is_redrawn(changed: Array, new_learner: Array, new_match: Array) -> bool:
    """Whether a parameter, which has `changed` at these rows, moves from round to round and not with the treatment.

    Only stretches between two changes are judged, since the start or the end of play may cut the others short.
    """
    if not changed.any() or not ((changed & ~new_match).any() or new_match.all()):
        return False
    starts = np.flatnonzero(changed | new_learner)
    lengths = np.diff(starts, append=len(changed))
    between = changed[starts] & np.append(changed[starts][1:], False)
    if not between.any():
        return bool(lengths.max() == 1)
    return bool((lengths[between] < BLOCK).mean() >= BRIEF_SHARE)
