import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import norm
from support import game_tables

import playfit
from playfit.estimation.comparison.default_list import short_list

GAME = playfit.load_game(
    game_tables("(action - other) % 3 * prize + action", actions=3, count=2, rounds=20, parameters={"prize": 2})
)
TRUTH = "sfp(lam=1.5, w=0.3)"


@pytest.fixture(scope="module")
def panel():
    play = playfit.simulate(GAME, TRUTH, groups=12, conditions=pd.DataFrame({"prize": [1, 3]}))
    return playfit.load_panel(play, GAME)


@pytest.fixture(scope="module")
def comparison(panel):
    return playfit.compare(panel, ["rl", "sfp"], heterogeneity="none", folds=24, first_round=False)


def inertia_held_out(panel, by):
    """Each unit's or game's negative log-likelihood at the repeat rate of all the others."""
    rows = panel.rows.assign(same=panel.rows["action"] == panel.rows["action"].shift())
    counts = rows.query("round > 1").groupby(by)["same"].agg(["sum", "size"])
    p = (counts["sum"].sum() - counts["sum"]) / (counts["size"].sum() - counts["size"])
    first = rows.query("round == 1").groupby(by).size()
    return -(counts["sum"] * np.log(p) + (counts["size"] - counts["sum"]) * np.log((1 - p) / 2)) + first * np.log(3)


@pytest.mark.slow
def test_the_true_model_wins_both_rankings_beside_the_baselines(comparison):
    table = comparison.to_frame().set_index("model")
    assert set(table.index) == {"sfp", "rl", "inertia", "base_rate"}
    assert (table.index[0], table["path_rank"].iloc[0]) == ("sfp", 1)
    assert (table["held_out"] > table["in_sample"]).all()
    assert (table["behind_best"] > 3 * table["paired_error"])[1:].all()


@pytest.mark.slow
def test_leaving_one_unit_out_matches_the_closed_form(panel, comparison):
    row, expected = comparison.to_frame().set_index("model").loc["inertia"], inertia_held_out(panel, "unit") / 40
    assert (row.held_out, row.std_error) == pytest.approx((expected.mean(), expected.sem()), rel=1e-5)


@pytest.mark.slow
def test_leaving_one_game_out_matches_the_closed_form(panel):
    found = playfit.compare(panel, "inertia", heterogeneity="none", hold_out="games", first_round=False)
    table = found.to_frame().set_index("model")
    assert table.loc["inertia", "held_out"] == pytest.approx(inertia_held_out(panel, "condition").sum() / 960, rel=1e-6)


def test_one_unit_cannot_be_held_out(panel):
    with pytest.raises(playfit.InputError, match="at least two independent units"):
        playfit.compare(panel.select(panel.rows["unit"].to_numpy() == 0))


@pytest.mark.slow
def test_people_who_differ_are_forecast_better_by_default():
    play = playfit.simulate(GAME, "inertia", groups=24, spreads={"same": 1.5})
    pooled, default = (playfit.compare(play, "inertia", game=GAME, heterogeneity=each).table for each in ("none", None))
    assert default["held_out"][0] < pooled["held_out"][0] - 0.05
    assert default["held_out"][0] > default["in_sample"][0]


@pytest.mark.slow
def test_the_true_models_bands_hold_the_paths_and_a_wrong_ones_do_not(panel):
    inside = playfit.check(panel, [TRUTH, "inertia"]).to_frame().groupby("model")["inside"].mean()
    assert inside[TRUTH] > 0.85
    assert inside["inertia"] < 0.6


def test_bands_have_the_width_of_this_designs_sampling_error(panel):
    table = playfit.check(panel, "uniform", blocks=2, copies=4000).to_frame().query("statistic == 'rate_0'")
    np.testing.assert_allclose(table["upper"] - table["lower"], 2 * 1.96 * np.sqrt(2 / 9 / 240), rtol=0.08)


@pytest.mark.slow
@pytest.mark.parametrize("heterogeneity", ["none", "random"])
def test_later_rounds_are_forecast_from_the_earlier_ones_through_several_matches(heterogeneity):
    game = GAME.with_protocol({"rounds": 10, "matches": 2, "pool": 2, "carry_over": True})
    panel = playfit.load_panel(playfit.simulate(game, "inertia", groups=16, spreads={"same": 1.5}), game)
    found = playfit.compare(panel, "inertia", hold_out="rounds", heterogeneity=heterogeneity, first_round=False)
    actions = panel.rows["action_index"].to_numpy().reshape(32, 20)
    repeats = actions[:, 1:] == actions[:, :-1]
    median, *spread = found.parts["estimates"].table["estimate"]
    chances = expit(logit(median) + sum(spread) * norm.ppf(np.linspace(0.0005, 0.9995, 1000)))

    def loss(rounds):
        """Of so many rounds after the first, with each person's chance of repeating integrated out."""
        same = repeats[:, :rounds].sum(1, keepdims=True)
        return -np.log((chances**same * ((1 - chances) / 2) ** (rounds - same)).mean(1)).sum()

    row = found.table.set_index("model").loc["inertia"]
    assert row["in_sample"] == pytest.approx((loss(13) + 32 * np.log(3)) / (32 * 14), abs=2e-3)
    assert row["held_out"] == pytest.approx((loss(19) - loss(13)) / (32 * 6), abs=2e-3)
    assert spread or median == pytest.approx(repeats[:, :13].mean(), abs=1e-4)


@pytest.mark.parametrize(
    ("game", "protocol", "added"),
    [
        ("ultimatum", None, ["inequity(sfp)", "inequity(qre)"]),
        ("dictator", None, ["inequity(sfp)", "inequity(qre)"]),
        ("punishment", None, ["inequity(sfp)"]),
        ("second-price-auction", None, ["risk(sfp)"]),
        ("stag-hunt", {"rounds": 1}, ["qre", "levels(3)"]),
        ("stag-hunt", None, []),
        ("asymmetric-information", None, []),
    ],
)
def test_the_default_list_has_the_motives_that_suit_the_game(game, protocol, added):
    listed = [first for first, *_ in short_list(playfit.load_game(game, protocol=protocol))]
    assert [name for name in listed if name.startswith(("inequity", "risk", "qre", "levels"))] == added
