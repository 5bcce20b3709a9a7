"""Layouts and formats near those of the cases: each is made from a tidy table, and must load as that table does."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from scipy.io import savemat

import playfit
from playfit import limits
from playfit.errors import InputError

TWINS = Path(__file__).parent / "cases/twins"
DILEMMA, PATROL, PUNISH, GOODS = (
    pd.read_csv(TWINS / f"{name}.csv") for name in ("dilemma", "patrol", "punish", "goods")
)


def load(data, game="dilemma", **options):
    return playfit.load_panel(data, TWINS / f"{game}.toml" if isinstance(game, str) else game, **options)


def play(panel):
    """What each person did and got, whatever their ids and the order of their decisions."""
    people = panel.rows.groupby("person")[["role", "round", "action", "payoff"]]
    return sorted(sorted(own.astype(str).fillna("").to_numpy().tolist()) for _, own in people)


def assert_alike(data, twin=DILEMMA, game="dilemma", **options):
    assert play(load(data, game, **options)) == play(load(twin, game if isinstance(game, str) else "dilemma"))


def widened(table, name, index=("subject", "group"), values="action"):
    wide = table.pivot(index=list(index), columns="round", values=values)
    return wide.rename(columns=lambda round: name.format(round)).reset_index()


def paired(table, marks=(1, 2), name="{column}{mark}", keys=("group", "round")):
    seat = table.groupby(list(keys)).cumcount().map(dict(enumerate(marks)))
    wide = table.assign(seat=seat).pivot(index=list(keys), columns="seat", values=["subject", "action"])
    return wide.set_axis([name.format(column=column, mark=mark) for column, mark in wide], axis=1).reset_index()


def by_target(table=PUNISH):
    long = pd.wide_to_long(table, "points", ["subject", "round"], "victim", sep="_").dropna(subset="points")
    return long.reset_index()


@pytest.mark.parametrize("name", ["choice{}", "R{:02}_move", "play.{}.pick", "Choice [{}]", "{}", "Q2_{}"])
def test_one_column_a_round_in_any_order_and_spelling(name):
    wide = widened(DILEMMA, name).sample(frac=1, axis=1, random_state=0)
    assert_alike(wide, columns={"action": name.replace(":02", "").format("{round}")})


def test_a_header_may_name_the_rounds_by_their_numbers_alone(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Choices\n" + widened(GOODS, "{}", ["subject", "group", "rate"]).to_csv(index=False)
    )
    assert_alike(tmp_path / "a.csv", GOODS, "goods", columns={"action": "{round}"})


def test_rounds_that_a_wide_file_leaves_empty_are_missing_play():
    twin = DILEMMA.assign(action=DILEMMA["action"].mask((DILEMMA["group"] == 2) & (DILEMMA["round"] > 6)))
    assert_alike(widened(twin, "c{}"), twin, columns={"action": "c{round}"})


def test_groups_and_parameters_that_change_go_along_with_the_rounds():
    parts = [widened(PATROL, each + "{}", ["subject", "role"], each) for each in ("action", "group")]
    assert_alike(parts[0].merge(parts[1]), PATROL, "patrol", columns={"action": "action{round}"})
    parts = [widened(GOODS, each + "_{}", values=each) for each in ("action", "rate")]
    assert_alike(parts[0].merge(parts[1]), GOODS, "goods", columns={"action": "action_{round}"})


@pytest.mark.parametrize("name", ["part1.{{}}.{}", "{} (t={{}})", "{}_in{{}}"])
def test_columns_go_along_whatever_words_their_names_share(name):
    parts = [widened(GOODS, name.format(each), ["subject"], each) for each in ("action", "group", "rate")]
    wide, pattern = parts[0].merge(parts[1]).merge(parts[2]), name.format("action").format("{round}")
    assert_alike(wide, GOODS, "goods", columns={"action": pattern})


def test_a_name_that_only_adds_a_word_to_the_actions_keeps_it():
    wide = widened(DILEMMA, "move{}").merge(widened(DILEMMA, "move_group{}")).rename(columns={"group": "pair"})
    assert_alike(wide, columns={"action": "move{round}"})


def test_a_formula_replaces_a_column_of_each_round():
    wide = widened(GOODS.assign(action=1 - GOODS["action"]), "share{}", ["subject", "group", "rate"])
    assert_alike(wide, GOODS, "goods", columns={"action": "share{round}"}, derive="share=1 - share")


def test_the_suggested_pattern_takes_the_longest_run_and_tells_of_a_second_number():
    wide = widened(DILEMMA, "m1_r{}").merge(widened(DILEMMA, "m2_r{}"))
    with pytest.raises(InputError, match=r"'m1_r\{round\}'\}`, with \{match\}"):
        load(wide)


def test_the_options_suggested_for_lists_and_for_ids_named_by_role_work():
    lists = DILEMMA.groupby("subject")[["group", "action"]].agg(lambda own: json.dumps(own.tolist())).reset_index()
    columns = {"action": "action.{round}", "group": "group.{round}"}
    with pytest.raises(InputError, match=re.escape(str(columns))):
        load(lists)
    assert_alike(lists, columns=columns)
    rows = paired(PATROL).rename(columns={"subject1": "driver", "subject2": "warden"})
    rows = rows.rename(columns={"action1": "action_driver", "action2": "action_warden"})
    with pytest.raises(InputError, match="id_driver=driver"):
        load(rows, "patrol")
    columns = {"subject": "id_{player}", "action": "action_{player}"}
    assert_alike(rows, PATROL, "patrol", derive=["id_driver=driver", "id_warden=warden"], columns=columns)


@pytest.mark.parametrize("name", ["role1", "p1_role"])
def test_a_role_for_one_player_only_is_refused(name):
    columns = {"subject": "subject{player}", "action": "action{player}"}
    with pytest.raises(InputError, match="role of one player only"):
        load(paired(PATROL).assign(**{name: "warden"}), "patrol", columns=columns)


def test_each_player_of_a_row_has_their_own_decisions_about_the_others():
    values = ["subject", "action", *PUNISH.filter(like="points")]
    rows = PUNISH.pivot(index=["group", "round"], columns="position", values=values)
    rows = rows.set_axis([f"{name}_by{place}" for name, place in rows], axis=1).reset_index()
    columns = {"subject": "subject_by{player}", "action": "action_by{player}", "points": "points_{target}_by{player}"}
    assert_alike(rows, PUNISH, "punish", columns=columns)


def test_columns_of_targets_may_count_from_0():
    rows = PUNISH.rename(columns={f"points_{place + 1}": f"P[{place}]" for place in range(3)})
    assert_alike(rows, PUNISH, "punish", columns={"points": "P[{target}]"})


def test_empty_points_are_0_only_in_a_file_without_zeros():
    rows = PUNISH.assign(**PUNISH.filter(like="points").replace(0, np.nan))
    assert_alike(rows, PUNISH, "punish")
    assert len(load(pd.concat([rows[:6], PUNISH[6:]]), "punish").rows) < len(load(PUNISH, "punish").rows)


def test_matlab_matrices_of_people_by_rounds_and_a_struct_a_person(tmp_path):
    wide = widened(GOODS, "{}", ["subject", "group", "rate"])
    vectors = {name: wide.pop(name).to_numpy() for name in ("subject", "group", "rate")}
    savemat(tmp_path / "a.mat", vectors | {"choice": wide.to_numpy()})
    assert_alike(tmp_path / "a.mat", GOODS, "goods", columns={"action": "choice{round}"})
    people = [
        (*own[list(vectors)].iloc[0], own["round"].values, own["action"].values) for _, own in GOODS.groupby("subject")
    ]
    savemat(tmp_path / "b.mat", {"people": np.array(people, [(name, "O") for name in (*vectors, "round", "action")])})
    assert_alike(tmp_path / "b.mat", GOODS, "goods")


def test_a_factor_without_a_level_is_missing(tmp_path):
    twin = DILEMMA.assign(action=DILEMMA["action"].mask(DILEMMA.index == 3))
    rdata.write_rds(tmp_path / "a.rds", twin.astype({"action": "category"}))
    assert_alike(tmp_path / "a.rds", twin)


def test_a_column_for_each_match_and_round():
    twin = DILEMMA.assign(match=(DILEMMA["round"] + 4) // 5, round=(DILEMMA["round"] - 1) % 5 + 1)
    wide = twin.pivot(index=["subject", "group"], columns=["match", "round"], values="action")
    wide = wide.set_axis([f"m{match}r{round}" for match, round in wide], axis=1).reset_index()
    assert_alike(wide, twin, columns={"action": "m{match}r{round}"})


def test_a_formula_may_take_a_column_of_each_round():
    wide = widened(GOODS.assign(action=GOODS["action"] * 20), "given{}", ["subject", "group", "rate"])
    assert_alike(wide, GOODS, "goods", derive="action=given{round} / 20")


@pytest.mark.parametrize(
    ("marks", "name"),
    [((1, 2), "p{mark}_{column}"), ((0, 1), "{column}.{mark}"), ("AB", "{column}{mark}"), ("ab", "{column}_{mark}")],
)
def test_one_row_a_group(marks, name):
    columns = {key: name.format(column=key, mark="{player}") for key in ("subject", "action")}
    assert_alike(paired(DILEMMA, marks, name), columns=columns)
    assert_alike(paired(PATROL, marks, name).drop(columns="group"), PATROL, "patrol", columns=columns)


def test_players_marked_with_their_roles_have_them_in_any_order():
    rows = paired(PATROL, ("driver", "warden"), "{mark}_{column}").iloc[:, ::-1]
    assert_alike(rows, PATROL, "patrol", columns={"subject": "{player}_subject", "action": "{player}_action"})


def test_unlike_names_are_given_a_pattern_by_deriving_them():
    rows = paired(DILEMMA).rename(columns={"subject1": "subject", "subject2": "partner"})
    assert_alike(
        rows, derive=["id1=subject", "id2=partner"], columns={"subject": "id{player}", "action": "action{player}"}
    )


def test_pairs_without_ids():
    rows = paired(DILEMMA).drop(columns=["subject1", "subject2"])
    assert_alike(rows, columns={"subject": "group+{player}", "action": "action{player}"})
    with pytest.raises(InputError, match="same id"):
        load(rows, columns={"subject": "group", "action": "action{player}"})


def test_one_row_a_pair_for_the_whole_match():
    pairs = paired(DILEMMA)
    wide = pairs.pivot(index=["subject1", "subject2"], columns="round", values=["action1", "action2"])
    wide = wide.set_axis([f"p{name[-1]}_r{round}" for name, round in wide], axis=1).reset_index()
    assert_alike(wide, columns={"subject": "subject{player}", "action": "p{player}_r{round}"})


def test_one_row_an_exchange_with_a_column_a_stage():
    rows = pd.DataFrame({"round": [1, 1, 2, 2], "id1": [1, 2, 1, 2], "id2": [3, 4, 4, 3], "sent": [5, 0, 10, 2]})
    game = Path(__file__).parents[2] / "docs/examples/trust.toml"
    panel = load(rows.assign(back=[7, 0, 12, 1]), game, columns={"subject": "id{player}", "returned": "back"})
    assert panel.rows["payoff"].tolist() == [12, 12, 10, 9, 8, 5, 0, 18]


def test_targets_in_any_order_and_with_only_those_who_get_points():
    rows = by_target().sample(frac=1, random_state=0)
    assert_alike(rows, PUNISH, "punish", columns={"target": "victim"})
    nobody = rows.drop_duplicates(["subject", "round"]).assign(victim=np.nan, points=np.nan)
    sparse = pd.concat([rows[rows["points"] > 0], nobody])
    assert_alike(sparse, PUNISH, "punish", columns={"target": "victim"})


def test_targets_by_ids_that_are_text():
    rows = by_target().drop(columns="position")
    ids = dict(zip(zip(PUNISH["group"], PUNISH["position"], strict=True), PUNISH["subject"], strict=True))
    rows["victim"] = [f"P{ids[key]}" for key in zip(rows["group"], by_target()["victim"], strict=True)]
    assert_alike(rows.assign(subject="p" + rows["subject"].astype(str)), PUNISH, "punish", columns={"target": "victim"})


@pytest.mark.parametrize(("victim", "words"), [(9, "no member of their group"), (1, "own position")])
def test_a_target_outside_the_group_or_oneself_is_refused(victim, words):
    rows = by_target()
    rows.loc[rows.query("position == 1 and points > 0").index[0], "victim"] = victim
    with pytest.raises(InputError, match=words):
        load(rows, "punish", columns={"target": "victim"})


def test_targets_in_a_json_list():
    lists = [json.dumps(own) for own in PUNISH.filter(like="points").fillna(0).to_numpy().tolist()]
    rows = PUNISH.drop(columns=PUNISH.filter(like="points").columns).assign(fines=lists)
    assert_alike(rows, PUNISH, "punish", columns={"points": "fines.{target}"})


def test_fields_at_any_depth_serve_formulas_too():
    cells = [json.dumps({"turn": {"move": move, "ok": True}}) for move in DILEMMA["action"]]
    rows = DILEMMA.drop(columns="action").assign(**{"data.log": cells})
    assert_alike(rows, columns={"action": "data.log.turn.move"}, where="data.log.turn.ok")
    with pytest.raises(InputError, match="no object or list in JSON"):
        load(rows.replace(cells[0], "{'turn': 1}"), columns={"action": "data.log.turn.move"})


def test_derived_columns_come_in_order_and_are_empty_where_a_cell_is():
    rows = pd.DataFrame({"a": [1, np.nan, 3], "arm": ["x", "y", None]})
    derive = ["b=2 * a", "c=b > 3", 'd="one" if arm == "x" else "other"', 'e=0 if a == "" else a']
    table = playfit.read(rows, derive=derive).table.astype(object).fillna("")
    assert table[[*"bcde"]].T.to_numpy().tolist() == [[2, "", 6], [0, "", 1], ["one", "other", ""], [1, 0, 3]]


@pytest.mark.parametrize("formula", ["x=__import__('os').getcwd()", "x=round.__class__", "x", "x=nothing + 1"])
def test_a_formula_that_is_none_is_refused(formula):
    with pytest.raises(InputError, match="derive"):
        playfit.read(DILEMMA, derive=formula)


def test_a_reshaped_file_that_read_writes_loads_with_no_options():
    tidy = playfit.read(paired(PATROL), columns={"subject": "subject{player}", "action": "action{player}"})
    assert_alike(tidy, PATROL, "patrol")
    assert_alike(tidy.to_frame(), PATROL, "patrol")


def test_an_error_names_the_row_of_the_file():
    wide = widened(DILEMMA, "c{}")
    wide.loc[2, "c7"] = "steal"
    with pytest.raises(InputError, match=r"3 +3 +7 +steal"):
        load(wide, columns={"action": "c{round}"})


def test_a_table_that_would_grow_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "TABLE_CELLS", 100)
    with pytest.raises(InputError, match="once reshaped"):
        load(widened(DILEMMA, "c{}"), columns={"action": "c{round}"})


def with_data(**options):
    return tomllib.loads((TWINS / "dilemma.toml").read_text()) | {"data": options}


def test_a_game_file_carries_its_reading_options():
    game, wide = with_data(columns={"action": "c{round}"}, where="round <= 4"), widened(DILEMMA, "c{}")
    assert_alike(wide, DILEMMA.query("round <= 4"), game)
    assert_alike(wide, DILEMMA.query("round <= 2"), game, where="round <= 2")
    assert_alike(wide, DILEMMA, game, where="")
    assert_alike(widened(DILEMMA, "move{}"), DILEMMA, game, columns={"action": "move{round}"}, where="")
    assert "game file's `columns=`, `where=`" in load(wide, game).notes[0]
    with pytest.raises(InputError, match=r"\[data\]"):
        load(DILEMMA, game)


@pytest.mark.parametrize("derive", [{"action": "1 - kept"}, ["action=1 - kept"], "action=1 - kept"])
def test_a_game_file_derives_columns_unless_one_is_named(derive):
    actions = playfit.load_game(TWINS / "dilemma.toml").roles[0].actions
    rows = DILEMMA.rename(columns={"action": "move"}).assign(kept=1 * (DILEMMA["action"] == actions[0]))
    assert_alike(rows.drop(columns="move"), game=with_data(derive=derive))
    assert_alike(rows.drop(columns="kept"), game=with_data(derive=derive), columns={"action": "move"})


def test_simulated_play_loads_with_a_game_file_for_another_layout():
    game = with_data(columns={"action": "c{round}"})
    simulated = playfit.simulate(game, "uniform", groups=2)
    assert play(load(simulated, game)) == play(load(simulated.to_frame(), game)) == play(load(simulated))


def test_a_misspelt_option_in_a_game_file_is_refused():
    with pytest.raises(InputError, match="colums"):
        playfit.load_game(with_data(colums={}))


WRITERS = {
    "play.RData": lambda path, rows: rdata.write_rda(path, {"n": 4, "play": rows.astype({"action": "category"})}),
    "play.rds": lambda path, rows: rdata.write_rds(path, {"study": {"play": rows.astype({"action": object})}}),
    "play.zsav": lambda path, rows: pyreadstat.write_sav(rows, path, compress=True),
    "vectors.mat": lambda path, rows: savemat(path, {name: np.array(own.tolist()) for name, own in rows.items()}),
    "structs.mat": lambda path, rows: savemat(path, {"play": rows.astype({"action": object}).to_records(index=False)}),
    "list.json": lambda path, rows: rows.to_json(path, orient="records", indent=2),
    "lines.txt": lambda path, rows: rows.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats(name, tmp_path):
    WRITERS[name](tmp_path / name, DILEMMA)
    assert_alike(tmp_path / name)


@pytest.mark.parametrize("name", ["dilemma.rda", "dilemma.rds", "dilemma.sav", "dilemma.mat", "lines.jsonl"])
def test_a_file_that_is_cut_short_is_refused(name, tmp_path):
    whole = (TWINS.parent / "formats" / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) * 3 // 4])
    with pytest.raises(InputError, match=r"not a readable|not JSON"):
        playfit.read(tmp_path / name)


@pytest.mark.parametrize(("name", "words"), [("a.sas7bdat", "SAS file"), ("a.zip", "archive"), ("a.bin", "binary")])
def test_a_format_that_is_not_read_is_named(name, words, tmp_path):
    (tmp_path / name).write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=words):
        playfit.read(tmp_path / name)


def test_value_labels(tmp_path):
    extra = {"arm": DILEMMA["group"], "trust": DILEMMA["subject"], "age": DILEMMA["subject"].map({1: -9, 2: 30, 3: 40})}
    labels = {"arm": {1: "punish", 2: "control"}, "trust": {1: "none", 4: "full"}, "age": {-9: "Refused"}}
    pyreadstat.write_sav(DILEMMA.assign(**extra), tmp_path / "a.sav", variable_value_labels=labels)
    extra = load(tmp_path / "a.sav").extra
    assert extra["arm"].cat.categories.tolist() == ["punish", "control"]
    assert (extra["trust"].unique().tolist(), extra["age"].min()) == ([1, 2, 3, 4], 30)


@pytest.mark.parametrize(
    ("above", "between", "table"),
    [
        ("Practice\n", "Paid\n", "Paid"),
        ("# Practice\n", "\n# Paid,,,\n", "paid"),
        ("Practice\n\n", "\n\nPaid\n\n", "Paid"),
    ],
)
def test_titled_tables(above, between, table, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(above + DILEMMA[:8].to_csv(index=False) + between + DILEMMA.to_csv(index=False))
    assert_alike(path, table=table)
    with pytest.raises(InputError, match="Practice, Paid"):
        load(path)


def test_a_row_of_units_hides_no_table(tmp_path):
    earnings = "Earnings\nsubject,points,fee,cash\n,,,EUR\n" + "1,30,5,8\n" * 4
    (tmp_path / "a.csv").write_text(earnings + "\nChoices\n" + DILEMMA.to_csv(index=False))
    assert_alike(tmp_path / "a.csv", table="Choices")


def test_full_width_characters_change_no_id_or_test():
    rows = DILEMMA.astype({"group": "str"}).assign(task="b")
    rows.loc[0, ["group", "task"]] = "\N{FULLWIDTH DIGIT ONE}", "\N{FULLWIDTH LATIN SMALL LETTER B}"
    assert_alike(rows, where='task == "b"')


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_object_is_no_table(indent, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"rows": DILEMMA.to_dict("records")}, indent=indent) + "\n")
    with pytest.raises(InputError, match="one object a row"):
        load(tmp_path / "a.json")


def test_an_untitled_table_below_the_choices_is_not_mixed_with_them(tmp_path):
    earnings = pd.DataFrame({"subject": range(1, 5), "points": 30, "fee": 5, "cash": 8})
    (tmp_path / "a.csv").write_text(DILEMMA.to_csv(index=False) + "\n" + earnings.to_csv(index=False))
    with pytest.raises(InputError, match="several tables: row 1, row 43"):
        load(tmp_path / "a.csv")
    assert_alike(tmp_path / "a.csv", table="row 1")


@pytest.mark.parametrize("where", ['task == "b"', 'task != "a"', 'task == "b" and subject < 9'])
def test_rounds_are_counted_within_the_task_that_is_kept(where):
    rows, other = DILEMMA.drop(columns="round").assign(task="b"), DILEMMA[:12].drop(columns="round").assign(task="a")
    both = pd.concat([other[other["group"] == 2], rows, other[other["group"] == 1]])
    assert_alike(both, columns={"round": None}, where=where)
