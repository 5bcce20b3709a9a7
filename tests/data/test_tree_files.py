"""Files of decisions in game trees."""

import io

import numpy as np
import pandas as pd
import pytest

from playfit import InputError
from playfit.data.loading import load_panel
from playfit.describing import describe
from playfit.games import build_tree

GAME = "asymmetric-information"
LAB = """subject,group,role,round,stage,action,state,payoff
1,1,player1,1,1,A,Left,1
2,1,player2,1,1,A,,1
1,1,player1,1,2,A,Left,1
2,1,player2,1,2,B,,1
1,1,player1,2,1,A,Right,0
2,1,player2,2,1,B,,2
1,1,player1,2,2,B,Right,0
2,1,player2,2,2,A,,2
"""
TRUST = """subject,group,role,round,action
1,1,sender,1,keep
2,1,receiver,1,
1,1,sender,2,send
2,1,receiver,2,return
"""


def frame(text=LAB):
    return pd.read_csv(io.StringIO(text))


def changed(row, **cells):
    table = frame()
    table.loc[row, list(cells)] = list(cells.values())
    return table


def trust_game():
    def one_round(play):
        if play.choose("sender", ["keep", "send"]) == "keep":
            play.pay("sender", 1)
        else:
            returned = play.choose("receiver", ["grab", "return"]) == "return"
            play.pay("sender", 2 * returned)
            play.pay("receiver", 4 - 2 * returned)

    return build_tree(one_round, ["sender", "receiver"])


def test_the_path_is_worked_out():
    panel = load_panel(frame(), GAME)
    rows = panel.rows
    assert rows["information_set"].tolist()[:4] == ["Left", "Left A A", "Right", "Right A B"]
    assert rows["action_index"].tolist() == [0, 0, 1, 0, 0, 0, 1, 1]
    assert rows["step"].tolist() == [0, 0, 1, 1] * 2
    assert panel.draws["state"].tolist() == ["Left", "Left", "Right", "Right"] * 2
    own, other = panel.feedback(0).others
    assert not own.any()
    np.testing.assert_array_equal(other[..., 0], [[1, 0], [1, 0], [0, 0]])
    np.testing.assert_array_equal(other[..., 3], [[0, 1], [0, 1], [0, 0]])


@pytest.mark.parametrize(
    "variant",
    [
        lambda table: table.sample(frac=1, random_state=3),
        lambda table: table.drop(columns=["stage", "payoff"]),
        lambda table: table.assign(action=table["action"].map({"A": 0, "B": 1}), stage=table["stage"] * 10),
        lambda table: table.assign(action=table["action"].str.lower(), state=table["state"].str.upper()),
        lambda table: table.assign(payoff=[1, 0, 0, 1, 0, 1, 0, 1]),
        lambda table: table.assign(payoff=table["payoff"].where(table["stage"] == 2)),
        lambda table: load_panel(table, GAME).to_frame(),
        lambda table: load_panel(table, GAME).to_frame().drop(columns=["stage", "state"]).iloc[::-1],
    ],
)
def test_other_layouts_give_the_same_panel(variant):
    assert load_panel(variant(frame()), GAME).digest == load_panel(frame(), GAME).digest


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (frame().drop(index=2), r"a decision of player1 is missing after \(Left, A, A\) in 3 rows"),
        (frame().drop(index=7), "a decision of player2 is missing"),
        (changed(3, action=None), "a decision of player2 is missing"),
        (changed(2, action="C"), "player1 cannot choose 'C'"),
        (changed([0, 2], state="Up"), "state cannot give 'Up'"),
        (changed(1, state="Right"), "state differs within a group"),
        (changed(4, payoff=2), "payoff is not what"),
        (changed(2, stage=1), "a repeated decision"),
        (changed(2, role="player2"), "several roles or groups"),
        (frame().iloc[[0, *range(8)]].drop(columns="stage"), "player1 decides again"),
        (frame().drop(columns="state"), "the chance move state is not recorded"),
        (frame().drop(columns="group"), "there is no group column"),
        (frame().assign(p=1), "chance cannot take this path"),
        (frame().assign(p=[0.5, 0.5, 0.4, *[0.5] * 5]), "parameters change within a round"),
        (frame().assign(information_set="Left"), "player2 is at the information set 'start' and not at 'Left'"),
    ],
)
def test_faults_are_named(table, message):
    with pytest.raises(InputError, match=message):
        load_panel(table, GAME)


def test_an_abandoned_last_round_is_left_out():
    panel = load_panel(changed(7, action=None), GAME)
    assert panel.rows["round"].tolist() == [1] * 4
    assert "Left out 4 rows of last rounds that a group did not finish." in panel.notes


def test_a_round_without_a_decision_is_still_a_step_of_learning():
    panel = load_panel(frame(TRUST), trust_game())
    assert panel.chosen.tolist() == [True, True, False, True]
    assert panel.rows["step"].tolist() == [0, 1, 0, 1]
    np.testing.assert_array_equal(panel.feedback(1).others[0], [np.eye(2)])
    assert load_panel(panel.to_frame(), trust_game()).digest == panel.digest
    found = describe(panel).statistics.set_index(["role", "statistic"])[["value", "n"]]
    assert found.loc["receiver", "efficiency"].tolist() == [1, 2]
    assert found.loc["receiver", "rate_return"].tolist() == [1, 1]
    with pytest.raises(InputError, match="still learns its outcome"):
        load_panel(frame(TRUST).dropna(), trust_game())


def test_a_timeout_leaves_its_round_out_of_the_statistics():
    found = describe(frame().assign(timed_out=[0, 0, 1, 0, 0, 0, 0, 0]), GAME)
    assert found.statistics.set_index("statistic").loc["sda1", ["value", "n"]].tolist() == [0, 1]
    assert found.design.set_index("role").loc["player1", ["choices", "timeouts", "most_rounds"]].tolist() == [3, 1, 2]
