from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np

from playfit.arrays import AnyArray, Array
from playfit.equilibrium.logit import ByValue, form_of, listable, logit_play, strategic_form
from playfit.equilibrium.staged.agents import AgentForm, Logs
from playfit.errors import NotApplicable, located
from playfit.games import Game
from playfit.games.strategic.form import money
from playfit.models import contingent
from playfit.models.axes import ByAction, Key
from playfit.models.layout import in_slot_order
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Setting
from playfit.runtime.xla import on_cpu

MOST_FOR_EACH = 20_000
"""The most numbers in a game that is solved for each person apart, as exact gradients take."""


class Qre(Model):
    """Logit equilibrium at precision `lam`, on the branch that starts from uniform play.

    In stages or with private values it is the equilibrium of the agent form. In a tree it is that of the normal form,
    or with agent=1 that of the agent form. Inside preferences, it is among people who share those and know it.
    """

    start_lasts = False
    by_set = True
    solves_game = True
    is_contingent = True
    prepares_with = ("lam",)
    lam: float = parameter(low=0, unit=-1)
    agent: int = parameter(0, low=0, high=1, whole=True, fixed=True)

    preferences: ClassVar[tuple[Any, ...]] = ()
    """The payoff wrappers around it, the outermost first. They fill this in whenever they call it."""

    def __init__(self, *parts: Model, **values: Any) -> None:
        super().__init__(*parts, **{name: value for name, value in values.items() if value is not None})

    @property
    def arguments(self) -> dict[str, Any]:
        """A saved fit leaves `agent` open unless it was named, since its default depends on the game."""
        return {} if "agent" in self.own_named else {"agent": None}

    def prepares_in(self, game: Game) -> tuple[str, ...]:
        """Backward induction in a small game is done as people choose, so that it has exact gradients."""
        first = [stage for stage in game.rules.stages if stage.order == 0 and len(stage.actions) > 1]
        if sum(game.roles[stage.role].count for stage in first) != 1:
            return self.prepares_with
        form = strategic_form(ByValue.of(game), True)
        return self.prepares_with if form.guessing or form.size > MOST_FOR_EACH else ()

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        held, utility = ByValue.of(game), _Utility.of(self.preferences)
        if self.own_named.get("agent") == 0 and game.rules.stages and not game.rules.has_normal_form:
            raise NotApplicable(
                f"in {game.source}, qre is of the agent form. For agent=0, `convert` the game to a tree."
            )
        if not self.prepares_in(game):
            form = strategic_form(held, True)
            return form.arrays() | contingent.prepared(form, role)
        if not game.rules.stages or (not self.preferences and listable(game)):
            listed = form_of(game, utility if self.preferences else money)
            with located(game.source):
                logs = listed.strategies(logit_play(listed, self.lam, bool(self.agent), logs=True))[role]
            return {"logs": in_slot_order(game.rules, role, logs)}
        return contingent.prepared(strategic_form(held, utility.social), role, logs=_solved(held, utility, self.lam))

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        if "logs" in setting.prepared:
            return setting.logit(setting.prepared["logs"])
        if "logs at 0" in setting.prepared:
            return contingent.play(setting, contingent.at_hand(setting, contingent.tables(setting, "logs")))
        form, utility = setting.rules.form_from(setting.prepared), _Utility((), self.preferences)
        worth = [form.worth(mover, utility.felt, jnp) for mover in range(len(form.movers))]
        logs = form.by_induction(worth, form.evenly(jnp), lambda at, each: form.logit(at, self.lam * each, jnp), jnp)
        return contingent.play(setting, contingent.at_hand(setting, contingent.by_decision(form, setting.role, logs)))


@dataclass(frozen=True)
class _Utility:
    """What some payoff wrappers make of an outcome. It equals any other with the same `key`."""

    key: object
    wrappers: tuple[Any, ...] = field(compare=False)

    @classmethod
    def of(cls, wrappers: tuple[Any, ...]) -> "_Utility":
        values = (tuple(getattr(each, name) for name in (*each.own_parameters, *each.arrays)) for each in wrappers)
        return cls(tuple(zip(map(type, wrappers), values, strict=True)), wrappers)

    @property
    def social(self) -> bool:
        return any(each.social for each in self.wrappers)

    def felt(self, own: AnyArray, others: AnyArray, kindness: AnyArray) -> AnyArray:
        for place, each in enumerate(self.wrappers, 1):
            felt, is_read = each.treated(kindness), any(later.social for later in self.wrappers[place:])
            own, others = felt.utility(own, others), each.of_others(own, others) if is_read else others
        return own

    def __call__(self, own: Array, others: Array, kindness: Array) -> Array:
        with on_cpu():
            return np.asarray(self.felt(own, others, kindness))


@lru_cache(maxsize=256)
def _solved(held: ByValue, utility: _Utility, lam: float) -> Logs:
    """A search tries many values that lie close together, so each is reached from the solution at rounder ones."""
    form, point = strategic_form(held, utility.social), None
    with located(held.game.source):
        agents = AgentForm(form, utility if utility.wrappers else money)
        precision = agents.precision(lam)
        rounder = [
            each._copy(**{name: _round(getattr(each, name)) for name in each.own_parameters})
            for each in utility.wrappers
        ]
        with suppress(NotApplicable), np.errstate(all="ignore"):
            if near := agents.unknown and _with_inverse(held, _Utility.of(tuple(rounder)), _round(lam)):
                point = agents.moved(*near, precision)
        return agents.logit(lam, agents.reached(precision) if point is None else point)


@lru_cache(maxsize=64)
def _with_inverse(held: ByValue, utility: _Utility, lam: float) -> tuple[Array, Array] | None:
    agents = AgentForm(strategic_form(held, utility.social), utility if utility.wrappers else money)
    point = agents.reached(precision := agents.precision(lam))
    return None if point is None else (point, np.linalg.pinv(agents.equations(point, precision)[1]))


def _round(value: float) -> float:
    return type(value)(float(f"{value:.2g}"))
