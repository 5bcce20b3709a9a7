"""What every game must do through the one `Rules` interface."""

import ast
import json
import re
import tomllib
from functools import cache
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from support import ROOT, game_tables

import playfit
from playfit.games import catalogue, load_game
from playfit.games.feedback import KINDS, Kind
from playfit.games.files.loading import catalogue_files
from playfit.games.staged.outcome import StagedOutcome

CLASSES = {
    "Staged",
    "_Simultaneous",
    "Structure",
    "Tree",
    "Nodes",
    "Role",
    "TreeRole",
    "NormalForm",
    "Averaged",
    "Matrix",
}
CLASSES |= {"StagedOutcome", "SimultaneousOutcome", "TreeOutcome"}
RELEASED = json.loads(Path(__file__).with_name("released_digests.json").read_text())
"""Of `Echo`'s play, as version 0.2.0 simulated and loaded it. Saved fits hold such digests, so none may change."""
PROTOCOL = {"rounds": 4, "feedback": "full"}


def classes_asked_about(node):
    match node:
        case ast.Call(func=ast.Name(id="isinstance" | "issubclass"), args=[_, asked]) | ast.MatchClass(cls=asked):
            return {getattr(part, "id", None) or getattr(part, "attr", None) for part in ast.walk(asked)}
    return set()


def test_only_games_and_equilibrium_ask_what_kind_of_game_they_have():
    source = ROOT / "src" / "playfit"
    asking = {
        path.relative_to(source).parts[0]
        for path in source.rglob("*.py")
        if any(classes_asked_about(node) & CLASSES for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    }
    assert "games" in asking
    assert asking <= {"games", "equilibrium"}


class Echo(playfit.Model):
    """Takes an action that every part of its last feedback helps to pick, so any difference in one shows in play."""

    needs = "full"
    by_set = True

    def start(self, setting, key):
        return jnp.zeros(setting.people)

    def choose(self, mark, setting, key):
        sets, count = setting.shape[0], setting.legal.sum(1, keepdims=True)
        picked = np.arange(setting.shape[1])[:, None] == (mark + np.arange(sets)[:, None, None]) % count
        return jnp.where(setting.round == 1, setting.evenly(), picked)

    def learn(self, mark, feedback, setting):
        # People of one role are listed in another order in a file than in their seats, so their payoffs are summed.
        parts = [feedback.chosen, feedback.payoff, feedback.others_payoffs, *feedback.others]
        was_released = setting.rules.has_one_choice and "odds" not in setting.rules.reveals
        parts += [
            getattr(feedback, name)
            for name in ("forgone", "expected", "others_forgone")
            if name in setting.rules.reveals and (name != "others_forgone" or was_released)
        ]
        mark = 0
        for part in parts:
            whole = jnp.floor(part * 4 + 0.3141).astype(jnp.int32)
            place = np.arange(1, whole.shape[-2] + 1)[:, None] if whole.ndim > 2 else 1
            mark += (whole * place).reshape(-1, setting.people).sum(0)
        return (mark % 997).astype(float)


@cache
def played(name):
    game = load_game(Path(__file__).with_name(f"{name}.toml") if name == "every_feature" else name, protocol=PROTOCOL)
    return game, playfit.simulate(game, Echo(), groups=12).table


def tables_of(name):
    tables = tomllib.loads(catalogue_files()[name].read_text(encoding="utf-8"))
    return tables | {"protocol": {**tables["protocol"], "continuation": None, **PROTOCOL}}


def flat(part):
    return np.concatenate([np.ravel(each) for each in (part if isinstance(part, tuple) else [part])])


def assert_works(panel):
    """It is described, scored and checked. Even play has a likelihood that is known."""
    assert playfit.describe(panel).statistics["value"].notna().all()
    even = -np.log(panel.legal.sum(1)[panel.chosen]).sum()
    assert playfit.score(panel, "uniform").table["log_likelihood"].iloc[0] == pytest.approx(even)
    assert np.isfinite(playfit.check(panel, "uniform", copies=40, blocks=1).table["observed"]).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", [*catalogue(), "every_feature"])
def test_a_simulated_file_loads_with_the_same_feedback_and_statistics(name, tmp_path):
    game, play = played(name)
    play.to_csv(tmp_path / "play.csv", index=False)
    panel = playfit.load_panel(tmp_path / "play.csv", game)  # which refuses incomplete groups and wrong payoffs
    assert len(panel.rows) == len(play) * {"punishment": 4, "every_feature": 3, "centipede": 2}.get(name, 1)
    assert any("recorded payoff" in note for note in panel.notes)
    assert panel.digest == RELEASED.get(name, panel.digest) == playfit.load_panel(panel.to_frame(), game).digest
    later = playfit.replay(panel, Echo()).table.query("round > 1")["p_chosen"].dropna()
    spreads = game.rules.stages and not game.rules.has_one_choice  # there an option may stand for several actions
    assert len(later) and (later > 0.005 if spreads else later == 1).all()
    keys = ["role", "statistic"]
    predicted = playfit.predict(game, Echo(), groups=12).table.set_index(keys)["value"].dropna()
    observed = playfit.describe(panel).statistics.set_index(keys)["value"]
    assert list(observed.index) == list(predicted.index)
    np.testing.assert_allclose(observed, predicted, atol=1e-9)
    if name != "every_feature":  # under whose budget even play is not even in each decision
        assert_works(panel)
    if game.rules.aggregates and game.rules.payoffs:
        _assert_same_in_stages(name, play, panel)
    if game.players > 2 and len(game.roles) == 1 and not (game.rules.edges or game.rules.stocks):
        _assert_same_in_two_sizes(name, play)


def in_stages(tables):
    """A game of one role with its action as a stage, so that its formulas are worked out member by member."""
    [(name, role)] = tables["roles"].items()
    stage = {key: role.pop(key) for key in ("actions", "action_range", "step") if key in role}
    terms = {"total": "sum", "mean": "mean", "median": "median", "minimum": "min", "maximum": "max"}
    terms = {term: f"{function}(action)" for term, function in terms.items()} | {"other": "total - action"}
    spelt = tables | {"roles": {name: role}, "terms": terms | tables.get("terms", {})}
    return json.loads(re.sub(r"\baction\b", "move", json.dumps(spelt))) | {"stages": {"move": stage}}


def _assert_same_in_stages(name, play, panel):
    other = playfit.load_panel(play, in_stages(tables_of(name)))
    assert not other.game.rules.aggregates and other.game.rules.reveals == panel.game.rules.reveals
    for kind, part in panel.revealed(0, panel.game.rules.reveals).items():
        np.testing.assert_allclose(flat(other.revealed(0, [kind])[kind]), flat(part), atol=1e-9)
    pd.testing.assert_frame_equal(playfit.describe(other).statistics, playfit.describe(panel).statistics)


def _assert_same_in_two_sizes(name, play):
    """Half of the groups lose their last member. Each size then tells what it would in a file of its own."""
    tables = tables_of(name)
    [role] = tables["roles"].values()
    size = played(name)[0].players
    if not isinstance(role["count"], str):
        role["count"], tables["parameters"] = "size", tables.get("parameters", {}) | {"size": size}
    smaller = play["group"] > play["group"].median()
    is_last = play["subject"] == play.groupby(["group", "round"])["subject"].transform("max")
    data = play.assign(**{role["count"]: size - smaller})[~(smaller & is_last)].drop(
        columns=["payoff", "condition"], errors="ignore"
    )
    data = data.assign(subject=data["subject"] + 1000 * smaller)
    if name == "punishment":  # and nobody punishes them
        data[f"punish_{size}"] = data[f"punish_{size}"].mask(smaller)
    both = playfit.load_panel(data, tables)
    for each in (size, size - 1):
        alone = playfit.load_panel(data[data[role["count"]] == each], tables)
        own = both.extra[role["count"]].to_numpy() == each
        np.testing.assert_allclose(both.rows["payoff"][own], alone.rows["payoff"], atol=1e-9)
        for kind, part in alone.revealed(0, ["forgone", "expected"]).items():
            np.testing.assert_allclose(flat(both.revealed(0, [kind])[kind][..., own]), flat(part), atol=1e-9)
    if name in ("market-entry", "punishment"):
        assert_works(both)


@pytest.mark.slow
def test_a_noisy_game_written_as_a_stage_is_simulated_and_scored_alike():
    tables = game_tables("1.6 * mean - action", actions=3, count=3, rounds=4, role={"noise": 0.3})
    spelt = in_stages(json.loads(json.dumps(tables)))
    play = playfit.simulate(spelt, "ewa", groups=400).table
    assert (play["action"] != play["realised"]).mean() == pytest.approx(0.3, abs=0.02)
    assert set(play.query("action == 0")["realised"]) == {0, 1, 2}
    first, second = (
        playfit.score(play, "inequity(ewa)", game=each).table["log_likelihood"] for each in (tables, spelt)
    )
    assert first.tolist() == pytest.approx(second.tolist())
    assert_works(playfit.load_panel(play[play["group"] <= 12], spelt))


@pytest.mark.slow
def test_a_new_kind_of_feedback_takes_a_row_and_a_method(monkeypatch):
    class Follower(playfit.Model):
        """Takes the highest action of the round before."""

        needs = "full"

        def start(self, setting, key):
            return setting.evenly()

        def choose(self, state, setting, key):
            return state

        def learn(self, state, feedback, setting):
            return 1.0 * (setting.action_values == feedback.highest)

    monkeypatch.setitem(KINDS, "highest", Kind("full", ()))
    monkeypatch.setattr(StagedOutcome, "highest", lambda self: self.value("maximum"), raising=False)
    tables = game_tables("action - total", actions=5, count=3, rounds=2)
    play = playfit.simulate(tables, Follower(), groups=12).table.astype({"action": int})
    first, second = (own.groupby("group")["action"] for _, own in play.groupby("round"))
    assert first.max().tolist() == second.min().tolist() == second.max().tolist()
    assert (playfit.replay(play, Follower(), game=tables).table.query("round == 2")["p_chosen"] == 1).all()
