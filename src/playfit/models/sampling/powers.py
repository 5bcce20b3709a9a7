"""Logarithms and powers of two in single precision, to about five digits, and quicker than XLA's own.

Each reads or writes a float's exponent directly, and takes a polynomial of the rest. They have no gradients.
"""

from functools import reduce
from typing import cast

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax import bitcast_convert_type
from numpy.polynomial import Chebyshev, Polynomial

from playfit.arrays import Array

_ROOT_OF_HALF = np.float32(0.5**0.5).view(np.int32)
_LOG2 = Chebyshev.interpolate(lambda x: np.log2(1 + x) / x, 5, [0.5**0.5 - 1, 2**0.5 - 1]).convert(kind=Polynomial).coef
_EXP2 = Chebyshev.interpolate(np.exp2, 4, [0, 1]).convert(kind=Polynomial).coef


def log2(x: jax.Array) -> jax.Array:
    """The logarithm of positive numbers. That of 0 is -127."""
    bits = bitcast_convert_type(x.astype(jnp.float32), jnp.int32) - _ROOT_OF_HALF
    excess = bitcast_convert_type((bits & (2**23 - 1)) + _ROOT_OF_HALF, jnp.float32) - 1
    return (bits >> 23).astype(jnp.float32) + excess * _polynomial(_LOG2, excess)


def exp2(x: jax.Array) -> jax.Array:
    """Two to a power below 127. A power under -125 counts as that."""
    x = jnp.maximum(x.astype(jnp.float32), -125.0)
    whole = jnp.floor(x)
    bits = bitcast_convert_type(_polynomial(_EXP2, x - whole), jnp.int32)
    return bitcast_convert_type(bits + (whole.astype(jnp.int32) << 23), jnp.float32)


def _polynomial(coefficients: Array, x: jax.Array) -> jax.Array:
    highest, *rest = coefficients[::-1].tolist()
    return cast(jax.Array, reduce(lambda so_far, each: so_far * x + each, rest, highest))
