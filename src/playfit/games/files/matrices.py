"""Payoff matrices as papers print them: one level of brackets a player, then a cell of everyone's payoffs."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np

from playfit import limits
from playfit.errors import InputError, located
from playfit.games.formulas.formula import Formula
from playfit.games.normal_form.form import Matrix
from playfit.games.roles import Role
from playfit.games.schema import number_or_text

Parse = Callable[[str], Formula]


def read_matrix(nested: list[Any], roles: tuple[Role, ...], parse: Parse) -> Matrix:
    """Check the nested lists of a game file and lay them out by role."""
    seats = [role for role in roles for _ in range(role.count)]
    shape = [len(role.actions) for role in seats]
    with located("matrix"):
        limits.within(len(seats), 16, "players in a matrix", "Give each role a formula.")
        limits.within(math.prod(shape), limits.MATRIX_CELLS, "cells", "Give each role a formula.")
    table = np.array(list(_payoffs(nested, seats, 0, "matrix", parse)), dtype=object).reshape(*shape, len(seats))
    for a, b in combinations(range(len(seats)), 2):
        order = [{a: b, b: a}.get(seat, seat) for seat in range(len(seats))]
        if seats[a] is seats[b] and (table != table.swapaxes(a, b)[..., order]).any():
            raise InputError(
                f"matrix: the players of the role {seats[a].name!r} are not paid alike."
                " Make the matrix symmetric, or give each player a role."
            )
    firsts = [seats.index(role) for role in roles]
    return Matrix(tuple(tuple(np.moveaxis(table[..., seat], seat, 0).ravel()) for seat in firsts))


def _payoffs(part: Any, seats: list[Role], level: int, place: str, parse: Parse) -> Iterator[float | Formula]:
    in_cell = level == len(seats)
    wanted = len(seats) if in_cell else len(seats[level].actions)
    if not isinstance(part, list) or len(part) != wanted:
        found = f"{len(part)} entries" if isinstance(part, list) else f"{part!r:.40}"
        each = "payoff for each player" if in_cell else f"entry for each action of {seats[level].name}"
        raise InputError(f"{place}: found {found}. Give a list of {wanted}: one {each}.")
    for index, entry in enumerate(part):
        if in_cell:
            with located(place):
                payoff = parse(value) if isinstance(value := number_or_text(entry), str) else value
            yield payoff
        else:
            word = ("row", "column", "layer")[min(level, 2)]
            inner = f"{place}, {word} {index + 1} ({seats[level].actions[index]})"
            yield from _payoffs(entry, seats, level + 1, inner, parse)
