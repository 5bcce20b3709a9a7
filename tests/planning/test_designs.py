"""Power against arithmetic, for people who choose independently at known rates."""

import html
import re
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from manual import run_playfit
from scipy import stats
from support import Coin, game_tables

import playfit
from playfit.describing.contrasts import Contrast
from playfit.describing.lasting import lasting_shares

ROUNDS = 10
GAME = game_tables("action * prize", count=2, rounds=ROUNDS, parameters={"p": 0.5, "prize": 2})
GRID = {"condition": list("abcd"), "p": [0.6, 0.5, 0.4, 0.4]}


class Known(playfit.Model):
    """Action 1 has the chance p, and `drift` more in every match after the first."""

    drift: float = playfit.parameter(0)

    def choose(self, state, setting, key):
        chance = setting.signals["p"] + self.drift * (setting.match > 1) + setting.zeros()[:, 0]
        return jnp.stack([1 - chance, chance], axis=1)


def variance(*rates, choices=2 * ROUNDS):
    return sum(rate * (1 - rate) for rate in rates) / choices


def t_power(effect, variance, degrees, alpha=0.05):
    critical, centre = stats.t.isf(alpha / 2, degrees), effect / np.sqrt(variance)
    return stats.nct.sf(critical, degrees, centre) + stats.nct.sf(critical, degrees, -centre)


def assert_power(table, expected):
    assert (abs(table["power"] - expected) <= 3 * table["mc_error"] + 1e-3).all(), (table, expected)


def test_two_conditions_between_people():
    result = playfit.power(GAME, Known(), versus={"p": 0.6}, groups=[5, 12, 40])
    table, groups = result.table, result.table["groups"]
    assert_power(table, t_power(0.1, variance(0.5, 0.6) / groups, 2 * groups - 2))
    np.testing.assert_allclose(
        t_power(table["detectable"], variance(0.5, 0.6) / groups, 2 * groups - 2), 0.8, atol=0.01
    )
    assert table.loc[table["smallest"], "groups"].item() == table["groups_needed"][0] == pytest.approx(21, abs=1)
    np.testing.assert_allclose(result.parts["means"].table["sd"] ** 2, [variance(0.5), variance(0.6)], rtol=0.03)


def test_an_interaction():
    table = playfit.power(GAME, Known(), conditions=GRID, contrast="(a - b) - (c - d)", groups=[6, 20]).table
    assert_power(table, t_power(0.1, variance(*GRID["p"]) / table["groups"], 4 * table["groups"] - 4))
    assert (table["people_in_all"] == 8 * table["groups"]).all()


def test_several_tests_share_the_level():
    table = playfit.power(GAME, Known(), conditions=GRID, contrast=["a - b", "c - d"], groups=20).table
    first, second = (table[(table["test"] == each) & (table["groups"] == 20)] for each in ("a - b", "c - d"))
    assert_power(first, t_power(0.1, variance(0.6, 0.5) / 20, 38, alpha=0.025))
    assert_power(second, 0.025)
    assert not table["smallest"].any()


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "drift"), [(0.6, 0), (0.5, 0), (0.5, 0.3)])
def test_the_same_people_with_or_without_an_effect_of_order(rate, drift):
    table = playfit.power(GAME, Known(drift=drift), versus={"p": rate}, same_people=True, groups=[8, 30]).table
    assert_power(table, t_power(rate - 0.5, variance(0.5, rate) / table["groups"], table["groups"] - 2))
    assert (table["people_in_all"] == 2 * table["groups"]).all()
    np.testing.assert_allclose(table["earnings"], 2 * ROUNDS * (0.5 + rate + drift), rtol=0.02)


@pytest.mark.slow
def test_an_interaction_in_the_same_people():
    options = {"conditions": GRID, "contrast": "(a - b) - (c - d)", "same_people": True, "groups": [12, 32]}
    table = playfit.power(GAME, Known(), **options).table
    assert_power(table, t_power(0.1, variance(*GRID["p"]) / table["groups"], table["groups"] - 4))


@pytest.mark.slow
def test_pools_are_the_units_and_a_budget_chooses_among_designs():
    options = {"protocol": {"matching": "random", "pool": 2}, "pools": [2, 6], "costs": {"fee": 5, "point": 0.5}}
    table = playfit.power(GAME, Known(), versus={"p": 0.6}, groups=18, budget=1030, **options).table
    assert_power(table, t_power(0.1, variance(0.5, 0.6) / table["groups"], 2 * table["units"] - 2))
    assert (table["units"] * table["pool"] == table["groups"]).all()
    np.testing.assert_allclose(table["earnings"], 5 + 0.5 * ROUNDS * 2 * 0.55, rtol=0.02)
    assert table.query("groups == 18")["sessions"].tolist() == [4, 4]
    assert table.loc[table["best_for_budget"], ["pool", "groups"]].to_numpy().tolist() == [[2, 24]]


@pytest.mark.slow
def test_partners_against_strangers_keep_the_level():
    conditions = {"matching": ["fixed", "random"], "pool": [None, 4]}
    table = playfit.power(GAME, Known(), conditions=conditions, groups=[32, 80]).table
    assert_power(table, 0.05)
    assert table["people"].tolist() == [64, 160]


def test_the_size_serves_every_model():
    class Half(Known):
        def choose(self, state, setting, key):
            return (super().choose(state, setting, key) + 0.5) / 2

    result = playfit.power(GAME, [Known(), Half()], versus={"p": 0.7}, statistic="rate_1", groups=4)
    chosen = result.table[result.table["smallest"]]
    assert (chosen["power"] >= 0.8).all() and (chosen["groups"] == chosen["groups_needed"].iloc[1]).all()
    assert chosen["groups_needed"].tolist() == pytest.approx([6, 21], abs=1)
    assert f"under {chosen['model'].iloc[1]}, the hardest case" in result.finding()
    assert f"needed are {chosen['groups_needed'].iloc[0]:g} under {chosen['model'].iloc[0]}." in result.finding()


def test_a_game_of_losses_is_not_cheaper_with_more_people():
    design = {"versus": {"p": 0.6}, "parameters": {"prize": -2}, "groups": np.array([10, 80])}
    for costs in ({"seats": 20}, {"fee": 20}):
        result = playfit.power(GAME, Known(), costs=costs, **design)
        assert result.table.loc[result.table["smallest"], "groups"].item() == pytest.approx(21, abs=1)
    assert "a fee of 20 and 1 a point" in str(result)
    with pytest.raises(playfit.InputError, match=r"would earn -[56].* a higher fee"):
        playfit.power(GAME, Known(), costs={"fee": 5}, **design)


def test_a_treatment_that_changes_nothing_is_pointed_out():
    text = str(playfit.power(GAME, Known(), versus={"p": 0.5}, groups=np.int64(4)))
    assert "The conditions do not differ" in text and "The effect is 0, and this size detects" in text


def test_a_tiny_design_is_not_chosen_for_missing_the_tests_level():
    """With few distinct means, a t test on two groups a condition rejects too often."""
    design = {"versus": {"p": 0.5}, "groups": [2, 40], "costs": {"fee": 1, "point": 0}, "budget": 160}
    result = playfit.power(GAME, Known(), block=(1, ROUNDS), **design)
    assert result.table["power"][0] > result.table["power"][1]
    assert result.table.loc[result.table["best_for_budget"], "groups"].item() == 40
    assert result.finding().startswith("40 groups")


def test_conditions_of_two_lengths_are_not_said_to_have_the_first():
    result = playfit.power(GAME, Known(), conditions={"rounds": [ROUNDS, 5]}, groups=4)
    assert "matches of varying length" in result.finding() and "`condition` (1, 2)," in " ".join(result.notes)


def test_a_pilots_treatments_are_no_lasting_differences():
    play = playfit.simulate(GAME, Known(), conditions={"p": [0.2, 0.8]}, groups=30).table.drop(columns="p")
    panel = playfit.load_panel(play.rename(columns={"condition": "arm"}), GAME)
    assert lasting_shares(panel)["player:rate_1"] > 0.4
    assert lasting_shares(panel, panel.rows["unit"].to_numpy() // 30)["player:rate_1"] < 0.1


@pytest.mark.parametrize("dropouts", [1, 2])
def test_those_who_miss_a_condition_are_left_out_of_a_paired_test(dropouts):
    play = playfit.simulate(GAME, Known(), groups=8).table
    play["arm"] = np.where((play["round"] > 5) == (play["session"] % 2 == 0), "a", "b")
    test = {"by": "arm", "statistic": "rate_1"}
    found = playfit.describe(play[(play["session"] > dropouts) | (play["round"] <= 5)], GAME, **test)
    pd.testing.assert_frame_equal(found.table, playfit.describe(play[play["session"] > dropouts], GAME, **test).table)
    assert f"leave out {dropouts} unit" in str(found)


def test_lasting_differences_are_added_only_where_they_are_missing():
    def spread(model, lasting):
        return playfit.power(GAME, model, versus={"p": 0.5}, groups=4, lasting=lasting).parts["means"].table["sd"][0]

    assert spread(Known(), 0.4) ** 2 == pytest.approx(variance(0.5, choices=2) * (0.4 / 0.6 + 1 / ROUNDS), rel=0.03)
    assert spread(Coin(), 0.2) == spread(Coin(), 0)
    play = playfit.simulate(GAME, Coin(), groups=100)
    assert lasting_shares(playfit.load_panel(play, GAME))["player:rate_1"] == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.slow
def test_a_saved_fit_brings_its_uncertainty_and_its_units_differences(tmp_path):
    """Under `cournot`, action 1 has the chance expit(lam x prize) after the first round."""
    play = playfit.simulate(GAME, "cournot(lam=0.4)", spreads={"lam": 1.5}, groups=12, seed=1)
    fit = playfit.fit(play, "cournot", game=GAME, heterogeneity="none")
    fit.save(tmp_path / "pilot.json")
    result = playfit.power(GAME, tmp_path / "pilot.json", versus={"prize": 4}, groups=20, block=(2, 2))
    lam, error = fit.table[["estimate", "std_error"]].iloc[0]
    effects = np.diff(stats.logistic.cdf(np.outer([lam - error, lam + error], [2, 4])))
    assert result.table["difference_error"][0] == pytest.approx(np.ptp(effects) / 2, rel=0.1)
    assert not any("overstated" in note for note in result.notes)
    unsure = replace(fit, record={**fit.record, "covariance": None})
    assert "no error for 1 estimate" in str(playfit.power(GAME, unsure, versus={"prize": 4}, groups=20, block=(2, 2)))
    rate, lasting = stats.logistic.cdf(2 * lam), fit.lasting["player:rate_1"]
    expected = variance(rate, choices=2) * (lasting / (1 - lasting) + 1 / 5)
    assert result.parts["means"].table["sd"][0] ** 2 == pytest.approx(expected, rel=0.05)


@pytest.mark.slow
def test_a_search_finds_the_largest_effect_that_is_allowed():
    result = playfit.power(GAME, Known(), versus={"p": 0.6}, search={"p": (0.1, 0.9)}, where="p > 0.4", groups=3)
    assert result.table["p"][0] == 0.9
    assert result.parts["search"].table["p"].min() > 0.4
    again = playfit.power(GAME, Known(), versus={"p": 0.6}, parameters={"p": 0.9}, groups=3)
    pd.testing.assert_frame_equal(result.table.drop(columns="p"), again.table)


@pytest.mark.slow
def test_a_searchs_constraint_holds_where_the_treatment_sets_a_searched_value():
    search = {"p": (0.1, 0.9), "prize": (0.1, 1)}
    tried = playfit.power(GAME, Known(), versus={"p": 0.6}, search=search, where="prize > p", groups=3).parts["search"]
    assert (tried.table["prize"] > tried.table["p"].clip(lower=0.6)).all()


@pytest.mark.slow
def test_the_error_of_an_estimate_is_that_of_a_logit():
    """After the first round, `cournot` takes action 1 with the chance expit(lam x prize)."""
    table = playfit.power(GAME, "cournot(lam=0.4)", estimate={"lam": 0.1}, groups=30).table
    rate = stats.logistic.cdf(0.8)
    error = (4 * rate * (1 - rate) * 2 * (ROUNDS - 1) * table["groups"]) ** -0.5
    np.testing.assert_allclose(table["std_error"], error, rtol=0.04)
    np.testing.assert_allclose(table["power"], t_power(0.1, error**2, table["groups"] - 1), atol=0.03)


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("0.5 * (a + a b) - 2", [0.5, 0.5, -1, 0]),
        ('"a b" - "k=-1"', [0, 1, 0, -1]),
        ("(a + 2) / 2.0 - k=-1", [0.5, 0, 0.5, -1]),
    ],
)
def test_a_contrast_takes_any_names(text, weights):
    names = ["a", "a b", "2", "k=-1"]
    (contrast,) = Contrast.among(names, text, None)
    assert [contrast.weights.get(name, 0) for name in names] == weights


@pytest.mark.parametrize("text", ["a * b", "a - b + 1", "a + b", "a - c", "abs(a - b)", "a - a", "a / b - 1"])
def test_what_is_no_contrast_is_refused(text):
    with pytest.raises(playfit.InputError, match="The conditions are: a, b"):
        Contrast.among(["a", "b"], text, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": 3, "same_people": True}, "give from 4 to"),
        ({"costs": {"wage": 1}}, "any of fee, point and seats"),
        ({"costs": {"seats": 1}}, "2 people play together"),
        ({"rounds": 0}, "a whole number of at least 1"),
        ({"search": {"q": (0, 1)}}, "unknown numeric parameter"),
        ({"search": {"p": (1, 0)}}, "from a low value"),
        ({"search": {"p": (0, 1)}, "where": "p > 2"}, "no values in these ranges"),
        ({"block": (3, 2)}, "one block of at most 10"),
    ],
)
def test_a_design_that_cannot_be_planned_is_refused(options, message):
    with pytest.raises(playfit.InputError, match=message):
        playfit.power(GAME, Known(), versus={"p": 0.6}, **options)


@pytest.mark.slow
@pytest.mark.parametrize("same_people", [False, True])
def test_the_pages_command_runs_the_planned_test(tmp_path, monkeypatch, same_people):
    monkeypatch.chdir(tmp_path)
    names = ["<b>it's $low</b>", 'very "high"; `x=1`']
    conditions = pd.DataFrame({"condition": names, "stag": [5, 7]})
    design = {"parameters": {"hare": 2.5}, "protocol": {"rounds": 10, "carry_over": True}, "same_people": same_people}
    playfit.power("stag-hunt", "sfp", conditions=conditions, block=(2, 2), groups=16, **design).report("plan.html")
    page = (tmp_path / "plan.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    command = html.unescape(re.search(r"on the data</h2>\s*<pre>(.*?)</pre>", page)[1])

    orders = [conditions, conditions[::-1]] if same_people else [conditions]
    plays = [playfit.simulate("stag-hunt", "sfp", conditions=each, groups=16, **design).table for each in orders]
    play = pd.concat([each.assign(session=each["session"] + 100 * at) for at, each in enumerate(plays)])
    play.to_csv("DATA.csv", index=False)
    run_playfit(f"{command} -o tests.csv")
    late = play[play["round"] > 5]
    means = (late["action"] == "stag").groupby([late["session"], late["condition"]]).mean().unstack()[names]
    if same_people:  # Hills and Armitage's test of a crossover trial
        gaps = means[names[1]] - means[names[0]]
        expected = stats.ttest_ind(gaps[gaps.index < 100], -gaps[gaps.index > 100])
    else:
        expected = stats.ttest_ind(*(means[name].dropna() for name in names))
    assert pd.read_csv("tests.csv")["p_value"].item() == pytest.approx(expected.pvalue)
