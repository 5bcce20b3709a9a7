import pandas as pd
import pytest
from support import shared

from playfit.data.loading import load_panel
from playfit.data.reading import read
from playfit.errors import InputError

GAME = {
    "parameters": {"prize": 1},
    "roles": {"player": {"count": 2, "actions": ["no", "yes"], "payoff": "prize * total - action"}},
    "protocol": {"rounds": 2, "feedback": "full"},
}

ZTREE = """\
1|globals|Period|Prize
1|globals|0|9
1|subjects|Period|Subject|Group|Profit|Choice|
1|subjects|0|1|1|0|0|
1|subjects|0|2|1|0|0|
1|globals|Period|Prize
1|globals|1|4
1|subjects|Period|Subject|Group|Profit|Choice|
1|subjects|1|1|1|3|1|
1|subjects|1|2|1|4|0|
1|globals|Period|Prize
1|globals|2|4
1|subjects|Period|Subject|Group|Said|Profit|Choice
1|subj\r\r
ects|2|1|1|5" Zoë|7|1
1|subjects|2|2|1|-|7|1
1|contracts|Period
2|subjects|Period|Subject|Age
2|subjects|1|1|"21"
2|subjects|1|2|"34"
2|<<  end"""


def ztree_file(path, stamp="240101_0900"):
    lines = [f"{stamp}|{line}" if line[0].isdigit() else line for line in ZTREE.split("\n")]
    path.write_bytes("\r\n".join(lines).replace("\r\r\r", "\r\r").replace("|", "\t").encode("cp1252"))
    return path


def test_ztree_blocks_are_aligned_by_name(tmp_path):
    table = read(ztree_file(tmp_path / "a.xls"), treatment=1).to_frame()
    assert table["Profit"].tolist() == [0, 0, 3, 4, 7, 7]
    assert table["Said"].dropna().tolist() == ['5" Zoë']
    assert "Prize" not in table
    assert read(tmp_path / "a.xls", table="GLOBALS").to_frame()["Prize"].tolist() == [9, 4, 4]
    assert read(tmp_path / "a.xls", treatment="2").to_frame()["Age"].tolist() == [21, 34]


def test_ztree_panel_takes_parameters_from_globals_and_leaves_out_practice(tmp_path):
    panel = load_panel([ztree_file(tmp_path / "a.xls"), ztree_file(tmp_path / "b.xls", "240102_0900")], GAME)
    assert [game.parameters["prize"] for game in panel.games] == [4]
    assert panel.rows["payoff"].tolist() == [3, 7, 4, 7] * 2
    assert panel.rows["unit"].tolist() == [0] * 4 + [1] * 4
    assert any("4 rows of z-Tree's practice" in note for note in panel.notes)


def test_ztree_saved_again_by_excel(tmp_path):
    path = ztree_file(tmp_path / "a.xls")
    lines = path.read_bytes().decode("cp1252").replace("\r\r\n", "").splitlines()
    pd.Series(lines).str.split("\t", expand=True).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    assert load_panel(tmp_path / "a.xlsx", GAME).digest == load_panel(path, GAME).digest


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "subject"}, "Did you mean 'subjects'"),
        ({"treatment": 3}, "Choose from: 1, 2"),
        ({"app": "x"}, "`app="),
    ],
)
def test_parts_that_a_file_lacks(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read(ztree_file(tmp_path / "a.xls"), **options)


def wide(**changes):
    """Pairs a-b (people), c-d (no-shows) and e-f (bots), for two rounds."""
    frame = pd.DataFrame(
        {
            "participant.code": list("abcdef"),
            "participant._is_bot": [0, 0, 0, 0, 1, 1],
            "participant.visited": [1, 1, 0, 0, 1, 1],
            "participant.payoff": 99,
            "session.code": "s",
            "session.config.prize": 4,
            "survey.1.player.age": 20,
        }
    )
    for number in (1, 2):
        frame[f"game.{number}.player.choice"] = [1, number - 1, None, None, 0, 0]
        frame[f"game.{number}.player.payoff"] = [4 * number - 1, 3 * number + 1, 0, 0, 0, 0]
        frame[f"game.{number}.player.role"] = None
        frame[f"game.{number}.group.id_in_subsession"] = [1, 1, 2, 2, 3, 3]
    return frame.assign(**changes)


def page_times(*pages):
    names = ["participant_code", "round_number", "page_name", "timeout_happened"]
    return pd.DataFrame(pages, columns=names).assign(app_name="game", is_wait_page=0)


def test_wide_export_leaves_out_no_shows_and_bots():
    with pytest.raises(InputError, match="several apps: survey, game"):
        read(wide())
    assert len(read(wide(), app="game").table) == 12
    panel = load_panel(read(wide(), app="game"), GAME)
    assert panel.rows["subject"].tolist() == list("aabb")
    assert panel.rows["payoff"].tolist() == [3, 7, 4, 7]
    assert {"Left out 2 no-shows.", "Left out 2 bots."} <= set(panel.notes)


@pytest.mark.parametrize("respell", [str.upper, lambda name: name.replace(".", "_")])
def test_an_export_whose_columns_another_program_renamed(respell):
    long = read(wide(), app="game").to_frame()
    assert load_panel(long.rename(columns=respell), GAME).digest == load_panel(long, GAME).digest


def test_a_wide_export_in_mixed_case():
    mixed = wide().rename(columns=lambda name: name.title() if "_" in name else name)
    assert load_panel(mixed, GAME, app="game").digest == load_panel(wide(), GAME, app="game").digest


def test_bots_stay_if_nobody_else_played():
    assert len(load_panel(wide(**{"participant._is_bot": 1}), GAME, app="game").rows) == 8


def test_a_bot_still_counts_for_its_partner():
    panel = load_panel(wide(**{"participant._is_bot": [0, 1, 0, 0, 1, 1]}), GAME, app="game")
    assert panel.rows["subject"].tolist() == ["a", "a"]
    assert panel.feedback(0).forgone.tolist() == [[0, 4], [3, 7]]


def test_page_times_mark_timeouts_of_the_choice_alone():
    times = page_times(("a", 1, "Decide", 0), ("b", 1, "Decide", 1))
    assert load_panel([wide(), times], GAME, app="game").rows["timed_out"].tolist() == [False, False, True, False]
    times = page_times(("b", 1, "Decide", 1), ("a", 2, "Results", 1))
    with pytest.raises(InputError, match=r"timeout\.Decide, timeout\.Results"):
        load_panel([wide(), times], GAME, app="game")
    panel = load_panel([times, wide()], GAME, app="game", columns={"timed_out": "timeout.Decide"})
    assert panel.rows["timed_out"].tolist() == [False, False, True, False]


def test_each_plain_file_is_a_session(tmp_path):
    (tmp_path / "a.csv").write_text("subject,round,action\n1,1,yes\n")
    (tmp_path / "b.csv").write_text("Round;Subject;Action\n1;1;no\n")
    panel = load_panel(sorted(tmp_path.iterdir()), GAME)
    assert panel.rows[["person", "unit", "action"]].to_numpy().tolist() == [[0, 0, "yes"], [1, 1, "no"]]
    with pytest.raises(InputError, match="Give each file once"):
        read([tmp_path / "a.csv"] * 2)


@pytest.mark.parametrize(
    ("name", "options", "rows"),
    [
        ("ztree/221215_1449.xls", {}, 20),
        ("ztree/221215_1449.xls", {"table": "clients", "treatment": 1}, 4),
        ("ztree/170518_1343_excerpt.xls", {"treatment": 2}, 280),
        ("otree/v2.2_dictator.csv", {}, 42),
        ("otree/v5.4_dictator.csv", {}, 24),
        ("otree/v5_all_apps_wide.csv", {}, 40),
        ("otree/v6_all_apps_wide_bom_noshows.csv", {}, 60),
        ("otree/v6_entry.csv", {}, 40),
        ("otree/v6_PageTimes.csv", {}, 88),
    ],
)
def test_real_exports(name, options, rows):
    assert len(read(shared(f"data/{name}"), **options).table) == rows


def test_real_page_times_agree_with_the_programs_own_field():
    files = [shared("data/otree/v6_all_apps_wide_bom_noshows.csv"), shared("data/otree/v6_PageTimes.csv")]
    table = read(files).to_frame()
    assert table["timeout.Decide"].sum() == 2
    assert table["timeout.Decide"].equals(table["player.timed_out"])
