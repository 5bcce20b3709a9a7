"""Models built on others: their names, their neutral values, and that they serve wherever a model does."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from support import game_tables, values_of

import playfit
from playfit import InputError, load_model

GAME = playfit.load_game(game_tables("(action - other) % 3 * 2 + action", actions=3, count=2, rounds=30))
TIMID = """
import playfit

class Timid(playfit.Wrapper):
    fear: float = playfit.parameter(0.1, low=0, high=1)

    def choose(self, state, setting, key):
        return (1 - self.fear) * self.inner.choose(state, setting, key) + self.fear * setting.first_round
"""


def simulated(model, groups=60, **options):
    return playfit.load_panel(playfit.simulate(GAME, model, groups=groups, **options), GAME)


def pooled(panel, model, **options):
    return playfit.fit(panel, model, heterogeneity="none", first_round=False, **options)


def forecasts(panel, model):
    return playfit.replay(panel, model).table["p_chosen"].to_numpy()


@pytest.fixture(scope="module")
def two_types():
    return simulated("mixture(sfp(lam=1.5, w=0.3), uniform, share[uniform]=0.3)", groups=100)


@pytest.mark.parametrize(
    ("text", "free"),
    [
        ("lapse(sticky(sfp, kappa=0), rate=0.05)", ["lam", "w"]),
        ("lapse(sticky(ewa(delta=0, rho=phi)))", ["lam", "phi", "kappa", "rate"]),
        ("lapse(lapse(uniform))", ["rate", "rate[lapse]"]),
        ("lapse(mixture(rl(w=1), uniform))", ["share[rl(w=1)]", "lam[rl(w=1)]", "share[uniform]", "rate"]),
        (
            "mixture(inertia, inertia, share[inertia#1]=0.25, share[inertia#2]=0.75)",
            ["same[inertia#1]", "same[inertia#2]"],
        ),
    ],
)
def test_a_nested_model_has_its_parts_parameters(text, free):
    model = load_model(text)
    assert (list(model.free), repr(model)) == (free, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lapse", "say what it is built on"),
        ("mixture(rl)", r"mixture\(sfp, rl\)"),
        ("rl(sfp)", "built on no other model"),
        ("lapse(sfp, w=0.2)", r"w belongs to sfp.*sfp\(w="),
        ("mixture(rl, sfp, uniform, share[rl]=0.5)", "all but one"),
        ("mixture(rl, sfp, share[rl]=0.5, share[sfp]=0.6)", "sum to 1"),
        ("lapse(" * 40 + "rl" + ")" * 40, "cannot read"),
        ("lapse(__import__('os'))", "cannot read"),
    ],
)
def test_bad_nestings_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        load_model(text)


def test_a_lapse_and_stickiness_by_hand():
    game, play = game_tables(), pd.DataFrame({"subject": 1, "round": [1, 2], "action": 1})
    for model, expected in (("lapse(inertia(same=0.9), rate=0.1)", 0.86), ("sticky(uniform, kappa=1)", 0.731059)):
        assert playfit.replay(play, model, game=game).table["p_chosen"].tolist() == pytest.approx([0.5, expected])


@pytest.mark.parametrize(
    "wrapped", ["lapse({}, rate=0)", "sticky({}, kappa=0)", "mixture({}, uniform, share[uniform]=0)"]
)
@pytest.mark.parametrize("inner", ["ewa", "inertia(same=1)"])
def test_a_wrapper_at_its_neutral_value_is_its_inner_model(wrapped, inner):
    panel = simulated(inner, groups=2)
    np.testing.assert_allclose(forecasts(panel, wrapped.format(inner)), forecasts(panel, inner), rtol=1e-9)


@pytest.mark.slow
def test_a_mixture_is_the_sum_over_its_types(two_types):
    person = two_types.rows["person"]
    each = np.exp([np.bincount(person, np.log(forecasts(two_types, m))) for m in ("sfp(lam=1.5, w=0.3)", "uniform")])
    best = optimize.minimize_scalar(lambda s: -np.log([1 - s, s] @ each).sum(), bounds=(0, 1), method="bounded")
    fit = pooled(two_types, "mixture(sfp(lam=1.5, w=0.3), uniform)")
    assert fit.estimates["share[uniform]"] == pytest.approx(best.x, abs=1e-4)
    assert (fit.statistics["log_likelihood"], fit.statistics["aic"]) == pytest.approx((-best.fun, 2 + 2 * best.fun))
    np.testing.assert_allclose(fit.people["uniform"], best.x * each[1] / ([1 - best.x, best.x] @ each), atol=1e-3)
    function = playfit.log_likelihood(two_types, "mixture(uniform, sfp(lam=1.5, w=0.3))")
    with jax.enable_x64(True):
        assert float(function(**{"share[uniform]": best.x}).sum()) == pytest.approx(-best.fun)


@pytest.mark.slow
def test_a_type_that_nobody_has_gets_a_share_of_exactly_nothing():
    table = pooled(simulated("inertia(same=0.9)"), "mixture(inertia, uniform)").table.set_index("parameter")
    assert table.loc["share[uniform]", ["estimate", "status"]].tolist() == [0, "on a bound"]
    assert table.loc["same[inertia]", "estimate"] == pytest.approx(0.9, abs=0.02)


@pytest.mark.slow
def test_nested_parameters_are_recovered_saved_and_played(tmp_path):
    truth = {"lam": 1.5, "w": 0.3, "kappa": 1, "rate": 0.1}
    panel = simulated("lapse(sticky(sfp(lam=1.5, w=0.3), kappa=1), rate=0.1)", groups=200)
    fit = pooled(panel, "lapse(sticky(sfp))")
    assert fit.estimates == pytest.approx(truth, rel=0.15)
    fit.save(tmp_path / "fit.json")
    assert np.log(forecasts(panel, tmp_path / "fit.json")).sum() == pytest.approx(fit.statistics["log_likelihood"])


@pytest.mark.slow
def test_a_wrapped_mixture_takes_random_coefficients_and_saves(two_types, tmp_path):
    model = "lapse(mixture(sfp(w=0.3), uniform), rate=0.01)"
    fit = playfit.fit(two_types, model, heterogeneity="random")
    assert fit.estimates["share[uniform]"] == pytest.approx(0.3, abs=0.08)
    assert fit.estimates["sd(ln lam[sfp(w=0.3)])"] < 0.4
    assert fit.people["uniform"].mean() == pytest.approx(fit.estimates["share[uniform]"], abs=0.01)
    fit.save(tmp_path / "fit.json")
    scored = playfit.score(two_types, tmp_path / "fit.json").table["log_likelihood"][0]
    assert scored == pytest.approx(fit.statistics["log_likelihood"], abs=1)


@pytest.mark.slow
def test_a_mixture_leads_a_comparison_on_its_own_play(two_types):
    table = playfit.compare(two_types, ["sfp", "mixture(sfp, uniform)"], heterogeneity="none").table
    assert table["model"][0] == "mixture(sfp, uniform)"
    assert table["behind_best"][1] > 2 * table["paired_error"][1]


@pytest.mark.slow
def test_a_users_wrapper_is_one_short_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my (2).py").write_text(TIMID)
    panel = simulated("lapse(my (2).py:Timid(inertia(same=1), fear=0.3), rate=0)")
    fit = pooled(panel, "lapse(my (2).py:Timid(inertia(same=1)), rate=0)")
    assert fit.estimates == pytest.approx({"fear": 0.3}, abs=0.04)
    fit.save("fit.json")
    with pytest.raises(InputError, match="only if you name it"):
        playfit.predict(GAME, "fit.json")
    predicted = playfit.predict(GAME, "fit.json with my (2).py")
    assert values_of(predicted, "alternation") == pytest.approx(fit.estimates["fear"] * 2 / 3, abs=0.01)
