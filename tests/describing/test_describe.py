import numpy as np
import pandas as pd
import pytest
from support import shared

import playfit
from playfit.data.loading import load_panel
from playfit.describing import describe, statistics_by_block, statistics_by_unit
from playfit.describing.regularities import regularities
from playfit.errors import InputError

GAME = {
    "parameters": {"p": 0.5, "high": 4},
    "chance": {"gamble": {"values": ["high", 0], "probabilities": ["p", "1 - p"]}},
    "roles": {"chooser": {"actions": ["safe", "risky"], "payoff": "gamble if action else 1"}},
    "protocol": {"rounds": 4, "feedback": "forgone"},
}

TWO = pd.DataFrame(
    {
        "subject": [1] * 4 + [2] * 4,
        "round": [1, 2, 3, 4] * 2,
        "action": [1, 1, 0, 1, 0, 0, 0, 1],
        "gamble": [4, 0, 4, 0, 0, 0, 0, 4],
    }
)


def values(table):
    return dict(zip(table["statistic"], table["value"], strict=True))


def test_blocks_worked_by_hand():
    table = statistics_by_block(load_panel(TWO, GAME), 2).set_index(["statistic", "block"])
    assert table.loc["rate_risky", "value"].tolist() == [0.5, 0.5]
    assert table.loc["rate_risky", "std_error"].tolist() == [0.5, 0]
    assert table.loc["efficiency", "value"].tolist() == [1.5, 1.5]
    assert table.loc["alternation", ["value", "n"]].to_numpy().tolist() == [[0, 2], [0.75, 4]]
    by_unit = statistics_by_unit(load_panel(TWO, GAME))
    assert by_unit.query("statistic == 'rate_risky'")["value"].tolist() == [0.75, 0.25]


def test_timeouts_and_new_matches_break_alternation():
    late = values(statistics_by_block(load_panel(TWO.assign(timed_out=[0, 0, 1, 0, 0, 0, 0, 0]), GAME)))
    assert (late["rate_risky"], late["alternation"]) == pytest.approx((4 / 7, 1 / 4))
    assert values(statistics_by_block(load_panel(TWO.assign(match=[1, 1, 2, 2] * 2), GAME)))["alternation"] == 0.5


def test_blocks_of_random_length_matches_hold_whole_matches():
    game = {**GAME, "protocol": {"continuation": 0.5, "matches": 2, "feedback": "forgone"}}
    table = statistics_by_block(load_panel(TWO.assign(match=[1, 1, 1, 2] * 2), game), 2)
    assert table.query("statistic == 'rate_risky'")[["value", "n"]].to_numpy().tolist() == [[1 / 3, 6], [1, 2]]


def test_the_games_own_statistics_and_those_that_the_data_lack():
    game = {**GAME, "statistics": {"efficiency": "action * p * high", "lucky": "gamble > 0"}}
    found = values(statistics_by_block(load_panel(TWO, game)))
    assert (found["efficiency"], found["lucky"]) == (1, 3 / 8)
    result = describe(TWO.drop(columns="gamble"), GAME)
    assert "efficiency" not in values(result.statistics)
    assert any(note.startswith("efficiency is left out") and "'gamble': 'COLUMN'" in note for note in result.notes)
    assert any(note.startswith("Very recent effect is left out") for note in result.notes)


def test_regularities_worked_by_hand():
    found = values(regularities(load_panel(TWO, GAME)).table)
    repeated = [1, 0, 0, 1, 1, 0]
    expected = {
        "correlation of repeating with the last obtained payoff": np.corrcoef(repeated, [4, 0, 1, 1, 1, 1])[0, 1],
        "correlation of repeating with the last forgone payoff": np.corrcoef(repeated, [1, 1, 4, 0, 0, 0])[0, 1],
        "excess over the equilibrium": -0.5,
        "late best replies at lag 1": 3 / 4,
        "late best replies at lag 2": 1 / 4,
        "late best replies at lag 3": 1 / 2,
        "repeats": 1 / 2,
        "best replies to the last round": 5 / 6,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_regularities_across_conditions_find_what_was_planted():
    """People repeat what last paid most, so they take a risk as often as it wins; some never take it."""
    rng = np.random.default_rng(0)
    match, subject, round_ = np.indices((4, 40, 60))
    p, high = np.array([0.05, 0.2, 0.4, 0.5])[match], np.array([30, 4, 3, 1.5])[match]
    won = rng.random(p.shape) < p
    action = np.roll(won, 1, axis=2) & (subject % 4 > 0)
    columns = {"match": match, "subject": subject, "round": round_, "p": p, "high": high, "gamble": won * high}
    data = pd.DataFrame({name: column.ravel() for name, column in (columns | {"action": action}).items()})
    result = regularities(load_panel(data, GAME))
    found = values(result.table)
    assert (result.table["regularity"].nunique(), result.notes) == (8, ())
    assert found["correlation of taking the risk with its chance of a good outcome"] > 0.99
    assert found["correlation of rate_risky with high"] < -0.7
    assert found["correlation of alternation with the entropy of chance"] > 0.99
    assert found["rate_risky in the equilibrium"] == 0.5
    assert found["rate_risky: share of correlations above 0"] == 1
    rates = action[:, :, 30:].mean(axis=(1, 2))
    risk = (high * np.sqrt(p * (1 - p)))[:, 0, 0]
    expected = np.corrcoef(abs(rates - [1, 0, 1, 0]), risk)[0, 1]
    assert found["correlation of the equilibrium's error with risk"] == pytest.approx(expected)


def test_surprise_is_measured_against_the_same_actions_earlier_payoffs():
    data = pd.DataFrame({"subject": 1, "round": range(5), "action": [1, 1, 1, 1, 0], "gamble": [0, 0, 0, 4, 0]})
    found = values(regularities(load_panel(data, GAME)).table)
    assert (found["alternation after a surprising payoff"], found["alternation after any other"]) == (1, 0)


def test_one_long_table_and_a_text_in_sections():
    result = describe(TWO, GAME, blocks=2)
    design = values(result.to_frame().query("section == 'design'"))
    assert (design["people"], design["choices"], design["most_rounds"]) == (2, 8, 4)
    assert result.render("csv").startswith("section,condition,role,block,statistic,value,std_error,n\n")
    assert "Design (units are subjects)" in result.render()
    assert describe(TWO.head(1), GAME).design["choices"].tolist() == [1]
    with pytest.raises(InputError, match="`blocks=`"):
        describe(TWO, GAME, blocks=0)


def test_published_cooperation_rates():
    data, game = shared("data/prisoners-dilemma/play.csv"), shared("games/prisoners-dilemma.toml")
    rates = describe(data, game, columns={"action": "coop"}).statistics.query("statistic == 'rate_cooperate'")
    assert rates["value"].tolist() == pytest.approx([0.098, 0.203, 0.180, 0.587, 0.353, 0.764], abs=5e-4)


def benchmarks(game, **options):
    result = describe(playfit.simulate(game, "uniform", groups=4, **options), game, **options)
    table = result.regularities[result.regularities["regularity"].isin(["excess entry", "level of play"])]
    theory = table[table["statistic"].str.contains(" in the .*equilibrium")]
    return set(table["regularity"]), list(zip(theory["statistic"], theory["value"].round(4), strict=True))


BATTLE = {
    "matrix": [[[5, 3], [1, 1]], [[1, 1], [3, 5]]],
    "roles": {"red": {"actions": ["red", "green"]}, "green": {"actions": ["red", "green"]}},
    "protocol": {"rounds": 4, "feedback": "full"},
}
HANDS = {
    "matrix": [[[(a - b + 1) % 3, (b - a + 1) % 3] for b in range(3)] for a in range(3)],
    "roles": {"player": {"count": 2, "actions": ["rock", "paper", "scissors"]}},
    "protocol": BATTLE["protocol"],
}
ENTER_FIRST = {
    "roles": {"firm": {"count": 2, "actions": {"enter": 0, "out": 1}, "payoff": "0 if action else 4 * other - 1"}},
    "protocol": BATTLE["protocol"],
}
ENDLESS = {
    "roles": {"player": {"count": 2, "actions": ["defect", "cooperate"], "payoff": "3 * other - action"}},
    "protocol": {"continuation": 0.9, "feedback": "full"},
}
MIXED = "rate_green in the mixed equilibrium"


@pytest.mark.parametrize(
    ("game", "titles", "expected"),
    [
        (BATTLE, {"level of play"}, [(MIXED, 0.3333), (MIXED, 0.6667)]),
        (ENTER_FIRST, {"excess entry"}, [("rate_enter in the symmetric equilibrium", 0.75)]),
        ("market-entry-12", {"excess entry"}, [("rate_enter in the symmetric equilibrium", 0.6364)]),
        ("volunteers-dilemma", {"level of play"}, [("rate_volunteer in the symmetric equilibrium", 0.2094)]),
        ("stag-hunt", {"level of play"}, [("rate_stag in the mixed equilibrium", 0.6)]),
        ("public-goods", {"level of play"}, [("mean action in the symmetric equilibrium", 0)]),
        ("minimum-effort", {"level of play"}, []),
        (ENDLESS, {"level of play"}, []),
        (HANDS, set(), []),
    ],
)
def test_only_benchmarks_that_apply_are_given(game, titles, expected):
    assert benchmarks(game) == (titles, expected)
