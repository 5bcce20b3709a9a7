"""What the recurrent network is told, as rows of numbers whose count does not grow with a game's range of actions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.games import Game
from playfit.games.feedback import FeedbackLevel
from playfit.models.axes import ByAction
from playfit.models.model import State
from playfit.models.setting import Feedback, Setting, total
from playfit.models.terms import TERMS
from playfit.models.terms.rule import Rule
from playfit.models.text import read_models

MOST_POINTS = 9
"""More ordered actions than this are summarised at so many points along their range."""
_CLOCK = 5
"""The rows of `context` that come before the game's parameters."""
_FARTHEST = 5.0
"""In standard deviations: a number further than this from the mean that the network met counts as this far."""


@dataclass(frozen=True)
class Inputs:
    """Which inputs one role's network has. They depend on the game and on the data's columns, and on no choice."""

    level: FeedbackLevel
    options: tuple[tuple[str, ...], ...]
    """The labels of the role's actions, by cell."""
    ordered: bool
    payoff: bool = False
    forgone: Literal["forgone", "expected"] | None = None
    """The part of the feedback that says what each action would have paid."""
    others: tuple[tuple[int, int], ...] = ()
    """For each role, the cells and the points in which its members' moves are summarised."""
    shown: tuple[str, ...] = ()
    conditions: tuple[tuple[str, str | None], ...] = ()
    """The game's parameters that vary in the data. One that is a text has an entry for each of its values."""
    terms: tuple[str, ...] = ()
    """Terms of a `rule`, whose scores are further records of the actions."""

    @property
    def rule(self) -> Rule:
        """The sum of the `terms`, each with a weight of 1."""
        calls = (read_models(text)[0][1] for text in self.terms)
        return Rule(*(TERMS[call.name](**call.values, weight=1) for call in calls))

    @property
    def width(self) -> int:
        return max(map(len, self.options))

    @property
    def own(self) -> tuple[int, int]:
        """The cells and the points in which the role's own actions are summarised."""
        return len(self.options), points(self.width, self.ordered)

    @property
    def amounts(self) -> int:
        """How many inputs are standardised: the payoff, the terms shown, and the conditions, in that order."""
        return 1 + len(self.shown) + len(self.conditions)

    @property
    def context_size(self) -> int:
        return _CLOCK + len(self.conditions)

    @property
    def round_size(self) -> int:
        tables = (self.own, *[self.own] * bool(self.forgone), *self.others)
        return sum(cells * count for cells, count in tables) + self.payoff + len(self.shown)

    def of_game(self, game: Game) -> dict[str, Array | float]:
        """What `context` needs in `setting.prepared`."""
        values = [
            game.parameters[name] if text is None else game.parameters[name] == text for name, text in self.conditions
        ]
        return {"length and conditions": np.array([game.protocol.rounds or 0, *values], float)}

    def context(self, standards: Mapping[str, jax.Array], setting: Setting) -> jax.Array:
        """[row, person]: a constant, where people are in their match and in the experiment, and the conditions."""
        facts = setting.prepared["length and conditions"]
        within, round = (jnp.asarray(each, float) for each in (setting.round_in_match, setting.round))
        nearing_end = jnp.where(facts[0] > 0, 1 / jnp.maximum(facts[0] - within + 1, 1), 0.0)
        clock: tuple[Any, ...] = (1.0, within == 1, jnp.log(within) / 2 - 1, jnp.log(round) / 2 - 1, nearing_end)
        conditions = _standardised(facts[1:], standards, 1 + len(self.shown))
        return jnp.stack([jnp.broadcast_to(row, setting.people).astype(float) for row in (*clock, *conditions)])

    def payoffs(self, standards: Mapping[str, jax.Array], feedback: Feedback, setting: Setting) -> list[jax.Array]:
        """The standardised payoff, and how much more each action would have paid, as far as those are inputs."""
        found = [_standardised(feedback.payoff[None], standards, 0)] if self.payoff else []
        if self.forgone:
            gains = (getattr(feedback, self.forgone) - feedback.payoff) * standards["factors"][0]
            found.append(jnp.where(setting.legal, gains.clip(-_FARTHEST, _FARTHEST), 0.0))
        return found

    def of_round(self, standards: Mapping[str, jax.Array], feedback: Feedback, setting: Setting) -> jax.Array:
        """[row, person]: what a round revealed."""
        counts, paid = setting.legal.sum((1, 2)), self.payoffs(standards, feedback, setting)
        rows = [2 * _summary(feedback.chosen, counts, self.own), *paid[:1]]
        if self.forgone:
            rows.append(_summary(paid[1], counts, self.own) * min(1, self.own[1] / setting.shape[1]))
        for size, moves in zip(self.others, feedback.others if self.others else (), strict=True):
            shares = moves / jnp.maximum(total(moves), 1)
            rows.append(2 * _summary(shares, np.full(len(moves), moves.shape[1]), size))
        if self.shown:
            shown = jnp.stack([feedback.shown[name].reshape(-1) for name in self.shown])
            rows.append(_standardised(shown, standards, 1))
        return jnp.concatenate([jnp.broadcast_to(each, (len(each), setting.people)) for each in rows])

    def of_terms(self, standards: Mapping[str, jax.Array], state: State, setting: Setting) -> list[ByAction]:
        """Each term's scores about their mean, at a size near 1. A fit works them out only once."""
        if "terms" not in setting.worked_out:
            scores = jnp.stack([each + setting.zeros() for each in self.rule.contributions(state, setting)])
            setting.worked_out["terms"] = (scores - total(scores * setting.evenly())).astype(jnp.float32)
        return [
            (each * standards["factors"][0]).clip(-_FARTHEST, _FARTHEST)
            if term.parameters["weight"].unit
            else each * (1 if "form" in term.arguments else 2)
            for term, each in zip(self.rule.terms, setting.worked_out["terms"], strict=True)
        ]

    def over_actions(self, rows: jax.Array, setting: Setting) -> ByAction:
        """From a value for each of the `own` cells and points, as [row, person], to one for each action."""
        (cells, count), counts = self.own, setting.legal.sum((1, 2))
        by_cell = rows.reshape(cells, count, -1)
        if len(counts) != cells:
            by_cell = by_cell[_nearness(len(counts), cells).argmax(1)]
        if (counts == count).all():
            return by_cell
        return jnp.asarray(_by_cell(counts, setting.shape[1], count), float) @ by_cell


def points(width: int, ordered: bool) -> int:
    """At how many points so many actions are summarised. Actions that have no order each keep their own."""
    return min(width, MOST_POINTS) if ordered else width


def _standardised(amounts: jax.Array, standards: Mapping[str, jax.Array], first: int) -> jax.Array:
    means, factors = (standards[name][first : first + len(amounts), None] for name in ("means", "factors"))
    return ((amounts - means) * factors).clip(-_FARTHEST, _FARTHEST)


def _summary(values: ByAction, counts: Array, size: tuple[int, int]) -> jax.Array:
    """Values over cells that have so many actions, shared between the nearest of `size` cells and points."""
    if not (counts == size[1]).all():
        values = jnp.asarray(_by_cell(counts, values.shape[1], size[1]).swapaxes(1, 2), float) @ values
    if len(values) != size[0]:
        values = jnp.tensordot(jnp.asarray(_nearness(len(values), size[0]).T, float), values, 1)
    return values.reshape(size[0] * size[1], -1)


def _by_cell(counts: Array, width: int, count: int) -> Array:
    """`_nearness` as [cell, action, point], with zeros for the actions that a cell lacks."""
    return np.array([np.pad(_nearness(each, count), ((0, width - each), (0, 0))) for each in counts])


def _nearness(items: int, count: int) -> Array:
    """[item, point]: weights on the points on either side of each item, with both spread evenly over one line."""
    return np.maximum(1 - abs(np.linspace(0, count - 1, items)[:, None] - np.arange(count)), 0.0)
