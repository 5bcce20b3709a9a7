"""One round as a running experiment reports it, checked against the game as a row of a lab file is."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, SupportsFloat, cast

import numpy as np

from playfit.arrays import Array
from playfit.data.choices import label_places
from playfit.data.rounds.recorded import arrays
from playfit.data.sources.cells import as_text
from playfit.errors import InputError, listing, located, unknown
from playfit.games import Game, Staged
from playfit.games.chance import Chance
from playfit.games.formulas.view import View
from playfit.games.normal_form.noise import chance_of_change
from playfit.games.recorded import Recorded
from playfit.games.staged.knowledge import knowledge
from playfit.games.staged.whole_groups import WholeGroups
from playfit.games.stages import ChoiceSet, Stage


@dataclass(frozen=True, eq=False)
class LiveRound:
    """A round of a game file so far, for the member in a `seat`. `match` and `round` count from 1."""

    game: Game
    seat: int
    match: int
    round: int
    told: Mapping[str, Array] = field(default_factory=dict)
    """By name, [seat] or [seat, target's seat]: a draw, a stock, or a decision's place among its actions; or NaN."""
    realised: int | None = None

    @property
    def rules(self) -> Staged:
        return cast(Staged, self.game.rules)

    @property
    def role(self) -> int:
        return self.rules.seats[self.seat]

    def telling(self, reports: Mapping[str, Any]) -> "LiveRound":
        """With more decisions, draws and stocks. Each is one value, or a list for those who have one, by position."""
        rules, told = self.rules, dict(self.told)
        stages, size = {stage.name: stage for stage in rules.stages}, len(rules.seats)
        names = [*stages, *(each.name for each in rules.quantities)]
        for name, report in reports.items():
            if name not in names:
                raise unknown("parameter, decision or draw", name, [*self.game.parameters, *names])
            seats = [k for k in range(size) if name not in stages or self._stage(name, k)]
            table = told[name] = told.get(name, np.full((size,) * (1 + (name in rules.group.pairwise)), np.nan)).copy()
            entries = _listed(report)
            if entries is None or (table.ndim > 1 and all(_listed(each) is None for each in entries)):
                is_shared = name not in stages and name not in rules.group.personal
                entries = [report] * (size if is_shared else 1)
                seats = [self.seat] if self.seat in seats and not is_shared else seats
            with located(f"`{name}`"):
                if len(entries) != len(seats):
                    raise InputError(f"list {len(seats)} entries, one for each member who has one, by position.")
                for seat, entry in ((k, each) for k, each in zip(seats, entries, strict=True) if each is not None):
                    stage = self._stage(name, seat)
                    table[seat] = _places(entry, stage, seat, size) if stage else _number(entry, "value")
        return replace(self, told=told)

    def with_moves(self, action: Any, others: Any, realised: object) -> "LiveRound":
        """With the person's first decision, as chosen and as it took effect, and the other members' first ones."""
        rules, own = self.rules, self.rules.roles[self.role]
        if realised is None and chance_of_change(own, self.game.scope):
            raise InputError(f"{self.game.source} changes moves by noise. Give the one that took effect as `realised`.")
        told = dict(self.telling({} if action is None else {own.stages[0].name: action}).told)
        seats = [seat for seat in range(len(rules.seats)) if seat != self.seat]
        listed = _listed([None] * len(seats) if others is None else others)
        listed = [others] if listed is None else listed
        if len(listed) != len(seats):
            roles = listing((rules.roles[rules.seats[seat]].name for seat in seats), 8) or "there are none"
            raise InputError(
                f"`others` must list an action for each other member of the group, which makes {len(seats)} ({roles}),"
                f" and it lists {len(listed)}."
            )
        for seat, label in ((seat, label) for seat, label in zip(seats, listed, strict=True) if label is not None):
            stage = rules.roles[rules.seats[seat]].stages[0]
            table = told[stage.name] = np.array(told.get(stage.name, np.full(len(rules.seats), np.nan)))
            with located("`others`"):
                table[seat] = _places(label, stage, seat, len(table))
        with located("`realised`"):
            return replace(self, told=told, realised=None if realised is None else int(_place(realised, own.stages[0])))

    def faced(self, stage: Stage) -> ChoiceSet:
        """What the person faces in one of their stages, all of which must be known."""
        faced = stage.choice_set(self._recorded.view(self.rules.group, stage.formulas))
        if np.isnan(faced.count + faced.up_to_amount + faced.near.sum(0) + faced.budget).any():
            names = self._unknown(self.rules.group.names(*stage.formulas))
            raise InputError(
                f"the decision {stage.name} depends on {listing(names)}. Give that, as in `{names[0]}=...`."
            )
        return faced

    def known_before(self, stage: Stage) -> Array:
        """[fact, 1]: all that the person knows before one of their stages, which must have been reported."""
        facts = knowledge(self.rules, stage, self._recorded.view(self.rules.group))
        if lacking := [name for name, value in facts.items() if np.isnan(value).any()]:
            raise InputError(f"this model's {stage.name} depends on {listing(lacking)}. Give that by name.")
        return np.array(np.broadcast_arrays(*facts.values()))

    def payoff(self, reported: SupportsFloat | None) -> float | None:
        """The game's, which one that is `reported` must match but for rounding. Failing that, the reported one."""
        for stage in self.rules.roles[self.role].stages:
            self.faced(stage)
            if (np.all if stage.plans else np.any)(np.isnan(self._recorded.actions[stage.name])):
                raise InputError(f"give the agent's own decision {stage.name}, as in `{stage.name}=...`.")
        possible = np.unique([paid for paid, can in self.rules.possible_payoffs(self._recorded, self.role) if can])
        return matching_payoff(possible, reported, self.game)

    def revealed(self, name: str, model: str, payoff: float | None) -> Any:
        """The part of `Feedback` with this name, for a `model` that learns from it."""
        outcome = self.rules.recorded(self._recorded, self.role, np.array([np.nan if payoff is None else payoff]))
        if name in ("chosen", "realised"):
            return outcome.moves if name == "chosen" else outcome.took_effect
        is_changed = self.realised not in (None, outcome.played[0])
        if name == "expected" and is_changed and not chance_of_change(self.rules.roles[self.role], self.game.scope):
            raise InputError(
                f"model {model} needs expected payoffs, and so the chance that a move is changed. Give that chance as"
                " `noise` in the role's table of the game file."
            )
        found = outcome.revealed(name)
        if not any(np.isnan(each).any() for each in arrays(found)):
            return found
        if moves := self._unknown(stage.name for stage in self.rules.stages):
            how = "as `others`" if self.rules.has_one_choice else f"by name, as in `{moves[0]}=...`"
            raise InputError(f"model {model} must know what the others did. Give their actions {how}.")
        lacking = self._unknown(each.name for each in self.rules.quantities) or ["..."]
        raise InputError(
            f"model {model} learns from payoffs that depend on {listing(lacking)}. Give what was drawn, as in"
            f" `draws={{{lacking[0]!r}: ...}}`."
        )

    def _stage(self, name: str, seat: int) -> Stage | None:
        return next((each for each in self.rules.roles[self.rules.seats[seat]].stages if each.name == name), None)

    def _unknown(self, names: Iterable[str]) -> list[str]:
        known = self._recorded.known
        return sorted(name for name in set(names) & known.keys() if np.isnan(known[name]).any())

    @cached_property
    def _recorded(self) -> Recorded:
        rules, size, actions = self.rules, len(self.rules.seats), {}
        numbers = {**self.game.scope, "match": self.match, "round": self.round}
        play = WholeGroups(rules.group, 1, {name: np.array([value], float) for name, value in numbers.items()}, np)
        for each in rules.quantities:
            play.set(each.name, self.told.get(each.name, np.full(size, np.nan))[:, None])
        effects = np.full((size, 1), -1)
        for order in range(-1, len(rules.in_order)):
            for stage in (each for each in rules.stages if each.order == order):
                view, seats = play.view(stage.role), rules.group.seats(stage.role)
                faced, exact, nearest = self._decided(stage, view)
                if stage.role == self.role:
                    places = np.arange(stage.targets)[:, None, None]  # of any plans, only that in effect is known
                    own = np.where(stage.in_effect(view, places) == places, nearest, np.nan)
                    actions[stage.name] = own[:, self.seat - seats[0]]
                    if self.realised is not None:
                        exact[0, self.seat - seats[0]] = nearest[0, self.seat - seats[0]] = self.realised
                play.record(stage, faced, exact)
                if stage is rules.roles[stage.role].stages[0]:
                    effects[seats] = np.nan_to_num(nearest[0], nan=-1)
            for draw in (each for each in rules.chance if each.after == order and each.name in self.told):
                play.set(draw.name, _drawn(draw, play.view(), self.told[draw.name][:, None]))
        known = {name: each[..., 0, :] if each.ndim > 1 else each[None] for name, each in play.known.items()}
        realised = None if self.realised is None else np.array([self.realised])
        return Recorded(known, effects, np.zeros(1, int), np.array([self.seat]), actions, realised)

    def _decided(self, stage: Stage, view: View) -> tuple[ChoiceSet, Array, Array]:
        """What a role faced, and the places [target, seat, 1] of what it chose: exactly, and at the nearest action."""
        faced, given = stage.choice_set(view), np.full((stage.about_others or 1, len(view.seat), 1), np.nan)
        if stage.name in self.told:
            own = self.told[stage.name][view.seat[:, 0]].T[..., None]
            given = view.without_own(own) if stage.about_others else own[None]
        given = np.where((faced.is_made == 0) | (np.isnan(given) & (faced.count == 1)), faced.first, given)
        left = stage.in_turn(faced, given)
        if ((given < left.first - 0.5) | (given > left.first + left.count - 0.5)).any():
            raise InputError(f"`{stage.name}`: that is not open, after what came before. Check it, and the parameters.")
        return faced, given, np.clip(given.round(), 0, len(stage.actions) - 1)


def matching_payoff(possible: Array, reported: SupportsFloat | None, game: Game) -> float | None:
    """The one of the `possible` payoffs that is `reported`, or the only one. If they are unknown, the reported one."""
    given = None if reported is None else _number(reported, "payoff")
    if np.isnan(possible).any():
        return given
    if given is None:
        return float(possible[0]) if len(possible) == 1 else None
    nearest = float(possible[abs(possible - given).argmin()])
    decimals = next((places for places in range(7) if abs(round(given, places) - given) < 1e-9), 7)
    if abs(nearest - given) > 0.5 * 10.0**-decimals + 1e-6 * abs(nearest):
        raise InputError(
            f"the payoff is given as {given:g}, but {game.source} pays"
            f" {'one of ' * (len(possible) > 1)}{listing((f'{each:g}' for each in possible), 6)} for these moves."
            " Check the game, its parameters and the moves, and give the payoff in the game's units."
        )
    return nearest


def _listed(report: Any) -> Sequence[Any] | None:
    return list(report) if isinstance(report, Iterable) and not isinstance(report, str | Mapping) else None


def _places(entry: Any, stage: Stage, seat: int, size: int) -> Array | float:
    """A member's decision. One about each other member is a list by position, or a mapping from positions."""
    if not stage.about_others:
        return _place(entry, stage)
    labels = entry if isinstance(entry, Mapping) else dict(enumerate(_listed(entry) or (), 1))
    if {seat + 1, *map(int, labels)} != set(range(1, size + 1)):
        raise InputError(f"give a decision about the member in each position, from 1 to {size}.")
    found = {int(at) - 1: _place(x, stage) for at, x in labels.items() if int(at) != seat + 1 and x is not None}
    return np.array([found.get(at, 0.0) for at in range(size)])


def _place(label: object, stage: Stage) -> float:
    if type(label) is str and label in stage.actions:
        return stage.actions.index(label)
    if stage.continuous:
        return float(stage.place_of(np.array(_number(cast(float, label), "action"))))
    if (place := int(label_places([as_text(label).strip()], stage.actions)[0])) < 0:
        raise unknown("action", label, stage.actions)
    return place


def _drawn(draw: Chance, everyone: View, given: Array) -> Array:
    """The draw's exact values [seat, 1] that the reported ones stand for."""
    values, probabilities, _ = np.broadcast_arrays(*draw.in_view(everyone), given)
    gaps = np.nan_to_num(np.where(probabilities <= 0, np.inf, abs(values - given)), nan=np.inf)
    nearest = np.take_along_axis(values, gaps.argmin(0)[None], 0)[0]
    for seat in np.flatnonzero(abs(nearest - given) > 1e-4 * abs(nearest) + 1e-9):
        possible = listing((f"{each:g}" for each in values[:, seat][probabilities[:, seat] > 0]), 12)
        raise InputError(f"the draw {draw.name} is {given[seat, 0]:g}. The game draws {possible}.")
    return np.where(np.isnan(nearest + given), given, nearest)


def _number(value: SupportsFloat, what: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"the {what} is {value!r:.60}. Give a finite number.")
    return number
