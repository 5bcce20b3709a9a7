from collections.abc import Mapping
from typing import Any, ClassVar, Self

import jax
import jax.numpy as jnp

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.game_facts import payoff_range
from playfit.models.model import Model
from playfit.models.parameters import Parameter, parameter, payoff_reference
from playfit.models.preferences.payoff_wrapper import PayoffWrapper


class Risk(PayoffWrapper):
    """Another model, for people with constant relative risk aversion `r`, to whom losses count `loss` times.

    With z = payoff - `reference`, utility is z^(1 - r)/(1 - r), or -`loss` (-z)^(1 - r)/(1 - r) where z < 0. At r = 1
    it is ln z, and an r of 1 or more needs every z above 0. It follows the usual statement.
    """

    r: float = parameter(0.5, low=-3, high=3)
    loss: float = parameter(1, low=0)
    reference: float = payoff_reference()

    arrays = ("payoff_unit",)
    payoff_unit: ClassVar[float] = 1.0
    """What z is counted in. Utility is no multiple of money, so `in_unit` changes this and leaves the inner model."""

    def __init__(self, *parts: Model, payoff_unit: float = 1.0, **values: float | str) -> None:
        super().__init__(*parts, **values)
        vars(self)["payoff_unit"] = Parameter(1, low=1e-30).checked("payoff_unit", payoff_unit)

    @property
    def arguments(self) -> dict[str, Any]:
        return {} if self.payoff_unit == 1 else {"payoff_unit": self.payoff_unit}

    def in_unit(self, unit: float) -> Self:
        return super().in_unit(unit)._copy(parts=self.parts, payoff_unit=self.payoff_unit * unit)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        if self.r >= 1 and (lowest := payoff_range(game)[0]) <= self.reference:
            raise NotApplicable(
                f"model {self.name} with r of 1 or more needs every payoff above `reference`, {self.reference:g}, and"
                f" {game.source} can pay {lowest:g}. Lower r or the reference."
            )
        return super().prepare(game, role)

    def utility(self, own: jax.Array, others: jax.Array) -> jax.Array:
        gain, is_log = (own - self.reference) / self.payoff_unit, self.r == 1
        is_zero = abs(gain) <= 1e-12 * (
            1 + abs(self.reference) / self.payoff_unit
        )  # a small power would magnify rounding error
        size, power = jnp.where(is_zero, 1.0, abs(gain)), jnp.where(is_log, 1.0, 1 - self.r)
        worth = jnp.where(is_zero, 0.0, jnp.where(is_log, jnp.log(size), size**power / power))
        undefined = jnp.where((self.r >= 1) & (is_zero | (gain < 0)), jnp.nan, 0.0)
        return jnp.where(gain < 0, -self.loss, 1.0) * worth + undefined
