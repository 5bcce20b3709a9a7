"""Games and a helper for rounds that are worked by hand."""

import numpy as np
import pandas as pd

import playfit


def symmetric(rows, labels, rounds=10):
    """The game of two players of one role, from the payoffs of its rows."""
    matrix = np.stack([rows, np.transpose(rows)], -1).tolist()
    roles = {"player": {"count": 2, "actions": list(labels)}}
    return playfit.load_game({"matrix": matrix, "roles": roles, "protocol": {"rounds": rounds, "feedback": "full"}})


DILEMMA = symmetric([[40, 12], [50, 25]], "cd")


def forecasts(model, game, *rounds):
    """The first person's probabilities [round, action] in these rounds and the next. A round has everyone's action."""
    rows = [
        {"group": 1, "subject": seat + 1, "role": game.roles[role].name, "round": number, "action": str(action)}
        for number, actions in enumerate([*rounds, rounds[-1]], 1)
        for seat, (role, action) in enumerate(zip(game.rules.seats, actions, strict=True))
    ]
    table = playfit.replay(pd.DataFrame(rows), model, game=game).table
    return table[[f"forecast_{label}" for label in game.roles[0].actions]].to_numpy()[: len(rounds) + 1]
