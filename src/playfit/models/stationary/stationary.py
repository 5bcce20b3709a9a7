"""What the models of equilibrium play share."""

from collections.abc import Mapping

import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.setting import Setting


class Stationary(Model):
    """Play that never changes. Where several equilibria tie, each pool draws one of them."""

    start_lasts = False
    by_set = True
    solves_game = True

    def strategies(self, game: Game, role: int) -> Array:
        """Probabilities as [equilibrium, seat, set, action]. One seat stands for all where they play alike."""
        raise NotImplementedError

    def prepare(self, game: Game, role: int) -> Mapping[str, Array]:
        strategies = self.strategies(game, role)
        return {"strategies": strategies, "equilibria": np.array(len(strategies))}

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        strategies, equilibria = setting.prepared["strategies"], setting.prepared["equilibria"]
        if setting.shared_draw is None or setting.seat is None:
            return strategies.sum(0).mean(0) / equilibria
        drawn = (setting.shared_draw * equilibria).astype(jnp.int32)
        return jnp.moveaxis(strategies[drawn, setting.seat % strategies.shape[1], :, :, 0], 0, -1)
