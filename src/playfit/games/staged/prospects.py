"""What might have come of each option of a last stage, with the rest of the round as it was."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from playfit.arrays import AnyArray, add_up, once
from playfit.games.chance import Chance
from playfit.games.formulas.view import View
from playfit.games.staged.structure import Structure
from playfit.games.stages import ChoiceSet, Stage


@dataclass(frozen=True, eq=False)
class Prospects:
    """An option has a case for each way in which some draws can come out, and for each target that is in its cell."""

    view: View
    """The round had the option been taken, with the axes [outcome of chance, cell or target, option, ...]."""
    odds: AnyArray
    """[outcome of chance, target, cell, option, ...]. They sum to 1 over the first two axes."""
    is_as_played: AnyArray
    """[cell, option, ...]: where the round as it was played stands for the option, or where nothing is known of it."""
    about_others: bool

    @classmethod
    def of(
        cls,
        rules: Structure,
        view: View,
        stage: Stage,
        decision: tuple[ChoiceSet, AnyArray],
        draws: Sequence[Chance],
        taken: AnyArray,
        social: bool = False,
    ) -> "Prospects":
        """`taken` marks the options that count as played. With `social`, it matters who else wins a lottery."""
        (faced, action), xp, rank = decision, view.xp, view.rank
        wide, here = view.widened(2), stage.in_cell(faced, xp)
        if stage.about_others:
            left = stage.within(faced, add_up(action) - action, xp)
            values = xp.swapaxes(stage.value_of(faced, stage.action_of(left, xp), xp), 0, 1)
            made = stage.value_of(faced, action, xp)[:, None, None]
            is_target = np.eye(stage.targets, dtype=bool).reshape(stage.targets, -1, *[1] * (rank + 1))
            values, visits = wide.with_own(xp.where(is_target, values, made)), add_up(1 * here, 1)[:, None]
            shares = xp.swapaxes(xp.where(visits > 0, here / xp.maximum(visits, 1), 1 / stage.targets), 0, 1)
            shares, is_as_played = shares[:, :, None], visits == 0
        else:
            supposes = rules.supposes_levels(stage)
            for (seen, _), levels in zip(stage.sees * supposes, stage.levels_by_cell(), strict=False):
                wide = wide.supposing(seen.text, xp.where(here, view(seen), levels.reshape(-1, *[1] * (rank + 1))))
            there = stage.choice_set(wide)
            values = xp.swapaxes(stage.value_of(there, stage.action_of(there, xp), xp)[:, 0, :, 0], 0, 1)
            shares, is_as_played = 1.0, xp.where(here, taken, not supposes)
        wide, chance = rules.over_chance(stage.role, wide.supposing(stage.name, once(values)), draws, social)
        chance = xp.expand_dims(chance, 2 if stage.about_others else 1)
        return cls(wide, chance * shares, is_as_played, bool(stage.about_others))

    def cases(self, value: Callable[[View], AnyArray], as_played: AnyArray) -> AnyArray:
        """A value in each case, as [..., case, cell, option, ...]. Where a case cannot happen it is `as_played`."""
        xp, rank = self.view.xp, self.view.rank
        values = value(self.view) + np.zeros([1] * rank)
        values = xp.expand_dims(values, -rank + (1 if self.about_others else 0))
        as_played = xp.expand_dims(as_played, tuple(range(-rank - 1, -rank + 3)))
        values = xp.where(self.is_as_played | (self.odds == 0), as_played, values + 0 * self.odds)
        cases = values.shape[-rank - 1] * values.shape[-rank]
        return values.reshape(*values.shape[: -rank - 1], cases, *values.shape[-rank + 1 :])

    def mean(self, value: Callable[[View], AnyArray], as_played: AnyArray) -> AnyArray:
        """A value's mean over the cases, as [..., cell, option, ...]."""
        xp, rank = self.view.xp, self.view.rank
        mean = add_up(self.odds.reshape(-1, *self.odds.shape[2:]) * self.cases(value, as_played), -rank)
        return xp.where(self.is_as_played, xp.expand_dims(as_played, (-rank + 1, -rank + 2)), mean)
