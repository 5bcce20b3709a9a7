"""A payoff matrix from a spreadsheet, a DataFrame or arrays, put into the form that a game file gives it."""

import os
import re
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from playfit import limits
from playfit.errors import InputError, listing, located
from playfit.games.game import DEFAULT_PROTOCOL
from playfit.spreadsheets.grid import Grid
from playfit.spreadsheets.text import opening, read_text, text_grid
from playfit.spreadsheets.workbooks import is_workbook, sheets_of_data, workbook_grids

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")

_PAYOFF = re.compile(r"[-+]?(?:\d{1,30}/0*[1-9]\d{0,30}|(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,2})?)")
_BETWEEN_PAYOFFS = (r"\s*[;|\\]\s*", r"\s*,\s+", r"\s*,", r"\s+/\s+", r"\s+")
_NEEDS_BOTH = (
    "Give both players' payoffs in each cell, as in \"3, 5\". If these are the row player's payoffs in a symmetric"
    " game, write a game file with this as its `matrix`, and one role with count = 2."
)


@dataclass(frozen=True)
class _Matrix:
    """`payoffs` has an axis for each player, and a last one with everyone's payoff or with the first player's alone."""

    payoffs: np.ndarray
    labels: list[list[str]] | None = None


def is_matrix(source: object) -> bool:
    """Whether this is a matrix to be read, as opposed to the nested lists of a game file."""
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(each, np.ndarray | pd.DataFrame) for each in source)
    return isinstance(source, str | os.PathLike | np.ndarray | pd.DataFrame)


def with_matrix_read(tables: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """A game file's tables with their `matrix` as nested lists, and the roles, actions and protocol that they omit."""
    matrix = _read(tables["matrix"], folder)
    payoffs, players = matrix.payoffs, matrix.payoffs.ndim - 1
    labels = matrix.labels or [[str(place + 1) for place in range(size)] for size in payoffs.shape[:-1]]
    roles = tables.get("roles") or _usual_roles(matrix)
    protocol = tables.get("protocol", {})
    if isinstance(protocol, Mapping):
        length = {} if "continuation" in protocol else {"rounds": DEFAULT_PROTOCOL.rounds}
        protocol = {**length, "feedback": DEFAULT_PROTOCOL.feedback, **protocol}
    if not isinstance(roles, Mapping) or not all(isinstance(role, Mapping) for role in roles.values()):
        raise InputError("roles: give each role a table of its own, as in [roles.row].")
    counts = {name: role.get("count", 1) for name, role in roles.items()}
    if not all(isinstance(count, int) and count > 0 for count in counts.values()) or sum(counts.values()) != players:
        raise InputError(f"roles: the matrix is for {players} players. Give roles whose counts add up to {players}.")
    roles = {name: dict(role) for name, role in roles.items()}
    for seat, name in enumerate(name for name, count in counts.items() for _ in range(count)):
        if not {"actions", "action_range"} & roles[name].keys():
            roles[name]["actions"] = _actions(labels[seat])
        if matrix.labels:
            payoffs = payoffs.take(_places(labels[seat], roles[name], name), axis=seat)
    if payoffs.shape[-1] == 1 < players:
        if len(roles) > 1 or payoffs.shape[0] != payoffs.shape[1]:
            raise InputError(f"each cell has one payoff, which leaves the other player's unknown. {_NEEDS_BOTH}")
        payoffs = np.concatenate([payoffs, payoffs.swapaxes(0, 1)], axis=-1)
    return {**tables, "matrix": payoffs.tolist(), "roles": roles, "protocol": protocol}


def _usual_roles(matrix: _Matrix) -> dict[str, Any]:
    """One role if the labels and the payoffs are symmetric, and otherwise one for each player."""
    payoffs = matrix.payoffs
    if payoffs.ndim > 3:
        return {f"player{seat}": {} for seat in range(1, payoffs.ndim)}
    same_actions = matrix.labels and matrix.labels[0] == matrix.labels[1] and payoffs.shape[-1] == 2
    if same_actions and (payoffs[..., 0] == payoffs[..., 1].T).all():
        return {"player": {"count": 2}}
    return {"row": {}, "column": {}}


def _actions(labels: list[str]) -> list[str] | dict[str, float]:
    """Labels that are numbers, such as levels of effort, take those as their values."""
    values = {label: value for label in labels if (value := _number(label)) is not None}
    return values if len(values) == len(labels) else labels


def _places(labels: list[str], role: Mapping[str, Any], name: str) -> list[int]:
    """Where each of a role's actions stands among the matrix's labels."""
    actions = role.get("actions")
    if not isinstance(actions, list | Mapping):
        return list(range(len(labels)))
    folded, wanted = [label.casefold() for label in labels], [str(action).casefold() for action in actions]
    if sorted(folded) != sorted(wanted):
        raise InputError(
            f"roles.{name} has the actions {listing(actions)}, and the matrix has {listing(labels)}. Make them agree."
        )
    return [folded.index(action) for action in wanted]


def _read(source: Any, folder: Path) -> _Matrix:
    if isinstance(source, list | tuple):
        return _from_each_player([_read(each, folder) for each in source])
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    path = folder / source
    with located(source) if isinstance(source, str) else nullcontext():  # a path alone is already named
        opening(path)
        limits.within(path.stat().st_size, limits.GAME_FILE_BYTES, "bytes", "Is this the right file?")
        if is_workbook(path):
            if len(grids := sheets_of_data(workbook_grids(path))) > 1:
                raise InputError(f"has several sheets: {listing(grids)}. Save the right one as a file of its own.")
            return _from_grid(*grids.values())
        return _from_grid(text_grid(read_text(path, "utf-8")))


def _from_each_player(matrices: list[_Matrix]) -> _Matrix:
    first = matrices[0]
    if len(matrices) != 2 or any(each.payoffs.shape != (*first.payoffs.shape[:2], 1) for each in matrices):
        raise InputError("give two matrices of one shape: the row player's payoffs, and the column player's.")
    if first.labels != matrices[1].labels:
        raise InputError("the two players' matrices have different labels. Give both the same rows and columns.")
    return _Matrix(np.concatenate([each.payoffs for each in matrices], axis=-1), first.labels)


def _from_array(array: np.ndarray) -> _Matrix:
    limits.within(array.size, limits.MATRIX_CELLS * max(array.ndim - 1, 2), "payoffs", "Use a smaller game.")
    if array.dtype.kind not in "iuf" or array.ndim < 2 or (array.ndim > 2 and array.shape[-1] != array.ndim - 1):
        raise InputError(
            f"the array has the shape {array.shape} and the type {array.dtype}. Give numbers, with an axis for each"
            " player and a last one for their payoffs, as in (rows, columns, 2); or give a pair of arrays, one for"
            " each player."
        )
    return _Matrix(array.astype(float) if array.ndim > 2 else array.astype(float)[..., None])


def _from_frame(frame: pd.DataFrame) -> _Matrix:
    def text(cell: object) -> str:
        return "; ".join(map(str, cell)) if isinstance(cell, tuple | list | np.ndarray) else str(cell).strip()

    limits.within(frame.size, 2 * limits.MATRIX_CELLS, "cells", "Use a smaller game.")
    rows = [list(map(text, row)) for row in frame.to_numpy(object)]
    names, header = list(map(text, frame.index)), list(map(text, frame.columns))
    unnamed_rows = isinstance(frame.index, pd.RangeIndex)
    if unnamed_rows and frame.size and any(len(_payoffs(row[0])) != len(_payoffs(row[-1])) for row in rows):
        return _labelled([row[1:] for row in rows], [row[0] for row in rows], header[1:])
    if unnamed_rows and isinstance(frame.columns, pd.RangeIndex):
        return _labelled(rows, None, None)
    return _labelled(rows, names, header)


def _from_grid(grid: Grid) -> _Matrix:
    """The block of payoffs, with the labels just above it and to its left. Titles and notes may stand around them."""
    limits.within(grid.cells.size, 3 * limits.MATRIX_CELLS, "cells", "Is this a payoff matrix?")
    rows = [[cell.strip() for cell in row] for row in grid.cells.to_numpy().tolist()]
    counts = np.array([[len(_payoffs(cell)) for cell in row] for row in rows]).reshape(grid.cells.shape)
    in_block = counts == 2 if (counts == 2).any() else counts == 1
    if not in_block.any():
        raise InputError('holds no payoffs. Give a matrix whose cells hold both players\' payoffs, as in "3, 5".')
    down, across = np.flatnonzero(in_block.any(axis=1)), np.flatnonzero(in_block.any(axis=0))
    top, bottom, left, right = down[0], down[-1] + 1, across[0], across[-1] + 1
    if not (counts == 2).any() and not in_block[top, left] and top + 1 < bottom:  # the labels are numbers too
        top, left = top + 1, left + 1
    # Labels beyond what would be the labels show that a first row or column of payoffs is mistyped.
    if (
        top > 1
        and left
        and not rows[top - 2][left - 1]
        and rows[top - 1][left - 1]
        and _are_labels(rows[top - 2][left:right])
    ):
        top -= 1
    if left > 1 and _are_labels([row[left - 2] for row in rows[top:bottom]]):
        left -= 1
    header = rows[top - 1][left:] if top else []
    right = max(right, left + max((place + 1 for place, cell in enumerate(header) if cell), default=0))
    below = [row for row in rows[bottom:] if left and row[left - 1] and any(row[left:right])]
    body = rows[top : bottom + len(below[:1])]  # a labelled row of something else is a row gone wrong, not a note
    names = [row[left - 1] for row in body] if left else None
    return _labelled([row[left:right] for row in body], names, header[: right - left] if top and left else None)


def _are_labels(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells) > 1


def _labelled(rows: list[list[str]], names: list[str] | None, header: list[str] | None) -> _Matrix:
    """Each cell has one payoff or two. With one, a label may head two columns or two rows: one for each player."""
    cells = [[_payoffs(cell) for cell in row] for row in rows]
    count = max((len(cell) for row in cells for cell in row), default=0)
    for down, row in enumerate(cells):
        for across, cell in enumerate(row):
            if not cell or len(cell) != count:
                place = f"row {names[down] if names else down + 1}, column {header[across] if header else across + 1}"
                raise InputError(
                    f'{place}: {rows[down][across]!r:.40} is not a pair of payoffs. Write it as in "3, 5".'
                )
    if not count:
        raise InputError("holds no payoffs. Give a matrix with at least one row and one column.")
    payoffs = np.array(cells, dtype=float)
    if count == 1 and header and (paired := _over_pairs(header)):
        payoffs, header = payoffs.reshape(len(rows), -1, 2), paired
    elif count == 1 and names and (paired := _over_pairs(names)):
        payoffs, names = payoffs.reshape(-1, 2, len(rows[0])).swapaxes(1, 2), paired
    if names is None and header is None:
        return _Matrix(payoffs)
    for labels, side in ((names, "row"), (header, "column")):
        if not labels or not all(labels) or len(set(labels)) < len(labels):
            raise InputError(
                f"is not a payoff matrix in which each {side} has a label of its own. Give each {side} one."
            )
    return _Matrix(payoffs, [names or [], header or []])


def _over_pairs(labels: list[str]) -> list[str] | None:
    """The labels, if each stands for two places: repeated, merged over both, or written once for both."""
    filled = list(dict.fromkeys(filter(None, labels)))
    doubled = [label for label in filled for _ in range(2)]
    spaced = [cell for label in filled for cell in (label, "")]
    return filled if labels in (doubled, spaced, filled + [""] * len(filled)) else None


def _payoffs(cell: str) -> tuple[float, ...]:
    """The one or two numbers in a cell, or nothing if it holds anything else."""
    text = cell.strip("()[] ").replace("\N{MINUS SIGN}", "-").replace("\N{EN DASH}", "-")
    if (alone := _number(text)) is not None:
        return (alone,)
    for between in _BETWEEN_PAYOFFS:
        if len(parts := re.split(between, text)) == 2 and not any(re.search(r",\d{3}$|^0\d", part) for part in parts):
            first, second = (_number(part.replace(",", ".")) for part in parts)
            if first is not None and second is not None:
                return first, second
    return ()


def _number(text: str) -> float | None:
    return float(Fraction(text)) if _PAYOFF.fullmatch(text) else None
