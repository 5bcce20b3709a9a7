"""Automata, their mixtures, and learning over them, against hand-worked matches and published tables."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import game_tables, shared

import playfit
from playfit import InputError, NotApplicable
from playfit.models.strategies.machines import standard_machines

PAYOFF = "(r if other else 12) if action else (50 if other else 25)"
SIX = "strategies(alld, allc, grim, tft, wsls, t2)"


def dilemma(actions=None, matches=6, **role):
    role = {"count": 2, "actions": actions or {"d": 0, "c": 1}, "payoff": PAYOFF, **role}
    protocol = {"continuation": 0.75, "matches": matches, "pool": 2, "feedback": "full"}
    return playfit.load_game({"parameters": {"r": 40}, "roles": {"player": role}, "protocol": protocol})


def play(*matches):
    """One person's matches, each as in "cc cd dd"."""
    rows = [(1, m, r, *outcome) for m, match in enumerate(matches, 1) for r, outcome in enumerate(match.split(), 1)]
    return pd.DataFrame(rows, columns=["subject", "match", "round", "action", "other_action"])


def cooperation(model, *matches):
    return playfit.replay(play(*matches), model, game=dilemma()).table["forecast_c"].tolist()


def likelihood(model, *matches, game=None):
    return np.exp(playfit.score(play(*matches), model, game=game or dilemma()).table["log_likelihood"][0])


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("tft(tremble=0.1)", 0.06561),
        ("allc(tremble=0.1)", 0.00729),
        ("grim(tremble=0.1)", 0.06561),
        ("sgrim(tremble=0.1, mixed=0.4)", 0.04374),
        ("strategies(tft, alld, tremble=0.1)", 0.03321),
        ("strategies(sticky(tft, kappa=0), alld, tremble=0.1)", 0.03321),
        ("strategies(tft, alld, uniform, tremble=0.1)", (0.06561 + 0.00081 + 0.5**5) / 3),
    ],
)
def test_two_matches_by_hand(model, expected):
    assert likelihood(model, "cc cd dd", "cc dc") == pytest.approx(expected)


def test_the_order_and_values_of_the_actions_change_nothing():
    reversed_game = dilemma({"c": 0, "d": 1}, payoff="(25 if other else 50) if action else (12 if other else r)")
    assert likelihood("tft(tremble=0.1)", "cc cd dd", "cc dc", game=reversed_game) == pytest.approx(0.06561)


def test_the_game_file_may_name_the_cooperative_action():
    assert likelihood("allc(tremble=0.1)", "cc cd dd", "cc dc", game=dilemma(cooperative="d")) == pytest.approx(0.00081)


RULES = {
    "grim2": lambda h: not any("d" in a and "d" in b for a, b in pairwise(h)),
    "tf2t": lambda h: [o[1] for o in h[-2:]] != ["d", "d"],
    "two_tft": lambda h: all(o[1] == "c" for o in h[-2:]),
    "wsls2": lambda h: all(o[0] == o[1] for o in h[-2:]),
    "dtft": lambda h: bool(h) and h[-1][1] == "c",
    "dc": lambda h: bool(h) and h[-1][0] == "d",
}


@pytest.mark.parametrize("name", RULES)
def test_a_machine_follows_its_rule_on_every_history(name):
    states = standard_machines()[name].states
    for history in (each for length in range(6) for each in product(("cc", "cd", "dc", "dd"), repeat=length)):
        state = states[0]
        for outcome in history:
            state = states[state.after[("cc", "cd", "dc", "dd").index(outcome)]]
        assert state.cooperate == RULES[name](history)


def test_the_machines_are_the_published_ones():
    published = pd.read_csv(shared("figures/strategies/automata.csv"), dtype={"cooperate": str})
    assert len(standard_machines()) == published["strategy"].nunique() == 27
    for name, rows in published.groupby("strategy"):
        states = standard_machines()[name.lower().replace("2t", "two_t", name[0] == "2")].states
        assert (np.array([each.after for each in states]) + 1 == rows.filter(like="after").to_numpy()).all()
        chances = [each if each.isalpha() else pytest.approx(float(each), abs=1e-6) for each in rows["cooperate"]]
        assert [each.cooperate for each in states] == chances


def test_in_a_group_the_others_cooperate_only_if_all_do():
    game = game_tables("2 * total - 3 * action", count=3)
    data = pd.DataFrame({"subject": [1, 2, 3] * 3, "group": 1, "round": np.repeat([1, 2, 3], 3), "action": 1})
    data.loc[5, "action"] = 0
    table = playfit.replay(data, "tft(tremble=0)", game=game).table
    assert table.pivot(index="subject", columns="round", values="forecast_1").to_numpy().tolist() == [
        [1, 1, 0],
        [1, 1, 0],
        [1, 1, 1],
    ]


@pytest.mark.parametrize(
    ("game", "model", "message"),
    [
        ("minimum-effort", "tft", "model tft is for games .* two actions"),
        ("matching-pennies", "grim", 'cooperative = "'),
        ("noisy-dilemma", "strategy_beliefs", "without noise"),
        ("stag-hunt", "irl_sg", "model irl_sg is for the prisoner's dilemma"),
    ],
)
def test_a_game_of_another_kind_is_refused_by_name(game, model, message):
    with pytest.raises(NotApplicable, match=message):
        playfit.predict(game, model, groups=2)


@pytest.mark.slow
def test_an_automaton_of_ones_own_is_fitted_and_saved_without_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "forgiving (1).toml"
    file.write_text(
        '[states.kind]\ncooperate = 1\ncd = "cross"\ndd = "cross"\n'
        '[states.cross]\ncooperate = "mercy"\ncc = "kind"\ndc = "kind"\n'
    )
    truth = f"strategies({file.name}(mercy=0.3), alld, share[alld]=0.4, tremble=0.1)"
    panel = playfit.load_panel(playfit.simulate(dilemma(), truth, groups=200), dilemma())
    fit = playfit.fit(panel, f"strategies({file.name}, alld)")
    assert fit.estimates == pytest.approx(
        {"share[forgiving (1)]": 0.6, "mercy": 0.3, "share[alld]": 0.4, "tremble": 0.1}, abs=0.05
    )
    fit.save("fit.json")
    file.write_text('[states.kind]\ncooperate = 1\ncd = "crss"')
    assert playfit.score(panel, "fit.json").table["log_likelihood"][0] == pytest.approx(
        fit.statistics["log_likelihood"]
    )
    with pytest.raises(InputError, match=r"states\.kind: unknown state 'crss'"):
        playfit.load_model(file.name)


def test_irl_sg_by_hand():
    assert cooperation("irl_sg", "cc cc cd", "cd dd dd") == pytest.approx(
        [0.4797, 0.995, 0.995, 0.5312, 0.355, 0.012], abs=1e-4
    )


def test_beliefs_over_strategies_by_hand():
    model = "strategy_beliefs(lam=0.1, theta=0.8, prior=0.5, strength=2, tremble=0)"
    assert cooperation(model, "cc cd dd", "dc dc") == pytest.approx([0.7503, 1, 0, 0.8832, 0], abs=1e-4)


def test_reinforcement_of_strategies_by_hand():
    """Only allc cooperates after a defection. It earns 26 a round, so its value falls from 30 to 29.2."""
    found = cooperation("strategy_rl(lam=1, w=0.2, prior=30, tremble=0)", "cd cc", "cc")
    assert found == pytest.approx([3 / 4, 1 / 3, expit(np.log(2 + np.exp(-0.8)))])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("irl_sg(beta=1, cc=0.9, dd=0.1{})", {"alpha": 0.5, "lam": 0.2, "mixed": 0.35}),
        ("strategy_beliefs(prior=0.3, strength=2{})", {"lam": 0.1, "theta": 0.8, "tremble": 0.1}),
        ("strategy_rl(prior=30{})", {"lam": 0.5, "w": 0.3, "tremble": 0.1}),
        ("memory1(first=0.5{})", {"cc": 0.9, "cd": 0.2, "dc": 0.6, "dd": 0.1}),
    ],
)
def test_parameters_are_recovered(model, truth):
    game, named = dilemma(matches=20), "".join(f", {name}={value}" for name, value in truth.items())
    panel = playfit.load_panel(playfit.simulate(game, model.format(named), groups=200), game)
    assert playfit.fit(panel, model.format(""), heterogeneity="none").estimates == pytest.approx(truth, rel=0.2)


def dal_bo_and_frechette(**reading):
    file = shared("data/repeated-dilemma/dal-bo-frechette-2011.csv")
    return playfit.load_panel(file, shared("games/prisoners-dilemma.toml"), **reading)


def assert_published_shares(fit, data, strategies):
    published = pd.read_csv(shared("figures/strategies/sfem.csv")).query(
        "data == @data and set == @strategies and share_published.notna()"
    )
    names = published["strategy"].str.lower().str.replace("^2", "two_", regex=True)
    found = [fit.estimates[f"share[{name}][{arm}]"] for name, arm in zip(names, published["treatment"], strict=True)]
    np.testing.assert_allclose(found, published["share_published"], atol=0.0051)
    return len(found)


@pytest.mark.slow
def test_the_table_of_dal_bo_and_frechette():
    fit = playfit.fit(dal_bo_and_frechette(where="late == 1"), SIX, by="treatment")
    assert fit.statistics["log_likelihood"] == pytest.approx(-2217.194, abs=0.002)
    assert assert_published_shares(fit, "dal-bo-frechette-2011", "six") == 36


@pytest.mark.slow
def test_semi_grim_among_the_strategies():
    fit = playfit.fit(dal_bo_and_frechette(where="late == 1"), SIX.replace(")", ", sgrim)"), by="treatment")
    assert fit.statistics["log_likelihood"] == pytest.approx(-2115.947, abs=0.005)


@pytest.mark.slow
def test_irl_sg_on_their_single_choices():
    panel = dal_bo_and_frechette()
    assert playfit.score(panel, "irl_sg").table["log_likelihood"][0] == pytest.approx(-14899.164, abs=0.01)
    assert playfit.fit(panel, "irl_sg", heterogeneity="none").statistics["log_likelihood"] == pytest.approx(-12623.164)
