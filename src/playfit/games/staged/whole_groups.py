"""A round of many whole groups, filled in as it is played: by the engine, or at random."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from playfit.arrays import AnyArray, Namespace
from playfit.games.chance import Chance
from playfit.games.formulas.group import Group
from playfit.games.formulas.view import Known, View
from playfit.games.stages import ChoiceSet, Stage


@dataclass
class WholeGroups:
    """Its views have the axes [seat, group]."""

    group: Group
    groups: int
    known: Known
    xp: Namespace

    def view(self, role: int | None = None) -> View:
        """As the people of one role see the round so far, or as everyone does."""
        seats = np.arange(self.group.size) if role is None else self.group.seats(role)
        return View(self.group, dict(self.known), seats[:, None], 2, self.xp)

    def set(self, name: str, by_seat: AnyArray) -> None:
        """Take a value [seat, group]. Of one that the group shares, only the first seat's is read."""
        seats = self.group.size if name in self.group.personal else 1
        by_seat = (by_seat + np.zeros((1, 1)))[:seats]
        self.known[name] = self.xp.broadcast_to(by_seat, (seats, self.groups))[:, None]

    def draw(self, chance: Iterable[Chance], order: int, uniform: Callable[[Chance], AnyArray]) -> None:
        """Make the draws that follow the stages of this `order`, each from its `uniform` numbers [seat, group]."""
        for each in (each for each in chance if each.after == order):
            self.set(each.name, each.drawn(self.view(), uniform(each)))

    def decide(self, stage: Stage, pick: Callable[[ChoiceSet], AnyArray]) -> tuple[ChoiceSet, AnyArray]:
        """Let a role decide. `pick` gives actions [target, seat, group] from the choice set."""
        faced = stage.asked(self.view(stage.role))
        self.record(stage, faced, action := pick(faced))
        return faced, action

    def record(self, stage: Stage, faced: ChoiceSet, action: AnyArray) -> None:
        """Take the actions [target, seat, group] that have taken effect."""
        xp, size, view = self.xp, self.group.size, self.view(stage.role)
        values = xp.broadcast_to(stage.value_of(faced, action, xp), (stage.targets, len(view.seat), self.groups))
        values, start = stage.in_effect(view, values), int(view.seat[0, 0])
        if not stage.about_others and stage.name not in self.group.personal:
            return self.set(stage.name, values[0])
        own = xp.swapaxes(view.with_own(values), 0, 1)[:, :, None] if stage.about_others else values[0][:, None]
        nobody = xp.full((size, *own.shape[1:]), 0.0 if stage.about_others else np.nan)
        before = self.known.get(stage.name, nobody)
        self.known[stage.name] = xp.concatenate([before[:start], own, before[start + len(own) :]])
        return None
