"""Equilibria of games with stages, private values or a network, against trees and textbooks."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import playfit
from playfit import NotApplicable, load_game, solve

ONCE = {"rounds": 1, "feedback": "full"}
PRIVATE = {"per": "player", "seen_by": "self"}


def game_of(**tables):
    return load_game(tables | {"protocol": ONCE})


def signalling():
    """Beer and quiche (Cho and Kreps 1987). The second mover sees the breakfast, and not who is strong."""
    return game_of(
        chance={"strong": {"values": [0, 1], "probabilities": [0.1, 0.9], **PRIVATE}},
        roles={
            "guest": {"payoff": "(meal == strong) + 2 * (1 - duel)"},
            "bully": {"payoff": "duel != sum(strong, over=guest)"},
        },
        stages={
            "meal": {"role": "guest", "actions": ["quiche", "beer"]},
            "duel": {"role": "bully", "actions": ["no", "yes"]},
        },
    )


def informed():
    """Only the seller knows what the good is worth, and the buyer infers it from the price."""
    return game_of(
        chance={"quality": {"range": [1, 3], "seen_by": "seller"}},
        roles={"seller": {"payoff": "(price - quality) * buys"}, "buyer": {"payoff": "(1.5 * quality - price) * buys"}},
        stages={
            "price": {"role": "seller", "action_range": [1, 4]},
            "buys": {"role": "buyer", "actions": ["no", "yes"]},
        },
    )


def common_value():
    return game_of(
        chance={"worth": {"range": [1, 3]}, "error": {"range": [0, 1], "per": "player"}},
        terms={"signal": "worth + error"},
        roles={
            "bidder": {
                "count": 2,
                "action_range": [0, 3],
                "sees": "signal",
                "payoff": "(worth - action) / ties(action) if rank(action) == 1 else 0",
            }
        },
    )


def star():
    role = {
        "count": 3,
        "action_range": [1, 3],
        "payoff": "2 * min(action, min(action, over=neighbours)) - 0.8 * action",
    }
    return game_of(network={"shape": "star"}, roles={"worker": role})


def duopoly(stages):
    firms = {name: {"payoff": f"(99 - q1 - q2) * {own}"} for name, own in (("one", "q1"), ("two", "q2"))}
    amount = {"action_range": [0, 100], "continuous": True}
    return game_of(roles=firms, stages={"q1": {"role": "one", **amount}, "q2": {"role": "two", **amount, **stages}})


def bystander():
    """The taker cannot tell apart the gifts that leave no choice."""
    return game_of(
        roles={"giver": {"payoff": "-gift"}, "taker": {"payoff": "gift + takes"}},
        stages={
            "gift": {"role": "giver", "action_range": [0, 3]},
            "takes": {"role": "taker", "actions": ["no", "yes"], "only_if": "gift > 2", "sees": []},
        },
    )


def budget():
    """Points go to the targets in turn, so it matters where one sits."""
    role = {"count": 3, "action_range": [0, 1], "payoff": "sum(action) / 2 - action - given(fine) / 3 - received(fine)"}
    fine = {"about": "each other member", "action_range": [0, 1], "only_if": "their(action) == 0", "in_all": 1}
    return game_of(roles={"member": role}, stages={"fine": fine})


SMALL = {
    "ultimatum": lambda: load_game("ultimatum"),
    "trust": lambda: load_game("trust", {"endowment": 4}),
    "centipede": lambda: load_game("centipede"),
    "first price": lambda: load_game("first-price-auction", {"size": 3, "top": 2}),
    "second price": lambda: load_game("second-price-auction", {"size": 2, "top": 4}),
    "punishment": lambda: load_game("punishment", {"size": 3, "endowment": 1, "points": 1}),
    "signalling": signalling,
    "common value": common_value,
    "star": star,
}


def strategies(table):
    return table.assign(action=table["action"].astype(str)).set_index(["role", "information_set", "action"])


@pytest.mark.parametrize("name", SMALL)
def test_logit_equilibria_agree_with_those_of_the_converted_trees(name, tmp_path):
    game = SMALL[name]()
    playfit.write_gambit(game, tmp_path / "game.efg")
    own, tree = solve(game, qre=1.3).table, solve(tmp_path / "game.efg", qre=1.3, agent=True).table
    seats = own["information_set"].str.extract(r"^position = (\d)")[0].fillna("1")
    several = own["role"].map({role.name: role.count > 1 for role in game.roles})
    own["role"] = own["role"].where(~several, own["role"] + " " + seats)
    own["information_set"] = own["information_set"].str.replace(r"^position = \d(, )?", "", regex=True)
    own, tree = strategies(own.replace({"information_set": {"": "start"}})), strategies(tree)
    assert len(own) == tree.index.get_level_values("role").isin(own.index.get_level_values("role")).sum()
    for column in ("probability", "payoff", "regret"):
        np.testing.assert_allclose(own[column], tree.loc[own.index, column], atol=1e-6)


def test_a_payoff_weighs_the_unseen_moves_that_leave_no_choice():
    gifts = np.exp(-np.arange(4)) / np.exp(-np.arange(4)).sum()
    paid = solve(bystander(), qre=1).table.groupby("role")["payoff"].first()
    assert paid["taker"] == pytest.approx(gifts @ [0, 1, 2, 3 + 1 / (1 + np.exp(-1))])


def test_every_position_is_listed_where_targets_are_taken_in_turn():
    found = solve(budget(), qre=1)
    gives = found.table.query("stage == 'action' and action == 1")["probability"]
    assert len(gives) == 3 and np.ptp(gives) > 0.01
    assert found.statistics.set_index("statistic")["value"]["rate_1"] == pytest.approx(gives.mean())


@pytest.mark.parametrize("name", ["signalling", "first price", "common value", "star", "punishment"])
def test_nobody_gains_by_leaving_the_equilibrium(name):
    assert solve(SMALL[name]()).table["regret"].max() < 1e-8


def test_the_logit_equilibrium_of_the_ultimatum_game_by_hand():
    table, offers = solve("ultimatum", qre=0.7).table, np.arange(11)
    accepted = 1 / (1 + np.exp(-0.7 * offers))
    np.testing.assert_allclose(table.query("action == 'accept'")["probability"], accepted)
    np.testing.assert_allclose(table.query("stage == 'offer'")["probability"], softmax(0.7 * (10 - offers) * accepted))


def test_a_buyer_infers_from_the_price_what_only_the_seller_sees():
    table = solve(informed(), qre=2).table
    asked = table.query("stage == 'price'")["probability"].to_numpy().reshape(3, 4)
    bought, quality, price = table.query("action == 'yes'")["probability"].to_numpy(), *np.ogrid[1:4, 1:5]
    np.testing.assert_allclose(asked, softmax(2 * (price - quality) * bought, axis=1))
    gain = (asked * (1.5 * quality - price)).sum(0) / asked.sum(0)
    np.testing.assert_allclose(bought, 1 / (1 + np.exp(-2 * gain)))


def test_in_the_ultimatum_game_the_least_that_is_surely_accepted_is_offered():
    played = solve("ultimatum").table.query("probability == 1")
    assert played.query("role == 'proposer'")["action"].astype(int).tolist() == [1]
    assert played.query("action == 'accept'")["seen"].tolist() == list(range(1, 11))


def test_in_the_centipede_game_everyone_takes():
    assert solve("centipede").table.query("probability == 1")["action"].tolist() == ["take"] * 4


def test_in_a_second_price_auction_people_bid_their_values():
    played = solve("second-price-auction", parameters={"top": 30}).table.query("probability == 1")
    assert played["action"].tolist() == played["seen"].tolist() == list(range(31))


def test_in_a_first_price_auction_of_three_people_bid_two_thirds_of_their_values():
    table = solve("first-price-auction", parameters={"size": 3, "top": 15}).table
    bids = (table["action"] * table["probability"]).groupby(table["seen"]).sum()
    np.testing.assert_allclose(bids, bids.index * 2 / 3, atol=1)


def test_a_cournot_market_has_its_textbook_quantity_between_the_steps():
    table = solve("cournot-market", parameters={"size": 3, "demand": 31}).table
    assert table[["action", "probability", "kind"]].to_numpy().tolist() == [[7.5, 1, "continuous"]]
    assert table["payoff"][0] == pytest.approx(7.5**2)


@pytest.mark.parametrize(("stages", "amounts"), [({}, [49.5, 24.75]), ({"with_previous": True}, [33, 33])])
def test_a_leader_makes_twice_as_much_as_a_follower(stages, amounts):
    found = solve(duopoly(stages)).table.query("kind == 'continuous'")
    assert found["action"].tolist() == pytest.approx(amounts, abs=1e-3)


def test_a_price_that_can_be_undercut_between_the_steps_is_not_called_an_equilibrium_there():
    payoff = "(action - 2.5) / ties(action) if action == min(action) else 0"
    table = solve(
        game_of(roles={"firm": {"count": 2, "action_range": [0, 6], "continuous": True, "payoff": payoff}})
    ).table
    assert table.query("kind == 'continuous'")["action"].tolist() in ([], [pytest.approx(2.5, abs=1e-4)])


def test_a_strategy_is_drawn_as_a_curve_and_printed_in_brief():
    result = solve("first-price-auction", qre=1, parameters={"size": 2, "top": 30})
    ((name, chart),) = result.charts()
    lines = chart.paint.keywords["table"]
    assert (name, lines["x"].tolist()) == ("strategies", list(range(31)))
    assert lines["value"].mean() == pytest.approx(result.statistics["value"].item())
    assert "11 of 31 information sets" in str(result)
    assert len(solve("ultimatum", conditions=pd.DataFrame({"pie": [4, 6]})).plot().axes) == 2


def test_a_game_that_is_too_large_or_that_changes_is_refused():
    with pytest.raises(NotApplicable, match=r"10\^18 ways"):
        solve("punishment")
    with pytest.raises(NotApplicable, match="has a stock"):
        solve("fishery", qre=1)
