"""Roles and actions, from the labels or values in a file to indexes into the game."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playfit.arrays import Array
from playfit.data.columns import SEAT
from playfit.data.records import Records
from playfit.data.sources.cells import as_text, plain
from playfit.errors import listing, option
from playfit.games import Game, Rules
from playfit.games.stages import Stage


def role_indexes(records: Records, game: Game, needed: Array) -> Array:
    """Each row's role. It is -1 where the row has none of the game's and is not `needed`.

    Roles are named, numbered in the game's order from 0 or from 1, or follow from oTree's `id_in_group`.
    """
    names = [role.name for role in game.roles]
    if "role" not in records:
        first, *others = dict.fromkeys(game.rules.moving_seats)
        if others:
            records.caution(f"There is no role column, so everyone is {names[first]}.")
        return np.full(len(records), first, dtype=np.int64)
    records.require("role", records.filled("role") | ~needed)
    codes, texts = records.texts("role")
    if ((role := label_places(texts, names)[codes]) < 0).all():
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
            records.note(f"In {records.name('role')}, {meaning}.")
    remedy = f"The game's roles are: {listing(names)}. Use those names in the data, or the data's in the game file."
    remedy += " Or ignore the column with `columns={'role': None}`" * (len(names) == 1)
    records.refuse((role < 0) & needed, f"{records.name('role')} is not a role of the game", remedy, ["role"])
    return role


def first_actions(records: Records, key: str, shapes: Sequence[Rules], role: Array, needed: Array) -> Array:
    """`action_indexes`, among the first actions of each row's `role` in its `shape`."""
    stages = [replace(each.stages[0], name=each.name) for rules in shapes for each in rules.roles]
    return action_indexes(records, key, stages, records.rows["shape"] * len(shapes[0].roles) + role.clip(0), needed)


def action_indexes(records: Records, key: str, roles: Sequence[Stage], role: Array, needed: Array) -> Array:
    """The actions in a column, each among those of `roles[role]`: as labels if all are labels, else as values.

    An empty cell gives -1, as does any other that is no action in a row that is not `needed`.
    """
    filled = records.filled(key)
    needed = needed & filled
    codes, texts = records.texts(key)
    by_label = np.array([label_places(texts, each.actions) for each in roles])[role, codes]
    values = records.values(key)[np.unique(codes, return_index=True)[1]]
    numbers = list(map(as_text, values))
    by_code = np.array([label_places(numbers, each.actions) for each in roles])[role, codes]
    by_value = np.array([_with_value(values, each) for each in roles])[role, codes]
    if (by_label >= 0)[needed].all() and ((by_label >= 0)[filled].all() or not (by_value >= 0)[filled].all()):
        return np.where(filled, by_label, -1)
    has_value_labels = records.name(key) in records.labels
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
        named = (np.array(texts) != numbers)[codes]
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
    """The place of each text among the labels, or -1. A closer spelling counts before a looser one."""
    found = [-1] * len(texts)
    for spelt in (_key, lambda text: text.strip().casefold(), str.strip):
        counts = Counter(keys := list(map(spelt, labels)))
        places = {key: place for place, key in enumerate(keys) if counts[key] == 1}
        found = list(map(places.get, map(spelt, texts), found))
    return np.array(found, np.int64)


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
