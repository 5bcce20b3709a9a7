"""People whose parameters differ: each is normal across people on its unbounded scale, independently of the others.

Each person's likelihood is an integral over nodes that are laid once, at an anchor. Near the anchor, another population
is met in one of two ways. A parameter with a narrow spread takes its nodes along. One with a wide spread leaves them
where they are and changes their weights, since moving them would slide them over each person's sharp peak.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
from scipy.special import logsumexp, softmax

from playfit.arrays import Array
from playfit.estimation.likelihood.integration import Quadratics
from playfit.estimation.likelihood.objective import Label, Objective
from playfit.estimation.likelihood.pooled import Pooled
from playfit.estimation.parameter_map import UNBOUNDED, Free
from playfit.models.population import PlayerType
from playfit.models.scales import Scale
from playfit.runtime.parallel import in_order

BATCH = 32
"""Nodes replayed in one call, so that the replay compiles once. Every count of nodes is a multiple."""
WIDEST = (np.inf, 3.0, 6.0)
"""The widest spread of a parameter with no bound, one or two. By then most people's values are at one extreme or the
other, so that wider spreads describe much the same people, and cannot be integrated well."""


class Weighed(NamedTuple):
    """Each subject's nodes, their log weights times their likelihoods, and the subject's log-likelihood."""

    nodes: Array
    log_weights: Array
    values: Array

    @property
    def weights(self) -> Array:
        """The posterior weight of each node, given the subject's choices."""
        return softmax(self.log_weights, axis=1)


@dataclass(frozen=True, eq=False)
class Quadrature:
    """How the integrals are taken: on `count` nodes a subject, laid by the `quadratics` for the population `anchor`."""

    quadratics: Quadratics
    resolution: Array
    """For each parameter, the difference between two people that their choices would just show."""
    count: int
    anchor: Array
    early: Quadratics | None = None
    """The approximations for the likelihood of the choices before the scored ones."""


class RandomCoefficients(Objective):
    """The integrated likelihood. `x` is each treatment's means and common parameters, and then the shared spreads.

    Given the `early` choices alone, the likelihood is that of the rest, conditional on those.
    """

    tolerance = 0.5
    one_sided = True
    unbounded = True

    def __init__(self, pooled: Pooled, quadrature: Quadrature, early: Pooled | None = None) -> None:
        self.pooled, self.quadrature, self.early = pooled, quadrature, early
        self.parameter_map, self.surface = pooled.forecaster.parameter_map, pooled.surface
        self.varying = self.parameter_map.varying
        spreads = (
            Free(each.name, Scale(0.0, _widest(each)), spread_unit=min(1.0, least))
            for each, least in zip(self.varying, quadrature.resolution, strict=True)
        )
        self.free = (*(each if each.common else Free(each.name, UNBOUNDED) for each in pooled.free), *spreads)
        self._scores: dict[bytes, tuple[Array, Array]] = {}
        self._replays: list[tuple[Array, Array, Array, Array]] = []
        self._given = None
        if early and quadrature.early:
            self._given = RandomCoefficients(early, replace(quadrature, quadratics=quadrature.early, early=None))

    @property
    def domain(self) -> tuple[Array, Array]:
        return self.bounds[0], np.full(len(self.free), np.inf)

    def extreme(self, x: Array) -> Array:
        """The medians that are so near one of two bounds as to count as on it, and their spreads."""
        between = np.array([each.scale.sides == 2 and not each.common for each in self.parameter_map.free])
        far = (abs(self._by_treatment(x)) > 7) & between
        return np.append(far, far.all(0)[: len(self.varying)])

    def by(self, **changes: Any) -> "RandomCoefficients":
        """A copy with these fields of the quadrature changed."""
        return RandomCoefficients(self.pooled, replace(self.quadrature, **changes), self.early)

    def natural(self, nodes: Array) -> Array:
        """From the unbounded scales [..., parameter] to the parameters' own, as [parameter, ...]."""
        return np.array([each.scale.natural(nodes[..., k]) for k, each in enumerate(self.varying)])

    def split(self, x: Array) -> tuple[Array, Array]:
        """Each subject's means, and the spreads."""
        return self._by_treatment(x)[self.pooled.treatment, : len(self.varying)], x[-len(self.varying) :]

    def medians(self, x: Array) -> Array:
        """The point of the pooled objective at which everyone has their treatment's medians."""
        table, size = self._by_treatment(x), len(self.varying)
        return np.hstack([self.natural(table[:, :size]).T, table[:, size:]]).ravel()

    def weighed(self, x: Array, count: int | None = None) -> Weighed:
        """Each subject's weighted nodes and log-likelihood, on nodes placed for the population `x`."""
        means, spreads = self.split(x)
        standard, log_weights = self._lay(x, count or self.quadrature.count)
        nodes = means[:, None] + spreads * standard
        log_weights = log_weights + self._log_likelihoods(nodes, self._common(x))
        given = self._given.weighed(x, count).values if self._given else 0.0
        return Weighed(nodes, log_weights, logsumexp(log_weights, axis=1) - given)

    def values(self, x: Array) -> Array:
        return self.scores(x)[0]

    def scores(self, x: Array) -> tuple[Array, Array]:
        if x.tobytes() not in self._scores:
            values, scores = self._own_scores(x)
            given, gradients = self._given.scores(x) if self._given else (0.0, 0.0)
            self._scores[x.tobytes()] = values - given, scores - gradients
        return self._scores[x.tobytes()]

    def rough_scores(self, x: Array) -> tuple[Array, Array]:
        """On a quarter as many nodes, laid for `x` itself, so that it may be far from the anchor."""
        return self.by(anchor=x, count=max(BATCH, self.quadrature.count // 4)).scores(x)

    def reach(self) -> tuple[Array, Array]:
        """The bounds, narrowed to the populations for which the nodes serve."""
        (low, high), anchor, size = self.bounds, self.quadrature.anchor, len(self.varying)
        spreads, stays = anchor[-size:], ~self._moves
        means = np.full(len(self.parameter_map.free), np.inf)
        means[:size] = np.where(stays, spreads, 2.0)
        far = np.tile(means, self.pooled.treatments)
        widest = np.where(stays, 1.5 * spreads, 2 * np.maximum(spreads, self.units(anchor)[-size:]))
        return (
            np.maximum(low, np.append(anchor[:-size] - far, stays * spreads / 2)),
            np.minimum(high, np.append(anchor[:-size] + far, widest)),
        )

    def reported(self, x: Array) -> dict[Label, float]:
        spreads = zip(self.varying, self.split(x)[1], strict=True)
        return self.pooled.reported(self.medians(x)) | {
            (f"sd({each.model_scale.name(each.name)})", None): each.model_spread(spread) for each, spread in spreads
        }

    def player_types(self, x: Array, treatment: int) -> tuple[PlayerType, ...]:
        medians = self.parameter_map.with_shares(self.pooled.by_treatment(self.medians(x))[treatment])
        return (self.parameter_map.player_type(medians, self.split(x)[1], treatment),)

    def reanchored(self, nodes: Array, weights: Array, x: Array) -> "RandomCoefficients":
        """A copy anchored at `x`, with approximations fitted to weighted nodes that represent the posteriors there."""
        narrow = np.where(np.isfinite(self.bounds[1][-len(self.varying) :]), 0.2, self.quadrature.resolution / 3)
        return self.by(quadratics=self.quadrature.quadratics.redrawn(nodes, weights, *self.split(x), narrow), anchor=x)

    def _by_treatment(self, x: Array) -> Array:
        return self.pooled.by_treatment(x[: -len(self.varying)])

    def _common(self, x: Array) -> Array:
        """The parameters that do not vary between people, as [parameter, subject]."""
        return self._by_treatment(x)[self.pooled.treatment, len(self.varying) :].T

    def _lay(self, x: Array, count: int) -> tuple[Array, Array]:
        return self.quadrature.quadratics.nodes(*self.split(x), count, self.pooled.forecaster.seed)

    @cached_property
    def _anchored(self) -> tuple[Array, Array, Array]:
        """The anchor's nodes, the same in its standard units, and their log weights."""
        means, spreads = self.split(self.quadrature.anchor)
        standard, log_weights = self._lay(self.quadrature.anchor, self.quadrature.count)
        return means[:, None] + spreads * standard, standard, log_weights

    @cached_property
    def _moves(self) -> Array:
        """Whether each parameter takes its nodes along: whether that gives its gradient the smaller variance."""
        (nodes, _, log_weights), anchor = self._anchored, self.quadrature.anchor
        log_likelihoods, gradients = self._replayed(nodes, self._common(anchor))
        weights, spreads = softmax(log_weights + log_likelihoods, axis=1), self.split(anchor)[1]
        return cast(
            Array, np.einsum("mr,mrk->k", weights, gradients[..., : len(spreads)] ** 2) / len(nodes) * spreads**2 < 1
        )

    def _own_scores(self, x: Array) -> tuple[Array, Array]:
        (anchored, standard, log_weights), moves = self._anchored, self._moves
        (means, spreads), size = self.split(x), len(self.varying)
        nodes = np.where(moves, means[:, None] + spreads * standard, anchored)
        log_likelihoods, gradients = self._replayed(nodes, self._common(x))
        wide, before = np.where(moves, 1.0, spreads), np.where(moves, 1.0, self.split(self.quadrature.anchor)[1])
        z = np.where(moves, standard, (anchored - means[:, None]) / wide)
        joint = (
            log_weights + log_likelihoods + ((standard - z) * (standard + z)).sum(-1) / 2 - np.log(wide / before).sum()
        )
        weights, own = softmax(joint, axis=1)[:, None], gradients[..., :size]
        of_means = np.where(moves, weights @ own, weights @ z / wide)[:, 0]
        of_spreads = np.where(moves, weights @ (own * z), (weights @ z**2 - 1) / wide)[:, 0]
        of_treatments = self.pooled.spread_out(np.hstack([of_means, (weights @ gradients[..., size:])[:, 0]]))
        return logsumexp(joint, axis=1), np.hstack([of_treatments, of_spreads])

    def _replayed(self, nodes: Array, common: Array) -> tuple[Array, Array]:
        """Log-likelihoods [subject, node], and their gradients in the nodes' coordinates and then in `common`."""
        for known in self._replays:  # a change of weights alone takes no replay
            if np.array_equal(known[1], common) and np.array_equal(known[0], nodes):
                return known[2:]
        if self.surface == "exact":
            found = self._each(self.pooled.forecaster.gradients, nodes, common)
            log_likelihoods, gradients = (np.concatenate(each) for each in zip(*found, strict=True))
            log_likelihoods, gradients = np.maximum(log_likelihoods.T, -1e9), gradients.transpose(2, 0, 1)
            for k, (each, values) in enumerate(zip(self.varying, self.natural(nodes), strict=True)):
                gradients[..., k] *= each.scale.derivative(values)
        else:
            log_likelihoods, gradients = self._log_likelihoods(nodes, common), self._by_differences(nodes, common)
        gradients = np.nan_to_num(gradients, posinf=0, neginf=0).clip(-1e9, 1e9)
        self._replays = [*self._replays[-1:], (nodes, common, log_likelihoods, gradients)]
        return log_likelihoods, gradients

    def _by_differences(self, nodes: Array, common: Array) -> Array:
        step, size, columns = 0.15 if self.surface == "noisy" else 1e-3, len(self.varying), []
        for move in step * np.eye(len(self.parameter_map.free)):
            ahead, behind = (self._log_likelihoods(nodes + m[:size], common + m[size:, None]) for m in (move, -move))
            columns.append((ahead - behind) / (2 * step))
        return np.stack(columns, axis=-1)

    def _log_likelihoods(self, nodes: Array, common: Array) -> Array:
        """Each subject's log-likelihood at each node, as [subject, node]."""
        return cast(
            Array, np.maximum(np.concatenate(self._each(self.pooled.forecaster.criteria, nodes, common)).T, -1e9)
        )

    def _each(self, function: Callable[[Array], Any], nodes: Array, common: Array) -> list[Any]:
        """Apply a function to the values [node, free parameter, subject], `BATCH` nodes at a time."""
        values = self.natural(nodes).transpose(2, 0, 1), np.broadcast_to(common, (nodes.shape[1], *common.shape))
        batches = np.split(np.concatenate(values, axis=1), nodes.shape[1] // BATCH)
        return list(in_order(function, batches, self.pooled.workers))


def without_spreads(pooled: Pooled, x: Array) -> Array:
    """The population in which everyone is as at this point of the pooled objective."""
    own = zip(pooled.free, x, strict=True)
    means = [value if each.common else each.scale.unbounded(value) for each, value in own]
    return np.append(means, np.zeros(len(pooled.forecaster.parameter_map.varying)))


def _widest(parameter: Free) -> float:
    """The largest spread allowed. An amount of payoff has one too, since it is measured in the payoffs' spread."""
    return WIDEST[parameter.scale.sides or 2 * (parameter.factor != 1)]
