import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import playfit
from playfit import InputError, NotConverged
from playfit.tasks import Work, versions


def square(number, folder):
    """Leaves a mark, and fails at 3 while the file `stop` exists."""
    if number >= 3 and (folder / "stop").exists():
        raise NotConverged("stopped")
    (folder / f"ran-{number}").touch()
    return number**2


@pytest.fixture
def interrupted(tmp_path):
    """A run of five tasks that stopped after three, and a function that runs it again and says which tasks ran."""

    def run(numbers=range(5)):
        for mark in tmp_path.glob("ran-*"):
            mark.unlink()
        results = Work(1, checkpoints=tmp_path / "kept").run(square, [(each, tmp_path) for each in numbers], "")
        assert results == [each**2 for each in numbers]
        return sorted(int(mark.name[4:]) for mark in tmp_path.glob("ran-*"))

    (tmp_path / "stop").touch()
    with pytest.raises(NotConverged):
        run()
    (tmp_path / "stop").unlink()
    return run


def test_a_run_resumes_and_removes_its_own_files_alone(interrupted, tmp_path, capsys):
    (tmp_path / "kept/notes.txt").touch()
    assert interrupted() == [3, 4]
    assert "Reusing 3 of 5 tasks" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["notes.txt"]


def test_damaged_and_misplaced_files_are_recomputed(interrupted, tmp_path):
    first, second, third = sorted((tmp_path / "kept").iterdir())
    first.write_bytes(first.read_bytes()[:-1])
    second.write_bytes(third.read_bytes())
    third.with_suffix(".draft").write_bytes(b"half")
    assert interrupted() == [0, 1, 3, 4]
    assert not list((tmp_path / "kept").iterdir())


def test_another_run_neither_uses_nor_removes_them(interrupted):
    assert interrupted([0, 1, 2, 3, 5]) == [0, 1, 2, 3, 5]
    assert interrupted() == [3, 4]


def test_the_same_run_several_times_at_once(tmp_path):
    def run(_):
        return Work(2, checkpoints=tmp_path).run(abs, [(-each,) for each in range(50)], "")

    with ThreadPoolExecutor(4) as runs:
        assert list(runs.map(run, range(12))) == [list(range(50))] * 12
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("part", ["playfit", "jax", "device"])
def test_other_software_or_another_device_reuses_nothing(interrupted, monkeypatch, part):
    if part == "device":
        monkeypatch.setattr(versions, "device", lambda: "another")
    else:
        monkeypatch.setitem(versions.VERSIONS, part, "0")
    assert interrupted() == [0, 1, 2, 3, 4]


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="`checkpoints=None`"):
        Work(checkpoints=tmp_path / "file").run(square, [(1, tmp_path)], "")
    assert not list(tmp_path.glob("ran-*"))


GATED = """
import os, signal, time
from playfit.models import Sfp

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored

class Gated(Sfp):
    def prepare(self, game, role):
        while str(game.protocol.rounds) == os.getenv("HANG_AT"):
            time.sleep(0.05)
        return {}
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs signals, and the cache folder that XDG_CACHE_HOME names")
def test_the_command_resumes_after_ctrl_c_and_after_a_kill(tmp_path):
    (tmp_path / "gated.py").write_text(GATED)
    options = "-m gated.py:Gated --versus k=5 --groups 4 --rounds 2,3,4 --replications 100 --workers 1 --format csv"
    kept = tmp_path / "playfit/checkpoints"

    def run(hang_at, done=0, stop=None):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "HANG_AT": hang_at, "PLAYFIT_CHECKPOINTS": ""}
        with subprocess.Popen(
            [sys.executable, "-m", "playfit", "power", "market-entry", *options.split()],
            cwd=tmp_path,
            env=environment,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            try:
                while stop and process.poll() is None and len(list(kept.glob("*.task"))) < done:
                    time.sleep(0.05)
                if stop:
                    process.send_signal(stop)
                return *process.communicate(timeout=300), process.returncode
            finally:
                process.kill()

    _, errors, status = run("3", 1, signal.SIGINT)
    assert status == 130 and "interrupted" in errors and "Traceback" not in errors
    _, errors, status = run("4", 2, signal.SIGKILL)
    assert status == -signal.SIGKILL and "Reusing 1 of 3" in errors
    table, errors, status = run("")
    assert status == 0 and "Reusing 2 of 3" in errors and not list(kept.iterdir())
    whole = playfit.power("market-entry", "sfp", versus={"k": 5}, groups=4, rounds=[2, 3, 4], replications=100)
    assert table == whole.render("csv")
