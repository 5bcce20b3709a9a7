"""Restrictions on a fit's estimates as users type them, such as `delta=0, rho=phi`. They are parsed, and never run."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from playfit.arrays import Array
from playfit.errors import InputError, unknown

_MOST_CHARACTERS = 2_000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


class Restriction(NamedTuple):
    """Its left side less its right side is the `gap`, which has a `gradient` in the estimates."""

    text: str
    gap: float
    gradient: Array


def read_restrictions(text: str, rows: Mapping[str, int], estimates: Array) -> list[Restriction]:
    """`rows` gives the place of each name among the `estimates`. A chain such as a=b=c is two restrictions."""
    names = sorted(rows, key=len, reverse=True)
    spelt = "|".join(f"({re.escape(name).replace(re.escape(' '), ' *')})" for name in names)
    marked = re.sub(rf"(?<![\w.])(?:{spelt})(?![\w\[:])", lambda found: f"_{(found.lastindex or 0) - 1}_", text)
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"the restrictions pass the limit of {_MOST_CHARACTERS:,} characters.")
    unreadable = InputError(f"cannot read the restrictions {text!r}. Write them as in 'delta=0, rho=phi'.")
    if stray := re.search(r"(?<![\w.])(?!_\d+_)[^\W\d][\w.:]*(\[[^]]*\]|\([^)]*\))*", marked):
        raise unknown("estimate", re.sub(r"_(\d+)_", lambda found: names[int(found[1])], stray[0]), rows)

    def value(node: ast.expr) -> Array:
        """As a complex number for each estimate, whose imaginary part carries the derivative in that estimate."""
        match node:
            case ast.Constant(value=int() | float() as number):
                return np.full(len(estimates), complex(number))
            case ast.Name(id=name) if re.fullmatch(r"_\d+_", name) and int(name[1:-1]) < len(names):
                row = rows[names[int(name[1:-1])]]
                return np.asarray(estimates[row] + 1e-30j * (np.arange(len(estimates)) == row))
            case ast.BinOp(op=sign) if type(sign) in _OPERATORS:
                return np.asarray(_OPERATORS[type(sign)](value(node.left), value(node.right)))
            case ast.UnaryOp(op=sign) if type(sign) in _OPERATORS:
                return np.asarray(_OPERATORS[type(sign)](value(node.operand)))
        raise unreadable

    found = []
    for equation in marked.split(","):
        if len(sides := [side.strip() for side in re.split("==?", equation)]) < 2:
            raise unreadable
        for left, right in pairwise(sides):
            try:
                with np.errstate(all="ignore"):
                    gap = value(ast.parse(left, mode="eval").body) - value(ast.parse(right, mode="eval").body)
            except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
                raise unreadable from None
            shown = re.sub(r"_(\d+)_", lambda each: names[int(each[1])], f"{left} = {right}")
            if not (np.isfinite(gap).all() and gap.imag.any()):
                raise InputError(f"{shown} restricts no estimate, or is undefined at the estimates.")
            found.append(Restriction(shown, float(gap[0].real), gap.imag * 1e30))
    return found
