"""No output replaces an input, and no failed write damages an old file."""

import errno
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import playfit
from playfit import InputError, files

SAVED = ROOT / "tests/outputs/format_1"
FIT = "fit play.csv --game stag-hunt -m inertia --heterogeneity none"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links, modes and devices")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.fixture
def lab(run, play):
    play.to_csv("play.csv", index=False)
    Path("games.csv").write_text("condition,stag,hunts\na,4,0.5\nb,9,0.9\n")
    Path("study.toml").write_text(
        'game = "stag-hunt"\nconditions = "games.csv"\n[statistics]\nhunts = { statistic = "rate_stag" }\n'
    )
    Path("mine.csv").write_text("condition,hunts\na,0.4\nb,0.8\n")
    Path("reader.py").write_text("import playfit.models\nopen('mine.csv').close()\nclass M(playfit.models.Rl): pass\n")
    shutil.copy(SAVED / "by_treatment.json", "by.json")
    playfit.convert("stag-hunt", "hunt.efg")
    Path("hunt.toml").write_text('gambit = "hunt.efg"\n')


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score study.toml -m rl -o games.csv", "is an input"),
        ("score study.toml --entry me=mine.csv -o ./mine.csv", "is an input"),
        ("score study.toml --program me=mine.csv -o mine.csv", "is an input"),
        ("predict stag-hunt -m reader.py:M -o mine.csv", "is an input"),
        ("solve hunt.toml -o hunt.efg", "is an input"),
        ("convert hunt.toml -o hunt.efg", "is an input"),
        ("predict stag-hunt -m by.json:low -o by.json", "holds a saved fit"),
        ("solve stag-hunt -o by.json", "holds a saved fit"),
        (f"{FIT} -o a.json --save {{here}}/a.json", "are one file"),
        (f"{FIT} -o a.json --save A.json", "are one file"),
        (f"{FIT} --checkpoints play.csv/kept", "checkpoints cannot be written"),
        (f"{FIT} --cluster no-port", "tcp://HOST:PORT"),
        ("simulate stag-hunt --figure play.pdf", "has no figure"),
    ],
)
def test_a_clash_is_refused_before_the_work(run, lab, tmp_path, command, message):
    before = contents()
    code, out, err = run(*(word.format(here=tmp_path) for word in command.split()))
    assert (code, out, contents()) == (2, "", before)
    assert message in err


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("output", ["-o x.csv", "--report x.html", "--figure x.pdf", "--save x.json"])
def test_an_input_is_known_through_a_link(run, lab, link, output):
    link("play.csv", output.split()[1])
    code, out, err = run(*FIT.split(), *output.split())
    assert (code, out, "is an input" in err) == (2, "", True)


@pytest.mark.slow
def test_the_library_protects_its_inputs_too(lab):
    fit = playfit.fit("play.csv", "inertia", game="stag-hunt", heterogeneity="none")
    os.link("play.csv", "play.html")
    before = contents()
    with pytest.raises(InputError, match="is an input"):
        fit.save("play.csv")
    with pytest.raises(InputError, match="is an input"):
        fit.report("play.html")
    with pytest.raises(InputError, match="is an input"):
        fit.plot().savefig("play.csv", format="svg")
    with pytest.raises(InputError, match="was read from"):
        playfit.load_fit("by.json").save("./by.json")
    assert contents() == before
    fit.save("by.json")  # a script may well look at last week's fit and then replace it
    assert playfit.load_fit("by.json").record["title"] == fit.title


def test_readers_protect_their_files_without_an_audit_hook(lab):
    script = """
import sys, pytest
sys.addaudithook = None
import playfit
playfit.load_panel("play.csv", "stag-hunt"), playfit.load_game("hunt.toml"), playfit.load_study("study.toml")
for name in ("play.csv", "hunt.toml", "hunt.efg", "study.toml", "games.csv"):
    with pytest.raises(playfit.InputError, match="is an input"):
        sys.modules["playfit.files"].write(name, "")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_full_disk_costs_neither_the_old_files_nor_the_estimates(run, lab, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    for name in ("old.csv", "old.html", "old.png"):
        Path(name).write_text("old")
    before = contents()
    monkeypatch.setattr(os, "fsync", full)
    outputs = "-o old.csv --save by.json --report old.html --figure old.png --checkpoints off"
    code, out, err = run(*FIT.split(), *outputs.split())
    assert (code, contents(), err.count("No space left")) == (2, before, 4)
    assert out.startswith("parameter,estimate")


@posix
def test_a_replaced_file_keeps_its_mode_and_its_symbolic_link(tmp_path):
    real, link, fresh, plain = (tmp_path / name for name in ("real", "link", "fresh", "plain"))
    real.touch(0o600)
    link.symlink_to(real)
    files.write(link, "new")
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "new", 0o600)
    files.write(fresh, "new")
    plain.touch()
    assert fresh.stat().st_mode == plain.stat().st_mode


def test_a_file_is_replaced_on_a_share_that_refuses_changes_of_permissions(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    (file := tmp_path / "table.csv").write_text("old")
    for name in ("chmod", "chown"):
        monkeypatch.setattr(os, name, refuse, raising=False)
    files.write(file, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["new"]


@posix
def test_pipes_and_devices_are_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    files.write(pipe, "through")
    assert (os.read(reader, 99), pipe.is_fifo()) == (b"through", True)
    os.close(reader)
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as appended:
        script = "from playfit import files; files.write('/dev/stdout', 'later')"
        subprocess.run([sys.executable, "-c", script], stdout=appended, check=True)
    assert log.read_text() == "earlier\nlater"
