"""Pooled fits, against closed forms and known parameters."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from support import game_tables

import playfit
from playfit import InputError, NotConverged
from playfit.estimation.likelihood.search import local

GAME = playfit.load_game(
    game_tables("(action - other) % 3 * prize + action", actions=3, count=2, rounds=30, parameters={"prize": 2})
)


def simulated(model, groups=30, **options):
    return playfit.load_panel(playfit.simulate(GAME, model, groups=groups, **options), GAME)


def pooled(panel, model, first_round=False, **options):
    """From the even first round in which the simulated people start, as the closed forms assume."""
    return playfit.fit(panel, model, heterogeneity="none", first_round=first_round, **options)


def repeats(panel):
    rows = panel.rows
    return rows.assign(same=rows["action"] == rows["action"].shift()).query("round > 1")


@pytest.fixture(scope="module")
def sticky():
    return simulated("inertia(same=0.7)", spreads={"same": 1})


@pytest.fixture(scope="module")
def learners():
    return simulated("sfp(lam=1.5, w=0.3)")


def test_inertia_has_the_closed_form_estimate_and_clustered_error(sticky):
    same = repeats(sticky)
    by_unit, mean = same.groupby("unit")["same"].mean(), same["same"].mean()
    fit = pooled(sticky, "inertia")
    row = fit.table.iloc[0]
    assert (row.estimate, row.std_error) == pytest.approx((mean, by_unit.sem()), rel=1e-5)
    assert (row.lower, row.upper) == pytest.approx(stats.t.interval(0.95, 29, mean, by_unit.sem()), rel=1e-5)
    height = len(same) * (mean * np.log(mean) + (1 - mean) * np.log((1 - mean) / 2)) - 60 * np.log(3)
    assert dict(fit.statistics) == pytest.approx(
        {"n": 1800, "log_likelihood": height, "aic": 2 - 2 * height, "bic": np.log(1800) - 2 * height}
    )


def test_a_profile_interval_is_the_scaled_likelihood_ratios(sticky):
    same, row = repeats(sticky)["same"], pooled(sticky, "inertia", profile=True).table.iloc[0]
    p = same.mean()
    drop = (stats.t.ppf(0.975, 29) * row.std_error) ** 2 / (p * (1 - p)) / 2
    ends = [
        optimize.brentq(lambda q: stats.entropy([p, 1 - p], [q, 1 - q]) - drop, *span) for span in ((0.1, p), (p, 0.99))
    ]
    assert [row.lower, row.upper] == pytest.approx(ends, abs=1e-4)


@pytest.mark.slow
def test_each_person_gets_their_own_estimate_and_an_odd_one_stops_nothing(sticky):
    play = sticky.to_frame()[["subject", "round", "action"]].query("2 <= subject <= 4")
    stubborn = pd.DataFrame({"subject": 5, "round": range(1, 11), "action": "2"})
    brief = pd.DataFrame({"subject": [6], "round": 1, "action": "0"})
    table = playfit.fit(pd.concat([play, stubborn, brief]), "inertia", game=GAME, by="person").table
    expected = repeats(sticky).groupby("subject")["same"].mean().iloc[1:4].to_numpy()
    np.testing.assert_allclose(table["estimate"][:4], [*expected, 1], atol=1e-5)
    np.testing.assert_allclose(table["std_error"][:3], np.sqrt(expected * (1 - expected) / 29), rtol=1e-3)
    assert list(table["status"][3:]) == ["on a bound", "flat"]


def test_first_round_probabilities_are_their_frequencies_with_half_a_choice_of_each_added(sticky):
    table = pooled(sticky, "inertia", first_round=True).table.set_index("parameter")
    first = sticky.rows.query("round == 1")["action"].value_counts().sort_index().add(0.5) / (60 + 1.5)
    np.testing.assert_allclose(table.loc[[f"first_round[{a}]" for a in "012"], "estimate"], first, atol=1e-4)


@pytest.mark.slow
def test_intervals_cover_known_parameters():
    options = {"groups": 30, "replications": 60, "heterogeneity": "none"}
    table = playfit.recover(GAME, "sfp(lam=1.5, w=0.3)", **options).table
    assert (abs(table["bias"]) < 0.03 * table["truth"]).all()
    assert (table["coverage"] >= 0.88).all()


def test_a_written_file_gives_the_same_fit(learners, tmp_path):
    path = tmp_path / "play.csv"
    path.write_text(playfit.simulate(GAME, "sfp(lam=1.5, w=0.3)", groups=30).render("csv"))
    assert pooled(path, "sfp", game=GAME).estimates == pooled(learners, "sfp").estimates


@pytest.mark.slow
def test_the_unit_of_payoffs_only_rescales_precision(learners):
    large = game_tables("1000 * ((action - other) % 3 * 2 + action)", actions=3, count=2, rounds=30)
    usual, scaled = pooled(learners, "sfp"), pooled(learners.to_frame().drop(columns="payoff"), "sfp", game=large)
    np.testing.assert_allclose(
        scaled.table.iloc[:, 1:5].to_numpy() * [[1000], [1]], usual.table.iloc[:, 1:5], rtol=1e-3
    )


@pytest.mark.slow
def test_tied_parameters_fit_the_model_that_they_nest(learners):
    tied = pooled(learners, "ewa(delta=1, rho=phi, n0=0)", from_round=2).estimates
    beliefs = pooled(learners, "ba(strength=0)", from_round=2).estimates
    assert (tied["lam"], tied["phi"]) == pytest.approx((beliefs["lam"], 1 - beliefs["delta"]), rel=1e-4)


@pytest.mark.slow
def test_a_ridge_is_reported_as_flat(learners):
    class Product(playfit.models.Sfp):
        twice: float = playfit.parameter(1, low=0)

        def choose(self, state, setting, key):
            return setting.logit(self.twice * state)

    table = pooled(learners, Product).table.set_index("parameter")
    assert table["status"].to_dict() == {"lam": "flat", "w": "", "twice": "flat"}
    assert table["std_error"].isna().tolist() == [True, False, True]
    assert table.loc["w", "std_error"] == pytest.approx(pooled(learners, "sfp").table["std_error"][1], rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("criterion", ["msd", "poi"])
def test_other_criteria_do_at_least_as_well_as_likelihood_on_their_own_terms(learners, criterion):
    fit = playfit.fit(learners, "sfp", criterion=criterion)
    scores = playfit.score(learners, {"player": fit.population().models(GAME)[0]}).table
    rival = playfit.score(learners, pooled(learners, "sfp")).table
    assert fit.statistics[criterion] == pytest.approx(scores[criterion][0])
    assert scores[criterion][0] <= rival[criterion][0]


@pytest.mark.slow
def test_treatments_get_their_own_parameters_and_a_test():
    low, high = (simulated(f"inertia(same={same})", seed=seed).to_frame() for seed, same in enumerate((0.5, 0.6)))
    play = pd.concat([low.assign(arm="low"), high.assign(arm="high", session=high["session"] + 100)])
    table = pooled(play, "inertia", game=GAME, by="arm").table.set_index("treatment")
    means = [repeats(playfit.load_panel(each, GAME)).groupby("unit")["same"].mean() for each in (low, high)]
    assert table.loc[["low", "high"], "estimate"].tolist() == pytest.approx([each.mean() for each in means], rel=1e-5)
    welch = stats.ttest_ind(*means, equal_var=False)
    assert table.loc["low - high", "p_value"] == pytest.approx(welch.pvalue, rel=1e-2)


@pytest.mark.slow
def test_logit_equilibrium_is_fitted_without_gradients():
    row = pooled(simulated("qre(lam=0.8)", groups=100), "qre").table.iloc[0]
    assert row.lower < 0.8 < row.upper < row.lower + 0.5


@pytest.mark.slow
def test_a_model_with_traits_is_fitted_by_simulation():
    fit = playfit.fit(simulated("saw(eps=0.6, w=0.5)", groups=150), "saw(w=0.5, rho=0.4)", first_round=False, starts=1)
    assert fit.estimates["eps"] == pytest.approx(0.6, abs=0.1)
    assert 0.01 < fit.table["std_error"][0] < 0.1


def test_a_search_that_stops_short_is_taken_up_again_or_gives_no_estimates(learners, monkeypatch):
    best = pooled(learners, "sfp").statistics["log_likelihood"]
    monkeypatch.setattr(
        local, "quasi_newton", lambda _, __, bounds, *rest: optimize.OptimizeResult(x=np.zeros(len(bounds)), status=0)
    )
    assert pooled(learners, "sfp").statistics["log_likelihood"] == pytest.approx(best, abs=0.02)
    monkeypatch.setattr(local, "_MOST_RESTARTS", 1)
    with pytest.raises(NotConverged, match="still rising"):
        pooled(learners, "sfp")


def test_the_public_likelihood_is_flat_at_the_fit(learners):
    fit, function = pooled(learners, "sfp"), playfit.log_likelihood(learners, "sfp")
    with jax.enable_x64(True):
        height, slope = jax.jit(jax.value_and_grad(lambda values: function(**values).sum()))(fit.estimates)
    assert float(height) == pytest.approx(fit.statistics["log_likelihood"])
    assert max(abs(float(each)) for each in slope.values()) < 1e-2
    with pytest.raises(InputError, match="double precision"):
        function(**fit.estimates)


def test_a_model_is_refused_data_that_lack_its_feedback(learners):
    alone = learners.to_frame()[["subject", "round", "action"]]
    for model, message in (("sfp", "needs forgone payoffs.*`columns={'group'"), ("rl", "needs every payoff")):
        with pytest.raises(playfit.NotApplicable, match=message):
            playfit.fit(alone, model, game=GAME)


@pytest.mark.slow
def test_sampled_forecasts_call_nothing_impossible_and_give_back_the_parameters():
    panel = simulated("ibl(decay=0.5, noise=0.25, prior=3)", groups=10)
    fit = playfit.fit(panel, "ibl(decay=0.5, prior=3)")
    assert np.isfinite(fit.statistics["log_likelihood"])
    assert fit.estimates["noise"] == pytest.approx(0.25, rel=0.3)


def test_forced_moves_are_not_choices():
    roles = {"a": {"actions": ["x", "y"], "payoff": "action"}, "b": {"actions": ["z"], "payoff": 0}}
    game = {**game_tables(), "roles": roles}
    row = playfit.score(playfit.simulate(game, "uniform", groups=2), "uniform", game=game).table.iloc[0]
    assert (row.n, row.log_likelihood) == (6, pytest.approx(6 * np.log(0.5)))


def test_a_files_own_condition_column_marks_treatments(sticky):
    play = sticky.to_frame().assign(condition=lambda rows: np.where(rows["session"] % 2, "gain", "loss"))
    assert set(pooled(play, "inertia", game=GAME, by="condition").estimates) > {"same[gain]", "same[loss]"}
