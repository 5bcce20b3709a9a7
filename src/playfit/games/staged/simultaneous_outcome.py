"""Rounds of a game of aggregates: their feedback and statistics, at a cost that is linear in the group's size."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from playfit.arrays import AnyArray, Array, add_up
from playfit.games.formulas.formula import Scope
from playfit.games.normal_form.form import NormalForm, Others
from playfit.games.normal_form.noise import through_noise
from playfit.games.rules import Outcome


@dataclass(frozen=True, eq=False, kw_only=True)
class SimultaneousOutcome(Outcome):
    """Payoffs are worked out in double precision, so that a formula's tests and roundings come out as on paper."""

    form: NormalForm
    scope: Scope
    summary: Others
    group: Sequence[AnyArray]
    """Each role's actions as they took effect, as [seat in the role, group-round]."""
    seat: AnyArray
    group_round: AnyArray = None
    """Each row's place in `group`. In simulation the rows are all of the role's seats, and `group_round` is None."""
    member_by_member: Callable[[], Outcome]
    """The same rounds without this fast path, for a kind of feedback that has no method here."""
    distributions: Any = None
    spoiled: AnyArray = 0.0
    """NaN where a payoff that nobody had checked is undefined. It spoils the statistics, so the run is refused."""
    unknown: Array | None = None
    """In data, NaN where a move of the group is unknown, and otherwise 0."""
    personal: Mapping[str, Array] = field(default_factory=dict)
    """In data, the parameters that differ within groups, as [seat, group-round]."""

    @property
    def effective(self) -> AnyArray:
        """The action that took effect."""
        return self.played if self.realised is None else self.realised

    @property
    def known_summary(self) -> Others:
        return {name: self.if_known(value) for name, value in self.summary.items()}

    def revealed(self, name: str) -> Any:
        return super().revealed(name) if hasattr(self, name) else self.member_by_member().revealed(name)

    def forgone(self) -> AnyArray:
        paid = self.form.payoffs(self.role, {**self.scope, **self.draws}, self.summary, self.xp)
        return self.if_known(self.if_intended(paid), [self.role])

    def expected(self) -> AnyArray:
        expected = self.form.expected_payoffs(self.role, self.scope, self.summary, self.xp, self.distributions)
        noise = self.form.roles[self.role].noise
        return self.if_known(expected if noise is None else through_noise(expected, noise(self.scope, self.xp)))

    def others(self) -> tuple[AnyArray, ...]:
        marks = (each.marks(taken).astype(np.int32) for each, taken in zip(self.form.roles, self.group, strict=True))
        counts = [add_up(each, 1)[:, self.group_round] + 0 * self.played for each in marks]
        counts[self.role] = counts[self.role] - self.took_effect
        return tuple(map(self.if_known, counts))

    def others_share(self) -> AnyArray:
        amounts = [np.array(role.values) if role.numbers is None else role.numbers for role in self.form.roles]
        shares = [((each - each.min()) / (np.ptp(each) or 1)).reshape(-1, *[1] * self.played.ndim) for each in amounts]
        given = sum(add_up(counts * share) for counts, share in zip(self.others(), shares, strict=True))
        return given / max(len(self.form.seats) - 1, 1)

    def others_payoffs(self) -> AnyArray:
        return self._paid_to_others(self.effective)

    def others_forgone(self) -> AnyArray:
        each = np.arange(self.moves.shape[1], dtype=np.int32).reshape(1, -1, *[1] * self.played.ndim)
        return self.if_intended(self._paid_to_others(each), axis=2)

    def if_known(self, values: AnyArray, paid: Iterable[int] = ()) -> AnyArray:
        """In data, NaN where a move is unknown, or a draw on which the payoff of a role that is `paid` depends."""
        if self.unknown is None:
            return values
        used = {name for role in set(paid) for name in self.form.payoff_names(role)} & self.draws.keys()
        return values + (self.unknown + 0 * sum(self.draws[name] for name in used))

    def _paid_to_others(self, own: AnyArray) -> AnyArray:
        """What each other member gets, as [other seat, ...], at their own parameters and with one's `own` action."""
        places, group = np.arange(len(self.form.seats) - 1)[:, None], self.xp.concatenate(self.group)
        seats, scope = places + (places >= self.seat), {**self.scope, **self.draws}
        others = group[seats] if self.group_round is None else group[seats, self.group_round]
        others = others if own.ndim == self.played.ndim else others[:, None, None]
        if not self.personal:
            return self.if_known(self._paid_to(others, own, scope), self.form.others_of(self.role))
        paid = []
        for place, seat in enumerate(seats):
            theirs = {name: table[seat, self.group_round] for name, table in self.personal.items()}
            paid.append(self._paid_to(others, own, scope | theirs)[place] + 0 * sum(theirs.values()))
        return self.if_known(np.stack(paid), self.form.others_of(self.role))

    def _paid_to(self, others: AnyArray, own: AnyArray, scope: Scope) -> AnyArray:
        form, xp = self.form, self.xp
        seat, batch = form.first_seat(self.role), np.broadcast_shapes(own.shape, others.shape[1:])
        parts = [xp.broadcast_to(part, (len(part), *batch)) for part in (others[:seat], own[None], others[seat:])]
        return xp.delete(form.everyones_payoffs(scope, xp.concatenate(parts), xp), seat, axis=0)

    def statistics(self) -> list[tuple[AnyArray, AnyArray | None]]:
        form, xp, values = self.form, self.xp, {"efficiency": self.payoff}
        value = form.roles[self.role].value_of(self.effective, xp)
        of_play = form.outcome(
            np.where(self.effective < 0, np.nan, value) if xp is np else value, self.known_summary, xp
        )
        names = {**self.scope, **self.draws, **of_play, "payoff": self.payoff}
        for name, formula in form.statistics:
            # In data, a statistic is unknown wherever one of its inputs is, though a test of NaN gives a number.
            unknown = 0 * sum(names.get(used, np.nan) for used in formula.names) if xp is np else self.spoiled
            values[name] = formula(dict.fromkeys(formula.names, np.nan) | names, xp) + unknown
        named = [xp.broadcast_to(value, self.played.shape)[None] for value in values.values()]
        return [(part, None) for part in (*form.roles[self.role].summaries[0].of(self.played, xp), *named)]
