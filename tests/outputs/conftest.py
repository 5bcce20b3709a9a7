import pytest

import playfit
from playfit.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def play():
    """Stag hunts in which every label of a session, a group and a person has SECRET in it."""
    table = playfit.simulate("stag-hunt", "inertia(same=0.7)", groups=8, protocol={"rounds": 12}).to_frame()
    labels = {name: f"SECRET{name}" + table[name].astype(str) for name in ("session", "group", "subject")}
    return table.assign(**labels, treat=table["session"].mod(2).map({0: "low", 1: "high"}), email="SECRET@lab.example")
