import sys

import pytest

HELPER = """
import functools
RATE = 0.25

@functools.cache
def rate():
    return RATE
"""
MODEL = """
from typing import NamedTuple

import jax.numpy as jnp

import drift_helper
from playfit import Model, parameter

class Scores(NamedTuple):
    values: object

class Drift(Model):
    needs = "forgone"
    lam: float = parameter(0.5, low=0)

    def start(self, setting, key):
        return Scores(setting.zeros())

    def choose(self, state, setting, key):
        return setting.logit(self.lam * state.values)

    def learn(self, state, feedback, setting):
        return Scores(state.values + jnp.float32(drift_helper.rate()) * (feedback.forgone - state.values))

class Faulty(Drift):
    bare: float

    def choose(self, state, setting, key):
        return state.misspelt
"""


@pytest.fixture
def own_files(tmp_path, monkeypatch):
    """A folder with a user's model and a module that it imports. Workers cannot import from it."""
    (tmp_path / "drift_helper.py").write_text(HELPER)
    (tmp_path / "drift.py").write_text(MODEL)
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        __import__("drift_helper")
        __import__("drift")
    yield tmp_path
    del sys.modules["drift_helper"], sys.modules["drift"]
