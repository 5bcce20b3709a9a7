"""How a population's parameters depend on what is known about its people, such as their age."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from playfit.arrays import Array

Term: TypeAlias = tuple[tuple[str, str | None], ...]
"""A product of columns. A column with a level is 1 at that level and 0 elsewhere; with None it is its own number."""


def term_name(term: Term) -> str:
    """As in age, treat[high] and age:treat[high]."""
    return ":".join(column if level is None else f"{column}[{level}]" for column, level in term)


@dataclass(frozen=True, eq=False)
class Covariates:
    """The coding of a fit's covariates, their slopes, and their distribution among the people who were fitted."""

    terms: tuple[Term, ...]
    levels: Mapping[str, tuple[str, ...]]
    """The levels of each column that is a category."""
    means: Array
    """Each term's mean. A population's medians are those of people at these means."""
    slopes: Array
    """[term, parameter], on the unbounded scales. A share's slope is on the logarithm of its weight."""
    rows: Array
    """The distinct values that people had, as [row, term]."""
    frequencies: Array
    """The share of people in each row."""
    first_round: Mapping[str, Array]
    """By role, the slopes of the start's log-probabilities, as [term, layer, cell, action]."""

    @property
    def columns(self) -> list[str]:
        """The columns of the data that the terms are made of."""
        return list(dict.fromkeys(column for term in self.terms for column, _ in term))
