"""Files as labs have them, each read against a game of entry for two. The samples are in formats/."""

import ast
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import playfit
from playfit.data.sources.tables import read_sheet, read_table
from playfit.errors import InputError

FILES = Path(__file__).parent / "formats"
GAME = FILES / "entry.toml"
CLEAN = (FILES / "title.csv").read_text().split("\n", 1)[1]


def load(*files, **options):
    return playfit.load_panel([FILES / file if isinstance(file, str) else file for file in files], GAME, **options)


def choices(panel):
    """How many there are to score."""
    return int((panel.chosen & ~panel.rows["timed_out"]).sum())


def saved(path, text):
    path.write_text(text)
    return path


def workbook(path, text, merged=(), **cells):
    book = openpyxl.Workbook()
    for line in text.splitlines():
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in line.split(",")])
    for cell, value in cells.items():
        book.active[cell] = value
    for span in merged:
        book.active.merge_cells(span)
    book.save(path)
    return path


def offered(question):
    """The `columns` of each `columns=` that a message offers."""
    return [ast.literal_eval(text) for text in re.findall(r"`columns=(\{.*?\})`", question)]


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Entry game, March 2024, Lab A, morning, second run\n", ""),
        ("Entry,March,Lab,morning\n", ""),
        ("Entry game,2024,3,12,9,30,1\nRun by A,B,C\n\n", ""),
        ("Exported,2024\nRows,8\nVersion,3\nSeed,4\nLab,2\n\n", ""),
        ("Who,,What,\n", "\nSource: the lab\nN,8\n"),
        ("", "Note: two groups, March, morning, lab A, 2024\n"),
        ("```csv\n", "```\n"),
        ("", "End\n"),
    ],
)
def test_titles_and_notes_make_no_difference(tmp_path, above, below):
    clean = read_table(saved(tmp_path / "clean.csv", CLEAN))
    for path in (saved(tmp_path / "a.csv", text := above + CLEAN + below), workbook(tmp_path / "a.xlsx", text)):
        pd.testing.assert_frame_equal(read_table(path), clean)
        assert bool(read_sheet(path).notes) == bool(below)


def test_a_title_above_names_that_nobody_could_know(tmp_path):
    table = read_table(saved(tmp_path / "a.csv", "My game,March,Lab A,morning\nwho,t,s1\n1,1,x\n2,1,y\n"))
    assert list(table) == ["who", "t", "s1"]


@pytest.mark.parametrize("last", ["c,two", "c,", "c d,", "A: high,4"])
def test_a_last_row_that_can_be_data_is_kept(tmp_path, last):
    assert len(read_table(saved(tmp_path / "a.csv", f"condition,k\na,1\nb,2\n{last}\n"))) == 3


def test_a_wordy_name_among_numbered_conditions_is_not_a_note(tmp_path):
    assert read_table(saved(tmp_path / "a.csv", "condition,k\n1,1\n2,2\nthe old pilot,3\n"))["k"].tolist() == [1, 2, 3]


def test_details_of_an_export_above_a_narrow_table(tmp_path):
    text = "Lab,2\nYear,2024\nSessions,4\nRows,2\nSeed,1\ncondition,k\na,1\nb,2\n"
    assert read_table(saved(tmp_path / "a.csv", text)).to_dict("list") == {"condition": ["a", "b"], "k": [1, 2]}


@pytest.mark.parametrize("units", ["(n),(EUR)", "-,$", "-,-"])
def test_a_row_of_units_is_not_data(tmp_path, units):
    assert read_table(saved(tmp_path / "a.csv", f"k,cost\n{units}\n1,2\n3,4\n"))["cost"].tolist() == [2, 4]


def test_a_sheet_of_notes_is_passed_over_but_a_second_table_is_not(tmp_path):
    path = workbook(tmp_path / "a.xlsx", CLEAN)
    book = openpyxl.load_workbook(path)
    book.create_sheet("Read me", 0).append(["action", "What the firm did, as of May 2024"])
    book.save(path)
    assert choices(load(path)) == 8
    book.create_sheet("Evening").append([1, 1, 1, "out"])
    book.save(path)
    with pytest.raises(InputError, match="has several sheets"):
        load(path)


def test_merged_cells(tmp_path):
    text = "Entry game\ngroup,When,,action\n,round,subject\n1,1,1,enter\n,,2,\n,2,1,out\n,,2,enter"
    path = workbook(tmp_path / "a.xlsx", text, ["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A7", "B4:B5", "B6:B7", "D4:D5"])
    assert read_table(path).to_dict("list") == {
        "group": [1] * 4,
        "round": [1, 1, 2, 2],
        "subject": [1, 2, 1, 2],
        "action": ["enter", "enter", "out", "enter"],
    }


@pytest.mark.parametrize("cell", ["A1048576", "XFD1048576", "XFD500"])
def test_a_far_cell_is_named(tmp_path, cell):
    with pytest.raises(InputError, match=f"the cell {cell} lies far"):
        playfit.read(workbook(tmp_path / "a.xlsx", CLEAN, **{cell: "x"}))


@pytest.mark.parametrize("cell", ["XFD1", "XFD5", "H300", "A300"])
def test_a_stray_cell_nearby_is_harmless(tmp_path, cell):
    assert load(workbook(tmp_path / "a.xlsx", CLEAN, **{cell: "x"})).digest == load("title.csv").digest


def test_a_stray_quote_is_named_and_its_remedy_works(tmp_path):
    with pytest.raises(InputError, match='row 3, cell 5: the quote that opens "meh'):
        load("stray-quote.csv")
    assert choices(load(saved(tmp_path / "a.csv", (FILES / "stray-quote.csv").read_text().replace('"meh', "meh")))) == 8


@pytest.mark.parametrize("rows", ['1,1,"meh\n2,1,meh"\n', '1,1,"\n2,1,"\n', '1,"1,a 5" screen\n', '1,1,"meh\n'])
def test_other_stray_quotes(tmp_path, rows):
    with pytest.raises(InputError, match="row 2, cell"):
        read_table(saved(tmp_path / "a.csv", f"subject,round,comment\n{rows}3,1,ok\n4,1,ok\n"))


def test_a_real_line_break_in_a_cell_is_kept(tmp_path):
    table = read_table(saved(tmp_path / "a.csv", 'subject,round,comment\n1,1,"one\nyes, no, ""maybe"""\n2,1,ok\n'))
    assert table["comment"].tolist() == ['one\nyes, no, "maybe"', "ok"]


def test_rounds_that_page_times_lack_are_not_choices():
    assert choices(load("otree-unplayed.csv", "otree-unplayed-PageTimes.csv")) == 4


def test_time_spent_gives_timeouts():
    rows = load("otree2.csv", "otree2-TimeSpent.csv").rows
    assert len(rows) == 8
    assert rows.loc[rows["timed_out"], ["subject", "round"]].to_numpy().tolist() == [["pa", 3]]


@pytest.mark.parametrize("person", ["participant_code", "participant"])
def test_page_times_beside_a_custom_export(person):
    names = [person, "payoff", "choice", "group", "round_number", "session"]
    export = pd.read_csv(FILES / "otree-unplayed.csv").drop(columns="participant.visited").set_axis(names, axis=1)
    times = pd.read_csv(FILES / "otree-unplayed-PageTimes.csv").assign(timeout_happened=[0, 0, 0, 1])
    assert choices(load(export, times)) == 3


def test_two_apps_are_two_matches():
    rows = load("otree-app1.csv", "otree-app2.csv").rows
    first = rows[rows["subject"] == "pa"]
    assert first["match"].tolist() == [1] * 4 + [2] * 4
    assert first["action_index"].tolist() == [1, 1, 0, 1, 0, 1, 1, 1]
    assert rows["person"].nunique() == 2


def test_two_apps_of_a_wide_export():
    wide = pd.DataFrame({"participant.code": ["pa", "pb"], "session.code": "sx"})
    for app in ("app1", "app2"):
        for number, rows in pd.read_csv(FILES / f"otree-{app}.csv").groupby("subsession.round_number"):
            for field in ("player.choice", "player.payoff", "group.id_in_subsession"):
                wide[f"{app}.{number}.{field}"] = rows[field].to_numpy()
    assert load(wide, app="app2,app1").digest == load("otree-app2.csv", "otree-app1.csv").digest


def test_page_times_put_apps_in_order():
    pages = [
        (person, app, f"Decide_{app}", number, start + number, int(number == 2), 0)
        for person in ("pa", "pb")
        for app, start in (("app2", 0), ("app1", 4))
        for number in range(1, 5)
    ]
    names = [
        "participant_code",
        "app_name",
        "page_name",
        "round_number",
        "page_index",
        "timeout_happened",
        "is_wait_page",
    ]
    panel = load("otree-app1.csv", "otree-app2.csv", pd.DataFrame(pages, columns=names))
    assert panel.rows["action"].equals(load("otree-app2.csv", "otree-app1.csv").rows["action"])
    assert panel.rows["timed_out"].tolist() == [False, True, False, False] * 4


def test_two_downloads_of_one_app_are_not_two_matches():
    with pytest.raises(InputError, match="Give only the later one"):
        load("otree-unplayed.csv", "otree-app1.csv")


def test_plain_files_that_repeat_a_session_raise_a_question(tmp_path):
    table = pd.read_csv(FILES / "title.csv", skiprows=1).assign(session=1)
    reading = playfit.read([table, table.assign(action="out")])
    with pytest.raises(InputError, match="more than one file has session 1") as question:
        playfit.load_panel(reading, GAME)
    people = [
        playfit.load_panel(reading, GAME, columns=each).rows["person"].nunique()
        for each in offered(str(question.value))
    ]
    assert people == [2, 4]


@pytest.mark.parametrize(
    "other",
    [
        {"subject": [1, 2], "paid": [10, 12]},
        {"subject": [1, 2], "round": 1, "group": 1, "seconds": [3.5, 8]},
    ],
)
@pytest.mark.parametrize("action", ["action", "s1"])
def test_another_table_is_not_stacked_as_choices(other, action):
    table = pd.read_csv(FILES / "title.csv", skiprows=1).rename(columns={"action": action})
    with pytest.raises(InputError, match=r"the table 2 has no.*Leave it out"):
        playfit.read([table, pd.DataFrame(other)])


def test_a_survey_app_is_not_stacked_as_choices():
    survey = pd.read_csv(FILES / "otree2.csv").head(2).rename(columns={"player.choice": "player.age"})
    with pytest.raises(InputError, match="Leave it out"):
        load("otree2.csv", survey)


BEFORE, AFTER = ((FILES / f"ztree-{when}-restart.xls").read_text() for when in ("before", "after"))


@pytest.mark.parametrize("treatment", [1, 3])
def test_a_ztree_run_that_goes_on_from_another_is_the_same_session(tmp_path, treatment):
    before = saved(tmp_path / "a.xls", BEFORE.replace("0900\t1", f"0900\t{treatment}"))
    panel = load("ztree-after-restart.xls", before)
    assert panel.rows[["person", "unit", "match_index"]].nunique().tolist() == [2, 1, 1]
    assert panel.rows["round"].tolist() == [1, 2, 3, 4] * 2
    (apart,) = offered(" ".join(note for note in panel.notes if "z-Tree's run" in note))
    assert load("ztree-after-restart.xls", before, columns=apart).rows["person"].nunique() == 4


@pytest.mark.parametrize(
    "after",
    [BEFORE.replace("0900", "0925").replace("\t4\n", "\t2\n"), AFTER.replace("240101", "240102")],
    ids=["from period 1 again", "another day"],
)
def test_a_doubtful_restart_raises_a_question_with_an_option_for_each_reading(tmp_path, after):
    reading = playfit.read([FILES / "ztree-before-restart.xls", saved(tmp_path / "b.xls", after)])
    with pytest.raises(InputError, match="may have been restarted") as question:
        playfit.load_panel(reading, GAME, columns={"action": "Choice"})
    for columns, people in zip(offered(str(question.value)), (2, 4), strict=True):
        panel = playfit.load_panel(reading, GAME, columns=columns)
        assert (panel.rows["person"].nunique(), choices(panel)) == (people, 8)


def test_sessions_that_end_early_alike_are_not_restarts(tmp_path):
    reading = playfit.read(
        [saved(tmp_path / "a.xls", BEFORE), saved(tmp_path / "b.xls", BEFORE.replace("0900", "1100"))]
    )
    assert not reading.questions
    assert reading.table["ztree_session"].nunique() == 2


@pytest.mark.parametrize("separator", [",", ";"])
def test_ztree_saved_as_csv(tmp_path, separator):
    text = (FILES / "ztree-as.csv").read_text()
    panel = load(saved(tmp_path / "a.csv", text.replace(",", separator)))
    assert choices(panel) == 8
    assert panel.digest == load(saved(tmp_path / "a.xls", text.replace(",", "\t"))).digest


def test_a_tab_in_a_ztree_cell_matters_only_if_it_is_read_and_not_quoted(tmp_path):
    assert choices(load("ztree-chat.xls")) == 8
    assert playfit.read(FILES / "ztree-chat.xls", table="chat").table["Words"].tolist() == ["go\tin"]
    unquoted = saved(tmp_path / "a.xls", (FILES / "ztree-chat.xls").read_text().replace('"', ""))
    assert choices(load(unquoted)) == 8
    with pytest.raises(InputError, match="row 22 has more cells"):
        playfit.read(unquoted, table="chat")


@pytest.mark.parametrize("seconds", [1, 30])
def test_a_ztree_global_named_timeout_is_nobodys_timeout(tmp_path, seconds):
    text = BEFORE.replace("NumPeriods", "Timeout").replace("\t4\n", f"\t{seconds}\n")
    assert choices(load(saved(tmp_path / "a.xls", text))) == 4


def test_rounded_thirds_and_a_spreadsheets_matrix_are_solved():
    assert playfit.solve(FILES / "thirds.efg").table.query("probability == 1")["action"].tolist() == ["l"]
    assert playfit.solve(FILES / "matrix.csv").table.query("probability == 1")["action"].tolist() == ["D", "R"]
