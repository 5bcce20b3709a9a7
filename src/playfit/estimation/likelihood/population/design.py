"""Each subject's parameters, from their treatment and their covariates.

A subject has a coordinate for every free parameter. It is on the parameter's unbounded scale if the parameter is random
or has covariates, and otherwise on its own scale, where it can reach a bound. Shares that have covariates are a
multinomial logit. The coordinates are linear in the vector that is searched: the treatments' values, then the slopes.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import cast

import numpy as np
import pandas as pd
from scipy.special import softmax

from playfit.arrays import Array
from playfit.errors import InputError, listing
from playfit.estimation.likelihood.covariates import Formula, term_values
from playfit.estimation.likelihood.forecasting.parameter_map import UNBOUNDED, Free, ParameterMap
from playfit.estimation.likelihood.search.objective import Label
from playfit.estimation.likelihood.subjects import Subjects
from playfit.models.covariates import Covariates, Term, term_name
from playfit.models.population import PlayerType


@dataclass(frozen=True, eq=False)
class Regressors:
    """One parameter's covariates. The search sees them centred and orthonormal, so their units cannot matter."""

    terms: tuple[Term, ...]
    levels: Mapping[str, tuple[str, ...]]
    values: Array
    """[subject, term], as the data have them."""

    @classmethod
    def of(cls, text: str, table: pd.DataFrame, groups: Array, fitted: Array) -> "Regressors":
        """The terms must vary independently among the `fitted` subjects, within `groups` that have their own means."""
        formula = Formula.read(text)
        terms, levels = formula.terms(table), formula.levels(table)
        if constant := [column for column in formula.columns if len(levels.get(column) or set(table[column])) < 2]:
            raise InputError(f"the covariate {constant[0]} is the same for everyone, so it has no slope. Leave it out.")
        values = term_values(terms, levels, table)
        if not (independent := _independent(values[fitted], groups[fitted])).all():
            raise InputError(
                f"the covariate {term_name(terms[independent.argmin()])} has no slope of its own: among the people"
                " fitted it is constant, or follows from the other covariates and the treatments. Leave it out."
            )
        return cls(terms, levels, values)

    @classmethod
    def joined(cls, parts: Collection["Regressors"], groups: Array) -> "Regressors":
        """The terms of all the parts, less any that follow from the others and the `groups`."""
        columns = {term: column for each in parts for term, column in zip(each.terms, each.values.T, strict=True)}
        values, levels = np.column_stack(list(columns.values())), {k: v for e in parts for k, v in e.levels.items()}
        independent = _independent(values, groups)
        return cls(tuple(compress(columns, independent)), levels, values[:, independent])

    @cached_property
    def basis(self) -> Array:
        """[term, coordinate]: turns the search's coordinates into slopes per unit of each term."""
        sizes = self.values.std(0)
        triangle = np.linalg.qr((self.values - self.values.mean(0)) / sizes / np.sqrt(len(self.values)), "r")
        return cast(Array, np.linalg.inv(triangle * np.sign(np.diag(triangle))[:, None]) / sizes[:, None])

    def orthonormal(self, values: Array) -> Array:
        """Values of the terms [row, term] as the search sees them."""
        return cast(Array, (values - self.values.mean(0)) @ self.basis)


def _independent(values: Array, groups: Array) -> Array:
    """Whether each column varies within the groups in a way that the columns before it do not."""
    within = values - pd.DataFrame(values).groupby(groups).transform("mean").to_numpy()
    basis, found = np.zeros((len(values), 0)), []
    for column, whole in zip(within.T, values.T, strict=True):
        left = column - basis @ np.linalg.lstsq(basis, column)[0]
        found.append(np.ptp(whole) > 0 and left.std() > 1e-7 * whole.std())
        basis = np.column_stack([basis, left / left.std()]) if found[-1] else basis
    return np.array(found)


@dataclass(frozen=True, eq=False)
class Design:
    """Which parameters are `shared` by the treatments, have `regressors` or are `random`, by their places."""

    parameter_map: ParameterMap
    treatment: Array
    shared: frozenset[int]
    regressors: Mapping[int, Regressors]
    random: tuple[int, ...] = ()
    correlated: bool = False

    @classmethod
    def of(
        cls,
        parameter_map: ParameterMap,
        subjects: Subjects,
        covariates: Mapping[str, str] | None = None,
        differ: Collection[str] | None = None,
        weights: Array | float = 1.0,
    ) -> "Design":
        """`covariates` has a formula by parameter. Only the parameters in `differ`, by default all, vary by treatment.

        The first round takes every covariate too, or people who only start differently would seem to learn differently.
        """
        own = set(range(len(parameter_map.parameters)))
        differing = own if differ is None else set(parameter_map.places_of(differ))
        differing |= {place for shares in parameter_map.mixtures if differing & set(shares) for place in shares}
        formulas: dict[int, str] = {}
        for name, text in (covariates or {}).items():
            places = parameter_map.places_of([name])
            for shares in parameter_map.mixtures:
                places = [at for at in places if at != shares[-1] or not set(shares) <= set(places)]
            if twice := formulas.keys() & places:
                raise InputError(f"{parameter_map.free[min(twice)].name} is given covariates twice. Join them with +.")
            formulas |= dict.fromkeys(places, text)
        if any(set(shares) <= formulas.keys() for shares in parameter_map.mixtures):
            raise InputError("shares sum to 1, so one type must have no covariates. The others are measured from it.")
        fitted = subjects.scored * weights > 0
        regressors = {
            place: Regressors.of(text, subjects.covariates, subjects.treatment * (place in differing), fitted)
            for place, text in sorted(formulas.items())
        }
        if regressors and (start := Regressors.joined(regressors.values(), subjects.treatment)).terms:
            regressors |= {
                at: start for at, each in enumerate(parameter_map.free) if each.of_first_round and each.is_odds
            }
        return cls(parameter_map, subjects.treatment, frozenset(own - differing), regressors)

    def with_random(self, names: Collection[str] | None, correlated: bool) -> "Design":
        """The design in which these parameters, by default all that can, vary between people."""
        free = self.parameter_map.free
        places = range(len(self.parameter_map.varying)) if names is None else self.parameter_map.places_of(names)
        if shares := [free[place].name for place in places if free[place].is_share]:
            raise InputError(f"{listing(shares)} cannot be random, since a share describes the whole population.")
        if correlated and len(places) < 2:
            raise InputError("`correlated=` takes at least two random coefficients. Leave it out.")
        return replace(self, random=tuple(sorted(places)), correlated=correlated)

    @property
    def alike(self) -> "Design":
        """The same design with no random coefficients."""
        return replace(self, random=(), correlated=False)

    @property
    def is_plain(self) -> bool:
        """Whether each treatment is a problem of its own, apart from any spreads."""
        return not (self.shared or self.regressors)

    @property
    def own_regressors(self) -> dict[int, Regressors]:
        """Those of the model's own parameters, without the first round's."""
        return {at: each for at, each in self.regressors.items() if not self.parameter_map.free[at].of_first_round}

    @cached_property
    def logits(self) -> list[list[int]]:
        """The places of the shares of each mixture whose shares have covariates."""
        return [shares for shares in self.parameter_map.mixtures if self.regressors.keys() & shares]

    @cached_property
    def unbounded(self) -> list[int]:
        """The places of the parameters whose coordinates are on their unbounded scales. Shares are not among them."""
        return sorted(at for at in {*self.random, *self.regressors} if not self.parameter_map.free[at].common)

    @cached_property
    def of_subject(self) -> tuple[Free, ...]:
        """The bounds and units of a subject's coordinates."""
        changed = {*self.unbounded, *(place for shares in self.logits for place in shares)}
        own = enumerate(self.parameter_map.free)
        return tuple(Free(each.name, UNBOUNDED) if place in changed else each for place, each in own)

    @cached_property
    def index(self) -> Array:
        """[treatment, parameter]: where its value is in the vector; or -1 for a share that others are measured from."""
        index = np.full((self.treatment.max() + 1, len(self.parameter_map.free)), -1)
        count = 0
        for treatment, place in np.ndindex(index.shape):
            if treatment and place in self.shared:
                index[treatment, place] = index[0, place]
            elif place not in map(self._reference, self.logits):
                index[treatment, place], count = count, count + 1
        return index

    @cached_property
    def slopes_at(self) -> dict[int, Array]:
        """Where each parameter's slopes are in the vector."""
        ends = self.index.max(initial=-1) + 1 + np.cumsum([0, *(len(each.terms) for each in self.regressors.values())])
        return {
            place: np.arange(start, end) for place, start, end in zip(self.regressors, ends, ends[1:], strict=False)
        }

    @cached_property
    def place_of(self) -> Array:
        """The parameter to which each entry of the vector belongs."""
        first = np.unique(self.index, return_index=True)
        places = first[1][first[0] >= 0] % max(self.index.shape[1], 1)
        return np.array([*places, *(place for place, at in self.slopes_at.items() for _ in at)], int)

    @cached_property
    def is_slope(self) -> Array:
        return cast(Array, np.arange(len(self.place_of)) > self.index.max(initial=-1))

    @cached_property
    def free(self) -> tuple[Free, ...]:
        own = zip(self.place_of, self.is_slope, strict=True)
        return tuple(Free("slope", UNBOUNDED) if is_slope else self.of_subject[place] for place, is_slope in own)

    @property
    def parameters(self) -> int:
        """How many numbers the vector stands for. A mixture's weights count for one fewer than they are."""
        weights = (shares for shares in self.parameter_map.mixtures if shares not in self.logits)
        return len(self.free) - sum(len(np.unique(self.index[:, shares[0]])) for shares in weights)

    def coordinates(self, x: Array, treatment: Array | None = None, terms: Mapping[int, Array] | None = None) -> Array:
        """[subject, parameter]; or the same for made-up people, given their treatments and each parameter's terms."""
        found = np.append(x, 0.0)[self.index][self.treatment if treatment is None else treatment]
        for place, at in self.slopes_at.items():
            columns = self._columns[place] if terms is None else self.regressors[place].orthonormal(terms[place])
            found[:, place] += columns @ x[at]
        return found

    def values(self, coordinates: Array) -> Array:
        """From coordinates [..., parameter] to the parameters' own scales."""
        values = np.array(coordinates, float)
        for place in self.unbounded:
            values[..., place] = self.parameter_map.free[place].scale.natural(values[..., place])
        for shares in self.logits:
            values[..., shares] = softmax(values[..., shares], axis=-1)
        return values

    def in_coordinates(self, values: Array, gradients: Array) -> Array:
        """Gradients in the `values` [..., parameter], as gradients in the coordinates."""
        gradients = np.array(gradients, float)
        for place in self.unbounded:
            gradients[..., place] *= self.parameter_map.free[place].scale.derivative(values[..., place])
        for shares in self.logits:
            weighted = values[..., shares] * gradients[..., shares]
            gradients[..., shares] = weighted - values[..., shares] * weighted.sum(-1, keepdims=True)
        return gradients

    def in_vector(self, gradients: Array) -> Array:
        """Each subject's gradient in their own coordinates, as their gradient in the vector."""
        scores = np.zeros((len(gradients), len(self.free) + 1))
        scores[np.arange(len(gradients))[:, None], self.index[self.treatment]] = gradients
        for place, at in self.slopes_at.items():
            scores[:, at] = gradients[:, [place]] * self._columns[place]
        return scores[:, :-1]

    def medians(self, x: Array) -> Array:
        """[treatment, parameter]: the values of a median person whose covariates are at their means."""
        return self.values(np.append(x, 0.0)[self.index])

    def vector(self, medians: Array, slopes: Array | float = 0.0) -> Array:
        """The vector that has these `medians`. A parameter that the treatments share takes the first one's."""
        table = np.array(medians, float)
        for place in self.unbounded:
            table[:, place] = self.parameter_map.free[place].scale.unbounded(table[:, place])
        for shares in self.logits:
            logs = np.log(np.maximum(table, 1e-13))
            table[:, shares] = logs[:, shares] - logs[:, [self._reference(shares)]]
        entries, first = np.unique(self.index, return_index=True)
        return np.append(table.ravel()[first[entries >= 0]], np.broadcast_to(slopes, self.is_slope.sum()))

    def slopes(self, x: Array) -> dict[tuple[int, Term], float]:
        """By parameter and term, on the unbounded scale and in the payoffs' own unit."""
        return {
            (place, term): self.parameter_map.free[place].model_spread(slope)
            for place, each in self.own_regressors.items()
            for term, slope in zip(each.terms, each.basis @ x[self.slopes_at[place]], strict=True)
        }

    @cached_property
    def slope_names(self) -> list[str]:
        free = self.parameter_map.free
        return [f"{free[at].name}:{term_name(term)}" for at, each in self.own_regressors.items() for term in each.terms]

    def reported(self, x: Array) -> dict[Label, float]:
        """Each treatment's medians, then those that the treatments share, and then the slopes."""
        shared = {self.parameter_map.free[place].name for place in self.shared}
        rows = [self.parameter_map.reported(values) for values in self.medians(x)]
        own: dict[Label, float] = {(k, t): v for t, row in enumerate(rows) for k, v in row.items() if k not in shared}
        own |= {(name, None): value for name, value in rows[0].items() if name in shared}
        return own | {(name, None): v for name, v in zip(self.slope_names, self.slopes(x).values(), strict=True)}

    def player_type(
        self, x: Array, treatment: int, spreads: Array | float = 0.0, correlation: Array | None = None
    ) -> PlayerType:
        """One treatment's people. `spreads` and `correlation` are those of the random coefficients."""
        parameter_map, size, random = self.parameter_map, len(self.parameter_map.parameters), list(self.random)
        every_spread, correlations = np.zeros(size), None
        every_spread[random] = spreads
        if self.correlated:
            correlations = np.eye(size)
            correlations[np.ix_(random, random)] = correlation
        people = parameter_map.player_type(
            parameter_map.with_shares(self.medians(x)[treatment]), every_spread, treatment
        )
        count = size - len(parameter_map.mixtures) + int(self.is_slope.sum()) + len(random)
        count += self.correlated * len(random) * (len(random) - 1) // 2
        return replace(people, correlations=correlations, covariates=self._covariates(x, treatment), estimated=count)

    def _covariates(self, x: Array, treatment: int) -> Covariates | None:
        if not self.regressors:
            return None
        columns = {t: column for e in self.regressors.values() for t, column in zip(e.terms, e.values.T, strict=True)}
        terms, values = tuple(columns), np.column_stack(list(columns.values()))
        slopes = np.zeros((len(terms), len(self.parameter_map.parameters)))
        for (place, term), slope in self.slopes(x).items():
            slopes[terms.index(term), place] = slope
        rows, counts = np.unique(values[self.treatment == treatment], axis=0, return_counts=True)
        levels = {column: own for each in self.regressors.values() for column, own in each.levels.items()}
        tilts: dict[str, Array] = {}
        for role, first_round in self.parameter_map.first_rounds.items():
            coefficients = self.parameter_map.positions_by_role[role].coefficients
            for place, contrast in zip(coefficients, first_round.contrasts, strict=False):
                if own := self.regressors.get(place):
                    tilt = tilts.setdefault(
                        self.parameter_map.game.roles[role].name, np.zeros((len(terms), *contrast.shape))
                    )
                    tilt[list(map(terms.index, own.terms))] += np.multiply.outer(
                        own.basis @ x[self.slopes_at[place]], contrast
                    )
        return Covariates(terms, levels, values.mean(0), slopes, rows, counts / counts.sum(), tilts)

    @cached_property
    def _columns(self) -> dict[int, Array]:
        return {place: each.orthonormal(each.values) for place, each in self.regressors.items()}

    def _reference(self, shares: Sequence[int]) -> int:
        """The type from which the others' log-odds are measured: the last that has no covariates."""
        return max(set(shares) - self.regressors.keys())
