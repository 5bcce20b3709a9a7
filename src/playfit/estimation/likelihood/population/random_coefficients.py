"""People whose parameters differ: they are normal across people on their unbounded scales, about a design's means."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import cast

import numpy as np

from playfit.arrays import Array
from playfit.estimation.likelihood.forecasting.integration import Nodes, Quadratics
from playfit.estimation.likelihood.forecasting.parameter_map import Free
from playfit.estimation.likelihood.population.design import Design
from playfit.estimation.likelihood.population.node_table import NodeTable, People
from playfit.estimation.likelihood.population.regression import BATCH, Regression, SubjectLikelihoods
from playfit.estimation.likelihood.search.objective import Label, Objective
from playfit.estimation.likelihood.search.pooled import Pooled
from playfit.models.population import PlayerType
from playfit.models.scales import Scale

WIDEST = (np.inf, 3.0, 6.0)
"""The widest spread of a parameter with no bound, one or two. By then most people's values are at one extreme or the
other, so that wider spreads describe much the same people, and cannot be integrated well."""
_CORRELATION = Free("correlation", Scale(-2.3, 2.3), spread_unit=1.0)
"""Fisher's z of a partial correlation, which is therefore at most 0.98."""
_FOR_CURVATURE = 1.5e6
"""Second derivatives are taken on as many nodes as hold so many choice probabilities, and on no fewer than 64."""


@dataclass(frozen=True, eq=False)
class Quadrature:
    """The nodes on which the integrals are taken."""

    resolution: Array
    """For each random coefficient, the difference between two people that their choices would just show."""
    nodes: tuple[Nodes, ...] = ()
    """Those for all the choices and, if only later ones are scored, those for the early ones."""

    @property
    def count(self) -> int:
        """The nodes of each subject."""
        return self.nodes[0].count


class RandomCoefficients(Objective):
    """The integrated likelihood. `x` is the design's vector, the spreads, and then any correlations.

    Given the `early` choices alone, the likelihood is that of the rest, conditional on those.
    """

    one_sided = True
    unbounded = True

    def __init__(self, pooled: Pooled, design: Design, quadrature: Quadrature, early: Pooled | None = None) -> None:
        self.pooled, self.design, self.quadrature, self.early = pooled, design, quadrature, early
        self.smoothness, self.varying = pooled.smoothness, [design.parameter_map.free[place] for place in design.random]
        spreads = (
            Free(each.name, Scale(0.0, _widest(each)), spread_unit=min(1.0, least))
            for each, least in zip(self.varying, quadrature.resolution, strict=True)
        )
        self.pairs = list(combinations(range(len(self.varying)), 2)) * design.correlated
        self.free = (*design.free, *spreads, *[_CORRELATION] * len(self.pairs))
        self.spreads = slice(len(design.free), len(design.free) + len(self.varying))
        """Where the spreads are in `x`."""
        self._scores: dict[bytes, tuple[Array, Array]] = {}
        self._latest: tuple[bytes, list[NodeTable]] = b"", []
        self._coarse: dict[bytes, tuple[Array, Array]] = {}

    @property
    def domain(self) -> tuple[Array, Array]:
        return self.bounds[0], np.full(len(self.free), np.inf)

    def extreme(self, x: Array) -> Array:
        """The medians that are so near one of two bounds as to count as on it, their spreads and their correlations."""
        design, own = self.design, x[: self.spreads.start]
        between = [at for at in design.unbounded if design.parameter_map.free[at].scale.sides == 2]
        far = (abs(own) > 7) & np.isin(design.place_of, between) & ~design.is_slope
        spreads = far[design.index[:, design.random]].all(0)
        idle = spreads | (x[self.spreads] == 0)
        return np.concatenate([far, spreads, np.array([idle[j] or idle[k] for j, k in self.pairs], bool)])

    def people(self, x: Array) -> People:
        centres = self.design.coordinates(x[: self.spreads.start])
        return People(centres, list(self.design.random), x[self.spreads], self._correlation(x[self.spreads.stop :]))

    def by_subject(self, x: Array) -> Array:
        return self.design.values(self.people(x).centres).T

    def tables(self, x: Array, gradients: bool = False) -> list[NodeTable]:
        """One for each set of nodes. The latest are kept."""
        point, tables = self._latest
        if point != x.tobytes() or (gradients and tables[0].at_nodes is None):
            parts = zip(self._likelihoods, self.quadrature.nodes, strict=True)
            tables = [NodeTable.of(likelihoods, self.people(x), nodes, gradients) for likelihoods, nodes in parts]
            self._latest = x.tobytes(), tables
        return tables

    def error(self, x: Array) -> float:
        """The integration error of the log-likelihood."""
        return float(np.linalg.norm([table.error for table in self.tables(x)]))

    def adapted(self, x: Array, count: int) -> "RandomCoefficients":
        """A copy with `count` new nodes, placed where the present ones show the posteriors to be at `x`."""
        narrow = np.where(np.isfinite(self.bounds[1][self.spreads]), 0.2, self.quadrature.resolution / 3)
        flat = [Quadratics.flat(self.people(x).normal.means)] * len(self._likelihoods)
        return self._with_nodes(
            x, count, [t.refitted(narrow) for t in self.tables(x)] if self.quadrature.nodes else flat
        )

    def placed(self, x: Array, count: int) -> "RandomCoefficients":
        """A copy with `count` nodes for the population `x`, by the present approximations. It replays nothing."""
        return self._with_nodes(x, count, [each.quadratics for each in self.quadrature.nodes])

    def log_likelihoods(self, x: Array) -> Array:
        """`values` without the penalty."""
        whole, *early = self.tables(x)
        return whole.values - sum(each.values for each in early)

    def values(self, x: Array) -> Array:
        found = self._scores.get(x.tobytes())
        return found[0] if found else self.log_likelihoods(x) + self._penalty(self.people(x).centres)[0]

    def scores(self, x: Array) -> tuple[Array, Array]:
        if found := self._scores.get(x.tobytes()):
            return found
        whole, *early = (table.gradients() for table in self.tables(x, gradients=True))
        of_centres, of_factor = (own - sum(each[k] for each in early) for k, own in enumerate(whole))
        (penalty, of_penalty), angles = self._penalty(self.people(x).centres), x[self.spreads.stop :]
        of_angles = [
            np.tensordot(of_factor, x[self.spreads, None] * (self._root(angles + step) - self._root(angles - step)))
            / 2e-6
            for step in 1e-6 * np.eye(len(angles))
        ]
        gradients = [self.design.in_vector(of_centres + of_penalty), (of_factor * self._root(angles)).sum(-1)]
        found = self.log_likelihoods(x) + penalty, np.column_stack([*gradients, *of_angles])
        self._scores = dict([*list(self._scores.items())[-8:], (x.tobytes(), found)])
        return found

    def coarse_scores(self, x: Array) -> tuple[Array, Array]:
        """On a quarter as many nodes, placed for `x` itself."""
        if x.tobytes() not in self._coarse:
            self._coarse[x.tobytes()] = self.placed(x, max(BATCH, self.quadrature.count // 4)).scores(x)
        return self._coarse[x.tobytes()]

    def hessians(self, x: Array) -> Array:
        """The first choice is the same at every node, unless it tells people's types, so it takes no integral."""
        count = 2 ** int(np.log2(max(64, _FOR_CURVATURE / self.pooled.forecaster.choices.legal.size)))
        coarse, own = self.placed(x, count) if count < self.quadrature.count else self, slice(self.spreads.start)
        apart = np.array([each.of_first_choice for each in self.design.parameter_map.free])[self.design.place_of]
        apart &= not (self.design.parameter_map.role_models.is_mixture or self.early)
        found, steps = np.zeros((len(self.design.treatment), len(x), len(x))), self.steps(x)
        integrated, alike = np.append(~apart, np.ones(len(x) - len(apart), bool)), Regression(self.pooled, self.design)
        found[..., integrated] = coarse.differences(lambda near: coarse.scores(near)[1], x, steps * integrated)
        if apart.any():
            found[:, own, ~integrated] = alike.differences(lambda near: alike.scores(near)[1], x[own], 1e-4 * apart)
        return found

    @cached_property
    def spread_names(self) -> list[str]:
        return [f"sd({each.model_scale.name(each.name)})" for each in self.varying]

    @cached_property
    def correlation_names(self) -> list[str]:
        return [f"corr({self.varying[j].name}, {self.varying[k].name})" for j, k in self.pairs]

    def reported(self, x: Array) -> dict[Label, float]:
        correlation = self._correlation(x[self.spreads.stop :])
        values = [each.model_spread(spread) for each, spread in zip(self.varying, x[self.spreads], strict=True)]
        values += [correlation[pair] for pair in self.pairs]
        named = zip([*self.spread_names, *self.correlation_names], values, strict=True)
        return self.design.reported(x[: self.spreads.start]) | {(name, None): value for name, value in named}

    def player_types(self, x: Array, treatment: int) -> tuple[PlayerType, ...]:
        correlation = self._correlation(x[self.spreads.stop :])
        return (self.design.player_type(x[: self.spreads.start], treatment, x[self.spreads], correlation),)

    def _correlation(self, angles: Array) -> Array:
        return self._root(angles) @ self._root(angles).T

    def _root(self, angles: Array) -> Array:
        """Cholesky's factor of the matrix whose partial correlations, each given the coefficients before the pair, are
        tanh(angles)."""
        factor = np.eye(len(self.varying))
        for (j, k), partial in zip(self.pairs, np.tanh(angles), strict=True):
            factor[k, j], factor[k, k] = partial * factor[k, k], np.sqrt(1 - partial**2) * factor[k, k]
        return factor

    def _penalty(self, centres: Array) -> tuple[Array, Array]:
        """Each subject's part of the penalties on the first round and on a mixture's weights, and its gradient."""
        values, shares = self.design.values(centres), self.pooled.forecaster.penalty_shares
        penalty, gradient = self.design.parameter_map.penalty(values.T, cast(Array, shares))
        return penalty, self.design.in_coordinates(values, gradient.T)

    @cached_property
    def _likelihoods(self) -> list[SubjectLikelihoods]:
        forecasters = (replace(each.forecaster, penalty_shares=None) for each in (self.pooled, self.early) if each)
        return [SubjectLikelihoods(self.design, each, self.pooled.workers) for each in forecasters]

    def _with_nodes(self, x: Array, count: int, guides: list[Quadratics]) -> "RandomCoefficients":
        nodes = tuple(Nodes.of(each, self.people(x).normal, count, self.pooled.forecaster.seed) for each in guides)
        return RandomCoefficients(self.pooled, self.design, replace(self.quadrature, nodes=nodes), self.early)


def _widest(parameter: Free) -> float:
    """The largest spread allowed. An amount of payoff has one too, since it is measured in the payoffs' spread."""
    return WIDEST[parameter.scale.sides or 2 * (parameter.factor != 1)]
