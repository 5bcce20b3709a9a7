"""The option that reads a file whose layout is plain to see. It is only ever suggested."""

import re

import numpy as np
import pandas as pd

from playfit.data.choices import label_places
from playfit.data.columns import USUAL, Columns, evident_columns
from playfit.data.records import Records
from playfit.data.reshape.fields import fields_of, holds_json
from playfit.data.reshape.patterns import families_in
from playfit.data.sources import usual_names
from playfit.data.sources.cells import plain
from playfit.errors import option
from playfit.games import Game
from playfit.notes import Caution

_IDS = re.compile("|".join([*usual_names.SUBJECT, *(f"{each}(id)?" for each in ("player", "p", "s", "id", "name"))]))
_SAMPLE = 200


def layout_hint(records: Records, game: Game, given: Columns) -> str:
    """A sentence to put before a refusal for want of a column, or nothing."""
    records = records.take(np.arange(min(len(records), _SAMPLE)))
    names, kept = list(records.sheet.frame.columns), {key: name for key, name in given.items() if key in USUAL}
    for column in names:  # to which the fields of any JSON are added
        if holds_json(records.column(column)):
            records = records.with_columns(fields := fields_of(records, column, [re.compile(".*")]))
            names += list(fields.columns[:_SAMPLE])
            if field := next((name for name in fields.columns if _holds_actions(records, game, [name])), None):
                example = option("columns", kept | {"action": field})
                return f"the actions seem to be a field of JSON. If so, add {example}. "
    axis = "player" if "round" in {**evident_columns(records.sheet.frame), **given} else "round"
    alike = families_in(names, axis, [*"abcdef", *(role.name for role in game.roles)] * (axis == "player"))
    families = {name: [*own.values()] for name, own in alike.items() if axis == "round" or len(own) >= game.players}
    ids = [name for name in families if _IDS.fullmatch(plain(name.replace("{player}", "")))]
    paid = [name for name in families if re.match("pay|profit|earn", plain(name))]
    actions = [name for name in families if name not in (*ids, *paid) and _holds_actions(records, game, families[name])]
    actions.sort(key=lambda name: (not set(families[name]) & {*given.values()}, plain(name) not in usual_names.ACTION))
    found = {key: own[0] for key, own in (("subject", ids), ("action", actions), ("payoff", paid)) if own}
    if "action" not in found and "subject" not in found:
        return ""
    found = {"subject": "COLUMN+{player}"} | found if axis == "player" else found
    kept = {key: name for key, name in kept.items() if axis == "round" or key not in ("other_action", "group")}
    layout = "one row a group" if axis == "player" else "one column a round"
    return f"it seems to have {layout}. If so, read it with {option('columns', kept | found)}. "


def _holds_actions(records: Records, game: Game, columns: list[str]) -> bool:
    labels = [action for role in game.roles for each in role.decisions for action in each.actions]
    values = [value for stage in game.rules.stages for value in stage.values] or [0, len(labels)]
    for column in columns[:3]:
        (codes, texts), numbers = records.texts(column), records.values(column)
        fits = (label_places(texts, [*dict.fromkeys(labels)])[codes] >= 0) | (
            (numbers >= min(values)) & (numbers <= max(values))
        )
        if not fits[~records.blank(column)].all():
            return False
    return True


def half_read(records: Records) -> list[str]:
    """A caution if the subject and the action are one player's, in rows that also hold another's, who has none."""
    families = families_in(records.sheet.frame.columns, "player", "ab")
    ids, moves = (
        {name: own for name, own in families.items() if records.name(key) in own.values()}
        for key in ("subject", "action")
    )
    if not ids or not moves:
        return []
    frame, columns = records.sheet.frame, {"subject": next(iter(ids)), "action": next(iter(moves))}
    people = (
        frame[[name, records.name("round")]] for name in (records.name("subject"), *ids[columns["subject"]].values())
    )
    own, *others = map(pd.MultiIndex.from_frame, people)
    if all(each.isin(own).all() for each in others):
        return []
    return [
        Caution(f"Only one player of each row is read. For all of them, give {option('columns', columns)} instead.")
    ]
