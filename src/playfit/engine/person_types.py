"""A mixture's types in a replay. Each is replayed in turn, so the likelihood sums over them exactly."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp

from playfit.models import Model
from playfit.models.axes import Count

Carry = TypeVar("Carry")

_NEVER = -1e9
"""Stands in for the logarithm of a share of 0."""


def count_types(models: Sequence[Model]) -> int:
    return max(len(model.type_shares) for model in models)


def scan_types(
    step: Callable[[Carry, list[Model], Count], tuple[Carry, Any]], carry: Carry, models: Sequence[Model]
) -> tuple[Carry, Any]:
    """Like `jax.lax.scan` over the types. `step` gets the models as they are for one type, and that type's index."""
    count, sizes = count_types(models), [len(model.type_shares) for model in models]
    if all(size == 1 or (size == count and model.types_alike) for size, model in zip(sizes, models, strict=True)):
        return jax.lax.scan(lambda c, k: step(c, [model.of_type(k) for model in models], k), carry, jnp.arange(count))
    found = []
    for index in range(count):
        own = [model.of_type(min(index, size - 1)) for model, size in zip(models, sizes, strict=True)]
        carry, result = step(carry, own, index)
        found.append(result)
    return carry, jax.tree.map(lambda *each: jnp.stack(each), *found)


def shares_of(models: Sequence[Model], subjects: Sequence[jax.Array], everyone: int) -> jax.Array:
    """The types' shares as [type, subject]. Each model gives those of its own `subjects`."""
    shares = jnp.zeros((count_types(models), everyone)).at[0].set(1.0)
    for model, own in zip(models, subjects, strict=True):
        if len(model.type_shares) > 1:
            given = jnp.stack([jnp.broadcast_to(share, everyone) for share in model.type_shares])
            plays = jnp.zeros(everyone, bool).at[own].set(True)
            shares = jnp.where(plays, jnp.pad(given, ((0, len(shares) - len(given)), (0, 0))), shares)
    return shares


def log_shares(shares: jax.Array) -> jax.Array:
    return jnp.where(shares > 0, jnp.log(jnp.where(shares > 0, shares, 1.0)), _NEVER)


@jax.custom_jvp
def mixed(log_likelihoods: jax.Array, shares: jax.Array) -> jax.Array:
    """Each subject's log-likelihood, from those under each type and the shares, both [type, subject]."""
    return jax.nn.logsumexp(log_likelihoods + log_shares(shares), axis=0)


@mixed.defjvp
def _mixed_derivative(
    given: tuple[jax.Array, jax.Array], changes: tuple[jax.Array, jax.Array]
) -> tuple[jax.Array, jax.Array]:
    """The derivative of `mixed`. A share of 0 has a gradient too, so that a search can leave that bound."""
    (log_likelihoods, shares), whole = given, mixed(*given)
    posterior = jnp.exp(log_likelihoods + log_shares(shares) - whole)
    ratios = jnp.exp(jnp.minimum(log_likelihoods - whole, 30.0))
    return whole, (posterior * changes[0] + ratios * changes[1]).sum(0)
