"""Helpers that tests of several packages share."""

from pathlib import Path

import numpy as np
import pytest

import playfit

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests/estimation/cases"


def case(data, game=None, protocol=None, **parameters):
    """Made-up choices whose right answer is known, with their game."""
    game = CASES / f"{game or data}.toml"
    return playfit.load_panel(CASES / f"{data}.csv", game, protocol=protocol, parameters=parameters or None)


def shared(path):
    """A file of the material kept beside the repository. The test skips where it is absent."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        pytest.skip(f"needs ../shared/{path}, which is not distributed with playfit")
    return found


def game_tables(payoff="action", actions=2, count=1, rounds=3, feedback="full", **more):
    """A one-role formula game as the tables of its file. `protocol` and `role` add keys to those tables."""
    protocol = {"rounds": rounds, "feedback": feedback, **more.pop("protocol", {})}
    role = {"count": count, "action_range": [0, actions - 1], "payoff": payoff, **more.pop("role", {})}
    return {"roles": {"player": role}, "protocol": {k: v for k, v in protocol.items() if v is not None}, **more}


def values_of(result, statistic, **where):
    """A statistic's values in the table of `predict`."""
    table = result.to_frame()
    for name, value in {"statistic": statistic, **where}.items():
        table = table[table[name] == value]
    return table["value"].to_numpy()


class Coin(playfit.Model):
    """Each person takes action 1 with a lasting chance of their own, uniform between 0 and 1."""

    def start(self, setting, key):
        return setting.uniform(key, 1)

    def choose(self, state, setting, key):
        return np.array([[1], [0]]) + np.array([[-1], [1]]) * state
