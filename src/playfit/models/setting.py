"""What a model is told: its `Setting`, and each round's `Feedback`.

Arrays over actions are [cell, action, person]. A cell is one thing to be learned: a simultaneous game has one, and a
game tree has one for each information set, or for each group of sets that share their memory.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import SHORT_AXIS, AnyArray, Array, add_up, fold, once
from playfit.errors import NotApplicable
from playfit.games import Rules
from playfit.games.feedback import FEEDBACK, KINDS, FeedbackLevel
from playfit.models.axes import ByAction, ByPerson, Count, Key
from playfit.models.randomness import TraitNodes, uniforms
from playfit.models.utilities import Utilities


def total(values: ByAction) -> ByAction:
    """The sum over actions, as [cell, 1, person]. Of booleans, it is how many are true.

    Parameters
    ----------
    values
        An array [cell, action, person].

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> playfit.total(jnp.array([[[1.0, 5.0], [3.0, 2.0]]])).tolist()
    [[[4.0, 7.0]]]
    """
    values = values.astype(float) if values.dtype == bool else values
    return (values.sum(-2) if _wide_likelihood(values) else add_up(values, -2))[..., None, :]


def highest(values: ByAction) -> ByAction:
    """The maximum over actions, as [cell, 1, person].

    Parameters
    ----------
    values
        An array [cell, action, person].

    Examples
    --------
    >>> import jax.numpy as jnp
    >>> playfit.highest(jnp.array([[[1.0, 5.0], [3.0, 2.0]]])).tolist()
    [[[3.0, 5.0]]]
    """
    return (values.max(-2) if _wide_likelihood(values) else fold(values, -2, jnp.maximum, jnp.max))[..., None, :]


def _wide_likelihood(values: jax.Array) -> bool:
    """Double precision marks a likelihood, whose gradient is slow through the slices of a long axis."""
    return bool(values.dtype == np.float64 and values.shape[-2] > SHORT_AXIS)


@jax.custom_jvp
def _softmax(scores: jax.Array) -> jax.Array:
    """Probabilities in proportion to exp(scores), over actions."""
    if scores.shape[-2] == 2:  # one exponential is enough
        lead = scores[..., :1, :] - scores[..., 1:, :]
        lower = once(1 / (1 + jnp.exp(abs(lead))))
        return jnp.where((lead >= 0) == np.array([[True], [False]]), 1 - lower, lower)
    weights = jnp.exp(scores - once(highest(scores)))
    return weights * (1 / total(weights))


@_softmax.defjvp
def _softmax_derivative(scores: tuple[jax.Array], changes: tuple[jax.Array]) -> tuple[jax.Array, jax.Array]:
    """In terms of the probabilities alone, so that a backward pass keeps one array a round."""
    probabilities = once(_softmax(*scores))
    weighted = probabilities * changes[0]
    return probabilities, weighted - probabilities * total(weighted)


class Contingent(NamedTuple):
    """A strategy over a game's own information sets and actions, which may be finer than a learner's cells and options.

    It is played with the probability that the model's cells leave over. Each list runs over the role's decisions.
    """

    known: Sequence[jax.Array]
    """[fact, set, person]"""
    probabilities: Sequence[jax.Array]
    """[set, action, person]. In a replay there is one set: that which the person was in."""
    followed: AnyArray
    """As in the `Setting`."""

    def followed_in(self, stage: int) -> AnyArray:
        return self.followed[stage % len(self.followed)]


@dataclass(frozen=True, eq=False)
class Setting:
    """What the people of one role know before they choose, and helpers that turn scores into probabilities.

    Examples
    --------
    Each of a model's functions is given one. Its arrays are [cell, action, person] unless they say otherwise.

    >>> class Cycle(playfit.Model):
    ...     def choose(self, state, setting, key):
    ...         return setting.best(setting.zeros() + (setting.action_values == setting.round % 2))
    >>> play = playfit.simulate("stag-hunt", Cycle(), groups=4, protocol={"rounds": 2}).table
    >>> play.groupby("round")["action"].first().tolist()
    ['stag', 'hare']
    """

    rules: Rules
    role: int
    feedback: FeedbackLevel
    """The level that the model is given."""
    people: int
    legal: Array
    """Which actions each cell has: NumPy booleans [cell, action, 1]."""
    action_values: Array
    """The number that each action stands for in the game's formulas: NumPy [cell, action, 1]."""
    first_round: ByAction
    """Choice probabilities before any experience."""
    horizon: int
    """The most rounds that anyone will play: a Python int, for sizing a memory."""
    rounds: jax.Array
    """How many rounds the protocol leads people to expect."""
    prepared: Mapping[str, jax.Array]
    round: Count = 1
    """The round being played or learned from, counted from 1 since learning began."""
    match: Count = 1
    """That round's match, counted from 1 since learning began. One whole number, or one a person."""
    round_in_match: Count = 1
    """That round's number within its match. One whole number, or one a person.

    In data, it is 1 in a person's first round of each match, whatever its number. It stays 1 until the model has
    learned from a round of that match, so a model that starts afresh at 1 never carries over the last match.
    """
    signals: Mapping[str, jax.Array] = field(default_factory=dict)
    """What people are shown before they choose, by name: the game's numeric parameters in this round."""
    seat: ByPerson | None = None
    """Each person's place, from 0, among their group's people of this role. Known only in simulation."""
    shared_draw: ByPerson | None = None
    """A uniform number that everyone in a pool shares. Known only in simulation."""
    identity: ByPerson | None = None
    """In `start`, the person whom each place stands for, where one person fills several."""
    first_round_estimated: bool = False
    """Whether `first_round` comes from a fit, in place of the game's own."""
    first_choice: ByAction | None = None
    """By cell, the logit scores of a fit's first choices, which are made for the model. `first_round` is then the
    part of the start that lasts."""
    utilities: Utilities | None = None
    """What each outcome is worth, where a payoff wrapper is around a model that takes payoffs from the game."""
    kinds_of_round: int = 0
    """Above 0, `choose` may return its mean over the round's noise, which spares a likelihood from sampling it.

    It is then the most different sets of forgone payoffs that anyone meets, for sizing a memory of them.
    """
    traits: "TraitNodes | None" = None
    """In a likelihood's `start`, the numbers that `uniform` gives."""
    logits: list[tuple[jax.Array, jax.Array]] = field(default_factory=list)
    """What `logit` has returned, each with its scores, from which a likelihood takes exact logarithms."""
    contingent: list[Contingent] = field(default_factory=list)
    """The strategies that `choose` has given beside its probabilities."""
    followed: AnyArray = field(default_factory=lambda: np.ones((1, 1), bool))
    """[stage, person]: where this model's choice counts, if it is a part of another."""
    known: Sequence[jax.Array] = ()
    """In a replay of a `Contingent` strategy: what people knew at each decision, as [fact, person]."""
    worked_out: dict[str, Any] = field(default_factory=dict)
    """What `choose` has worked out from the data alone, with people last. A fit keeps it, if the model `works_out`."""
    past: Mapping[str, jax.Array] = field(default_factory=dict)
    """For the terms of a rule, what they all know of the last rounds."""

    noted: dict[str, Any] | None = None
    """What `note` has been given, where that is wanted."""
    label: str = ""
    """What follows the names that are noted by one of several models, such as `[sfp]`."""

    @property
    def shape(self) -> tuple[int, int, int]:
        return (self.legal.shape[0], self.legal.shape[1], self.people)

    def zeros(self) -> ByAction:
        """Zeros as [cell, action, person], from which to start a memory."""
        return jnp.zeros(self.shape)

    def note(self, **values: AnyArray | float) -> None:
        """From `choose` or `learn`, name inner quantities for `replay` to show in its part `values`.

        Parameters
        ----------
        **values
            By name: a number, or an array [person], [cell, 1, person] or [cell, action, person].
        """
        if self.noted is not None:
            self.noted.update({name + self.label: value for name, value in values.items()})

    def column(self, name: str) -> ByPerson:
        """Each person's value in this round of a parameter of the game, or of one of the model's `data_columns`.

        Parameters
        ----------
        name
            The parameter's or the column's.
        """
        if (found := self.signals.get(name, self.worked_out.get(f"column {name}"))) is None:
            raise NotApplicable(f"the model reads the data's column {name}, which simulated play does not have.")
        return found

    def uniform(self, key: Key, count: int) -> jax.Array:
        """`count` numbers a person, uniform between 0 and 1, as [count, person].

        Parameters
        ----------
        key
            The random key that `start` or `choose` was given.
        count
            How many numbers each person draws.
        """
        if self.traits:
            return self.traits.take(key, count, self.people)
        return once(uniforms(once(key), (count, self.people), self.identity).astype(float))

    def proportional(self, weights: ByAction) -> ByAction:
        """Probabilities in proportion to `weights`; equal ones where all the weights are 0.

        Parameters
        ----------
        weights
            An array [cell, action, person], none of it negative.
        """
        weights = self._only_legal(weights, 0.0)
        whole = total(weights)
        return jnp.where(whole == 0, self.evenly(), weights / jnp.where(whole == 0, 1.0, whole))

    def evenly(self) -> ByAction:
        """Equal probabilities."""
        return jnp.asarray(self.legal / self.legal.sum(-2, keepdims=True), float)

    def logit(self, scores: ByAction) -> ByAction:
        """Probabilities in proportion to exp(scores), however large the scores.

        Parameters
        ----------
        scores
            An array [cell, action, person], already multiplied by any precision.
        """
        scores = self._only_legal(scores, -jnp.inf)
        self.logits.append((_softmax(scores), scores))
        return self.logits[-1][0]

    def logs(self, probabilities: ByAction) -> ByAction:
        """The logarithms of choice probabilities, up to a constant. They are exact for what `logit` has returned.

        Parameters
        ----------
        probabilities
            An array [cell, action, person].
        """
        if (scores := self.scores_of(probabilities)) is not None:
            return scores
        possible = probabilities > 1e-30
        return jnp.where(probabilities == 0, -jnp.inf, jnp.log(jnp.where(possible, probabilities, 1e-30)))

    def scores_of(self, probabilities: ByAction) -> ByAction | None:
        """The scores from which `logit` made these very probabilities, or None if it did not make them.

        Parameters
        ----------
        probabilities
            An array [cell, action, person].
        """
        return next((scores for returned, scores in self.logits if returned is probabilities), None)

    def best(self, values: ByAction, scale: jax.Array | None = None) -> ByAction:
        """Equal probabilities on the highest values, with ties up to the rounding error of numbers of size `scale`.

        Parameters
        ----------
        values
            An array [cell, action, person].
        scale
            The size of the numbers from which the values were worked out. By default, that of the largest value.
        """
        values = once(values)
        slack = self.slack(highest(abs(self._only_legal(values, 0.0))) if scale is None else scale)
        values = self._only_legal(values, -jnp.inf)
        tied = (values >= highest(values) - slack).astype(values.dtype)
        return tied / total(tied)

    def slack(self, scale: jax.Array) -> jax.Array:
        """How far rounding error can part equal numbers of this size.

        Parameters
        ----------
        scale
            The size of the numbers.
        """
        return scale * (2e-6 if self.first_round.dtype == np.float32 else 1e-9)

    def _only_legal(self, values: jax.Array, filler: float) -> jax.Array:
        return values if self.legal.all() else jnp.where(self.legal, values, filler)


@dataclass(frozen=True, eq=False)
class Feedback:
    """What a round revealed to each person.

    Examples
    --------
    A model's `learn` is given one. Its arrays are [cell, action, person] unless they say otherwise.

    >>> import numpy as np
    >>> feedback = playfit.Feedback(chosen=np.array([[[0], [1]]]), payoff=np.array([5]), revealed={})
    >>> (feedback.chosen * feedback.payoff).tolist()  # what reinforcement adds to each action
    [[[0], [5]]]
    """

    chosen: ByAction
    """1 for each action taken, else 0."""
    payoff: ByPerson
    """The payoff obtained, as [person]."""
    revealed: Mapping[str, jax.Array | Callable[[], jax.Array]]
    """What the properties below read. A part that few models want is a function, which works it out when asked."""
    match_ends: ByPerson | bool = False
    """Whether the match ends with this round, as booleans [person]."""

    @property
    def realised(self) -> ByAction:
        """1 for each move that took effect. It is `chosen` unless the game changes moves at random."""
        return cast(ByAction, self.revealed.get("realised", self.chosen))

    @property
    def forgone(self) -> ByAction:
        """What each action paid or would have paid."""
        return self._read("forgone")

    @property
    def expected(self) -> ByAction:
        """What each action pays on average over chance, against what the others did."""
        return self._read("expected")

    @property
    def others(self) -> tuple[ByAction, ...]:
        """For each role, how many of the other members of the group took each of its actions.

        In a game in stages the first axis is the role's stage, and in a network only neighbours count.
        """
        return tuple(self._read("others"))

    @property
    def shown(self) -> Mapping[str, ByPerson]:
        """Where the protocol's `feedback` lists terms, such as the group's total: each one's value, as [person]."""
        return cast(Mapping[str, ByPerson], self.revealed.get("shown", {}))

    @property
    def others_payoffs(self) -> jax.Array:
        """What each other member of the group got, as [other member, person], in the order of `rules.others_of`."""
        return self._read("others_payoffs")

    @property
    def others_forgone(self) -> jax.Array:
        """What each other member would have got had one taken each action, as [other member, cell, action, person]."""
        return self._read("others_forgone")

    def __getattr__(self, name: str) -> Any:
        """Any other of the `KINDS` of feedback."""
        if name not in KINDS:
            raise AttributeError(f"'Feedback' object has no attribute {name!r}")
        return self._read(name)

    def _read(self, name: str) -> jax.Array:
        if name not in self.revealed:
            level = KINDS[name].level
            raise NotApplicable(
                f'`feedback.{name}` takes {FEEDBACK[level]}. Declare `needs = "{level}"` in the model. A game tree'
                " has no `forgone`, `expected` or `others_forgone`."
            )
        return part() if callable(part := self.revealed[name]) else part
