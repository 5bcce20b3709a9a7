import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from playfit import InputError
from playfit.games.formulas.formula import Formula, text_code


def value(text, **scope):
    texts = [name for name, each in scope.items() if isinstance(each, str)]
    formula = Formula.parse(text, scope.keys() - set(texts), texts)
    return float(formula({name: text_code(each) if name in texts else each for name, each in scope.items()}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 + 3 * 4 ** 2 / 8", 8),
        ("-7 // 2", -4),
        ("-7 % 3", 2),
        ("round(2.5) + 10 * round(-0.5)", -7),
        ("round(1.005 * 100)", 101),
        ("0.1 + 0.2 == 0.3", 1),
        ("0.1 + 0.2 > 0.3", 0),
        ("(0.3 - 3 * 0.1) ** 0.5 + (-0.3 + 3 * 0.1) + 0.3 % 0.1", 0),
        ("1e12 + 1 - 1e12", 1),
        ("1 < 2 < 2", 0),
        ("10 * (2 and 3) + (0 or 5) + 100 * (not 0)", 111),
        ("min(3, 1, 2) + max(1, 5) + abs(-2)", 8),
        ("1 / 0 if 0 else 4", 4),
        ("0 and 1 / 0", 0),
        ("1 +  # a comment\n 2", 3),
    ],
)
def test_arithmetic_comes_out_as_on_paper(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize(
    "text", ["1 / 0", "1 / 0 > 1", "min(1, 1 / 0)", "1 / (1 / 0)", "2 if 5 % 0 else 3", "(-1) ** 0.5", "(1 / 0) ** 0"]
)
def test_nothing_hides_an_undefined_value(text):
    assert math.isnan(value(text))


def test_text_is_compared_without_case_or_outer_spaces():
    assert value("10 * (treat == 'High') + (treat != 'low')", treat=" high") == 11


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sin(1)", "cannot call `sin`"),
        ("__import__('os').getcwd()", "cannot call"),
        ("k.real", "not allowed"),
        ("[1, 2][0]", "not allowed"),
        ("2 ^ 3", r"Write a power with \*\*"),
        ("kk + 1", "Did you mean 'k'"),
        ("1,5 * k", "decimals with a point"),
        ("1) + (2", "brackets"),
        ("k = 1", "cannot read"),
        ("treat + 1", "is text"),
        ("treat == 1", "is text"),
        ("round(k, 2)", "one argument"),
        ("1 + " * 600 + "1", "past the limit of 2,000"),
        ("-" * 150 + "1", "levels of nesting"),
    ],
)
def test_anything_else_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        value(text, k=1, treat="a")


expressions = st.recursive(
    st.sampled_from(["x", "y", "1", "2", "7"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "<", ">=", "==", "!="]), inner),
        st.builds("({} if {} else {})".format, inner, inner, inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
    ),
    max_leaves=8,
)


@given(expressions, st.integers(-5, 5), st.integers(-5, 5))
def test_whole_number_formulas_agree_with_python(text, x, y):
    assert value(text, x=x, y=y) == eval(text, {"x": x, "y": y})


def test_jax_gives_what_numpy_gives():
    formula = Formula.parse("round(x / 4) + (x * 0.1 == 0.3) + (1 / x if x else 0) + x // 3", ["x"])
    x = np.arange(-12.0, 13)
    with jax.enable_x64(True):
        np.testing.assert_allclose(jax.jit(lambda x: formula({"x": x}, jnp))(x), formula({"x": x}), atol=1e-12)
