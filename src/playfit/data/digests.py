"""A panel's digest. Saved fits hold it, so what goes into it must never change."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.rounds.recorded import Rounds
from playfit.games import Game

_OWN = ("person", "unit", "match_index", "round", "role_index", "action_index", "timed_out", "payoff")


def digest_of(games: tuple[Game, ...], rows: pd.DataFrame, draws: pd.DataFrame, rounds: Rounds[Any]) -> str:
    parameters = (np.array([game.scope[name] for game in games])[rows["condition"]] for name in sorted(games[0].scope))
    digest = hashlib.sha256()
    for column in (*(rows[name].to_numpy() for name in _OWN), *parameters, *_context(rows, draws, rounds)):
        digest.update(np.nan_to_num(column.astype("<f8") + 0.0, nan=np.inf).tobytes())
    return digest.hexdigest()


def _context(rows: pd.DataFrame, draws: pd.DataFrame, rounds: Rounds[Any]) -> Iterator[Array]:
    """What chance and the others did: a path, or else the draws with the summary or the sums of the group's values."""
    rules = rounds.shapes[0]
    if "terminal" in rows:
        yield from (rows["terminal"].to_numpy(), rows["set_index"].to_numpy()[rows["incomplete"]])
        return
    for _, table in sorted(rounds.known.items()) if not rules.aggregates else ():
        yield np.nansum(table.reshape(-1, table.shape[-1]), 0).round(9)[rounds.group_round[rows["person_round"]]]
    yield from (draws[name].to_numpy() for name in sorted(draws.columns))
    if "realised_index" in rows:
        yield rows["realised_index"].to_numpy()
    for role in range(len(rules.roles)) if rules.aggregates and rounds.tells_others else ():
        summary = rounds.by_row(
            rows, role, lambda _, part, paid: rules.recorded(part, part.role[0], paid).known_summary
        )
        yield from (summary[name] for name in sorted(summary))
