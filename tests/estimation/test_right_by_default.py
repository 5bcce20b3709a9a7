"""Fits whose right answer is known, on inputs that a plain search, an even start or a fixed constant gets wrong."""

import numpy as np
import pandas as pd
import pytest
from support import CASES, case, game_tables, shared

import playfit


def pooled(panel, model, **options):
    return playfit.fit(panel, model, heterogeneity="none", **options)


def log_likelihood(fit):
    return fit.statistics["log_likelihood"]


@pytest.fixture(scope="module")
def battle():
    return playfit.load_panel(
        shared("data/experiments/battle-of-the-sexes/play.csv"), shared("prediction/games/battle.toml")
    )


def test_a_maximum_on_a_bound_is_found():
    fit = pooled(case("tastes"), "rl", first_round=False)
    assert log_likelihood(fit) >= -13_109.5
    assert fit.table.set_index("parameter").loc["lam", "status"] == ""


@pytest.mark.slow
def test_ewa_is_no_worse_than_without_forgone_payoffs(battle):
    assert log_likelihood(pooled(battle, "ewa", first_round=False)) >= -9_273.8


SPECIAL_CASES = {
    "rl": ["rl(w=1)"],
    "sfp": ["sfp(w=1)"],
    "ewa": ["ewa(delta=0)", "ewa(delta=1)", "ewa(rho=0)", "ewa(phi=1)", "ewa(rho=phi)"],
    "ba": ["ba(delta=0)", "ba(delta=1)"],
    "erev_roth": ["erev_roth(forgetting=0)", "erev_roth(experimentation=0)"],
}


@pytest.mark.slow
@pytest.mark.parametrize("model", SPECIAL_CASES)
def test_no_model_fits_worse_than_its_special_cases(model):
    """Random games, played by other models than the one fitted. An even start makes the likelihood the criterion."""
    players = ["inertia(same=0.6)", "rl(lam=0.3, w=1)", "sfp(lam=1, w=0.05)", "uniform"]
    for seed, player in enumerate(players):
        a, b, c = np.random.default_rng(seed).integers(-3, 6, 3)
        tables = game_tables("a * (action == other) + b * action + c", 3, 2, 20, parameters={"a": 0, "b": 0, "c": 0})
        game = playfit.load_game(tables, {"a": a, "b": b / 4, "c": c})
        panel = playfit.load_panel(playfit.simulate(game, player, groups=12, seed=seed), game)
        whole = log_likelihood(pooled(panel, model, first_round=False))
        for special in SPECIAL_CASES[model]:
            assert whole >= log_likelihood(pooled(panel, special, first_round=False)) - 0.02, (special, player)


@pytest.mark.slow
def test_random_coefficients_never_fit_below_the_pooled_model():
    panel = case("unit", unit=1e-6)
    assert log_likelihood(playfit.fit(panel, "ewa")) >= max(log_likelihood(pooled(panel, "ewa")) - 1e-6, -251.70)


@pytest.mark.slow
def test_two_seeds_agree_and_spreads_stay_within_reason(battle):
    first, second = (playfit.fit(battle, "sfp", seed=seed).table.set_index("parameter") for seed in (0, 2))
    determined = (first["status"] == "") & (second["status"] == "")
    assert determined.any()
    assert (abs(first["estimate"] - second["estimate"]) < first["std_error"] / 2)[determined].all()
    assert first["estimate"].filter(like="sd(").max() <= 6


@pytest.mark.slow
def test_people_who_differ_are_found_where_the_pooled_precision_is_nothing(battle):
    few = battle.select((battle.rows["session"].astype(int) <= 6).to_numpy())
    assert log_likelihood(playfit.fit(few, "sfp")) > -1_924


@pytest.mark.slow
def test_unlike_starts_are_no_learning_effect():
    table = playfit.fit(case("two-starts"), "sfp", by="treat").table.set_index(["parameter", "treatment"])
    assert table["p_value"].dropna()["w"].item() > 0.05
    assert table["p_value"].dropna()["first_round[in]"].item() < 1e-3
    assert table["estimate"]["w"][["A", "B"]].tolist() == pytest.approx([0.1, 0.1], abs=0.04)


@pytest.mark.slow
def test_a_game_that_sets_its_first_round_keeps_it():
    game = playfit.load_game(game_tables(rounds=8, role={"first_round": [0.3, 0.7]}))
    panel = playfit.load_panel(playfit.simulate(game, "sfp", groups=30), game)
    assert set(pooled(panel, "sfp").estimates) == {"lam", "w"}
    assert "first_round[1]" in pooled(panel, "sfp", first_round=True).estimates


@pytest.mark.slow
@pytest.mark.parametrize("people", [6, 40])
def test_a_first_round_of_101_actions_does_not_overfit(people):
    game = playfit.load_game(game_tables("-abs(action - 30) / 10", actions=101, rounds=4))
    panel = playfit.load_panel(playfit.simulate(game, "sfp(lam=1, w=0.3)", groups=people), game)
    estimated, even = (
        playfit.compare(panel, "sfp", heterogeneity="none", first_round=each).table.set_index("model")["held_out"][
            "sfp"
        ]
        for each in (True, False)
    )
    assert estimated < even + 0.05  # the even start is the truth


@pytest.mark.slow
def test_held_out_first_choices_do_not_reach_the_first_round():
    """Each of four people has a first choice of their own, so the others' can only mislead about it."""
    game = game_tables("0 * action", actions=4, rounds=1, protocol={"carry_over": False})
    data = pd.DataFrame([(who, match, 1, who) for who in range(4) for match in range(30)])
    data.columns = ["subject", "match", "round", "action"]
    table = playfit.compare(data, "rl", game=game, heterogeneity="none").table.set_index("model")
    assert table.loc["rl", "held_out"] > np.log(4) == pytest.approx(table.loc["rl", "in_sample"])


@pytest.mark.slow
def test_a_saved_fit_scores_its_own_data_as_it_was_fitted(tmp_path):
    panel = case("two-starts")
    fit = pooled(panel, "sfp")
    fit.save(tmp_path / "fit.json")
    assert playfit.score(panel, str(tmp_path / "fit.json")).table["log_likelihood"][0] == pytest.approx(
        log_likelihood(fit)
    )


@pytest.mark.slow
def test_learning_carries_on_through_a_redrawn_cost():
    fit = playfit.fit(case("redrawn-cost"), "sfp")
    assert [fit.estimates["lam"], fit.estimates["w"]] == pytest.approx([0.107, 0.303], abs=0.002)
    assert log_likelihood(fit) == pytest.approx(-836, abs=1)


@pytest.mark.parametrize(
    "model",
    [
        "nfp",
        "ewa",
        *(pytest.param(each, marks=pytest.mark.slow) for each in ("nrl", "re0", "erev_roth", "ba", "stewa", "qre")),
        *(pytest.param(each, marks=pytest.mark.slow) for each in ("ibl", "isaw")),
    ],
)
def test_the_unit_of_the_payoffs_changes_no_fit(model):
    draws = {"draws": 16, "samples": 8}
    cents, millions = (pooled(case("unit", unit=unit), model, **draws) for unit in (128, 2.0**-20))
    assert log_likelihood(cents) == pytest.approx(log_likelihood(millions), abs=0.02)
    assert cents.table["status"].tolist() == millions.table["status"].tolist()


@pytest.mark.slow
def test_a_reference_undoes_an_endowment_and_the_fit_says_so():
    plain, endowed = (case("endowment", endowment=each) for each in (0, 10))
    published = pooled(plain, "ewa")
    assert "ewa(reference=free)" in " ".join(published.notes)
    assert pooled(endowed, "ewa(reference=10)").estimates == pytest.approx(published.estimates, abs=1e-3)
    low, high = (pooled(each, "ewa(reference=free)").estimates for each in (plain, endowed))
    assert high == pytest.approx({**low, "reference": low["reference"] + 10}, abs=1e-2)


class TestLargePayoffs:
    GAME = playfit.load_game(game_tables("1000 * action", rounds=2))
    DATA = pd.DataFrame({"subject": 1, "round": [1, 2], "action": 0})

    def test_a_logit_never_rules_a_choice_out(self):
        table = playfit.score(self.DATA, ["sfp(lam=4, w=0.5)", "qre(lam=3)"], game=self.GAME).table
        assert table["log_likelihood"].tolist() == pytest.approx([np.log(0.5) - 2000, -6000])
        large = {"stag": 1000, "hare": 600}
        table = playfit.score(CASES / "large-payoffs.csv", "ba", game="stag-hunt", parameters=large).table
        assert np.isfinite(table["log_likelihood"][0])
        assert table["impossible"][0] == 0

    @pytest.mark.slow
    def test_a_map_and_a_fit_follow_it_all_the_way_down(self):
        found = playfit.parameter_map(self.DATA, "sfp(w=0.5)", game=self.GAME, grid={"lam": [2, 4]}).table
        assert found["log_likelihood"].tolist() == pytest.approx(np.log(0.5) - np.array([1000, 2000]))
        data = pd.DataFrame({"subject": 1, "round": [1, 2], "action": [1, 0]})
        fit = playfit.fit(data, "ewa(lam=4, phi=1, rho=0)", game=self.GAME, first_round=False)
        assert log_likelihood(fit) == pytest.approx(np.log(0.5) - 4000)


@pytest.mark.slow
def test_runaway_fits_do_not_swamp_a_recovery():
    found = playfit.recover("stag-hunt", "sfp", replications=20, heterogeneity="none", protocol={"rounds": 10})
    lam = found.table.set_index("parameter").loc["lam"]
    assert 0.5 < lam["median"] < 2
    assert lam["mean"] < 3
    assert lam["runaways"] > 0
