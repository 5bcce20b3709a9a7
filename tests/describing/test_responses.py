"""Decisions against what people had seen, in `describe` and in `check`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, game_tables

import playfit

TWINS = Path(__file__).parents[1] / "data/cases/twins"
PAIRS = ROOT / "docs/examples/trust_pairs.csv"
OF_PAIRS = {"subject": "id{player}", "returned": "back"}


def responses(data, game, **options):
    return playfit.describe(data, game, **options).parts["responses"].table


def assert_curve(table, seen, rows, x, y):
    own, expected = table[table["seen"] == seen], rows.groupby(x)[y].agg(["mean", "count"]).query("count > 0")
    assert own["level"].tolist() == pytest.approx(expected.index.tolist())
    assert own["value"].tolist() == pytest.approx(expected["mean"].tolist())
    assert own["n"].tolist() == expected["count"].tolist()


def test_the_return_against_the_amount_sent():
    table, rows = responses(PAIRS, "trust", columns=OF_PAIRS, by="arm"), pd.read_csv(PAIRS)
    assert table["seen"].unique().tolist() == ["sent", "receiver's last returned"]
    for arm, own in rows.groupby("arm"):
        assert_curve(table[table["condition"] == arm], "sent", own, "sent", "back")


def test_points_against_the_difference_and_contributions_against_the_others_last():
    table, rows = responses(TWINS / "punish.csv", TWINS / "punish.toml"), pd.read_csv(TWINS / "punish.csv")
    others = (rows.groupby(["group", "round"])["action"].transform("sum") - rows["action"]) / 2
    assert_curve(table, "others' last mean action", rows, others.groupby(rows["subject"]).shift(), "action")
    long = pd.wide_to_long(rows, "points", ["subject", "round"], "target", sep="_").reset_index()
    theirs = rows[["group", "round", "position", "action"]].set_axis(["group", "round", "target", "theirs"], axis=1)
    long = long.merge(theirs)
    assert_curve(table, "their(action) - action", long, long["theirs"] - long["action"], "points")


@pytest.mark.parametrize("endowments", [[10, 10, 10], [10, 10, 20]])
def test_the_others_last_mean_counts_amounts_that_one_could_not_choose(endowments):
    game = game_tables("total", count=3, parameters={"most": 10}, role={"action_range": [0, "most"]})
    rows = pd.DataFrame(
        {"subject": [1, 2, 3] * 3, "group": 1, "round": np.repeat([1, 2, 3], 3), "most": endowments * 3}
    )
    rows["action"], rows["arm"] = rows["most"] - [9, 3, 0, 5, 8, 2, 1, 1, 1], rows["round"] == 1
    others = (rows.groupby("round")["action"].transform("sum") - rows["action"]) / 2
    table = responses(rows, game, by="arm")
    assert_curve(table, "others' last mean action", rows, others.groupby(rows["subject"]).shift(), "action")


def test_an_amount_beyond_ones_own_range_counts_as_its_end_in_feedback():
    game = game_tables("total", count=3, parameters={"most": 10}, role={"action_range": [0, "most"]})
    rows = pd.DataFrame({"subject": [1, 2, 3], "group": 1, "round": 1, "most": [10, 10, 20], "action": [1, 2, 18]})
    counts = playfit.load_panel(rows, game).outcome(0, np.array([0])).revealed("others")[0]
    assert np.flatnonzero(counts[..., 0]).tolist() == [2, 10]


def test_the_others_of_ones_own_role_are_named_where_there_are_several_roles():
    game = game_tables("total", count=2, role={"action_range": [0, 10]})
    game["roles"] = dict.fromkeys(["poor", "rich"], *game["roles"].values())
    table = responses(playfit.simulate(game, "uniform", groups=2), game)
    assert {*table.query("role == 'poor'")["seen"]} == {"other poor's last mean action", "rich's last mean action"}


def test_no_curve_is_against_what_marks_the_treatments_which_may_have_otrees_prefix():
    game = game_tables("action * pie", count=2, parameters={"pie": 1}, role={"action_range": [0, 3]})
    rows = pd.DataFrame({"subject": [1, 2] * 6, "group": 1, "round": np.arange(12) // 2 + 1, "action": [0, 1, 3] * 4})
    rows["pie"] = rows["session.config.arm"] = rows["round"] % 2
    assert "pie" in {*responses(rows, game)["seen"]} - {*responses(rows, game, by="arm")["seen"]}


def test_labels_give_rates_and_a_new_match_or_a_timeout_gives_no_point():
    rows = pd.DataFrame({"subject": np.repeat([1, 2], 4), "match": [1, 1, 2, 2] * 2, "round": [1, 2] * 4, "group": 1})
    rows["action"], rows["timed_out"] = ["stag", "hare", "hare", "hare", "stag", "stag", "stag", "hare"], [0] * 7 + [1]
    table = responses(rows, "stag-hunt")
    assert table.empty  # all three choices that count follow a stag
    rows["timed_out"] = 0
    table = responses(rows, "stag-hunt").set_index("at")
    assert table["n"].to_dict() == {"hare": 1, "stag": 3}
    assert table["value"].to_dict() == pytest.approx({"hare": 0, "stag": 1 / 3})


def test_bids_against_values_are_binned_and_exact():
    chance = {"value": {"range": [0, 100], "per": "player", "seen_by": "self"}}
    role = {"continuous": True, "relative_to": "value"}
    drawn = game_tables("value - action", actions=101, rounds=50, chance=chance, role=role)
    given = game_tables("value - action", actions=101, rounds=50, parameters={"value": 50}, role={"continuous": True})
    subject, round = np.divmod(np.arange(200), 50)
    rows = pd.DataFrame(
        {"subject": subject, "round": round + 1, "value": np.random.default_rng(0).integers(0, 101, 200)}
    )
    for game in (drawn, given):
        table = responses(rows.assign(action=0.37 * rows["value"]), game).query("seen == 'value'")
        assert (len(table), table["n"].sum()) == (11, 200)
        assert table["value"].to_numpy() == pytest.approx(0.37 * table["level"].to_numpy(), abs=1e-6)


def test_only_what_people_were_shown_counts():
    rows = pd.read_csv(TWINS / "dilemma.csv")
    game = TWINS / "dilemma.toml"
    assert set(responses(rows, game, protocol={"feedback": "obtained"})["seen"]) == {"last payoff"}
    assert responses(rows, game, protocol={"feedback_if": "round > 5"})["n"].sum() == 4 * 4
    described = playfit.describe(rows.drop(columns="group"), game)
    assert "no decision against" in repr(described.parts["responses"])
    assert "responses" not in described.figures


def test_a_tree_has_its_rates_at_each_information_set():
    play = playfit.simulate("asymmetric-information", "uniform", groups=10)
    described = playfit.describe(play, "asymmetric-information")
    table, rates = described.parts["responses"].table, described.statistics.set_index(["role", "statistic"])["value"]
    keys = list(zip(table["role"], table["statistic"] + " at " + table["at"], strict=True))
    assert len(keys) > 4
    assert table["value"].tolist() == pytest.approx(rates[keys].tolist())


def test_check_draws_a_model_over_the_same_curves():
    checked = playfit.check(PAIRS, "uniform", game="trust", columns=OF_PAIRS, first_round=False)
    table, observed = checked.parts["responses"].table, responses(PAIRS, "trust", columns=OF_PAIRS)
    assert table["observed"].tolist() == pytest.approx(observed["value"].tolist())
    returns = table.query("seen == 'sent'")
    assert returns["predicted"].to_numpy() == pytest.approx(1.5 * returns["level"].to_numpy(), abs=0.3)
    assert table.query("decision == 'sent'")["predicted"].to_numpy() == pytest.approx(5, abs=0.4)
    assert [axes.get_xlabel() for axes in checked.plot("responses").axes] == ["sent", "receiver's last returned"]


def test_simulated_people_answer_their_own_partners_last_move():
    checked = playfit.check(TWINS / "dilemma.csv", "tft(tremble=0.2)", game=TWINS / "dilemma.toml", first_round=False)
    table = checked.parts["responses"].table
    same = table["statistic"] == "rate_" + table["at"]
    assert table["predicted"].tolist() == pytest.approx(np.where(same, 0.8, 0.2), abs=0.02)
