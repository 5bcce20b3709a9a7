"""What depends on the internals of JAX and XLA.

Check this file, and the command's `QUICK_COMPILING`, first when the cap on JAX's version is raised.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, wraps
from itertools import compress
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from jax._src import compilation_cache
from jax._src.interpreters import mlir
from jax._src.lax.lax import optimization_barrier_p
from jax.extend.core import ClosedJaxpr, Primitive
from jax.interpreters.partial_eval import dce_jaxpr
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import mhlo, stablehlo

_OPTIONS = {
    "xla_disable_hlo_passes": "small-while-loop-hoisting,dot-library-rewriter,cpu-parallel-task-assigner",
    "xla_cpu_use_fusion_emitters": False,
    "xla_cpu_enable_concurrency_optimized_scheduler": False,
    "xla_cpu_copy_insertion_use_region_analysis": True,
    "xla_cpu_prefer_vector_width": 512,
    "xla_cpu_parallel_codegen_split_count": 1,
}
"""Only XLA's older code generator can make one kernel of a program. Short sums are not sent to a library
made for long ones, nor shared among XLA's threads. The analysis spares copies of a loop's state."""
_FROM_LIBRARIES = re.compile(r"hlo\.(custom_call|sort|top_k|fft|convolution|cholesky|triangular_solve)")
"""Operations that only XLA's runtime can carry out."""

if os.environ.get("JAX_CPU_ENABLE_ASYNC_DISPATCH") == "false":  # the command sets this, and JAX does not read it
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # type: ignore[no-untyped-call]


@contextmanager
def on_cpu() -> Iterator[None]:
    """Within this JAX has 64-bit types, and computes on the CPU. Only long simulations are faster on a GPU."""
    with jax.enable_x64(True), jax.default_device("cpu"):
        yield


@cache
def kernel(function: Callable[..., Any], is_brief: bool = False) -> Callable[..., Any]:
    """Compile a function whose first argument is static, and whose results are not differentiated further.

    Call it `on_cpu`, where it becomes one piece of machine code. XLA would make one of each step and schedule them
    among its threads, which takes longer than such short steps do. Code that `is_brief` is not optimised: it compiles
    in half the time, and runs up to twenty times as long.
    """

    @wraps(function)
    def whole(static: Any, *arguments: Any) -> Any:
        def traced(*given: Any) -> Any:
            return function(static, *jax.tree.map(lambda part: part if part.size else jnp.zeros_like(part), given))

        closed, results = jax.make_jaxpr(traced, return_shape=True)(*arguments)
        leaves, count, structure = jax.tree.leaves(arguments), len(closed.out_avals), jax.tree.structure(results)
        jaxpr: Any
        jaxpr, used = dce_jaxpr(closed.jaxpr, [True] * count)
        # XLA aborts if a kernel comes to have an idle argument. So each is a result too, and none is empty.
        program = _pruned(ClosedJaxpr(jaxpr.replace(outvars=[*jaxpr.outvars, *jaxpr.invars]), closed.consts), {})
        return jax.tree.unflatten(structure, _KERNEL.bind(*compress(leaves, used), program=program)[:count])

    options = _OPTIONS | {"xla_backend_optimization_level": int(not is_brief)}
    return jax.jit(whole, static_argnums=0, compiler_options=options)


def _pruned(closed: ClosedJaxpr, done: dict[ClosedJaxpr, ClosedJaxpr]) -> ClosedJaxpr:
    """The program without steps whose results are unused. JAX leaves those in a `while` loop, and lowers them all."""

    def of_step(step: Any) -> Any:
        inner = {name: _pruned(each, done) for name, each in step.params.items() if isinstance(each, ClosedJaxpr)}
        return step.replace(params=step.params | inner) if inner else step

    if closed not in done:
        jaxpr: Any = dce_jaxpr(closed.jaxpr, [True] * len(closed.out_avals), instantiate=True)[0]
        done[closed] = ClosedJaxpr(jaxpr.replace(eqns=list(map(of_step, jaxpr.eqns))), closed.consts)
    return done[closed]


def _lower_kernel(context: Any, *arguments: Any, program: ClosedJaxpr) -> Any:
    """A call that is marked as XLA marks its own small loops, unless it needs XLA's runtime."""
    module = context.module_context
    own = (optimization_barrier_p, _lower_once), (jax.lax.dot_general_p, mlir.lower_fun(_product, False))
    rules = replace(module.lowering_parameters, override_lowering_rules=own)
    context.module_context = module.replace(lowering_parameters=rules)
    results = mlir.core_call_lowering(context, *arguments, name="kernel", call_jaxpr=program)
    marks: dict[str, Any] = {"xla_cpu_small_call": ir.StringAttr.get("true"), "inlineable": ir.StringAttr.get("false")}
    if not _FROM_LIBRARIES.search(module.module.operation.get_asm(large_elements_limit=1, assume_verified=True)):
        results[0].owner.attributes["mhlo.frontend_attributes"] = ir.DictAttr.get(marks)
    return results


def _lower_once(_: Any, *arrays: Any) -> list[Any]:
    """A kernel can hold no barrier, but XLA fuses no steps across a dependency either."""
    return [mhlo.add_dependency(each, stablehlo.create_token()) for each in arrays]


def _product(*factors: jax.Array, dimension_numbers: Any, preferred_element_type: Any, **_: Any) -> Any:
    """A product of matrices as a sum of outer products. A kernel's own would go number by number."""
    outer: Any = lambda left, right: left[..., *[None] * right.ndim] * right  # noqa: E731
    rows = []
    for factor, summed, shared in zip(factors, *dimension_numbers, strict=True):
        moved = jnp.moveaxis(factor, (*summed, *shared), range(len(summed) + len(shared)))
        rows.append(jax.lax.collapse(moved, 0, len(summed)).astype(preferred_element_type or factor.dtype))
    for _axis in shared:
        outer = jax.vmap(outer)
    zeros = jnp.zeros_like(outer(*(each.sum(0, dtype=each.dtype) for each in rows)))
    return jax.lax.scan(lambda total, pair: (total + outer(*pair), None), zeros, rows, unroll=4)[0]


_KERNEL: Any = Primitive("kernel")
_KERNEL.multiple_results = True
_KERNEL.def_effectful_abstract_eval(lambda *_, program: (program.out_avals, program.effects))
mlir.register_lowering(_KERNEL, _lower_kernel, cacheable=False)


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
