"""A program that is compiled as one kernel gives what JAX gives by itself."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from playfit.arrays import once
from playfit.runtime.xla import kernel

X = np.random.default_rng(0).normal(size=(3, 5, 6)).astype(np.float32)


def applied(function, *arguments):
    return function(*arguments)


def products(x):
    pairs = ("abc,dbc->ad", "abc,abd->acd", "abc,abc->b", "abc,dec->abde", "abc,abc->", "abc,ade->abcde")
    whole = (10 * x).astype(jnp.int32)
    return [jnp.einsum(each, x, x[::-1]) for each in pairs], whole[0] @ whole[1].T, x[0, :, :0] @ x[0, :0]


def loops(x):
    def step(state, row):
        stored = once(jnp.exp(-abs(state)))
        return jax.lax.cond(row.sum() > 0, lambda: stored + row, lambda: stored.at[jnp.array([0, 0])].add(1)), stored

    return jax.grad(lambda x: jax.lax.scan(step, x[0], x)[1].cumsum(1).sum())(x)


@pytest.mark.parametrize(
    ("function", "is_one"),
    [
        (products, True),
        (loops, True),
        (lambda x: (jnp.sort(once(x), 1), jax.lax.top_k(x, 2)), False),
        (lambda x: jnp.linalg.solve(x[0] @ x[0].T + jnp.eye(5), x[1]), False),
        (lambda x: jax.pure_callback(np.sin, x, x), False),
        (lambda x: jax.debug.callback(lambda _: None, x, ordered=True) or 2 * x, False),
    ],
)
def test_a_program_is_one_kernel_unless_it_needs_the_runtime_and_its_results_are_the_same(function, is_one):
    with jax.default_device("cpu"):
        compiled = kernel(applied, True).lower(function, X).compile()
        both = compiled(X), jax.jit(function)(X)
    assert ("xla_cpu_small_call" in compiled.as_text()) == is_one
    for found, wanted in zip(*map(jax.tree.leaves, both), strict=True):
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4)


def test_arguments_may_be_empty_or_come_to_nothing():
    def function(x, unread, cancelled, empty):
        return x, jnp.where(True, x, cancelled).sum() + empty.sum(), 2 * empty

    with jax.default_device("cpu"):
        same, total, empty = kernel(applied, True)(function, X, X + 1, X + 2, X[:0])
    assert (np.array_equal(same, X), float(total), empty.shape) == (True, pytest.approx(X.sum(), 1e-4), (0, 5, 6))
