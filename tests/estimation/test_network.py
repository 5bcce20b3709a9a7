"""The recurrent network, on people whose rule is known: they do as their partner did two rounds before."""

import json

import numpy as np
import pandas as pd
import pytest

import playfit
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.network.training import NetworkProblem
from playfit.models import Rnn

GAME = playfit.load_game(
    {
        "parameters": {"unit": 1, "endowment": 0},
        "roles": {
            "player": {"count": 2, "actions": {"a": 0, "b": 1}, "payoff": "endowment + unit * (3 * other - action)"}
        },
        "protocol": {"rounds": 30, "feedback": "full"},
    }
)
SLIP = 0.1
ENTROPY = (2 * np.log(2) - 28 * (SLIP * np.log(SLIP) + (1 - SLIP) * np.log(1 - SLIP))) / 30


def echoes(seed, pairs=100):
    rng = np.random.default_rng(seed)
    moves = rng.integers(2, size=(30, pairs, 2))
    for round in range(2, 30):
        moves[round] = moves[round - 2, :, ::-1] ^ (rng.random((pairs, 2)) < SLIP)
    round, group, seat = np.indices(moves.shape).reshape(3, -1)
    columns = {"round": round + 1, "group": group, "subject": 2 * group + seat}
    return pd.DataFrame(columns).assign(action=np.array(["a", "b"])[moves.ravel()])


@pytest.fixture(scope="module")
def fit():
    return playfit.fit(echoes(0), "rnn", game=GAME)


@pytest.mark.slow
def test_it_learns_the_rule_and_its_saved_fit_forecasts_and_plays_by_it(fit, tmp_path):
    fit.save(path := tmp_path / "rnn.json")
    again = playfit.load_fit(path)
    assert again.render() == fit.render()
    assert "bic" not in fit.statistics
    fitted, new = (playfit.score(echoes(seed), again, game=GAME).table["log_likelihood"][0] for seed in (0, 1))
    assert fitted == pytest.approx(fit.statistics["log_likelihood"])
    assert -new / 6000 == pytest.approx(ENTROPY, abs=0.04)
    play = playfit.load_panel(playfit.simulate(GAME, again, groups=200), GAME).to_frame()
    echoed = play["action"] == play.groupby("subject")["other_action"].shift(2)
    assert echoed[play["round"] > 2].mean() == pytest.approx(1 - SLIP, abs=0.04)
    document = json.loads(path.read_text())
    document["populations"][""]["types"][0]["roles"]["player"]["arguments"]["fitted"]["output"].pop()
    path.write_text(json.dumps(document))
    with pytest.raises(playfit.InputError, match="weights are damaged"):
        playfit.load_fit(path).population()


@pytest.mark.slow
def test_the_unit_and_the_zero_of_payoffs_change_nothing(fit):
    in_cents = playfit.fit(echoes(0), "rnn", game=GAME.with_parameters({"unit": 100, "endowment": 5000}))
    assert in_cents.statistics["log_likelihood"] == pytest.approx(fit.statistics["log_likelihood"], abs=0.5)


@pytest.mark.slow
@pytest.mark.parametrize("held_out", ["group >= 80", "round > 21"])
def test_nothing_held_out_reaches_the_network(held_out):
    play = echoes(0)
    changed = play.assign(action=play["action"].mask(play.eval(held_out), "b"))
    found = []
    for each in (play, changed):
        panel = playfit.load_panel(each, GAME)
        fitted = ~panel.rows.astype({"group": int}).eval(held_out).to_numpy()
        found.append(NetworkProblem.of(Choices(panel), Rnn()).train(fitted, 0).networks[0].arguments)
    assert found[0] == found[1]


@pytest.mark.slow
def test_a_comparison_measures_the_models_against_it(capsys):
    found = playfit.compare(echoes(0), "rnn", game=GAME, heterogeneity="none", folds=2, progress=True)
    table = found.table.set_index("model")
    assert table["completeness"][["rnn", "base_rate"]].tolist() == [1, 0]
    assert table.loc["inertia", "completeness_upper"] < 0.1
    assert table.loc["rnn", "held_out"] == pytest.approx(ENTROPY, abs=0.05)
    shortfall = found.parts["shortfall"].table.query("by == 'round'")
    assert np.average(shortfall["gap"], weights=shortfall["choices"]) == pytest.approx(-table.loc["rnn", "behind_best"])
    assert {"completeness", "shortfall"} <= set(found.figures)
    out, err = capsys.readouterr()
    assert (out, err.count("held out")) == ("", 3)


def test_it_reads_what_the_data_can_give():
    alone = playfit.load_panel(echoes(0, pairs=2).drop(columns="group"), GAME)
    inputs = NetworkProblem.of(Choices(alone), Rnn()).inputs[0]
    assert (inputs.level, inputs.payoff, inputs.others) == ("obtained", False, ())


def test_it_cannot_play_before_it_is_fitted_or_take_options_that_it_would_ignore():
    with pytest.raises(playfit.InputError, match="no weights until it is fitted"):
        playfit.predict(GAME, "rnn")
    with pytest.raises(playfit.InputError, match="Leave out `bootstrap=`"):
        playfit.fit(echoes(0, pairs=2), "rnn", game=GAME, bootstrap=100)


@pytest.mark.slow
def test_it_finds_each_person_s_own_response_to_each_outcome():
    """Each person answers the four outcomes in their own way, which only their earlier answers show."""
    rng, people = np.random.default_rng(0), np.arange(200)
    answers, moves = rng.integers(2, size=(200, 2, 2)), [rng.integers(2, size=200)]
    while len(moves) < 30:
        moves.append(answers[people, moves[-1], moves[-1][people ^ 1]] ^ (rng.random(200) < SLIP))
    play = echoes(0).assign(action=np.array(["a", "b"])[np.ravel(moves)])
    rule = "rule(own(after=action_others))"
    scores = playfit.compare(play, [rule, "rnn"], game=GAME, heterogeneity="none").table.set_index("model")["held_out"]
    assert scores["rnn"] < scores[rule] + 0.02 * (scores["base_rate"] - scores[rule])
