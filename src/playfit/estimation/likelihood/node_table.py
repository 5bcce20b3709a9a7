"""Each subject's likelihood at nodes laid for one population, and what follows for populations near it.

Replaying the data is the dear part of a fit, and a table needs none once it is laid. A random coefficient with a wide
spread leaves its nodes where they are and changes their weights. One with a narrow spread takes its nodes along, as
does a parameter that is not random. The effect on the likelihood is expanded to second order, on a sample of the nodes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from scipy.special import logsumexp, softmax

from playfit.arrays import Array
from playfit.estimation.likelihood.integration import Normal, Quadratics
from playfit.estimation.likelihood.regression import SubjectLikelihoods

_ADAPTING_NODES, _ADAPTATIONS = 128, 5
_NARROW = 0.5
"""A spread is narrow if its square times the mean squared gradient is below this. Moving nodes is then less noisy."""


class People(NamedTuple):
    """A population: each subject's central coordinates [subject, parameter], and how the `random` ones vary."""

    centres: Array
    random: list[int]
    spreads: Array
    correlation: Array

    @property
    def normal(self) -> Normal:
        return Normal(self.centres[:, self.random], self.spreads, self.correlation)

    def at(self, standard: Array) -> Array:
        """The coordinates [node, subject, parameter] of nodes [subject, node, coefficient] in standard units."""
        coordinates = np.repeat(self.centres[None], standard.shape[1], axis=0)
        coordinates[..., self.random] += self.spreads * standard.swapaxes(0, 1)
        return coordinates


class Integral(NamedTuple):
    """Each subject's log-likelihood, and its gradients in their centres, the spreads and the correlation matrix."""

    values: Array
    centres: Array
    spreads: Array
    correlation: Array


@dataclass(frozen=True, eq=False)
class _Sample:
    """A few of each subject's nodes, drawn from their posterior. Arrays start with [subject, node]."""

    standard: Array
    log_weights: Array
    at_anchor: Array
    """The log-likelihoods where the table was laid."""
    moves: Array
    """Whether each random coefficient takes its nodes along."""
    moved: Array
    """The places of all the coordinates that move. The expansion is in those."""
    origin: Array
    values: Array
    gradients: Array
    hessians: Array
    """These four are the expansion: where it was made, and the log-likelihoods and their derivatives there."""


@dataclass(frozen=True, eq=False)
class NodeTable:
    """Nodes [subject, node, coefficient] in the `anchor`'s standard units, and their log weights times likelihoods.

    Without a `sample`, the table serves only populations that differ from the anchor in their random coefficients.
    """

    anchor: People
    quadratics: Quadratics
    standard: Array
    log_weights: Array
    correlated: bool
    sample: _Sample | None = None

    @classmethod
    def laid(cls, likelihoods: SubjectLikelihoods, people: People, quadratics: Quadratics, count: int) -> "NodeTable":
        standard, log_weights = quadratics.nodes(people.normal, count, likelihoods.forecaster.seed)
        log_weights = log_weights + likelihoods.values(people.at(standard)).T
        return cls(people, quadratics, standard, log_weights, likelihoods.design.correlated)

    @classmethod
    def adapted(cls, likelihoods: SubjectLikelihoods, people: People, count: int) -> "NodeTable":
        """A table whose nodes have found each subject's posterior, starting from the population alone."""
        quadratics = Quadratics.flat(people.normal.means)
        for _ in range(_ADAPTATIONS):
            quadratics = cls.laid(likelihoods, people, quadratics, _ADAPTING_NODES).refitted(people, people.spreads)
        return cls.laid(likelihoods, people, quadratics, count)

    @cached_property
    def values(self) -> Array:
        """Each subject's log-likelihood at the anchor."""
        return cast(Array, logsumexp(self.log_weights, axis=1))

    @property
    def weights(self) -> Array:
        """The posterior weight of each node at the anchor, given the subject's choices."""
        return softmax(self.log_weights, axis=1)

    @cached_property
    def error(self) -> float:
        """The integration error of the whole log-likelihood, from how far two halves of the nodes disagree."""
        halves = self.weights.reshape(len(self.standard), 4, 2, -1).sum((1, 3))
        return float(np.linalg.norm(halves[:, 0] - halves[:, 1]))

    @property
    def moves(self) -> Array:
        """Whether each random coefficient takes its nodes along."""
        return self.sample.moves if self.sample else self.anchor.spreads == 0

    def sampled(self, likelihoods: SubjectLikelihoods, size: int, curved: bool = True) -> "NodeTable":
        """The table with a sample of so many nodes. Unless it is `curved`, it serves only at the anchor."""
        rng = np.random.default_rng([likelihoods.forecaster.seed, self.quadratics.generation, size])
        standard, log_weights = _posterior_sample(self.standard, self.weights, size, rng)
        coordinates, random = self.anchor.at(standard), self.anchor.random
        values, gradients = likelihoods.gradients(coordinates)
        steepness = np.einsum("mr,rmk->k", np.exp(log_weights), gradients[..., random] ** 2) / len(standard)
        moves = steepness * self.anchor.spreads**2 < _NARROW
        moved = np.setdiff1d(np.arange(coordinates.shape[-1]), np.array(random)[~moves])
        hessians = np.zeros((*values.shape, len(moved), len(moved)))
        if curved:
            hessians = likelihoods.hessians(coordinates, gradients, moved)
        expansion = (each.swapaxes(0, 1) for each in (coordinates[..., moved], values, gradients[..., moved], hessians))
        return replace(self, sample=_Sample(standard, log_weights, values.T, moves, moved, *expansion))

    def expanded_at(self, likelihoods: SubjectLikelihoods, people: People) -> "NodeTable":
        """The table with its sample replayed for these people, so that no error of the expansion is left there."""
        sample = self.sample
        assert sample
        coordinates = self.anchor.at(sample.standard)
        coordinates[..., sample.moved] = people.at(sample.standard)[..., sample.moved]
        values, gradients = likelihoods.gradients(coordinates)
        origin, gradients = (each[..., sample.moved].swapaxes(0, 1) for each in (coordinates, gradients))
        table = replace(self, sample=replace(sample, origin=origin, values=values.T, gradients=gradients))
        vars(table).update(_powers=self._powers, error=self.error)
        return table

    def leeway(self) -> Array:
        """How far each coordinate may move: one subject's standard error, or 0 if it is not in the expansion."""
        leeway = np.zeros(self.anchor.centres.shape[1])
        if sample := self.sample:
            curvature = np.einsum("mr,mrkk->k", np.exp(sample.log_weights), abs(sample.hessians)) / len(sample.values)
            leeway[sample.moved] = 1 / np.sqrt(np.maximum(curvature, 1e-12))
        return leeway

    def integral(self, people: People) -> Integral:
        stays, (shift, stretch) = ~self.moves, self._restated(people)
        precision, (rows, columns) = np.linalg.inv(people.correlation), self._pairs
        factors, constant = self._density_ratio(people)
        values, moments, _ = _weighed(self.log_weights, self._powers, factors)
        of_centres, of_spreads = np.zeros(people.centres.shape), np.zeros(shift.shape)
        if (sample := self.sample) and len(sample.moved):
            step = people.at(sample.standard)[..., sample.moved].swapaxes(0, 1) - sample.origin
            bend = np.einsum("mrjk,mrk->mrj", sample.hessians, step)
            gains = sample.values - sample.at_anchor + np.einsum("mrk,mrk->mr", sample.gradients + bend / 2, step)
            powers = self._powers_of(sample.standard)
            after, with_gains, weights = _weighed(sample.log_weights + gains, powers, factors)
            before, without, _ = _weighed(sample.log_weights, powers, factors)
            values, moments = values + after - before, moments + with_gains - without
            gradients = np.zeros((*gains.shape, people.centres.shape[1]))
            gradients[..., sample.moved] = (sample.gradients + bend) * weights[..., None]
            of_centres, of_spreads = gradients.sum(1), (gradients[..., people.random] * sample.standard).sum(1)
        elif sample:
            values = values + logsumexp(sample.log_weights + sample.values - sample.at_anchor, axis=1)
        # The posterior moments of the nodes, restated in this population's standard units, give the other gradients.
        first, second = moments[:, : len(stays)] * stretch, np.zeros((len(shift), len(stays), len(stays)))
        second[:, rows, columns] = second[:, columns, rows] = (
            moments[:, len(stays) :] * stretch[rows] * stretch[columns]
        )
        second += shift[:, :, None] * (shift + first)[:, None] + first[:, :, None] * shift[:, None]
        per_spread = stays / np.where(stays, people.spreads, 1.0)
        of_centres[:, people.random] += (shift + first) @ precision * per_spread
        of_spreads = of_spreads + (np.einsum("jk,mjk->mj", precision, second) - 1) * per_spread
        return Integral(values + constant, of_centres, of_spreads, (precision @ second @ precision - precision) / 2)

    def refitted(self, people: People, narrow: Array) -> Quadratics:
        """Approximations that fit the posteriors under a nearby population, by which to lay its own nodes."""
        weights = _weighed(self.log_weights, self._powers, self._density_ratio(people)[0])[2]
        (shift, stretch), moves, here, there = self._restated(people), self.moves, self.anchor.normal, people.normal
        means, spreads = np.where(moves, here.means, there.means), np.where(moves, here.spreads, there.spreads)
        standard = shift[:, None] + stretch * self.standard
        return self.quadratics.redrawn(standard, weights, Normal(means, spreads, people.correlation), narrow)

    @cached_property
    def _pairs(self) -> tuple[Array, ...]:
        size = len(self.anchor.random)
        return np.triu_indices(size) if self.correlated else np.diag_indices(size)

    def _powers_of(self, standard: Array) -> Array:
        """Nodes and their products, as [subject, power, node]. A normal log-density is linear in them."""
        nodes = np.ascontiguousarray(standard.swapaxes(1, 2))
        return np.concatenate([nodes, nodes[:, self._pairs[0]] * nodes[:, self._pairs[1]]], axis=1)

    @cached_property
    def _powers(self) -> Array:
        return self._powers_of(self.standard)

    def _restated(self, people: People) -> tuple[Array, Array]:
        """In this population's standard units, a node is at `shift` + `stretch` times its place in the anchor's."""
        stays = ~self.moves
        spreads = np.where(stays, people.spreads, 1.0)
        shift = (self.anchor.centres - people.centres)[:, people.random] * stays / spreads
        return shift, np.where(stays, self.anchor.spreads / spreads, 1.0)

    def _density_ratio(self, people: People) -> tuple[Array, Array]:
        """The log of this population's density over the anchor's: its factors of the `_powers`, and its constant."""
        (shift, stretch), (rows, columns) = self._restated(people), self._pairs
        precision, before = np.linalg.inv(people.correlation), np.linalg.inv(self.anchor.correlation)
        squares = (before - precision * np.outer(stretch, stretch))[rows, columns] / np.where(rows == columns, 2, 1)
        factors = np.hstack([-(shift @ precision) * stretch, np.tile(squares, (len(shift), 1))])
        volume = np.log(stretch).sum() + (np.linalg.slogdet(precision)[1] - np.linalg.slogdet(before)[1]) / 2
        return factors, volume - (shift @ precision * shift).sum(1) / 2


def _weighed(log_weights: Array, powers: Array, factors: Array) -> tuple[Array, Array, Array]:
    """With the weights tilted by these factors of the powers: their log-sum, the powers' means, and the weights."""
    weights = (factors[:, None] @ powers)[:, 0]
    weights += log_weights
    largest = weights.max(1, keepdims=True)
    np.exp(np.maximum(weights - largest, -200.0, out=weights), out=weights)
    whole = weights.sum(1, keepdims=True)
    weights /= whole
    return (largest + np.log(whole))[:, 0], (powers @ weights[..., None])[..., 0], weights


def _posterior_sample(standard: Array, weights: Array, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Nodes drawn systematically by their weights, with log weights that give them the means and variances of all."""
    order = np.argsort(standard[..., 0], axis=1)
    cumulative = np.take_along_axis(weights, order, axis=1).cumsum(1)
    levels = (np.arange(size) + rng.random((len(weights), 1))) / size
    ranks = np.array([np.searchsorted(*each) for each in zip(cumulative, levels, strict=True)])
    drawn = np.take_along_axis(order, ranks.clip(max=weights.shape[1] - 1), axis=1)
    sample, means = np.take_along_axis(standard, drawn[..., None], axis=1), weights[:, None] @ standard
    variances = weights[:, None] @ (standard - means) ** 2 + 1e-9
    gaps = np.concatenate(
        [(sample - means) / np.sqrt(variances), ((sample - means) ** 2 / variances - 1) / 1.4], axis=2
    )
    gaps, tilt, ridge = gaps.clip(-6, 6), np.zeros((len(sample), gaps.shape[2], 1)), 2 / size
    for _ in range(3):  # Newton's method for the tilt at which the weighted gaps are 0
        own = softmax(gaps @ tilt, axis=1)
        curvature = (own * gaps).swapaxes(1, 2) @ gaps + ridge * np.eye(gaps.shape[2])
        tilt -= np.linalg.solve(curvature, gaps.swapaxes(1, 2) @ own + ridge * tilt).clip(-0.5, 0.5)
    logs = (gaps @ tilt)[..., 0]
    return sample, logs - logsumexp(logs, axis=1, keepdims=True)
