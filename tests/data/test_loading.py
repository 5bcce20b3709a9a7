import io
import tomllib

import numpy as np
import pandas as pd
import pytest
from support import game_tables, shared

import playfit
from playfit.data.loading import load_panel
from playfit.errors import InputError


def table(text):
    return pd.read_csv(io.StringIO(text), sep=" ")


def trio(**protocol):
    return {
        "parameters": {"k": 2},
        "chance": {"luck": {"values": [4, -1], "probabilities": [0.25, 0.75]}},
        "roles": {"firm": {"count": 3, "actions": ["out", "in"], "payoff": "5 - k * total + luck if action else 0"}},
        "protocol": {"rounds": 2, "feedback": "full", **protocol},
    }


PAIR = {
    "matrix": [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [11, 12]]],
    "roles": {"row": {"actions": ["u", "d"]}, "column": {"actions": ["l", "m", "r"]}},
    "protocol": {"rounds": 2, "feedback": "full"},
}

CLEAN = table("""subject round group action luck payoff
1 1 1 in 4 5
1 2 1 out -1 0
2 1 1 in 4 5
2 2 1 out -1 0
3 1 1 out 4 0
3 2 1 in -1 2
""")


def test_feedback_worked_by_hand():
    panel = load_panel(CLEAN, trio())
    seen = panel.feedback(0)
    assert seen.forgone.tolist() == [[0] * 6, [5, 0, 5, 0, 3, 2]]
    assert seen.expected.tolist() == [[0] * 6, [1.25, 1.25, 1.25, 1.25, -0.75, 3.25]]
    assert seen.others[0].tolist() == [[1, 1, 1, 1, 0, 2], [1, 1, 1, 1, 2, 0]]
    assert panel.rows[["sequence", "step"]].to_numpy().tolist() == [[0, 0], [0, 1], [1, 0], [1, 1], [2, 0], [2, 1]]
    assert panel.missing is None


@pytest.mark.parametrize(
    "messy",
    [
        CLEAN.sample(frac=1, random_state=1).iloc[:, ::-1],
        CLEAN.assign(round=CLEAN["round"] - 1),
        CLEAN.assign(action=" " + CLEAN["action"].str.upper()),
        CLEAN.assign(action=CLEAN["action"] == "in"),
        CLEAN.assign(action=(CLEAN["action"] == "in").astype(float)),
        CLEAN.assign(subject=["s2", "S2", "s9", "s9", "s10", "s10"]),
        CLEAN.rename(columns={"subject": "Subject ID", "round": "PERIOD", "action": "Choice", "payoff": "Profit"}),
        CLEAN.drop(columns="payoff").assign(k=2, note="x"),
    ],
)
def test_layouts_give_the_clean_panel(messy):
    assert load_panel(messy, trio()).digest == load_panel(CLEAN, trio()).digest


def test_the_digest_follows_the_data():
    panel = load_panel(CLEAN, trio())
    assert load_panel(panel.to_frame(), trio()).digest == panel.digest
    assert load_panel(CLEAN.assign(timed_out=[1, 0, 0, 0, 0, 0]), trio()).digest != panel.digest
    assert load_panel(panel) is panel


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.concat([CLEAN, CLEAN.head(1)]), r"more than once in 2 rows(.|\n)*\n *7 (.|\n)*'session': 'COLUMN'"),
        (CLEAN.head(4), r"not the game's \(3 firm\) in 4 rows(.|\n)*\n *2 +1 +2 +1 +2"),
        (CLEAN.replace({"action": {"out": "stay"}}), r"not an action of the game in 3 rows(.|\n)*out = 0, in = 1"),
        (CLEAN.assign(subject=[1, 1, 2, 2, 3, None]), "subject is empty in 1 row"),
        (CLEAN.assign(round=CLEAN["round"] / 2), "not a whole number"),
        (CLEAN.assign(k=3), r"payoff is not what .* pays in 3 rows(.|\n)*game's payoff"),
        (CLEAN.assign(k=3).drop(columns="luck"), "payoff is not what"),
        (CLEAN.assign(k=None), "k is empty in 6 rows"),
        (CLEAN.assign(k="two"), "k is not a number"),
        (CLEAN.assign(luck=3), "not a value that the game's draw luck can take"),
        (CLEAN.assign(role="seller"), "not a role of the game"),
        (CLEAN.assign(timed_out=2), "neither true nor false"),
        (CLEAN.assign(other_action="in"), "not for two"),
        (CLEAN.rename(columns={"action": "x"}), "subject, round, group, x, luck.*`columns={'action': 'COLUMN'}`"),
        (CLEAN.rename(columns={"round": "period"}).assign(trial=1), "any of period, trial could be the round"),
        (pd.concat([CLEAN.assign(match="first"), CLEAN.assign(match="last")]), "which match came first"),
        (CLEAN.head(0), "has no rows"),
    ],
)
def test_faults_are_named(data, message):
    with pytest.raises(InputError, match=message):
        load_panel(data, trio())


def test_parameters_and_draws_can_be_mapped():
    data = CLEAN.rename(columns={"luck": "shock"}).assign(cost=1, k="junk").drop(columns="payoff")
    panel = load_panel(data, trio(), columns={"luck": "shock", "k": "cost"})
    assert panel.rows["payoff"].tolist() == [7, 0, 7, 0, 0, 3]


def test_feedback_that_the_data_cannot_give():
    panel = load_panel(CLEAN.drop(columns=["luck", "payoff"]), trio())
    assert panel.feedback(0).forgone is None
    assert panel.feedback(0).expected[1, 0] == 1.25
    assert panel.rows["payoff"].fillna(-99).tolist() == [-99, 0, -99, 0, 0, -99]
    assert "'luck': 'COLUMN'" in panel.missing
    panel = load_panel(CLEAN.drop(columns="group"), trio())
    assert panel.feedback(0).others is None
    assert panel.rows["payoff"].tolist() == CLEAN["payoff"].tolist()
    assert ("'group': 'COLUMN'" in panel.missing, panel.unit_name) == (True, "subjects")


def test_rounded_payoffs_pass_and_others_do_not():
    data = CLEAN.assign(k=1.87, payoff=[5.3, 0, 5.3, 0, 0, 2.1])
    assert load_panel(data, trio()).rows["payoff"].tolist() == pytest.approx([5.26, 0, 5.26, 0, 0, 2.13])
    with pytest.raises(InputError, match="payoff is not what"):
        load_panel(data.assign(k=1.9), trio())


def test_a_timeout_counts_for_others_and_keeps_its_penalty():
    panel = load_panel(CLEAN.assign(timed_out=[1, 0, 0, 0, 0, 0], payoff=[-9, 0, 5, 0, 0, 2]), trio())
    assert panel.rows["payoff"].tolist() == [-9, 0, 5, 0, 0, 2]
    assert panel.rows["timed_out"].tolist() == [True] + [False] * 5


def three_matches(**changes):
    parts = [CLEAN.assign(match=f"M{match}", k=k) for match, k in ((8, 2), (9, 2), (10, 3))]
    return pd.concat(parts).drop(columns="payoff").assign(**changes)


@pytest.mark.parametrize(
    ("protocol", "steps"),
    [({}, [0, 1, 2, 3, 0, 1]), ({"carry_over": True}, [0, 1, 2, 3, 4, 5]), ({"carry_over": False}, [0, 1] * 3)],
)
def test_learning_restarts_as_the_protocol_says(protocol, steps):
    assert load_panel(three_matches(), trio(**protocol)).rows["step"].tolist() == steps * 3


def test_rounds_that_run_on_across_matches():
    running = three_matches(round=np.tile([1, 2], 9) + np.repeat([0, 2, 4], 6))
    assert load_panel(running, trio()).digest == load_panel(three_matches(), trio()).digest


def test_select_keeps_whole_sequences_and_their_feedback():
    panel = load_panel(three_matches(), trio())
    mask = ((panel.extra["k"] == 3) & (panel.rows["subject"] > 1)).to_numpy()
    part = panel.select(mask)
    assert part.rows[["person", "sequence"]].to_numpy().tolist() == [[0, 0], [0, 0], [1, 1], [1, 1]]
    np.testing.assert_array_equal(part.feedback(0).forgone, panel.feedback(0).forgone[:, mask])
    np.testing.assert_array_equal(part.feedback(0).others[0], panel.feedback(0).others[0][:, mask])
    with pytest.raises(InputError, match="splits a learning sequence"):
        panel.select(panel.rows["round"] == 1)


def test_units_join_people_who_met_through_others():
    game = {"roles": {"player": {"count": 2, "actions": ["a"], "payoff": 1}}, "protocol": PAIR["protocol"]}
    data = pd.DataFrame({"subject": [*range(6)] * 2, "round": [1] * 6 + [2] * 6, "action": "a"})
    data["group"] = [1, 1, 2, 2, 3, 3, 1, 2, 1, 2, 3, 3]
    both = pd.concat([data.assign(session=1), data.assign(session=2)])
    assert load_panel(both, game).rows["unit"][::2].tolist() == [0, 0, 0, 0, 1, 1, 2, 2, 2, 2, 3, 3]
    assert load_panel(both, game, columns={"group": ""}).rows["unit"].tolist() == [0] * 12 + [1] * 12


SWAPPING = table("""subject round group role action other_action
1 1 1 row d m
1 2 1 column r u
1 3 1 row u l
2 1 1 column m d
2 2 1 row u r
2 3 1 column l u
""")


@pytest.mark.parametrize("dropped", [[], ["group"], ["other_action"]])
def test_people_who_swap_roles_learn_each_apart(dropped):
    panel = load_panel(SWAPPING.drop(columns=dropped), PAIR)
    assert panel.rows["payoff"].tolist() == [9, 6, 1, 10, 5, 2]
    assert panel.rows["sequence"].tolist() == [0, 1, 0, 2, 3, 2]
    assert panel.rows["step"].tolist() == [0, 0, 1, 0, 0, 1]
    seen = panel.feedback(1)
    assert seen.forgone.T.tolist() == [[2, 4, 6], [8, 10, 12], [2, 4, 6]]
    assert (seen.others[0].T.tolist(), seen.others[1].sum()) == ([[1, 0], [0, 1], [1, 0]], 0)
    assert panel.to_frame()["other_action"].tolist() == SWAPPING["other_action"].tolist()


def test_one_role_alone_and_a_contradicted_partner():
    panel = load_panel(SWAPPING[SWAPPING["role"] == "row"].drop(columns="role"), PAIR)
    assert panel.rows["payoff"].tolist() == [9, 1, 5]
    assert panel.feedback(1).forgone is None
    with pytest.raises(InputError, match="not what the other member"):
        load_panel(SWAPPING.replace({"other_action": {"m": "l"}}), PAIR)


def test_labels_come_before_values():
    game = {"roles": {"p": {"actions": {"1": 0, "2": 1}, "payoff": "action"}}, "protocol": PAIR["protocol"]}
    for actions, payoffs in (([1, 2], [0, 1]), ([1, 1], [0, 0]), ([1, 0], [1, 0])):
        data = pd.DataFrame({"subject": 1, "round": [1, 2], "action": actions})
        assert load_panel(data, game).rows["payoff"].tolist() == payoffs


@pytest.mark.parametrize(
    ("codes", "labels"),
    [
        ([0, 1, 0, 1, 1, 2], {0: "In", 1: "Out", 2: "In"}),
        ([1, 0, 1, 0, 0, 1], {1: "in"}),
        ([1, 0, 1, 0, 0, 1], {0: "No", 1: "Yes"}),
    ],
)
def test_stata_labels_that_repeat_or_are_partial(tmp_path, codes, labels):
    data = CLEAN.assign(action=np.int8(codes), k=np.int8(2))
    data.to_stata(tmp_path / "t.dta", write_index=False, value_labels={"action": labels, "k": {2: "low"}})
    assert load_panel(tmp_path / "t.dta", trio()).digest == load_panel(CLEAN, trio()).digest


def test_a_stata_label_that_contradicts_its_value(tmp_path):
    CLEAN.assign(action=[1, 0, 1, 0, 0, 1]).to_stata(tmp_path / "t.dta", value_labels={"action": {0: "in"}})
    with pytest.raises(InputError, match="one action and its value another"):
        load_panel(tmp_path / "t.dta", trio())


@pytest.mark.parametrize(
    ("data", "game", "columns", "choices", "people", "units"),
    [
        ("patent-race/experiment1.csv", "patent-race", "action=s1,other_action=s2,payoff=r", 32_960, 412, 412),
        ("volunteer/play.csv", "volunteer", "action=dec", 18_240, 120, 10),
        ("prisoners-dilemma/play.csv", "prisoners-dilemma", "action=coop", 37_042, 266, 18),
        ("ztree/221215_1449.xls", "public-goods", "action=Contribution", 20, 4, 2),
        ("otree/v6_entry.csv", "otree-entry", "action=enter", 38, 8, 1),
    ],
)
def test_real_data(data, game, columns, choices, people, units):
    columns = dict(pair.split("=") for pair in columns.split(","))
    rows = load_panel(shared(f"data/{data}"), shared(f"games/{game}.toml"), columns=columns).rows
    assert ((~rows["timed_out"]).sum(), rows["person"].nunique(), rows["unit"].nunique()) == (choices, people, units)


def test_real_groups_give_the_totals_that_the_lab_recorded():
    panel = load_panel(shared("data/volunteer/play.csv"), shared("games/volunteer.toml"), columns={"action": "dec"})
    np.testing.assert_array_equal(panel.feedback(0).others[0][1] + panel.rows["action_index"], panel.extra["dectotal"])


def test_a_wrong_game_file_is_caught():
    game = tomllib.loads(shared("games/public-goods.toml").read_text().replace("1.6", "1.2"))
    with pytest.raises(InputError, match=r"Profit is not what(.|\n)*26\.6 +23\.2"):
        load_panel(shared("data/ztree/221215_1449.xls"), game, columns={"action": "Contribution"})


def notes_of(*arguments, **options):
    return " ".join(load_panel(*arguments, **options).notes)


def test_without_groups_a_payoff_must_be_one_that_the_action_can_pay():
    alone = CLEAN.drop(columns=["group", "luck"])
    assert "one that its action can pay" in notes_of(alone, trio())
    with pytest.raises(InputError, match=r"not what the action can pay.* 2 rows(.|\n)*out +5 +0"):
        load_panel(alone.assign(payoff=alone.groupby("subject")["payoff"].cumsum()), trio())
    between = alone.assign(payoff=[4, 0, 5, 0, 0, 2])
    with pytest.raises(InputError, match="in 1 row"):
        load_panel(between, trio())
    assert load_panel(between.assign(timed_out=[1, 0, 0, 0, 0, 0]), trio()).rows["payoff"][0] == 4


def test_payoffs_are_checked_by_range_where_situations_are_too_many(monkeypatch):
    monkeypatch.setattr("playfit.games.normal_form.checks.MOST_CHECKED", 110)
    game = game_tables("total - 2 * action", actions=10, count=4)
    data = pd.DataFrame({"subject": 1, "round": [1, 2, 3], "action": [0, 9, 9], "payoff": [13, -9, 18]})
    assert "range of its action's payoffs" in notes_of(data, game)
    with pytest.raises(InputError, match=r"can pay.* 1 row"):
        load_panel(data.assign(payoff=[13, -9, 27]), game)


def test_a_misspelt_parameter_stops_until_it_is_explained():
    game = game_tables("capacity * action", parameters={"capacity": 2})
    data = pd.DataFrame({"subject": 1, "round": [1, 2, 3], "action": 1, "group.capcity": 3})
    with pytest.raises(InputError, match=r"looks like 'capacity'.*`columns={'capacity': 'group\.capcity'}`"):
        load_panel(data, game)
    assert load_panel(data, game, columns={"capacity": "capcity"}).rows["payoff"].tolist() == [3] * 3
    assert "keep the game's value: capacity=2" in notes_of(data, game, columns={"capacity": ""})


def test_a_setting_never_loses_to_a_column():
    data = CLEAN.drop(columns="payoff").assign(k=2)
    with pytest.raises(InputError, match="both by the column k and by `parameters=`"):
        load_panel(data, trio(), parameters={"k": 9})
    assert load_panel(data, trio(), parameters={"k": "2"}).games[0].parameters["k"] == 2
    assert load_panel(data, trio(), parameters={"k": 9}, columns={"k": ""}).games[0].parameters["k"] == 9


def test_a_protocol_of_another_length_is_noted():
    assert "rounds = 1, but play goes on to round 2" in notes_of(CLEAN, trio(rounds=1))
    assert "rounds = 5, but no match goes past round 2" in notes_of(CLEAN, trio(rounds=5))
    assert "protocol has" not in notes_of(CLEAN, trio())


@pytest.mark.parametrize(
    ("matches", "given", "rounds", "note"),
    [
        (1, [3, 4, 5], [3, 4, 5], "starts at 3"),
        (1, [0, 1, 2], [1, 2, 3], "counts from 0"),
        ([1, 1, 2], [3, 4, 3], [3, 4, 3], "starts at 3"),
        ([1, 1, 2], [3, 4, 5], [3, 4, 1], "runs on across matches"),
    ],
)
def test_rounds_keep_their_numbers_or_a_note_says_why_not(matches, given, rounds, note):
    panel = load_panel(pd.DataFrame({"subject": 1, "match": matches, "round": given, "action": 0}), game_tables())
    assert panel.rows["round"].tolist() == rounds
    assert note in " ".join(panel.notes)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (CLEAN.assign(round=CLEAN["round"] - 2), {}, "round is negative"),
        (CLEAN, {"columns": "action=x"}, "Give a mapping"),
        (None, {}, "the data are None"),
        (CLEAN.to_dict("list"), {}, r"DataFrame\(data\)"),
        ("fit.json", {}, "fit.json: is JSON"),
        ("game.toml", {}, "is a game or study file"),
    ],
)
def test_what_is_not_choices_is_named(tmp_path, monkeypatch, data, options, message):
    monkeypatch.chdir(tmp_path)
    for name in ("fit.json", "game.toml"):
        (tmp_path / name).write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=message):
        playfit.score(data, "uniform", game=trio(), **options)


def test_a_matrix_pays_each_member_at_their_own_parameters():
    data = pd.DataFrame({"subject": [1, 2, 3, 4], "group": [1, 1, 2, 2], "round": 1, "stag": [5, 6, 7, 7]})
    panel = load_panel(data.assign(action=["stag", "stag", "stag", "hare"]), "stag-hunt")
    assert panel.rows["payoff"].tolist() == [5, 6, 0, 3]
    found = panel.revealed(0, ["forgone", "others_payoffs", "others_forgone"])
    assert (found["forgone"][1].tolist(), found["others_payoffs"][0].tolist()) == ([5, 6, 0, 7], [6, 5, 3, 0])
    assert found["others_forgone"][0, 0, 1].tolist() == [6, 5, 3, 7]
