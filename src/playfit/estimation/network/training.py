"""Adam on batches of learning sequences, stopped by the likelihood of people who are set aside for that."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import numpy as np

from playfit.arrays import SHORT_AXIS, Array
from playfit.engine.replay import Part, Replay, ReplayData
from playfit.errors import NotApplicable, NotConverged
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.estimation.likelihood.forecasting.traits import Draws
from playfit.estimation.network.untrained import possible_inputs, stand_in, untrained
from playfit.models import Rnn
from playfit.models.naming import RoleModels
from playfit.models.network.inputs import Inputs
from playfit.models.positions import Positions
from playfit.runtime.xla import kernel, on_cpu

LEAST_PEOPLE = 2
"""In each role: one to learn from, and one to say when to stop."""
SET_ASIDE = 0.15
"""The share of the fitted people whose choices decide when training stops, and do nothing else."""
BATCH = 32
"""Learning sequences in one step."""
_MOST_ASIDE = 4 * BATCH
_STEPS, _MOST_CHECKS, _PATIENCE = 15, 60, 3
"""The steps between two checks of those people, the most checks, and how many in a row may bring no gain."""
_GAIN = 5e-4
"""A gain in the log-likelihood of a choice that is worth training on for."""
_RATE, _MANY_CHOICES = 0.02, 10_000
"""Adam's rate, for at least so many choices. With fewer it is lower, or the best weights would fall between checks."""
_PLAIN_RATE, _PLAIN_CHECKS = 0.08, 2
"""For so many checks only the records' constant weights move, at this rate. So training starts from a plain rule."""
_AVERAGING = 0.08
"""The rate of the running mean of the weights. It is that mean which is checked and kept, since it is less noisy."""
_MEMORIES, _DECAY = np.array([[0.9], [0.99]]), 0.05
"""Of Adam's running means of the gradient and of its square; and the weights' decay."""


class Trained(NamedTuple):
    networks: tuple[Rnn, ...]
    """One for each role of the game."""
    steps: int
    size: int
    """How many weights were fitted."""


@dataclass(frozen=True, eq=False)
class NetworkProblem:
    """A network to be fitted to choices. `forecaster` has the data as each role's `inputs` need them."""

    choices: Choices
    network: Rnn
    inputs: dict[int, Inputs]
    forecaster: Forecaster

    @classmethod
    def of(cls, choices: Choices, network: Rnn, inputs: dict[int, Inputs] | None = None) -> "NetworkProblem":
        """By default, each role gets the richest inputs that the data can give."""
        inputs = inputs or {role: richest_inputs(choices, network, role) for role in choices.roles}
        networks = {role: untrained(network, each, choices, role, choices.real, 0) for role, each in inputs.items()}
        return cls(choices, network, inputs, _forecaster(choices, networks))

    def train(self, fitted: Array, seed: int) -> Trained:
        """Fresh networks, trained on the scored choices among the `fitted` rows. No other row has any effect."""
        choices, person, networks, steps = self.choices, self.choices.column("person"), [], 0
        for role, named in enumerate(choices.panel.game.roles):
            if role not in self.inputs:
                networks.append(stand_in(self.network, choices, role))
                continue
            own, rng = fitted & (choices.column("role_index") == role), np.random.default_rng([seed, role])
            people = rng.permutation(np.unique(person[own & choices.scored]))
            if len(people) < LEAST_PEOPLE:
                raise NotConverged(
                    f"the network takes at least {LEAST_PEOPLE} people in each role, to learn from some and to stop by"
                    f" the others, and has {len(people)} as {named.name}."
                )
            aside = own & np.isin(person, people[: min(math.ceil(SET_ASIDE * len(people)), _MOST_ASIDE)])
            start = untrained(self.network, self.inputs[role], choices, role, own & ~aside, seed)
            network, taken = _descend(
                start, self._parts(role, fitted), self._sizes(own & ~aside), self._sizes(aside), rng
            )
            networks.append(network)
            steps += taken
        return Trained(tuple(networks), steps, sum(networks[role].size for role in self.inputs))

    def logs(self, networks: tuple[Rnn, ...]) -> Array:
        """The log-probability that these networks give to each row's choice."""
        forecaster = self.forecaster
        data = [
            each._replace(model=networks[replay.role])
            for each, (replay, _) in zip(forecaster.data, forecaster.program.roles, strict=True)
        ]
        return replace(forecaster, data=data).forecasts(np.zeros((0, forecaster.subjects))).logs

    def _parts(self, role: int, fitted: Array) -> list["_Sequences"]:
        """The role's data, with only the `fitted` rows left to be scored."""
        forecaster, parts = self.forecaster, []
        for data, (replay, _) in zip(forecaster.data, forecaster.program.roles, strict=True):
            if replay.role == role:
                row, *place = map(np.asarray, data.places)
                scored = np.array(data.replay_data.scored)
                scored[tuple(place)] &= fitted[forecaster.order[row]]
                with on_cpu():
                    own = data.replay_data._replace(scored=jax.device_put(scored))
                parts.append(_Sequences(_quickest(replay), own, np.asarray(data.subject)))
        return parts

    def _sizes(self, rows: Array) -> Array:
        """How many scored choices each learning sequence has among these rows."""
        return np.bincount(self.choices.column("sequence"), rows & self.choices.scored)


def _quickest(replay: Replay) -> Replay:
    """With a sample it runs in single precision. Sums over many actions have quick gradients only in double."""
    return replace(replay, samples=int(replay.rules.roles[replay.role].width <= SHORT_AXIS))


class _Sequences(NamedTuple):
    """Some of a role's learning sequences, which have one shape. `numbers` are theirs in the panel."""

    replay: Replay
    data: ReplayData
    numbers: Array


def _forecaster(choices: Choices, networks: dict[int, Rnn]) -> Forecaster:
    """Its subjects are the learning sequences, since a network carries nothing from one to the next."""
    game, any_one = choices.panel.game, next(iter(networks.values()))
    models = RoleModels(tuple(networks.get(role, any_one) for role in range(len(game.roles))), repr(any_one))
    parameter_map = ParameterMap(models, game, (), dict.fromkeys(networks, Positions()))
    return Forecaster.of(choices, parameter_map, choices.column("sequence"), Draws(), 0)


def richest_inputs(choices: Choices, network: Rnn, role: int) -> Inputs:
    """Of those that the data can give a role. Raises `NotApplicable` if they can give none."""
    for inputs in possible_inputs(choices, role):
        try:
            _forecaster(choices, {role: untrained(network, inputs, choices, role, choices.real, 0)})
        except NotApplicable as reason:
            last = reason
        else:
            return inputs
    raise last


def _descend(
    start: Rnn, parts: list[_Sequences], training: Array, aside: Array, rng: np.random.Generator
) -> tuple[Rnn, int]:
    """The network that did best on the sequences set `aside`, and the steps taken. Both arrays count their choices."""
    share = min(1.0, BATCH / sum(len(part.numbers) for part in parts))
    widths = [math.ceil(share * len(part.numbers)) for part in parts]
    streams = [_batches(part, width, training, rng) for part, width in zip(parts, widths, strict=True)]
    checked = [each for part, width in zip(parts, widths, strict=True) for each in _once_each(part, width, aside)]
    weights = _in_a_row(start.weights)
    rate = _RATE * min(1.0, math.sqrt(training.sum() / _MANY_CHOICES))
    plain = {name: np.zeros(each.shape) for name, each in start.weights.items()}
    plain["output"][:, 0] = _PLAIN_RATE

    def loss(weights: Array, batches: Iterable[_Batch]) -> tuple[float, Array]:
        network = _having(start, weights.astype(np.float32))
        with on_cpu():
            found = [kernel(_loss)(part.replay, network, part.data, *batch) for part, *batch in batches]
        return sum(float(value) for value, _ in found), np.sum([_in_a_row(each) for _, each in found], axis=0)

    moments, mean, best, losses = np.zeros((2, len(weights))), weights, weights, [loss(weights, checked)[0]]
    while len(losses) <= _MOST_CHECKS and not _has_stalled(losses):
        now = rate if len(losses) > _PLAIN_CHECKS else _in_a_row(plain)
        for step in range(_STEPS * (len(losses) - 1), _STEPS * len(losses)):
            gradient = np.nan_to_num(loss(weights, map(next, streams))[1]).astype(float)
            gradient /= max(1.0, np.linalg.norm(gradient))
            moments = _MEMORIES * moments + (1 - _MEMORIES) * [gradient, gradient**2]
            first, second = moments / (1 - _MEMORIES ** (step + 1))
            weights = weights - now * (first / (np.sqrt(second) + 1e-8) + _DECAY * weights)
            mean = mean + _AVERAGING * (weights - mean)
        losses.append(loss(mean, checked)[0])
        best = mean if losses[-1] < min(losses[:-1]) else best
    return _having(start, best), _STEPS * (len(losses) - 1)


def _in_a_row(weights: Mapping[str, Any]) -> Array:
    return np.concatenate([np.asarray(weights[name]).ravel() for name in sorted(weights)])


def _having(network: Rnn, row: Array) -> Rnn:
    """The network with the weights that are `_in_a_row`."""
    own = sorted(network.weights.items())
    parts = np.split(row, np.cumsum([each.size for _, each in own])[:-1])
    return network.with_weights({name: part.reshape(each.shape) for (name, each), part in zip(own, parts, strict=True)})


def _has_stalled(losses: list[float]) -> bool:
    return len(losses) > _PATIENCE and not min(losses[-_PATIENCE:]) < min(losses[:-_PATIENCE]) - _GAIN


class _Batch(NamedTuple):
    """Columns of a part's data, and the weight of each one's log-likelihood. All of a part's have one width."""

    part: _Sequences
    columns: Array
    shares: Array


def _batches(part: _Sequences, width: int, sizes: Array, rng: np.random.Generator) -> Iterator[_Batch]:
    """The sequences that have choices, shuffled anew each time through. One batch of each part gives a mean loss."""
    own, order = np.flatnonzero(sizes[part.numbers]), np.zeros(0, int)
    while True:
        while len(order) < width:
            order = np.append(order, rng.permutation(own) if len(own) else 0)
        yield _Batch(part, order[:width], np.full(width, len(own) / width / sizes.sum()))
        order = order[width:]


def _once_each(part: _Sequences, width: int, sizes: Array) -> Iterator[_Batch]:
    """Each sequence that has choices, once. The last batch is filled up at a weight of 0."""
    own = np.flatnonzero(sizes[part.numbers])
    for first in range(0, len(own), width):
        shares = (first + np.arange(width) < len(own)) / sizes.sum()
        yield _Batch(part, np.resize(own[first:], width), shares)


def _loss(replay: Replay, network: Rnn, data: ReplayData, columns: jax.Array, shares: jax.Array) -> Any:
    """The weighted negative log-likelihood of some columns of the data, and its gradient in the network's weights."""
    batch = jax.tree.map(lambda each: each[..., columns], data._replace(facts={}))._replace(facts=data.facts)

    def loss(weights: Mapping[str, jax.Array]) -> jax.Array:
        return -(
            shares * replay.criterion("likelihood", Part(network.with_weights(weights), None, columns), batch)
        ).sum()

    return jax.value_and_grad(loss)(network.weights)
