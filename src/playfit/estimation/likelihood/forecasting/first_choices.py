"""How often each action is chosen first, smoothed so that a few people or many actions do not overfit.

A group's estimate is (its counts, partly spread over nearby actions, + `prior` x a broader estimate)/(its number of
choices + `prior`). The broadest estimate is even chances. How much to spread, and the weight `prior`, are those that
best forecast each person's first choices from everyone else's.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from scipy.sparse import csr_array

from playfit.arrays import Array

_PRIORS = (1e9, *(2.0**power for power in range(10, -1, -1)))
"""The prior weights to try, counted in choices. The first keeps the broader estimate, and wins a tie."""
_PRICE = 2.0
"""The gain in log-likelihood that it takes to leave the broader estimate, as AIC charges for two tuned values."""
_BANDWIDTHS = (0.2, 0.1, 0.05, 0.02)
"""The kernel bandwidths to try, as shares of the range of the actions."""
_SPREAD_SHARES = (1.0, 0.8, 0.5)
"""How much of a count is spread to nearby actions. The rest stays, since people favour round numbers."""


def smoothed_frequencies(
    action: Array, person: Array, nested_groups: Sequence[tuple[Array, Array]], actions: int, values: Array | None
) -> tuple[list[Array], float]:
    """Probabilities [group, action] for each of several ever finer groupings of the choices, and the effective number
    of parameters: how much better the finest fit the choices than they do with each person's own left out.

    `action` and `person` have an entry for each choice. A grouping is each choice's group, and each group's place in
    the grouping before (0 in the first). `values` are the actions' numbers, if they are ordered.
    """
    broader, left_out = np.full((1, actions), 1 / actions), np.full(len(action), 1 / actions)
    found: list[Array] = []
    for group, parent in nested_groups:
        broader = broader[parent]
        if len(action) and (not found or len(parent) > len(found[-1])):
            broader, left_out = _shrunk(action, person, group, broader, left_out, values)
        found.append(broader)
    return found, float(np.log(broader[group, action] / left_out).sum())


def _shrunk(
    action: Array, person: Array, group: Array, broader: Array, broader_left_out: Array, values: Array | None
) -> tuple[Array, Array]:
    """Each group's probabilities, and each choice's probability with its person's choices left out."""
    own = np.unique([person, group], axis=1, return_inverse=True)[1].ravel()
    counts, own_counts = (
        csr_array((np.ones(len(action)), (rows, action)), shape=(size, broader.shape[1]))
        for rows, size in ((group, len(broader)), (own, own.max() + 1))
    )
    sizes: Array = counts.sum(1)
    others = sizes[group] - own_counts.sum(1)[own]
    best = -np.inf
    for kernel in _kernels(broader.shape[1], values):
        spread = counts @ kernel
        from_others = (spread[group, action] - (own_counts @ kernel)[own, action]).clip(0)
        for prior in _PRIORS:
            left_out = (from_others + prior * broader_left_out) / (others + prior)
            if (score := np.log(left_out).sum() - _PRICE * (prior < _PRIORS[0])) > best + 1e-6:
                best, found = score, ((spread + prior * broader) / (sizes[:, None] + prior), left_out)
    return found


def _kernels(actions: int, values: Array | None) -> Iterator[Array]:
    """Ways to share out a choice of each action, as [action chosen, action]."""
    yield np.eye(actions)
    if values is not None:
        distances = (values[:, None] - values) / np.ptp(values)
        for bandwidth, share in product(_BANDWIDTHS, _SPREAD_SHARES):
            near = np.exp(-((distances / bandwidth) ** 2) / 2)
            yield share * near / near.sum(1, keepdims=True) + (1 - share) * np.eye(actions)
