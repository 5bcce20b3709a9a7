"""People who all have the same parameters, or the same within each treatment."""

from abc import abstractmethod
from typing import cast

import numpy as np

from playfit.arrays import Array
from playfit.engine.replay import SMALLEST
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster
from playfit.estimation.likelihood.search.objective import Label, Objective
from playfit.models.population import PlayerType

SMALL = 40_000
"""With fewer choice probabilities than this, unwanted gradients cost less than compiling a replay without them."""


class Replayed(Objective):
    """The objective where `x` gives each subject one set of values, so that one replay gives every term."""

    def __init__(self, forecaster: Forecaster, given: "Pooled | None") -> None:
        """If `given` is the likelihood of people's early choices, this is that of the rest, conditional on those."""
        self.forecaster, self.given = forecaster, given
        self.smoothness = "noisy" if forecaster.has_jumps else "exact" if forecaster.exact else "smooth"
        if forecaster.program.criterion == "poi":
            self.smoothness = "steps"
        self._seen: dict[bytes, Array] = {}
        self._recent: dict[bytes, tuple[Array, Array]] = {}

    @abstractmethod
    def in_vector(self, values: Array, gradients: Array) -> Array:
        """Each subject's gradients in their own `values` [subject, parameter], as their gradients in `x`."""

    @property
    def has_gradients(self) -> bool:
        return self.forecaster.has_gradients

    def values(self, x: Array) -> Array:
        if recent := self._recent.get(x.tobytes()):
            return recent[0]
        if self.smoothness != "noisy":
            return cast(Array, self.many(x[None])[0])
        if (key := x.round(9).tobytes()) not in self._seen:  # these are expensive, and folds and differences share them
            self._seen[key] = self.many(x[None])[0]
        return self._seen[key]

    def many(self, points: Array) -> Array:
        """`values` at several points, as [point, subject]."""
        is_few = self.forecaster.program.reports_seldom and self.forecaster.choices.legal.size < SMALL
        if self.smoothness == "exact" and (len(points) == 1 or is_few):
            return np.array([self.scores(x)[0] for x in points])
        values = np.array([self.by_subject(x) for x in points])
        return self.forecaster.criteria(values) - (self.given.forecaster.criteria(values) if self.given else 0)

    def scores(self, x: Array) -> tuple[Array, Array]:
        if found := self._recent.get(x.tobytes()):  # a search often asks for the same point twice
            return found
        if self.has_gradients:
            criteria, gradients = self.forecaster.gradients(values := self.by_subject(x)[None])
            early, of_early = self.given.forecaster.gradients(values) if self.given else (0.0, 0.0)
            found = (criteria - early)[0], self.in_vector(values[0].T, (gradients - of_early)[0].T)
        else:
            found = super().scores(x)
        self._recent = dict([*list(self._recent.items())[-8:], (x.tobytes(), found)])
        return found


class Pooled(Replayed):
    """The pooled objective. `x` holds each treatment's free parameters in turn; `treatment` is each subject's."""

    def __init__(
        self, forecaster: Forecaster, treatment: Array, workers: int | None = 1, given: "Pooled | None" = None
    ) -> None:
        super().__init__(forecaster, given)
        self.workers, self.treatment, self.treatments = workers, treatment, int(treatment.max()) + 1
        self.free = forecaster.parameter_map.free * self.treatments
        self.summed: list[tuple[int, list[int]]] = []
        """Each entry is a treatment and some types that cannot be told apart there, whose shares are also summed."""

    def by_treatment(self, x: Array) -> Array:
        return np.reshape(x, (self.treatments, -1))

    def by_subject(self, x: Array) -> Array:
        return self.by_treatment(x)[self.treatment].T

    def adapted(self, x: Array) -> "Pooled":
        """A copy whose draws of traits are placed for this point."""
        given = self.given and self.given.adapted(x)
        return Pooled(self.forecaster.adapted(self.by_subject(x)), self.treatment, self.workers, given)

    def underflows(self, x: Array) -> bool:
        """Whether some logit probability at this point is too small for a float."""
        return (
            self.forecaster.direct
            and bool(self.given or self.values(x).min() < np.log(SMALLEST))
            and self.forecaster.underflows(self.by_subject(x))
        )

    def normalised(self, x: Array) -> Array:
        return self.forecaster.parameter_map.with_shares(self.by_treatment(x).T).T.ravel()

    def in_vector(self, values: Array, gradients: Array) -> Array:
        scores = np.zeros((len(values), self.treatments, values.shape[1]))
        scores[np.arange(len(values)), self.treatment] = gradients
        return scores.reshape(len(values), -1)

    def reported(self, x: Array) -> dict[Label, float]:
        shown = [self.forecaster.parameter_map.reported(values) for values in self.by_treatment(x)]
        for treatment, places in self.summed:
            types = [self.free[place] for place in places]
            weights, (everyone,) = self.by_treatment(x)[treatment], self.forecaster.parameter_map.mixtures
            together = 1 - weights[np.setdiff1d(everyone, places)].sum() / weights[everyone].sum()
            shown[treatment][f"share[{' + '.join(str(each.of_type) for each in types)}]"] = together
        return {(name, treatment): value for treatment, each in enumerate(shown) for name, value in each.items()}

    def player_types(self, x: Array, treatment: int) -> tuple[PlayerType, ...]:
        parameter_map = self.forecaster.parameter_map
        return (parameter_map.player_type(parameter_map.with_shares(self.by_treatment(x)[treatment]), None, treatment),)

    def as_observed(self, x: Array) -> Array:
        """The point with its first rounds at the smoothed frequencies of people's first choices."""
        parameter_map, table = self.forecaster.parameter_map, self.by_treatment(x).copy()
        for role, first_round in parameter_map.first_rounds.items():
            table[:, list(parameter_map.positions_by_role[role].coefficients)] = first_round.observed
        return table.ravel()

    def totals(self, values: Array, weights: Array) -> Array:
        """The weighted sum of the subjects' terms in each treatment."""
        return np.bincount(self.treatment, np.where(weights > 0, values, 0) * weights)

    def best_of(self, points: list[Array], weights: Array) -> Array:
        """The point that takes, for each treatment, its best values among these points."""
        totals = [self.totals(self.values(x), weights) for x in points]
        return np.concatenate(
            [self.by_treatment(points[at])[treatment] for treatment, at in enumerate(np.argmax(totals, axis=0))]
        )
