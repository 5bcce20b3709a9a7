"""Forecasts of a panel's choices, and each subject's criterion, at any values of the free parameters."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, cast

import jax
import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from playfit.arrays import Array
from playfit.engine import replaying
from playfit.engine.faults import check_play
from playfit.engine.replay import SMALLEST, Replay
from playfit.engine.replaying import Nodes, Program, RoleData, Rows
from playfit.errors import NotApplicable
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.first_round import FirstRound
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.estimation.likelihood.forecasting.role_data import check_types, role_replay
from playfit.estimation.likelihood.forecasting.tallies import Tallies
from playfit.estimation.likelihood.forecasting.traits import (
    CHUNK,
    MOST_DRAWS,
    PILOT,
    Draws,
    TraitIntegral,
    chunks,
    draws_needed,
    error_of,
    variances,
)
from playfit.games import Rules
from playfit.models.first_round import with_first_choice
from playfit.models.user_files import blaming_files
from playfit.runtime.xla import on_cpu
from playfit.statistics.criteria import inaccuracies, of_chosen, squared_errors

Criterion = Literal["likelihood", "msd", "poi"]


class Forecasts(NamedTuple):
    probabilities: Array
    """The forecast of each choice, as [row of the panel, action]."""
    logs: Array
    """The log-probability of each row's choice. It is minus infinity only where the model rules that action out."""
    effective_draws: Array | float
    """How many draws of traits each subject's weights are worth, once all their choices are seen."""
    types: Array
    """Each type's probability given all of a subject's choices, as [type, subject]."""
    variances: Array | float = 0.0
    """The variance of the error that draws and samples leave in each subject's log-likelihood."""


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Replays a panel under a model, to forecast its choices or to compute each subject's criterion.

    `values` are in the search's units, as [free parameter, subject]. Criteria are signed so that higher is better.
    """

    choices: Choices
    parameter_map: ParameterMap
    program: Program
    data: list[RoleData]
    """The data of each role, in several parts if its sequences differ much in length. Matches `program.roles`."""
    rows: Rows
    order: Array
    """The panel's row at each place of `rows`."""
    subjects: int
    has_traits: bool
    has_noise: bool
    reading_first_round: Mapping[int, tuple[bool, ...]]
    """By role, whether each type of its model makes use of the first round's probabilities."""
    seed: int
    draws: int | None
    """Of each subject's traits. With None, as many as the error calls for."""
    integral: TraitIntegral
    adapts: bool = True
    """Whether each forecast first places the draws anew. In a search they stay, so that the criterion is smooth."""
    penalty_shares: Array | None = None
    """Each subject's share of their treatment's penalty on the first round. With None, the criterion has no penalty."""
    tallies: Tallies | None = None
    """Where these are known, they give the criterion."""

    @classmethod
    def of(
        cls,
        choices: Choices,
        parameter_map: ParameterMap,
        subject: Array,
        draws: Draws,
        seed: int,
        criterion: Criterion = "likelihood",
    ) -> "Forecaster":
        """`subject` numbers each row's subject from 0. Raises `NotApplicable` where the data cannot serve a model."""
        order = np.argsort(subject, kind="stable")
        position, ordered = np.argsort(order), subject[order]
        marks = (each[order] for each in (choices.column("action_index"), choices.real, choices.scored))
        rows = Rows._make([*marks, ordered, np.searchsorted(ordered, ordered)])
        typical = [each.scale.natural(0.0) for each in parameter_map.free]
        values = np.tile(np.array(typical)[:, None], subject.max() + 1)
        data, properties, roles, reading = [], [], [], {}
        with blaming_files(parameter_map.role_models.models), on_cpu():
            for role, positions in parameter_map.positions_by_role.items():
                model = parameter_map.models(typical)[role]
                model.check_complete()
                for part, at in (each for each in choices.by_shape(model) if role in each[0].roles):
                    replay, reads, reading[role], own = role_replay(
                        part, role, model, positions, values, subject[at], position[at]
                    )
                    properties.append(reads)
                    roles += [(replace(replay, samples=int(reads.noise)), positions)] * len(own)
                    data += own
            check_types(parameter_map, roles, data)
            data = jax.device_put(data)
        traits = max(each.traits for each in properties)
        roles = [(replace(replay, traits=traits), positions) for replay, positions in roles]
        forecaster = cls(
            choices,
            parameter_map,
            Program(tuple(roles), criterion, 1, choices.legal.shape[1]),
            data,
            rows,
            order,
            int(subject.max()) + 1,
            any(each.traits or each.own_generator for each in properties),
            any(each.noise for each in properties),
            reading,
            seed,
            1,
            TraitIntegral.even(int(subject.max()) + 1, traits),
        )
        return forecaster._taking(draws)

    @property
    def simulated(self) -> bool:
        """Whether forecasts carry Monte Carlo error."""
        return self.has_traits or self.has_noise

    @cached_property
    def prepares(self) -> bool:
        """Whether a free parameter enters what a model works out before play."""
        games = [part.panel.game for part, _ in self.choices.by_shape()]
        read = [{name for game in games for name in each.model.prepares_in(game)} for each in self.data]
        return any(
            name in own for own, (_, at) in zip(read, self.program.roles, strict=True) for name, _ in at.parameters
        )

    @property
    def direct(self) -> bool:
        """Whether the criterion is summed inside the replay, with no table of forecasts."""
        return not (self.simulated or self.prepares or self.program.criterion == "poi")

    @property
    def exact(self) -> bool:
        """Whether the criterion has exact gradients."""
        return self.direct and all(each.model.smooth for each in self.data)

    @cached_property
    def sums_at_draws(self) -> bool:
        """Whether there are traits, and each draw's log-likelihood can be summed inside the replay."""
        unscored = pd.Series(self.rows.real & ~self.rows.scored).groupby(self.rows.subject).cummax().to_numpy()
        is_plain = self.integral.adapts and not (self.has_noise or self.prepares or (unscored & self.rows.scored).any())
        return is_plain and self.program.criterion == "likelihood"

    @property
    def has_jumps(self) -> bool:
        """Whether the criterion has small jumps: from draws, or from choices of the best in listed samples."""
        return self.simulated or any(replay.kinds_of_round for replay, _ in self.program.roles)

    @property
    def has_gradients(self) -> bool:
        """Whether it has exact gradients, at least while any draws of traits stay where they are."""
        return (self.direct or self.sums_at_draws) and all(each.model.smooth for each in self.data)

    def for_one_fit(self) -> "Forecaster":
        """A copy that spends less on compiling what one fit hardly uses."""
        size = self.choices.legal.size * max(len(each.type_shares) for each in self.parameter_map.role_models.models)
        is_small, reports_seldom = self.exact and size < 4_000, self.direct and size < 500_000
        return replace(self, program=replace(self.program, is_small=is_small, reports_seldom=reports_seldom))

    def with_tallies(self) -> "Forecaster":
        """A copy that has `tallies`, if the model allows."""

        def by_type(values: Array) -> Array:
            everyone = np.tile(values[:, None], self.subjects)
            return cast(Array, next(self._by_chunk(replaying.forecasts, self.data, everyone, self._nodes))[2][:, 0])

        is_plain = self.exact and self.program.criterion == "likelihood" and (self.rows.real == self.rows.scored).all()
        return replace(self, tallies=Tallies.of(self.parameter_map, by_type)) if is_plain else self

    def with_first_rounds(self, first_rounds: Mapping[int, FirstRound]) -> "Forecaster":
        """A copy that also estimates these roles' first-round probabilities."""
        parameter_map = self.parameter_map.with_first_rounds(first_rounds)
        roles = tuple((replay, parameter_map.positions_by_role[replay.role]) for replay, _ in self.program.roles)
        with on_cpu():
            data = [
                each._replace(
                    model=with_first_choice(each.model, start.types),
                    features=jax.device_put(start.features(replay.rules, self._sequences(replay, each))),
                )
                if (start := first_rounds.get(replay.role))
                else each
                for each, (replay, _) in self._roles()
            ]
        program = replace(self.program, roles=roles)
        return replace(self, parameter_map=parameter_map, program=program, data=data)

    def _sequences(self, replay: Replay, data: RoleData) -> Array:
        """Which of its role's learning sequences each column of replay data is."""
        row, _, _, column = map(np.asarray, data.places)
        places = self.choices.places[replay.role]
        return cast(
            Array,
            places.sequence[np.searchsorted(places.row, self.order[row[np.unique(column, return_index=True)[1]]])],
        )

    def with_exact_logs(self) -> "Forecaster":
        """A copy whose criterion is exact even where a logit's probability is too small for a float."""
        roles = tuple((replace(replay, exact_logs=True), positions) for replay, positions in self.program.roles)
        return replace(self, program=replace(self.program, roles=roles))

    def underflows(self, values: Array) -> bool:
        """Whether the criterion at these values needs `with_exact_logs`."""
        if not self.direct or self.program.criterion != "likelihood" or self.program.roles[0][0].exact_logs:
            return False
        logs = self._forecasts(values).logs[self.rows.scored]
        return bool((np.isfinite(logs) & (logs < np.log(SMALLEST))).any())

    def for_scores(self, draws: Draws, seed: int) -> "Forecaster":
        """A copy for reporting scores: it takes these draws, and has no penalty."""
        return replace(self._taking(draws), seed=seed, adapts=True, penalty_shares=None)

    def _taking(self, draws: Draws) -> "Forecaster":
        samples, count = draws.samples(self.has_traits), draws.traits if self.has_traits else 1
        roles = tuple((replace(r, samples=samples * bool(r.samples)), positions) for r, positions in self.program.roles)
        return replace(self, program=replace(self.program, roles=roles, draws=min(count or CHUNK, CHUNK)), draws=count)

    def adapted(self, values: Array) -> "Forecaster":
        """A copy whose draws of traits are placed for these values, and stay there."""
        return replace(self, integral=self._adapted(self.data, values, self.sums_at_draws)[0], adapts=False)

    def _adapted(self, data: list[RoleData], values: Array, directly: bool) -> tuple[TraitIntegral, int]:
        """Where to place the draws for these values, and how many. They are weighed `directly`, or by forecasts."""
        integral, draws = self.integral, self.draws or PILOT
        if not integral.adapts or draws < CHUNK:
            return integral, self.draws or (PILOT if self.has_noise else 4 * PILOT)
        for count in (CHUNK, CHUNK, max(CHUNK, self.draws // 4) if self.draws else PILOT):
            nodes = integral.nodes(count, self.seed)
            if directly:
                log_weights = self._log_weights(values, nodes)
            else:
                parts = self._by_chunk(replaying.forecasts, data, values, nodes)
                log_weights = logsumexp(np.concatenate([part[2] for part in parts], axis=1), axis=0)
            integral = integral.moved(nodes, log_weights)
        return integral, self.draws or draws_needed(log_weights, 2 * PILOT if self.has_noise else MOST_DRAWS)

    def log_likelihoods(self, values: Array) -> tuple[Array, float]:
        """Each subject's, and the error that draws leave in their sum. It makes forecasts only where it must."""
        if not self.sums_at_draws:
            return self.summed(self.forecasts(values))
        weights = self._log_weights(values, TraitIntegral.nodes(*self._adapted(self.data, values, True), self.seed))
        check_play(
            self.parameter_map.role_models.models,
            self.parameter_map.game,
            invalid=bool(np.isnan(weights).any()),
            undefined=False,
        )
        return logsumexp(weights, axis=0), error_of(variances(softmax(weights, axis=0)))

    def summed(self, forecasts: Forecasts) -> tuple[Array, float]:
        """The `log_likelihoods` of these forecasts."""
        logs = np.where(self.choices.scored, forecasts.logs, 0.0)[self.order]
        return np.bincount(self.rows.subject, logs), error_of(forecasts.variances)

    @cached_property
    def _nodes(self) -> Nodes:
        return self.integral.nodes(self.draws or PILOT, self.seed)

    def forecasts(self, values: Array) -> Forecasts:
        found, logs, *_ = by_subject = self._forecasts(values)
        position = np.argsort(self.order)
        found = found[position]
        invalid = ~(abs((found * self.choices.legal).sum(1) - 1) < 1e-3) | (found < -1e-6).any(1)
        check_play(
            self.parameter_map.role_models.models, self.parameter_map.game, invalid=bool(invalid.any()), undefined=False
        )
        return by_subject._replace(probabilities=found.clip(0, 1, out=found), logs=logs[position])

    def criteria(self, values: Array) -> Array:
        """Each subject's criterion at each set of values, as [set, subject]; minus infinity where it is undefined."""
        if self.tallies:
            found = self.tallies.gradients(values)[0]
        elif self.direct:
            found = self._call(replaying.criteria, self.data, self.parameter_map.for_models(values, 1))
        elif self.sums_at_draws:
            found = np.array([logsumexp(self._log_weights(each, self._nodes), axis=0) for each in values])
        else:
            found = np.array([self._from_forecasts(each) for each in values])
        return np.where(np.isnan(found), -np.inf, found) + self._penalty(values)[0]

    def gradients(self, values: Array) -> tuple[Array, Array]:
        """`criteria`, and their gradients [set, free parameter, subject]."""
        if self.tallies:
            found, gradients = self.tallies.gradients(values)
        elif self.has_traits:
            found, gradients = map(np.array, zip(*map(self._over_traits, values), strict=True))
        else:
            found, gradients = self._call(replaying.gradients, self.data, self.parameter_map.for_models(values, 1))
        penalty, of_penalty = self._penalty(values)
        factors = self.parameter_map.units[1, :, None]
        return np.where(np.isnan(found), -np.inf, found) + penalty, gradients * factors + of_penalty

    def _over_traits(self, values: Array) -> tuple[Array, Array]:
        """Each subject's log-likelihood and its gradient, which is the posterior mean of those at the draws."""
        found, gradients = self._at_nodes(replaying.gradients, values, self._nodes)
        whole = logsumexp(found + self._nodes.log_weights, axis=0)
        posterior = np.exp(found + self._nodes.log_weights - whole)[:, None]
        return whole, np.where(posterior > 0, posterior * gradients[:, : len(values)], 0.0).sum(0)

    def _log_weights(self, values: Array, nodes: Nodes) -> Array:
        """[draw, subject]: each draw's log weight plus the subject's log-likelihood there."""
        parts = [self._at_nodes(replaying.criteria, values, part) for part in chunks(nodes, self.program.draws)]
        return cast(Array, np.concatenate(parts)[: len(nodes.numbers)] + nodes.log_weights)

    def _at_nodes(self, function: Callable[..., Any], values: Array, nodes: Nodes) -> Any:
        own = np.tile(self.parameter_map.for_models(values), (len(nodes.numbers), 1, 1))
        return self._call(function, self.data, np.concatenate([own, nodes.numbers], axis=1))

    def _penalty(self, values: Array) -> tuple[Array | float, Array | float]:
        """The penalty and its gradient, computed once for sets or subjects that share their common parameters."""
        common = values[:, len(self.parameter_map.varying) :]
        if self.penalty_shares is None or not common.size:
            return 0.0, 0.0
        sets, subjects = (1 if (common == first).all() else None for first in (common[:1], common[..., :1]))
        penalty, gradient = self.parameter_map.penalty(values[:sets, :, :subjects].swapaxes(0, 1), self.penalty_shares)
        return penalty, gradient.swapaxes(0, 1)

    def only(self, subject: int) -> "Forecaster":
        """A copy for one subject. Subjects with similar lengths of play get the same shapes, and so compile once."""
        kept = self.rows.subject == subject
        first, data, roles = kept.argmax(), [], []
        for each, role in zip(jax.tree.map(np.asarray, self.data), self.program.roles, strict=True):
            if not len(own := np.flatnonzero(each.subject == subject)):
                continue
            roles.append(role)
            columns = np.resize(own, np.bincount(each.subject).max())
            replay_data = jax.tree.map(lambda part, at=columns: part[..., at], each.replay_data._replace(facts={}))
            replay_data = replay_data._replace(
                scored=replay_data.scored & (np.arange(len(columns)) < len(own)), facts=each.replay_data.facts
            )
            row, step, sets, sequence = (part[kept[each.places[0]]] for part in each.places)
            places = () if self.direct else (row - first, step, sets, np.searchsorted(own, sequence))
            features = None if each.features is None else each.features[..., columns]
            data.append(RoleData(each.model, replay_data, np.zeros_like(columns), places, features))
        zeros = np.zeros(kept.sum(), int)
        rows = Rows(*(each[kept] for each in self.rows))._replace(subject=zeros, first=zeros)
        with on_cpu():
            data = jax.device_put(data)
        program = replace(self.program, roles=tuple(roles))
        return replace(
            self,
            program=program,
            data=data,
            rows=rows,
            order=self.order[kept],
            subjects=1,
            tallies=None,
            integral=TraitIntegral.even(1, self.program.roles[0][0].traits),
        )

    def likely_traits(self, values: Array) -> Array:
        """The uniform numbers [trait, subject] behind each subject's traits: their means given all their choices."""
        nodes = TraitIntegral.nodes(*self._adapted(self.data, values, False), self.seed)
        if not nodes.numbers.size:
            return np.zeros((0, self.subjects))
        parts = [part[2] for part in self._by_chunk(replaying.forecasts, self.data, values, nodes)]
        weights = softmax(np.concatenate(parts, axis=1), axis=(0, 1)).sum(0)[: len(nodes.numbers), None]
        return cast(Array, (weights * nodes.numbers).sum(0))

    def _roles(self) -> "zip[tuple[RoleData, tuple[Replay, Any]]]":
        return zip(self.data, self.program.roles, strict=True)

    def prepared(self, values: Array) -> Iterator[tuple[list[RoleData], Array]]:
        """The data with what the models work out before play at these values, and the subjects whom they serve."""
        if not self.prepares:
            yield self.data, np.ones(self.subjects, bool)
            return
        distinct, which = np.unique(values, axis=1, return_inverse=True)
        for place, column in enumerate(distinct.T):
            facts: dict[tuple[int, Rules], dict[str, Any]] = {
                (role, part.panel.game.rules): part.facts(role, self.parameter_map.models(column)[role])
                for part, _ in self.choices.by_shape()
                for role in self.parameter_map.positions_by_role
                if role in part.roles
            }
            data = [
                each._replace(replay_data=each.replay_data._replace(facts=facts[r.role, r.rules]))
                for each, (r, _) in self._roles()
            ]
            yield data, which.ravel() == place

    def _forecasts(self, values: Array) -> Forecasts:
        """The forecasts in the order of `rows`, which is by subject, and not in the panel's order."""
        parts = ((self._replayed(data, values), serves) for data, serves in self.prepared(values))
        found = next(parts)[0]
        for own, serves in parts:
            for whole, part in zip(found[:2], own[:2], strict=True):
                whole[serves[self.rows.subject]] = part[serves[self.rows.subject]]
            found.types[:, serves] = own.types[:, serves]
        return found

    def _replayed(self, data: list[RoleData], values: Array) -> Forecasts:
        nodes = TraitIntegral.nodes(*self._adapted(data, values, False), self.seed) if self.adapts else self._nodes
        parts = self._by_chunk(replaying.forecasts, data, values, nodes)
        found, log_total, by_draw = next(parts)
        for more, log_weight, further in parts:
            log_total = np.logaddexp(log_total, log_weight)
            found = found + np.exp(log_weight - log_total)[:, None] * (more - found)
            by_draw = np.concatenate([by_draw, further], axis=1)
        found, weights = self._without_sampling_zeros(found), softmax(by_draw, axis=(0, 1))
        chosen = of_chosen(found, self.rows.action)
        logs = np.log(chosen.clip(SMALLEST, 1))
        if (underflows := self.rows.real & (chosen < SMALLEST)).any():
            weighted, whole = logsumexp(list(self._by_chunk(replaying.chosen_logs, data, values, nodes)), axis=0)
            logs = np.where(underflows, weighted - whole, logs)
        effective = 1 / (weights**2).sum((0, 1))
        return Forecasts(
            np.require(found, requirements="W"),
            logs,
            effective,
            weights.sum(1),
            self._variances(weights.sum(0), chosen),
        )

    def _variances(self, weights: Array, chosen: Array) -> Array | float:
        """As if the draws and the samples were independent, which somewhat overstates them."""
        if self.has_traits:
            return variances(weights)
        if not self.has_noise:
            return 0.0
        odds = np.where(self.rows.scored, 1 / chosen.clip(SMALLEST) - 1, 0.0)
        return np.bincount(self.rows.subject, odds / max(replay.samples for replay, _ in self.program.roles))

    def _by_chunk(
        self, function: Callable[..., Any], data: list[RoleData], values: Array, nodes: Nodes
    ) -> Iterator[Any]:
        words = np.random.SeedSequence(self.seed).generate_state(len(parts := chunks(nodes, self.program.draws)))
        for word, part in zip(words, parts, strict=True):
            with on_cpu():
                key = jax.random.wrap_key_data(jax.device_put(np.array([word])), impl="philox2x32")
            yield self._call(function, data, self.rows, self.parameter_map.for_models(values), key, part)

    def _without_sampling_zeros(self, found: Array) -> Array:
        """An action that no sample took counts as taken by half of one, since samples cannot show it impossible."""
        if not self.has_noise:
            return found
        least = 0.5 / ((self.draws or PILOT) * max(replay.samples for replay, _ in self.program.roles))
        added = least * ((found == 0) & self.choices.legal[self.order])
        return cast(Array, found * (1 - added.sum(1, keepdims=True)) + added)

    def _from_forecasts(self, values: Array) -> Array:
        try:
            (forecasts, logs, *_), action = self._forecasts(values), self.rows.action
        except NotApplicable:  # at these values alone, such as a precision at which no equilibrium can be computed
            return np.full(self.subjects, np.nan)
        if self.program.criterion == "likelihood":
            each = np.where(np.isneginf(logs), np.log(SMALLEST), logs)
        else:
            each = -(squared_errors if self.program.criterion == "msd" else inaccuracies)(forecasts, action)
        return np.bincount(self.rows.subject, np.where(self.rows.scored, each, 0.0), self.subjects)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with blaming_files(self.parameter_map.role_models.models), on_cpu():
            return jax.tree.map(np.asarray, function(self.program, *arguments))
