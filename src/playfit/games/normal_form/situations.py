"""Every situation that a player can face, found without listing the others' joint actions.

Two profiles of the others are one situation when they agree on the aggregates in use. The others are added one at a
time, so a game of totals has as many situations as there are totals, however many people play.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from playfit.arrays import Array

MOST_WORK = 6_000_000
"""Numbers handled in listing one role's situations. A game that needs more is simulated but not solved."""


@dataclass(frozen=True, eq=False)
class Situations:
    """`steps[j][state, action]` is the state once the j-th other, of role `roles[j]`, has been counted.

    The first state is 0, and the last states are the situations. `examples` is a profile [other, situation] of each.
    """

    roles: tuple[int, ...]
    steps: tuple[Array, ...]
    examples: Array

    def distribution(self, strategies: Sequence[Array]) -> Array:
        """The chance of each situation when everyone of role r mixes by `strategies[r]`."""
        chances: Array = np.ones(1)
        for role, step in zip(self.roles, self.steps, strict=True):
            chances = np.bincount(step.ravel(), np.outer(chances, strategies[role]).ravel())
        return chances


@lru_cache(maxsize=32)
def situations(
    values_by_role: tuple[tuple[float, ...], ...],
    roles: tuple[int, ...],
    names: frozenset[str],
    by_seat: bool,
    effort: int,
) -> Situations | None:
    """The situations of others in these `roles` that formulas over `names` tell apart, or None if too many to list.

    `by_seat` says that it matters who took which action.
    """
    total, kept, work = np.zeros(1), np.zeros((1, 0)), 0
    steps, firsts = [], []
    for other in roles:
        values = np.array(values_by_role[other])
        work += len(total) * len(values) * (kept.shape[1] + 1)
        if work * effort > MOST_WORK:
            return None
        added = np.tile(values, len(total))
        total = np.repeat(total, len(values)) + added * bool(names & {"other", "total", "mean"})
        kept = np.sort(np.column_stack([np.repeat(kept, len(values), axis=0), added]))
        if "median" not in names:
            kept = kept[:, [end for end, name in ((0, "minimum"), (-1, "maximum")) if name in names]]
        state: Array = np.arange(len(total))
        if not by_seat:
            keys = pd.DataFrame(np.column_stack([total.round(11), kept]))
            state = keys.groupby(list(keys.columns), sort=False).ngroup().to_numpy()
        first = np.unique(state, return_index=True)[1]
        steps.append(state.reshape(-1, len(values)))
        firsts.append(first)
        total, kept = total[first], kept[first]
    state = np.arange(len(total))
    examples = np.zeros((len(roles), len(state)), dtype=np.int64)
    for place in reversed(range(len(roles))):
        state, examples[place] = np.divmod(firsts[place][state], steps[place].shape[1])
    return Situations(roles, tuple(steps), examples)
