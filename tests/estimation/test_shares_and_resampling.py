"""Zero shares, types that cannot be told apart, other units, and the bootstrap."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import game_tables, shared

import playfit
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.models.naming import role_models

GAME = playfit.load_game(game_tables("2 * other - action", count=2, rounds=8))


def everyone_cooperates(people=20):
    subject, round_ = np.divmod(np.arange(people * 8), 8)
    return pd.DataFrame({"subject": subject, "round": round_ + 1, "action": 1, "other_action": 1})


def test_inseparable_strategies_are_summed_and_an_absent_one_is_bounded():
    """Nobody meets a defection, so allc and tft are one. The likelihood of a share s of alld is about (1 - s)^30."""
    data = everyone_cooperates(30).assign(action=lambda rows: np.where(rows["subject"] < 10, rows["round"] == 1, 1))
    table = playfit.fit(data, "strategies(allc, tft, fc, alld, tremble=0.001)", game=GAME).table.set_index("parameter")
    assert table["status"].tolist() == ["flat", "flat", "", "on a bound", ""]
    assert table.loc["share[allc + tft]", "estimate"] == pytest.approx(2 / 3, abs=1e-4)
    assert table.loc["share[allc + tft]", "std_error"] == pytest.approx(np.sqrt(2 / 9 / 29), rel=1e-2)
    wilson = stats.binomtest(20, 30).proportion_ci(
        2 * stats.norm.cdf(stats.t.ppf(0.975, 29) * np.sqrt(30 / 29)) - 1, "wilson"
    )
    assert table.loc["share[allc + tft]", ["lower", "upper"]].tolist() == pytest.approx(list(wilson), abs=2e-3)
    assert table.loc["share[alld]", ["lower", "upper"]].tolist() == pytest.approx([0, 1 - np.exp(-1.92 / 30)], rel=0.01)


@pytest.mark.slow
def test_other_units_and_their_resamples_give_the_error_of_a_mean():
    play = playfit.simulate(GAME, "inertia(same=0.7)", groups=30, spreads={"same": 1}).to_frame()
    rows = playfit.load_panel(play, GAME).rows
    by_person = rows.assign(same=rows["action_index"].diff() == 0).query("round > 1").groupby("person")["same"].mean()
    options = {"game": GAME, "heterogeneity": "none", "first_round": False, "cluster_by": "subject"}
    clustered, resampled = (playfit.fit(play, "inertia", bootstrap=count, **options) for count in (0, 300))
    assert clustered.table["std_error"][0] == pytest.approx(by_person.sem(), rel=1e-4)
    assert resampled.table["std_error"][0] == pytest.approx(by_person.sem(), rel=0.12)
    assert resampled.covariance.iloc[0, 0] == pytest.approx(resampled.table["std_error"][0] ** 2)
    assert "part people who met" in " ".join(clustered.notes)
    with pytest.raises(playfit.InputError, match="changes within a person"):
        playfit.fit(play, "inertia", game=GAME, cluster_by="round")


@pytest.mark.slow
def test_the_known_bound_and_errors_of_the_2011_data():
    file, game = shared("data/repeated-dilemma/dal-bo-frechette-2011.csv"), shared("games/prisoners-dilemma.toml")
    options = {"game": game, "where": "late == 1 and delta == 0.75 and r >= 40", "by": "treatment"}
    fit = playfit.fit(
        file, "strategies(alld, allc, grim, tft, wsls, t2)", bootstrap=100, cluster_by="subject", **options
    )
    table = fit.table.set_index(["parameter", "treatment"])
    assert table.loc[("share[alld]", "D75R48"), "upper"] == pytest.approx(0.0427, abs=3e-4)
    assert table.loc[("tremble", "D75R40"), "std_error"] == pytest.approx(0.030, rel=0.2)


def test_a_taste_that_lasts_is_told_from_the_first_round():
    data = everyone_cooperates(40).assign(action=lambda rows: np.where(rows["round"] == 1, rows["subject"] % 2, 1))
    fit = playfit.fit(data, "rl(lam=0, w=0)", game=GAME)
    assert fit.first_rounds["probability"].tolist() == pytest.approx([0.5, 0.5], abs=1e-3)
    assert fit.first_rounds["lasting"].max() > 0.99
    by_arm = playfit.fit(data.assign(arm=data["subject"] // 20), "rl(lam=0, w=0)", game=GAME, by="arm")
    assert "cannot be compared" not in " ".join(playfit.table([fit, by_arm], names=["one", "two"]).notes)


def test_a_taste_among_many_amounts_is_told_from_the_first_round():
    data = everyone_cooperates(70)
    data["action"] = np.where(data["round"] == 1, 60, 30) + np.random.default_rng(0).integers(-25, 26, len(data))
    data = data.drop(columns="other_action").assign(group=data["subject"] // 7)
    fit = playfit.fit(data, "rl(lam=0, w=0)", game="beauty-contest")
    amounts = fit.first_rounds["action"].astype(float)
    assert amounts @ fit.first_rounds[["probability", "lasting"]].to_numpy() == pytest.approx([60, 30], abs=4)


@pytest.mark.filterwarnings("error")
def test_inseparable_strategies_that_everyone_follows_are_on_a_bound():
    table = playfit.fit(everyone_cooperates(30), "strategies(allc, tft, fc, alld, tremble=0.001)", game=GAME).table
    assert table.iloc[-1][["parameter", "estimate", "status"]].tolist() == ["share[allc + tft]", 1, "on a bound"]


@pytest.mark.slow
def test_tallies_of_automata_give_the_replays_likelihood_and_a_share_of_0_has_its_gradient():
    model = "strategies(alld, sgrim, m1bf(cd=0.3), random, tft)"
    play = playfit.simulate(GAME, "inertia(same=0.7)", groups=6).to_frame()
    choices = Choices(playfit.load_panel(play, GAME))
    tallied = Problem.of(choices, Subjects.of(choices), role_models(model, GAME), LikelihoodSettings()).forecaster
    replayed = replace(tallied, tallies=None)
    assert tallied.tallies
    values = np.random.default_rng(0).uniform(0.05, 0.45, (1, len(tallied.parameter_map.free), tallied.subjects))
    values[:, -1] = 0
    for found, expected in zip(tallied.gradients(values), replayed.gradients(values), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9)
    ahead = values + 1e-9 * (values == 0)
    slope = (tallied.criteria(ahead) - tallied.criteria(values)) / 1e-9
    np.testing.assert_allclose(replayed.gradients(values)[1][:, -1], slope, rtol=1e-3, atol=1e-3)


@pytest.mark.slow
def test_an_absent_types_bound_is_no_lower_than_with_its_parameters_held():
    game = playfit.load_game(shared("games/prisoners-dilemma.toml"), protocol={"matches": 12})
    play = playfit.simulate(game, "sfp(lam=0.15, w=0.3)", groups=42, seed=1)
    free, held = (
        playfit.fit(play, f"mixture({absent}, sfp)", game=game, cluster_by="subject", first_round=False)
        .table.query("parameter.str.startswith('share[rl')")
        .iloc[0]
        for absent in ("rl", "rl(lam=0.085, w=0.25)")
    )
    assert free["estimate"] == held["estimate"] == 0
    assert held["upper"] <= free["upper"] < 0.08
