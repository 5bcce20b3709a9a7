"""The manual's oTree app, played by oTree's own bots. They call the app in their process, so no server listens."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

import playfit


@pytest.mark.slow
def test_bots_play_the_manuals_app_against_agents(tmp_path):
    if not (folder := os.environ.get("OTREE_PACKAGES")):
        pytest.skip("needs oTree: `pip install --target FOLDER otree requests`, and set OTREE_PACKAGES=FOLDER")
    project = shutil.copytree(ROOT / "docs/examples/otree-project", tmp_path / "project")
    path = os.pathsep.join(os.path.abspath(each) for each in [folder, *sys.path])  # noqa: PTH100
    command = [sys.executable, "-c", "from otree.main import execute_from_command_line as otree; otree()"]
    command += ["test", "dilemma", "--export", "export"]
    environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"} | {"PYTHONPATH": path}
    run = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
    played = playfit.read(project / "export/dilemma.csv").table
    by_person = played.groupby("participant.id_in_session")["player.payoff"].agg(list)
    assert by_person.tolist() == [[3, 5, 1, 3, 3, 3], [3] * 6]
    options = {"columns": {"group": None}, "protocol": {"rounds": 3}}
    panel = playfit.load_panel(project / "export/dilemma.csv", "prisoners-dilemma", **options)
    assert panel.rows["timed_out"].sum() == 1
