"""Random coefficients and mixtures, and the fits that they save."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from scipy.special import expit, logsumexp
from support import Coin, game_tables, values_of

import playfit
from playfit import InputError, Population, load_model

GAME = playfit.load_game(game_tables("(action - other) % 3 * 2 + action", actions=3, count=2, rounds=40))


def simulated(model, groups=100, **options):
    return playfit.load_panel(playfit.simulate(GAME, model, groups=groups, **options), GAME)


@pytest.fixture(scope="module")
def varied():
    panel = simulated("inertia(same=0.7)", spreads={"same": 1.2})
    return panel, playfit.fit(panel, "inertia", first_round=False)


@pytest.mark.slow
def test_random_inertia_matches_fine_quadrature(varied):
    panel, fit = varied
    rows = panel.rows.assign(same=panel.rows["action"] == panel.rows["action"].shift()).query("round > 1")
    same = rows.groupby("person")["same"].sum().to_numpy()[:, None]
    z, weights = np.polynomial.hermite_e.hermegauss(150)

    def joint(x):
        p = expit(x[0] + x[1] * z).clip(1e-12, 1 - 1e-12)
        return same * np.log(p) + (39 - same) * np.log((1 - p) / 2) + np.log(weights / weights.sum() / 3), p

    best = optimize.minimize(lambda x: -logsumexp(joint(x)[0], axis=1).sum(), [0, 1])
    assert list(fit.estimates.values()) == pytest.approx([expit(best.x[0]), best.x[1]], rel=0.02)
    assert fit.statistics["log_likelihood"] == pytest.approx(-best.fun, abs=0.5)
    logs, p = joint(best.x)
    np.testing.assert_allclose(fit.people["same"], np.exp(logs - logsumexp(logs, 1, keepdims=True)) @ p, atol=0.015)
    assert fit.table["std_error"][1] == pytest.approx(np.sqrt(best.hess_inv[1, 1]), rel=0.3)


@pytest.mark.slow
def test_pooling_biases_delta_and_the_default_does_not():
    panel, model = simulated("ewa(lam=1, delta=0.8)", groups=300, spreads={"lam": 1}), "ewa(phi=0.8, rho=0.6)"
    pooled, default = (playfit.fit(panel, model, heterogeneity=each) for each in ("none", None))
    assert pooled.table["upper"][1] < 0.75
    assert default.estimates["delta"] == pytest.approx(0.8, abs=0.05)
    assert default.estimates["sd(ln lam)"] == pytest.approx(1, abs=0.12)


@pytest.mark.slow
def test_identical_people_lose_little():
    panel = simulated("inertia(same=0.7)")
    pooled, default = (playfit.fit(panel, "inertia", heterogeneity=each).table for each in ("none", None))
    assert default["estimate"][0] == pytest.approx(pooled["estimate"][0], abs=0.003)
    assert default["std_error"][0] == pytest.approx(pooled["std_error"][0], rel=0.1)
    assert default["estimate"][1] < 0.2


@pytest.fixture(scope="module")
def mixed():
    people = Population.mixture((0.7, load_model("rl(lam=1, w=0.3)")), (0.3, load_model("ba(lam=2, delta=0.3)")))
    return playfit.fit(simulated(people, groups=200), ["rl", "ba"])


@pytest.mark.slow
def test_a_mixture_of_reinforcement_and_beliefs_is_recovered(mixed):
    assert mixed.estimates["share[rl]"] == pytest.approx(0.7, abs=0.08)
    assert [mixed.estimates[name] for name in ("lam[rl]", "w[rl]", "lam[ba]", "delta[ba]")] == pytest.approx(
        [1, 0.3, 2, 0.3], rel=0.2
    )
    assert mixed.people["rl"].mean() == pytest.approx(mixed.estimates["share[rl]"], abs=1e-4)


@pytest.mark.slow
def test_types_of_one_model_come_in_order_of_share():
    people = Population.mixture((0.3, load_model("inertia(same=0.9)")), (0.7, load_model("inertia(same=0.4)")))
    estimates = playfit.fit(simulated(people, groups=500), "inertia", types=2).estimates
    assert list(estimates.values())[:4] == pytest.approx([0.7, 0.4, 0.3, 0.9], abs=0.06)


@pytest.mark.slow
def test_a_saved_fit_predicts_another_game_with_its_heterogeneity(varied, tmp_path):
    (panel, fit), path = varied, tmp_path / "fit.json"
    fit.save(path)
    record = playfit.load_fit(path).record
    assert (record["settings"]["data_sha256"], record["settings"]["seed"]) == (panel.digest, 0)
    assert record["versions"].keys() >= {"playfit", "jax"}
    predicted = playfit.predict("stag-hunt", str(path))
    pd.testing.assert_frame_equal(predicted.table, playfit.predict("stag-hunt", fit).table)
    median, spread = fit.estimates.values()
    people = expit(np.log(median / (1 - median)) + spread * np.random.default_rng(0).normal(size=100_000))
    assert values_of(predicted, "alternation") == pytest.approx(1 - people.mean(), abs=0.006)
    assert abs(people.mean() - median) > 0.02


@pytest.mark.slow
def test_a_saved_mixture_plays_as_it_did(mixed, tmp_path):
    mixed.save(tmp_path / "fit.json")
    tables = [playfit.predict(GAME, each, groups=50).table for each in (mixed, tmp_path / "fit.json")]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.slow
def test_a_fit_scores_its_own_data_as_it_said_but_is_never_held_out(varied, mixed):
    panel, fit = varied
    table = playfit.score(panel, [fit, mixed, fit], draws=1000).to_frame().set_index("model")
    assert len(table) == 3
    assert table.loc["fitted inertia", "log_likelihood"] == pytest.approx(fit.statistics["log_likelihood"], abs=4)
    with pytest.raises(InputError, match="already fitted"):
        playfit.compare(panel, playfit.fit(panel, "inertia", heterogeneity="none"))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["inertia", ["inertia", "uniform"]])
def test_later_rounds_are_scored_given_the_earlier_ones(varied, model):
    fit = playfit.fit(varied[0], model, from_round=31)
    one_step = playfit.score(varied[0], fit, from_round=31, draws=2000).table["log_likelihood"][0]
    assert fit.statistics["log_likelihood"] == pytest.approx(one_step, abs=2)


def test_a_person_keeps_their_traits_when_learning_restarts():
    class Careless(Coin):
        def start(self, setting, key):
            return jax.random.uniform(key, (1, setting.people))

    game = game_tables(rounds=1, protocol={"matches": 4, "carry_over": False})
    play = pd.DataFrame({"subject": 1, "match": [1, 2, 3, 4], "round": 1, "action": [1, 1, 1, 0]})
    forecasts = playfit.replay(play, Coin, game=game, draws=20_000).table["forecast_1"]
    np.testing.assert_allclose(forecasts, [1 / 2, 2 / 3, 3 / 4, 4 / 5], atol=0.01)
    with pytest.raises(playfit.NotApplicable, match="keep a person's traits"):
        playfit.replay(play, Careless, game=game)


@pytest.mark.slow
def test_a_model_without_gradients_gets_the_same_random_coefficients():
    class Rough(playfit.models.Inertia):
        smooth = False

    panel = simulated("inertia(same=0.7)")
    rough, exact = (playfit.fit(panel, model, first_round=False).estimates for model in (Rough, "inertia"))
    assert rough == pytest.approx(exact, abs=0.01)
