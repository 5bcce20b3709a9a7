"""Each subject's likelihood at nodes laid for one population, and what follows for populations near it.

Replaying the data is the dear part of a fit, and a table needs none once it is laid. A random coefficient with a wide
spread leaves its nodes where they are and changes their weights. One with a narrow spread takes its nodes along, as
does a parameter that is not random. The effect on the likelihood is expanded to second order, on a sample of the nodes.

A parameter that moves may trade off against a random one, so that its effect on a subject is a small difference of
large terms, which a sample would miss. So the effect is regressed on where the nodes lie. The fitted part is integrated
on all the nodes, and only the remainder on the sample.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
from scipy.special import logsumexp, softmax

from playfit.arrays import Array
from playfit.estimation.likelihood.population.integration import Normal, Quadratics
from playfit.estimation.likelihood.search.regression import SubjectLikelihoods

_ADAPTING_NODES, _ADAPTATIONS = 128, 5
_RIDGE = 0.01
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
    powers: Array
    """The table's `powers` at these nodes, as [subject, power, node]."""
    regression: Array
    """[subject, power, node]: turns a value at each node into the factors of the powers that fit those values."""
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
    pairs: tuple[Array, ...]
    """The pairs of coefficients whose products matter: each with itself and, if they correlate, with the others."""
    powers: Array
    """[subject, power, node]: the nodes and their products, in which a normal log-density is linear. With a sample,
    the regressors follow."""
    sample: _Sample | None = None

    @classmethod
    def laid(cls, likelihoods: SubjectLikelihoods, people: People, quadratics: Quadratics, count: int) -> "NodeTable":
        standard, log_weights = quadratics.nodes(people.normal, count, likelihoods.forecaster.seed)
        log_weights = log_weights + likelihoods.values(people.at(standard)).T
        pairs = (np.triu_indices if likelihoods.design.correlated else np.diag_indices)(len(people.random))
        return cls(people, quadratics, standard, log_weights, pairs, _with_products(standard.swapaxes(1, 2), pairs))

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
        drawn = _drawn(self.standard[..., 0], self.weights, size, rng)
        standard, random = np.take_along_axis(self.standard, drawn[..., None], axis=1), self.anchor.random
        coordinates = self.anchor.at(standard)
        values, gradients = likelihoods.gradients(coordinates)
        moves = (gradients[..., random] ** 2).mean((0, 1)) * self.anchor.spreads**2 < _NARROW
        moved = np.setdiff1d(np.arange(coordinates.shape[-1]), np.array(random)[~moves])
        hessians = np.zeros((*values.shape, len(moved), len(moved)))
        if curved:
            hessians = likelihoods.hessians(coordinates, gradients, moved)
        regressors = self._regressors(size // 2 if _moves_the_model(likelihoods, moved) else 0)
        powers = np.concatenate([self.powers, regressors], axis=1)
        own = np.take_along_axis(powers, drawn[:, None], axis=2)
        centred = (own - own.mean(2, keepdims=True))[:, self.powers.shape[1] :]
        regression = np.linalg.solve(
            centred @ centred.swapaxes(1, 2) + _RIDGE * size * np.eye(centred.shape[1]), centred
        )
        regression = np.pad(regression, ((0, 0), (self.powers.shape[1], 0), (0, 0)))
        expansion = (each.swapaxes(0, 1) for each in (coordinates[..., moved], values, gradients[..., moved], hessians))
        return replace(
            self, powers=powers, sample=_Sample(standard, own, regression, values.T, moves, moved, *expansion)
        )

    def expanded_at(self, likelihoods: SubjectLikelihoods, people: People, curved: bool = False) -> "NodeTable":
        """The table with its sample replayed for these people, so that no error of the expansion is left there.

        If it is to be `curved` as it is there too, the second derivatives are taken anew where that matters.
        """
        sample = self.sample
        assert sample
        coordinates = self.anchor.at(sample.standard)
        coordinates[..., sample.moved] = people.at(sample.standard)[..., sample.moved]
        values, gradients = likelihoods.gradients(coordinates)
        if curved and _moves_the_model(likelihoods, sample.moved):
            sample = replace(sample, hessians=likelihoods.hessians(coordinates, gradients, sample.moved).swapaxes(0, 1))
        origin, gradients = (each[..., sample.moved].swapaxes(0, 1) for each in (coordinates, gradients))
        return replace(self, sample=replace(sample, origin=origin, values=values.T, gradients=gradients))

    def leeway(self) -> Array:
        """How far each coordinate may move: one subject's standard error, or 0 if it is not in the expansion."""
        leeway = np.zeros(self.anchor.centres.shape[1])
        if sample := self.sample:
            curvature = abs(np.einsum("mrkk->mrk", sample.hessians)).mean((0, 1))
            leeway[sample.moved] = 1 / np.sqrt(np.maximum(curvature, 1e-12))
        return leeway

    def integral(self, people: People) -> Integral:
        stays, (shift, stretch) = ~self.moves, self._restated(people)
        precision, (rows, columns) = np.linalg.inv(people.correlation), self.pairs
        factors, constant = self._density_ratio(people)
        of_centres, of_spreads = np.zeros(people.centres.shape), np.zeros(shift.shape)
        if sample := self.sample:
            step = people.at(sample.standard)[..., sample.moved].swapaxes(0, 1) - sample.origin
            bend = np.einsum("mrjk,mrk->mrj", sample.hessians, step)
            gains = sample.values - sample.at_anchor + np.einsum("mrk,mrk->mr", sample.gradients + bend / 2, step)
            fitted = factors + (sample.regression @ gains[..., None])[..., 0]
            whole, on_all, _ = _weighed(self.log_weights, self.powers, fitted)
            part, on_sample, _ = _weighed(np.zeros(gains.shape), sample.powers, fitted)
            exact, with_gains, weights = _weighed(gains, sample.powers, factors)
            values, moments = whole + exact - part, on_all + with_gains - on_sample
            weights = weights + ((on_all - on_sample)[:, None] @ sample.regression)[:, 0]
            gradients = np.zeros((*gains.shape, people.centres.shape[1]))
            gradients[..., sample.moved] = (sample.gradients + bend) * weights[..., None]
            of_centres, of_spreads = gradients.sum(1), (gradients[..., people.random] * sample.standard).sum(1)
        else:
            values, moments, _ = _weighed(self.log_weights, self.powers, factors)
        # The posterior moments of the nodes, restated in this population's standard units, give the other gradients.
        first, second = moments[:, : len(stays)] * stretch, np.zeros((len(shift), len(stays), len(stays)))
        second[:, rows, columns] = second[:, columns, rows] = (
            moments[:, len(stays) :][:, : len(rows)] * stretch[rows] * stretch[columns]
        )
        second += shift[:, :, None] * (shift + first)[:, None] + first[:, :, None] * shift[:, None]
        per_spread = stays / np.where(stays, people.spreads, 1.0)
        of_centres[:, people.random] += (shift + first) @ precision * per_spread
        of_spreads = of_spreads + (np.einsum("jk,mjk->mj", precision, second) - 1) * per_spread
        return Integral(values + constant, of_centres, of_spreads, (precision @ second @ precision - precision) / 2)

    def refitted(self, people: People, narrow: Array) -> Quadratics:
        """Approximations that fit the posteriors under a nearby population, by which to lay its own nodes."""
        weights = _weighed(self.log_weights, self.powers, self._density_ratio(people)[0])[2]
        (shift, stretch), moves, here, there = self._restated(people), self.moves, self.anchor.normal, people.normal
        means, spreads = np.where(moves, here.means, there.means), np.where(moves, here.spreads, there.spreads)
        standard = shift[:, None] + stretch * self.standard
        return self.quadratics.redrawn(standard, weights, Normal(means, spreads, people.correlation), narrow)

    def _regressors(self, most: int) -> Array:
        """The nodes in each posterior's own units, and their products if all that makes at `most` so many.

        They are cut off in the far tails, to which a fit must not be extrapolated.
        """
        weights, nodes, size = self.weights, self.powers[:, : len(self.anchor.random)], len(self.anchor.random)
        gaps = nodes - nodes @ weights[..., None]
        covariances = (gaps * weights[:, None]) @ gaps.swapaxes(1, 2) + 1e-6 * np.eye(size)
        whitened = (np.linalg.inv(np.linalg.cholesky(covariances)) @ gaps).clip(-4, 4)
        for pairs in (np.triu_indices(size), np.diag_indices(size)):
            if size + len(pairs[0]) <= most:
                return _with_products(whitened, pairs)
        return cast(Array, whitened)

    def _restated(self, people: People) -> tuple[Array, Array]:
        """In this population's standard units, a node is at `shift` + `stretch` times its place in the anchor's."""
        stays = ~self.moves
        spreads = np.where(stays, people.spreads, 1.0)
        shift = (self.anchor.centres - people.centres)[:, people.random] * stays / spreads
        return shift, np.where(stays, self.anchor.spreads / spreads, 1.0)

    def _density_ratio(self, people: People) -> tuple[Array, Array]:
        """The log of this population's density over the anchor's: its factors of the `powers`, and its constant."""
        (shift, stretch), (rows, columns) = self._restated(people), self.pairs
        precision, before = np.linalg.inv(people.correlation), np.linalg.inv(self.anchor.correlation)
        squares = (before - precision * np.outer(stretch, stretch))[rows, columns] / np.where(rows == columns, 2, 1)
        factors = np.hstack([-(shift @ precision) * stretch, np.tile(squares, (len(shift), 1))])
        volume = np.log(stretch).sum() + (np.linalg.slogdet(precision)[1] - np.linalg.slogdet(before)[1]) / 2
        factors = np.pad(factors, ((0, 0), (0, self.powers.shape[1] - factors.shape[1])))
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


def _with_products(nodes: Array, pairs: tuple[Array, ...]) -> Array:
    """Nodes [subject, coefficient, node], followed by these products of their coefficients."""
    return np.ascontiguousarray(np.concatenate([nodes, nodes[:, pairs[0]] * nodes[:, pairs[1]]], axis=1))


def _moves_the_model(likelihoods: SubjectLikelihoods, moved: Array) -> bool:
    """Whether more moves than the first round, which hardly trades off against random coefficients."""
    return bool((moved < len(likelihoods.design.parameter_map.parameters)).any())


def _drawn(positions: Array, weights: Array, size: int, rng: np.random.Generator) -> Array:
    """The places [subject, draw] of nodes drawn by their weights, at even steps along their `positions`."""
    order = np.argsort(positions, axis=1)
    cumulative = np.take_along_axis(weights, order, axis=1).cumsum(1)
    levels = (np.arange(size) + rng.random((len(weights), 1))) / size
    ranks = np.array([np.searchsorted(*each) for each in zip(cumulative, levels, strict=True)])
    return np.take_along_axis(order, ranks.clip(max=weights.shape[1] - 1), axis=1)
