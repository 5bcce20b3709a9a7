"""Automata as tables and diagrams, and the figure of a mixture's shares."""

import pandas as pd
import pytest
from manual import run_playfit

import playfit
from playfit.results.estimates import Estimates


def texts(result):
    return sorted(text.get_text() for text in result.plot().axes[0].texts)


def test_tit_for_tat_has_two_states_and_four_arrows():
    found = playfit.state_diagram("tft")
    assert found.table.to_numpy().tolist() == [["1", 1, "1", "2", "1", "2"], ["2", 0, "1", "2", "1", "2"]]
    assert texts(found) == ["c", "cc, dc", "cc, dc", "cd, dd", "cd, dd", "d", "start", "state 1", "state 2"]


def test_a_chance_is_shown_by_its_name_until_it_has_a_value():
    assert "p(mixed)" in texts(playfit.state_diagram("sgrim"))
    assert "0.4" in texts(playfit.state_diagram("sgrim(mixed=0.4)"))


def test_a_file_is_drawn_from_the_shell_and_its_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.toml").write_text("rule = '<b>kind</b>'\n[states.'$\\no$ <i>']\ncooperate = 1\n")
    run_playfit("playfit models mine.toml --figure mine.svg --report mine.html")
    assert texts(playfit.state_diagram(tmp_path / "mine.toml")) == ["$\\no$ <i>", "any", "c", "start"]
    assert (tmp_path / "mine.svg").read_text().endswith("</svg>\n")
    assert "&lt;b&gt;kind" in (tmp_path / "mine.html").read_text()


def test_another_model_is_refused_by_name():
    with pytest.raises(playfit.NotApplicable, match="model ewa is no automaton"):
        playfit.state_diagram("ewa")


def test_shares_are_drawn_with_a_panel_for_each_treatment():
    treatments = ["a", "a", "b", "b", "a - b", "a"]
    names = [*["share[tft]", "share[alld]"] * 2, "share[tft]", "tremble"]
    table = pd.DataFrame({"treatment": treatments, "parameter": names, "estimate": 0.5, "lower": 0.4, "upper": 0.6})
    kinds = pd.DataFrame({"difference": table["treatment"] == "a - b"})
    charts = dict(Estimates(title="", table=table, row_kinds=kinds).charts())
    drawn = {name: each.paint.keywords["table"][["panel", "row"]].to_numpy().tolist() for name, each in charts.items()}
    assert drawn == {
        "estimates": [["a", "tft"], ["a", "alld"], ["b", "tft"], ["b", "alld"]],
        "estimates-2": [["tremble", "a"]],
        "estimates-3": [["share[tft]", "a - b"]],
    }
