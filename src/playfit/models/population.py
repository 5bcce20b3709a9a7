"""People who differ: types of player, each with parameters that may vary from person to person."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import scipy

from playfit.arrays import Array
from playfit.errors import InputError, listing, located, unknown
from playfit.games import Game
from playfit.models.covariates import Covariates
from playfit.models.first_round import FirstRounds, Started, with_first_choice
from playfit.models.layout import matching_options, option_labels
from playfit.models.model import Model
from playfit.models.positions import ABSENT, Positions
from playfit.models.scales import Scale
from playfit.models.user_files import code_of
from playfit.models.varied import Tilted, Varied
from playfit.models.wrappers.mixture import Mixture

EVERY_ROLE = "*"


@dataclass(frozen=True)
class Rule:
    """A role's model, where its free parameters are, and its estimated first round, if it has one.

    Fits saved in format 1 keep first-round log-odds among the free parameters instead. `options` names their actions.
    """

    model: Model
    positions: Positions
    options: tuple[tuple[str, ...], ...] = ()
    first_rounds: FirstRounds | None = None


@dataclass(frozen=True, eq=False)
class PlayerType:
    """A type of player. Free parameter k is normal on `scales[k]`, with a median and a standard deviation."""

    share: float
    rules: Mapping[str, Rule]
    scales: tuple[Scale, ...]
    medians: Array
    spreads: Array
    correlations: Array | None = None
    """Between the parameters, on their unbounded scales. With None they vary independently."""
    covariates: Covariates | None = None
    estimated: int | None = None
    """How many numbers a fit estimated for it, apart from the first round."""
    errors: Array | None = None
    """[direction, parameter]: independent standard errors of a fit's `medians`."""

    @property
    def parameters(self) -> int:
        """How many numbers describe it. A mixture's shares have no spreads, and sum to 1."""
        if self.estimated is not None:
            return self.estimated
        shares = sum(map(len, self._mixtures))
        return (len(self.medians) - shares) * (1 + bool(self.spreads.any())) + shares - len(self._mixtures)

    def values_at(self, terms: Array) -> Array:
        """For people who have these values [row, term] of the covariates: their medians, and then the centred terms."""
        assert self.covariates
        shifts = (terms - self.covariates.means) @ self.covariates.slopes
        medians = np.tile(self.medians, (len(terms), 1))
        for place in np.flatnonzero(shifts.any(0)):
            scale = self.scales[place]
            medians[:, place] = scale.natural(scale.unbounded(self.medians[place]) + shifts[:, place])
        for shares in self._mixtures:
            medians[:, shares] = scipy.special.softmax(
                np.log(self.medians[shares].clip(1e-300)) + shifts[:, shares], axis=1
            )
        return np.hstack([medians, terms - self.covariates.means])

    @property
    def scales_of_values(self) -> tuple[Scale, ...]:
        """The scale of each of the `values_at`."""
        return self.scales + (Scale(),) * (len(self.covariates.terms) if self.covariates else 0)

    def positions(self, game: Game, role: int) -> Positions:
        """Where the parameters of a role's `model` are among the `values_at`."""
        own, slopes = self.rule(game, role).positions, self._first_round_slopes(game, role)
        terms = enumerate(Tilted.names(0 if slopes is None else len(slopes)), len(self.scales))
        return replace(own, parameters=(*own.parameters, *((name, place) for place, name in terms)))

    def rule(self, game: Game, role: int) -> Rule:
        """The rule that a role of this game follows."""
        rule = self.rules[self._key(game, role)]
        if not rule.positions.first_round:
            return rule
        if set(map(frozenset, rule.options)) != set(map(frozenset, option_labels(game.rules, role))):
            return replace(rule, positions=Positions(rule.positions.parameters))
        cell, option = matching_options(game.rules, role, rule.options)
        places = np.where(option >= 0, np.array(rule.positions.first_round)[cell, option], ABSENT)
        return replace(rule, positions=replace(rule.positions, first_round=tuple(map(tuple, places.tolist()))))

    def _key(self, game: Game, role: int) -> str:
        """Where a role's rule is in `rules`. The one role of a game may have any name."""
        name, named = game.roles[role].name, [each for each in self.rules if each != EVERY_ROLE]
        if name not in self.rules and len(named) == len(game.roles) == 1:
            return named[0]
        if name not in self.rules and EVERY_ROLE not in self.rules:
            raise InputError(f"{game.source}: the fit has no model for the role {name}, only for {listing(named)}.")
        return name if name in self.rules else EVERY_ROLE

    def start_caution(self, game: Game, role: int) -> str:
        """How the estimated first round is changed for a role of this game, if it is."""
        rule = self.rule(game, role)
        if rule.first_rounds:
            return rule.first_rounds.caution(game, role)
        has_one = any(each.first_rounds or each.positions.first_round for each in self.rules.values())
        is_lost = (self._key(game, role) == EVERY_ROLE or rule.options) and not rule.positions.first_round
        return "its first round is not used" * bool(has_one and is_lost and not game.roles[role].sets_first_round)

    def in_unit(self, unit: float) -> "PlayerType":
        """These people in a game whose payoffs are `unit` times as large."""
        factors = np.ones(len(self.medians))
        for rule in self.rules.values():
            for name, place in rule.positions.parameters:
                if rule.model.parameters[name].unit:  # a wrapper may count the payoffs inside it otherwise
                    factors[place] = rule.model.at(**{name: 1.0}).in_unit(unit).values[name]
        unbounded = np.where([scale.sides for scale in self.scales], 1.0, factors)
        return replace(
            self,
            rules={name: replace(rule, model=rule.model.in_unit(unit)) for name, rule in self.rules.items()},
            scales=tuple(
                Scale(s.low * factor, s.high * factor) for s, factor in zip(self.scales, factors, strict=True)
            ),
            medians=self.medians * factors,
            spreads=self.spreads * unbounded,
            errors=None if self.errors is None else self.errors * factors,
            covariates=self.covariates and replace(self.covariates, slopes=self.covariates.slopes * unbounded),
        )

    def moved(self, step: Array) -> "PlayerType":
        """These people with the step added to their medians, as far as the bounds allow."""
        medians = np.clip(self.medians + step, [s.low for s in self.scales], [s.high for s in self.scales])
        for shares in self._mixtures:
            medians[shares] /= medians[shares].sum()
        return replace(self, medians=medians)

    def model(self, game: Game, role: int, own_medians: bool = False) -> Model:
        """The model of these people in a role. Each person draws their covariates, and then their parameters.

        With `own_medians` nobody draws covariates: whoever uses the model gives it each person's medians as its values.
        """
        rule, drawn = self.rule(game, role), None if own_medians else self.covariates
        scales, medians = self.scales_of_values, self.medians.copy()
        values = self.values_at(drawn.rows) if drawn else np.pad(medians, (0, len(scales) - len(medians)))[None]
        frequencies = drawn.frequencies if drawn else np.ones(1)
        for shares in self._mixtures:  # a likelihood sums over the types before anyone draws covariates
            medians[shares] = frequencies @ values[:, shares]
        model = rule.model.at(**{name: float(medians[place]) for name, place in rule.positions.parameters})
        if start := rule.first_rounds:
            model = with_first_choice(model, start.types)
            if (slopes := self._first_round_slopes(game, role)) is not None:
                model = Tilted(model, count=len(slopes), slopes=slopes, options=start.options)
        if rule.positions.first_round or self.spreads.any() or drawn:
            factor = self.spreads[:, None] * np.linalg.cholesky(self.correlation)
            model = Varied(
                model,
                positions=self.positions(game, role),
                scales=scales,
                own_medians=own_medians,
                centres=np.array([scale.unbounded(row) for scale, row in zip(scales, values.T, strict=True)]),
                cumulative=np.cumsum(frequencies),
                factor=np.pad(factor, (0, len(scales) - len(factor))),
                people=self,
            )
        return Started(model, first_rounds=start) if start else model

    def _first_round_slopes(self, game: Game, role: int) -> Array | None:
        return self.covariates.first_round.get(self._key(game, role)) if self.covariates else None

    @property
    def correlation(self) -> Array:
        return np.eye(len(self.spreads)) if self.correlations is None else self.correlations

    @property
    def _mixtures(self) -> list[list[int]]:
        """The places of the shares of each mixture."""
        by_role = (
            tuple(place for name, place in rule.positions.parameters if rule.model.parameters[name].is_share)
            for rule in self.rules.values()
        )
        return [list(places) for places in dict.fromkeys(by_role) if places]


@dataclass(frozen=True, eq=False)
class Population:
    """People who differ. It stands wherever a model does: each person draws a type, and then their own parameters.

    Get one from `around`, `mixture` or `Fit.population`.

    Examples
    --------
    >>> precise = playfit.Population.around(playfit.load_model("sfp(lam=3)"), {"lam": 0.5})
    >>> playfit.Population.mixture((0.7, precise), (0.3, playfit.load_model("uniform"))).label
    '0.7 sfp(lam=3), lam spread by 0.5 + 0.3 uniform'
    """

    label: str
    player_types: tuple[PlayerType, ...] = field(repr=False)
    payoffs: tuple[tuple[float, float], ...] = field(default=(), repr=False)
    """The narrowest and the widest range of payoffs among the games in which these people were fitted."""
    lasting: Mapping[str, float] | None = field(default=None, repr=False)
    """If they come from a fit: by ROLE:STATISTIC, the correlation between two rounds of a unit in its data."""

    @property
    def parameters(self) -> int:
        """How many numbers describe it."""
        started = [
            rule.first_rounds
            for player_type in self.player_types
            for rule in player_type.rules.values()
            if rule.first_rounds
        ]
        own = sum(each.parameters + 1 for each in self.player_types) - 1
        return own + sum(each.estimated for each in started)

    def models(self, game: Game) -> tuple[Model, ...]:
        """Each role's model in this game.

        Parameters
        ----------
        game
            The game that these people are to play.
        """
        by_role = [
            tuple(player_type.model(game, role) for player_type in self.player_types) for role in range(len(game.roles))
        ]
        labels = [f"type {place + 1}" for place in range(len(self.player_types))]
        shares: dict[str, Any] = {f"share[{k}]": each.share for k, each in zip(labels, self.player_types, strict=True)}
        return tuple(own[0] if len(own) == 1 else Mixture(*own, labels=labels, **shares) for own in by_role)

    def in_unit(self, unit: float) -> "Population":
        """The same people, for a game that counts the same payoffs in another unit.

        Parameters
        ----------
        unit
            What a payoff of 1 in the fitted game is in the other, such as 0.01 from cents to dollars.
        """
        if not 1e-15 <= unit <= 1e15:
            raise InputError(f"unit is {unit}. Give a number above 0, such as 0.01 from cents to dollars.")
        for model in (m for each in self.player_types for rule in each.rules.values() for m in rule.model.members):
            if code_of(type(model)) and model.own_parameters and not any(p.unit for p in model.parameters.values()):
                raise InputError(
                    f"no parameter of {model.name} declares a `unit`, so nothing says how to convert it. Write the"
                    " game's payoffs in the fitted unit instead."
                )
        payoffs = tuple((low * unit, high * unit) for low, high in self.payoffs)
        return replace(self, player_types=tuple(each.in_unit(unit) for each in self.player_types), payoffs=payoffs)

    @classmethod
    def around(cls, model: Model, spreads: Mapping[str, float]) -> "Population":
        """People whose medians are the model's values, with these standard deviations on the unbounded scales.

        Parameters
        ----------
        model
            A model with a value for every parameter.
        spreads
            By parameter, a standard deviation from 0 to 100. The others are the same for everyone.
        """
        model.check_complete()
        declared = {name: each for name, each in model.parameters.items() if not (each.whole or each.is_share)}
        with located(f"model {model.name}"):
            for name, spread in spreads.items():
                if name not in declared:
                    raise unknown("parameter that can vary", name, declared)
                if name in model.prepares_with:
                    raise InputError(f"{name} belongs to an equilibrium, so it cannot differ between people.")
                if not 0 <= spread <= 100:
                    raise InputError(f"the spread of {name} is {spread}. Give a standard deviation from 0 to 100.")
                if not declared[name].low < model.values[name] < declared[name].high:
                    raise InputError(f"{name} is on a bound, about which it cannot vary. Give a value inside.")
        rule = Rule(model, Positions(tuple((name, place) for place, name in enumerate(spreads))))
        scales = tuple(Scale(declared[name].low, declared[name].high) for name in spreads)
        medians = np.array([model.values[name] for name in spreads], float)
        label = "".join([repr(model), *(f", {name} spread by {spread:g}" for name, spread in spreads.items())])
        return cls(
            label, (PlayerType(1.0, {EVERY_ROLE: rule}, scales, medians, np.array(list(spreads.values()), float)),)
        )

    @classmethod
    def mixture(cls, *parts: tuple[float, "Model | Population"]) -> "Population":
        """People of several types, each given as (share, model or population).

        Parameters
        ----------
        *parts
            The pairs. Their shares must sum to 1.
        """
        shares = [share for share, _ in parts]
        if min(shares, default=-1) < 0 or abs(sum(shares) - 1) > 1e-9:
            raise InputError(f"the shares are {listing(shares)}. Make each at least 0 and their sum 1.")
        player_types = [
            replace(player_type, share=share * player_type.share)
            for share, part in parts
            for player_type in (part if isinstance(part, Population) else cls.around(part, {})).player_types
        ]
        labels = (f"{share:g} {part.label if isinstance(part, Population) else part}" for share, part in parts)
        return cls(" + ".join(labels), tuple(player_types))
