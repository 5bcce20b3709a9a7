"""How a payoff wrapper reaches the models that take payoffs from the game before play."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.game_facts import payoff_range
from playfit.models.payoff_tables import MOST_PAYOFFS, listed_situations, simultaneous_rules, too_many

PAYOFF_FACTS = frozenset({"lowest", "scale", "prior", "flat"})
"""The entries of `setting.prepared` that `Utilities.facts` works out anew."""


class Utilities(NamedTuple):
    """What each outcome of a round is worth. An outcome is a draw of chance with a situation of the others."""

    own: jax.Array
    """[action, outcome, person]"""
    others: jax.Array
    """[other member, action, outcome, person]. It has no members unless a wrapper cares about them."""
    beliefs: jax.Array
    """[2, outcome, person]: each outcome's chance if the others follow `first_round`, and if they choose evenly."""
    lowest: jax.Array
    """The least that anyone can get."""

    @classmethod
    def in_money(cls, prepared: Mapping[str, jax.Array]) -> "Utilities | None":
        """The payoffs themselves, if the `outcome_tables` were prepared."""
        if "outcome payoffs" not in prepared:
            return None
        paid = prepared["outcome payoffs"]
        paid = jnp.where(prepared["outcome exists"] > 0, paid, paid[:, :, :1])  # conditions are padded to one shape
        return cls(paid[0], paid[1:], prepared["outcome beliefs"], prepared["outcome lowest"])

    @property
    def facts(self) -> dict[str, jax.Array]:
        """The lowest utility, the largest in size, and each action's expected utility under the two `beliefs`."""
        prior, flat = ((self.own * chances).sum(1)[None] for chances in self.beliefs)
        return {"lowest": self.lowest, "scale": abs(self.own).max((0, 1)), "prior": prior, "flat": flat}


def outcome_tables(game: Game, role: int, model: str, with_others: bool) -> dict[str, Array]:
    """What `Utilities.in_money` needs a model's `prepare` to return."""
    rules = simultaneous_rules(game, model)
    if game.rules.chance != rules.chance:
        raise NotApplicable(
            f"model {model} needs every outcome of chance, and those of {game.source} cannot be listed."
        )
    listed = listed_situations(game.rules, role, model, every_action=with_others)
    draws, chances = rules.chance_outcomes(game.scope)
    shape = len(rules.roles[role].actions), len(chances), listed.examples.shape[1]
    if math.prod(shape) * game.players > MOST_PAYOFFS * (1 if with_others else 10):
        raise too_many(model)
    action, draw, situation = np.indices(shape).reshape(3, -1)
    seat, scope = rules.first_seat(role), game.scope | {name: values[draw] for name, values in draws.items()}
    paid = rules.everyones_payoffs(scope, np.insert(listed.examples[:, situation], seat, action, axis=0))
    members = [seat, *(other for other in range(game.players) if with_others and other != seat)]
    prior = [np.array(each.first_round) for each in rules.roles]
    beliefs = (prior, [np.ones_like(each) / len(each) for each in prior])
    return {
        "outcome payoffs": paid[members].reshape(len(members), shape[0], -1),
        "outcome exists": np.ones(shape[1] * shape[2]),
        "outcome beliefs": np.array([np.outer(chances, listed.distribution(each)).ravel() for each in beliefs]),
        "outcome lowest": np.array(payoff_range(game)[0]),
    }
