"""What people chose in a round and what they saw, as numbers that can be set against each other."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from playfit.arrays import AnyArray, Namespace, add_up, pick
from playfit.games.feedback import FeedbackLevel
from playfit.games.formulas.formula import Formula, named
from playfit.games.rules import Outcome, Rules
from playfit.games.staged.outcome import StagedOutcome
from playfit.games.stages import Stage
from playfit.games.summaries import amounts_of

SETS, MOST_SETS = "information set", 64


class Quantity(NamedTuple):
    """An amount, or a place among `labels`. It is a decision, unless it is seen `before` one."""

    name: str
    labels: tuple[str, ...] = ()
    before: str = ""
    is_feedback: bool = False
    """Whether it is seen as the round ends, and so bears on that decision in the next."""


def seen_and_chosen(rules: Rules, outcome: Outcome, feedback: FeedbackLevel) -> dict[Quantity, AnyArray]:
    """Arrays [target, ...], which are NaN where a decision is not made or a value is unknown."""
    role, xp, found = rules.roles[outcome.role], outcome.xp, dict[Quantity, AnyArray]()
    if not role.stages and 1 < len(role.sets) <= MOST_SETS:
        places = np.zeros(role.slots.shape)
        for row, each in zip(places, role.sets, strict=True):
            row[list(each.slots)] = list(map(role.actions.index, each.actions))
        ones = [1] * outcome.payoff.ndim
        taken = add_up(outcome.moves * places.reshape(*places.shape, *ones), 1)
        found |= _decision("action", role.actions, xp.where(add_up(1 * outcome.moves, 1) > 0, taken, np.nan), xp)
        names = tuple(each.name for each in role.sets)
        found[Quantity(f"{role.name}'s {SETS}", names, "action")] = np.arange(len(names)).reshape(-1, *ones)
    for place, stage in enumerate(role.stages):
        if not isinstance(outcome, StagedOutcome):
            found |= _decision(
                stage.name, stage.actions, xp.where(outcome.played < 0, np.nan, outcome.played)[None], xp
            )
            continue
        faced, action = outcome.decisions[place]
        found |= _decision(stage.name, stage.actions, xp.where(faced.is_made == 0, np.nan, action), xp)
        if stage.continuous and not stage.about_others and Quantity(stage.name) in found:
            found[Quantity(stage.name)] = outcome.value(stage.name) + 0 * found[Quantity(stage.name)]
        for formula in _seen_before(stage, outcome):
            of_plans = (view(formula) + np.zeros(outcome.payoff.shape) for view in stage.views(outcome.view))
            seen = outcome.view.towards_others(formula) if stage.about_others else xp.stack(list(of_plans))
            found[Quantity(formula.text, (), stage.name)] = seen + np.zeros((stage.targets, *outcome.payoff.shape))
    if role.stages and role.stages[0].order == 0:
        shown = outcome.revealed("shown") if rules.shown else {}
        after = [(f"last {name}", tuple[str, ...](), value) for name, value in shown.items()]
        after += _of_others(rules, outcome) if feedback != "obtained" and not shown else ()
        for name, labels, value in after or [("last payoff", (), outcome.payoff)]:
            found[Quantity(name, labels, role.stages[0].name, True)] = value[None]
    return {name: xp.broadcast_to(value, (len(value), *outcome.payoff.shape)) for name, value in found.items()}


def _decision(name: str, actions: Sequence[str], place: AnyArray, xp: Namespace) -> dict[Quantity, AnyArray]:
    if (amounts := amounts_of(actions)) is None:
        return {Quantity(name, tuple(actions)): place}
    return {Quantity(name): pick(amounts, xp.nan_to_num(place).astype(np.int32), xp) + 0 * place}


def _seen_before(stage: Stage, outcome: StagedOutcome) -> Iterator[Formula]:
    """What the stage `sees`, and what its amount or its range follows. A range up to 3 * sent follows sent."""
    rules = outcome.rules
    changing = {*(each.name for each in rules.stages), *(each.name for each in rules.quantities), *rules.group.formulas}
    yield from filter(None, (stage.relative_to, *(formula for formula, _ in stage.sees)))
    for end in (end for end in stage.ends or () if end.names & changing):
        first, *more = end.names & changing
        yield end if more or any(rules.group.calls(end)) else named(first)


def _of_others(rules: Rules, outcome: Outcome) -> Iterator[tuple[str, tuple[str, ...], AnyArray]]:
    """For each decision, one other person's, or several people's mean amount or rate of the second of two actions."""
    xp, rank = outcome.xp, outcome.payoff.ndim
    for index, (role, counts) in enumerate(zip(rules.roles, outcome.revealed("others"), strict=True)):
        people = role.count - (index == outcome.role)
        whose = "other " * (index == outcome.role) + f"{role.name}'s" if len(rules.roles) > 1 else "others'"
        for stage, own in zip(role.stages, counts.reshape(len(role.stages), -1, *counts.shape[-rank:]), strict=True):
            amounts, size = amounts_of(stage.actions), len(stage.actions)
            if not people or (people > 1 and amounts is None and size != 2):
                continue
            values = (np.arange(size) if amounts is None else amounts).reshape(-1, *[1] * rank)
            total, weights = add_up(own[:size] * values), add_up(own)
            if isinstance(outcome, StagedOutcome) and stage.step and amounts is not None:
                # Their amounts may lie between one's own actions, or beyond them, where the counts have no place.
                among, values = outcome.view.in_sight(index), outcome.view.of_everyone(named(stage.name))
                total, weights = add_up(xp.where(among, values, 0.0)), among.sum(0)
            name, labels = "mean " * (people > 1 or index == outcome.role) + stage.name, tuple[str, ...]()
            if amounts is None:
                name, labels = (stage.name, stage.actions) if people == 1 else (f"rate_{stage.actions[-1]}", ())
            name = f"{whose} last {name}" + " to oneself" * bool(stage.about_others)
            yield name, labels, total / xp.where(weights > 0, weights, np.nan)
