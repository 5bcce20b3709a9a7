"""From a formula such as `age + treat` to a column of numbers for each of its terms. No formula runs any code."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from playfit.arrays import Array
from playfit.data.further_columns import levels_of
from playfit.data.sources.cells import as_text
from playfit.errors import InputError, listing, located
from playfit.models.covariates import Term

MOST_TERMS = 100
_MOST_CHARACTERS, _MOST_INTERACTIONS = 1_000, 6
_CATEGORY = re.compile(r"\bC\(\s*(?:`([^`]+)`|([\w.]+))\s*\)")
_HOW = "Write columns joined by +, as in age + treat; age*treat adds their interaction, and C(grade) is a category."


@dataclass(frozen=True)
class Formula:
    """The `products` of columns that a formula adds up, and the columns that it marks as `categories`."""

    products: tuple[tuple[str, ...], ...]
    categories: frozenset[str]

    @classmethod
    def read(cls, text: str) -> "Formula":
        import formulaic  # which takes a while, and few fits need

        if not isinstance(text, str) or len(text) > _MOST_CHARACTERS or text.count("*") > _MOST_INTERACTIONS:
            raise InputError(f"a formula of covariates is a short text with at most six interactions. {_HOW}")
        plain = _CATEGORY.sub(lambda found: f"`{found[1] or found[2]}`", text)
        with located(f"the covariates {text!r}"):
            if re.search(r"\^|\*\*", re.sub("`[^`]*`", "", plain)):
                raise InputError("a formula takes no powers. Add the power to the data, as a column of its own.")
            try:
                parsed = formulaic.Formula(plain)
            except (formulaic.errors.FormulaicError, SyntaxError, ValueError, RecursionError):
                parsed = None
            if not isinstance(parsed, formulaic.SimpleFormula) or len(parsed) < 2 or str(parsed[0]) != "1":
                raise InputError(f"cannot be read. {_HOW}")
            _refuse_what_is_dropped(plain)
            terms = list(parsed)[1:]
            if computed := [f.expr for term in terms for f in term.factors if f.eval_method.value != "lookup"]:
                raise InputError(f"{computed[0]} is no column, and a formula computes nothing. Add it to the data.")
        categories = frozenset(quoted or bare for quoted, bare in _CATEGORY.findall(text))
        return cls(tuple(tuple(factor.expr for factor in term.factors) for term in terms), categories)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for product in self.products for column in product))

    def terms(self, table: pd.DataFrame) -> tuple[Term, ...]:
        """A term for each slope. A category's first level has none, since the others are measured from it."""
        import formulaic

        levels = self.levels(table)
        size = sum(
            np.prod([len(levels.get(column, ())) or 1 for column in each], dtype=float) for each in self.products
        )
        if size > 2 * MOST_TERMS:
            many = listing(f"{column} has {len(own):,} values" for column, own in levels.items())
            raise InputError(f"these covariates pass the limit of {MOST_TERMS} slopes: {many}, taken as categories.")
        # Columns and levels go in as numbers, so that no text of the user's has to be parsed out of the names.
        alias = {column: f"v{place}" for place, column in enumerate(self.columns)}
        example = {
            alias[column]: pd.Categorical([0], range(len(levels[column]))) if column in levels else [1.0]
            for column in alias
        }
        text = " + ".join(":".join(alias[column] for column in product) for product in self.products)
        terms = []
        for name in formulaic.model_matrix(text, pd.DataFrame(example), context={}).columns[1:]:
            parts = [(self.columns[int(at)], level) for at, level in re.findall(r"v(\d+)(?:\[(?:T\.)?(\d+)\])?", name)]
            terms.append(tuple((column, levels[column][int(level)] if level else None) for column, level in parts))
        return tuple(terms)

    def levels(self, table: pd.DataFrame) -> dict[str, tuple[str, ...]]:
        """The levels, in order, of each column that holds text or is marked as a category."""
        for column in (each for each in self.columns if each not in self.categories):
            is_text = pd.to_numeric(table[column], errors="coerce").isna()
            if 0 < is_text.mean() < 0.5:
                raise InputError(
                    f"the covariate {column} holds numbers, and also {as_text(table[column][is_text].iloc[0])!r}."
                    f" Correct that, or leave those people out with `where=`. If it is a category, write C({column})."
                )
        return {
            column: levels_of(table[column])[1]
            for column in self.columns
            if column in self.categories or not is_numeric_dtype(table[column])
        }


def _refuse_what_is_dropped(text: str) -> None:
    """R's notation reads age*age as age, and a - b and a/b as lists of terms, where a user may mean arithmetic."""
    names: dict[str, str] = {}
    bare = re.sub(r"`[^`]*`|[\w.]+", lambda found: names.setdefault(found[0].strip("`"), f"v{len(names)}"), text)
    if sign := re.search(r"[-/%|]", bare):
        raise InputError(f"a formula computes nothing, so it takes no {sign[0]}. Add the result as a column. {_HOW}")
    if any(name.replace(".", "").isdigit() and name != "1" for name in names):
        raise InputError(f"a formula computes nothing, so it takes no numbers. Add the result as a column. {_HOW}")
    while (flat := re.sub(r"\(([^()]*)\)", lambda found: found[1].replace("+", " "), bare)) != bare:
        bare = flat
    for product in (re.findall(r"v\d+", each) for each in bare.split("+")):
        if twice := [name for name, alias in names.items() if product.count(alias) > 1]:
            raise InputError(
                f"a formula takes no powers, so {twice[0]} cannot multiply itself. Add the square as a column."
            )


def columns_of(formulas: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(column for text in formulas for column in Formula.read(text).columns))


def term_values(terms: Sequence[Term], levels: Mapping[str, Sequence[str]], table: pd.DataFrame) -> Array:
    """Each term in each row of the table, as [row, term]."""
    texts = {column: table[column].map(as_text).str.casefold() for column in levels}
    for column, cells in texts.items():
        if (unseen := ~cells.isin([level.casefold() for level in levels[column]])).any():
            raise InputError(
                f"{column} is {as_text(table[column][unseen].iloc[0])!r} here, and the fit knows only"
                f" {listing(levels[column])}. Select those with `where=`."
            )
    values = np.ones((len(table), len(terms)))
    for place, term in enumerate(terms):
        for column, level in term:
            if level is None and not (is_numeric_dtype(table[column]) and np.isfinite(table[column]).all()):
                raise InputError(f"the covariate {column} must be a finite number in every row.")
            values[:, place] *= (table[column] if level is None else texts[column] == level.casefold()).to_numpy(float)
    return values
