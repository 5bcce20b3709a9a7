"""Pages, figures and saved fits hold no participant's label and no absolute path."""

import base64
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT

import playfit
from playfit.games.files.loading import CATALOGUE
from playfit.report.folders import Folders
from playfit.report.labels import Labels
from playfit.shell import command_line

SAVED = ROOT / "tests/outputs/format_1"


def everything_in(path):
    """A file's text, and that of the figures in it."""
    text = Path(path).read_text(encoding="utf-8")
    figures = re.findall(r"base64,([^\"]+)", text)
    return re.sub(r"base64,[^\"]+", "", text) + "".join(base64.b64decode(each).decode() for each in figures)


@pytest.fixture
def home(run, play, tmp_path):
    folder = tmp_path / "Ann O'PRIVATE" / "OneDrive - PRIVATE (2)"
    (folder / "other").mkdir(parents=True)
    play.to_csv(folder / "play.csv", index=False)
    (folder / "noted.csv").write_text((folder / "play.csv").read_text() + "\nSECRETsubject3 was late\n")
    for number in (0, 1):
        play[play["treat"].eq("low") == number].drop(columns="session").to_csv(folder / f"{number}.csv", index=False)
    shutil.copy(CATALOGUE / "stag-hunt.toml", folder / "game.toml")
    shutil.copy(SAVED / "pooled.json", folder / "fit.json")
    shutil.copy(SAVED / "nfp.json", folder / "other" / "fit.json")
    shutil.copy(SAVED / "mine.py", folder)
    (folder / "games.csv").write_text("condition,stag,hunts\na,4,0.5\nb,9,0.9\n")
    (folder / "study.toml").write_text(
        'game = "game.toml"\nconditions = "games.csv"\n[statistics]\nhunts = { statistic = "rate_stag" }\n'
    )
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "read @/play.csv",
        "describe @/noted.csv --game=@/game.toml",
        "replay @/0.csv @/1.csv --game @/game.toml -m @/fit.json",
        "score @/play.csv --game @/game.toml -m @/fit.json -m @/other/fit.json",
        "score @/study.toml --entry @/games.csv --entry me=@/absent.csv",
        "fit @/play.csv --game @/game.toml -m @/mine.py:Mine --save fit.json",
        "fit @/play.csv --game @/game.toml -m inertia --by person --save fit.json",
        "fit @/play.csv --game @/game.toml -m inertia --by Session --heterogeneity none --save fit.json",
        "solve @/game.toml --conditions @/games.csv",
        "table @/fit.json",
    ],
)
def test_nothing_private_is_shared(run, home, command):
    code, _, err = run(*(word.replace("@", str(home)) for word in command.split()), "--report", "page.html")
    assert code == 0, err
    for path in (*Path().glob("*.json"), "page.html"):
        assert not re.findall(r".{0,40}(?:SECRET|PRIVATE|pytest-).{0,40}", everything_in(path))


def test_labels_stay_in_tables_and_are_kept_elsewhere_on_request(run, home, play):
    fit = ["fit", home / "play.csv", "--game", "stag-hunt", "-m", "inertia", "--by", "person", "-o", "people.csv"]
    assert run(*fit, "--save", "shared.json")[0] == 0
    assert set(pd.read_csv("people.csv")["subject"]) == set(play["subject"])
    assert run(*fit, "--save", "kept.json", "--report", "kept.html", "--keep-labels")[0] == 0
    shared, kept = (pd.DataFrame(playfit.load_fit(name).record["estimates"]) for name in ("shared.json", "kept.json"))
    assert list(shared["subject"].unique()) == [f"person {number}" for number in range(1, 17)]
    assert set(kept["subject"]) == set(play["subject"])
    assert shared["estimate"].equals(kept["estimate"])
    assert ("SECRETsubject1" in everything_in("kept.html"), "PRIVATE" in everything_in("kept.html")) == (True, False)


def test_true_treatments_keep_their_names(play, tmp_path):
    options = {"game": "stag-hunt", "heterogeneity": "none"}
    fits = [playfit.fit(play, "inertia", by=by, **options) for by in ("treat", "session")]
    for fit, levels in zip(fits, (["high", "low"], ["treatment 1", "treatment 2"]), strict=True):
        fit.save(tmp_path / "fit.json")
        assert list(playfit.load_fit(tmp_path / "fit.json").populations) == levels
    playfit.table(fits, names=["a", "b"]).report(tmp_path / "page.html")
    page = everything_in(tmp_path / "page.html")
    assert ("a: low" in page, "b: treatment 2" in page, "SECRET" in page) == (True, True, False)


def test_a_fit_may_say_that_its_treatments_are_labels():
    table = pd.DataFrame({"treatment": ["ann", "bo", "bo - ann", "all"]})
    hidden = Labels({"by": "vp", "by_labels": True}, []).table(table)["treatment"]
    assert list(hidden) == ["treatment 1", "treatment 2", "treatment 2 - treatment 1", "all"]


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("/home/ann/my data/a.csv, /b/c.csv: 1/3 of 9", "a.csv, c.csv: 1/3 of 9"),
        (r"C:\Users\Ann Lee\Files (x86)\a.csv and \\server\lab\b.xls", "a.csv and b.xls"),
        ("me=D:/lab/a.csv", "me=a.csv"),
        ("-o/home/ann/a.csv", "-oa.csv"),
        ("/a.csv", "a.csv"),
        ("data/week 1/a.csv", None),
        ("https://doi.org/10.3390/g1020117", None),
        ("a / b / c, (a + b)/c/d, 1/2/3, yes/no/maybe, </b></i>", None),
    ],
)
def test_only_the_folders_of_absolute_paths_are_removed(text, shared):
    assert Folders().removed(text) == (shared or text)


def test_a_formula_keeps_every_value_but_the_labels():
    labels = Labels({}, ["Columns: subject=who, round=t."])
    formula = """who not in ("ann", 7) and treat != "pilot" and 'x9' != participant.code and late == 1"""
    assert labels.text(formula) == 'who not in ... and treat != "pilot" and ... != participant.code and late == 1'
    assert "ann" not in labels.text("`where=` names 'ann', which no row has in who.")


WORDS = [
    "a,b",
    "@x",
    "ewa(phi=0.8)",
    "Ann's data.csv",
    "$x;y",
    r"C:\my lab\a.csv",
    "-ofit.csv",
    't != "p"',
    "1e-6",
    "k=",
]


def test_a_command_can_be_pasted_into_a_posix_shell():
    assert shlex.split(command_line(WORDS)) == WORDS


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell 7")
def test_a_command_can_be_pasted_into_powershell(monkeypatch, tmp_path):
    words = [*WORDS, r"C:\O'Neil\a.csv", "Ann\u2019s $5", "--set=k=0.5", "--game=a.toml", "-0.5", "0:8:17", "010"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        line = command_line([sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *words])
    (tmp_path / "pasted.ps1").write_text(f"& {line}", encoding="utf-8-sig")
    done = subprocess.run(["pwsh", "-NoProfile", "-File", tmp_path / "pasted.ps1"], capture_output=True, check=True)
    assert json.loads(done.stdout) == words
