"""People whose parameters differ: they are normal across people on their unbounded scales, about a design's means."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from playfit.arrays import Array
from playfit.estimation.likelihood.population.design import Design
from playfit.estimation.likelihood.population.integration import Quadratics
from playfit.estimation.likelihood.population.node_table import NodeTable, People
from playfit.estimation.likelihood.search.objective import Label, Objective
from playfit.estimation.likelihood.search.pooled import Pooled
from playfit.estimation.likelihood.search.regression import BATCH, SubjectLikelihoods
from playfit.estimation.parameter_map import Free
from playfit.models.population import PlayerType
from playfit.models.scales import Scale

WIDEST = (np.inf, 3.0, 6.0)
"""The widest spread of a parameter with no bound, one or two. By then most people's values are at one extreme or the
other, so that wider spreads describe much the same people, and cannot be integrated well."""
_CORRELATION = Free("correlation", Scale(-2.3, 2.3), spread_unit=1.0)
"""Fisher's z of a partial correlation, which is therefore at most 0.98."""
SAMPLE = 32
"""The nodes of each subject at which gradients are taken."""


@dataclass(frozen=True, eq=False)
class Quadrature:
    """The tables on which the integrals are taken, and the vector `anchor` for whose population they were laid."""

    resolution: Array
    """For each random coefficient, the difference between two people that their choices would just show."""
    anchor: Array
    tables: tuple[NodeTable, ...] = ()
    """That of all the choices and, if only later ones are scored, that of the early ones."""

    @property
    def count(self) -> int:
        """The nodes of each subject."""
        return int(self.tables[0].standard.shape[1])


class RandomCoefficients(Objective):
    """The integrated likelihood near an anchor. `x` is the design's vector, the spreads, and then any correlations.

    Given the `early` choices alone, the likelihood is that of the rest, conditional on those.
    """

    one_sided = True
    unbounded = True
    may_jump = False

    def __init__(self, pooled: Pooled, design: Design, quadrature: Quadrature, early: Pooled | None = None) -> None:
        self.pooled, self.design, self.quadrature, self.early = pooled, design, quadrature, early
        self.surface, self.varying = pooled.surface, [design.parameter_map.free[place] for place in design.random]
        spreads = (
            Free(each.name, Scale(0.0, _widest(each)), spread_unit=min(1.0, least))
            for each, least in zip(self.varying, quadrature.resolution, strict=True)
        )
        self.pairs = list(combinations(range(len(self.varying)), 2)) * design.correlated
        self.free = (*design.free, *spreads, *[_CORRELATION] * len(self.pairs))
        self.spreads = slice(len(design.free), len(design.free) + len(self.varying))
        """Where the spreads are in `x`."""
        self._scores: dict[bytes, tuple[Array, Array]] = {}
        self._rough: dict[bytes, tuple[Array, Array]] = {}

    @property
    def error(self) -> float:
        """The integration error of the log-likelihood."""
        return float(np.linalg.norm([table.error for table in self.quadrature.tables]))

    @property
    def tolerance(self) -> float:
        return 1 + 2 * self.error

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

    def laid_at(self, x: Array, count: int, sample: int = 0, curved: bool = True) -> "RandomCoefficients":
        """A copy with new tables of `count` nodes for the population `x`, and a `sample` of them for the gradients.

        The present tables guide the new ones, so `x` must be within their `reach`.
        """
        narrow = np.where(np.isfinite(self.bounds[1][self.spreads]), 0.2, self.quadrature.resolution / 3)
        quadratics = [table.refitted(self.people(x), narrow) for table in self.quadrature.tables]
        return self._laid(x, quadratics or [Quadratics.flat(self.people(x).normal.means)], count, sample, curved)

    def laid_far_off(self, x: Array, count: int, sample: int = 0, curved: bool = True) -> "RandomCoefficients":
        """The same for any population, by the approximations that the present tables were laid by."""
        return self._laid(x, [table.quadratics for table in self.quadrature.tables], count, sample, curved)

    def given(self, early: Pooled) -> "RandomCoefficients":
        """A copy whose likelihood is conditional on the `early` choices. It must be laid anew before a search."""
        likelihoods = SubjectLikelihoods(self.design, early.forecaster, self.pooled.workers)
        table = NodeTable.adapted(likelihoods, self.people(self.quadrature.anchor), self.quadrature.count)
        quadrature = replace(self.quadrature, tables=(*self.quadrature.tables, table))
        return RandomCoefficients(self.pooled, self.design, quadrature, early)

    def expanded_at(self, x: Array, curved: bool = False) -> "RandomCoefficients":
        """A copy on the same nodes, with no error of expansion at `x`; nor, if `curved`, in its curvature."""
        tables = (table.expanded_at(own, self.people(x), curved) for own, table in self._with_tables())
        return RandomCoefficients(self.pooled, self.design, replace(self.quadrature, tables=tuple(tables)), self.early)

    def log_likelihoods(self, x: Array) -> Array:
        """`values` without the penalty."""
        return self.values(x) - self._penalty(self.people(x).centres)[0]

    def values(self, x: Array) -> Array:
        return self.scores(x)[0]

    def scores(self, x: Array) -> tuple[Array, Array]:
        if found := self._scores.get(x.tobytes()):
            return found
        people, angles = self.people(x), x[self.spreads.stop :]
        whole, *early = (table.integral(people) for table in self.quadrature.tables)
        values, centres, spreads, correlation = (own - sum(each[k] for each in early) for k, own in enumerate(whole))
        penalty, of_penalty = self._penalty(people.centres)
        of_angles = [
            np.tensordot(correlation, (self._correlation(angles + step) - self._correlation(angles - step)) / 2e-6)
            for step in 1e-6 * np.eye(len(angles))
        ]
        found = values + penalty, np.column_stack([self.design.in_vector(centres + of_penalty), spreads, *of_angles])
        self._scores = dict([*list(self._scores.items())[-8:], (x.tobytes(), found)])
        return found

    def rough_scores(self, x: Array) -> tuple[Array, Array]:
        """On a quarter as many nodes, laid for `x` itself, so that it may be far from the anchor."""
        if x.tobytes() not in self._rough:
            rough = self.laid_far_off(x, max(BATCH, self.quadrature.count // 4), SAMPLE, curved=False)
            self._rough[x.tobytes()] = rough.scores(x)
        return self._rough[x.tobytes()]

    def reach(self, trust: float = 1.0) -> tuple[Array, Array]:
        """The bounds, narrowed to the populations for which the tables serve. `trust` scales that of the expansion."""
        (low, high), anchor, design = self.bounds, self.quadrature.anchor, self.design
        tables, spreads, units = self.quadrature.tables, anchor[self.spreads], self.units(anchor)
        leeway = np.array([table.leeway() for table in tables])
        for own, table in zip(leeway, tables, strict=True):
            own[list(design.random)] = np.where(table.moves, trust * own[list(design.random)].clip(max=2), spreads)
        leeway = leeway.min(0)
        far = leeway[design.place_of] / np.where(design.is_slope, 2, 1)
        far = np.where(
            np.isin(design.place_of, design.random), far, trust * far.clip(max=(2 * units[: len(far)]).clip(0.1))
        )
        stays = ~np.all([table.moves for table in tables], axis=0)
        widening = np.where(stays, spreads / 2, leeway[list(design.random)] / 2)
        narrowing = np.where(stays, 0.4 * spreads, trust * spreads)
        angles = np.full(len(self.pairs), 0.4 * bool(tables[0].sample))
        down, up = (np.concatenate([far, each, angles]) for each in (narrowing, widening))
        return np.maximum(low, anchor - down), np.minimum(high, anchor + up)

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
        """The matrix whose partial correlations, each given the coefficients before the pair, are tanh(angles)."""
        factor = np.eye(len(self.varying))
        for (j, k), partial in zip(self.pairs, np.tanh(angles), strict=True):
            factor[k, j], factor[k, k] = partial * factor[k, k], np.sqrt(1 - partial**2) * factor[k, k]
        return factor @ factor.T

    def _penalty(self, centres: Array) -> tuple[Array, Array]:
        """Each subject's part of the penalties on the first round and on a mixture's weights, and its gradient."""
        values, parameter_map = self.design.values(centres), self.design.parameter_map
        both = zip(parameter_map.penalty(values.T), parameter_map.weights_penalty(values.T), strict=True)
        penalty, gradient = (first * self.pooled.forecaster.penalty_shares + weights for first, weights in both)
        return penalty, self.design.in_coordinates(values, gradient.T)

    @cached_property
    def _likelihoods(self) -> list[SubjectLikelihoods]:
        forecasters = (replace(each.forecaster, penalty_shares=None) for each in (self.pooled, self.early) if each)
        return [SubjectLikelihoods(self.design, each, self.pooled.workers) for each in forecasters]

    def _with_tables(self) -> "zip[tuple[SubjectLikelihoods, NodeTable]]":
        return zip(self._likelihoods, self.quadrature.tables, strict=True)

    def _laid(self, x: Array, guides: list[Quadratics], count: int, sample: int, curved: bool) -> "RandomCoefficients":
        tables = []
        for likelihoods, quadratics in zip(self._likelihoods, guides, strict=True):
            table = NodeTable.laid(likelihoods, self.people(x), quadratics, count)
            tables.append(table.sampled(likelihoods, sample, curved) if sample else table)
        quadrature = Quadrature(self.quadrature.resolution, x, tuple(tables))
        return RandomCoefficients(self.pooled, self.design, quadrature, self.early)


def _widest(parameter: Free) -> float:
    """The largest spread allowed. An amount of payoff has one too, since it is measured in the payoffs' spread."""
    return WIDEST[parameter.scale.sides or 2 * (parameter.factor != 1)]
