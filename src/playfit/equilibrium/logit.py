"""Logit equilibria, and the Nash equilibrium in which their branch ends."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

from playfit.arrays import Array
from playfit.equilibrium.forms import Form, Profile
from playfit.equilibrium.path import LogitPath, check_precision, lost_before
from playfit.equilibrium.payoff_tables import PayoffTables
from playfit.equilibrium.refining import refined
from playfit.equilibrium.tree_form import TreeForm
from playfit.errors import NotApplicable, located
from playfit.games import Game, Tree
from playfit.games.strategic.form import StrategicForm, Utility, money


@dataclass(frozen=True)
class ByValue:
    """A game that equals any other with the same equilibria, so that what is found of it can be kept."""

    key: object
    game: Game = field(compare=False)

    @classmethod
    def of(cls, game: Game) -> "ByValue":
        return cls((game.rules, tuple(game.parameters.items()), game.solve_at), game)


def form_of(game: Game, utility: Utility = money) -> Form:
    """The game as solvers take it. The last few hundred are kept, so that a fit traces each path once.

    Only a tree takes a `utility`.
    """
    return _form(ByValue.of(game), utility)


@lru_cache(maxsize=256)
def _form(held: ByValue, utility: Utility) -> Form:
    if not isinstance(held.game.rules, Tree):
        return PayoffTables(held.game)
    with located(held.game.source):
        return TreeForm(held.game.rules, held.game.as_solved().scope, utility)


def listable(game: Game) -> Form | None:
    """`form_of`, or None for a game file that has no table of payoffs, or too large a one."""
    try:
        return form_of(game)
    except NotApplicable:
        if not game.rules.stages:
            raise
        return None


@lru_cache(maxsize=128)
def strategic_form(held: ByValue, social: bool = False) -> StrategicForm:
    with located(held.game.source):
        return held.game.rules.strategic_form(held.game.as_solved().scope, social)


@lru_cache(maxsize=256)
def path_of(form: Form, agent: bool) -> LogitPath:
    def scores(logs: Array, precision: float) -> tuple[Array, ...]:
        gains, jacobian = (form.agent_gains_and_jacobian if agent else form.gains_and_jacobian)(logs)
        return precision * gains, precision * jacobian, gains

    return LogitPath(form.layout, scores, agent)


def logit_equilibrium(game: Game, lam: float, agent: bool = False) -> Profile:
    """For each role [information set, action], where the branch from uniform play first has the precision `lam`.

    In a tree each role makes one logit choice among its reduced strategies, or with `agent` one at each set.
    """
    form = form_of(game)
    with located(game.source):
        return form.strategies(logit_play(form, lam, agent))


def logit_play(form: Form, lam: float, agent: bool, logs: bool = False) -> Array:
    """With `logs`, and a finite `lam`, it gives the probabilities' logarithms."""
    check_precision(lam, form.unit)
    path = path_of(form, agent)
    found = limit(form, path) if math.isinf(lam) else (path.logs_at if logs else path.at)(lam * form.unit)
    if found is None:
        raise lost_before(lam)
    return found


def limit(form: Form, path: LogitPath) -> Array | None:
    """The Nash equilibrium at the end of the branch, if it is found.

    Far along the branch, the probabilities that are still falling away are dropped and the rest are solved for.
    """
    for power in (6, 7, 8, 9, 10, 11, 12, 5, 4, 3, 2):
        near, before = path.at(10.0**power), path.at(10.0 ** (power - 1))
        if near is None or before is None:
            continue
        for start in (near * ((near > 0.7 * before) | (near > 0.02)), near):
            found = refined(form, start)
            if found is not None and abs(found - near).max() < 0.05:
                return found
    return None
