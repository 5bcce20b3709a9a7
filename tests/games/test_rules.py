"""What every game must do through the one `Rules` interface."""

import ast
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from support import ROOT

import playfit
from playfit.describing.blocks import statistics_by_block
from playfit.games import catalogue, load_game

KINDS = {"Simultaneous", "Tree", "Role", "TreeRole", "Matrix", "TreePanel", "SimultaneousOutcome", "TreeOutcome"}
KINDS |= {"Staged", "StagedRole", "StagedPanel", "StagedOutcome"}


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
        if any(classes_asked_about(node) & KINDS for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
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
        parts += [
            getattr(feedback, name)
            for name in ("forgone", "expected", "others_forgone")
            if name in setting.rules.reveals
        ]
        mark = 0
        for part in parts:
            whole = jnp.floor(part * 4 + 0.3141).astype(jnp.int32)
            place = np.arange(1, whole.shape[-2] + 1)[:, None] if whole.ndim > 2 else 1
            mark += (whole * place).reshape(-1, setting.people).sum(0)
        return (mark % 997).astype(float)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*catalogue(), "every_feature"])
def test_a_simulated_file_loads_with_the_same_feedback_and_statistics(name, tmp_path):
    game = load_game(
        Path(__file__).with_name(f"{name}.toml") if name == "every_feature" else name,
        protocol={"rounds": 4, "feedback": "full"},
    )
    play = playfit.simulate(game, Echo(), groups=12).table
    play.to_csv(tmp_path / "play.csv", index=False)
    panel = playfit.load_panel(tmp_path / "play.csv", game)  # which refuses incomplete groups and wrong payoffs
    assert len(panel.rows) == len(play) * {"punishment": 4, "every_feature": 3}.get(name, 1)
    assert any("recorded payoff" in note for note in panel.notes)
    later = playfit.replay(panel, Echo()).table.query("round > 1")["p_chosen"].dropna()
    spreads = game.rules.in_stages() and not game.rules.has_one_choice  # there an option may stand for several actions
    assert len(later) and (later > 0.005 if spreads else later == 1).all()
    keys = ["role", "statistic"]
    predicted = playfit.predict(game, Echo(), groups=12).table.set_index(keys)["value"].dropna()
    observed = statistics_by_block(panel).set_index(keys)["value"]
    assert list(observed.index) == list(predicted.index)
    np.testing.assert_allclose(observed, predicted, atol=1e-9)
