"""Formulas: parsed and checked against a short grammar, then evaluated on arrays. Never executed."""

import ast
import hashlib
import math
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise

import numpy as np

from playfit import limits
from playfit.arrays import AnyArray, Namespace, once
from playfit.errors import InputError, unknown

FUNCTIONS = ("abs", "ceil", "exp", "floor", "log", "max", "min", "round", "sqrt")
REDUCTIONS = ("sum", "mean", "median", "min", "max", "rank", "ties")
"""Functions of what a formula gives for each member of the group."""
OF_TWO_MEMBERS = ("own", "their", "given", "received")
ROUNDING = 1e-12
"""Numbers this close count as equal, so that `0.1 + 0.2 == 0.3` holds as it does on paper."""
_RESIDUE = 1e-13
"""A sum that is less than this share of one of its terms is 0."""

_DIVISIONS = (ast.Div, ast.FloorDiv, ast.Mod)
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Pow, *_DIVISIONS)
_COMPARISONS: dict[type, Callable[[AnyArray, AnyArray, AnyArray], AnyArray]] = {
    ast.Eq: lambda a, b, slack: abs(a - b) <= slack,
    ast.NotEq: lambda a, b, slack: abs(a - b) > slack,
    ast.Lt: lambda a, b, slack: a < b - slack,
    ast.LtE: lambda a, b, slack: a <= b + slack,
    ast.Gt: lambda a, b, slack: a > b + slack,
    ast.GtE: lambda a, b, slack: a >= b - slack,
}
_GRAMMAR = f"Use + - * / // % **, comparisons, and, or, not, `a if test else b`, {', '.join(FUNCTIONS)}."

Scope = Mapping[str, AnyArray]
"""The value of each name, with text as its `text_code`."""


def text_code(text: str) -> float:
    """A number that stands for text in an array. Case and outer spaces are ignored."""
    return float(int.from_bytes(hashlib.blake2b(text.strip().casefold().encode(), digest_size=6).digest()))


@dataclass(frozen=True)
class Formula:
    """A checked formula. Its value is NaN wherever it divides by zero or has no real result."""

    text: str
    texts: frozenset[str]
    names: frozenset[str] = field(compare=False)
    tree: ast.expr = field(compare=False, repr=False)

    @classmethod
    def parse(
        cls, source: str | float, numbers: Collection[str] = (), texts: Collection[str] = (), over: Collection[str] = ()
    ) -> "Formula":
        """Check `source`, which may use the names in `numbers` and compare those in `texts`.

        `over` names the sets of members over which it may take sums and the like. A `View` evaluates those.
        """
        text = str(source).strip()
        limits.within(len(text), limits.FORMULA_LENGTH, "characters in a formula", "Shorten it.")
        tree = _syntax_tree(text)
        _Grammar(numbers, texts, over).number(tree, 1)
        names = frozenset(_names(tree))
        return cls(text, names & set(texts), names, tree)

    def __call__(self, scope: Scope, xp: Namespace = np) -> AnyArray:
        with np.errstate(all="ignore"):
            return Evaluator(xp, scope, self.texts, has_gaps=False).value(self.tree)

    def quoted(self) -> set[str]:
        """The pieces of text that the formula holds in quotes."""
        constants = (node.value for node in ast.walk(self.tree) if isinstance(node, ast.Constant))
        return {value for value in constants if isinstance(value, str)}


def named(name: str) -> Formula:
    """The formula that is just a name."""
    return Formula(name, frozenset(), frozenset([name]), ast.Name(name))


def operands(node: ast.expr) -> list[ast.expr]:
    """The parts of a checked formula that have values."""
    return (
        node.args if isinstance(node, ast.Call) else [c for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr)]
    )


def group_function(node: ast.expr) -> tuple[str, str] | None:
    """If the node calls a function of the group's members: its name, and the members `over` whom it goes."""
    match node:
        case ast.Call(func=ast.Name(id=name), args=[_], keywords=keywords) if name in (*REDUCTIONS, *OF_TWO_MEMBERS):
            over = keywords[0].value if keywords else ast.Name("others" if name in OF_TWO_MEMBERS else "group")
            members = over.id if isinstance(over, ast.Name) else over.value if isinstance(over, ast.Constant) else over
            return name, "neighbours" if members == "neighbors" else str(members)
    return None


def _names(node: ast.expr) -> set[str]:
    return {node.id} if isinstance(node, ast.Name) else set().union(*map(_names, operands(node)))


def _syntax_tree(text: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"(\n{text}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else "it is malformed"
        raise InputError(f"cannot read the formula {text!r} ({reason}). {_GRAMMAR}") from None
    if tree.lineno == 1:  # the brackets that let a formula span lines became part of it
        raise InputError(f"cannot read the formula {text!r}. Check its brackets, and write decimals with a point.")
    return tree


def _is_text(node: ast.expr, texts: Collection[str]) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str)
    return isinstance(node, ast.Name) and node.id in texts


@dataclass(frozen=True)
class _Grammar:
    numbers: Collection[str]
    texts: Collection[str]
    over: Collection[str]

    def number(self, node: ast.expr, depth: int) -> None:
        limits.within(depth, limits.FORMULA_DEPTH, "levels of nesting in a formula", "Simplify it.")
        for child in self._operands(node):
            self.number(child, depth + 1)

    def _operands(self, node: ast.expr) -> list[ast.expr]:
        if _is_text(node, self.texts):
            raise InputError(f"{ast.unparse(node)} is text, so it can only be compared with text, by == or !=.")
        if self.over and isinstance(node, ast.Call) and (found := group_function(node)):
            if [each.arg for each in node.keywords] not in ([], ["over"] * (found[0] in REDUCTIONS)):
                raise InputError(f"`{ast.unparse(node)}`: write it as in sum(action) or sum(action, over=others).")
            if found[1] not in self.over:
                raise unknown("set of members", found[1], self.over)
            return node.args
        match node:
            case ast.Constant(value=int(value) | float(value)) if abs(value) < 1e300:
                return []
            case ast.Name(id=name):
                if name not in self.numbers:
                    raise unknown("name", name, [*self.numbers, *self.texts])
                return []
            case ast.UnaryOp(op=ast.UAdd() | ast.USub() | ast.Not(), operand=operand):
                return [operand]
            case ast.BinOp(op=ast.BitXor()):
                raise InputError(f"`{ast.unparse(node)}` uses ^. Write a power with **.")
            case ast.BinOp(left=left, op=op, right=right) if isinstance(op, _ARITHMETIC):
                return [left, right]
            case ast.BoolOp(values=values):
                return values
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return [test, body, orelse]
            case ast.Compare(left=left, ops=ops, comparators=rest) if all(type(op) in _COMPARISONS for op in ops):
                of_text = all(_is_text(side, self.texts) for side in (left, *rest))
                return [] if of_text and all(isinstance(op, ast.Eq | ast.NotEq) for op in ops) else [left, *rest]
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in FUNCTIONS:
                if name in ("min", "max") and len(arguments) < 2:
                    raise InputError(f"`{ast.unparse(node)}`: give {name} two or more arguments.")
                if name not in ("min", "max") and len(arguments) != 1:
                    raise InputError(f"`{ast.unparse(node)}`: give {name} one argument.")
                return arguments
            case ast.Call(func=ast.Name(id=name)) if self.over and name in (*REDUCTIONS, *OF_TWO_MEMBERS):
                raise InputError(f"`{ast.unparse(node)}`: write it as in sum(action) or sum(action, over=others).")
            case ast.Call(func=function):
                raise InputError(f"a formula cannot call `{ast.unparse(function)}` like this. {_GRAMMAR}")
        raise InputError(f"`{ast.unparse(node)}` is not allowed in a formula. {_GRAMMAR}")


@dataclass(frozen=True)
class Evaluator:
    """Works out a checked formula on arrays."""

    xp: Namespace
    scope: Scope
    texts: Collection[str]
    has_gaps: bool
    """Whether a name may be undefined, as in data, where a move or a cell can be missing."""

    def value(self, node: ast.expr) -> AnyArray:
        xp = self.xp
        match node:
            case ast.Constant(value=str(text)):
                return np.float64(text_code(text))
            case ast.Constant(value=int(number) | float(number)):
                return np.float64(number)
            case ast.Name(id=name):
                return xp.asarray(self.scope[name], dtype=float)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self._branch(operand, 0.0, 1.0)
            case ast.UnaryOp(op=op, operand=operand):
                return -self.value(operand) if isinstance(op, ast.USub) else self.value(operand)
            case ast.BinOp(left=left, op=op, right=right):
                return self._arithmetic(op, self.value(left), self.value(right))
            case ast.BoolOp(op=ast.And(), values=values):
                return reduce(lambda rest, first: self._branch(first, rest, 0.0), reversed(values), 1.0)
            case ast.BoolOp(values=values):
                return reduce(lambda rest, first: self._branch(first, 1.0, rest), reversed(values), 0.0)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self._branch(test, self.value(body), self.value(orelse))
            case ast.Compare(left=left, ops=ops, comparators=rest):
                sides = [self.value(side) for side in (left, *rest)]
                exact = _is_text(left, self.texts)
                links = [self._compare(op, a, b, exact) for op, (a, b) in zip(ops, pairwise(sides), strict=True)]
                holds = xp.where(reduce(xp.logical_and, links), 1.0, 0.0)
                return self._unless_undefined(node, sum(sides), holds)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._call(name, [self.value(argument) for argument in arguments])
        raise AssertionError(ast.dump(node))

    def _branch(self, test: ast.expr, then: AnyArray, otherwise: AnyArray) -> AnyArray:
        value, most = self.value(test), max(np.size(then), np.size(otherwise))
        # XLA would work out a side that a whole group shares again for each of its members and their actions.
        then, otherwise = (once(side) if 1 < np.size(side) < most else side for side in (then, otherwise))
        return self._unless_undefined(test, value, self.xp.where(abs(value) > ROUNDING, then, otherwise))

    def _unless_undefined(self, node: ast.expr, value: AnyArray, result: AnyArray) -> AnyArray:
        """A test of an undefined value is undefined, where plain floating point would call it false."""
        may_be_undefined = self.has_gaps or any(
            isinstance(part, (ast.Pow, *_DIVISIONS)) or getattr(part, "id", "") in ("exp", "log", "sqrt")
            for part in ast.walk(node)
        )
        return self.xp.where(self.xp.isnan(value), math.nan, result) if may_be_undefined else result

    def _arithmetic(self, op: ast.operator, a: AnyArray, b: AnyArray) -> AnyArray:
        xp = self.xp
        match op:
            case ast.Add():
                return self._cancelled(a + b, a)
            case ast.Sub():
                return self._cancelled(a - b, a)
            case ast.Mult():
                return a * b
            case ast.Pow():
                power = xp.power(a, b)
                return xp.where(xp.isfinite(power + a + b), power, math.nan)
        ratio = a / xp.where(abs(b) > ROUNDING, b, math.nan)
        if isinstance(op, ast.Div):
            return ratio
        return self._floor(ratio) if isinstance(op, ast.FloorDiv) else self._cancelled(a - b * self._floor(ratio), a)

    def _cancelled(self, result: AnyArray, term: AnyArray) -> AnyArray:
        """0 where terms cancel. What rounding leaves of them differs between NumPy and XLA, even in sign."""
        return self.xp.where(abs(result) < _RESIDUE * abs(term), 0.0, result)

    def _floor(self, value: AnyArray) -> AnyArray:
        return self.xp.floor(value + ROUNDING * (1 + abs(value)))

    def _compare(self, op: ast.cmpop, a: AnyArray, b: AnyArray, exact: bool) -> AnyArray:
        return _COMPARISONS[type(op)](a, b, 0.0 if exact else ROUNDING * (1 + abs(b)))

    def _call(self, name: str, arguments: list[AnyArray]) -> AnyArray:
        first = arguments[0]
        if name == "abs":
            return abs(first)
        if name in ("exp", "log", "sqrt"):
            result = getattr(self.xp, name)(first)
            return self.xp.where(self.xp.isfinite(result), result, math.nan)
        if name in ("floor", "ceil"):
            return self._floor(first) if name == "floor" else 0.0 - self._floor(-first)
        if name == "round":
            size = self._floor(abs(first) + 0.5)
            return self.xp.where(first < 0, 0.0 - size, size)
        return reduce(self.xp.minimum if name == "min" else self.xp.maximum, arguments)
