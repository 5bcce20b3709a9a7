"""Each subject's likelihood at their nodes under one population, and the integral that follows."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from playfit.arrays import Array
from playfit.estimation.likelihood.forecasting.integration import Nodes, Normal, Quadratics, log_sum
from playfit.estimation.likelihood.population.regression import SubjectLikelihoods

_ADAPTING_NODES, _ADAPTATIONS = 128, 5


@dataclass(frozen=True, eq=False)
class People:
    """A population: each subject's central coordinates [subject, parameter], and how the `random` ones vary."""

    centres: Array
    random: list[int]
    spreads: Array
    correlation: Array

    @cached_property
    def normal(self) -> Normal:
        return Normal(self.centres[:, self.random], self.spreads[:, None] * np.linalg.cholesky(self.correlation))

    def at(self, whitened: Array) -> Array:
        """The coordinates [node, subject, parameter] of nodes [subject, node, coefficient] in whitened units."""
        coordinates = np.repeat(self.centres[None], whitened.shape[1], axis=0)
        coordinates[..., self.random] += whitened.swapaxes(0, 1) @ self.normal.factor.T
        return coordinates


@dataclass(frozen=True, eq=False)
class NodeTable:
    """The `nodes` in the `people`'s whitened units, and their log weights times likelihoods [subject, node]."""

    people: People
    nodes: Nodes
    whitened: Array
    log_weights: Array
    at_nodes: Array | None = None
    """The log-likelihood's gradients [subject, node, parameter], if they were asked for."""

    @classmethod
    def of(cls, likelihoods: SubjectLikelihoods, people: People, nodes: Nodes, gradients: bool = False) -> "NodeTable":
        whitened, log_weights = nodes.placed(people.normal)
        if not gradients:
            return cls(people, nodes, whitened, log_weights + likelihoods.values(people.at(whitened)).T)
        values, at_nodes = likelihoods.gradients(people.at(whitened))
        return cls(people, nodes, whitened, log_weights + values.T, at_nodes.swapaxes(0, 1))

    @classmethod
    def adapted(cls, likelihoods: SubjectLikelihoods, people: People, count: int) -> "NodeTable":
        """A table whose nodes have found each subject's posterior, starting from the population alone."""
        quadratics = Quadratics.flat(people.normal.means)
        for each in (*[_ADAPTING_NODES] * _ADAPTATIONS, count):
            table = cls.of(likelihoods, people, Nodes.of(quadratics, people.normal, each, likelihoods.forecaster.seed))
            quadratics = table.refitted(people.spreads)
        return table

    @cached_property
    def values(self) -> Array:
        """Each subject's log-likelihood."""
        return log_sum(self.log_weights)

    @cached_property
    def weights(self) -> Array:
        """The posterior weight of each node, given the subject's choices."""
        return cast(Array, np.exp(np.maximum(self.log_weights - self.values[:, None], -200.0)))

    @property
    def error(self) -> float:
        """The integration error of the whole log-likelihood, from how far two halves of the nodes disagree."""
        halves = self.weights.reshape(len(self.whitened), 4, 2, -1).sum((1, 3))
        return float(np.linalg.norm(halves[:, 0] - halves[:, 1]))

    def gradients(self) -> tuple[Array, Array]:
        """Those of the `values`, in each subject's centres and in the factor of the people's covariance matrix."""
        assert self.at_nodes is not None
        of_centres, random = (self.weights[:, None] @ self.at_nodes)[:, 0], self.people.random
        own = self.people.normal, self.whitened, self.weights, self.at_nodes[..., random]
        of_centres[:, random], of_factor = self.nodes.gradients(*own)
        return of_centres, of_factor

    def refitted(self, narrow: Array) -> Quadratics:
        """Approximations that fit these posteriors, by which to place the next nodes."""
        return self.nodes.quadratics.refitted(self.whitened, self.weights, self.people.normal, narrow)
