"""A decision that someone is asked for in a running experiment."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from playfit.arrays import Array
from playfit.data.live.round import LiveRound
from playfit.errors import InputError, NotApplicable, unknown
from playfit.games.roles import InformationSet
from playfit.games.staged.budgets import Budget
from playfit.games.stages import ChoiceSet, Stage, chances, of_actions
from playfit.models.contingent import nearest_set
from playfit.models.setting import Contingent


@dataclass(frozen=True, eq=False)
class LiveDecision:
    """It is at one of the role's `decisions`. In a game file it has a `stage`, with what is `faced` there."""

    place: int
    """Of the information set, or of the stage's first cell."""
    at: InformationSet
    stage: Stage | None = None
    faced: ChoiceSet | None = None
    positions: Sequence[int] = ()
    """Of the other members, if it is about each."""

    @classmethod
    def of(cls, so_far: LiveRound, name: str | None, reported: Collection[str]) -> "LiveDecision":
        """The one with this name, or else the role's first. Nothing that comes after it may just have been reported."""
        rules, role = so_far.game.rules, so_far.game.roles[so_far.role]
        names = [each.name for each in role.decisions]
        if name not in names and (name is not None or (len(names) > 1 and not role.stages)):
            raise unknown("stage" if role.stages else "information set", name, dict.fromkeys(names))
        at = role.decisions[place := names.index(name or names[0])]
        if not role.stages:
            return cls(place, at)
        stage = role.stages[at.stage]
        for later in (each for each in rules.stages if each.name in reported and each.order >= stage.order):
            raise InputError(
                f"{later.name} is not decided before {stage.name}. Name a later decision first, as in"
                f" choose({role.stages[-1].name!r}, ...)."
            )
        positions = [seat + 1 for seat in range(len(rules.seats) * bool(stage.about_others)) if seat != so_far.seat]
        return cls(at.cell, at, stage, None if role.is_plain else so_far.faced(stage), positions)

    def chances(self, probabilities: Array) -> Array:
        """[target, action], from a model's probabilities [information set, option]. An action that is closed has -1."""
        if not (self.stage and self.faced):
            return probabilities[self.place, self.at.slots][None]
        edges = self.stage.edges(self.faced, np)
        own = probabilities[self.place :][: self.stage.cells, : len(self.stage.options), None]
        found = of_actions(self.stage, chances(own, self.faced.near, edges, np), edges, np)[..., 0].T
        places = np.arange(len(self.at.actions)) - self.faced.first
        return np.where((places >= 0) & (places < self.faced.count * self.faced.is_made), found, -1.0)

    def following(self, strategies: Sequence[Contingent], so_far: LiveRound, chances: Array, by_cells: float) -> Array:
        """The `chances` of a model that chooses `by_cells` only so often, and otherwise follows these strategies."""
        if not self.stage or self.stage.about_others > 1:
            raise NotApplicable("an agent cannot play an equilibrium, or a level, about each of several others.")
        place, facts = so_far.game.roles[so_far.role].decisions.index(self.at), so_far.known_before(self.stage)
        own = sum(
            each.followed_in(self.at.stage) * each.probabilities[place][nearest_set(each.known[place], facts)[0], :, 0]
            for each in strategies
        )
        parts = (np.where(chances >= 0, each + 1e-300, 0.0) for each in (chances, own))
        learned, planned = (each / (each.sum() or 1.0) for each in parts)
        return np.where(chances >= 0, by_cells * learned + (1 - by_cells) * planned, -1.0)

    def drawn(self, chances: Array, generator: np.random.Generator) -> list[str | None]:
        """A label for each target, or None where no action is open."""
        labels, spent = list[str | None](), 0
        for target, weights in enumerate(chances.clip(0)):
            if self.stage and self.faced and self.stage.in_all and weights.any():
                is_open = (chances >= 0) | (np.arange(len(weights)) == 0)
                budget = Budget(chances.clip(0).T, is_open.T, self.stage.most_spent, np)
                weights = budget.chances(target, self.faced.budget[0, 0] - spent)
            action = generator.choice(len(weights), p=weights / weights.sum()) if weights.any() else None
            labels.append(None if action is None else self.at.actions[action])
            spent += action or 0
        return labels

    def by_target(self, entries: Sequence[Any]) -> Any:
        """The one entry, or each by its target's position."""
        return dict(zip(self.positions, entries, strict=True)) if self.positions else entries[0]
