"""Where simulated pairs start. The paper prints no initial values: those here were fitted to its Table VI."""

from dataclasses import replace
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np

from playfit import Game, Model, Setting, parameter
from playfit.arrays import AnyArray, Array
from playfit.games.roles import BaseRole
from playfit.games.trees.tree import side_by_side
from playfit.models.axes import Key
from playfit.models.layout import Layout
from playfit.models.model import State
from playfit.models.rules.ba import Ba
from playfit.models.rules.re0 import Re0
from playfit.models.simple.inertia import Inertia
from playfit.papers.asymmetric_information.design import best_replies, game_at

PLAY = {0.5: (0.87, 0.81), 0.34: (0.87, 0.55)}
"""First-round probabilities of sda1 and brcr, by p."""
BELIEFS = {0.5: (0.82, 0.11), 0.34: (0.47, 0.27)}
"""Initial beliefs in them, at finite lambda."""
SDA2 = 0.9
"""Both played and believed. Player 2's first move is even."""
INDIFFERENT = (0.5, 0.75)
"""The beliefs in sda1 and brcr at which the other's best reply changes in G(.5)."""


class Scattered(Model):
    """Each person draws probabilities of sda1 and brcr: uniformly above a `cut` with chance `above`, else below."""

    sda1_cut: float = parameter(0.5, low=0, high=1)
    sda1_above: float = parameter(0.5, low=0, high=1)
    brcr_cut: float = parameter(0.5, low=0, high=1)
    brcr_above: float = parameter(0.5, low=0, high=1)

    def drawn(self, role: BaseRole, usual: Array, setting: Setting, key: Key) -> jax.Array:
        """The role's probabilities [cell, slot, person]: the draw in the cells of sda1 or brcr, and else `usual`."""
        side, place = setting.uniform(key, 2)
        found: AnyArray = usual[..., None]
        for slot, cut, above in [("sda1", self.sda1_cut, self.sda1_above), ("brcr", self.brcr_cut, self.brcr_above)]:
            value = jnp.where(side < above, cut + place * (1 - cut), place * cut)
            here = np.array([cell.slots[0] == slot for cell in role.cells])[:, None, None]
            found = jnp.where(here, jnp.stack([value, 1 - value]), found)
        return cast(jax.Array, found)


class ScatteredRe0(Scattered, Re0):
    """RE0 from drawn first-round probabilities."""

    def start(self, setting: Setting, key: Key) -> State:
        role, usual = setting.rules.roles[setting.role], Layout.of(setting.rules, setting.role).first_round
        return super().start(replace(setting, first_round=self.drawn(role, usual, setting, key)), key)


class ScatteredBa(Scattered, Ba):
    """BA from drawn initial beliefs."""

    def start(self, setting: Setting, key: Key) -> State:
        roles = zip(setting.rules.roles, jax.random.split(key), strict=True)
        beliefs = side_by_side([self.drawn(role, role.beliefs, setting, k) for role, k in roles], jnp)
        return beliefs, *super().start(setting, key)[1:]


def for_scattering(p: float) -> Game:
    """G(p) with the initial values that scattered models do not draw."""
    return game_at(p).with_initial(first_round={"player1": {"sda2": SDA2}})


def started(p: float, model: Model) -> tuple[Game, Model]:
    """The game and the model as section 4.2 starts them, near the experiment's first round."""
    if isinstance(model, Inertia):
        return game_at(p), model
    sda1, brcr = PLAY[p]
    if best_replies(model):  # so many believe what makes each action the best reply
        cuts = dict(zip(("sda1_cut", "brcr_cut"), INDIFFERENT, strict=True))
        return for_scattering(p), ScatteredBa(**model.named, **cuts, sda1_above=brcr, brcr_above=1 - sda1)
    believed_sda1, believed_brcr = BELIEFS[p]
    game = game_at(p).with_initial(
        first_round={"player1": {"sda1": sda1, "sda2": SDA2}, "player2": {"brcr": brcr}},
        beliefs={"player1": {"sda1": believed_sda1}, "player2": {"brcr": believed_brcr}},
    )
    return game, model
