"""How a vector of free parameters enters one role's model."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from playfit.models.model import Model

REFERENCE, ABSENT = -1, -2
"""In `Positions.first_round`: a cell's first action, whose log-odds are 0, and the padding after its last."""


@dataclass(frozen=True)
class Positions:
    """Places in the vector: of the model's `parameters`, and of the `coefficients` of its first round's features.

    `first_round` places the log-odds [cell][action] of a fit saved in format 1.
    """

    parameters: tuple[tuple[str, int], ...] = ()
    first_round: tuple[tuple[int, ...], ...] = ()
    coefficients: tuple[int, ...] = ()

    def model(self, model: Model, values: jax.Array) -> Model:
        """The model at `values` [free parameter, person]."""
        return model.traced({name: values[place] for name, place in self.parameters})

    def probabilities(self, values: jax.Array) -> jax.Array | None:
        """First-round probabilities [cell, action, person], if they are among the free parameters."""
        if not self.first_round:
            return None
        places = np.array(self.first_round)[..., None]
        odds = jnp.where(places >= 0, jnp.exp(jnp.asarray(values)[places[..., 0].clip(0)]), places == REFERENCE)
        return odds / odds.sum(1, keepdims=True)
