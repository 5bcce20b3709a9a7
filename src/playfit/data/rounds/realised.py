"""The moves that took effect, where noise may have changed those that people chose."""

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.choices import action_indexes
from playfit.data.records import Records, counted
from playfit.data.rounds.parameters import conditions
from playfit.games import Game, Simultaneous
from playfit.games.normal_form.noise import chance_of_change


def realised_indexes(records: Records, game: Game, rules: Simultaneous, rows: pd.DataFrame) -> Array:
    """The action that took effect in each row, or -1 where that is unknown."""
    role, action = rows["role_index"].to_numpy(), rows["action_index"].to_numpy()
    if "realised" in records:
        return action_indexes(records, "realised", rules.roles, role, ~rows["outsider"].to_numpy())
    if not rules.is_noisy:
        return action
    condition, games, _ = conditions(records, game)
    return np.where(declares_noise(rules, games)[condition, role], -1, action)


def declares_noise(rules: Simultaneous, games: tuple[Game, ...]) -> Array:
    """[condition, role]: whether the game gives a move any chance of being changed."""
    return np.array([[chance_of_change(role, game.scope) > 0 for role in rules.roles] for game in games])


def changed(rows: pd.DataFrame) -> Array:
    """Whether each row's move is known to have been changed."""
    realised = rows["realised_index"].to_numpy()
    return np.asarray((realised >= 0) & (realised != rows["action_index"].to_numpy()))


def undeclared(rules: Simultaneous, games: tuple[Game, ...], rows: pd.DataFrame) -> bool:
    """Whether some move was changed that the game gives no chance of it."""
    declared = declares_noise(rules, games)[rows["condition"].to_numpy(), rows["role_index"].to_numpy()]
    return bool((changed(rows) & ~declared).any())


def realised_notes(records: Records, rules: Simultaneous, games: tuple[Game, ...], rows: pd.DataFrame) -> list[str]:
    if "realised" not in records:
        return []
    known = (rows["realised_index"] >= 0).sum()
    notes = [
        f"Noise changed {changed(rows).sum():,} of {counted(known, 'move')}. Payoffs and what the others saw follow"
        f" {records.name('realised')}, and the choice that is scored is {records.name('action')}."
    ]
    if undeclared(rules, games, rows):
        notes.append("The game gives those changes no chance, so its simulations and equilibria are without noise.")
    return notes
