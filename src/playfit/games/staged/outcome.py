"""Rounds of a game in stages: their feedback and statistics, whether they were simulated or recorded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from playfit.arrays import AnyArray, add_up, once
from playfit.games.feedback import KINDNESS
from playfit.games.formulas.formula import ROUNDING, named
from playfit.games.formulas.view import View
from playfit.games.normal_form.noise import through_noise
from playfit.games.rules import Outcome
from playfit.games.staged.prospects import Prospects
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
            add_up(1 * (stage.in_cell(faced, xp)[:, None] & _in_option(stage, faced, action, xp)), 2) > 0
            for stage, (faced, action) in zip(own.stages, decisions, strict=True)
        ]
        unknown = sum(add_up(0 * action) for _, action in decisions)
        return cls(
            rules=rules,
            role=role,
            view=view.supposing("payoff", payoff),
            decisions=decisions,
            played=xp.nan_to_num(own.stages[0].in_effect(view, decisions[0][1])[0] + unknown, nan=-1).astype(np.int32),
            moves=_by_cell(moves, own.width, payoff.shape, xp),
            payoff=payoff,
            realised=realised,
            xp=xp,
        )

    def apart(self) -> "StagedOutcome":
        return replace(self, view=replace(self.view, cache=dict(self.view.cache)))

    def value(self, name: str) -> AnyArray:
        return self.view.value(name) + np.zeros(self.payoff.shape)

    def shown(self) -> dict[str, AnyArray]:
        return {name: self.value(name) for name in self.rules.shown}

    def forgone(self) -> AnyArray:
        return self.if_intended(self._by_option(Prospects.mean, self._paid, self.payoff), 1)

    def expected(self) -> AnyArray:
        expected = self._by_option(Prospects.mean, self._paid, self.payoff, expected=True)
        noise = self.rules.roles[self.role].noise
        return expected if noise is None else through_noise(expected[0], self.view(noise))[None]

    def others(self) -> tuple[AnyArray, ...]:
        return tuple(self._counts(role) for role in range(len(self.rules.roles)))

    def others_share(self) -> AnyArray:
        view, shares = self.view, np.zeros(())
        for first in (role.stages[0] for role in self.rules.roles):
            share = (view.of_everyone(named(first.name)) - min(first.values)) / (np.ptp(first.values) or 1)
            shares = shares + self.xp.where(view.in_sight(first.role), share, 0.0)
        return add_up(shares) / np.maximum(view.in_sight().sum(0), 1) + np.zeros(self.payoff.shape)

    def play(self) -> AnyArray:
        """[one's own or the others', stage of the game, action, ...]: how often each was chosen, as far as one saw."""
        roles, shape = self.rules.roles, self.payoff.shape
        width = max(len(stage.actions) for stage in self.rules.stages)
        actions = np.arange(width).reshape(-1, *[1] * (self.view.rank + 1))
        own = {
            stage: add_up((action == actions) * faced.is_made + 0 * action, 1)
            for stage, (faced, action) in zip(roles[self.role].stages, self.decisions, strict=True)
        }
        others = {
            s: each for at, r in enumerate(roles) for s, each in zip(r.stages, self._counts(at, True), strict=True)
        }
        parts = [whose.get(stage, 0 * actions[:, 0])[None] for whose in (own, others) for stage in self.rules.stages]
        return _by_cell(parts, width, shape, self.xp).reshape(2, -1, width, *shape)

    def others_payoffs(self) -> AnyArray:
        return self.rules.paid_to_others(self.view) + np.zeros(self.payoff.shape)

    def others_forgone(self) -> AnyArray:
        paid = self.others_payoffs()
        return self.if_intended(self._by_option(Prospects.mean, self.rules.paid_to_others, paid, social=True), 2)

    def odds(self) -> AnyArray:
        def odds(each: Prospects, *_: Any) -> AnyArray:
            return each.odds.reshape(-1, *each.odds.shape[2:])

        cases = self.rules.cases(self.role)
        return self._by_option(odds, self._paid, 0 * self.payoff + 1 / cases, True, cases)

    def prospects(self) -> AnyArray:
        return self._by_option(Prospects.cases, self._paid, self.payoff, True, self.rules.cases(self.role))

    def others_prospects(self) -> AnyArray:
        paid, cases = self.others_payoffs(), self.rules.cases(self.role)
        return self._by_option(Prospects.cases, self.rules.paid_to_others, paid, True, cases)

    def kindness(self) -> AnyArray:
        return self.value(KINDNESS)

    def kindness_forgone(self) -> AnyArray:
        return self._by_option(Prospects.mean, lambda view: view.value(KINDNESS), self.kindness())

    def _paid(self, view: View) -> AnyArray:
        return view(self.rules.payoffs[self.role])

    def _by_option(
        self,
        combine: Callable[..., AnyArray],
        value: Callable[[View], AnyArray],
        as_played: AnyArray,
        social: bool = False,
        cases: int = 0,
        expected: bool = False,
    ) -> AnyArray:
        """A value had each option been taken, as [..., cell, option, ...], with so many `cases` if those are kept.

        Where `Rules.lacks_forgone`, every option has the value `as_played`.
        """
        rules, xp, own, parts = self.rules, self.xp, self.rules.roles[self.role], []
        rank = self.payoff.ndim
        for stage, (faced, action) in zip(own.stages, self.decisions, strict=True):
            shape = (*as_played.shape[:-rank], *[cases] * bool(cases), stage.cells, len(stage.options))
            if rules.is_answered(stage):
                part = xp.expand_dims(as_played, tuple(range(-rank - 2 - bool(cases), -rank)))
            else:
                if stage.plans:
                    faced, action = stage.choice_set(self.view), stage.in_effect(self.view, action)
                taken = _in_option(stage, faced, action, xp)[:, 0] if self.realised is None else self.took_effect
                draws = rules.averaged(self.role, stage, expected, social)
                found = Prospects.of(rules, self.view, stage, (faced, action), draws, taken & (not expected), social)
                part = combine(found, value, as_played)
                if cases and (fewer := cases - part.shape[-rank - 3]):  # the further cases have no chance
                    part = xp.pad(part, [*[(0, 0)] * (len(shape) - 3), (0, fewer), *[(0, 0)] * (rank + 2)])
            parts.append(xp.broadcast_to(part, (*shape, *self.payoff.shape)))
        return _by_cell(parts, own.width, self.payoff.shape, xp)

    def _counts(self, role: int, if_made: bool = False) -> AnyArray:
        """[stage, action, ...]: how many others of a role took each action. In a network only neighbours are seen."""
        view, xp, stages = self.view, self.xp, self.rules.roles[role].stages
        among, counts = view.in_sight(role), []
        for stage in stages:
            # Of a decision about each other member, a person sees what is given to them.
            values = view.of_everyone(named(stage.name))
            amounts = np.reshape(stage.values, (-1, *[1] * (view.rank + 1)))
            if stage.step:  # an amount beyond one's own range counts as its end, but 0 may be no decision
                values = xp.where(values == 0, values, xp.clip(values, amounts.min(), amounts.max()))
            marks = abs(values - amounts + 1e-9) <= (stage.step / 2 if stage.step else 1e-6)
            if if_made and stage.only_if and not stage.about_others:
                marks = marks & (view.of_everyone(stage.only_if) != 0)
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
        tests, shape = dict(self.rules.counted), (1, *self.payoff.shape)
        for name, value in values.items():
            cases = 1 * xp.broadcast_to(abs(self.view(tests[name])) > ROUNDING, shape) if name in tests else None
            found.append((xp.broadcast_to(value, shape), cases))
        return found

    def columns(self) -> dict[str, AnyArray]:
        rules, view, xp, found = self.rules, self.view, self.xp, {}
        if rules.needs_positions or rules.group.pairwise:
            found["position"] = view.seat.astype(np.int32) + 1
        for each in rules.quantities:
            found[each.name] = self.value(each.name)
        stages = rules.roles[self.role].stages
        for stage, names, (faced, action) in zip(
            stages, rules.decision_columns(self.role), self.decisions, strict=True
        ):
            action = xp.where(faced.is_made > 0, action + np.zeros(self.payoff.shape), np.nan)
            if stage.about_others:
                action = xp.where(view.member(0) == view.seat, np.nan, view.with_own(action))
            found |= dict(zip(names, action, strict=True))
        return {name: xp.broadcast_to(value, self.payoff.shape) for name, value in (found | super().columns()).items()}


def _in_option(stage: Stage, faced: ChoiceSet, action: AnyArray, xp: Any) -> AnyArray:
    """[option, target, ...]: marks of the option that is credited. None is if the choice is forced or unknown."""
    option = once(xp.where(faced.count + 0 * faced.near[0] > 1, stage.option_of(faced, action, xp), -1))
    return option == np.arange(len(stage.options)).reshape(-1, *[1] * option.ndim)


def _by_cell(parts: Sequence[AnyArray], width: int, shape: tuple[int, ...], xp: Any) -> AnyArray:
    """The stages' arrays [..., cell, option, ...] as one, padded with zeros to a common number of options."""
    rank = len(shape)
    parts = [xp.broadcast_to(part, (*part.shape[:-rank], *shape)) for part in parts]
    before, after = [(0, 0)] * (parts[0].ndim - rank - 1), [(0, 0)] * rank
    parts = [xp.pad(part, (*before, (0, width - part.shape[-rank - 1]), *after)) for part in parts]
    return xp.concatenate(parts, -rank - 2)
