"""The additive model `rule` and its terms, by hand and by the models that they nest."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import playfit
from playfit.models.terms import TERMS

HANDS = ["rock", "paper", "scissors"]
CYCLE = playfit.load_game(
    {
        "roles": {"player": {"count": 2, "actions": HANDS, "payoff": "(action - other + 1) % 3"}},
        "protocol": {"rounds": 6, "feedback": "full"},
    }
)
OWN, OTHER = [0, 1, 1, 2, 0, 0], [2, 2, 1, 1, 1, 0]
"""A win, a loss, a tie, a win, a loss and a tie."""
PLAY = pd.DataFrame(
    {"subject": 1, "round": range(1, 7), "action": np.take(HANDS, OWN), "other_action": np.take(HANDS, OTHER)}
).assign(hint=[0, 1, 2, 0, 1, 2], guess=HANDS * 2)
ROCK, PAPER, SCISSORS = np.eye(3)
NONE = 0 * ROCK


def forecasts(model, play=PLAY, game=CYCLE):
    return playfit.replay(play, model, game=game).table.filter(like="forecast_").to_numpy()


@pytest.mark.parametrize(
    ("term", "scores"),
    [
        ("stay(when=won", [NONE, ROCK, NONE, NONE, SCISSORS, NONE]),
        ("step(by=-1, when=lost", [NONE, NONE, ROCK, NONE, NONE, SCISSORS]),
        ("lean(to=2, when=ending", np.outer(1 / np.arange(6, 0, -1), PAPER)),
        ("lean(to=1, times=hint", np.outer(PLAY["hint"], ROCK)),
        ("stated(column=guess, by=1", [PAPER, SCISSORS, ROCK] * 2),
        ("own(rate=0.5", [NONE, ROCK / 2, (ROCK + 2 * PAPER) / 5, (ROCK + 6 * PAPER) / 11]),
        ("own(after=action, rate=1", [NONE, NONE, NONE, PAPER / 2, NONE, PAPER / 2]),
        ("own(after=rank, frame=moves, rate=1", [NONE, NONE, NONE, NONE, ROCK / 2, ROCK / 2]),
        ("best(rate=1", [NONE, ROCK / 2, ROCK / 2, SCISSORS / 2]),
        ("ahead(rate=1", [NONE, [0, 0.5, 1], [1, 0, 0.5]]),
        ("envy(rate=1", [NONE, PAPER, PAPER, ROCK]),
    ],
)
def test_terms_by_hand(term, scores):
    found = forecasts(f"rule({term}, weight=1))")[: len(scores)]
    np.testing.assert_allclose(found, softmax(np.array(scores, float), axis=1), atol=1e-9)


@pytest.mark.parametrize(
    ("rule", "model"),
    [
        ("rule(forgone(weight=2, rate=0.3))", "sfp(lam=2, w=0.3)"),
        ("rule(obtained(weight=2, rate=0.3))", "rl(lam=2, w=0.3)"),
        ("rule(sfp, stay(weight=0.7))", "sticky(sfp, kappa=0.7)"),
    ],
)
def test_it_nests_the_classic_models(rule, model):
    np.testing.assert_allclose(forecasts(rule), forecasts(model), atol=1e-9)


def test_every_term_has_words_and_an_equation():
    for kind in TERMS.values():
        words, equation = (kind(column="guess") if "column" in kind.allows else kind()).explained(CYCLE)
        assert words[0].islower()
        assert equation.startswith("x = ")


def test_a_term_reads_only_what_people_saw():
    blind = CYCLE.with_protocol({"feedback": "obtained"})
    for term in ("forgone(", "others(", "stay(when=won, ", "own(after=others, "):
        with pytest.raises(playfit.NotApplicable, match="needs"):
            forecasts(f"rule({term}weight=1))", game=blind)
    assert forecasts("rule(stay(when=better, weight=1))", game=blind)[1, 0] > 0.5


def test_a_gate_confines_a_term_to_its_role():
    game = {"matrix": [[[1, 0], [0, 1]], [[0, 1], [1, 0]]], "protocol": {"rounds": 10, "feedback": "full"}}
    game["roles"] = {name: {"actions": ["heads", "tails"]} for name in ("row", "column")}
    play = playfit.simulate(game, "rule(lean(to=1, only=row, weight=30))", groups=10).table
    assert play.groupby("role")["action"].nunique().to_dict() == {"row": 1, "column": 2}


def test_the_others_mean_counts_amounts_that_one_cannot_choose_oneself():
    roles = {"low": {"action_range": [0, 4], "payoff": "action"}}
    roles["high"] = {"count": 2, "action_range": [0, 6], "payoff": "action"}
    play = pd.DataFrame({"subject": [1, 2, 3] * 2, "role": ["low", "high", "high"] * 2, "action": [0, 0, 6] * 2})
    game = playfit.load_game({"roles": roles, "protocol": {"rounds": 2, "feedback": "full"}})
    found = forecasts("rule(average(rate=1, weight=2))", play.assign(group=1, round=[1] * 3 + [2] * 3), game)
    np.testing.assert_allclose(found[1, :5], softmax(np.eye(5)[3]))


@pytest.mark.parametrize(
    ("term", "second"),
    [("own(rate=1", [0, 0]), ("own(rate=1, cells=all", [0.5, 0]), ("lean(to=1, when=seen", [1, 0])],
)
def test_terms_by_hand_where_people_see_an_earlier_move(term, second):
    stages = {"offer": {"role": "a", "action_range": [0, 1]}, "reply": {"role": "b", "action_range": [0, 1]}}
    game = {"roles": {"a": {"payoff": "reply"}, "b": {"payoff": "offer"}}, "stages": stages}
    game = playfit.load_game(game | {"protocol": {"rounds": 2, "feedback": "full"}})
    play = pd.DataFrame({"subject": [1, 1, 2, 2], "role": [*"aabb"], "round": [1, 2] * 2, "group": 1})
    play = play.assign(offer=[0, 1, None, None], reply=[None, None, 0, 0])
    np.testing.assert_allclose(forecasts(f"rule({term}, weight=1))", play, game)[-1, :2], softmax(second))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stay(weight=1)", "Write 'rule"),
        ("rule(stay)", "no published value of weight"),
        ("rule(stay, sfp)", "sfp is no term"),
        ("rule(stay(when=wn))", "won"),
        ("rule(stay(only=nobody, weight=1))", "role or stage"),
        ("rule(stay(times=belief, weight=1))", "which simulated play does not have"),
    ],
)
def test_a_bad_rule_is_refused(text, message):
    with pytest.raises(playfit.InputError, match=message):
        playfit.simulate(CYCLE, text)


@pytest.mark.slow
def test_a_rule_with_a_users_term_is_recovered_saved_and_played(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "import playfit\n\n\nclass Odd(playfit.Term):\n"
        "    def score(self, state, setting):\n        return setting.action_values * (setting.round % 2)\n"
    )
    text = f"rule(stay(when=won{{}}), forgone({{}}), {file}:Odd({{}}))"
    truth = text.format(", weight=1.5", "weight=1, rate=0.4", "weight=-0.5")
    fit = playfit.fit(
        playfit.simulate(CYCLE, truth, groups=1500), text.format("", "", ""), game=CYCLE, heterogeneity="none"
    )
    wanted = {"weight[stay_won]": 1.5, "weight[forgone]": 1, "rate[forgone]": 0.4, "weight[odd]": -0.5}
    assert {name: fit.estimates[name] for name in wanted} == pytest.approx(wanted, rel=0.2)
    fit.save(saved := tmp_path / "rule.json")
    assert playfit.simulate(CYCLE, f"{saved} with {file}").table.equals(playfit.simulate(CYCLE, fit).table)
