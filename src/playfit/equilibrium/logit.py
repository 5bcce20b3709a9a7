"""Logit equilibria, and the Nash equilibrium in which their branch ends."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

from playfit import limits
from playfit.arrays import Array
from playfit.equilibrium.forms import Form, SimultaneousForm
from playfit.equilibrium.path import LogitPath
from playfit.equilibrium.refining import refined
from playfit.equilibrium.strategic import Profile, StrategicForm
from playfit.equilibrium.tree_form import TreeForm
from playfit.errors import InputError, NotApplicable, located
from playfit.games import Game, Tree


@dataclass(frozen=True)
class _ByValue:
    """A game that equals any other with the same equilibria."""

    key: object
    game: Game = field(compare=False)


def form_of(game: Game) -> Form:
    """The game as solvers take it. The last few hundred are kept, so that a fit traces each path once."""
    return _form(_ByValue((game.rules, tuple(game.parameters.items()), game.solve_at), game))


@lru_cache(maxsize=256)
def _form(held: _ByValue) -> Form:
    if not isinstance(held.game.rules, Tree):
        return SimultaneousForm(StrategicForm.of(held.game))
    with located(held.game.source):
        return TreeForm(held.game.rules, held.game.as_solved().scope)


@lru_cache(maxsize=256)
def path_of(form: Form, agent: bool) -> LogitPath:
    if len(form.layout) > limits.LOGIT_CHOICES:
        raise NotApplicable(
            f"{len(form.layout):,} actions, over all information sets, is past the limit of"
            f" {limits.LOGIT_CHOICES:,} for following logit equilibria. Use a smaller game."
        )
    return LogitPath(form, agent=agent)


def logit_equilibrium(game: Game, lam: float, agent: bool = False, *, logs: bool = False) -> Profile:
    """For each role [information set, action], where the branch from uniform play first has the precision `lam`.

    In a tree each role makes one logit choice among its reduced strategies, or with `agent` one at each set. With
    `logs`, and a finite `lam`, the result is the probabilities' logarithms.
    """
    form = form_of(game)
    with located(game.source):
        return form.strategies(logit_play(form, lam, agent, logs))


def logit_play(form: Form, lam: float, agent: bool, logs: bool = False) -> Array:
    if not lam >= 0:
        raise InputError(f"the precision lambda is {lam}. Give a number of at least 0.")
    if limits.LOGIT_PRECISION < lam * form.unit < math.inf:
        raise NotApplicable(
            f"lambda times the range of payoffs is {lam * form.unit:g}, past the limit of {limits.LOGIT_PRECISION:g}."
            " Use a smaller lambda, or inf."
        )
    path = path_of(form, agent)
    found = limit(path) if math.isinf(lam) else (path.logs_at if logs else path.at)(lam * form.unit)
    if found is None:
        raise NotApplicable(
            f"the branch of logit equilibria winds too much, or is lost in rounding error, before lambda is {lam:g}."
            " Use a smaller lambda."
        )
    return found


def limit(path: LogitPath) -> Array | None:
    """The Nash equilibrium at the end of the branch, if it is found.

    Far along the branch, the probabilities that are still falling away are dropped and the rest are solved for.
    """
    for power in (6, 7, 8, 9, 10, 11, 12, 5, 4, 3, 2):
        near, before = path.at(10.0**power), path.at(10.0 ** (power - 1))
        if near is None or before is None:
            continue
        for start in (near * ((near > 0.7 * before) | (near > 0.02)), near):
            found = refined(path.form, start)
            if found is not None and abs(found - near).max() < 0.05:
                return found
    return None
