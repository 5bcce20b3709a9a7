"""Forfeits, byes and dropouts: what is kept, what is said, and what models learn."""

from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
from support import game_tables, shared

import playfit
from playfit import load_panel
from playfit.describing import describe
from playfit.errors import InputError, NotApplicable

CASES = Path(__file__).parent / "lab_cases"
ENTRY = CASES / "entry.toml"


def notes_of(panel):
    return " ".join(panel.notes)


@pytest.mark.parametrize(
    ("file", "choices", "people", "note"),
    [
        ("zeros.csv", 8, 2, "subject has 2 ids spelt in several ways"),
        ("otree-bye.csv", 14, 4, "2 in a group in which nobody moved (byes)"),
        ("dropout.csv", 7, 2, "1 where the group lacks a member's row"),
        ("from-r.csv", 6, 2, "Read as no move: NA"),
    ],
)
def test_cases(file, choices, people, note):
    found = describe(CASES / file, ENTRY)
    assert found.design[["choices", "people"]].to_numpy().tolist() == [[choices, people]]
    assert note in notes_of(found)


def pair(first, second, **columns):
    """One pair's actions, with - for an empty cell."""
    rounds = len(first.split())
    data = pd.DataFrame({"subject": np.repeat([1, 2], rounds), "round": [*range(1, rounds + 1)] * 2, "group": 1})
    return data.assign(action=[None if each == "-" else each for each in f"{first} {second}".split()], **columns)


FORFEIT = pair("enter enter out enter", "out - enter -", payoff=[2, 7, 0, 2, 0, -5, 2, None])


def test_the_rest_of_the_group_keeps_its_choices_and_recorded_payoffs():
    panel = load_panel(FORFEIT, ENTRY)
    assert panel.rows["payoff"].tolist() == [2, 7, 0, 2, 0, 2]
    np.testing.assert_array_equal(panel.feedback(0).forgone[1], [2, np.nan, -2, np.nan, -2, 2])
    assert "1 after the person's last choice (dropouts), 1 amid the person's choices (forfeits)" in notes_of(panel)
    assert "2 where another made no move" in notes_of(panel)
    assert "recorded payoff in 4 rows" in notes_of(panel)
    assert load_panel(panel.to_frame(), ENTRY).digest == panel.digest
    assert load_panel(FORFEIT.dropna(subset="action"), ENTRY).digest == panel.digest


def test_a_blank_row_is_no_bye_if_it_records_the_partners_move():
    data = pair("enter - out", "out - enter", other_action=["out", "out", "enter", "enter", None, "out"])
    assert "no move: 1 amid the person's choices (forfeits)" in notes_of(load_panel(data[:3], ENTRY))


def test_matches_that_where_cuts_short_are_not_blamed_on_the_protocol():
    data = pair("enter enter out enter", "out out enter out")
    assert "protocol" not in notes_of(load_panel(data, ENTRY, protocol={"rounds": 4}, where="round < 3"))
    assert "`protocol={'rounds': 4}`" in notes_of(load_panel(data, ENTRY, protocol={"rounds": 9}, where="group == 1"))


def test_the_payoff_check_skips_those_rounds_alone():
    with pytest.raises(InputError, match=r"payoff is not what .* in 1 row(.|\n)*\nCheck the game file"):
        load_panel(FORFEIT.assign(payoff=[3, 7, 0, 2, 0, -5, 2, None]), ENTRY)


@pytest.mark.parametrize(("label", "missing"), [("NA", None), ("none", "None"), ("-99", -99), ("x", ["y", "X"])])
def test_labels_for_no_move(label, missing):
    data = FORFEIT.fillna({"action": label})
    assert load_panel(data, ENTRY, missing=missing).digest == load_panel(FORFEIT, ENTRY).digest


def test_na_is_an_action_where_the_game_has_it():
    game = {"roles": {"p": {"actions": ["NA", "EU"], "payoff": 1}}, "protocol": {"rounds": 2, "feedback": "full"}}
    assert len(load_panel(pair("NA EU", "EU NA"), game).rows) == 4


def test_statistics_leave_out_only_what_is_unknown():
    game = game_tables("6 - 4 * total if action else 0", count=2, statistics={"crowded": "total == 2"})
    found = describe(pair("1 1 0 1", "1 - 1 0"), game).statistics.set_index("statistic")[["value", "n"]]
    assert found.loc["rate_1"].tolist() == [5 / 7, 7]
    assert found.loc["efficiency"].tolist() == [0, 6]
    assert found.loc["crowded"].tolist() == [2 / 6, 6]
    assert found.loc["alternation"].tolist() == [3 / 4, 4]


def test_best_replies_are_to_the_rounds_that_are_known():
    table = describe(pair("1 1 0 1", "1 - 1 0"), ENTRY).regularities.set_index("statistic")[["value", "n"]]
    assert table.loc["late best replies at lag 1"].tolist() == [0, 2]
    assert table.loc["late best replies at lag 2"].tolist() == [1, 1]


def test_a_partners_row_fills_an_empty_other_action():
    data = pair("enter out", "out out", other_action=["out", None, None, "out"])
    assert load_panel(data, ENTRY).digest == load_panel(data.drop(columns="other_action"), ENTRY).digest


def test_groups_that_are_never_whole_are_another_game():
    sizes = [4] * 6 + [2] * 4
    data = pd.DataFrame({"group": np.repeat(range(10), sizes), "size": np.repeat(sizes, sizes), "round": 1})
    data = data.assign(subject=data.index, action=0)
    with pytest.raises(InputError, match=r"not the game's .* in 8 rows(.|\n)*`where=`"):
        load_panel(data, game_tables(count=4))
    assert len(load_panel(data, game_tables(count=4), where="size == 4").rows) == 24
    assert len(load_panel(data.head(23), game_tables(count=4)).rows) == 23


def forecasts(data, model, game=ENTRY):
    return playfit.replay(data, model, game=game, draws=4, samples=4).table


def test_each_model_learns_what_the_data_support():
    def chances(model):
        return forecasts(FORFEIT, model).query("subject == 1")["forecast_enter"].tolist()

    def logistic(leads):
        return pytest.approx(1 / (1 + np.exp(-np.array(leads))))

    assert chances("sfp(lam=1, w=0.5)") == logistic([0, 1, 1, -0.5])
    assert chances("rl(lam=1, w=0.5)") == logistic([0, 1, 4, 4])
    assert chances("inertia(same=0.9)") == pytest.approx([0.5, 0.9, 0.9, 0.1])
    unpaid = forecasts(FORFEIT.drop(columns="payoff"), "rl(lam=1, w=0.5)").query("subject == 1")
    assert unpaid["forecast_enter"].tolist() == logistic([0, 1, 1, 1])


def with_gaps(**columns):
    rng = np.random.default_rng(0)
    subject, round_ = np.indices((3, 8))
    data = pd.DataFrame({"subject": subject.ravel(), "round": round_.ravel() + 1})
    data = data.assign(action=rng.integers(2, size=24), other_action=rng.integers(2, size=24), **columns)
    return data.assign(other_action=data["other_action"].mask(data.index.isin([0, 3, 4, 14, 15])))


@pytest.mark.slow
@pytest.mark.parametrize("model", ["nfp", "stewa(lam=1)", "isaw", "ibl", "explorer", "re0"])
def test_a_state_passes_through_an_unknown_round(model):
    data = with_gaps()
    known, found = data["other_action"].notna(), forecasts(data, model)["forecast_enter"]
    if model not in (
        "isaw",
        "ibl",
        "explorer",
    ):  # which also weigh their draws by choices that are not learned from
        np.testing.assert_allclose(found[known], forecasts(data[known], model)["forecast_enter"])
        assert found[3] == found[4] == found[5]
    changed = data.assign(action=data["action"].where(known, 1 - data["action"]))
    again = (playfit.replay(each, model, game=ENTRY, draws=1, samples=4).table for each in (data, changed))
    np.testing.assert_array_equal(*(each["forecast_enter"] for each in again))


class Diary(playfit.Model):
    """Writes each payoff in its round's place, and reads the last one back beside the present round's cost."""

    def prepare(self, game, role):
        return {"cost": game.parameters["cost"]}

    def start(self, setting, key):
        return jax.numpy.zeros((setting.horizon + 1, setting.people))

    def choose(self, state, setting, key):
        return setting.logit(np.array([[[0], [1]]]) * (state[setting.round - 1] - setting.prepared["cost"]))

    def learn(self, state, feedback, setting):
        return state.at[setting.round].set(feedback.payoff)


def test_a_users_memory_has_no_hole_and_each_round_keeps_its_parameters():
    data = with_gaps(cost=np.arange(24) % 5)
    game = game_tables("3 * other - cost * action", count=2, rounds=8, parameters={"cost": 1})
    payoff = 3 * data["other_action"] - data["cost"] * data["action"]
    last = payoff.groupby(data["subject"]).ffill().groupby(data["subject"]).shift().fillna(0)
    np.testing.assert_allclose(forecasts(data, Diary(), game)["forecast_1"], 1 / (1 + np.exp(data["cost"] - last)))


@pytest.mark.parametrize("criterion", ["likelihood", "msd"])
def test_a_fit_scores_the_rounds_that_it_does_not_learn_from(criterion):
    options = {"game": ENTRY, "from_round": 2}
    fit = playfit.fit(
        with_gaps(), "sfp(w=0.5)", heterogeneity="none", first_round=False, criterion=criterion, **options
    )
    lam, column = fit.table["estimate"][0], "msd" if criterion == "msd" else "log_likelihood"
    near = [f"sfp(w=0.5, lam={lam * factor})" for factor in (1, 0.9, 1.1)]
    scores = [playfit.score(with_gaps(), each, **options).table[column][0] for each in near]
    assert (fit.statistics["n"], lam > 0.01) == (21, True)
    assert scores[0] == (min if criterion == "msd" else max)(scores) == pytest.approx(fit.statistics[column])


def test_a_stray_empty_cell_is_passed_over_but_a_biased_record_is_refused():
    data = pd.DataFrame({"subject": 1, "round": range(1, 21), "action": [1] * 17 + [0] * 3, "gamble": 4.2})
    stray = data.assign(gamble=data["gamble"].mask(data["round"].isin([2, 9])))
    assert playfit.score(stray, "rl", game="risky-choice").table["n"][0] == 20
    assert "gamble is unknown in 2 rows" in notes_of(load_panel(stray, "risky-choice"))
    only_if_taken = data.assign(gamble=data["gamble"].where(data["action"] == 1))
    with pytest.raises(NotApplicable, match="gamble in every row"):
        playfit.score(only_if_taken, "sfp", game="risky-choice", protocol={"feedback": "forgone"})


def test_the_noisy_dilemma_keeps_the_last_round_of_each_match():
    game = game_tables("2 * bc * other - 2 * action", count=2, parameters={"bc": 2})
    panel = load_panel(shared("data/repeated-dilemma/fudenberg-rand-dreber-2012.csv"), game)
    assert (panel.chosen.sum(), panel.incomplete.sum(), panel.rows["person"].nunique()) == (13_126, 1536, 384)
    assert playfit.score(panel, "sfp").table["n"][0] == 13_126
