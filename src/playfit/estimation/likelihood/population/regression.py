"""People whose parameters follow exactly from their treatment and their covariates."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from playfit.arrays import Array
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster
from playfit.estimation.likelihood.population.design import Design
from playfit.estimation.likelihood.search.local import ascend, natural, refine, settle, total, unbounded
from playfit.estimation.likelihood.search.objective import Label
from playfit.estimation.likelihood.search.pooled import SMALL, Pooled, Replayed
from playfit.models.population import PlayerType
from playfit.runtime.parallel import in_order

BATCH = 32
"""Sets of values replayed in one call, so that the replay compiles once."""


@dataclass(frozen=True, eq=False)
class SubjectLikelihoods:
    """Each subject's criterion at sets of their own coordinates, which are given as [set, subject, parameter]."""

    design: Design
    forecaster: Forecaster
    workers: int | None = 1

    def values(self, coordinates: Array) -> Array:
        """As [set, subject]."""

        def of_batch(first: int) -> Array:
            return self.forecaster.criteria(self.design.values(coordinates[first : first + BATCH]).swapaxes(1, 2))

        found = np.concatenate(list(in_order(of_batch, range(0, len(coordinates), BATCH), self.workers)))
        return cast(Array, np.maximum(found, -1e9))

    def gradients(self, coordinates: Array) -> tuple[Array, Array]:
        """`values`, and their gradients. Unless data are few, each set is replayed alone, by the pooled fit's code."""
        if not self.forecaster.exact:
            columns = [
                (self.values(ahead) - self.values(behind)) / (ahead - behind)[..., place]
                for place in range(coordinates.shape[-1])
                for ahead, behind in [(self.nudged(coordinates, place, 1), self.nudged(coordinates, place, -1))]
            ]
            return self.values(coordinates), np.stack(columns, axis=-1)
        values = self.design.values(coordinates)
        size = BATCH if self.forecaster.choices.legal.size < SMALL and len(values) % BATCH == 0 else 1
        found = in_order(self.forecaster.gradients, np.split(values.swapaxes(1, 2), len(values) // size), self.workers)
        criteria, gradients = (np.concatenate(each) for each in zip(*found, strict=True))
        gradients = np.nan_to_num(gradients.swapaxes(1, 2), posinf=0, neginf=0)
        return np.maximum(criteria, -1e9), self.design.in_coordinates(values, gradients).clip(-1e9, 1e9)

    def nudged(self, coordinates: Array, place: int, side: int) -> Array:
        """The coordinates with one moved a little, within its bounds: just enough to rise above any noise."""
        free, forecaster = self.design.of_subject[place], self.forecaster
        size = 0.15 if forecaster.has_jumps else 1e-5 if forecaster.exact else 1e-3
        moved, unit = coordinates.copy(), free.unit(float(np.median(coordinates[..., place])))
        moved[..., place] = np.clip(moved[..., place] + side * size * unit, free.scale.low, free.scale.high)
        return moved


class Regression(Replayed):
    """The pooled objective under a design, whose vector is `x`."""

    def __init__(self, pooled: Pooled, design: Design) -> None:
        super().__init__(pooled.forecaster, pooled.given)
        self.pooled, self.design, self.free = pooled, design, design.free

    def by_subject(self, x: Array) -> Array:
        return self.design.values(self.design.coordinates(x)).T

    def in_vector(self, values: Array, gradients: Array) -> Array:
        return self.design.in_vector(self.design.in_coordinates(values, gradients))

    def reported(self, x: Array) -> dict[Label, float]:
        return self.design.reported(x)

    def player_types(self, x: Array, treatment: int) -> tuple[PlayerType, ...]:
        return (self.design.player_type(x, treatment),)

    def maximum(self, by_treatment: Array, weights: Array) -> Array:
        """The best of the local searches that start from each treatment's own pooled estimates [treatment, parameter].

        Each is also tried from well inside the bounds, since a parameter on a bound gives its slopes no gradient.
        """
        shared, starts = sorted(self.design.shared), []
        largest = np.argsort(-np.bincount(self.design.treatment, weights), kind="stable")
        for treatment in largest[: 4 if shared else 1]:
            medians = by_treatment.copy()
            medians[:, shared] = medians[treatment, shared]
            starts.append(self.design.vector(medians))
        if self.smoothness != "noisy":
            starts += [self.inside(x, 2.0) for x in starts]
        ends = in_order(lambda x: ascend(self, x, weights), np.unique(starts, axis=0), self.pooled.workers)
        best = max([starts[0], *ends], key=lambda x: total(self.values(x), weights))
        return settle(self, refine(self, best, weights), weights)

    def inside(self, x: Array, reach: float) -> Array:
        """The point with no logit beyond `reach`, and no logarithm below twice that."""
        own = [self.design.parameter_map.free[place] for place in self.design.place_of]
        far = np.array(
            [np.inf if each.of_first_round else (np.inf, 2 * reach, reach)[each.scale.sides] for each in own]
        )
        far[self.design.is_slope] = np.inf
        position = unbounded(self, x)
        return np.where(abs(position) > far, natural(self, position.clip(-far, far)), x)
