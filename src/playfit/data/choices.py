"""Roles and actions, from the labels or values in a file to indexes into the game."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from playfit.arrays import Array
from playfit.data.cells import as_text
from playfit.data.records import Records
from playfit.errors import listing
from playfit.games import Role


def role_indexes(records: Records, names: Sequence[str]) -> tuple[Array, list[str]]:
    """Each row's role, and notes. Roles are named, or numbered in the game's order from 0 or from 1."""
    if "role" not in records:
        notes = [f"There is no role column, so everyone is {names[0]}."] if len(names) > 1 else []
        return np.zeros(len(records), dtype=np.int64), notes
    codes, texts = records.texts("role")
    role = label_places(texts, names)[codes]
    numbers = records.values("role")
    if (role < 0).all():
        for first in (0, 1):
            if np.array_equal(np.unique(numbers), np.arange(len(names)) + first):
                meaning = listing(f"{place} is {name}" for place, name in enumerate(names, first))
                return numbers.astype(np.int64) - first, [f"In {records.name('role')}, {meaning}."]
    remedy = f"The game's roles are: {listing(names)}. Rename them there, or ignore the column with --columns role="
    records.refuse(role < 0, f"{records.name('role')} is not a role of the game", remedy, ["role"])
    return role, []


def action_indexes(records: Records, key: str, roles: Sequence[Role], role: Array) -> Array:
    """The actions in a column, each among those of `roles[role]`: as labels if all are labels, else as values."""
    records.require(key, records.column(key).notna().to_numpy())
    codes, texts = records.texts(key)
    by_label = np.array([label_places(texts, each.actions) for each in roles])[role, codes]
    if (by_label >= 0).all():
        return by_label
    first = np.unique(codes, return_index=True)[1]
    values = records.values(key)[first]
    by_code = np.array([label_places([as_text(value) for value in values], each.actions) for each in roles])[
        role, codes
    ]
    by_value = np.array([_with_value(values, each) for each in roles])[role, codes]
    has_value_labels = records.name(key) in records.sheet.labels
    action = by_code if has_value_labels and (by_code >= 0).all() else by_value
    offered = "; ".join(f"{roles[index].name} has {_offered(roles[index])}" for index in np.unique(role))
    remedy = f"Use the game's labels throughout, or its values throughout: {offered}."
    if (action < 0).any():
        nearest = min(by_label, action, key=lambda reading: (reading < 0).sum())
        records.refuse(nearest < 0, f"{records.name(key)} is not an action of the game", remedy, [key])
    if has_value_labels:
        named = np.array([text != as_text(value) for text, value in zip(texts, values, strict=True)])[codes]
        clash = named & (by_label >= 0) & (by_label != action)
        records.refuse(clash, f"the label of {records.name(key)} is one action and its value another", remedy, [key])
    return action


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


def _with_value(values: Array, role: Role) -> Array:
    """The place of the one action that has each value, or -1."""
    place, hits = np.zeros(len(values), dtype=np.int64), np.zeros(len(values), dtype=np.int64)
    for index, value in enumerate(role.values):
        equal = np.isclose(values, value, rtol=1e-9, atol=1e-12)
        place[equal], hits = index, hits + equal
    return np.where(hits == 1, place, -1)


def _offered(role: Role) -> str:
    pairs = zip(role.actions, map(as_text, role.values), strict=True)
    return listing((label if label == value else f"{label} = {value}" for label, value in pairs), 12)
