"""Checks that a normal form has a usable payoff in every situation, before anyone plays it."""

import math
from typing import cast

import numpy as np

from playfit import limits
from playfit.arrays import Array
from playfit.errors import InputError, listing, located
from playfit.games.formulas.formula import Scope
from playfit.games.normal_form.form import NormalForm
from playfit.games.normal_form.situations import Situations

MOST_CHECKED = 4_000_000
"""Payoffs evaluated for a role. Past this a sample is checked here, and the engine checks each one that it meets."""


def check_payoffs(rules: NormalForm, scope: Scope) -> None:
    """Refuse bad chance draws, and payoffs or statistics that are undefined or huge."""
    for draw in rules.chance:
        with located(f"chance.{draw.name}"):
            draw.check(scope)
    for index, role in enumerate(rules.roles):
        profiles, draws = _cases(rules, index, scope)
        others = rules.facing(index, profiles[:, None])
        payoffs = rules.payoffs(index, {**scope, **draws}, others)
        place = "matrix" if rules.is_matrix else f"roles.{role.name}.payoff"
        results = {place: payoffs}
        outcome = rules.outcome(np.reshape(role.values, (-1, 1, 1)), others)
        for name, formula in rules.statistics:
            value = formula({**scope, **draws, **outcome, "payoff": payoffs})
            results[f"statistics.{name}"] = np.broadcast_to(value, payoffs.shape)
        for place, values in results.items():
            if not (usable := abs(values) <= limits.PAYOFF).all():
                action, chance, profile = np.argwhere(~usable)[0]
                case = _case(rules, index, action, profiles[:, profile], {k: v[chance, 0] for k, v in draws.items()})
                raise InputError(f"{place}: {_fault(values[action, chance, profile], case)}")


def wholly_checked(rules: NormalForm, role: int) -> bool:
    """Whether `check_payoffs` tries every case of a role."""
    listed = _listed(rules, role)
    return listed is not None and listed.examples.shape[1] <= _room(rules, role)


def possible_payoffs(rules: NormalForm, role: int, scope: Scope) -> Array:
    """What each action pays, as [action, case], in the cases that `check_payoffs` tries."""
    profiles, draws = _cases(rules, role, scope)
    payoffs = rules.payoffs(role, {**scope, **draws}, rules.facing(role, profiles[:, None]))
    return cast(Array, payoffs.reshape(len(payoffs), -1))


def _listed(rules: NormalForm, role: int) -> Situations | None:
    return rules.situations(role, frozenset().union(*(formula.names for formula in rules.formulas)))


def _room(rules: NormalForm, role: int) -> int:
    """How many profiles of the others can be tried."""
    outcomes = math.prod(len(draw.values) for draw in rules.chance)
    return max(2, MOST_CHECKED // (len(rules.roles[role].actions) * outcomes))


def _cases(rules: NormalForm, role: int, scope: Scope) -> tuple[Array, dict[str, Array]]:
    """Profiles of the others [other, profile], and chance draws [outcome, 1], to try."""
    draws, room = rules.chance_outcomes(scope)[0], _room(rules, role)
    if wholly_checked(rules, role) and (listed := _listed(rules, role)):
        profiles = listed.examples
    else:
        sizes = np.array([len(rules.roles[other].actions) for other in rules.others_of(role)])[:, None]
        alike = np.linspace(0, 1, sizes.max()) * (sizes - 1)
        mixed = np.random.default_rng(0).integers(sizes, size=(len(sizes), 2_000))
        profiles = np.column_stack([alike.round().astype(int), mixed])[:, :room]
    return profiles, {name: values[:, None] for name, values in draws.items()}


def _case(rules: NormalForm, role: int, action: int, profile: Array, draws: dict[str, float]) -> str:
    labels = [rules.roles[other].actions[a] for other, a in zip(rules.others_of(role), profile, strict=True)]
    parts = [f"{rules.roles[role].name} chooses {rules.roles[role].actions[action]}"]
    parts += [f"the others choose {listing(labels, 8)}"] if labels else []
    return " and ".join(parts + [f"{name} is {value:g}" for name, value in draws.items()])


def _fault(value: float, case: str) -> str:
    if np.isnan(value):
        return (
            f"the formula divides by zero, or has no real result, when {case}."
            " Say what happens then, as in `x / total if total > 0 else 0`."
        )
    return f"the value is {value:g} when {case}, past the limit of {limits.PAYOFF:g}. Use a larger unit."
