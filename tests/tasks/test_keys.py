import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.models import BUILT_IN, USUAL, Rl
from playfit.models.user_imports import is_installed
from playfit.tasks.keys import key_of

DESCRIBE = """
import playfit
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.models.user_imports import is_installed
from playfit.tasks.keys import key_of
import drift
table = {"subject": ["a", "b"], "round": 1, "group": 1, "role": ["row", "column"], "action": ["up", "left"]}
panel = playfit.load_panel(__import__("pandas").DataFrame(table), "two-by-two")
models = [playfit.load_model(name) for name in ("ewa(phi=0.5, delta=0.1, rho=phi)", "drift.py:Drift", drift.Drift)]
print(key_of(Choices(panel), models, playfit.load_study("market-entry"), playfit.load_game("asymmetric-information")))
"""


@pytest.mark.slow
def test_a_key_is_the_same_in_every_process_until_an_imported_module_changes(own_files):
    def key(hash_seed):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        command = [sys.executable, "-B", "-c", DESCRIBE]
        return subprocess.run(command, cwd=own_files, env=environment, check=True, stdout=subprocess.PIPE).stdout

    first = key("1")
    assert key("2") == first
    helper = own_files / "drift_helper.py"
    helper.write_text(helper.read_text().replace("0.25", "0.125"))
    assert key("1") != first


def test_different_inputs_have_different_keys():
    game, shared, long = playfit.load_game("market-entry"), Rl(), np.zeros(10_000)
    changed = long.copy()
    changed[5_000] = 1e-300
    values = [
        *(None, 1, 1.0, True, "1", b"1", (1,), [1], {1}, ((1,), 2), (1, (2,)), {"a": 1, "b": 2}, {"b": 2, "a": 1}),
        *(long, changed, long.astype(int), long.reshape(2, -1), np.ma.array([1]), np.ma.array([1], mask=True)),
        *(pd.DataFrame({"a": column}) for column in ([1], [1.0], ["1"], [None], pd.Categorical([1]))),
        *(pd.DataFrame({"a": pd.array([2**60 + step, None])}) for step in (0, 1)),
        *(pd.DataFrame({"b": [1]}), pd.DataFrame({"a": [1]}, index=[1])),
        *(game, game.with_parameters({"k": 4}), game.with_protocol({"rounds": 49})),
        *(Rl(w=Rl().w), Rl(w=0.5), (shared, shared), (Rl(), Rl()), *(BUILT_IN[name]() for name in USUAL)),
        *(np.sin, np.cos, playfit.fit, playfit.compare, lambda: 1, lambda: 2),
    ]
    assert len({key_of(value) for value in values}) == len(values)


@pytest.mark.parametrize(
    ("old", "new"),
    [("high=1", "high=2"), ("SHIFT = 1", "SHIFT = 2"), ("x * 3", "x * 4"), ("by=5", "by=6"), ("state + ", "state - ")],
)
def test_any_edit_of_a_notebooks_model_changes_its_key(old, new):
    cell = """
import jax
from playfit import Model, parameter
SHIFT = 1
@jax.jit
def scaled(x, by=5):
    return x * 3 / by + SHIFT
class Mine(Model):
    w: float = parameter(0.5, high=1)
    def learn(self, state, feedback, setting):
        return super().learn(state + scaled(self.w), feedback, setting)
"""

    def key(text):
        exec(text, names := {"__name__": "__main__"})
        return key_of(names["Mine"]())

    assert key(cell) == key(cell) != key(cell.replace(old, new))


def test_a_module_imported_inside_a_function_is_in_the_key(own_files):
    def rate():
        import drift_helper

        return drift_helper.RATE

    before = key_of(rate)
    sys.modules["drift_helper"].RATE = 0.5
    assert key_of(rate) != before


def test_what_cannot_be_seen_into_is_refused():
    with pytest.raises(playfit.InputError, match=r"type lock.*`checkpoints=None`"):
        key_of([threading.Lock()])


@pytest.mark.parametrize("name", ["market-entry", "trust", "two-by-two", "asymmetric-information"])
def test_a_game_survives_pickling_and_use(name):
    game = playfit.load_game(name)
    before, copy = key_of(game), pickle.loads(pickle.dumps(game))
    game.with_parameters({})
    hash(game.rules), game.rules.payoff_range(game.scope), game.roles[0].legal
    assert key_of(copy) == key_of(game) == before
    with pytest.raises(TypeError):
        copy.parameters["new"] = 1


def test_what_pip_put_in_a_target_folder_is_installed_and_a_script_beside_it_is_not(tmp_path):
    (tmp_path / "library-1.0.dist-info").mkdir()
    (tmp_path / "library-1.0.dist-info/RECORD").write_text("library/core.py,,\nalone.py,,\n../../bin/tool,,\n")
    assert [is_installed(tmp_path / name) for name in ("library/core.py", "alone.py", "mine.py")] == [True, True, False]
