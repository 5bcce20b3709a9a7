"""The rules of every game file: how a round is played, stage by stage, and read from a record."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from playfit import limits
from playfit.arrays import AnyArray, Array, Namespace, once
from playfit.errors import InputError, NotApplicable, located
from playfit.games.chance import Chance
from playfit.games.feedback import KINDNESS, KINDS
from playfit.games.formulas.formula import Scope
from playfit.games.formulas.view import View
from playfit.games.normal_form.form import NormalForm
from playfit.games.normal_form.noise import check_noise, shifted
from playfit.games.protocol import Protocol
from playfit.games.recorded import Recorded
from playfit.games.rules import Chooser, Moment, Outcome
from playfit.games.staged.averaged import averaged
from playfit.games.staged.checks import check_protocol
from playfit.games.staged.knowledge import facts_before, knowledge
from playfit.games.staged.listing import Listing, movers_by_seat
from playfit.games.staged.lumping import Lumping, can_lump, movers_at_once
from playfit.games.staged.outcome import Decision, StagedOutcome
from playfit.games.staged.random_play import mean_payoffs, payoff_range
from playfit.games.staged.structure import Structure
from playfit.games.staged.whole_groups import WholeGroups
from playfit.games.stages import Stage
from playfit.games.strategic.form import StrategicForm
from playfit.games.strategic.one_stage import OneStage
from playfit.games.strategic.plays import Plays
from playfit.games.strategic.sampled import Sampled


@dataclass(frozen=True)
class Staged(Structure):
    draw_ahead: ClassVar[bool] = False

    @property
    def reveals(self) -> tuple[str, ...]:
        has_cases = max(map(self.cases, range(len(self.roles)))) > 1
        has = {None: True, "shown": bool(self.shown), "cases": has_cases, KINDNESS: KINDNESS in self.group.formulas}
        has["stages"] = not self.has_one_choice
        return tuple(name for name, kind in KINDS.items() if hasattr(StagedOutcome, name) and has[kind.only_with])

    @property
    def member_by_member(self) -> "Staged":
        """These rules without any fast path, as they must be where a group's members may differ in their actions."""
        return self

    def normal_form(self, refusal: str = "") -> NormalForm:
        if isinstance(found := self.aggregates or self._averaged, str):
            raise NotApplicable(f"{refusal} This game has {found}.")
        return found

    @property
    def has_normal_form(self) -> bool:
        return not isinstance(self.aggregates or self._averaged, str)

    @cached_property
    def _averaged(self) -> NormalForm | str:
        return averaged(self)

    def strategic_form(self, scope: Scope, social: bool = False) -> StrategicForm:
        self.require_same_rounds()
        return Lumping(self, scope, social).form() if can_lump(self, social) else Listing.of(self, scope).form()

    def form_from(self, arrays: Mapping[str, AnyArray]) -> StrategicForm:
        movers = movers_at_once(self)
        found = OneStage.from_arrays(arrays, movers) or Plays.from_arrays(arrays, movers_by_seat(self))
        return found or Sampled.of(self.normal_form(), Sampled.scope_from(arrays))

    def known_before(self, stage: Stage, view: View, actions: AnyArray, target: int) -> AnyArray:
        """[fact, ...]: what people know at one of a stage's decisions, which are the `actions` [target, ...]."""
        facts = knowledge(self, stage, stage.views(view)[target if stage.plans else 0]).values()
        known = view.xp.stack(view.xp.broadcast_arrays(*facts))
        return facts_before(known, actions[: stage.about_others or 1], target, view.xp)

    def check(self, scope: Scope, protocol: Protocol) -> None:
        check_protocol(self, protocol)
        for role in (role for role in self.roles if role.noise is not None):
            with located(f"roles.{role.name}.noise"):
                if not self.has_one_choice:
                    raise InputError(
                        "this is for one choice a round, always among the same actions. Here, write noise as a draw for"
                        " each player and a term for the move that takes effect."
                    )
                check_noise(role, scope)
        self._check_formulas(scope)

    def _check_formulas(self, scope: Scope) -> None:
        self.payoff_range(scope)  # whose random play tries them all

    def payoff_range(self, scope: Scope) -> tuple[float, float]:
        """As far as random play shows it, which takes in the extremes of every decision and draw."""
        return payoff_range(self, tuple(scope.items()))

    def distinct_payoffs(self, role: int, scope: Scope) -> int | tuple[int, ...]:
        return limits.ROUNDS

    def constants(self, scope: Scope) -> dict[str, Any]:
        return {"scope": scope}

    def play(
        self, constants: Any, chooser: Chooser, moment: Moment, xp: Namespace
    ) -> tuple[Sequence[Outcome], AnyArray]:
        uniforms = chooser.uniforms((len(self.chance) + self.is_noisy, self.group.size))
        numbers, groups = dict(zip(self.chance, uniforms, strict=False)), uniforms.shape[-1]
        play = WholeGroups(self.group, groups, {name: value[None] for name, value in constants["scope"].items()}, xp)
        play.set("match", moment.match + 1.0)
        play.set("round", moment.round + 1.0)
        for place, each in enumerate(self.carried):
            carried = moment.carried[place]
            if isinstance(each, Chance):
                numbers[each] = xp.where((moment.round == 0) & (each.every == "match"), numbers[each], carried)
            else:
                play.set(each.name, xp.where(moment.round == 0, each.level(each.start, play.view()), carried))
        decided: dict[Stage, Decision] = {}
        realised: dict[int, AnyArray] = {}
        play.draw(self.chance, -1, numbers.__getitem__)
        for order, stages in enumerate(self.in_order):
            for stage in stages:
                known = partial(self.known_before, stage, play.view(stage.role))
                faced, action = decided[stage] = play.decide(stage, partial(chooser.decide, stage, known))
                if self.is_noisy:
                    luck = self.by_role(uniforms[-1])[stage.role]
                    action = shifted(self.roles[stage.role], constants["scope"], action, luck, xp)
                    play.record(stage, faced, action)
                    realised[stage.role] = action[0].astype(np.int32)
            play.draw(self.chance, order, numbers.__getitem__)
        outcomes = []
        for index, role in enumerate(self.roles):
            view, decisions = play.view(index), [decided[stage] for stage in role.stages]
            payoff = once(view(self.payoffs[index]) + np.zeros((role.count, groups)))
            outcomes.append(StagedOutcome.of(self, index, view, decisions, payoff, realised.get(index)))
        following = [
            numbers[each]
            if isinstance(each, Chance)
            else xp.concatenate([each.level(each.next, own.view) + 0 * own.payoff for own in outcomes])
            for each in self.carried
        ]
        return outcomes, xp.stack(following) if following else moment.carried

    def decisions(self, rounds: Recorded, role: int) -> list[Decision]:
        """What a role's people faced in each of its stages, and what they chose."""
        return [
            (stage.asked(rounds.view(self.group, stage.formulas)), rounds.actions[stage.name][: stage.targets])
            for stage in self.roles[role].stages
        ]

    def known_in(self, rounds: Recorded, stage: Stage) -> Array:
        """[fact, target, person-round]: what people knew at each of a stage's decisions."""
        view, actions = rounds.view(self.group), rounds.actions[stage.name]
        return np.stack([self.known_before(stage, view, actions, target) for target in range(stage.targets)], axis=1)

    def recorded(self, rounds: Recorded, role: int, payoff: Array) -> Outcome:
        view, decisions = rounds.view(self.group), self.decisions(rounds, role)
        return StagedOutcome.of(self, role, view, decisions, payoff, rounds.realised)

    def possible_payoffs(self, rounds: Recorded, role: int) -> Iterator[tuple[Array, Array]]:
        """For each way in which the unrecorded draws may have come out, the payoffs, and where that is possible."""
        view, zeros = rounds.view(self.group), np.zeros(len(rounds.seat))
        lacking = [draw for draw in self.draws_behind(self.payoffs[role]) if np.isnan(rounds.value(draw.name)).any()]
        every, chance = self.over_chance(role, view, lacking)
        paid, possible = every(self.payoffs[role]) + 0 * chance + zeros, chance + zeros > 0
        for draw in lacking:
            possible = possible & ~(abs(every.value(draw.name) - rounds.value(draw.name)) > 1e-9)
        return zip(*np.broadcast_arrays(paid, possible), strict=True)

    def belief_tables(self, role: int, scope: Scope, method: str) -> dict[str, Array]:
        """Beliefs are held as the payoffs that they lead one to expect, and begin at those of even play."""
        even = mean_payoffs(self, role, scope)
        return {"prior": even, "flat": even}

    def evidence(self, revealed: Mapping[str, AnyArray], xp: Namespace) -> tuple[AnyArray, AnyArray]:
        return revealed["expected"], 1.0

    def move_values(self, role: int, beliefs: AnyArray, tables: Mapping[str, AnyArray], xp: Namespace) -> AnyArray:
        return beliefs
