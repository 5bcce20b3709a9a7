"""A cast's forecasts of a panel's choices, and each member's criterion, at any values of the free parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.engine import replaying
from playfit.engine.faults import check_play
from playfit.engine.replay import SMALLEST, Replay
from playfit.engine.replaying import Program, RoleData, Rows
from playfit.errors import InputError, NotApplicable
from playfit.estimation.likelihood.choices import Choices
from playfit.estimation.likelihood.first_round import FirstRound
from playfit.estimation.parameter_map import Space
from playfit.models import Model
from playfit.models.user_files import blaming_files
from playfit.statistics.criteria import inaccuracies, of_chosen, squared_errors

Criterion = Literal["likelihood", "msd", "poi"]


class Draws(NamedTuple):
    """Of each person's lasting traits, and of the noise within each round, for models that have them."""

    traits: int = 200
    noise: int = 32

    @classmethod
    def of(cls, traits: int | None, noise: int | None) -> "Draws":
        draws = cls(**{name: count for name, count in (("traits", traits), ("noise", noise)) if count is not None})
        if not all(1 <= count <= 100_000 for count in draws):
            raise InputError(f"--draws is {draws.traits} and --samples {draws.noise}. Give each from 1 to 100,000.")
        return draws

    def samples(self, has_traits: bool) -> int:
        """Draws of traits multiply a model's samples, so one without traits takes more."""
        return self.noise * (1 if has_traits else 16)


class Forecasts(NamedTuple):
    probabilities: Array
    """[row of the panel, action]"""
    logs: Array
    """Of each row's chosen action's probability. It is minus infinity only where the model rules that action out."""
    effective_draws: Array
    """How many draws of traits each member's weights are worth, once all their choices are seen."""


@dataclass(frozen=True, eq=False)
class Forecaster:
    """`values` are always a search's, as [free parameter, member]. Criteria are signed so that higher is better."""

    choices: Choices
    space: Space
    program: Program
    data: list[RoleData]
    """A role has several where its spells are of very unequal lengths. `program.roles` has an entry for each."""
    rows: Rows
    order: Array
    """The panel's row at each place of `rows`."""
    members: int
    has_traits: bool
    has_noise: bool
    reading_first_round: tuple[int, ...]
    """The roles whose models make use of the first round's probabilities."""
    seed: int
    penalty_shares: Array | None = None
    """Each member's share of their treatment's penalty on the first round, which a search's criterion includes."""

    @classmethod
    def of(
        cls, choices: Choices, space: Space, member: Array, draws: Draws, seed: int, criterion: Criterion = "likelihood"
    ) -> "Forecaster":
        """`member` numbers each row's member from 0. Raises `NotApplicable` where the data cannot serve a model."""
        game, order = choices.panel.game, np.argsort(member, kind="stable")
        position, ordered = np.argsort(order), member[order]
        marks = (each[order] for each in (choices.column("action_index"), choices.real, choices.scored))
        rows = Rows._make([*marks, ordered, np.searchsorted(ordered, ordered)])
        typical = [each.scale.natural(0.0) for each in space.free]
        values = np.tile(np.array(typical)[:, None], member.max() + 1)
        data, habits, roles = [], [], []
        with blaming_files(space.cast.models), jax.enable_x64(True):
            for role, wiring in space.wirings.items():
                model = space.models(typical)[role]
                model.check_complete()
                own = _role_data(choices, role, model, member, position)
                replay = Replay(game.rules, role, model.feedback_in(game.rules, game.protocol))
                habits.append(replaying.habits(replay, wiring, own[0], values))
                if habits[-1].payoff and any(np.isnan(each.track.payoff).any() for each in own):
                    own = _role_data(choices, role, model, member, position, reads_payoff=True)
                if habits[-1].own_generator and np.bincount(np.concatenate([each.member for each in own])).max() > 1:
                    raise NotApplicable(
                        f"model {model.name} must keep a person's traits when their learning restarts, as it does here."
                        " Draw them with `setting.uniform` alone."
                    )
                replay = replace(replay, samples=draws.samples(habits[-1].traits) * habits[-1].noise)
                roles += [(replay, wiring)] * len(own)
                data += own
            data = jax.tree.map(jnp.asarray, data)
        traits, noise = any(each.traits for each in habits), any(each.noise for each in habits)
        program = Program(tuple(roles), criterion, draws.traits if traits else 1, choices.legal.shape[1])
        return cls(
            choices,
            space,
            program,
            data,
            rows,
            order,
            int(member.max()) + 1,
            traits,
            noise,
            tuple(role for role, each in zip(space.wirings, habits, strict=True) if each.first_round),
            seed,
        )

    @property
    def simulated(self) -> bool:
        """Whether forecasts carry Monte Carlo error."""
        return self.has_traits or self.has_noise

    @property
    def prepares(self) -> bool:
        """Whether a free parameter enters what a model works out before play."""
        return any(name in each.model.prepares_with for each, (_, w) in self._roles() for name, _ in w.parameters)

    @property
    def direct(self) -> bool:
        """Whether the criterion is summed inside the replay, with no table of forecasts."""
        return not (self.simulated or self.prepares or self.program.criterion == "poi")

    @property
    def exact(self) -> bool:
        """Whether the criterion has exact gradients."""
        return self.direct and all(each.model.smooth for each in self.data)

    def with_first_rounds(self, first_rounds: Mapping[int, FirstRound], penalty_shares: Array | None) -> "Forecaster":
        """With these roles' first rounds estimated too."""
        space = self.space.with_first_rounds(first_rounds)
        roles = tuple((replay, space.wirings[replay.role]) for replay, _ in self.program.roles)
        with jax.enable_x64(True):
            data = [
                each._replace(features=jnp.asarray(first_rounds[replay.role].features[..., self._spells(replay, each)]))
                if replay.role in first_rounds
                else each
                for each, (replay, _) in self._roles()
            ]
        program = replace(self.program, roles=roles)
        return replace(self, space=space, program=program, data=data, penalty_shares=penalty_shares)

    def _spells(self, replay: Replay, data: RoleData) -> Array:
        """Which of its role's spells each column of a track is."""
        row, _, _, column = map(np.asarray, data.places)
        places = self.choices.places[replay.role]
        return places.spell[np.searchsorted(places.row, self.order[row[np.unique(column, return_index=True)[1]]])]

    def with_exact_logs(self) -> "Forecaster":
        """With a criterion that is exact even where a logit's probability is too small for a float."""
        roles = tuple((replace(replay, exact_logs=True), wiring) for replay, wiring in self.program.roles)
        return replace(self, program=replace(self.program, roles=roles))

    def underflows(self, values: Array) -> bool:
        """Whether the criterion at these values needs `with_exact_logs`."""
        if not self.direct or self.program.criterion != "likelihood" or self.program.roles[0][0].exact_logs:
            return False
        if self.criteria(values[None]).min() > np.log(SMALLEST):
            return False
        logs = self._forecasts(values).logs[self.rows.scored]
        return bool((np.isfinite(logs) & (logs < np.log(SMALLEST))).any())

    def for_scores(self, draws: Draws, seed: int) -> "Forecaster":
        """With these draws and no penalty, as reported figures take."""
        roles = tuple(
            (replace(r, samples=draws.samples(self.has_traits) if r.samples else 0), wiring)
            for r, wiring in self.program.roles
        )
        program = replace(self.program, roles=roles, draws=draws.traits if self.has_traits else 1)
        return replace(self, program=program, seed=seed, penalty_shares=None)

    def forecasts(self, values: Array) -> Forecasts:
        found, logs, effective = self._forecasts(values)
        position = np.argsort(self.order)
        found = found[position]
        invalid = ~(abs((found * self.choices.legal).sum(1) - 1) < 1e-3) | (found < -1e-6).any(1)
        check_play(self.space.cast.models, self.space.game, invalid=bool(invalid.any()), undefined=False)
        return Forecasts(found.clip(0, 1, out=found), logs[position], effective)

    def criteria(self, values: Array) -> Array:
        """[set, member] for several sets of values. Where the model breaks down, it is minus infinity."""
        if self.direct:
            found = self._call(replaying.criteria, self.data, self.space.for_models(values, 1))
        else:
            found = np.array([self._from_forecasts(each) for each in values])
        return np.where(np.isnan(found), -np.inf, found) + self._penalty(values)[0]

    def gradients(self, values: Array) -> tuple[Array, Array]:
        """`criteria`, and their gradients [set, free parameter, member]."""
        found, gradients = self._call(replaying.gradients, self.data, self.space.for_models(values, 1))
        penalty, slopes = self._penalty(values)
        factors = np.array([each.factor for each in self.space.free])[:, None]
        return np.where(np.isnan(found), -np.inf, found) + penalty, gradients * factors + slopes

    def _penalty(self, values: Array) -> tuple[Array, Array]:
        """The first round is the same in all the sets of a batch more often than not, so it is then taken once."""
        if self.penalty_shares is None:
            return 0.0, 0.0
        coefficients = values[:, len(self.space.parameters) :]
        distinct = values[:1] if (coefficients == coefficients[0]).all() else values
        penalty, slopes = self.space.penalty(distinct.swapaxes(0, 1))
        return penalty * self.penalty_shares, slopes.swapaxes(0, 1) * self.penalty_shares

    def only(self, member: int) -> "Forecaster":
        """For one member alone. Members of the same tracks get the same shapes, so their criterion compiles once."""
        kept = self.rows.member == member
        first, data, roles = kept.argmax(), [], []
        for each, role in zip(jax.tree.map(np.asarray, self.data), self.program.roles, strict=True):
            if not len(own := np.flatnonzero(each.member == member)):
                continue
            roles.append(role)
            columns = np.resize(own, np.bincount(each.member).max())
            track = jax.tree.map(lambda part, at=columns: part[..., at], each.track._replace(facts={}))
            track = track._replace(scored=track.scored & (np.arange(len(columns)) < len(own)), facts=each.track.facts)
            row, step, sets, spell = (part[kept[each.places[0]]] for part in each.places)
            places = () if self.direct else (row - first, step, sets, np.searchsorted(own, spell))
            features = None if each.features is None else each.features[..., columns]
            data.append(RoleData(each.model, track, np.zeros_like(columns), places, features))
        zeros = np.zeros(kept.sum(), int)
        rows = Rows(*(each[kept] for each in self.rows))._replace(member=zeros, first=zeros)
        with jax.enable_x64(True):
            data = jax.tree.map(jnp.asarray, data)
        program = replace(self.program, roles=tuple(roles))
        return replace(self, program=program, data=data, rows=rows, order=self.order[kept], members=1)

    def _roles(self) -> "zip[tuple[RoleData, tuple[Replay, Any]]]":
        return zip(self.data, self.program.roles, strict=True)

    def _forecasts(self, values: Array) -> Forecasts:
        """In the order of `rows`."""
        if not self.prepares:
            return self._replayed(self.data, values)
        distinct, which = np.unique(values, axis=1, return_inverse=True)
        found, logs = np.zeros(()), np.zeros(())
        for place, column in enumerate(distinct.T):
            facts = {role: self.choices.facts(role, self.space.models(column)[role]) for role in self.space.wirings}
            data = [each._replace(track=each.track._replace(facts=facts[r.role])) for each, (r, _) in self._roles()]
            own, applies = self._replayed(data, values), which.ravel()[self.rows.member] == place
            found, logs = np.where(applies[:, None], own.probabilities, found), np.where(applies, own.logs, logs)
        return Forecasts(found, logs, own.effective_draws)

    def _replayed(self, data: list[RoleData], values: Array) -> Forecasts:
        word = jnp.asarray(np.random.SeedSequence(self.seed).generate_state(1))
        arguments = data, self.rows, self.space.for_models(values), jax.random.wrap_key_data(word, impl="philox2x32")
        found, effective = self._call(replaying.forecasts, *arguments)
        found = self._without_sampling_zeros(found)
        chosen = of_chosen(found, self.rows.action)
        if (underflows := self.rows.real & (chosen < SMALLEST)).any():
            exact = self._call(replaying.chosen_logs, *arguments)
            return Forecasts(found, np.where(underflows, exact, np.log(chosen.clip(SMALLEST, 1))), effective)
        return Forecasts(found, np.log(chosen.clip(SMALLEST, 1)), effective)

    def _without_sampling_zeros(self, found: Array) -> Array:
        """An action that no sample took counts as taken by half of one, since samples cannot show it impossible."""
        if not self.has_noise:
            return found
        least = 0.5 / (self.program.draws * max(replay.samples for replay, _ in self.program.roles))
        added = least * ((found == 0) & self.choices.legal[self.order])
        return found * (1 - added.sum(1, keepdims=True)) + added

    def _from_forecasts(self, values: Array) -> Array:
        try:
            (forecasts, logs, _), action = self._forecasts(values), self.rows.action
        except NotApplicable:  # at these values alone, such as a precision at which no equilibrium can be computed
            return np.full(self.members, np.nan)
        if self.program.criterion == "likelihood":
            each = np.where(np.isneginf(logs), np.log(SMALLEST), logs)
        else:
            each = -(squared_errors if self.program.criterion == "msd" else inaccuracies)(forecasts, action)
        return np.bincount(self.rows.member, np.where(self.rows.scored, each, 0.0), self.members)

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        with blaming_files(self.space.cast.models), jax.enable_x64(True):
            return jax.tree.map(np.asarray, function(self.program, *arguments))


def _role_data(
    choices: Choices, role: int, model: Model, member: Array, position: Array, reads_payoff: bool = False
) -> list[RoleData]:
    data = []
    for track, places in choices.tracks(role, model, reads_payoff):
        of_spell = member[places.row][np.unique(places.spell, return_index=True)[1]]
        data.append(RoleData(model, track, of_spell, (position[places.row], *places[1:])))
    return data
