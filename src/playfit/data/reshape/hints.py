"""The option that reads a file whose layout is plain to see. It is only ever suggested."""

import re

import numpy as np
import pandas as pd

from playfit.data.choices import label_places
from playfit.data.columns import USUAL, Columns, evident_columns
from playfit.data.records import Records
from playfit.data.reshape.fields import fields_of, holds_json
from playfit.data.reshape.patterns import families_in
from playfit.data.sources.cells import plain
from playfit.data.sources.usual_names import ACTION, SUBJECT
from playfit.errors import listing, option
from playfit.games import Game

_IDS = "|".join([*SUBJECT, r"(player|p|s|id|name)(\{player\})?(id)?"])
_SAMPLE = 200


def layout_hint(records: Records, game: Game, given: Columns) -> str:
    """A sentence to put before a refusal for want of a column, or nothing."""
    records = records.take(np.arange(min(len(records), _SAMPLE)))
    names, kept = records.names, {key: name for key, name in given.items() if key in USUAL}
    known = {**evident_columns(records.frame), **given}
    axis, roles = "player" if "round" in known else "round", [role.name for role in game.roles]
    if "subject" not in known and len(roles) > 1 and set(map(plain, roles)) <= set(map(plain, names)):
        derive = " ".join(option("derive", f"id_{role}={role}") for role in roles)
        return f"if {listing(roles)} hold ids, add {derive} {option('columns', {'subject': 'id_{player}'})}. "
    for column in (column for column in names if holds_json(records.frame[column])):  # their fields join them
        records = records.with_columns(fields := fields_of(records, column, [re.compile(".*")]))
        names += list(fields.columns[:_SAMPLE])
        moves = (name for name in fields.columns if not name[-1].isdecimal() and _holds_actions(records, game, [name]))
        if field := next(moves, None):
            return f"the actions seem to be a field of JSON. If so, add {option('columns', kept | {'action': field})}. "
    alike = families_in(names, axis, [*"abcdef", *roles] * (axis == "player"))
    families = {name: [*own.values()] for name, own in alike.items() if axis == "round" or len(own) >= game.players}
    meanings = {"subject": _IDS if axis == "player" else "$^", "payoff": "(pay|profit|earn).*", "group": "group"}
    meant = {key: [name for name in families if re.fullmatch(own, plain(name))] for key, own in meanings.items()}
    actions = [name for name in families if all(name not in own for own in (*meant.values(), ["{player}"]))]
    actions = [name for name in actions if _holds_actions(records, game, families[name])]
    actions.sort(
        key=lambda name: (not {*families[name]} & {*given.values()}, plain(name) not in ACTION, -len(families[name]))
    )
    found = {key: own[0] for key, own in ({"subject": [], "action": actions} | meant).items() if own}
    if "action" not in found and "subject" not in found:
        return ""
    found = {"subject": "COLUMN+{player}"} | found if axis == "player" else found
    kept = {key: name for key, name in kept.items() if axis == "round" or key not in ("other_action", "group")}
    layout = "one row a group" if axis == "player" else "one column a round"
    is_nested = any(found.get("action") in own.values() for own in families_in(actions, "match").values())
    more = ", with {match} or {player} for the other number if it is one" * is_nested
    return f"it seems to have {layout}. If so, read it with {option('columns', kept | found)}{more}. "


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


def caution_if_half_read(records: Records) -> None:
    """A caution if the subject and the action are one player's, in rows that also hold another's, who has none."""
    families = families_in(records.names, "player", "ab")
    ids, moves = (
        {name: own for name, own in families.items() if records.name(key) in own.values()}
        for key in ("subject", "action")
    )
    if not ids or not moves:
        return
    frame, columns = records.frame, {"subject": next(iter(ids)), "action": next(iter(moves))}
    ids_of_row = (records.name("subject"), *ids[columns["subject"]].values())
    own, *others = (pd.MultiIndex.from_frame(frame[[name, records.name("round")]]) for name in ids_of_row)
    if not all(each.isin(own).all() for each in others):
        records.caution(
            f"Only one player of each row is read. For all of them, give {option('columns', columns)} instead."
        )
