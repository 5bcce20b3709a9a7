import jax
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import shared

import playfit
from playfit.api.trust import TESTED, family_of, model_notes, with_ranges
from playfit.engine.players import Players, prepare
from playfit.models import Default
from playfit.models.default.imagination import Imagination
from playfit.models.naming import role_models

FULL = {"rounds": 10, "feedback": "full"}
DILEMMA = np.array([[25.0, 50], [12, 40]])
"""Defect first, and then cooperate."""


def pair(row, column=None, labels="abcd", first_round=None, **protocol):
    column = row.T if column is None else column
    roles = {"row": {"actions": list(labels[: len(row)])}, "column": {"actions": list(labels[: row.shape[1]])}}
    if first_round:
        roles["row"]["first_round"] = first_round
    return playfit.load_game(
        {"matrix": np.stack([row, column], -1).tolist(), "roles": roles, "protocol": FULL | protocol}
    )


def group(players, top, payoff, **protocol):
    member = {"count": players, "action_range": [0, top], "payoff": payoff}
    return playfit.load_game({"roles": {"member": member}, "protocol": FULL | protocol})


def first_choices(game, role=0):
    """[cell, option], over all temperaments."""
    return Default().prepare(game, role)["impression"][:, 0].mean(0)


def forecasts(model, game, payoffs, rounds, estimated=None):
    """[round, action, person]: the first role's probabilities before each of the `rounds`, which are both actions."""
    facts = {"feedback": "forgone", "people": 64, "horizon": 99, "rounds": 10, "prepared": prepare(model, [game], 0)}
    with jax.enable_x64(True):
        players, key, found = Players.of(model, game.rules, 0, estimated, True, **facts), jax.random.key(0), []
        state = players.model.start(players.at(1), key)
        for number, (own, other) in enumerate(rounds, 1):
            setting = players.told(round_in_match=number).at(number)
            found.append(players.model.choose(state, setting, key)[0])
            chosen, forgone = np.eye(len(payoffs))[own][None, :, None], payoffs[None, :, other, None]
            state = players.model.learn(state, playfit.Feedback(chosen, forgone[0, own], {"forgone": forgone}), setting)
    return np.array(found)


def random_games(count, seed):
    """Matrices of a few whole numbers, so that ties are common, each with some rounds of play."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        yield *random.integers(0, 5, (2, 3, 3)).astype(float), random.integers(0, 3, (5, 2)).tolist(), random


def assert_alike(game, other, tolerance):
    for role in range(len(game.roles)):
        one, two = Default().prepare(game, role), Default().prepare(other, role)
        for name in one:
            assert np.asarray(one[name]) == pytest.approx(two[name], abs=tolerance), name


def test_a_small_game_is_imagined_exactly():
    imagined = Imagination(pair(DILEMMA))
    rounds = imagined.rounds(imagined.decisions[0], [None, np.array([[0.25, 0.75]])])
    paid = imagined.zero + imagined.unit * rounds.mean(rounds.paid)[:, 0]
    assert paid == pytest.approx(np.array([[43.75, 33], [15.25, 42.5]]))


def test_an_offer_is_imagined_with_its_answers():
    imagined = Imagination(playfit.load_game("ultimatum"))
    rounds = imagined.rounds(imagined.decisions[0], [imagined.even[0], np.tile([0.25, 0.75], (5, 1))])
    assert imagined.zero + imagined.unit * rounds.mean(rounds.paid[0])[0] == pytest.approx(0.75 * (10 - np.arange(11)))


def test_the_plans_of_a_dilemma_and_a_public_good_by_hand():
    plan = Default().prepare(pair(DILEMMA), 0)
    assert plan["part"][0] == pytest.approx([0, 1], abs=1e-6)
    assert plan["zero"] + plan["unit"] * plan["selfish"] == pytest.approx(25)
    assert plan["temptation"] == pytest.approx(10 / (25 + 0.1 * plan["unit"]))
    plan = Default().prepare(group(4, 20, "0.4 * total - action"), 0)
    assert plan["part"].argmax() == 20
    assert plan["kindness"][0] == pytest.approx(np.arange(21) / 20, abs=0.02)


@pytest.mark.parametrize("game", ["matching-pennies", "dictator"])
def test_no_plan_matters_where_the_sum_of_payoffs_is_fixed(game):
    assert Default().prepare(playfit.load_game(game), 0)["matters"].max() < 0.02


def test_no_plan_matters_where_selfish_play_never_rests():
    row, column = np.array([[11.0, 4], [8, 12]]), np.array([[8.0, 17], [7, 5]])
    assert max(Default().prepare(pair(row, column), role)["matters"].max() for role in (0, 1)) < 0.03


@pytest.mark.slow
def test_cooperation_in_a_dilemma_by_hand():
    """The learner chooses evenly after the first round, so the rest is the answer to kindness."""
    learner = {"eps": 0, "pi": 0, "lam": 0, "settling": 0, "prudence": 0}
    bond = {"variety": 0, "shadow": 0, "loyalty": 4, "reciprocity": 10, "memory": 0.75, "shading": 0, "endgame": 0}
    found = forecasts(Default(**learner, **bond), pair(DILEMMA), DILEMMA, [(1, 0), (0, 0), (1, 1)])[1:, 1].mean(1)
    trust = np.array([0.4, 0.3])
    willing = 0.9 * expit(4 - 10 * (1 - trust))
    assert found == pytest.approx(willing * expit(trust / 2 / 0.2**2) + (1 - willing) / 2, abs=0.01)


def test_a_first_round_that_is_set_or_estimated_is_kept():
    given = forecasts(Default(), pair(DILEMMA, first_round=[0.9, 0.1]), DILEMMA, [(1, 1)])
    estimated = forecasts(Default(), pair(DILEMMA), DILEMMA, [(1, 1)], np.array([[[0.2], [0.8]]]))
    assert (given[0, 0], estimated[0, 0]) == (pytest.approx(0.9), pytest.approx(0.2))


@pytest.mark.slow
def test_unit_zero_labels_and_order_change_nothing():
    rows, columns = [2, 0, 1], [1, 0, 2]
    for row, column, rounds, _ in random_games(4, 0):
        found = forecasts(Default(), pair(row, column), row, rounds)
        moved = [(rows.index(own), columns.index(other)) for own, other in rounds]
        for unit, zero in [(1e-6, 0), (5000, -70_000)]:
            new_row, new_column = (unit * each[rows][:, columns] + zero for each in (row, column))
            game = pair(new_row, new_column, labels="zyx")
            assert forecasts(Default(), game, new_row, moved) == pytest.approx(found[:, rows], abs=1e-6)


@pytest.mark.slow
def test_breaking_ties_by_a_trifle_changes_play_by_a_trifle():
    for row, column, rounds, random in random_games(25, 1):
        new_row, new_column = (each + 1e-4 * random.uniform(-1, 1, (3, 3)) for each in (row, column))
        found = forecasts(Default(), pair(new_row, new_column), new_row, rounds)
        assert found == pytest.approx(forecasts(Default(), pair(row, column), row, rounds), abs=0.02)


@pytest.mark.parametrize("mpcr", [0.5, 1])
def test_nothing_jumps_where_a_public_good_begins_or_stops_being_a_dilemma(mpcr):
    below, above = (Default().prepare(group(2, 10, f"{mpcr + by} * total - action"), 0) for by in (-1e-4, 1e-4))
    assert below["impression"] == pytest.approx(above["impression"], abs=0.02)
    assert below["matters"] * below["part"] == pytest.approx(above["matters"] * above["part"], abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_the_spelling_of_a_random_formula_changes_nothing(seed):
    a, b, c = np.random.default_rng(seed).uniform(0.2, 1, 3).round(2)
    plain = group(4, 10, f"{a} * total - action + {b} * minimum - {c} * action ** 2 / 10")
    spelt = f"{a} * (sum(action, over=others) + action) - action + {b} * min(action) - {c} * action * action / 10"
    assert first_choices(group(4, 10, f"{spelt} + 0 * round")) == pytest.approx(first_choices(plain), abs=0.01)


def test_a_list_of_terms_tells_people_the_rules():
    assert_alike(*(group(4, 10, "0.5 * total - action", feedback=each) for each in ("full", ["total"])), 0.01)


def test_a_symmetric_game_is_the_same_with_one_role_or_two():
    chicken = np.array([[3.0, 1], [4, 0]])
    assert_alike(group(2, 1, "(0 if other else 4) if action else (1 if other else 3)"), pair(chicken), 1e-9)


def test_a_dominated_choice_that_helps_nobody_is_rare():
    rates = []
    for row, column, _, random in random_games(30, 2):
        row[2], column[2] = row[0] - random.uniform(0.5, 2, 3), column[0] - random.uniform(0, 1, 3)
        rates.append(first_choices(pair(row, column, rounds=1))[0, 2])
    assert np.mean(rates) < 0.05
    assert max(rates) < 0.2


@pytest.mark.parametrize("game", ["risky-choice", "market-entry"])
def test_people_who_are_not_told_the_rules_only_learn(game):
    assert Default().prepare(playfit.load_game(game), 0) == {}


@pytest.mark.parametrize(("actions", "payoff"), [(3, "1"), (0, "total"), (3, "action")])
def test_games_in_which_little_matters_give_probabilities(actions, payoff):
    game = group(3, actions, payoff)
    assert all(np.isfinite(part).all() for part in Default().prepare(game, 0).values())
    assert first_choices(game).sum() == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize("name", playfit.games().table["game"])
def test_every_game_of_the_catalogue_is_imagined(name):
    game = playfit.load_game(name, protocol={"feedback": "full"})
    for role in range(len(game.roles)):
        assert all(np.isfinite(part).all() for part in Default().prepare(game, role).values())
        assert first_choices(game, role).sum(1) == pytest.approx(1)
    assert family_of(game) in (None, *TESTED)


@pytest.mark.slow
def test_the_largest_games_are_thought_through():
    assert Default().prepare(group(300, 100, "0.01 * total - action", rounds=2), 0)["part"].argmax() == 100


@pytest.mark.slow
def test_offers_are_rejected_less_as_they_rise():
    play = playfit.simulate("ultimatum", groups=2000).table.query("role == 'responder'")
    rejected = first_choices(playfit.load_game("ultimatum"), 1)[:, 0]
    assert rejected[0] > rejected[1] > 0.1 > rejected[2]
    assert rejected[-1] < 0.01
    assert 0.05 < (play["action"] == "reject").mean() < 0.3


@pytest.mark.slow
def test_bids_follow_values():
    first, second = (playfit.simulate(f"{each}-price-auction", groups=200).table for each in ("first", "second"))
    assert (first["action"].astype(float) > first["value"]).mean() < 0.04
    assert second["action"].astype(float).corr(second["value"]) > 0.7


@pytest.mark.slow
def test_cooperation_follows_the_shadow_of_the_future_and_comes_with_a_range():
    roles = {"player": {"count": 2, "actions": ["d", "c"], "payoff": "2 * other - action"}}
    protocol = {"continuation": "delta", "matches": 20, "pool": 5, "feedback": "full"}
    game = {"parameters": {"delta": 0.5}, "roles": roles, "protocol": protocol}
    result = playfit.predict(game, conditions={"delta": [0.3, 0.75, 0.9]}, groups=500)
    rates = result.table.query("statistic == 'rate_c'")
    assert (np.diff(rates["value"]) > 0.1).all()
    assert rates["range_high"].tolist() == pytest.approx(
        (rates["value"] + TESTED["dilemmas"].margin).clip(0, 1).tolist()
    )
    assert "repeated prisoner's dilemmas" in result.notes[0]
    drawn = result.plot().axes[0].collections[0].get_segments()
    assert np.array(drawn)[..., 0] == pytest.approx(rates[["range_low", "range_high"]].to_numpy())


@pytest.mark.slow
def test_the_shipped_values_fit_the_entry_games():
    table = playfit.score("market-entry", "default", groups=1024).table
    assert table["nmsd"][0] < 1.2


@pytest.mark.slow
def test_each_real_experiment_is_of_its_own_kind():
    files = (pd.read_csv(shared(f"prediction/observed{each}.csv")) for each in ("", "-new"))
    families = pd.concat(files).groupby("game")["family"].first().to_dict()
    families |= {"patent-race": "mixed", "traveller-once": "competition"}  # as their payoffs make them
    assert {
        name: family_of(playfit.load_game(shared(f"prediction/games/{name}.toml"))) for name in families
    } == families


@pytest.mark.parametrize(
    ("game", "family"),
    [
        *[("market-entry", "entry"), ("minimum-effort", "coordination"), ("matching-pennies", "mixed")],
        *[("ultimatum", "sharing"), ("gift-exchange", "sequential"), ("beauty-contest", "guessing")],
        *[("all-pay-auction", "competition"), ("asymmetric-information", None), ("fishery", None)],
    ],
)
def test_the_kinds_of_the_catalogue(game, family):
    assert family_of(playfit.load_game(game)) == family


def test_a_kind_does_not_hang_on_a_pair_a_tie_or_a_low_return():
    assert family_of(group(2, 20, "0.75 * total - action")) == "contributions"
    assert family_of(group(4, 20, "0.1 * total - action")) is None
    assert family_of(pair(np.array([[25.0, 50], [25, 40]]))) == family_of(pair(DILEMMA)) == "dilemmas"


def test_a_range_is_on_the_scale_of_the_actions_and_only_where_such_games_were_tested():
    games = {"goods": group(4, 20, "0.4 * total - action"), "crowd": group(40, 20, "0.4 * total - action")}
    rows = [(name, "member", statistic, 1.0) for name in games for statistic in ("mean_action", "efficiency")]
    notes = model_notes([role_models("default", games["goods"])], games)
    table = with_ranges(pd.DataFrame(rows, columns=["condition", "role", "statistic", "value"]), games)
    assert table.loc[0, ["range_low", "range_high"]].tolist() == [0, 1 + 20 * TESTED["contributions"].margin]
    assert table["range_low"][1:].isna().all()
    assert "No game of this kind" in notes[1]
    assert "1 of these 2 conditions" in notes[1]
