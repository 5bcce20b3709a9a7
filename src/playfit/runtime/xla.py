"""All that depends on the internals of JAX and XLA. Check this file first when the cap on JAX's version is raised."""

from collections.abc import Callable
from typing import Any

import jax
from jax.interpreters.partial_eval import dce_jaxpr

COMPILER_OPTIONS = {
    "xla_disable_hlo_passes": "cse_barrier_expander,small-while-loop-hoisting,dot-library-rewriter",
    "xla_cpu_copy_insertion_use_region_analysis": True,
}
"""For speed on a CPU. Without those passes `once` holds, and short sums are not sent to a library made for long ones.
The analysis spares copies of a loop's state."""

REPLAY_OPTIONS = COMPILER_OPTIONS | {"xla_cpu_use_fusion_emitters": False}
"""XLA's older code generator compiles a replay a quarter faster, and it runs about as fast. Some simulations do not."""


def arguments_used(function: Callable[..., Any], **arguments: Any) -> set[str]:
    """The names of the arguments on which the function's result depends. It is traced, and not run."""
    traced = jax.make_jaxpr(lambda given: function(**given))(arguments).jaxpr
    used = jax.tree.unflatten(jax.tree.structure(arguments), dce_jaxpr(traced, [True] * len(traced.outvars))[1])
    return {name for name, leaves in used.items() if any(jax.tree.leaves(leaves))}
