"""The types of the JAX arrays that a model is given and returns, each with the names of its axes.

They are annotations only. An axis marked # may have length 1, and is then broadcast.
"""

from typing import TypeAlias

import jax
import numpy as np
from jaxtyping import Float, Int, Shaped

ByAction: TypeAlias = Float[jax.Array, "#cell #action #person"]
"""A number for each action of each person, such as choice probabilities or scores."""

ByPerson: TypeAlias = Shaped[jax.Array, "#person"]
"""One value for each person."""

Count: TypeAlias = Int[jax.Array, "*#person"] | np.int32 | int
"""A whole number, such as a round's: one for everyone, or one for each person."""

Number: TypeAlias = jax.Array | float
"""A parameter's value or a part of the state, which may start as a Python number and become an array."""

Key: TypeAlias = jax.Array
"""A JAX random key."""
