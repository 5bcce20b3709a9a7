"""Choice among whole strategies, by recursion over the role's information sets and never by listing them.

Strategies are reduced: they say nothing where the role's own earlier moves rule a set out.
"""

from typing import cast

import jax
import jax.numpy as jnp

from playfit.arrays import once, sum_by
from playfit.models.axes import Number
from playfit.models.setting import Setting, highest, total


def reply(setting: Setting, direct: jax.Array, lam: Number | None, tilt: Number = 0.0) -> jax.Array:
    """Probabilities [set, slot, person] of logit choice among strategies; if `lam` is None, among the best ones.

    `direct` is what `Rules.move_values` gives, and `tilt` is added to each set's scores.
    """
    role = setting.rules.roles[setting.role]
    if role.depth == 1:
        return setting.best(direct, setting.prepared["scale"]) if lam is None else setting.logit(lam * direct + tilt)

    def by_parent(by_set: jax.Array) -> jax.Array:
        """The sum, for each move, over the sets that follow it."""
        sums = sum_by(by_set[:, 0], role.move_numbers(role.parents), role.slots.size + 1, jnp)
        return cast(jax.Array, sums[:-1].reshape(*role.slots.shape, -1))

    values, scores = direct, jnp.zeros_like(direct) if lam is None else lam * direct
    # Each pass settles the sets one move further from the end. At infinite precision a score is the log of the number
    # of best continuations.
    for remaining in reversed(range(role.depth)):
        scores = jnp.where(setting.legal, scores, -jnp.inf)
        if lam is None:
            top = highest(jnp.where(setting.legal, values, -jnp.inf))
            scores = jnp.where(values >= top - setting.slack(setting.prepared["scale"]), scores, -jnp.inf)
            values = direct + by_parent(top)
        if remaining:
            peak = jax.lax.stop_gradient(highest(scores))  # as in `logsumexp`, whose reductions are slow
            onward = by_parent(once(peak + jnp.log(total(jnp.exp(scores - peak)))))
            scores = once(onward if lam is None else lam * direct + onward)
    return setting.logit(scores + tilt)
