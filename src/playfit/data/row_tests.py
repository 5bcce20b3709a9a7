"""The formula of `where=`: a game file's formula language, with `in`, over a table's columns. Never executed."""

import ast
import re
import warnings
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from playfit import limits
from playfit.arrays import Array
from playfit.data.columns import column_called
from playfit.data.keys import id_key
from playfit.data.records import Records
from playfit.errors import InputError, counted, located, option, unknown
from playfit.games.formulas.formula import FUNCTIONS, ROUNDING, Formula
from playfit.notes import Caution

LONGEST = 100_000
"""Characters in a formula, which may list many ids."""

_HOW = """Write a test such as late == 1 and treat != "pilot", or session in (1, 2)."""
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')|`([^`]+)`""")

Constant = str | float


def rows_passing(records: Records, text: str) -> tuple[Array, list[str]]:
    """Whether each row passes, and notes: their count, then any values that the formula names and no row has."""
    with located("`where=`"):
        if not isinstance(text, str):
            raise InputError(f"is {text!r:.60}, not a formula. {_HOW}")
        limits.within(len(text), LONGEST, "characters in a formula", "Shorten it.")
        columns = _Columns(records)
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(_QUOTED.sub(columns.unquoted, text).replace("\n", " ").strip(), mode="eval")
            numeric = ast.unparse(columns.visit(tree))
        except InputError:
            raise
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(f"cannot read {text!r:.200}. {_HOW}") from None
        passed = abs(Formula.parse(numeric, columns.scope)(columns.scope)) > ROUNDING
    passed, notes = np.broadcast_to(passed, len(records)), list(dict.fromkeys(columns.notes))
    if not passed.any():
        raise InputError(
            " ".join([f"no row passes {option('where', text[:200])}.", *notes, "Check its names and values."])
        )
    return passed, [f"`where=` keeps {passed.sum():,} of {counted(len(records), 'row')}.", *notes]


class _Columns(ast.NodeTransformer):
    """Turns each column, and each test of a column for equality, into a name for numbers in `scope`."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.scope: dict[str, Array] = {}
        self.backticked: dict[str, str] = {}
        self.notes: list[str] = []

    def unquoted(self, found: re.Match[str]) -> str:
        """Text in quotes as it is, and a plain name for a column's name in backticks."""
        if found[1]:
            return found[1]
        name = f"_column_{len(self.backticked)}"
        self.backticked[name] = found[2]
        return name

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
        if (column := self._column(node)) is None:
            raise InputError(f"`{ast.unparse(node)}` is not allowed. {_HOW}")
        values, cells = self.records.values(column), self.records.column(column)
        values = np.where(blank := self._blank(column), np.nan, values)
        if len(words := cells[np.isnan(values) & ~blank]):
            raise InputError(
                f"{column} holds text, such as {words.iloc[0]!r}, so it can only be tested by ==, != or in. {_HOW}"
            )
        return self._named(column, values)

    visit_Attribute = visit_Name

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if not (isinstance(node.func, ast.Name) and node.func.id in FUNCTIONS):
            raise InputError(f"cannot call `{ast.unparse(node.func)}`. {_HOW}")
        return ast.Call(node.func, [self.visit(each) for each in node.args], node.keywords)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        sides = pairwise([node.left, *node.comparators])
        links = [self._link(left, op, right) for op, (left, right) in zip(node.ops, sides, strict=True)]
        return links[0] if len(links) == 1 else ast.BoolOp(ast.And(), links)

    def _link(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> ast.expr:
        if isinstance(op, ast.NotEq | ast.NotIn):  # so that an empty cell differs from every value
            return ast.UnaryOp(ast.Not(), self._link(left, ast.Eq() if isinstance(op, ast.NotEq) else ast.In(), right))
        if isinstance(op, ast.In):
            return self._among(left, right.elts if isinstance(right, ast.Tuple | ast.List | ast.Set) else [right])
        if isinstance(op, ast.Eq):
            return self._among(right, [left]) if _constant(left) is not None else self._among(left, [right])
        return ast.Compare(self._number(left), [op], [self._number(right)])

    def _among(self, left: ast.expr, choices: list[ast.expr]) -> ast.expr:
        column, constants = self._column(left), [_constant(each) for each in choices]
        if column is not None and None not in constants:
            return self._named(f"{column}_test", self._holds(column, [each for each in constants if each is not None]))
        tests = [self._equal(left, each) for each in choices]
        return ast.BoolOp(ast.Or(), [*tests, ast.Constant(0)]) if tests else ast.Constant(0)

    def _equal(self, left: ast.expr, right: ast.expr) -> ast.expr:
        first, second = self._column(left), self._column(right)
        if first and second and not all(is_numeric_dtype(self.records.column(each)) for each in (first, second)):
            return self._named(f"{first}_test", self._texts(first) == self._texts(second))
        return ast.Compare(self._number(left), [ast.Eq()], [self._number(right)])

    def _number(self, node: ast.expr) -> ast.expr:
        copy = ast.parse(ast.unparse(node), mode="eval").body  # a side may be in two links of a chain
        return self.visit(copy)  # type: ignore[no-any-return]

    def _holds(self, column: str, constants: list[Constant]) -> Array:
        """Whether each cell is one of the constants. Case and outer spaces are ignored, and "" is an empty cell.

        An id is the same in all its spellings, so that leaving a person out leaves out all their rows.
        """
        is_id = column in {self.records.found.get(key) for key in ("session", "subject", "match", "group")}
        spelt = id_key if is_id else str.casefold
        codes, texts = self.records.texts(column)
        first = np.unique(codes, return_index=True)[1]
        words, values = np.array(list(map(spelt, texts))), self.records.values(column)[first]
        numeric, found = is_numeric_dtype(self.records.column(column)), np.zeros(len(texts), bool)
        for each in constants:
            if isinstance(each, str):
                number = pd.to_numeric(each, errors="coerce") if numeric else np.nan
                same = (words == spelt(each.strip())) | (values == number)
            else:
                same = np.isclose(values, each, rtol=1e-15, atol=ROUNDING)
            if not same.any() and each != "":
                self.notes.append(Caution(f"`where=` names {each!r}, which no row has in {column}."))
            found |= same
        return np.asarray(found[codes] | (self._blank(column) if "" in constants else False))

    def _texts(self, column: str) -> Array:
        codes, texts = self.records.texts(column)
        return np.array([text.casefold() for text in texts])[codes]

    def _blank(self, column: str) -> Array:
        """In a column that the game reads, such as the rounds, a user's label for a missing value may be a value."""
        is_free = column not in self.records.found.values()
        return self.records.blank(column) | (self.records.coded(column) & is_free)

    def _column(self, node: ast.expr) -> str | None:
        """The column that a node names, as in `late`, `player.age` or a meaning such as `round`."""
        name = ast.unparse(node)
        if not isinstance(node, ast.Name | ast.Attribute) or not all(map(str.isidentifier, name.split("."))):
            return None
        name, names = self.backticked.get(name, name), list(self.records.sheet.frame.columns)
        if column := column_called(name, names) or self.records.found.get(name):
            return column
        raise InputError(f"{unknown('column', name, names)} If it is a value, put it in quotes.")

    def _named(self, column: str, values: Array) -> ast.Name:
        name = re.sub(r"\W", "_", f"_{column}_{len(self.scope)}", flags=re.ASCII)
        self.scope[name] = values.astype(float)
        return ast.Name(name)


def _constant(node: ast.expr) -> Constant | None:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Constant(value=int(number) | float(number)) if abs(number) < 1e300:
            return number
        case ast.UnaryOp(op=ast.USub(), operand=operand) if isinstance(value := _constant(operand), int | float):
            return -value
    return None
