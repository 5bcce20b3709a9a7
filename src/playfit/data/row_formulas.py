"""The formulas of `where=` and `derive=`: a game file's language, with `in`, over a table's columns. Never executed."""

import ast
import re
import warnings
from dataclasses import replace
from itertools import pairwise
from typing import cast

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from playfit import limits
from playfit.arrays import Array
from playfit.data.keys import folded, id_key
from playfit.data.records import Records
from playfit.data.sources.cells import typed
from playfit.errors import InputError, counted, located, option, unknown
from playfit.games.formulas.formula import FUNCTIONS, ROUNDING, Evaluator, Formula
from playfit.notes import Caution, Detail

LONGEST = 100_000
"""Characters in a formula, which may list many ids."""

_IDS = ("session", "subject", "match", "group")
_HOW = """Write a test such as late == 1 and treat != "pilot", or session in (1, 2)."""
_NAME = re.compile(r"""("[^"]*"|'[^']*')|`([^`]+)`|(?<![\w.])((?:[^\W\d]|\{[a-z]+\})(?:[\w.]|\{[a-z]+\})*)""")
"""Text in quotes, a name in backticks, or a bare one."""

Constant = str | float


def names_in(*formulas: str) -> list[str]:
    return [found[2] or found[3] for text in formulas for found in _NAME.finditer(str(text)) if not found[1]]


def conjuncts(text: str | None) -> list[str]:
    """The tests that a formula joins by `and`."""
    columns = _Columns(cast(Records, None))
    tree = columns.parsed(text) if text else ast.BoolOp(ast.And(), [])
    tests = tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree]
    return [
        re.sub(r"_column_\d+", lambda name: f"`{columns.backticked[name[0]]}`", ast.unparse(each)) for each in tests
    ]


def rows_passing(records: Records, text: str) -> Array:
    """Whether each row passes. It notes their count, then any values that the formula names and no row has."""
    columns = _Columns(records)
    with located("`where=`"):
        passed = abs(columns.numbers(columns.parsed(text))) > ROUNDING
    if not passed.any():
        refusal = f"no row passes {option('where', text[:200])}."
        raise InputError(" ".join([refusal, *columns.notes, "Check its names and values."]))
    records.notes.extend([f"`where=` keeps {passed.sum():,} of {counted(len(records), 'row')}.", *columns.notes])
    return passed


def with_derived(records: Records, name: str, text: str) -> Records:
    """The records with a column from a formula. It is empty where a cell that it needs is, unless it tests for ""."""
    columns, labels = _Columns(records, "derive"), {key: own for key, own in records.labels.items() if key != name}
    with located(f"`derive=` {name}"):
        made = typed(pd.DataFrame({name: columns.cells(tree := columns.parsed(text))}))
    if (copied := columns.column(tree)) and copied in records.labels:
        made[name], labels[name] = records.column(copied).mask(made[name].isna()), records.labels[copied]
    records.notes.extend([Detail(f"{name} is derived as {text}."), *columns.notes])
    return replace(records, labels=labels).with_columns(made)


class _Columns(ast.NodeTransformer):
    """Turns each column, and each test of a column for equality, into a name for numbers in `scope`."""

    def __init__(self, records: Records, option: str = "where") -> None:
        self.records, self.option, self.derives = records, option, option == "derive"
        self.scope: dict[str, Array] = {}
        self.backticked: dict[str, str] = {}
        self.notes: dict[str, None] = {}

    def parsed(self, text: str) -> ast.expr:
        if not isinstance(text, str):
            raise InputError(f"is {text!r:.60}, not a formula. {_HOW}")
        limits.within(len(text), LONGEST, "characters in a formula", "Shorten it.")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(_NAME.sub(self._unquoted, text).replace("\n", " ").strip(), mode="eval").body
            ast.unparse(tree)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(f"cannot read {text!r:.200}. {_HOW}") from None
        return tree

    def numbers(self, node: ast.expr) -> Array:
        formula = Formula.parse(ast.unparse(self._number(node)), self.scope)
        with np.errstate(all="ignore"):
            values = Evaluator(np, self.scope, (), has_gaps=self.derives).value(formula.tree)
        return np.broadcast_to(values, len(self.records))

    def cells(self, node: ast.expr) -> pd.Series:
        """Numbers, or text where the formula chooses among texts and columns of text or of labels."""
        if isinstance(node, ast.IfExp):
            test, branches = self.numbers(node.test), (self.cells(node.body), self.cells(node.orelse))
            first, second = (
                branches if branches[0].dtype == branches[1].dtype else (each.astype(object) for each in branches)
            )
            return first.where(abs(test) > ROUNDING, second).mask(np.isnan(test))
        if isinstance(text := _constant(node), str):
            return pd.Series(text, range(len(self.records)))
        if column := self.column(node):
            return self.records.labelled()[column].reset_index(drop=True).mask(self._blank(column))
        values = self.numbers(node)
        return pd.Series(values.astype(np.int64) if (abs(values) < 2**53).all() and (values % 1 == 0).all() else values)

    def _unquoted(self, found: re.Match[str]) -> str:
        """A plain name for one that is in backticks, or that Python could not read."""
        if found[1] or (found[3] and not re.search(r"\{|\.\d", found[3])):
            return found[0]
        name = f"_column_{len(self.backticked)}"
        self.backticked[name] = found[2] or found[3]
        return name

    def visit_Name(self, node: ast.Name | ast.Attribute) -> ast.expr:
        if (column := self.column(node)) is None:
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
        column, constants = self.column(left), [_constant(each) for each in choices]
        if column is not None and None not in constants:
            holds = self._holds(column, [each for each in constants if each is not None])
            return self._test(holds, *[column] * ("" not in constants))
        tests = [self._equal(left, each) for each in choices]
        return ast.BoolOp(ast.Or(), [*tests, ast.Constant(0)]) if tests else ast.Constant(0)

    def _equal(self, left: ast.expr, right: ast.expr) -> ast.expr:
        first, second = self.column(left), self.column(right)
        if first and second and not all(is_numeric_dtype(self.records.column(each)) for each in (first, second)):
            return self._test(self.records.each(first, folded) == self.records.each(second, folded), first, second)
        return ast.Compare(self._number(left), [ast.Eq()], [self._number(right)])

    def _test(self, holds: Array, *columns: str) -> ast.expr:
        for column in columns if self.derives else ():
            holds = np.where(self._blank(column), np.nan, holds)
        return self._named("test", holds)

    def _number(self, node: ast.expr) -> ast.expr:
        copy = ast.parse(ast.unparse(node), mode="eval").body  # a side may be in two links of a chain
        return self.visit(copy)  # type: ignore[no-any-return]

    def _holds(self, column: str, constants: list[Constant]) -> Array:
        """Whether each cell is one of the constants. Case and outer spaces are ignored, and "" is an empty cell.

        An id is the same in all its spellings, so that leaving a person out leaves out all their rows.
        """
        is_id = column in {self.records.found.get(key) for key in _IDS}
        spelt = id_key if is_id else folded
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
                self.notes.setdefault(Caution(f"{option(self.option)} names {each!r}, which no row has in {column}."))
            found |= same
        return np.asarray(found[codes] | (self._blank(column) if "" in constants else False))

    def _blank(self, column: str) -> Array:
        """In a column that the game reads, such as the rounds, a user's label for a missing value may be a value."""
        found = self.records.found
        is_free = column not in (map(found.get, (*_IDS, "round")) if self.derives else found.values())
        return self.records.blank(column) | (self.records.coded(column) & is_free)

    def column(self, node: ast.expr) -> str | None:
        """The column that a node names, as in `late`, `player.age` or a meaning such as `round`."""
        name = ast.unparse(node)
        if not isinstance(node, ast.Name | ast.Attribute) or not all(map(str.isidentifier, name.split("."))):
            return None
        if column := self.records.called(name := self.backticked.get(name, name)):
            return column
        raise InputError(f"{unknown('column', name, self.records.names)} If it is a value, put it in quotes.")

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
