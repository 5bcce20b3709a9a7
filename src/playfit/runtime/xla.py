"""All that depends on the internals of JAX and XLA. Check this file first when the cap on JAX's version is raised."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import jax
from jax._src import compilation_cache
from jax.interpreters.partial_eval import dce_jaxpr

_PASSES_OFF = (
    "cse_barrier_expander",
    "small-while-loop-hoisting",
    "dot-library-rewriter",
    "cpu-parallel-task-assigner",
)
COMPILER_OPTIONS: dict[str, Any] = {
    "xla_disable_hlo_passes": ",".join(_PASSES_OFF),
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
    "xla_cpu_copy_insertion_use_region_analysis": True,
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_parallel_codegen_split_count": 1,
    "xla_backend_optimization_level": 1,
}
"""For speed on a CPU. Without those passes `once` holds, and short sums are not sent to a library made for long ones.
Steps are too short to share among XLA's threads, which can triple their cost, so playfit's threads take whole tasks.
The analysis spares copies of a loop's state. Further optimisation costs time and gains none."""

QUICK_TO_COMPILE: dict[str, Any] = COMPILER_OPTIONS | {"xla_cpu_use_fusion_emitters": False}
"""XLA's older code generator compiles in half the time or less. Replays then run as fast. Simulations take two to five
times as long, so only brief ones gain."""

RUN_SELDOM: dict[str, Any] = QUICK_TO_COMPILE | {"xla_backend_optimization_level": 0}
"""With no optimisation, code compiles in a third of that time again, and runs five times as long."""


def effort_for(work: float) -> dict[str, Any]:
    """The options for a simulation. At a `work` of 1, compiling it fully takes about as long as running it."""
    return COMPILER_OPTIONS if work >= 1 else QUICK_TO_COMPILE if work >= 0.05 else RUN_SELDOM


MOST_MAPPINGS = Path("/proc/sys/vm/max_map_count")
"""Where Linux says how many regions of memory a process may map: usually 65,530."""


def jit(function: Callable[..., Any], **options: Any) -> jax.stages.Wrapped:
    """`jax.jit`, which first makes room whenever it has to compile."""

    @wraps(function)
    def traced(*arguments: Any, **keywords: Any) -> Any:
        _make_room()
        return function(*arguments, **keywords)

    return jax.jit(traced, **options)


def replay_jit(function: Callable[..., Any], is_seldom: Callable[..., bool]) -> Callable[..., Any]:
    """Compile a function whose first argument is static, with as little effort as `is_seldom` says of its arguments."""
    usual, seldom = (jit(function, static_argnums=0, compiler_options=each) for each in (QUICK_TO_COMPILE, RUN_SELDOM))
    return wraps(function)(lambda *arguments: (seldom if is_seldom(*arguments) else usual)(*arguments))


def _make_room() -> None:
    """Forget all compiled code when few mappings are left. What is needed again is compiled again.

    JAX keeps that code for good, a model's takes about a thousand mappings, and XLA crashes when there are none.
    """
    with suppress(OSError):  # other systems have neither these files nor the limit
        if Path("/proc/self/maps").read_bytes().count(b"\n") > 0.75 * int(MOST_MAPPINGS.read_text()):
            jax.clear_caches()  # type: ignore[no-untyped-call]


_read_compiled = compilation_cache.get_executable_and_time


def _read_or_discard(key: str, *arguments: Any) -> Any:
    """Compiled code from the cache on disk. JAX never overwrites an entry, so a damaged one would stay for good."""
    try:
        return _read_compiled(key, *arguments)
    except Exception:
        with suppress(OSError):
            Path(jax.config.values["jax_compilation_cache_dir"], f"{key}-cache").unlink()
        return None, None


compilation_cache.get_executable_and_time = _read_or_discard  # type: ignore[assignment]


def arguments_used(function: Callable[..., Any], **arguments: Any) -> set[str]:
    """The names of the arguments on which the function's result depends. It is traced, and not run."""
    traced = jax.make_jaxpr(lambda given: function(**given))(arguments).jaxpr
    used = jax.tree.unflatten(jax.tree.structure(arguments), dce_jaxpr(traced, [True] * len(traced.outvars))[1])
    return {name for name, leaves in used.items() if any(jax.tree.leaves(leaves))}
