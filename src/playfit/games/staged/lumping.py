"""The situations that a player can face in a game of one stage, with those lumped together that pay alike.

A payoff reads the others through sums, extremes and ranks. The others are added one at a time, and two profiles are one
situation if those agree so far. Where a formula nests them, the situation is how many others made each choice.
"""

import ast
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games.chance import Chance
from playfit.games.feedback import KINDNESS
from playfit.games.formulas.formula import Formula, Scope
from playfit.games.formulas.view import Known, View
from playfit.games.normal_form.noise import chance_of_change
from playfit.games.staged.knowledge import knowledge
from playfit.games.staged.listing import before_play, information_sets, stage_of, too_large
from playfit.games.staged.structure import Structure
from playfit.games.strategic.form import Mover
from playfit.games.strategic.one_stage import OneStage

_FOLDS: dict[str, tuple[np.ufunc, float]] = {"min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}
_SUM: tuple[np.ufunc, float] = (np.add, 0.0)


def movers_at_once(rules: Structure) -> tuple[Mover, ...]:
    seats = range(len(rules.seats)) if rules.needs_positions else map(rules.first_seat, range(len(rules.roles)))
    return tuple(
        Mover(role := rules.seats[seat], seat, 0, 0, len(rules.roles[role].stages[0].columns)) for seat in seats
    )


def can_lump(rules: Structure, social: bool) -> bool:
    """Whether all make one choice at once, and are independent of one another once the group's draws are made."""
    early = [formula for stage in rules.stages for formula in stage.formulas]
    early += [formula for draw in rules.chance if draw.after < 0 for formula in draw.formulas]
    own = [draw for draw in rules.chance if draw.per == "player"]
    return not (
        len(rules.in_order) > 1
        or any(len(role.stages) > 1 or role.stages[0].about_others for role in rules.roles)
        or any(draw.seen_by == "all" or (draw.share and draw in rules.informing) for draw in own)
        or any(not use.is_own and use.name in {draw.name for draw in own} for use in rules.group.uses(*early))
        or any(draw.after >= 0 and not draw.share and (social or draw.name in rules.shared_draws) for draw in own)
    )


class _Person(NamedTuple):
    """A mover before the others move. Arrays end in [action, type, context], as far as they have those axes."""

    view: View
    types: Array
    sets: Array
    known: Array
    facts: list[str]
    open: Array
    own: Known
    """The values of their draws and of their decision."""


@dataclass(frozen=True)
class Lumping:
    """With `social`, situations also tell apart what the others earn."""

    rules: Structure
    scope: Scope
    social: bool

    def form(self) -> OneStage:
        rules, people = self.rules, self._people
        tables = [self._table(mover) for mover in range(len(people))]
        choosers = sum(len(self._members(mover)) for mover, each in enumerate(people) if each.open.sum(1).max() > 1)
        noise = [np.array([chance_of_change(rules.roles[each.role], self.scope)]) for each in self._movers]
        return OneStage(
            self._movers,
            known=[each.known[..., None] for each in people],
            open=[each.open[..., None] for each in people],
            guessing=len(people) * (choosers > 1),
            facts=[each.facts for each in people],
            sets=[each.sets[..., None] for each in people],
            types=[each.types[..., None] for each in people],
            contexts=[self._context[1][:, None]],
            noise=noise * rules.is_noisy,
            payoffs=[each[0][..., None] for each in tables],
            luck=[each[1][..., None] for each in tables],
            kindness=[part[..., None] for each in tables for part in each[2]],
            effects=[part[..., None] for each in tables for part in each[3]],
            steps=[part[..., None] for each in tables for part in each[4]],
        )

    @cached_property
    def _movers(self) -> tuple[Mover, ...]:
        return movers_at_once(self.rules)

    def _members(self, mover: int) -> list[int]:
        """The seats for which a mover stands."""
        own = self._movers[mover]
        return [own.seat] if self.rules.needs_positions else self.rules.group.seats(own.role).tolist()

    def _types(self, seat: int) -> list[Chance]:
        """The person's own draws that bear on a choice, or on what others get."""
        own = [draw for draw, at in self.rules.draws_that_matter if at == seat and draw.per == "player"]
        told = {*self.rules.shared_draws, *(draw.name for draw in self.rules.informing)}
        return [draw for draw in own if draw.after < 0 and not draw.share and (self.social or draw.name in told)]

    @cached_property
    def _context(self) -> tuple[View, Array, list[Chance]]:
        """The view with an axis for the group's early draws, their probabilities, and those draws."""
        rules = self.rules
        own = [formula for each in self._movers for draw in self._types(each.seat) for formula in draw.formulas]
        draws = [
            draw
            for draw in rules.chance
            if draw.per == "group" and draw in (*rules.informing, *rules.draws_behind(*own))
        ]
        self._require(math.prod(draw.outcomes(0, False) for draw in draws))
        view, chances = rules.over_chance(0, View(rules.group, before_play(rules, self.scope), np.array(0), 0), draws)
        return view, chances + np.zeros(math.prod(draw.outcomes(0, False) for draw in draws)), draws

    @cached_property
    def _people(self) -> list[_Person]:
        found = []
        for mover in self._movers:
            stage, draws, (view, contexts, _) = stage_of(self.rules, mover), self._types(mover.seat), self._context
            shape = (math.prod(draw.outcomes(0, False) for draw in draws), len(contexts))
            self._require(math.prod(shape) * len(stage.actions))
            view, types = self.rules.over_chance(mover.role, replace(view, seat=np.array(mover.seat)), draws)
            planned = stage.as_planned(view)
            known, faced, zeros = knowledge(self.rules, stage, planned), stage.choice_set(planned), np.zeros(shape)
            facts = np.array([each + zeros for each in known.values()]).reshape(len(known), -1)
            sets, case = information_sets(facts)
            actions = np.arange(len(stage.actions))[:, None, None]
            nearest = np.clip(actions, faced.first, faced.first + faced.count - 1)
            is_open = (1.0 * (nearest == actions) + zeros).reshape(len(actions), -1).T[case]
            own = {draw.name: view.value(draw.name) for draw in draws} | {
                stage.name: stage.value_of(faced, nearest, np)
            }
            if not (self.social or stage.only_if or own.keys() - {stage.name} & self.rules.shared_draws):
                own[stage.name] = stage.value_of(faced, actions, np)  # so that the others need not know the type
            found.append(_Person(view, types + zeros, sets.reshape(shape), facts[:, case], list(known), is_open, own))
        return found

    def _choices(self, mover: int) -> Known:
        """What the others' payoffs read of a mover, as [action, type, context]. Types that do not matter are one."""
        person, stage = self._people[mover], stage_of(self.rules, self._movers[mover])
        read = {
            name: each
            for name, each in person.own.items()
            if self.social or name in (stage.name, *self.rules.shared_draws)
        }
        read["place"] = np.arange(len(stage.actions))[:, None, None]
        return dict(zip(read, np.broadcast_arrays(*read.values()), strict=True))

    def _table(self, mover: int) -> tuple[Array, Array, list[Array], list[Array], list[Array]]:
        """The mover's `payoffs`, `luck` and any `kindness`, and their `effects` and `steps` for each mover."""
        seat, person = self._movers[mover].seat, self._people[mover]
        keys, effects, steps, trail = None, [], [], []
        for other in range(len(self._movers)):
            members, choices = [each for each in self._members(other) if each != seat], self._choices(other)
            adds, folds = self._adds(mover, other, members[0]) if members else (np.zeros((1, 1, 1, 1, 1)), [])
            effect, example = _distinct(adds)
            effects.append(effect.reshape(*choices["place"].shape[:2], *effect.shape[1:]) if members else effect[None])
            adds, found = np.take_along_axis(adds, example[None], 1), []
            for member in members:
                if keys is None:
                    keys = np.array([start for _, start in folds]).reshape(-1, 1, 1, 1, 1)
                self._require(
                    keys.shape[1] * adds.shape[1] * math.prod(np.broadcast_shapes(keys.shape[2:], adds.shape[2:]))
                )
                joint = np.array(
                    [fold(key[:, None], add) for (fold, _), key, add in zip(folds, keys, adds, strict=True)]
                )
                step, first = _distinct(joint.reshape(len(joint), -1, *joint.shape[3:]))
                self._require(len(first) * person.open.shape[1], person.types.size)
                keys = np.take_along_axis(joint.reshape(len(joint), -1, *joint.shape[3:]), first[None], 1)
                found.append(step.reshape(joint.shape[1:]))
                trail.append((member, choices, first, example))
            most = max(map(len, found), default=1)
            padded = [np.pad(each, ((0, most - len(each)), *[(0, 0)] * 4)) for each in found]
            steps.append(np.array(np.broadcast_arrays(*padded)) if found else np.zeros((0, 1, 1, 1, 1, 1), int))
        situation, group = np.arange(1 if keys is None else keys.shape[1]).reshape(-1, 1, 1, 1), {}
        for member, choices, first, example in reversed(trail):
            situation, effect = np.divmod(np.take_along_axis(first, situation, 0), len(example))
            choice = np.take_along_axis(example, effect, 0)
            group[member] = {
                name: np.take_along_axis(each.reshape(-1, 1, 1, each.shape[-1]), choice, 0)
                for name, each in choices.items()
            }
        return *self._payoffs(mover, group), effects, steps

    def _adds(self, mover: int, other: int, member: int) -> tuple[Array, list[tuple[np.ufunc, float]]]:
        """[key, other's choice, ...]: what another member adds to each key of the situation; and how keys add up."""
        rules, seat, choices = self.rules, self._movers[mover].seat, self._choices(other)
        made = {name: each.reshape(-1, 1, 1, each.shape[-1]) for name, each in choices.items()}
        marks = np.random.default_rng(other).integers(2**42, size=(2, len(made["place"]), 1, 1, 1))
        if (reductions := self._reductions(mover)) is None:  # sums of random numbers tell the counts of choices apart
            return 1.0 * marks, [_SUM] * 2
        self._require(len(made["place"]) * self._people[mover].open.shape[1] * made["place"].shape[-1])
        view, is_sole = (
            self._view(mover, {member: made}),
            stage_of(rules, self._movers[other]).name not in rules.group.personal,
        )
        keys, folds = list(marks * is_sole), [_SUM] * 2
        for formula, name, over in reductions:
            folds.append(_FOLDS.get(name, _SUM))
            values = (view.of_everyone(formula) + np.zeros(view.member(0).shape))[member]
            keys.append(values if rules.group.members(over)[member, seat] else np.full((1, 1, 1, 1), folds[-1][1]))
        keys = [_squeezed(each) for each in keys]
        return np.array(np.broadcast_arrays(*keys, 0 * marks[0])[:-1], float), folds

    def _reductions(self, mover: int) -> list[tuple[Formula, str, str]] | None:
        """The sums and extremes of one term a member through which the payoff reads the others, if there are such."""
        rules, group, own = self.rules, self.rules.group, self._movers[mover]
        if self.social or not rules.payoffs:
            return None
        formulas = [rules.payoffs[own.role], *(f for draw in self._late(mover) for f in draw.formulas)]
        unsettled = {draw.name for draw in self._late(mover)} | ({s.name for s in rules.stages} - group.personal)
        found = {}
        for node, name, over in group.calls(*formulas):
            term = replace(
                formulas[0], tree=node.args[0], texts=frozenset({"role"}).union(*(f.texts for f in formulas))
            )
            if name == "median" or group.names(term) & unsettled or any(each[1] != "own" for each in group.calls(term)):
                return None
            if name in ("rank", "ties"):
                own_term = ast.Call(ast.Name("own"), [term.tree], [])
                term = replace(
                    term, tree=ast.Compare(term.tree, [ast.Gt() if name == "rank" else ast.Eq()], [own_term])
                )
            found[ast.unparse(node)] = term, name, over
        return [each for each in found.values() if each[1] not in ("own", "their")]

    def _late(self, mover: int) -> list[Chance]:
        """The draws that bear only on payoffs, and so may be made last."""
        rules, own = self.rules, self._movers[mover]
        paid = rules.payoffs if self.social else rules.payoffs[own.role : own.role + 1]
        draws = rules.draws_behind(*paid) if paid else rules.chance
        early = [*self._context[2], *(draw for each in self._movers for draw in self._types(each.seat))]
        return [draw for draw in draws if draw not in early]

    def _view(self, mover: int, group: dict[int, Known]) -> View:
        """The mover's view, with axes for the others' choices and for their own, when some seats have made these."""
        person, size = self._people[mover], self.rules.group.size
        view, stage = person.view.widened(2), stage_of(self.rules, self._movers[mover])
        for name in {name for made in group.values() for name in made} - {"place"}:
            values = [group.get(seat, {}).get(name, np.zeros((1, 1, 1, 1))) for seat in range(size)]
            if name not in self.rules.group.personal:
                values = [made[name] for made in group.values() if name in made]
            view = view.knowing(name, np.array(np.broadcast_arrays(*values)))
        return view.supposing(stage.name, person.own[stage.name])

    def _payoffs(self, mover: int, group: dict[int, Known]) -> tuple[Array, Array, list[Array]]:
        rules, own, person, late = self.rules, self._movers[mover], self._people[mover], self._late(mover)
        count = max((len(made["place"]) for made in group.values()), default=1)
        outcomes = math.prod(draw.outcomes(rules.group.size, self.social) for draw in late)
        self._require(outcomes * count * person.open.shape[1], person.types.size)
        view, luck = rules.over_chance(own.role, self._view(mover, group), late, self.social)
        if form := rules.aggregates:
            places = {**group, own.seat: {"place": self._choices(mover)["place"][None]}}
            *actions, _ = np.broadcast_arrays(*(places[seat]["place"] for seat in sorted(places)), luck)
            scope = {**self.scope, **{draw.name: view.value(draw.name) for draw in late}}
            paid = list(form.everyones_payoffs(scope, np.array(actions)))
            paid = [paid.pop(own.seat), *paid * self.social]
        else:
            paid = [view(rules.payoffs[own.role]), *(rules.paid_to_others(view) if self.social else ())]
        *paid, luck, _ = np.broadcast_arrays(*paid, luck, np.zeros((count, person.open.shape[1], *person.types.shape)))
        is_possible = (luck > 0) & (np.moveaxis(person.open[person.sets], -1, 0) > 0)
        if (np.isnan(paid) & is_possible).any():
            raise NotApplicable("a payoff divides by zero, or has no real result, in some play. Say what happens then.")
        kindness = [view.value(KINDNESS) + 0 * luck] if self.social and KINDNESS in rules.group.formulas else []
        return np.nan_to_num(paid), np.where(is_possible, luck, 0.0), kindness

    def _require(self, entries: int, types: int = 1) -> None:
        """A table has so many entries for each of one's `types`, and formulas take them for each member as well."""
        size = self.rules.group.size
        if entries * (types * size if self.social else max(2 * types, size)) > limits.LISTED_MOVES:
            raise too_large(self.rules)


def _distinct(keys: Array) -> tuple[Array, Array]:
    """From keys [key, case, ...]: each case's number, which those with equal keys share, and a case of each."""
    keys = np.where(abs(keys) < 1e6, keys.round(9), keys)
    keys = keys[[bool((key != key[:1]).any()) for key in keys]] if keys.shape[1] > 1 else keys[:0]
    order = np.lexsort([np.zeros(keys.shape[1:], np.int8), *keys], axis=0)
    ordered, numbers = np.take_along_axis(keys, order[None], 1), np.zeros_like(order)
    ranks = np.concatenate([numbers[:1], (ordered[:, 1:] != ordered[:, :-1]).any(0).cumsum(0)])
    first = np.zeros((ranks.max() + 1, *order.shape[1:]), int)
    np.put_along_axis(numbers, order, ranks, 0)
    np.put_along_axis(first, ranks, order, 0)
    return numbers, first


def _squeezed(array: Array) -> Array:
    """The array with length 1 on every axis but the first along which it does not change."""
    for axis in range(1, array.ndim):
        array = first if ((first := array.take([0], axis)) == array).all() else array
    return array
