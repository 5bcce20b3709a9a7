"""Learning sequences: where a person's learning carries on, and where it starts afresh."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from playfit.arrays import Array, changes, run_starts
from playfit.data.keys import numbered
from playfit.data.records import Records
from playfit.errors import counted, listing, option
from playfit.games import Game

BLOCK = 5
"""The fewest rounds between two changes of a parameter that make a block of a treatment."""

BRIEF_SHARE = 0.25
"""A parameter is redrawn if at least this share of its stretches are shorter than a block.

A value drawn anew each round lasts a single round in at least half of its stretches, however few its levels and
however uneven their chances. A design in blocks has no such stretches.
"""


def sequences(records: Records, games: Sequence[Game]) -> dict[str, Array]:
    """Each row's `treatment`, `sequence` and `step`, which the rows of a person-round share.

    A treatment is a set of values of the parameters that are not redrawn. People learn each role apart from the
    others, and take up where they left off when they return to one. Learning cannot carry on from one set of actions
    to another.
    """
    rows, first = records.rows, changes(records.rows["person_round"])
    learner = numbered(rows["person"][first], rows["role_index"][first])
    order = np.argsort(learner, kind="stable")
    learner, match, condition = learner[order], rows["match_index"][first][order], rows["condition"][first][order]
    new_learner, new_match = changes(learner), changes(learner, match)
    levels = {name: _codes(game.scope[name] for game in games)[condition] for name in games[0].parameters}
    changed = {name: changes(level) & ~new_learner for name, level in levels.items()}
    redrawn = [name for name in levels if _is_redrawn(changed[name], new_learner, new_match)]
    lasting = [name for name in levels if name not in redrawn]
    treatment = numbered(np.zeros(len(order)), *(levels[name] for name in lasting))
    carry_over = games[0].protocol.carry_over
    by_treatment = changes(treatment) & ~new_learner & (carry_over is not True)
    by_match = new_match & ~new_learner & ~by_treatment & (carry_over is False)
    starts = new_learner | by_treatment | by_match
    cells = {rules: tuple(role.cells for role in rules.roles) for rules in {game.rules for game in games}}
    layouts = dict(zip(cells, _codes(cells.values()), strict=True))
    by_actions = changes(np.array([layouts[game.rules] for game in games])[condition]) & ~starts
    starts |= by_actions
    if redrawn and carry_over is not True:
        records.caution(
            f"Learning carries on through changes of {listing(redrawn)}, taken as redrawn from round to round. If"
            " each change begins a new game, number those games in a column and add `columns={'match': 'COLUMN'}`."
        )
    if by_treatment.any():
        names = listing(name for name in lasting if changed[name].any())
        records.caution(
            f"Learning restarts {counted(by_treatment.sum(), 'time')} in all, where a person's treatment changes"
            f" ({names}). To carry it on, add {option('protocol', {'carry_over': True})}."
        )
    if by_match.any():
        records.detail(
            f"Learning restarts {counted(by_match.sum(), 'time')} in all at a new match, as the protocol says. To"
            " carry it on, add `protocol={'carry_over': True}`."
        )
    if by_actions.any():
        records.note(
            f"Learning restarts {counted(by_actions.sum(), 'time')} in all, where a parameter changes a person's"
            " actions. To carry it on, make that parameter a draw that the player sees."
        )
    if further := int(new_learner.sum() - changes(rows["person"]).sum()):
        records.detail(
            f"Each role is learned apart, so learning starts afresh {counted(further, 'time')} in a new role."
        )
    if len(order) > games[0].players and starts.all():
        records.caution("Nobody has two rounds in one learning sequence, so no model can learn from these data.")
    back, step = np.argsort(order)[np.cumsum(first) - 1], np.arange(len(order)) - run_starts(starts)
    return {"treatment": treatment[back], "sequence": pd.factorize(np.cumsum(starts)[back])[0], "step": step[back]}


def _codes(values: Iterable[object]) -> Array:
    return pd.factorize(pd.Series(list(values)))[0]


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
