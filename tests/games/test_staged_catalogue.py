"""The catalogue's games in stages, and the examples for real experiments, against arithmetic done by hand."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, shared

import playfit


def round_of(game, parameters=None, **columns):
    """The panel of one group's first round."""
    rows = pd.DataFrame(columns).assign(group=1, round=1)
    return playfit.load_panel(rows.assign(subject=rows.index + 1), game, parameters=parameters)


def payoffs(panel):
    return panel.rows.drop_duplicates(["person", "round"])["payoff"].tolist()


def test_the_closest_guess_wins_and_ties_split():
    panel = round_of("closest-guess", action=[10, 30, 20, 90])  # the target is 25
    assert payoffs(panel) == [0, 5, 5, 0]
    forgone = panel.feedback(0).forgone[0, :, 0]  # against 30, 20 and 90, a guess of g makes the target (140 + g)/6
    assert forgone[[19, 26, 28, 30, 31]].tolist() == [0, 10, 10, 5, 0]


def test_the_highest_bid_wins_its_value_less_the_bid():
    panel = round_of("first-price-auction", action=[40, 40, 10, 0], value=[100, 50, 20, 0])
    assert payoffs(panel) == [30, 5, 0, 0]
    forgone = panel.feedback(0).forgone[0]  # the options are 0%, 5%, ... of the value, and four beyond it
    assert forgone[[7, 8, 9, 20], 0].tolist() == [0, 30, 55, 0]
    assert forgone[[20, 21, 24], 2].tolist() == [0, 0, -80]


def test_one_contestant_wins_and_other_efforts_count_for_their_mean():
    panel = round_of("lottery-contest", action=[30, 10], won=[0, 1])
    assert payoffs(panel) == [70, 190]
    seen = panel.feedback(0)
    np.testing.assert_allclose(seen.forgone[0, [0, 10, 30, 40], 0], [100, 140, 70, 140])
    np.testing.assert_allclose(seen.expected[0, 30, 0], 145)
    np.testing.assert_allclose(round_of("lottery-contest", action=[0, 0], won=[1, 0]).feedback(0).expected[0, 0], 150)
    with pytest.raises(playfit.InputError, match="one winner"):
        round_of("lottery-contest", action=[30, 10], won=[1, 1])
    with pytest.raises(playfit.InputError, match="won is not a value"):
        round_of("lottery-contest", action=[0, 10], won=[1, 0])


def test_a_contest_is_checked_without_its_draw():
    assert payoffs(round_of("lottery-contest", action=[30, 10], payoff=[70, 190])) == [70, 190]
    with pytest.raises(playfit.InputError, match="is not what Lottery contest pays"):
        round_of("lottery-contest", action=[30, 10], payoff=[71, 190])


def test_the_contest_has_its_textbook_equilibrium():
    played = playfit.solve("lottery-contest").table.query("probability > 0")
    assert played[["action", "probability", "payoff"]].to_numpy().tolist() == [[25, 1, pytest.approx(125)]]


def test_the_receiver_returns_part_of_what_arrived():
    panel = round_of("trust", role=["sender", "receiver"], action=[4, 5])
    assert payoffs(panel) == [11, 7]
    assert panel.legal.sum(1).tolist() == [11, 13]
    assert panel.feedback(1).forgone[0, [0, 15, 30], 0].tolist() == [12, 6, 0]
    assert payoffs(round_of("trust", role=["sender", "receiver"], sent=4, returned=5)) == [11, 7]
    assert payoffs(round_of("trust", role=["sender", "receiver"], action=[0, None])) == [10, 0]
    with pytest.raises(playfit.InputError, match="returned is not an action that is open"):
        round_of("trust", role=["sender", "receiver"], action=[4, 13])


def test_the_games_of_two_who_move_in_turn():
    assert payoffs(round_of("ultimatum", role=["proposer", "responder"], action=[3, "accept"])) == [7, 3]
    assert payoffs(round_of("ultimatum", role=["proposer", "responder"], offer=3, answer="reject")) == [0, 0]
    assert payoffs(round_of("gift-exchange", role=["firm", "worker"], action=[60, 5])) == [30, 32]
    moves = {"move1": "pass", "move2": "pass", "move3": "take", "move4": None}
    assert payoffs(round_of("centipede", role=["first", "second"], **moves)) == pytest.approx([1.6, 0.4])


def test_the_second_price_is_paid_and_in_an_all_pay_auction_every_bid():
    assert payoffs(round_of("second-price-auction", action=[90, 40, 10, 0], value=[70, 50, 20, 0])) == [30, 0, 0, 0]
    assert payoffs(round_of("all-pay-auction", action=[30, 10])) == [170, 90]
    assert payoffs(round_of("all-pay-auction", action=[30, 30])) == [120, 120]


def test_a_cournot_market_takes_quantities_between_its_steps():
    assert payoffs(round_of("cournot-market", action=[19.8] * 4)) == pytest.approx([19.8**2] * 4)
    assert payoffs(round_of("cournot-market", action=[100, 20, 0, 0])) == [-100, -20, 0, 0]


def test_points_cost_the_giver_and_harm_the_target():
    points = {"punish_1": [0, 0, 0], "punish_2": [1, 0, 0], "punish_3": [4, 2, 0]}
    panel = round_of("punishment", {"size": 3}, position=[1, 2, 3], action=[20, 10, 0], **points)
    assert payoffs(panel) == [12 - 5, 22 - 2 - 3, 32 - 18]
    first = panel.rows[panel.rows["person"] == 0]
    assert first["cell"].tolist() == [0, 2, 1]  # the contribution, and then targets 10 and 20 below one's own
    assert panel.feedback(0).forgone[1, :3, 0].tolist() == [11, 10, 9]  # with 0, 1 or 2 points for the free rider
    by_position = round_of(
        "punishment",
        {"size": 3},
        position=[3, 2, 1],
        action=[20, 10, 0],
        punish_1=[4, 2, 0],
        punish_2=[1, 0, 0],
        punish_3=0,
    )
    assert payoffs(by_position) == payoffs(panel)


def test_only_neighbours_count_on_a_ring():
    panel = round_of("ring-effort", {"size": 5}, position=[1, 2, 3, 4, 5], action=[7, 6, 5, 4, 1])
    assert payoffs(panel) == [10, 100, 90, 40, 70]
    assert panel.feedback(0).others[0][0, :, 1].tolist() == [0, 0, 0, 0, 1, 0, 1]


def test_the_stock_regrows_and_is_shared_when_short():
    rows = pd.DataFrame(
        {"subject": [1, 2] * 3, "group": 1, "round": [1, 1, 2, 2, 3, 3], "action": [6, 4, 10, 10, 2, 0]}
    )
    parameters = {"size": 2, "capacity": 20}
    assert payoffs(playfit.load_panel(rows, "fishery", parameters=parameters)) == [6, 7.5, 0, 4, 7.5, 0]
    with pytest.raises(playfit.InputError, match="fish is not the game's"):
        playfit.load_panel(rows.assign(fish=[20, 20, 10, 10, 0, 0]), "fishery", parameters=parameters)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "lam", "groups"),
    [
        ("closest-guess", 0.8, 60),
        ("first-price-auction", 0.5, 40),
        ("lottery-contest", 0.1, 50),
        ("trust", 0.5, 60),
        ("punishment", 0.4, 40),
        ("ring-effort", 0.06, 20),
        ("fishery", 0.4, 40),
    ],
)
def test_simulated_play_gives_back_the_learner(name, lam, groups):
    play = playfit.simulate(name, f"sfp(lam={lam}, w=0.3)", groups=groups, seed=1)
    fit = playfit.fit(play, "sfp", game=name, heterogeneity="none", first_round=False, starts=1)
    table = fit.table.set_index("parameter").loc[["lam", "w"]]
    assert (abs(table["estimate"] - [lam, 0.3]) < 3.5 * table["std_error"]).all()
    assert (table["std_error"] < 0.2 * table["estimate"]).all()


@pytest.mark.parametrize(
    ("name", "rows"), [("beauty-contest", 2368), ("trust", 6480), ("punishment", 3800), ("lottery-contest", 2560)]
)
def test_the_examples_give_every_recorded_payoff(name, rows):
    game = ROOT / "docs" / "examples" / f"{name}.toml"
    panel = playfit.load_panel(shared(f"data/experiments/{name}/play.csv"), game)
    assert f"The game gives the recorded payoff in {rows:,} rows." in panel.notes
    assert playfit.load_panel(panel.to_frame(), game).digest == panel.digest
