"""Rounds of a game in stages: their feedback and statistics, whether they were simulated or recorded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from playfit.arrays import AnyArray, add_up, once
from playfit.games.formulas.formula import Formula
from playfit.games.formulas.view import View
from playfit.games.normal_form.noise import through_noise
from playfit.games.rules import Outcome
from playfit.games.staged.structure import Structure
from playfit.games.stages import ChoiceSet, Stage

Decision = tuple[ChoiceSet, AnyArray]
"""What a person faced in a stage, and the places of the actions taken, as [target, ...]. NaN where unknown."""


@dataclass(frozen=True, eq=False, kw_only=True)
class StagedOutcome(Outcome):
    """`played` is the first decision, and `moves` marks the options that are credited with the role's choices."""

    rules: Structure
    view: View
    decisions: Sequence[Decision]

    @classmethod
    def of(
        cls,
        rules: Structure,
        role: int,
        view: View,
        decisions: Sequence[Decision],
        payoff: AnyArray,
        realised: AnyArray = None,
    ) -> "StagedOutcome":
        xp, own = view.xp, rules.roles[role]
        moves = [
            add_up(1 * (_in_cell(stage, faced, xp)[:, None] & _in_option(stage, faced, action, xp)), 2) > 0
            for stage, (faced, action) in zip(own.stages, decisions, strict=True)
        ]
        unknown = sum(add_up(0 * action) for _, action in decisions)
        return cls(
            rules=rules,
            role=role,
            view=view.supposing("payoff", payoff),
            decisions=decisions,
            played=xp.nan_to_num(decisions[0][1][0] + unknown, nan=-1).astype(np.int32),
            moves=_by_cell(moves, own.width, payoff.shape, xp),
            payoff=payoff,
            realised=realised,
            xp=xp,
        )

    def value(self, name: str) -> AnyArray:
        return self.view.value(name) + np.zeros(self.payoff.shape)

    def shown(self) -> dict[str, AnyArray]:
        return {name: self.value(name) for name in self.rules.shown}

    def forgone(self) -> AnyArray:
        return self.if_intended(self._of_each_option("forgone"), 1)

    def expected(self) -> AnyArray:
        expected, noise = self._of_each_option("expected"), self.rules.roles[self.role].noise
        return expected if noise is None else through_noise(expected[0], self.view(noise))[None]

    def others(self) -> tuple[AnyArray, ...]:
        return tuple(self._counts(role) for role in range(len(self.rules.roles)))

    def others_payoffs(self) -> AnyArray:
        return self._paid_to_others(self.view) + np.zeros(self.payoff.shape)

    def others_forgone(self) -> AnyArray:
        stage = self.rules.roles[self.role].stages[0]
        view = self.view.widened(2).supposing(stage.name, np.reshape(stage.values, (-1, *[1] * self.view.rank)))
        return self.if_intended(self._paid_to_others(view) + np.zeros(self.moves.shape), 2)

    def _paid_to_others(self, view: View) -> AnyArray:
        roles, payoffs = np.array(self.rules.seats)[view.member(0)], enumerate(self.rules.payoffs)
        return view.without_own(
            sum(self.xp.where(roles == role, view.of_everyone(each), 0.0) for role, each in payoffs)
        )

    def _of_each_option(self, name: str) -> AnyArray:
        own = self.rules.roles[self.role]
        parts = [self._forgone(stage, *each, name) for stage, each in zip(own.stages, self.decisions, strict=True)]
        return _by_cell(parts, own.width, self.payoff.shape, self.xp)

    def _forgone(self, stage: Stage, faced: ChoiceSet, action: AnyArray, name: str) -> AnyArray:
        """[cell, option, ...]. Where `Rules.lacks_forgone`, every option holds the payoff obtained."""
        rules, xp, rank = self.rules, self.xp, self.view.rank
        shape = (stage.cells, len(stage.options), *self.payoff.shape)
        if rules.is_answered(stage):
            return xp.broadcast_to(self.payoff, shape)
        view, here = self.view.widened(2), _in_cell(stage, faced, xp)  # the axes are cell or target, and option
        if stage.about_others:
            left = stage.within(faced, add_up(action) - action, xp)
            values = xp.swapaxes(stage.value_of(faced, stage.action_of(left, xp), xp), 0, 1)
            made = stage.value_of(faced, action, xp)[:, None, None]
            is_target = np.eye(stage.targets, dtype=bool).reshape(stage.targets, -1, *[1] * (rank + 1))
            values = view.with_own(xp.where(is_target, values, made))
        else:
            for (seen, _), levels in zip(
                stage.sees * rules.supposes_levels(stage), stage.levels_by_cell(), strict=False
            ):
                view = view.supposing(seen.text, xp.where(here, self.view(seen), levels.reshape(-1, *[1] * (rank + 1))))
            there = stage.choice_set(view)
            values = xp.swapaxes(stage.value_of(there, stage.action_of(there, xp), xp)[:, 0, :, 0], 0, 1)
        view, draws = view.supposing(stage.name, once(values)), rules.averaged(self.role, stage, name == "expected")
        view, chance = rules.over_chance(self.role, view, draws)
        paid = add_up(xp.where(chance > 0, chance * view(rules.payoffs[self.role]), 0 * chance))
        if stage.about_others:  # the mean over the targets in each cell
            visits = add_up(1 * here, 1)[:, None]
            paid = add_up(xp.where(here[:, :, None], paid, 0.0), 1) / xp.maximum(visits, 1)
            return xp.broadcast_to(xp.where(visits > 0, paid, self.payoff), shape)
        if not rules.supposes_levels(stage):
            paid = xp.where(here, paid, self.payoff)
        if name == "forgone":
            taken = _in_option(stage, faced, action, xp)[:, 0] if self.realised is None else self.took_effect
            paid = xp.where(here & taken, self.payoff, paid)
        return xp.broadcast_to(paid, shape)

    def _counts(self, role: int) -> AnyArray:
        """[stage, action, ...]: how many others of a role took each action. In a network only neighbours are seen."""
        view, xp, group, stages = self.view, self.xp, self.rules.group, self.rules.roles[role].stages
        among = group.members("others" if group.edges is None else "neighbours") & group.members(group.roles[role])
        among, counts = among[view.member(0), view.seat], []
        for stage in stages:
            # Of a decision about each other member, a person sees what is given to them.
            values = view.of_everyone(Formula.parse(stage.name, [stage.name]))
            amounts = np.reshape(stage.values, (-1, *[1] * (view.rank + 1)))
            marks = abs(values - amounts + 1e-9) <= (stage.step / 2 if stage.step else 1e-6)
            counts.append(add_up(xp.where(among, marks + 0 * values, 0.0), 1)[None])
        return _by_cell(counts, max(len(stage.actions) for stage in stages), self.payoff.shape, xp)

    def statistics(self) -> list[tuple[AnyArray, AnyArray | None]]:
        xp, own, found = self.xp, self.rules.roles[self.role], list[tuple[AnyArray, AnyArray | None]]()
        for stage, summary, (faced, action) in zip(own.stages, own.summaries, self.decisions, strict=True):
            action = action + np.zeros(self.payoff.shape)
            parts = summary.of(xp.nan_to_num(action).astype(np.int32), xp)
            if xp is np and len(parts) > 1 and stage.continuous:
                parts[1] = self.value(stage.name) + 0 * parts[1]
            if xp is not np and stage.targets == 1 and not stage.only_if:
                found += [(part[:, 0], None) for part in parts]
                continue
            made = (faced.is_made > 0) & ~xp.isnan(action)
            for part in parts:
                sums = add_up(xp.where(made, part, 0), 1)
                found.append((sums, xp.broadcast_to(add_up(1 * made), sums.shape)))
        values = {"efficiency": self.payoff} | {name: self.view(formula) for name, formula in self.rules.statistics}
        return found + [(xp.broadcast_to(value, self.payoff.shape)[None], None) for value in values.values()]

    def columns(self) -> dict[str, AnyArray]:
        rules, view, xp, found = self.rules, self.view, self.xp, {}
        if rules.needs_positions or rules.group.pairwise:
            found["position"] = view.seat.astype(np.int32) + 1
        for each in rules.quantities:
            found[each.name] = self.value(each.name)
        for names, (faced, action) in zip(rules.decision_columns(self.role), self.decisions, strict=True):
            action = xp.where(faced.is_made > 0, action + np.zeros(self.payoff.shape), np.nan)
            if len(names) > 1:
                action = xp.where(view.member(0) == view.seat, np.nan, view.with_own(action))
            found |= dict(zip(names, action, strict=True))
        return {name: xp.broadcast_to(value, self.payoff.shape) for name, value in (found | super().columns()).items()}


def _in_cell(stage: Stage, faced: ChoiceSet, xp: Any) -> AnyArray:
    """[cell, target, ...]: marks of the nearest cell."""
    return stage.cell_of(faced, xp) == np.arange(stage.cells).reshape(-1, *[1] * (faced.near.ndim - 1))


def _in_option(stage: Stage, faced: ChoiceSet, action: AnyArray, xp: Any) -> AnyArray:
    """[option, target, ...]: marks of the option that is credited. None is if the choice is forced or unknown."""
    option = once(xp.where(faced.count + 0 * faced.near[0] > 1, stage.option_of(faced, action, xp), -1))
    return option == np.arange(len(stage.options)).reshape(-1, *[1] * option.ndim)


def _by_cell(parts: Sequence[AnyArray], width: int, shape: tuple[int, ...], xp: Any) -> AnyArray:
    """The stages' arrays [cell, option, ...] as one, padded with zeros to a common number of options."""
    parts = [xp.broadcast_to(part, (*part.shape[:2], *shape)) for part in parts]
    return xp.concatenate(
        [xp.pad(part, ((0, 0), (0, width - part.shape[1]), *[(0, 0)] * len(shape))) for part in parts]
    )
