"""Roles and actions, from the labels or values in a file to indexes into the game."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.columns import SEAT
from playfit.data.records import Records
from playfit.data.sources.cells import as_text, plain
from playfit.errors import listing, option
from playfit.games import Game, Rules
from playfit.games.stages import Stage
from playfit.notes import Caution


def role_indexes(records: Records, game: Game, needed: Array) -> tuple[Array, list[str]]:
    """Each row's role, and notes. It is -1 where the row has none of the game's and is not `needed`.

    Roles are named, numbered in the game's order from 0 or from 1, or follow from oTree's `id_in_group`.
    """
    names = [role.name for role in game.roles]
    if "role" not in records:
        first, *others = dict.fromkeys(game.rules.moving_seats)
        notes: list[str] = [Caution(f"There is no role column, so everyone is {names[first]}.")] * bool(others)
        return np.full(len(records), first, dtype=np.int64), notes
    records.require("role", records.column("role").notna().to_numpy() | ~needed)
    codes, texts = records.texts("role")
    role, notes = label_places(texts, names)[codes], []
    if (role < 0).all():
        numbers = records.values("role")
        by_seat = plain(records.name("role")).endswith(plain(SEAT))
        meant = np.array(game.rules.seats if by_seat else range(len(names)))
        fits = [first for first in (0, 1) if np.isin(numbers[needed], np.arange(len(meant)) + first).all()]
        if len(fits) == 2:  # the rows that are needed do not tell, but the others may
            fits = [first for first in fits if (numbers == (0, len(meant))[first]).any() or (by_seat and first)]
        if len(fits) == 1:
            listed = np.isin(numbers, np.arange(len(meant)) + fits[0])
            role = np.where(listed, meant[np.where(listed, numbers - fits[0], 0).astype(np.int64)], -1)
            meaning = listing(f"{place} is {names[each]}" for place, each in enumerate(meant, fits[0]))
            notes = [f"In {records.name('role')}, {meaning}."]
    remedy = f"The game's roles are: {listing(names)}. Use those names in the data, or the data's in the game file."
    remedy += " Or ignore the column with `columns={'role': None}`" * (len(names) == 1)
    records.refuse((role < 0) & needed, f"{records.name('role')} is not a role of the game", remedy, ["role"])
    return role, notes


def first_actions(records: Records, key: str, shapes: Sequence[Rules], rows: pd.DataFrame, needed: Array) -> Array:
    """`action_indexes`, among the first actions of each row's `role_index` in its `shape`."""
    roles = [role for rules in shapes for role in rules.roles]
    kind = rows["shape"].to_numpy() * len(shapes[0].roles) + rows["role_index"].to_numpy().clip(0)
    return action_indexes(records, key, [replace(role.stages[0], name=role.name) for role in roles], kind, needed)


def action_indexes(records: Records, key: str, roles: Sequence[Stage], role: Array, needed: Array) -> Array:
    """The actions in a column, each among those of `roles[role]`: as labels if all are labels, else as values.

    An empty cell gives -1, as does any other that is no action in a row that is not `needed`.
    """
    filled = records.column(key).notna().to_numpy()
    needed = needed & filled
    codes, texts = records.texts(key)
    by_label = np.array([label_places(texts, each.actions) for each in roles])[role, codes]
    first = np.unique(codes, return_index=True)[1]
    values = records.values(key)[first]
    by_code = np.array([label_places([as_text(value) for value in values], each.actions) for each in roles])[
        role, codes
    ]
    by_value = np.array([_with_value(values, each) for each in roles])[role, codes]
    if (by_label >= 0)[needed].all() and ((by_label >= 0)[filled].all() or not (by_value >= 0)[filled].all()):
        return np.where(filled, by_label, -1)
    has_value_labels = records.name(key) in records.sheet.labels
    action = by_code if has_value_labels and (by_code >= 0)[needed].all() else by_value
    offered = "; ".join(dict.fromkeys(f"{roles[each].name} has {_offered(roles[each])}" for each in np.unique(role)))
    remedy = f"Use the game's labels throughout, or its values throughout: {offered}."
    if key == "realised":
        remedy += " If this column is not the move that took effect, ignore it with `columns={'realised': ''}`."
    if (action < 0)[needed].any():
        wrong = needed & (min(by_label, action, key=lambda reading: (reading < 0)[needed].sum()) < 0)
        label = texts[codes[wrong.argmax()]]
        remedy += f" If {label} means that no move was made, add {option('missing', str(label))}"
        records.refuse(wrong, f"{records.name(key)} is not an action of the game", remedy, [key])
    if has_value_labels:
        named = np.array([text != as_text(value) for text, value in zip(texts, values, strict=True)])[codes]
        clash = needed & named & (by_label >= 0) & (by_label != action)
        records.refuse(clash, f"the label of {records.name(key)} is one action and its value another", remedy, [key])
    return np.where(filled, action, -1)


def decisions_in(records: Records, key: str, stage: Stage, needed: Array) -> Array:
    """A column's amounts, or the places of its listed actions; NaN where it is empty. A range is checked later."""
    if stage.step is None:
        places = action_indexes(records, key, [stage], np.zeros(len(records), int), needed)
        return np.where(places < 0, np.nan, places)
    records.take(needed).numbers(key)
    return records.values(key)


def _key(label: str) -> str:
    """A label without what a spreadsheet changes: case, outer spaces and the spelling of a number."""
    try:
        return as_text(float(label))
    except ValueError:
        return label.strip().casefold()


def label_places(texts: Sequence[str], labels: Sequence[str]) -> Array:
    """The place of each text among the labels, or -1."""
    keys = [_key(label) for label in labels]
    shared = _repeated(keys)
    loose = {key: place for place, key in enumerate(keys) if key not in shared}
    folded = [label.strip().casefold() for label in labels]
    shared = _repeated(folded)
    caseless = {label: place for place, label in enumerate(folded) if label not in shared}
    exact = {label.strip(): place for place, label in enumerate(labels)}
    places = (exact.get(text, caseless.get(text.casefold(), loose.get(_key(text), -1))) for text in texts)
    return np.fromiter(places, dtype=np.int64)


def _repeated(keys: Sequence[str]) -> set[str]:
    return {key for key, count in Counter(keys).items() if count > 1}


def _with_value(values: Array, role: Stage) -> Array:
    """The place of the one action that has each value, or -1."""
    place, hits = np.zeros(len(values), dtype=np.int64), np.zeros(len(values), dtype=np.int64)
    for index, value in enumerate(role.values):
        equal = np.isclose(values, value, rtol=1e-9, atol=1e-12)
        place[equal], hits = index, hits + equal
    return np.where(hits == 1, place, -1)


def _offered(role: Stage) -> str:
    pairs = zip(role.actions, map(as_text, role.values), strict=True)
    return listing((label if label == value else f"{label} = {value}" for label, value in pairs), 12)
