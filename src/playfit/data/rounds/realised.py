"""The moves that took effect, where noise may have changed those that people chose."""

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.choices import first_actions
from playfit.data.records import Records
from playfit.data.rounds.recorded import Rounds
from playfit.errors import counted
from playfit.games import Game, Staged
from playfit.games.normal_form.noise import chance_of_change


def realised_indexes(records: Records, rounds: Rounds[Staged]) -> Array | None:
    """The action that took effect in each row, or -1 where that is unknown. None if nothing can have changed it."""
    if "realised" in records:
        return first_actions(records, "realised", rounds.shapes, rounds.role, records.own)
    if not rounds.shapes[0].is_noisy:
        return None
    realised = first_actions(records, "action", rounds.shapes, rounds.role, records.own)
    for rules, role, at in rounds.kinds():
        if noise := rules.roles[role].noise:
            realised[at] = np.where(rounds.take(at).view(rules.group, [noise])(noise) == 0, realised[at], -1)
    return realised


def changed(rows: pd.DataFrame) -> Array:
    """Whether each row's move is known to have been changed."""
    realised = rows["realised_index"].to_numpy()
    return np.asarray((realised >= 0) & (realised != rows["action_index"].to_numpy()))


def undeclared(games: tuple[Game, ...], rows: pd.DataFrame) -> bool:
    """Whether some move was changed that the game gives no chance of it."""
    declares = np.array([[chance_of_change(role, game.scope) > 0 for role in game.roles] for game in games])
    declared = declares[rows["condition"].to_numpy(), rows["role_index"].to_numpy()]
    return bool((changed(rows) & ~declared).any())


def note_noise(records: Records, games: tuple[Game, ...], rows: pd.DataFrame) -> None:
    if "realised" not in records:
        return
    known = (rows["realised_index"] >= 0).sum()
    records.note(
        f"Noise changed {changed(rows).sum():,} of {counted(known, 'move')}. Payoffs and what the others saw follow"
        f" {records.name('realised')}, and the choice that is scored is {records.name('action')}."
    )
    if undeclared(games, rows):
        records.caution("The game gives those changes no chance, so its simulations and equilibria are without noise.")
