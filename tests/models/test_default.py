from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from support import shared

import playfit
from playfit.api.trust import TESTED, family_of, model_notes, with_ranges
from playfit.engine.players import Players, prepare
from playfit.models import Default
from playfit.models.naming import role_models

FULL = {"rounds": 10, "feedback": "full"}
DILEMMA = np.array([[25.0, 50], [12, 40]])
"""Defect first, and then cooperate."""
SET = {"goodwill": -1, "shadow": 0.5, "loyalty": 4, "reciprocity": 10, "regard": 0.6, "memory": 0.75, "shading": 0.1}
SET |= {"reinforcement": 0.2, "endgame": 0.8, "settling": 0.5, "eps": 0, "novelty": 0, "pi": 0, "lam": 0}
"""The learner then chooses evenly after the first round."""


def pair(row, column=None, labels="abcd", first_round=None, **protocol):
    column = row.T if column is None else column
    roles = {"row": {"actions": list(labels[: len(row)])}, "column": {"actions": list(labels[: row.shape[1]])}}
    if first_round:
        roles["row"]["first_round"] = first_round
    protocol = {"feedback": "full", **protocol} if "continuation" in protocol else FULL | protocol
    return playfit.load_game({"matrix": np.stack([row, column], -1).tolist(), "roles": roles, "protocol": protocol})


def group(players, top, payoff, **protocol):
    member = {"count": players, "action_range": [0, top], "payoff": payoff}
    return playfit.load_game({"roles": {"member": member}, "protocol": FULL | protocol})


def forecasts(model, game, payoffs, rounds, estimated=None):
    """The first role's probabilities before each of the `rounds`: a match, a round in it, and the two actions."""
    facts = {"feedback": "forgone", "people": 1, "horizon": 99, "rounds": 10, "prepared": prepare(model, [game], 0)}

    def play(key):
        players = Players.of(model, game.rules, 0, estimated, True, **facts)
        state, found = model.start(players.at(1), key), []
        for number, (match, round, own, other) in enumerate(rounds, 1):
            setting = replace(players.at(number), match=match, round_in_match=round)
            found.append(model.choose(state, setting, key)[0, :, 0])
            chosen, forgone = np.eye(len(payoffs))[own][None, :, None], payoffs[None, :, other, None]
            state = model.learn(state, playfit.Feedback(chosen, forgone[0, own], {"forgone": forgone}), setting)
        return found

    with jax.enable_x64(True):
        return np.array(play(jax.random.key(0)))


def test_a_first_impression_by_hand():
    hunt = np.array([[3.0, 3], [0, 5]])
    edge = np.array([[1.5, -1], [-1.5, 1]]) / np.sqrt((1.5**2 + 1) / 2)
    first = softmax(2 * edge @ [0.5, 0.5])
    second = softmax(2 * edge @ ((0.5 + first) / 2))
    third = softmax(2 * edge @ ((0.5 + first + second / 2) / 2.5))
    reasoned = (first + second / 2 + third / 6) / (5 / 3)
    intuitive = softmax(1.5 * np.array([0.6, 1]) + 0.8 * np.array([0.6, 0]) / 0.65)
    found = Default(reasoners=0.4, acuity=2, fairness=1.5, caution=0.8).prepare(pair(hunt), 1)["impression"]
    assert found == pytest.approx(0.4 * reasoned + 0.6 * intuitive)


def test_the_plans_of_a_dilemma_and_a_public_good_by_hand():
    plan = Default().prepare(pair(DILEMMA), 0)
    assert (plan["part"].tolist(), plan["gain"], plan["at_stake"], plan["temptation"]) == ([0, 1], 15, 28, 0.4)
    plan = Default().prepare(group(4, 100, "140 + total - 0.4 * action - 0.02 * action ** 2"), 0)
    assert plan["part"].argmax() == 90
    assert plan["kindness"] == pytest.approx((np.arange(101) - 15) / 75)


def test_roles_of_different_sizes_share_one_plan():
    roles = {
        name: {"count": count, "action_range": [0, top], "payoff": "0.5 * total - action"}
        for name, count, top in [("poor", 2, 3), ("rich", 1, 5), ("middling", 3, 4)]
    }
    game = playfit.load_game({"roles": roles, "protocol": FULL})
    for role, top in enumerate([3, 5, 4]):
        prepared = Default().prepare(game, role)
        assert prepared["kindness"] == pytest.approx(np.arange(top + 1) / prepared["part"].argmax())
        assert prepared["can rest on"].tolist() == [True] + [False] * top


@pytest.mark.parametrize("game", ["matching-pennies", "two-by-two", "volunteers-dilemma"])
def test_some_games_have_no_plan(game):
    assert not Default().prepare(playfit.load_game(game), 0)["exists"]


@pytest.mark.slow
def test_two_matches_of_a_dilemma_by_hand():
    model, game = Default(**SET), pair(DILEMMA, rounds=3, matches=2, pool=2)
    rounds = [(1, 1, 1, 0), (1, 2, 0, 0), (1, 3, 1, 1), (2, 1, 1, 1)]
    found = forecasts(model, game, DILEMMA, rounds)[:, 1]

    def promise(ahead):
        return 0.5 * np.log((1 + ahead) * np.sqrt(15 / (23 + 1.5)))

    def willing(will, ahead, match=1):
        return 5 / 6 * expit(will + promise(ahead)) * np.exp(-0.8 * 0.4 * np.sqrt(match) / 4**ahead)

    def mixed(chance, cooperative, selfish):
        return chance * cooperative + (1 - chance) * selfish

    def answer(trust, ahead, selfish):
        aim = trust + expit(promise(ahead)) * (1 - trust) - 0.1 * 0.4
        return mixed(willing(4 - 10 * (1 - trust), ahead), expit((aim - 0.5) / 0.2**2), selfish)

    expected = [
        mixed(willing(-1, 2), 1, model.prepare(game, 0)["impression"][1]),
        answer(0.4, 1, 0.5),
        answer(0.3, 0, 0.25),  # having defected without regret, half keep to it
        mixed(willing(-1 + 0.2 * (-13 + 0 + 15) / 15, 2, match=2), 1, 0.5),
    ]
    assert found == pytest.approx(expected)


@pytest.mark.slow
def test_where_play_cannot_rest_people_neither_settle_nor_explore_by_their_first_impression():
    prizes = np.array([[9.0, 0], [0, 1]])
    model, game = Default(**SET | {"novelty": 1}), pair(prizes, 1.0 - np.eye(2))
    first, second = forecasts(model, game, prizes, [(1, 1, 0, 0), (1, 2, 0, 0)])
    assert first[0] > 0.6
    assert second == pytest.approx(0.5)


def test_a_first_round_that_is_set_or_estimated_is_kept():
    rounds = [(1, 1, 1, 1)]
    assert forecasts(Default(), pair(DILEMMA, first_round=[0.9, 0.1]), DILEMMA, rounds)[0] == pytest.approx([0.9, 0.1])
    estimated = np.array([[[0.2], [0.8]]])
    assert forecasts(Default(), pair(DILEMMA), DILEMMA, rounds, estimated)[0] == pytest.approx([0.2, 0.8])


@pytest.mark.slow
def test_unit_zero_labels_and_order_change_nothing():
    row, column = np.array([[2.0, 9, 4], [0, 7, 1], [1, 8, 3]]), np.array([[3.0, 0, 1], [11, 8, 9], [6, 2, 5]])
    rounds = [(1, 1, 1, 1), (1, 2, 1, 0), (1, 3, 0, 0), (1, 4, 2, 2), (2, 1, 1, 1), (2, 2, 0, 1)]
    protocol = {"rounds": 4, "matches": 2, "pool": 2}
    game = pair(row, column, **protocol)
    assert Default().prepare(game, 0)["exists"]
    found = forecasts(Default(), game, row, rounds)
    rows, columns = [2, 0, 1], [1, 0, 2]
    moved = [(match, round, rows.index(own), columns.index(other)) for match, round, own, other in rounds]
    for unit, zero in [(1e-6, 0), (5000, -70_000)]:
        new_row, new_column = (unit * each[rows][:, columns] + zero for each in (row, column))
        game = pair(new_row, new_column, labels="zyx", **protocol)
        assert forecasts(Default(), game, new_row, moved) == pytest.approx(found[:, rows], abs=1e-7)


def test_a_symmetric_game_is_the_same_with_one_role_or_two():
    chicken = np.array([[3.0, 1], [4, 0]])
    one_role = group(2, 1, "(0 if other else 4) if action else (1 if other else 3)")
    for name, value in Default().prepare(pair(chicken), 1).items():
        assert Default().prepare(one_role, 0)[name] == pytest.approx(value)


@pytest.mark.parametrize(
    "game", ["asymmetric-information", "risky-choice", "market-entry"], ids=["tree", "alone", "rules untold"]
)
def test_people_who_cannot_think_the_game_through_only_learn(game):
    assert Default().prepare(playfit.load_game(game), 0) == {}


@pytest.mark.parametrize(("actions", "payoff"), [(3, "1"), (0, "total"), (3, "action")])
def test_games_in_which_little_matters_give_probabilities(actions, payoff):
    prepared = Default().prepare(group(3, actions, payoff), 0)
    assert all(np.isfinite(part).all() for part in prepared.values())
    assert prepared["impression"].sum() == pytest.approx(1)


@pytest.mark.slow
def test_the_largest_games_are_thought_through():
    prepared = Default().prepare(group(1000, 1000, "0.01 * total - action", rounds=2), 0)
    assert prepared["part"].argmax() == 1000


@pytest.mark.slow
def test_a_shock_that_all_share_does_not_blur_what_the_other_did():
    roles = {"player": {"count": 2, "actions": ["d", "c"], "payoff": "4 * other - action + size * shock"}}
    game = {"parameters": {"size": 0}, "chance": {"shock": {"values": [-1, 1]}}, "roles": roles, "protocol": FULL}
    table = playfit.predict(game, "default(lam=0)", conditions={"size": [0, 50]}, groups=4000).table
    plain, shocked = table.query("statistic == 'rate_c'")["value"]
    assert shocked == pytest.approx(plain, abs=0.03)


@pytest.mark.slow
def test_cooperation_follows_the_shadow_of_the_future_and_comes_with_a_range():
    roles = {"player": {"count": 2, "actions": ["d", "c"], "payoff": "2 * other - action"}}
    protocol = {"continuation": "delta", "matches": 20, "pool": 5, "feedback": "full"}
    game = {"parameters": {"delta": 0.5}, "roles": roles, "protocol": protocol}
    result = playfit.predict(game, conditions={"delta": [0.3, 0.75, 0.9]}, groups=500)
    rates = result.table.query("statistic == 'rate_c'")
    assert (np.diff(rates["value"]) > 0.1).all()
    assert (rates["range_high"] - rates["value"]).to_numpy() == pytest.approx(TESTED["dilemmas"].margin)
    assert "repeated prisoner's dilemmas" in result.notes[0]
    drawn = result.plot().axes[0].collections[0].get_segments()
    assert np.array(drawn)[..., 0] == pytest.approx(rates[["range_low", "range_high"]].to_numpy())


@pytest.mark.slow
def test_the_shipped_values_fit_the_entry_games():
    table = playfit.score("market-entry", "default", groups=1024).table
    assert table["nmsd"][0] < 1.3


def test_each_real_experiment_is_of_its_own_kind():
    observed = pd.read_csv(shared("prediction/observed.csv"), usecols=["family", "game"]).drop_duplicates()
    for family, name in observed.to_numpy():
        assert family_of(playfit.load_game(shared(f"prediction/games/{name}.toml"))) == family, name


@pytest.mark.parametrize(
    ("game", "family"),
    [
        *[("market-entry", "entry"), ("minimum-effort", "coordination"), ("matching-pennies", "mixed")],
        *[("noisy-dilemma", None), ("asymmetric-information", None), ("beauty-contest", None)],
    ],
)
def test_the_kinds_of_the_catalogue(game, family):
    assert family_of(playfit.load_game(game)) == family


def test_a_range_is_on_the_scale_of_the_actions_and_only_where_such_games_were_tested():
    games = {"goods": group(4, 20, "0.4 * total - action"), "market": group(4, 20, "action * (50 - total)")}
    rows = [(name, "member", statistic, 1.0) for name in games for statistic in ("mean_action", "efficiency")]
    notes = model_notes([role_models("default", games["goods"])], games)
    table = with_ranges(pd.DataFrame(rows, columns=["condition", "role", "statistic", "value"]), games)
    assert table.loc[0, ["range_low", "range_high"]].tolist() == [0, 1 + 20 * TESTED["contributions"].margin]
    assert table["range_low"][1:].isna().all()
    assert "No game of this kind" in notes[1]
    assert "1 of these 2 conditions" in notes[1]
