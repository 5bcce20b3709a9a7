from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from pydantic import TypeAdapter

from playfit.arrays import Array
from playfit.errors import InputError, NotApplicable, listing
from playfit.games import Game
from playfit.games.roles import padded
from playfit.models.axes import ByAction, Key
from playfit.models.layout import matching_options, nearest_options, option_labels
from playfit.models.model import Model, State
from playfit.models.network.inputs import MOST_POINTS, Inputs
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total

_FAST, _SLOW = 0.3, 0.06
"""The rates of the running means that are kept for each action."""
_NEAR = 0.06
"""As a share of their range: the distance over which a choice among many amounts also counts for its neighbours."""


class Memory(NamedTuple):
    hidden: jax.Array
    """The recurrent units, as [unit, person]."""
    records: dict[str, ByAction]
    """By name, what has happened to each action."""
    of_terms: State


class Rnn(Model):
    """A small recurrent network, which measures how well choices can be predicted at all.

    A gated recurrent unit (Cho et al. 2014) of `units` units reads each round's feedback and the game's parameters.
    From its state come a logit score for each action, and a weight on each of some running records of the actions: how
    lately and how often they were taken, what they paid or would have paid, and the scores of the main terms of a
    `rule`. So it holds such a rule as a special case, and one set of weights serves any number of actions. It has no
    weights until it is fitted, and each role has its own.
    """

    start_lasts = False
    units: int = parameter(16, low=1, high=256, whole=True)

    sees_shares = True
    works_out = True
    compiled_in = ("inputs", "needs")
    arrays = ("weights", "standards")
    inputs: ClassVar[Inputs | None] = None
    weights: ClassVar[Mapping[str, Any]] = {}
    standards: ClassVar[Mapping[str, Any]] = {}
    """From the fitted data: the `means` of the inputs that are amounts, the `factors` that give them a spread of 1,
    and the logarithms of the `usual` frequencies of the actions, as [cell, action]."""

    def __init__(self, *parts: Model, fitted: Mapping[str, Any] | None = None, **values: float | str) -> None:
        """`fitted` is what `arguments` gave to a saved fit."""
        super().__init__(*parts, **values)
        if fitted is not None:
            vars(self).update(vars(self._restored(fitted)))

    def having(self, inputs: Inputs, weights: Mapping[str, Any], standards: Mapping[str, Any]) -> Self:
        """This network with these inputs and arrays, whose shapes are the `shapes` of the inputs."""
        return self._copy(inputs=inputs, needs=inputs.level, weights=dict(weights), standards=dict(standards))

    def with_weights(self, weights: Mapping[str, Any]) -> Self:
        return self._copy(weights=dict(weights))

    def in_unit(self, unit: float) -> Self:
        of_payoff = np.where(np.arange(self._inputs.amounts) == 0, unit, 1.0)
        scaled = {"means": self.standards["means"] * of_payoff, "factors": self.standards["factors"] / of_payoff}
        return self._copy(standards={**self.standards, **scaled})

    def shapes(self, inputs: Inputs) -> dict[str, tuple[int, int]]:
        """The shape of each matrix of weights."""
        units, (cells, points) = self.units, inputs.own
        records = len(_record_names(inputs)) + len(inputs.rule.terms if inputs.terms else ())
        return {
            "update": (3 * units, inputs.context_size + inputs.round_size),
            "recurrent": (3 * units, units),
            "reading": (units, inputs.context_size + units),
            "output": (
                cells * points + 1 + records,
                1 + 2 * units,
            ),
        }

    @property
    def size(self) -> int:
        """How many weights it has."""
        return sum(each.size for each in self.weights.values())

    @property
    def arguments(self) -> dict[str, Any]:
        if self.inputs is None:
            return {}
        arrays = {name: np.asarray(each, float).tolist() for name, each in {**self.weights, **self.standards}.items()}
        return {"fitted": {"inputs": TypeAdapter(dict).dump_python(asdict(self.inputs), mode="json"), **arrays}}

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        inputs, own = self._inputs, game.roles[role]
        labels = option_labels(game.rules, role)
        places = matching_options(game.rules, role, inputs.options)[1][0, : len(labels[0])]
        if inputs.options != labels and not (inputs.ordered and own.scales and (np.diff(places) >= 0).all()):
            raise NotApplicable(
                f"model {self.name} was fitted to other actions than {own.name} has in {game.source}, or to another"
                " order of them. List them as in its own game, or fit it again."
            )
        lacking = {name for name, text in inputs.conditions if name not in (game.parameters if text else game.signals)}
        lacking |= set(inputs.shown) - set(getattr(game.rules, "shown", ()))
        if lacking or len(inputs.others) not in (0, len(game.roles)):
            what = listing(sorted(lacking)) or "the same roles"
            raise NotApplicable(f"model {self.name} was fitted to a game with {what}, unlike {game.source}.")
        return {**inputs.of_game(game), **(inputs.rule.prepare(game, role) if inputs.terms else {})}

    def start(self, setting: Setting, key: Key) -> Memory:
        records = dict.fromkeys(_record_names(self._inputs), setting.zeros())
        of_terms = self._inputs.rule.start(setting, key) if self._inputs.terms else ()
        return Memory(jnp.zeros((self.units, setting.people)), records, of_terms)

    def choose(self, state: Memory, setting: Setting, key: Key) -> ByAction:
        inputs, (hidden, records, of_terms) = self._inputs, state
        context = inputs.context(self.standards, setting)
        reading = jnp.tanh(self.weights["reading"] @ jnp.concatenate([context, hidden]))
        output = self.weights["output"] @ jnp.concatenate([context[:1], hidden, reading])
        usual, least = self._usual(setting), 0.3 / setting.shape[1]
        features = [jnp.log1p(each / least) if "often" in name else each for name, each in sorted(records.items())]
        features += inputs.of_terms(self.standards, of_terms, setting) if inputs.terms else []
        scores = usual + inputs.over_actions(output[1 + len(features) :], setting)
        for gate, feature in zip(output[: 1 + len(features)], [usual / 2, *features], strict=True):
            scores = scores + gate * feature
        return setting.logit(scores)

    def learn(self, state: Memory, feedback: Feedback, setting: Setting) -> Memory:
        inputs, (hidden, records, of_terms) = self._inputs, state
        told = [inputs.context(self.standards, setting), inputs.of_round(self.standards, feedback, setting)]
        new = jnp.split(self.weights["update"] @ jnp.concatenate(told), 3)
        old = jnp.split(self.weights["recurrent"] @ hidden, 3)
        reset, kept = (0.5 + 0.5 * jnp.tanh((new[gate] + old[gate]) / 2) for gate in (0, 1))
        hidden = kept * hidden + (1 - kept) * jnp.tanh(new[2] + reset * old[2])
        of_terms = inputs.rule.learn(of_terms, feedback, setting) if inputs.terms else ()
        return Memory(hidden, self._recorded(records, feedback, setting), of_terms)

    def _recorded(self, records: dict[str, ByAction], feedback: Feedback, setting: Setting) -> dict[str, ByAction]:
        """Each record moves towards its value in this round, in the cells in which the person chose."""
        moves, paid = total(feedback.chosen), self._inputs.payoffs(self.standards, feedback, setting)
        chosen = feedback.chosen / jnp.maximum(moves, 1)
        steps: dict[str, tuple[Any, jax.Array]] = {
            "last": (1.0, chosen),
            "lately": (_FAST, chosen),
            "often": (_SLOW, chosen),
        }
        if "paid" in records:
            steps["paid"] = (_FAST * chosen, paid[0])
        if "forgone" in records:
            steps |= {"forgone": (1.0, paid[1]), "forgone lately": (_FAST, paid[1])}
        if "near" in records:
            place = jnp.asarray(np.arange(setting.shape[1])[:, None] / setting.legal.sum(1, keepdims=True), float)
            near = jnp.exp(-abs(place - total(chosen * place)) / _NEAR) * setting.legal
            steps |= {"near": (1.0, near), "often near": (_FAST, near / total(near))}
        return {
            name: records[name] + (moves > 0) * rate * (value - records[name]) for name, (rate, value) in steps.items()
        }

    def _usual(self, setting: Setting) -> ByAction:
        """The `usual` log-frequencies, stretched to this game's range of actions if that is another."""
        usual, legal = jnp.asarray(self.standards["usual"]), setting.legal[..., 0]
        fitted = padded([[True] * len(cell) for cell in self._inputs.options], self._inputs.width, False)
        if np.array_equal(fitted, legal):
            return usual[..., None]
        cells = np.linspace(0, len(fitted) - 1, len(legal)).round().astype(int)
        return usual[cells[:, None], nearest_options(legal, fitted[cells])][..., None]

    @property
    def _inputs(self) -> Inputs:
        if self.inputs is None:
            raise NotApplicable(
                f"model {self.name} has no weights until it is fitted. Give it to `fit` or `compare`, by itself and for"
                " every role, and then use the fit as the model."
            )
        return self.inputs

    def _restored(self, fitted: Mapping[str, Any]) -> Self:
        try:
            inputs = TypeAdapter(Inputs).validate_python(fitted["inputs"])
            own = {"means": (inputs.amounts,), "factors": (inputs.amounts,), "usual": (inputs.own[0], inputs.width)}
            weights, standards = (
                {name: np.asarray_chkfinite(fitted[name], float).reshape(shape) for name, shape in shapes.items()}
                for shapes in (self.shapes(inputs), own)
            )
        except (KeyError, TypeError, ValueError):
            raise InputError(f"model {self.name}: its weights are damaged. Fit and save it again.") from None
        return self.having(inputs, weights, standards)


def _record_names(inputs: Inputs) -> list[str]:
    many = inputs.ordered and inputs.width > MOST_POINTS
    return [
        *("last", "lately", "often"),
        *("paid",) * inputs.payoff,
        *("forgone", "forgone lately") * bool(inputs.forgone),
        *("near", "often near") * many,
    ]
