"""The parameters that a fit estimates, and the people that their values describe."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from playfit.arrays import Array
from playfit.errors import InputError
from playfit.games import Game
from playfit.models import Model
from playfit.models.layout import Layout, option_labels
from playfit.models.naming import Cast
from playfit.models.population import EVERY_ROLE, Kind, Rule
from playfit.models.scales import Scale
from playfit.models.varied import Composite
from playfit.models.wiring import ABSENT, REFERENCE, Wiring

ODDS = Scale(-15.0, 15.0)
"""The range of an estimated log-odds. One on a bound stands for a probability of 0."""
UNBOUNDED = Scale()


@dataclass(frozen=True)
class Free:
    """A coordinate of a search. `start` is its published value, if it has one."""

    name: str
    scale: Scale
    start: float | None = None
    is_odds: bool = False
    spread_unit: float = 0.0
    """For a spread across people, the least large move."""

    def unit(self, value: float) -> float:
        """The size of a large move from `value`."""
        if self.spread_unit:
            return max(self.spread_unit, value)
        if self.is_odds or self.scale.sides == 0:
            return max(1.0, abs(value) / 10)
        room = min(value - self.scale.low, self.scale.high - value)
        if self.scale.sides == 1:
            return room or 1e-4
        return min(self.scale.high - self.scale.low, 20 * room or math.inf)

    @property
    def centre(self) -> float:
        """Where a search begins, on the unbounded scale: at the published value, but clear of the bounds."""
        centre = 0.0 if self.start is None else float(self.scale.unbounded(self.start))
        return centre if abs(centre) < 10 or self.scale.sides == 0 else math.copysign(2.0, centre)

    @property
    def population_scale(self) -> Scale:
        """The scale on which it is normal across people."""
        return UNBOUNDED if self.is_odds else self.scale


@dataclass(frozen=True, eq=False)
class Space:
    """Roles that share one model share its parameters; a model given to one role has parameters named role.name."""

    cast: Cast
    game: Game
    free: tuple[Free, ...]
    wirings: dict[int, Wiring]

    @classmethod
    def of(cls, cast: Cast, game: Game, roles: Collection[int] | None = None, first_round: bool = False) -> "Space":
        """The free parameters of `roles` (by default all), with their first-round probabilities if asked."""
        if cast.estimated is not None or any(isinstance(model, Composite) for model in cast.models):
            raise InputError(f"{cast.label} is already fitted. Give it to `score`, or name its model here.")
        shared = all(model is cast.models[0] for model in cast.models)
        free: dict[str, Free] = {}
        wirings = {}
        for role in range(len(game.roles)) if roles is None else roles:
            prefix, places = "" if shared else f"{game.roles[role].name}.", []
            for name, each in cast.models[role].free.items():
                free.setdefault(prefix + name, Free(prefix + name, Scale(each.low, each.high), each.default))
                places.append((name, list(free).index(prefix + name)))
            wirings[role] = Wiring(tuple(places), _first_round(game, role, free) if first_round else ())
        return cls(cast, game, tuple(free.values()), wirings)

    def models(self, values: Sequence[float]) -> tuple[Model, ...]:
        """Each role's model with the free parameters at `values`."""
        return tuple(
            model.at(**{name: float(values[place]) for name, place in self.wirings.get(role, Wiring()).parameters})
            for role, model in enumerate(self.cast.models)
        )

    def kind(self, medians: Array, spreads: Array | None = None, share: float = 1.0) -> Kind:
        """People with these medians, and these standard deviations on the unbounded scales."""
        models, rules = self.cast.models, {}
        for role, wiring in self.wirings.items():
            if all(model is models[0] for model in models):
                rules[EVERY_ROLE] = Rule(models[0], Wiring(wiring.parameters))
            if wiring.first_round or EVERY_ROLE not in rules:
                rules[self.game.roles[role].name] = Rule(models[role], wiring, option_labels(self.game.rules, role))
        scales = tuple(each.population_scale for each in self.free)
        return Kind(share, rules, scales, np.array(medians), np.zeros(len(scales)) if spreads is None else spreads)

    def reported(self, values: Array) -> dict[str, Array]:
        """What users are shown of `values` [free parameter, ...]: first-round probabilities in place of log-odds."""
        shown = {each.name: value for each, value in zip(self.free, values, strict=True) if not each.is_odds}
        for role, wiring in self.wirings.items():
            for places, labels in zip(wiring.first_round, option_labels(self.game.rules, role), strict=False):
                odds = [np.exp(values[place]) if place >= 0 else 1.0 for place in places[: len(labels)]]
                shown |= {_first_name(self.game, role, a): x / sum(odds) for a, x in zip(labels, odds, strict=True)}
        return shown


def _first_name(game: Game, role: int, label: str) -> str:
    return f"{game.roles[role].name}." * (len(game.roles) > 1) + f"first_round[{label}]"


def _first_round(game: Game, role: int, free: dict[str, Free]) -> tuple[tuple[int, ...], ...]:
    """Add the role's log-odds to `free`, and return their places."""
    given, table = Layout.of(game.rules, role).first_round.clip(1e-3), []
    for cell, labels in enumerate(option_labels(game.rules, role)):
        places = [REFERENCE, *range(len(free), len(free) + len(labels) - 1)]
        for action, label in enumerate(labels[1:], 1):
            name = _first_name(game, role, label)
            free[name] = Free(name, ODDS, float(np.log(given[cell, action] / given[cell, 0])), is_odds=True)
        table.append((*places, *[ABSENT] * (given.shape[1] - len(labels))))
    return tuple(table)
