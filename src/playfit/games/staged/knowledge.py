"""What a person knows when they decide, which makes their information set.

They know the draws that they are shown, and remember all that they did and knew. They see every earlier decision, or in
a network their neighbours', unless the stage's `sees` names what they see.
"""

from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from playfit.arrays import AnyArray, Array
from playfit.games.formulas.formula import ROUNDING, Formula
from playfit.games.formulas.view import View
from playfit.games.staged.structure import Structure
from playfit.games.stages import Stage
from playfit.games.strategic.form import Mover


def knowledge(rules: Structure, stage: Stage, view: View) -> dict[str, AnyArray]:
    """By name, each fact that the person knows before a stage. The first is their seat."""
    group, roles, found = rules.group, rules.others_of(stage.role), {"position": view.seat + 1.0}
    own = rules.roles[stage.role].stages[: rules.roles[stage.role].stages.index(stage) + 1]
    is_seen = view.without_own(view.in_sight())

    def of_each_other(name: str, formula: Formula, among: Collection[int] = roles, is_seen: AnyArray = is_seen) -> None:
        values = view.xp.where(is_seen > 0, view.towards_others(formula), 0.0)
        for place, role in enumerate(roles):
            who = group.roles[role] if group.counts[role] == 1 else f"other {place + 1}"
            found.update({f"{name} {who}": values[place]} if role in among else {})

    for draw in rules.chance:
        if draw.after < stage.order and draw.is_shown_to(stage.role):
            found[draw.name] = view.value(draw.name)
            if draw.per == "player" and draw.seen_by == "all":
                of_each_other(f"{draw.name} of", _formula(draw.name, "their"), is_seen=1)
    sees_before = max((each.order for each in own if not each.hides), default=0)
    for earlier in rules.stages:
        name, is_told = earlier.name, earlier.order < sees_before
        if earlier in own[:-1] and earlier.about_others:
            of_each_other(f"{name} for", _formula(name), is_seen=1)
        elif earlier in own[:-1] or (is_told and name not in group.personal | group.pairwise):
            found[name] = view.value(name)
        if is_told and name in group.personal | group.pairwise:
            of_each_other(f"{name} {'from' if earlier.about_others else 'of'}", _formula(name, "their"), [earlier.role])
    for each in own:
        for formula in each.formulas:
            if each.about_others:
                of_each_other(f"{formula.text} for", formula, is_seen=1)
            else:
                found[formula.text] = view(formula)
    return found


def facts_before(known: AnyArray, earlier: AnyArray, target: int, xp: AnyArray) -> AnyArray:
    """The facts [fact, ...] of a stage, with the person's `earlier` actions [target, ...] in it, up to a `target`."""
    done = np.arange(len(earlier)).reshape(-1, *[1] * (earlier.ndim - 1)) < target
    shape = np.broadcast_shapes(known.shape[1:], earlier.shape[1:])
    parts = (known, xp.where(done, earlier, 0.0)[:-1])
    return xp.concatenate([xp.broadcast_to(part, (len(part), *shape)) for part in parts])


def is_decided(stage: Stage, mover: Mover, known: Array, names: Sequence[str]) -> Array:
    """[set]: whether the stage's `only_if` holds, from what is known [fact, set, 1]."""
    test = stage.only_if and stage.only_if.text
    tests = [row[:, 0] for name, row in zip(names, known, strict=True) if test in (name, name.rpartition(" for ")[0])]
    return abs(tests[mover.target] if tests else np.ones(known.shape[1])) > ROUNDING


def telling_facts(known: Array, names: Sequence[str]) -> dict[str, Array]:
    """From what is known [fact, set], the first facts that tell the sets apart, without any that add nothing."""
    found: dict[str, Array] = {}
    count = 1
    for name, values in zip(names, known.round(9) + 0.0, strict=True):
        if count < (count := len(set(zip(*found.values(), values, strict=True)))):
            found[name] = values
    return found


def set_names(rules: Structure, mover: Mover, facts: dict[str, Array]) -> list[str]:
    """What results and files call a mover's information sets, such as `offer = 3`."""
    labels = {each.name: dict(zip(each.values, each.actions, strict=True)) for each in rules.stages}
    parts = [
        [f"{name} = {labels.get(name.partition(' of ')[0], {}).get(value, f'{value:.10g}')}" for value in values]
        for name, values in facts.items()
    ]
    stages = rules.roles[mover.role].stages
    about = f" for other {mover.target + 1}" * (stages[mover.stage].about_others > 1)
    own = [stages[mover.stage].name + about] * bool(len(stages) > 1 or about)
    return [", ".join([*own, *each]) for each in zip(*parts, strict=True)] or own or ["start"]


@cache
def _formula(name: str, function: str = "") -> Formula:
    return Formula.parse(f"{function}({name})", [name], over=["others"])
