"""Rounds of a simultaneous game: their feedback and statistics, whether they were simulated or recorded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from playfit.arrays import AnyArray, Namespace, add_up, once, pick
from playfit.games.formulas.formula import Scope
from playfit.games.normal_form.checks import wholly_checked
from playfit.games.normal_form.noise import through_noise, with_same_luck
from playfit.games.rules import Outcome

if TYPE_CHECKING:
    from playfit.games.normal_form.form import Others, Simultaneous


@dataclass(frozen=True, eq=False, kw_only=True)
class SimultaneousOutcome(Outcome):
    """Payoffs are worked out in double precision, so that a formula's tests and roundings come out as on paper."""

    rules: "Simultaneous"
    scope: Scope
    others: "Others"
    group: Sequence[AnyArray] = ()
    """Each role's actions as they took effect, as [seat in the role, group_round]. Statistics do without them."""
    seat: AnyArray = None
    group_round: AnyArray = None
    """Each row's place in `group`. In simulation the rows are all of the role's seats, and `group_round` is None."""
    distributions: Any = None
    spoiled: AnyArray = 0.0
    """NaN where a payoff that nobody had checked is undefined. It spoils the statistics, so the run is refused."""

    @property
    def effective(self) -> AnyArray:
        """The action that took effect."""
        return self.played if self.realised is None else self.realised

    def revealed(self, name: str) -> Any:
        rules, role, xp = self.rules, self.role, self.xp
        if name == "realised":
            return self.moves[0] if self.realised is None else rules.roles[role].marks(self.realised)
        if name == "forgone":
            return self._if_intended(rules.payoffs(role, {**self.scope, **self.draws}, self.others, xp))
        if name == "expected":
            expected = rules.expected_payoffs(role, self.scope, self.others, xp, self.distributions)
            noise = rules.roles[role].noise
            return expected if noise is None else through_noise(expected, noise(self.scope, xp))
        if name == "others":
            marks = (
                each.marks(actions).astype(np.int32) for each, actions in zip(rules.roles, self.group, strict=True)
            )
            counts = [add_up(each, 1)[:, self.group_round] + 0 * self.played for each in marks]
            own = self.revealed("realised")
            return tuple(each - own if index == role else each for index, each in enumerate(counts))
        places, group = np.arange(len(rules.seats) - 1)[:, None], xp.concatenate(self.group)
        seats = places + (places >= self.seat)
        others = group[seats] if self.group_round is None else group[seats, self.group_round]
        if name == "others_payoffs":
            return self._paid_to(others, self.effective)
        each = np.arange(self.moves.shape[1], dtype=np.int32).reshape(1, -1, *[1] * self.played.ndim)
        return self._if_intended(self._paid_to(others[:, None, None], each), axis=2)

    def _if_intended(self, paid: AnyArray, axis: int = 0) -> AnyArray:
        """From payoffs had each of one's actions taken effect, along an `axis`, to those had one intended it."""
        if self.realised is None:
            return paid
        shape = (self.moves.shape[1], *[1] * axis, *self.played.shape)
        intended, realised = (marks.reshape(shape) for marks in (self.moves[0], self.revealed("realised")))
        return self.xp.moveaxis(with_same_luck(self.xp.moveaxis(paid, axis, 0), intended, realised, self.xp), 0, axis)

    def _paid_to(self, others: AnyArray, own: AnyArray) -> AnyArray:
        """What each other member gets, as [other seat, ...], from their actions [other seat, ...] and one's `own`."""
        rules, xp, scope = self.rules, self.xp, {**self.scope, **self.draws}
        seat, batch = rules.first_seat(self.role), np.broadcast_shapes(own.shape, others.shape[1:])
        parts = [xp.broadcast_to(part, (len(part), *batch)) for part in (others[:seat], own[None], others[seat:])]
        group = rules.by_role(xp.concatenate(parts))
        paid = [
            xp.broadcast_to(rules.payoff(role, scope, actions, facing, xp), actions.shape)
            for role, (actions, facing) in enumerate(zip(group, rules.summarise(group, xp), strict=True))
        ]
        return xp.delete(xp.concatenate(paid), seat, axis=0)

    def statistics(self) -> list[tuple[AnyArray, AnyArray | None]]:
        rules, xp, values = self.rules, self.xp, {"efficiency": self.payoff}
        value = rules.roles[self.role].value_of(self.effective, xp)
        of_play = rules.outcome(np.where(self.effective < 0, np.nan, value) if xp is np else value, self.others, xp)
        names = {**self.scope, **self.draws, **of_play, "payoff": self.payoff}
        for name, formula in rules.statistics:
            # In data, a statistic is unknown wherever one of its inputs is, though a test of NaN gives a number.
            unknown = 0 * sum(names.get(used, np.nan) for used in formula.names) if xp is np else self.spoiled
            values[name] = formula(dict.fromkeys(formula.names, np.nan) | names, xp) + unknown
        named = [xp.broadcast_to(value, self.played.shape)[None] for value in values.values()]
        return [(part, None) for part in (*rules.summaries[self.role].of(self.played, xp), *named)]


def outcomes(
    rules: "Simultaneous", constants: Any, chosen: list[AnyArray], chance: AnyArray, xp: Namespace
) -> list[Outcome]:
    """`Rules.play`, from each role's actions [seat in the role, group]."""
    scope, distributions = constants["scope"], constants["draws"]
    draws = {each.name: once(pick(distributions[each.name][0], chance[at], xp)) for at, each in enumerate(rules.chance)}
    found: list[Outcome] = []
    group = _after_noise(rules, chosen, chance, xp)
    for role, (played, others) in enumerate(zip(chosen, rules.summarise(group, xp), strict=True)):
        outcome = SimultaneousOutcome(
            rules=rules,
            role=role,
            played=played,
            moves=rules.roles[role].marks(played)[None],
            payoff=rules.payoff(role, scope | draws, group[role], others, xp),
            realised=group[role] if rules.is_noisy else None,
            draws=draws,
            xp=xp,
            scope=scope,
            others=others,
            group=group,
            seat=rules.first_seat(role) + np.arange(len(played)),
            distributions=distributions,
        )
        spoiled = (
            xp.zeros(played.shape) if wholly_checked(rules, role) else once(0 * add_up(outcome.revealed("forgone")))
        )
        found.append(replace(outcome, payoff=outcome.payoff + spoiled, spoiled=spoiled))
    return found


def _after_noise(rules: "Simultaneous", chosen: list[AnyArray], chance: AnyArray, xp: Namespace) -> list[AnyArray]:
    """The actions that take effect. After the game's named draws, `chance` has a shift for each noisy seat."""
    group, first = [], len(rules.chance)
    for role, actions in zip(rules.roles, chosen, strict=True):
        if role.noise is not None:
            shifts, first = chance[first : first + role.count], first + role.count
            actions = once(xp.remainder(actions + shifts, len(role.actions)))
        group.append(actions)
    return group
