"""Files of decisions in game trees."""

import io

import numpy as np
import pandas as pd
import pytest

import playfit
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
        (frame().query("stage == 1"), r"a decision of player1 is missing after \(Left, A, A\) in 2 rows"),
        (changed(2, action="C"), "player1 cannot choose 'C'"),
        (changed([0, 2], state="Up"), "state cannot give 'Up'"),
        (changed(1, state="Right"), "state differs within a group"),
        (changed(4, payoff=2), "payoff is not what"),
        (changed(2, stage=1), "a repeated decision"),
        (changed(2, role="player2"), "a person is in one group twice"),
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


@pytest.mark.parametrize("table", [changed(7, action=None), frame().drop(index=7), changed(7, action="NA")])
def test_the_decisions_of_an_unfinished_round_are_scored(table):
    panel = load_panel(table.drop(columns="payoff"), GAME)
    assert panel.rows["information_set"].tolist()[2:4] == ["Right", "Right A B"]
    assert panel.incomplete.tolist() == [False, False, True, True, False, False, True]
    assert panel.rows["payoff"].isna().tolist() == panel.incomplete.tolist()
    assert "missing in 1 round of a group. Kept 3 other decisions" in " ".join(panel.notes)
    assert load_panel(panel.to_frame(), GAME).rows["action"].tolist() == panel.rows["action"].tolist()
    found = describe(panel).statistics.set_index(["role", "statistic"])[["value", "n"]]
    assert found.loc["player2", "rate_A"].tolist() == [1 / 3, 3]
    assert found.loc["player2", "efficiency"].tolist() == [1, 1]


@pytest.mark.parametrize("table", [changed(0, action=None), frame().drop(index=0)])
def test_a_decision_after_a_gap_is_not_taken_for_the_missing_one(table):
    panel = load_panel(table, GAME)
    first = panel.rows[panel.rows["round"] == 1]
    assert first[["role", "information_set", "action"]].to_numpy().tolist() == [["player2", "start", "A"]]
    assert "left out 2 whose information set the gap leaves open" in " ".join(panel.notes)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["re0", "ba(lam=1, delta=0.1, strength=1)"])
def test_nobody_learns_from_a_round_whose_outcome_is_unknown(model):
    whole = pd.concat([frame(), frame().assign(round=frame()["round"] + 2)], ignore_index=True).drop(columns="payoff")
    found, expected = (
        playfit.replay(table, model, game=GAME).table.query("round != 2")["p_chosen"].tolist()
        for table in (whole.drop(index=7), whole.query("round != 2"))
    )
    assert found == pytest.approx(expected)


WIDE = """subject,group,id_in_group,round,choice1,choice2,state
1,1,1,1,A,A,Left
2,1,2,1,A,B,Left
1,1,1,2,A,B,Right
2,1,2,2,B,A,Right
"""


def test_a_column_for_each_decision():
    expected = load_panel(frame(), GAME).digest
    assert load_panel(frame(WIDE), GAME).digest == expected
    named = frame(WIDE).rename(columns={"choice1": "player.early", "choice2": "player.late"})
    with pytest.raises(InputError, match=r"'action': 'first\+second'"):
        load_panel(named, GAME)
    assert load_panel(named, GAME, columns={"action": "early+late"}).digest == expected


def test_decisions_that_are_fields_of_the_group():
    export = frame(TRUST).drop(columns="action")
    export["group.sent"], export["group.back"] = ["keep", "keep", "send", "send"], [None, None, "return", "return"]
    with pytest.raises(InputError, match=r"decides again(.|\n)*`columns={'(sender|receiver)': 'COLUMN'}`"):
        load_panel(export, trust_game(), columns={"action": "sent+back"})
    panel = load_panel(export, trust_game(), columns={"sender": "sent", "receiver": "back"})
    assert panel.digest == load_panel(frame(TRUST), trust_game()).digest


def test_where_keeps_one_role_of_a_tree():
    panel, whole = load_panel(frame(), GAME, where='role == "player2"'), load_panel(frame(), GAME)
    assert panel.digest == whole.select((whole.rows["role"] == "player2").to_numpy()).digest


def test_a_round_without_a_decision_is_still_a_step_of_learning():
    panel = load_panel(frame(TRUST), trust_game())
    assert panel.chosen.tolist() == [True, True, False, True]
    assert panel.rows["step"].tolist() == [0, 1, 0, 1]
    np.testing.assert_array_equal(panel.feedback(1).others[0], [np.eye(2)])
    assert load_panel(panel.to_frame(), trust_game()).digest == panel.digest
    found = describe(panel).statistics.set_index(["role", "statistic"])[["value", "n"]]
    assert found.loc["receiver", "efficiency"].tolist() == [1, 2]
    assert found.loc["receiver", "rate_return"].tolist() == [1, 1]
    without = load_panel(frame(TRUST).dropna(), trust_game())
    assert without.rows["payoff"].tolist() == [1, 2, 2]
    assert "has no row, and so learns nothing" in " ".join(without.notes)


def test_a_timeout_leaves_its_round_out_of_the_statistics():
    found = describe(frame().assign(timed_out=[0, 0, 1, 0, 0, 0, 0, 0]), GAME)
    assert found.statistics.set_index("statistic").loc["sda1", ["value", "n"]].tolist() == [0, 1]
    assert found.design.set_index("role").loc["player1", ["choices", "timeouts", "most_rounds"]].tolist() == [3, 1, 2]
