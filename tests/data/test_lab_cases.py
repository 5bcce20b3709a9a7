"""Made-up files of every kind that labs write, each of which scores as its tidy twin or is refused with the cause."""

import io
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import playfit
from playfit.cli import main
from playfit.errors import InputError

FILES = {path.name: path for path in (Path(__file__).parent / "cases").glob("*/*")}
TWINS = {
    "dilemma.csv": ("dilemma", 40, -26.757561),
    "dilemma.csv --from-round 3": ("dilemma", 32, -20.992417),
    "no-rounds-gaps-twin.csv --where 'slow == 0'": ("dilemma", 38, -25.630638),
    "stacked-alike-twin.csv": ("dilemma", 40, -26.757561),
    "split-ids-text-twin.csv": ("dilemma", 60, -42.555113),
    "patrol.csv": ("patrol", 40, -31.212960),
    "punish.csv": ("punish", 72, -90.574875),
    "no-answer-twin.csv": ("tokens", 38, -229.872587),
    "goods.csv": ("goods", 40, -98.549976),
}
ALIKE = {
    "dilemma.csv": [
        "ztree-own-table.xls",
        "ztree-own-wide-table.xls",
        "pairs.csv --columns 'subject=id{player},action=move{player},payoff=pay{player}'",
        "stacked.csv --table Choices",
        "lines.jsonl",
        "lines-nested.jsonl --columns action=reply.move",
        "json-cells.csv --columns action=reply.move",
        "dilemma.rda",
        "dilemma.rds",
        "two-tables.rda --table play",
        "dilemma.sav",
        "dilemma.mat",
        "wide.csv --columns 'action=choice{round},payoff=pay{round}'",
        "two-columns.csv --derive 'action=key != share_key'",
        "split-ids.csv --derive 'subject=10 * team + member' --columns group=team",
        "split-ids.csv --columns subject=team+member,group=team",
    ],
    "dilemma.csv --from-round 3": ["""no-rounds.csv --columns round= --where 'task == "dilemma"' --from-round 3"""],
    "no-rounds-gaps-twin.csv --where 'slow == 0'": ["no-rounds-gaps.csv --columns round= --where 'slow == 0'"],
    "stacked-alike-twin.csv": ["stacked-alike.csv --table Paid"],
    "split-ids-text-twin.csv": ["split-ids-text.csv --columns session=day+room"],
    "patrol.csv": ["pairs-roles.csv --columns 'subject=id{player},action=move{player}'"],
    "punish.csv": [
        "punish-targets.csv --columns action=put_in,points=fine,target=victim",
        "punish-target-ids.csv --columns action=put_in,points=fine,target=victim",
        "punish-stages.csv --columns target=victim",
        "punish.csv --columns target=",
        "ztree-punish.xls --columns 'action=PutIn,position=Place,points=Punish[{target}]'",
        "punish-json.csv --columns 'subject=playerId,group=gameId,round=index,action=data.stake'"
        " --columns 'points=data.fines.{target}'",
    ],
    "no-answer-twin.csv": ["no-answer.dta", "no-answer.sav"],
    "goods.csv": [
        "shares.csv --derive 'action=contribution / endowment'",
        """treatments.csv --derive 'rate=0.9 if arm == "High return" else 0.6'""",
    ],
}


@pytest.fixture
def run(capsys):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main([str(FILES.get(word, word)) for word in shlex.split(line)])
        return stop.value.code, *capsys.readouterr()

    return run


def assert_scores_as(twin, line, run):
    game, choices, log_likelihood = TWINS[twin]
    code, table, said = run(f"score {line} --game {game}.toml -m sfp --format csv")
    assert code == 0, said
    row = pd.read_csv(io.StringIO(table)).iloc[0]
    assert (row["n"], row["log_likelihood"]) == (choices, pytest.approx(log_likelihood, abs=1e-5))


@pytest.mark.parametrize(("twin", "line"), [(twin, line) for twin in TWINS for line in [twin, *ALIKE[twin]]])
def test_a_file_scores_as_its_twin(twin, line, run):
    assert_scores_as(twin, line, run)


@pytest.mark.parametrize(
    ("twin", "line"),
    [
        ("dilemma.csv", "wide.csv"),
        ("dilemma.csv", "pairs.csv"),
        ("dilemma.csv", "json-cells.csv"),
        ("dilemma.csv", "lines-nested.jsonl"),
        ("dilemma.csv", "stacked.csv"),
        ("patrol.csv", "pairs-roles.csv"),
        ("patrol.csv", "pairs-roles.csv --columns subject=id1,driver=move1,warden=move2"),
        ("goods.csv", "shares.csv --columns action=contribution/endowment"),
        ("punish.csv", "punish-targets.csv --columns action=put_in,points=fine"),
        ("punish.csv", "punish-target-ids.csv --columns action=put_in,points=fine"),
    ],
)
def test_a_refusal_prints_the_option_that_reads_the_file(twin, line, run):
    code, _, said = run(f"score {line} --game {TWINS[twin][0]}.toml -m sfp")
    advice = re.search(r"--(?:columns|derive|table) (?:'[^']+'|\S*[^\s.,])", said)[0]
    assert code != 0
    assert_scores_as(twin, f"{line if 'target=' in advice else line.split()[0]} {advice}", run)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("stacked.csv", "Earnings, Choices"),
        ("stacked-alike.csv", "Practice, Paid"),
        ("two-tables.rda", "people, play"),
        ("bare-matrix.mat", "MATLAB matrix, whose columns have no names.*writetable"),
    ],
)
def test_a_file_that_is_not_one_table_is_refused_with_the_cause(file, words):
    with pytest.raises(InputError, match=words):
        playfit.read(FILES[file])


@pytest.mark.parametrize(
    ("file", "table", "rows", "column"),
    [
        ("ztree-own-wide-table.xls", None, 40, "Subject"),
        ("ztree-own-wide-table.xls", "offers", 10, "Price"),
        ("lines.jsonl", None, 40, "action"),
    ],
)
def test_read_gives_one_table(file, table, rows, column):
    assert playfit.read(FILES[file], table=table).table[column].count() == rows


def test_one_player_of_each_pair_is_not_read_in_silence():
    columns = {"subject": "id1", "action": "move1", "other_action": "move2"}
    assert "Only one player of each row" in repr(
        playfit.load_panel(FILES["pairs.csv"], FILES["dilemma.toml"], columns=columns)
    )


def test_rows_of_targets_must_agree_on_the_rest_of_the_round():
    rows = pd.read_csv(FILES["punish-targets.csv"])
    rows.loc[1, "put_in"] = 3
    with pytest.raises(InputError, match="differ in put_in"):
        playfit.load_panel(
            rows, FILES["punish.toml"], columns={"action": "put_in", "points": "fine", "target": "victim"}
        )


def slope(file, covariate, **reading):
    options = {"game": FILES["routes.toml"], "heterogeneity": "none", "covariates": {"lam": covariate}}
    fit = playfit.fit(FILES[file], "sfp", **options, **reading)
    return fit.table.set_index("parameter").loc[f"lam:{covariate}", "estimate"], " ".join(fit.notes)


def test_a_labelled_missing_code_is_no_age():
    with pytest.raises(InputError, match="age is blank"):
        slope("survey.dta", "age")
    labelled, twin = (slope(file, "age", where="subject != 7")[0] for file in ("survey.dta", "survey.csv"))
    assert labelled == twin == pytest.approx(-0.041, abs=1e-3)


def test_a_labelled_scale_stays_a_number():
    estimate, notes = slope("survey.dta", "patience")
    assert estimate == slope("survey.csv", "patience")[0] == pytest.approx(0.098, abs=1e-3)
    assert "C(patience)" in notes
