import os
import shlex
import sys
import time

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.competition.entrants import Entrants
from playfit.data.study import load_study
from playfit.errors import InputError
from playfit.estimation.moments.scores import score_study
from playfit.statistics.ranking import Units, rank
from playfit.statistics.resampling import rank_intervals

PYTHON = shlex.quote(sys.executable)
posix = pytest.mark.skipif(sys.platform == "win32", reason="the entrants are POSIX shell scripts")

MAXIMISER = """
import csv
print("condition,rate_risky")
for game in csv.DictReader(open("games.csv")):
    high, chance, low, safe = (float(game[name]) for name in ("high", "p_high", "low", "safe"))
    print(game["condition"], 0.6 if chance * high + (1 - chance) * low > safe else 0.3, sep=",")
"""
HALF = """awk -F, 'NR == 1 { print "condition,rate_risky" } NR > 1 { print $1 ",0.5" }'"""


@pytest.fixture(scope="module")
def study():
    return load_study("risky-choice")


def ranked(study, tables=None, programs=None, time_limit=None, models=None):
    return score_study(study, models, 256, 0, 1, False, entrants=Entrants.of(tables, programs, time_limit))


def constant(study, value):
    return pd.DataFrame({"condition": list(study.games), "rate_risky": value})


def running(pid):
    state = os.popen(f"ps -o stat= -p {int(pid)}").read().strip()
    return bool(state) and not state.startswith("Z")


@posix
def test_two_sound_entrants_are_ranked_and_the_others_explained(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scripts = {
        "my entrant.py": MAXIMISER,
        "half.sh": HALF,
        "hangs.sh": f"sleep 60 & echo $! > {shlex.quote(str(tmp_path / 'child'))}; wait",
        "omits.sh": f"{HALF} | grep -v '^17,'",
    }
    for name, text in scripts.items():
        (tmp_path / name).write_text(text)
    programs = ["hangs=sh hangs.sh", f"python={PYTHON} 'my entrant.py'", "omits=sh omits.sh", "shell=sh half.sh"]
    start = time.monotonic()
    result = ranked(study, programs=programs, time_limit=3)

    frame = study.to_frame()
    guess = np.where(frame.p_high * frame.high + (1 - frame.p_high) * frame.low > frame.safe, 0.6, 0.3)
    expected = {"python": ((guess - frame.rate_risky) ** 2).mean(), "shell": ((0.5 - frame.rate_risky) ** 2).mean()}
    assert list(result.table["model"]) == sorted(expected, key=expected.get)
    assert list(result.table["nmsd"]) == pytest.approx(sorted(expected.values()))
    assert "time limit of 3 s" in result.failures["hangs"]
    assert "condition 17" in result.failures["omits"]
    assert sum(note.startswith("Not ranked") for note in result.notes) == 2
    assert time.monotonic() - start < 45
    assert not running((tmp_path / "child").read_text())


@posix
def test_a_program_gets_the_games_alone_and_its_words_unexpanded(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study.to_frame().to_csv("games.csv")
    (tmp_path / "look.sh").write_text(f'{{ ls -A; head -1 "$1"; echo "$2"; }} > "$(dirname "$0")/seen"; {HALF}')
    ranked(study, programs="sh look.sh games.csv '$HOME; *'")
    assert (tmp_path / "seen").read_text().splitlines() == ["games.csv", "condition,high,p_high,low,safe", "$HOME; *"]


@posix
@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("no-such-program", "could not be started"),
        ("sh -c 'echo broken >&2; exit 3'", "status 3, saying 'broken'"),
        ("true", "printed nothing"),
        ("yes", "printed more than"),
        ("cat", "unknown column 'rate_risky'"),
    ],
)
def test_a_failing_program_is_explained(study, command, reason):
    assert reason in Entrants.of(None, {"bad": command}).predictions(study)[1]["bad"]


def test_faulty_tables_are_explained(study, tmp_path):
    sound = constant(study, 0.5)
    tables = {
        "percent": constant(study, 50),
        "twice": pd.concat([sound, sound[2:3]]),
        "blank": sound.assign(rate_risky=sound.rate_risky.where(sound.condition != "9"))[::-1],
        "nameless": sound[["rate_risky"]],
        "absent": tmp_path / "absent.csv",
    }
    found, failures = Entrants.of(tables, None).predictions(study)
    assert not found
    reasons = [
        "a proportion",
        "more than one prediction for condition 3",
        "condition 9",
        "`condition`",
        "cannot be read",
    ]
    assert all(reason in failures[name] for name, reason in zip(tables, reasons, strict=True))
    with pytest.raises(InputError, match="nobody to rank"):
        ranked(study, tables)


def test_rows_are_matched_by_name_and_known_scores_come_out(study):
    perfect = constant(study, study.observed[:, 0])[::-1]
    table = ranked(study, {"perfect": perfect, "mean": constant(study, study.observed.mean())}).table
    assert list(table["nmsd"]) == pytest.approx([0, 0.031], abs=5e-4)
    assert table["gap_closed"][0] == 1


def test_the_output_of_predict_scores_as_its_model_does(study, tmp_path):
    predicted = playfit.predict("risky-choice", "uniform", conditions="risky-choice", groups=256, workers=1)
    predicted.to_frame().to_csv(tmp_path / "mine.csv", index=False)
    table = ranked(study, f"mine={tmp_path / 'mine.csv'}", models="uniform").table.set_index("model")
    assert table["nmsd"]["mine"] == pytest.approx(table["nmsd"]["uniform"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((["a=x.csv"], ["a=run"]), "two entrants"), ((None, "sh 'x"), "quotes"), ((None, "x", 0), "time limit")],
)
def test_bad_entries_are_refused_before_anything_runs(arguments, message):
    with pytest.raises(InputError, match=message):
        Entrants.of(*arguments)


def test_standings_by_hand():
    losses = np.array([[1.0, 3, 1, 3, 1, 3], [3, 1, 3, 1, 3, 2], [6, 8, 6, 8, 6, 8]])
    table = rank(dict(zip("abc", losses, strict=True)), Units((np.ones(6),))).table
    assert list(table["gap"]) == pytest.approx([0, 1 / 6, 5])
    assert list(table["gap_error"]) == pytest.approx([0, np.std([2, -2, 2, -2, 2, -1], ddof=1) / 6**0.5, 0])
    assert np.array(rank_intervals(losses, seed=0)).tolist() == [[1, 1, 3], [2, 2, 3]]


def test_the_gap_closed_runs_from_uniform_play_to_no_error():
    conditions = pd.DataFrame({"stag": [4, 9], "rate_stag": [0.9, 0.9]})
    study = playfit.load_study({"game": "stag-hunt", "conditions": conditions, "statistics": {"rate_stag": {}}})
    entries = {"exact": pd.DataFrame({"condition": [1, 2], "rate_stag": 0.9})}
    entries["halfway"] = entries["exact"].assign(rate_stag=0.7)
    table = playfit.score(study, entries=entries).table
    assert list(table["gap_closed"]) == pytest.approx([1, 1 - 0.2**2 / 0.4**2], abs=0.005)
