"""Data in which the game's shape, such as the size of a group, is given by columns."""

import numpy as np

from playfit.data.records import Records
from playfit.data.rounds.parameters import conditions
from playfit.games import Game


def as_played(records: Records, game: Game) -> tuple[Game, bool]:
    """The game in the shape that the rows have, or in the largest of their shapes; and whether they have several."""
    found = {name: records.name(name) for name in game.shaping if name in records}
    filled = np.all([records.column(name).notna() for name in found], axis=0)
    if not found or not filled.any():
        return game, False
    games = conditions(Records(records.sheet, found).take(filled), game)[1]
    largest = max(games, key=lambda each: (sum(role.legal.sum() for role in each.roles), each.players))
    played = game.with_parameters({name: largest.parameters[name] for name in found})
    return played, any(each.rules != largest.rules for each in games)
