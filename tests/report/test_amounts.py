"""Ordered actions are shown by their mean and their distribution."""

import pandas as pd
import pytest

import playfit
from playfit.results.amounts import divided
from playfit.results.play import Check

GAME = {
    "roles": {"chooser": {"action_range": [0, 100], "payoff": "action"}},
    "protocol": {"rounds": 2, "feedback": "full"},
}


@pytest.fixture(scope="module")
def described():
    rows = {"subject": [1, 2, 3, 4] * 2, "round": [1] * 4 + [2] * 4, "action": [5, 15, 15, 25, 100, 90, 90, 0]}
    return playfit.describe(pd.DataFrame(rows), GAME, blocks=2)


def test_a_description_leads_with_the_mean_and_keeps_every_row_for_programs(described):
    assert "In the first block, mean_action is 15. In the last, mean_action is 70" in described.finding()
    sections = {each.title: each.table for each in described.sections()}
    assert sections["Means"]["value"].tolist() == [15, 70]
    shares = sections["Distribution of action"]
    assert list(shares)[2:5] == ["0-9", "10-19", "20-29"]
    assert shares["90-100"].str.strip().tolist() == ["0%", "75%"]
    assert "rate_10_to_19" in described.render("csv")
    assert "rate_10_to_19" not in described.render()


def test_the_mean_is_drawn_first_and_then_the_bars_in_order(described):
    assert list(described.figures) == ["play", "play-2", "responses"]
    assert described.plot().axes[0].get_title("left") == "mean_action"
    first, last = described.plot("play-2").axes
    assert [bar.get_height() for bar in first.patches] == [0.25, 0.5, 0.25] + [0] * 7
    assert [bar.get_height() for bar in last.patches] == [0.25] + [0] * 8 + [0.75]


def test_a_check_sets_observed_bars_beside_predicted_ones():
    names = ["rate_10", "rate_-1", "rate_2", "mean_action", "efficiency"]
    table = pd.DataFrame(
        {"statistic": names, "observed": [0.5, 0.3, 0.2, 5.1, 1], "predicted": [0.1, 0.2, 0.7, 2.2, 1]}
    )
    table = table.assign(model="m", condition="1", role="r", block=1, lower=0, upper=3, inside=table["observed"] < 3)
    check = Check(title="", table=table)
    assert check.finding().startswith("The 95% bands hold 0 of 1 observed means under m; and in all 4 of 5")
    (axes,) = check.plot("paths-2").axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["-1", "2", "10"]
    assert [bar.get_height() for bar in axes.patches] == [0.3, 0.2, 0.5, 0.2, 0.7, 0.1]


def test_rates_without_a_mean_are_no_distribution():
    names = ["rate_0", "rate_1", "rate_0 at given", "rate_1 at given", "rate_2 at given", "mean_given", "mean_other"]
    means, shares, rest = divided(pd.DataFrame({"condition": "1", "role": "r", "statistic": names}))
    assert (list(means["statistic"]), list(shares["amount"])) == (["mean_given"], ["0", "1", "2"])
    assert list(rest["statistic"]) == ["rate_0", "rate_1", "mean_other"]
