"""Selecting rows, other layouts, and the remedies that refusals offer."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from support import game_tables, shared

import playfit
from playfit import InputError, load_panel
from playfit.cli import main
from playfit.shell import as_flags

ALONE = game_tables()
PEOPLE = pd.DataFrame(
    {
        "subject": [1, 2, 3, 4],
        "round": 1,
        "action": 0,
        "Treat": ["pilot", "Base", "high", None],
        "player.age": [19, 25, None, 31],
        "first language": ["en", "de", "en", "high"],
        "late": [True, False, True, False],
        "code": ["01", "02", "x", "04"],
    }
)


@pytest.mark.parametrize(
    ("formula", "kept"),
    [
        ('late == 1 and treat != "pilot"', [3]),
        ("treat in ('base', 'HIGH')", [2, 3]),
        ("subject not in [1, 4] or not late", [2, 3, 4]),
        ("20 < age <= 31", [2, 4]),
        ("player.age % 2 == 1 and abs(age - 20) < 2", [1]),
        ('age != ""', [1, 2, 4]),
        ("age != 19", [2, 3, 4]),
        ("`first language` == 'en'", [1, 3]),
        ("late", [1, 3]),
        ("late == False", [2, 4]),
        ("code in (1, '04')", [1, 4]),
        ("subject + 1 in (2, 5)", [1, 4]),
        ("treat != `first language`", [1, 2, 3, 4]),
        (f"subject in {tuple(range(3, 3000))}", [3, 4]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_formulas(formula, kept):
    assert load_panel(PEOPLE, ALONE, where=formula).rows["subject"].tolist() == kept


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("treat == pilot", "unknown column 'pilot'(.|\n)*in quotes"),
        ("late = 1", "cannot read"),
        ("treat > 1", "holds text"),
        ("__import__('os').getcwd()", "cannot call"),
        ("[late for late in age]", "not allowed"),
        ("late & (age > 1)", "not allowed"),
        ("treat == 'pilto'", "no row passes.*'pilto', which no row has"),
        pytest.param("-" * 5000 + "late", "`where=`", id="deep"),
    ],
)
def test_bad_formulas(formula, message):
    with pytest.raises(InputError, match=message):
        load_panel(PEOPLE, ALONE, where=formula)


def test_a_misspelt_value_is_noted():
    assert "'pilto', which no row has" in " ".join(load_panel(PEOPLE, ALONE, where="treat != 'pilto'").notes)


GAME = game_tables("10 - 2 * action + total", actions=3, count=3, rounds=2)
TRIOS = pd.DataFrame({"subject": np.repeat(range(1, 7), 2), "round": [1, 2] * 6, "group": np.repeat([1, 2], 6)})
TRIOS["action"] = [0, 1, 2, 2, 1, 0, 0, 0, 1, 2, 2, 2]
TRIOS["sum"] = TRIOS.groupby(["group", "round"])["action"].transform("sum")


def test_those_left_out_still_count_for_their_group():
    whole, part = load_panel(TRIOS, GAME), load_panel(TRIOS, GAME, where="subject != 2")
    assert part.digest == whole.select((whole.rows["subject"] != 2).to_numpy()).digest
    assert "keeps 10 of 12 rows. The moves in 2 of the others" in " ".join(part.notes)


def test_parameters_of_those_left_out_still_make_the_game_asymmetric():
    game = game_tables("total - cost * action", actions=3, count=3, rounds=2, parameters={"cost": 1})
    assert load_panel(TRIOS.assign(cost=TRIOS["subject"] % 3), game, where="cost == 1").mixes_conditions


def test_rows_left_out_may_be_of_another_game_or_copies():
    pilot = TRIOS.head(8).assign(group=1, action=77, treat="pilot")
    data = pd.concat([TRIOS.assign(treat="main"), pilot, pilot.assign(subject=pilot["subject"] + 10)])
    assert load_panel(data, GAME, where="treat == 'main'").digest == load_panel(TRIOS, GAME).digest


@pytest.mark.parametrize(
    ("formula", "rounds"), [("match == 2", [1, 2, 3]), ("round > 4", [2, 3]), ("round in (2, 6)", [2, 3])]
)
def test_rounds_are_numbered_as_in_the_whole_file_and_learning_starts_at_the_first_kept(formula, rounds):
    data = pd.DataFrame({"subject": 1, "match": np.repeat([1, 2], 3), "round": range(1, 7), "action": 0})
    rows = load_panel(data, ALONE, where=formula).rows
    assert (rows["round"].tolist(), rows["step"].tolist()) == (rounds, list(range(len(rounds))))


def test_the_late_matches_of_the_published_sample():
    data, game = shared("data/repeated-dilemma/dal-bo-frechette-2011.csv"), shared("games/prisoners-dilemma.toml")
    assert playfit.score(data, "inertia", game=game, where="late == 1").table["n"][0] == 7358


def test_options_are_refused_where_they_mean_nothing():
    with pytest.raises(InputError, match="already loaded"):
        playfit.describe(load_panel(TRIOS, GAME), where="subject > 1")
    with pytest.raises(InputError, match="where="):
        playfit.describe("market-entry", where="k > 1")
    with pytest.raises(TypeError, match="were"):
        playfit.describe(TRIOS, GAME, were="subject > 1")


@pytest.mark.parametrize(
    ("data", "columns"),
    [
        (TRIOS.rename(columns={"sum": "group_total"}).drop(columns="group"), {}),
        (TRIOS.assign(others_total=TRIOS["sum"] - TRIOS["action"]).drop(columns="group"), {}),
        (TRIOS.drop(columns="group"), {"total": "sum"}),
        (TRIOS, {"total": "sum"}),
    ],
)
def test_a_total_in_place_of_groups(data, columns):
    panel, whole = load_panel(data, GAME, columns=columns), load_panel(TRIOS, GAME)
    np.testing.assert_array_equal(panel.feedback(0).forgone, whole.feedback(0).forgone)
    assert (panel.feedback(0).others is None) == ("group" not in data)
    assert load_panel(panel.to_frame(), GAME).digest == panel.digest


def test_a_count_of_the_others_gives_their_actions():
    data = pd.DataFrame({"subjID": 1, "trial": [1, 2, 3], "choice": [1, 0, 1], "others_count": [3, 1, None]})
    others = load_panel(data, game_tables("5 - total", count=5)).feedback(0).others[0]
    np.testing.assert_array_equal(others, [[1, 3, np.nan], [3, 1, np.nan]])


def test_a_total_that_cannot_serve_is_refused():
    with pytest.raises(InputError, match="a total does not tell"):
        load_panel(TRIOS, game_tables("minimum", actions=3, count=3), columns={"total": "sum"})
    with pytest.raises(InputError, match="not what the other members"):
        load_panel(TRIOS.assign(sum=TRIOS["action"] + 1), GAME, columns={"total": "sum"})


MARKET = {
    "roles": {
        "buyer": {"count": 2, "action_range": [0, 2], "payoff": "total"},
        "seller": {"action_range": [0, 2], "payoff": "-total"},
    },
    "protocol": {"rounds": 2, "feedback": "full"},
}


def test_id_in_group_gives_the_role_and_each_role_may_have_its_column():
    data = TRIOS.assign(**{"player.id_in_group": (TRIOS["subject"] - 1) % 3 + 1})
    panel = load_panel(data, MARKET)
    assert panel.rows["role"][::2].tolist() == ["buyer", "buyer", "seller"] * 2
    selling = data["player.id_in_group"] == 3
    apart = data.assign(bid=data["action"].mask(selling), ask=data["action"].where(selling, 0)).drop(columns="action")
    assert load_panel(apart, MARKET, columns={"buyer": "bid", "seller": "ask"}).digest == panel.digest


def test_ids_that_differ_in_zeros_case_or_spaces_are_one():
    data = pd.DataFrame({"subject": ["S 01", "s1", "S001", "1.1", "1.01", "1 1", "11"], "action": 0})
    rows = load_panel(data.assign(round=[1, 2, 3, 1, 1, 1, 1]), ALONE).rows
    assert sorted(rows["subject"].value_counts()) == [1, 1, 1, 1, 3]
    panel = load_panel(data.assign(round=[1, 2, 3, 1, 1, 1, 1]), ALONE, where='subject != "s1"')
    assert sorted(panel.rows["subject"]) == ["1 1", "1.01", "1.1", "11"]
    with pytest.raises(InputError, match=r"more than once(.|\n)*S 01(.|\n)*s1(.|\n)*leading zeros"):
        load_panel(data.assign(round=1), ALONE)


def spoilt(**cells):
    data = TRIOS.assign(cost=1, role="player", timed_out=0).astype(object)
    data.loc[3, list(cells)] = list(cells.values())
    return data


COSTLY = game_tables("total - cost * action", actions=3, count=3, rounds=2, parameters={"cost": 1})


@pytest.mark.parametrize(
    ("data", "choices"),
    [
        (spoilt(subject=None), 11),
        (spoilt(round=None), 11),
        (spoilt(cost=None), 11),
        (spoilt(role=None), 11),
        (spoilt(round=-1), 11),
        (spoilt(action="gave up"), 11),
        (spoilt(action=-99), 11),
        (spoilt(timed_out=2), 12),
        (spoilt(role="observer"), 12),
        (spoilt(cost=1).assign(group=lambda data: data["group"].mask(data["subject"] == 2)), 10),
        (spoilt(cost=1).rename(columns={"cost": "cosst"}), 12),
        (TRIOS.drop(columns="group").assign(total=TRIOS["sum"] - TRIOS["action"]), 12),
        (TRIOS.assign(other_action=0), 12),
    ],
)
def test_the_first_option_that_a_refusal_offers_cures_it(data, choices):
    with pytest.raises(InputError) as refusal:
        load_panel(data, COSTLY)
    flag, value = re.search(r"--(where|missing|columns)[ =]('[^']*'|\S+)", as_flags(str(refusal.value))).groups()
    value = shlex.split(value)[0].removesuffix(".")
    option = dict([value.split("=")]) if flag == "columns" else value
    assert len(load_panel(data, COSTLY, **{flag: option}).rows) == choices


@pytest.mark.parametrize("cells", [{"subject": None}, {"action": 9}, {"round": 1.5}, {"cost": "x"}, {"group": 2}])
def test_removing_a_faulty_row_cures_it(cells):
    with pytest.raises(InputError):
        load_panel(spoilt(**cells), COSTLY)
    assert len(load_panel(spoilt(**cells).drop(index=3), COSTLY).rows) == 11


def test_read_takes_both_options_without_a_game():
    data = pd.DataFrame({"Period": [1, 2, 3], "choice": ["NA", "none", "in"], "remark": "none"})
    table = playfit.read(data, where="round < 3", missing="none").table.fillna("")
    assert table.to_numpy().tolist() == [[1, "NA", "none"], [2, "", "none"]]
    with pytest.raises(InputError, match="Name it with `columns="):
        playfit.read(data.drop(columns="choice"), missing="none")


def test_rounds_from_the_order_of_rows():
    data = pd.DataFrame({"subjID": [2, 1, 2, 1, 2], "choice": [1, 0, 0, 0, 1]})
    for panel in (load_panel(data, ALONE), load_panel(data.add_prefix("player."), ALONE, columns={"round": ""})):
        rows = panel.rows[["subject", "round", "action_index"]].to_numpy().tolist()
        assert rows == [[1, 1, 0], [1, 2, 0], [2, 1, 1], [2, 2, 0], [2, 3, 1]]
    assert load_panel(data.assign(trial=[3, 2, 2, 1, 1]), ALONE).rows["action_index"].tolist() == [0, 0, 1, 0, 1]
    with pytest.raises(InputError, match=r"in order, give `columns=\{'round': None}`"):
        load_panel(data.rename(columns={"subjID": "subject"}), ALONE)


def test_the_read_command_takes_both_options(tmp_path, capsys):
    (path := tmp_path / "a.csv").write_text("round,action\n1,none\n2,in\n3,out\n")
    with pytest.raises(SystemExit):
        main(["read", str(path), "--where", "round < 3", "--missing", "none", "--format", "csv"])
    assert capsys.readouterr().out.split() == ["round,action", "1,", "2,in"]
