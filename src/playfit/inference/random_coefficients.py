"""People whose parameters differ: each is normal across people on its unbounded scale, independently of the others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from playfit.arrays import Array
from playfit.inference.integration import Sketches
from playfit.inference.objective import Label, Objective
from playfit.inference.pooled import Pooled
from playfit.inference.space import UNBOUNDED, Free
from playfit.models.population import Kind
from playfit.models.scales import Scale
from playfit.parallel import in_order

BATCH = 32
"""Nodes replayed in one call, so that the replay compiles once. Every count of nodes is a multiple."""


class Weighed(NamedTuple):
    """Each member's nodes, their log weights times their likelihoods, and the member's log-likelihood."""

    nodes: Array
    log_weights: Array
    values: Array

    @property
    def weights(self) -> Array:
        """Of the nodes given the member's choices."""
        return softmax(self.log_weights, axis=1)


@dataclass(frozen=True, eq=False)
class Quadrature:
    """How the integrals are taken: on `count` nodes a member, laid by the `sketches`."""

    sketches: Sketches
    resolution: Array
    """For each parameter, the difference between two people that their choices would just show."""
    count: int
    signs: Array = 1.0
    """These multiply the spreads: a negative one gives the same integral on mirrored nodes."""
    early: Sketches | None = None
    """For the likelihood of the choices before the scored ones."""


class RandomCoefficients(Objective):
    """`x` is each treatment's means, then spreads common to all. A search may take a spread below 0.

    Given the `early` choices alone, the likelihood is that of the rest, conditional on those.
    """

    tolerance = 0.5
    one_sided = True
    unbounded = True

    def __init__(self, pooled: Pooled, quadrature: Quadrature, early: Pooled | None = None) -> None:
        self.pooled, self.quadrature, self.early = pooled, quadrature, early
        self.space, self.surface = pooled.forecaster.space, pooled.surface
        resolutions = zip(self.space.free, quadrature.resolution, strict=True)
        spreads = (Free(each.name, Scale(0.0), spread_unit=min(1.0, least)) for each, least in resolutions)
        self.free = (*(Free(each.name, UNBOUNDED) for each in pooled.free), *spreads)
        self._scores: dict[bytes, tuple[Array, Array]] = {}
        self._given = None
        if early and quadrature.early:
            self._given = RandomCoefficients(early, replace(quadrature, sketches=quadrature.early, early=None))

    @property
    def domain(self) -> tuple[Array, Array]:
        return np.full(len(self.free), -np.inf), np.full(len(self.free), np.inf)

    def extreme(self, x: Array) -> Array:
        """Between two bounds, a median this near one is on it; and a spread this wide puts most people on one."""
        between = np.array([each.population_scale.sides == 2 for each in self.space.free])
        far = (abs(x.reshape(-1, len(between))) > 7) & between
        far[-1] |= far[:-1].all(0)
        return far.ravel()

    def by(self, **changes: Any) -> "RandomCoefficients":
        """With these changes to the quadrature."""
        return RandomCoefficients(self.pooled, replace(self.quadrature, **changes), self.early)

    def natural(self, nodes: Array) -> Array:
        """From the unbounded scales [..., parameter] to the parameters' own, as [parameter, ...]."""
        return np.array([each.population_scale.natural(nodes[..., k]) for k, each in enumerate(self.space.free)])

    def split(self, x: Array) -> tuple[Array, Array]:
        """Each member's means, and the spreads."""
        table = x.reshape(self.pooled.levels + 1, -1)
        return table[self.pooled.level], table[-1]

    def weighed(self, x: Array, count: int | None = None) -> Weighed:
        nodes, log_weights = self._nodes(*self.split(x), count)
        heights = np.concatenate(self._each(self.pooled.forecaster.criteria, self._batches(nodes))).T
        log_weights = log_weights + np.maximum(heights, -1e9)
        given = self._given.weighed(x, count).values if self._given else 0.0
        return Weighed(nodes, log_weights, logsumexp(log_weights, axis=1) - given)

    def values(self, x: Array) -> Array:
        return self._scores[x.tobytes()][0] if x.tobytes() in self._scores else self.weighed(x).values

    def scores(self, x: Array) -> tuple[Array, Array]:
        if x.tobytes() not in self._scores:
            self._scores[x.tobytes()] = self._exact_scores(x) if self.surface == "exact" else super().scores(x)
        return self._scores[x.tobytes()]

    def reported(self, x: Array) -> dict[Label, float]:
        table = x.reshape(self.pooled.levels + 1, -1)
        names = [each.population_scale.name(each.name) for each in self.space.free]
        medians = self.pooled.reported(self.natural(table[:-1]).T.ravel())
        return medians | {(f"sd({name})", None): spread for name, spread in zip(names, table[-1], strict=True)}

    def kinds(self, x: Array, level: int) -> tuple[Kind, ...]:
        table = x.reshape(self.pooled.levels + 1, -1)
        return (self.space.kind(self.natural(table[level]), table[-1]),)

    def resketched(self, nodes: Array, weights: Array, x: Array) -> "RandomCoefficients":
        """With sketches that fit these weighted nodes, which stand for the posteriors at `x`."""
        return self.by(sketches=self.quadrature.sketches.redrawn(nodes, weights, *self.split(x)))

    def mirrored(self, x: Array) -> tuple["RandomCoefficients", Array]:
        """The same function and point, with no spread below 0."""
        spreads = self.split(x)[1]
        if (spreads >= 0).all():
            return self, x
        signs = np.where(spreads < 0, -1, 1) * self.quadrature.signs
        return self.by(signs=signs), np.append(x[: -len(spreads)], abs(spreads))

    def _nodes(self, means: Array, spreads: Array, count: int | None = None) -> tuple[Array, Array]:
        how = self.quadrature
        return how.sketches.nodes(means, how.signs * spreads, count or how.count, self.pooled.forecaster.seed)

    def _batches(self, nodes: Array) -> list[Array]:
        return np.split(self.natural(nodes).transpose(2, 0, 1), nodes.shape[1] // BATCH)

    def _each(self, function: Callable[[Array], Any], batches: list[Array]) -> list[Any]:
        return list(in_order(function, batches, self.pooled.workers))

    def _exact_scores(self, x: Array) -> tuple[Array, Array]:
        """The model's exact gradients at the nodes, carried through the nodes' own movement with the population."""
        means, spreads = self.split(x)
        nodes, log_weights = self._nodes(means, spreads)
        batches = self._batches(nodes)
        heights, gradients = map(
            np.concatenate, zip(*self._each(self.pooled.forecaster.gradients, batches), strict=True)
        )
        natural = np.concatenate(batches)
        for k, each in enumerate(self.space.free):
            gradients[:, k] *= each.population_scale.slope(natural[:, k])
        joint = log_weights + np.maximum(heights.T, -1e9)
        weights = softmax(joint, axis=1)
        pulls = np.nan_to_num(gradients.transpose(2, 0, 1), posinf=0, neginf=0) * weights[..., None]

        def along(moved: tuple[Array, Array]) -> Array:
            return (
                np.einsum("mrk,mrk->m", pulls, moved[0] - nodes) + (weights * (moved[1] - log_weights)).sum(1)
            ) / 1e-7

        moves = 1e-7 * np.eye(len(spreads))
        of_means = np.transpose([along(self._nodes(means + move, spreads)) for move in moves])
        of_spreads = np.transpose([along(self._nodes(means, spreads + move)) for move in moves])
        given, slopes = self._given.scores(x) if self._given else (0.0, 0.0)
        return logsumexp(joint, axis=1) - given, np.hstack([self.pooled.spread_out(of_means), of_spreads]) - slopes
