"""The parameters that a fit estimates, and the people that their values describe."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from playfit.arrays import Array
from playfit.errors import InputError, unknown
from playfit.estimation.likelihood.forecasting.first_round import FirstRound
from playfit.games import Game
from playfit.models import Model
from playfit.models.layout import option_labels
from playfit.models.naming import RoleModels
from playfit.models.parameters import FREE, Parameter
from playfit.models.population import EVERY_ROLE, PlayerType, Rule
from playfit.models.positions import Positions
from playfit.models.scales import Scale
from playfit.models.varied import Settled
from playfit.models.wrappers.by_stage import ByStage
from playfit.models.wrappers.mixture import Mixture

ODDS = Scale(-15.0, 15.0)
"""The range of an estimated log-odds. One on a bound stands for a probability of 0."""
UNBOUNDED = Scale()


class PayoffSize(NamedTuple):
    """The mean and the standard deviation of the payoffs. A fit scales parameters that have a unit by them."""

    mean: float
    spread: float


@dataclass(frozen=True)
class Free:
    """A coordinate of a search. `start` is its published value, if it has one.

    The model gets `origin` + `factor` x the coordinate, so that the search itself never sees the payoffs' unit.
    """

    name: str
    scale: Scale
    start: float | None = None
    is_odds: bool = False
    spread_unit: float = 0.0
    """If this is a spread across people, the smallest value that `unit` returns; otherwise 0."""
    of_first_round: bool = False
    """Whether it is a coefficient of the first round."""
    of_first_choice: bool = False
    """Whether it is one of those that bear on the first choice alone, and so on no other estimate."""
    is_share: bool = False
    """Whether it is the weight of one of a mixture's types."""
    of_type: str | None = None
    """In a mixture, the label of the type to which it belongs."""
    factor: float = 1.0
    origin: float = 0.0
    special: tuple[float, ...] = ()
    """Values at which the model is one of its own special cases, and which a search therefore tries."""

    @classmethod
    def of(cls, name: str, declared: Parameter, payoffs: PayoffSize | None) -> "Free":
        low, high, start = declared.low, declared.high, declared.default
        if declared.is_share:
            return cls(name, Scale(low, high), start, is_share=True)
        if not (payoffs and declared.unit):
            return cls(name, Scale(low, high), start, special=tuple(filter(math.isfinite, (low, high))) or (0.0,))
        factor = payoffs.spread**declared.unit
        if declared.unit == 1 and Scale(low, high).sides == 0:  # an amount of payoff, such as a reference point
            zero = (-payoffs.mean / factor,) * (start == 0)
            return cls(name, UNBOUNDED, 0.0, factor=factor, origin=payoffs.mean, special=zero)
        scale = Scale(low / factor, high / factor)
        return cls(
            name, scale, start if scale.sides < 2 else None, factor=factor, special=(0.0,) * (declared.unit > low == 0)
        )

    @property
    def common(self) -> bool:
        """Whether it is the same for everyone in a treatment, even where coefficients are random."""
        return self.of_first_round or self.is_share

    def unit(self, value: float) -> float:
        """The size of a large move from `value`. Steps, tolerances and tests of flatness are multiples of it."""
        if self.spread_unit:
            return max(self.spread_unit, value)
        if self.is_odds or self.is_share or self.scale.sides == 0:
            return max(1.0, abs(value) / 10)
        room = min(value - self.scale.low, self.scale.high - value)
        if room < 1e-10 * abs(value):  # on the bound but for rounding, where a step in proportion would vanish
            room = 0.0
        if self.scale.sides == 1:
            return room or 1e-4
        return min(self.scale.high - self.scale.low, 20 * room or math.inf)

    @property
    def centre(self) -> float:
        """Where a search begins, on the unbounded scale: at the published value, but clear of the bounds."""
        centre = 0.0 if self.start is None else float(self.scale.unbounded(self.start))
        return centre if abs(centre) < 10 or self.scale.sides == 0 else math.copysign(2.0, centre)

    @property
    def model_scale(self) -> Scale:
        """The parameter's bounds in the payoffs' own unit, as the model sees them."""
        return Scale(self.scale.low * self.factor, self.scale.high * self.factor)

    def model_spread(self, spread: float) -> float:
        """A standard deviation on the unbounded scale, in the payoffs' own unit."""
        return spread if self.scale.sides else spread * self.factor


@dataclass(frozen=True, eq=False)
class ParameterMap:
    """Maps a search's vector of free parameters to the model of each role.

    Roles that share one model share its parameters; a model given to one role has parameters named role.name.

    In `free`, the parameters that may vary between people come first. Then come the weights of a mixture's types, and
    last the coefficients of any `first_rounds`, which are by role.
    """

    role_models: RoleModels
    game: Game
    free: tuple[Free, ...]
    positions_by_role: dict[int, Positions]
    first_rounds: Mapping[int, FirstRound] = field(default_factory=dict)
    rescaled: frozenset[str] = frozenset()
    """The constants that are named only because they were scaled to the payoffs."""

    @classmethod
    def of(
        cls,
        role_models: RoleModels,
        game: Game,
        roles: Collection[int] | None = None,
        payoffs: PayoffSize | None = None,
    ) -> "ParameterMap":
        """The free parameters of `roles`, by default all.

        `payoffs` make it a map for a search over choices. No value then depends on their unit, and every type of a
        mixture has a weight. Otherwise the last type has the share that the others leave.
        """
        given = role_models.models
        if role_models.estimated is not None or any(isinstance(m, Settled) for each in given for m in each.members):
            raise InputError(f"{role_models.label} is already fitted. Give it to `score`, or name its model here.")
        if payoffs:
            unitless = {id(model): _without_unit(model, payoffs) for model in given}
            role_models = replace(role_models, models=tuple(unitless[id(model)] for model in given))
        free: dict[str, Free] = {}
        names: dict[int, dict[str, str]] = {}
        for role in range(len(game.roles)) if roles is None else roles:
            own = role_models.models[role].free
            shares = [name for name, each in own.items() if each.is_share]
            mixture, names[role] = _mixture(role_models.models[role], bool(shares)), {}
            for name in own.keys() if payoffs else (name for name in own if [name] != shares[-1:]):
                shared = _has_one_owner(given, role, name) or (own[name].is_share and role_models.same_types)
                names[role][name] = shown = name if shared else f"{game.roles[role].name}.{name}"
                label = mixture.label_of(*role_models.models[role].owners[name]) if mixture else None
                free.setdefault(shown, replace(Free.of(shown, own[name], payoffs), of_type=label))
        order = sorted(free, key=lambda shown: free[shown].is_share)
        positions = {
            role: Positions(tuple((name, order.index(shown)) for name, shown in own.items()))
            for role, own in names.items()
        }
        rescaled = frozenset(
            k for a, b in zip(role_models.models, given, strict=True) for k in a.named.keys() - b.named
        )
        return cls(role_models, game, tuple(free[shown] for shown in order), positions, rescaled=rescaled)

    def with_first_rounds(self, first_rounds: Mapping[int, FirstRound]) -> "ParameterMap":
        free, positions_by_role = list(self.free), dict(self.positions_by_role)
        for role, each in first_rounds.items():
            contrast = Free("first_round", ODDS, 0.0, is_odds=True, of_first_round=True)
            added = [replace(contrast, of_first_choice=bool(own)) for own in each.of_first_choice]
            added += [Free("first_round", Scale(0.0, 1.0), 0.0, of_first_round=True)] * each.pattern_is_fitted
            positions_by_role[role] = replace(
                positions_by_role[role], coefficients=tuple(range(len(free), len(free) + len(added)))
            )
            free += added
        return replace(self, free=tuple(free), positions_by_role=positions_by_role, first_rounds=first_rounds)

    @property
    def label(self) -> str:
        return self.role_models.label

    @property
    def parameters(self) -> tuple[Free, ...]:
        """The models' own free parameters."""
        return tuple(each for each in self.free if not each.of_first_round)

    @property
    def varying(self) -> tuple[Free, ...]:
        """The free parameters that may differ between people."""
        return tuple(each for each in self.free if not each.common)

    def named(self, name: str) -> list[int]:
        """The places of the parameters of this name. A plain `lam` stands for every role's and type's `lam`."""
        names = [each.name for each in self.parameters]
        role = "|".join(re.escape(f"{role.name}.") for role in self.game.roles)
        pattern = re.compile(rf"({role})?{re.escape(name)}(\[.*\])?")
        return [at for at, each in enumerate(names) if (each == name if name in names else pattern.fullmatch(each))]

    def places_of(self, names: Iterable[str]) -> list[int]:
        """The places of all the parameters `named` so. A name that stands for none is an error."""
        for name in names:
            if self.named(name):
                continue
            if any(name in model.parameters for model in self.role_models.models):
                raise InputError(
                    f"{name} is held in {self.label}, so it is the same for everyone. Let it be estimated."
                )
            raise unknown("free parameter", name, (each.name for each in self.parameters))
        return list(dict.fromkeys(place for name in names for place in self.named(name)))

    @cached_property
    def mixtures(self) -> list[list[int]]:
        """For each mixture whose shares are estimated, the places of its types' weights."""
        by_role = (
            tuple(place for _, place in each.parameters if self.free[place].is_share)
            for each in self.positions_by_role.values()
        )
        return [list(places) for places in dict.fromkeys(by_role) if places]

    def with_shares(self, values: Array) -> Array:
        """Values [free parameter, ...] with each mixture's weights scaled to sum to 1."""
        values = np.array(values, float)
        for places in self.mixtures:
            values[places] /= values[places].sum(0)
        return values

    def in_order(self, values: Array) -> Array:
        """The same mixture with the types of one model in order of falling share, since their order is arbitrary."""
        ordered = self.with_shares(values)
        if len(self.mixtures) != 1:
            return ordered
        labels = {at: str(self.free[at].of_type) for at in self.mixtures[0]}
        places = {at: [k for k, each in enumerate(self.free) if each.of_type == label] for at, label in labels.items()}
        model_of = {at: label.rpartition("#")[0] for at, label in labels.items()}
        for model in set(model_of.values()) - {""}:
            twins = [at for at in labels if model_of[at] == model]
            by_share = sorted(twins, key=lambda at: -values[at])
            ordered[[places[at] for at in twins]] = ordered[[places[at] for at in by_share]]
        return ordered

    @cached_property
    def units(self) -> Array:
        """Each free parameter's origin, and under those their factors."""
        return np.reshape([(each.origin, each.factor) for each in self.free], (-1, 2)).T

    def for_models(self, values: Array, axis: int = 0) -> Array:
        """A search's values, which run along `axis`, in the payoffs' own unit."""
        origins, factors = self.units
        return cast(Array, (origins + factors * values.swapaxes(axis, -1)).swapaxes(axis, -1))

    def models(self, values: Sequence[float] | Array) -> tuple[Model, ...]:
        """Each role's model with the free parameters at `values`."""
        own = self.for_models(np.array(values, float))
        return tuple(
            model.at(
                **{name: float(own[place]) for name, place in self.positions_by_role.get(role, Positions()).parameters}
            )
            for role, model in enumerate(self.role_models.models)
        )

    def coefficients(self, role: int, values: Array) -> Array:
        """The coefficients of a role's first round, picked from values [free parameter, ...]."""
        return np.asarray(values)[list(self.positions_by_role[role].coefficients)]

    def player_type(self, values: Array, spreads: Array | None = None, treatment: int = 0) -> PlayerType:
        """People whose medians are the `values`, with these standard deviations on the unbounded scales."""
        models, rules, parameters = self.role_models.models, {}, self.parameters
        for role, positions in self.positions_by_role.items():
            rule = Rule(models[role], Positions(positions.parameters))
            if all(model is models[0] for model in models):
                rules[EVERY_ROLE] = rule
            if role in self.first_rounds:
                first_rounds = self.first_rounds[role].fitted(self.coefficients(role, values), treatment)
                rule = replace(rule, first_rounds=first_rounds)
            if rule.first_rounds or EVERY_ROLE not in rules:
                rules[self.game.roles[role].name] = rule
        spreads = np.zeros(len(parameters)) if spreads is None else np.pad(spreads, (0, len(parameters) - len(spreads)))
        return PlayerType(
            1.0,
            rules,
            tuple(each.model_scale for each in parameters),
            self.for_models(np.array(values, float))[: len(parameters)],
            np.array([each.model_spread(spread) for each, spread in zip(parameters, spreads, strict=True)]),
        )

    def reported(self, values: Array) -> dict[str, float]:
        """What users are shown of the free parameters' `values`: probabilities in place of first-round contrasts."""
        own = self.for_models(self.with_shares(values))
        places = dict.fromkeys(place for each in self.positions_by_role.values() for _, place in each.parameters)
        shown = {self.free[place].name: own[place] for place in places}
        for role, first_round in self.first_rounds.items():
            if first_round.complete:
                probabilities = first_round.probabilities(self.coefficients(role, values))
                prefix = f"{self.game.roles[role].name}." * (len(self.game.roles) > 1)
                for cell, labels in enumerate(option_labels(self.game.rules, role)):
                    for action, label in enumerate(labels if len(labels) > 1 else ()):
                        shown[f"{prefix}first_round[{label}]"] = probabilities[..., -1, cell, action][()]
        return shown

    def penalty(self, values: Array, shares: Array) -> tuple[Array, Array]:
        """Each subject's penalty at values [free parameter, ..., subject], and its gradient in them.

        They bear their `shares` of the first rounds' penalty, and what keeps the sum of a mixture's weights at 1. The
        likelihood depends only on the weights' ratios. With this added it has one maximum, at which any can be 0.
        """
        total, gradient = np.zeros(values.shape[1:]), np.zeros(values.shape)
        for role, first_round in self.first_rounds.items():
            places = list(self.positions_by_role[role].coefficients[: len(first_round.contrasts)])
            value, gradient[places] = first_round.penalty(values[places])
            total += value
        total, gradient = total * shares, gradient * shares
        for places in self.mixtures:
            whole = np.maximum(values[places].sum(0), 1e-300)
            total, gradient[places] = total + np.log(whole) - whole + 1, 1 / whole - 1
        return total, gradient


def _mixture(model: Model, shares_are_free: bool) -> Mixture | None:
    mixtures = [each for each in model.members if isinstance(each, Mixture)]
    if shares_are_free and (len(mixtures) > 1 or len(model.type_shares) == 1):
        raise InputError(f"{model!r} has a mixture inside another model's types. List all the types in one mixture.")
    return mixtures[0] if mixtures else None


def _has_one_owner(models: Sequence[Model], role: int, name: str) -> bool:
    """Whether every role has this parameter from one and the same model, or its name says whose stage it is of."""
    return isinstance(models[role], ByStage) or all(
        each.owners.get(name) == models[role].owners[name] for each in models
    )


def _without_unit(model: Model, payoffs: PayoffSize) -> Model:
    """The model with each published constant that bears the payoffs' unit either estimated or scaled to them."""
    changes: dict[str, float | str] = {}
    for name, each in model.parameters.items():
        if each.fixed == "in studies" and name not in model.named:
            changes[name] = FREE
        elif each.fixed and each.unit and each.default and name not in model.named:
            changes[name] = each.default * payoffs.spread**each.unit
    return model.at(**changes)
