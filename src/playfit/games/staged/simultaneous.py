"""The fast path of a game file: one choice each, with payoffs from a matrix or from the group's aggregates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache, partial
from itertools import product
from typing import Any, ClassVar, cast

import numpy as np

from playfit import limits
from playfit.arrays import AnyArray, Array, Namespace, add_up, once, pick
from playfit.errors import NotApplicable
from playfit.games.formulas.formula import Formula, Scope
from playfit.games.formulas.group import Group, aggregate_terms
from playfit.games.normal_form.checks import check_payoffs, wholly_checked
from playfit.games.normal_form.form import Matrix, NormalForm
from playfit.games.normal_form.noise import chance_of_change, shift_chances, through_noise
from playfit.games.normal_form.situations import Situations
from playfit.games.recorded import Recorded
from playfit.games.roles import padded
from playfit.games.rules import Chooser, Moment, Outcome
from playfit.games.staged.outcome import StagedOutcome
from playfit.games.staged.rules import Staged
from playfit.games.staged.simultaneous_outcome import SimultaneousOutcome
from playfit.games.staged.whole_groups import WholeGroups


def rules_of(form: NormalForm) -> Staged:
    """The game of one stage that a normal form describes."""
    names, counts = zip(*((role.name, role.count) for role in form.roles), strict=True)
    terms = aggregate_terms(sum(counts)).items()
    parsed = tuple((name, Formula.parse(text, ["action"], over=["group", "others"])) for name, text in terms)
    group = Group(names, counts, None, parsed, frozenset({"action", "payoff"}), frozenset())
    payoffs = () if isinstance(form.payoff_rule, Matrix) else form.payoff_rule
    return _Simultaneous(group, form.roles, form.chance, payoffs, form.statistics, form=form)


@dataclass(frozen=True)
class _Simultaneous(Staged):
    """It gives what `Staged` would, for groups of any size, and exactly where that takes random play."""

    form: NormalForm = field(kw_only=True)

    draw_ahead: ClassVar[bool] = True

    @property
    def aggregates(self) -> NormalForm:
        return self.form

    @cached_property
    def member_by_member(self) -> Staged:
        if self.form.is_matrix:
            raise NotApplicable("this takes a `payoff` formula for each role, in place of the `matrix`.")
        return Staged(**{each.name: getattr(self, each.name) for each in fields(Staged)})

    @property
    def formulas(self) -> list[Formula]:
        return [*self.form.formulas, *self.shaping_formulas]

    @property
    def shared_names(self) -> set[str]:
        return set()

    def numbers_a_round(self, role: int) -> int:
        return 1

    def _check_formulas(self, scope: Scope) -> None:
        check_payoffs(self.form, scope)

    def payoff_range(self, scope: Scope) -> tuple[float, float]:
        possible = [self._every_payoff(role, scope) for role in range(len(self.roles))]
        return min(payoffs.min() for payoffs in possible), max(payoffs.max() for payoffs in possible)

    def distinct_payoffs(self, role: int, scope: Scope) -> int | tuple[int, ...]:
        return self._distinct_payoffs(role, tuple(scope.items()))

    @lru_cache(maxsize=256)  # noqa: B019  (a search asks again at every step)
    def _distinct_payoffs(self, role: int, scope: tuple[tuple[str, float], ...]) -> int | tuple[int, ...]:
        if self.form.situations(role) is None:
            return limits.ROUNDS
        paid = self._every_payoff(role, dict(scope))
        if self.roles[role].noise is not None:  # an action may then bring any other's payoff, or their mean
            return len(np.unique([paid, through_noise(paid, 1.0)]))
        return tuple(len(np.unique(each)) for each in paid)

    def _every_payoff(self, role: int, scope: Scope) -> Array:
        """Every payoff that the role can get, as [action, outcome of chance, situation]."""
        draws = {name: values[:, None] for name, values in self.form.chance_outcomes(scope)[0].items()}
        others = self.form.facing(role, self._situations(role).examples)
        return cast(Array, self.form.payoffs(role, {**scope, **draws}, others))

    def _situations(self, role: int) -> Situations:
        if (listed := self.form.situations(role)) is None:
            raise NotApplicable(
                "this model takes in every situation that a player can face, and there are too many to list. Use fewer"
                " players or actions, or another model."
            )
        return listed

    def constants(self, scope: Scope) -> dict[str, Any]:
        draws = self.form.distributions(scope)
        chances = [probabilities for _, probabilities in draws.values()]
        noisy = [role for role in self.roles if role.noise is not None]
        chances += [shift_chances(role, scope) for role in noisy for _ in range(role.count)]  # a draw for each seat
        return {"scope": scope, "draws": draws, "chance": padded(chances, max(map(len, chances), default=1), 0.0).T}

    def play(
        self, constants: Any, chooser: Chooser, moment: Moment, xp: Namespace
    ) -> tuple[Sequence[Outcome], AnyArray]:
        form, scope, distributions, chance = self.form, constants["scope"], constants["draws"], chooser.chance
        draws = {
            each.name: once(pick(distributions[each.name][0], chance[at], xp)) for at, each in enumerate(self.chance)
        }
        chosen, found = [choice[0] for choice in chooser.choices], list[Outcome]()
        group = self._after_noise(chosen, chance, xp)
        for role, (played, summary) in enumerate(zip(chosen, form.summarise(group, xp), strict=True)):
            outcome = SimultaneousOutcome(
                form=form,
                role=role,
                played=played,
                moves=self.roles[role].marks(played)[None],
                payoff=form.payoff(role, scope | draws, group[role], summary, xp),
                realised=group[role] if self.is_noisy else None,
                draws=draws,
                xp=xp,
                scope=scope,
                summary=summary,
                group=group,
                seat=self.first_seat(role) + np.arange(len(played)),
                member_by_member=partial(self._member_by_member, found, role),
                distributions=distributions,
            )
            spoiled = xp.zeros(played.shape) if wholly_checked(form, role) else once(0 * add_up(outcome.forgone()))
            found.append(replace(outcome, payoff=outcome.payoff + spoiled, spoiled=spoiled))
        return found, moment.carried

    def _after_noise(self, chosen: list[AnyArray], chance: AnyArray, xp: Namespace) -> list[AnyArray]:
        """The actions that take effect. After the game's named draws, `chance` has a shift for each noisy seat."""
        group, first = [], len(self.chance)
        for role, actions in zip(self.roles, chosen, strict=True):
            if role.noise is not None:
                shifts, first = chance[first : first + role.count], first + role.count
                actions = once(xp.remainder(actions + shifts, len(role.actions)))
            group.append(actions)
        return group

    def _member_by_member(self, outcomes: Sequence[Any], role: int) -> Outcome:
        fast, stage = outcomes[role], self.roles[role].stages[0]
        play = WholeGroups(self.group, fast.played.shape[-1], {}, fast.xp)
        values = [each.value_of(taken, fast.xp) for each, taken in zip(self.roles, fast.group, strict=True)]
        for name, value in {**fast.scope, **fast.draws, "action": fast.xp.concatenate(values)}.items():
            play.set(name, value)
        decision = stage.choice_set(play.view(role)), 1.0 * fast.played[None]
        return StagedOutcome.of(self.member_by_member, role, play.view(role), [decision], fast.payoff, fast.realised)

    def recorded(self, rounds: Recorded, role: int, payoff: Array) -> SimultaneousOutcome:
        group_rounds, group_round = np.unique(rounds.group_round, return_inverse=True)
        effects, played = rounds.effects[:, group_rounds], rounds.actions["action"][0].astype(np.int64)
        group, place = self.by_role(np.maximum(effects, 0).astype(np.int64)), rounds.seat - self.first_seat(role)
        is_unknown = (effects.min(0) < 0)[group_round] | (rounds.realised is not None and rounds.realised < 0)
        draws = {draw.name: rounds.value(draw.name) for draw in self.chance}
        names = rounds.known.keys() - {"action", "round", "match", *draws}
        return SimultaneousOutcome(
            form=self.form,
            role=role,
            played=played,
            moves=self.roles[role].marks(played)[None],
            payoff=payoff,
            realised=rounds.realised,
            draws=draws,
            scope={
                name: own[0] if own.min() == own.max() else own
                for name, own in zip(names, map(rounds.value, names), strict=True)
            },
            summary={name: each[place, group_round] for name, each in self.form.summarise(group)[role].items()},
            group=group,
            seat=rounds.seat,
            group_round=group_round,
            member_by_member=lambda: self.member_by_member.recorded(rounds, role, payoff),
            unknown=np.where(is_unknown, np.nan, 0.0),
            personal={name: rounds.known[name][:, group_rounds] for name in names if len(rounds.known[name]) > 1},
        )

    def possible_payoffs(self, rounds: Recorded, role: int) -> Iterator[tuple[Array, Array]]:
        met = self.recorded(rounds, role, np.zeros(0))
        used = (draw for draw in self.chance if draw.name in self.form.payoff_names(role))
        lacking = [draw for draw in used if np.isnan(met.draws[draw.name]).any()]
        for outcomes in product(*(zip(*draw.distribution(met.scope), strict=True) for draw in lacking)):
            draws, possible = dict(met.draws), np.ones(len(met.played), bool)
            for draw, (value, probability) in zip(lacking, outcomes, strict=True):
                is_open = np.isnan(draws[draw.name])
                draws[draw.name] = np.where(is_open, value, draws[draw.name])
                possible &= ~is_open | (probability > 0)
            paid = self.form.payoff(role, {**met.scope, **draws}, np.maximum(met.effective, 0)[None], met.summary)
            yield met.if_known(paid + np.zeros((1, 1)))[0], possible

    def belief_tables(self, role: int, scope: Scope, method: str) -> dict[str, Array]:
        """Expected payoffs are linear in beliefs, so beliefs are held as those payoffs, for any number of players."""
        listed, prior = self._situations(role), [np.array(each.first_round) for each in self.roles]
        payoffs = self.form.expected_against(role, scope, listed.examples)
        beliefs = {"prior": prior, "flat": [np.ones_like(each) / len(each) for each in prior]}
        if self.is_noisy:
            chances = [chance_of_change(each, scope) for each in self.roles]
            payoffs = through_noise(payoffs, chances[role])
            beliefs["prior"] = list(map(through_noise, prior, chances))
        return {name: (payoffs @ listed.distribution(strategies))[None] for name, strategies in beliefs.items()}
