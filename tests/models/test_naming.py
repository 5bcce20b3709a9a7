import pytest
from support import game_tables

import playfit
from playfit import InputError, load_game, load_model
from playfit.models.naming import role_models_of_each

USER = """
import playfit

class Mine(playfit.Model):
    weight: float = playfit.parameter(0.5, low=0, high=1)

    def choose(self, state, setting, key):
        return {choose}

    def learn(self, state, feedback, setting):
        return {learn}
"""


def test_named_values_are_held_and_the_rest_take_their_defaults():
    model = load_model(" EWA( phi=0.9, rho=phi )")
    assert model.values == {"lam": 0.7, "phi": 0.9, "delta": 0.5, "rho": 0.9, "n0": 1, "reference": 0}
    assert list(model.free) == ["lam", "delta"]
    assert load_model(repr(model)).named == model.named


@pytest.mark.parametrize("given", [["column=sfp(w=0.2, lam=1)", "row=rl"], "row=rl, column=sfp(w=0.2, lam=1)"])
def test_roles_take_their_own_models(given):
    (role_models,) = role_models_of_each(
        given,
        load_game({**game_tables(), "roles": {r: {"actions": ["a", "b"], "payoff": 0} for r in ("row", "column")}}),
    )
    assert role_models.label == "row=rl, column=sfp(lam=1, w=0.2)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("isaww", "Did you mean 'isaw'"),
        ("ewa(fi=0.8)", "unknown parameter 'fi'"),
        ("ewa(phi=1.2)", "phi is 1.2. Give a number from 0 to 1"),
        ("ewa(phi=nan)", "Give a number from 0 to 1"),
        ("ewa(phi=0,8)", "with a decimal point"),
        ("ewa(phi=lam)", "cannot be tied"),
        ("rl(lam=inf)", "of at least 0"),
        ("saw(mu=2.5)", "a whole number"),
        ("ewa(phi=0.8", "cannot read the model"),
        ("missing.py:Mine", "cannot be read"),
    ],
)
def test_bad_models_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        load_model(text)


@pytest.mark.parametrize("folder", ["Program Files (x86)", "models [old], v2", "w=0.5", "a.json b"])
def test_a_models_path_may_hold_spaces_and_brackets(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "my (2).py").write_text(USER.format(choose=0, learn=0))
    game, name = load_game("matching-pennies"), f"{folder}/my (2).py:Mine(weight=0.2)"
    assert role_models_of_each(name, game)[0].label == "mine(weight=0.2)"
    assert (
        role_models_of_each(f"matcher={name}, mismatcher=rl", game)[0].label
        == "matcher=mine(weight=0.2), mismatcher=rl"
    )
    assert (
        role_models_of_each(f"matcher=rl(w=1), mismatcher={name}", game)[0].label
        == "matcher=rl(w=1), mismatcher=mine(weight=0.2)"
    )


def test_a_users_file_imports_what_is_beside_it(tmp_path):
    (tmp_path / "my_lab_constants.py").write_text("WEIGHT = 0.25\n")
    source = USER.format(choose=0, learn=0).replace("(0.5", "(WEIGHT")
    (tmp_path / "mine.py").write_text(f"from my_lab_constants import WEIGHT\n{source}")
    assert load_model(f"{tmp_path / 'mine.py'}:Mine").values == {"weight": 0.25}


@pytest.mark.parametrize(
    ("choose", "learn", "message"),
    [
        ("setting.evenly() * self.wieght", "state", "mine.py, line 8: AttributeError"),
        ("setting.evenly()", "feedback.forgone", 'line 11: .*Declare `needs = "forgone"`'),
        ("setting.evenly() * self.weight", "state", "do not sum to 1"),
        ("setting.evenly()[0, :, 0]", "state", r"returned the shape \(2,\)"),
        ("setting.evenly(", "state", "SyntaxError"),
    ],
)
def test_a_fault_in_a_users_model_is_named(tmp_path, choose, learn, message):
    path = tmp_path / "mine.py"
    path.write_text(USER.format(choose=choose, learn=learn))
    with pytest.raises(InputError, match=message):
        playfit.predict(game_tables(), f"{path}:Mine", groups=2)
