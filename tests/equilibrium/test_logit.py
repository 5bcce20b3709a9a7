import numpy as np
import pytest
from example_trees import formula_game, kuhn_poker, matrix_game, random_tree
from scipy.optimize import brentq
from scipy.special import expit, softmax

from playfit.equilibrium import logit_equilibrium, nash_equilibrium, solve
from playfit.errors import InputError, NotApplicable
from playfit.games import build_tree, load_game
from playfit.games.files.conversions import table_of


@pytest.mark.parametrize(
    ("p", "published"),
    [
        (0.50, [0.7019, 0.7019, 0.6747, 0.6747, 0.7019, 0.6747, 0.5]),
        (0.34, [0.7551, 0.6354, 0.4777, 0.7926, 0.6761, 0.6360, 0.6853]),
    ],
)
def test_the_normal_form_equilibrium_of_the_asymmetric_information_game(p, published):
    result = solve("asymmetric-information", qre=6.67, parameters={"p": p})
    values = result.statistics.set_index("statistic")["value"]
    first_move = result.to_frame().query("information_set == 'start'")["probability"].iloc[0]
    names = ["sda1_left", "sda1_right", "brcr_after_a", "brcr_after_b", "sda1", "brcr"]
    assert [*values[names], first_move] == pytest.approx(published, abs=5e-5)
    assert "Normal-form logit" in result.title
    assert "Agent logit" in solve("asymmetric-information", qre=6.67, agent=True).title


def test_entry_at_a_fair_gamble():
    table = solve("market-entry", qre=1, parameters={"k": 5, "ph": 0.5, "h": 8, "l": -8}).to_frame()
    assert table["probability"][1] == pytest.approx(0.369, abs=5e-4)
    assert table["probability"][1] == pytest.approx(brentq(lambda p: p - expit(5 - 15 * p), 0, 1), abs=1e-11)


@pytest.mark.parametrize("lam", [0, 1e-9, 0.03, 1, 17.3, 4000])
def test_a_large_group_is_accurate_at_any_precision(lam):
    exact = brentq(lambda p: p - expit(lam * 2 * (59 - 99 * p)), 0, 1, xtol=1e-15)
    assert logit_equilibrium(formula_game(100, "2 * (60 - total) * action"), lam)[0][0, 1] == pytest.approx(
        exact, abs=1e-10
    )


@pytest.mark.parametrize("seed", range(4))
def test_three_players_give_logit_replies(seed):
    payoffs = np.random.default_rng(seed).normal(size=(3, 2, 3, 4))
    game = matrix_game(*payoffs)
    for lam in (0.5, 8, 3):
        x, y, z = (own[0] for own in logit_equilibrium(game, lam))
        assert x == pytest.approx(softmax(lam * np.einsum("ijk,j,k", payoffs[0], y, z)), abs=1e-10)
        assert y == pytest.approx(softmax(lam * np.einsum("ijk,i,k", payoffs[1], x, z)), abs=1e-10)
        assert z == pytest.approx(softmax(lam * np.einsum("ijk,i,j", payoffs[2], x, y)), abs=1e-10)


@pytest.mark.parametrize("lam", [0, 2.5, 30])
def test_the_recursion_equals_a_logit_over_listed_strategies(lam):
    game = kuhn_poker()
    table = table_of(game.rules, game.scope)
    listed = logit_equilibrium(matrix_game(*np.moveaxis(table.payoffs, -1, 0)), lam)
    for role, labels, mixture, behaviour in zip(
        game.roles, table.strategies, listed, logit_equilibrium(game, lam), strict=True
    ):
        for each, row in zip(role.sets, behaviour, strict=True):
            using = [[f"{each.name}: {action}" in label.split("; ") for label in labels] for action in each.actions]
            weights = using @ mixture[0]
            assert row == pytest.approx(weights / weights.sum(), abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_agents_give_logit_replies_to_what_they_expect_at_their_set(seed):
    game = random_tree(seed, players=3)
    tree, play = game.rules, logit_equilibrium(game, 2.0, agent=True)
    chances, payoffs = tree.probabilities(game.scope, play), tree.payoffs(game.scope)
    for index, role in enumerate(tree.roles):
        for each, taken, row in zip(role.sets, tree.actions_taken(index).T, play[index], strict=True):
            actions = range(len(each.actions))
            values = np.array([np.average(payoffs[:, index], weights=chances * (taken == a)) for a in actions])
            assert row[actions] == pytest.approx(softmax(2.0 * values), abs=1e-10)


def test_an_agent_whom_chance_never_calls_on_still_replies():
    game = load_game("asymmetric-information", {"p": 1})
    informed, uninformed = logit_equilibrium(game, 2.0, agent=True)
    assert informed[6, 1] == pytest.approx(expit(2.0 * uninformed[1, 1]))


@pytest.mark.parametrize("lam", [1, 2, 2.0000001, 5, 100])
def test_the_path_goes_straight_through_a_bifurcation(lam):
    for size in (2, 3):
        game = matrix_game(np.eye(size), np.eye(size))
        assert np.concatenate(logit_equilibrium(game, lam)) == pytest.approx(np.full((2, size), 1 / size))


def test_a_symmetric_game_with_two_roles_stays_on_its_symmetric_branch():
    chicken = np.array([[0, 7], [2, 6]])
    game = matrix_game(chicken, chicken.T)
    for lam in np.geomspace(0.1, 1000, 30):
        exact = brentq(lambda p, lam=lam: p - expit(lam * (1 - 3 * p)), 0, 1, xtol=1e-15)
        assert [own[0, 0] for own in logit_equilibrium(game, lam)] == pytest.approx([exact, exact], abs=1e-9)
    assert [own[0, 0] for own in nash_equilibrium(game)] == pytest.approx([1 / 3, 1 / 3])
    assert "crosses another" in solve(game, qre=10).notes[-1]


def test_a_nearly_symmetric_game_does_not_jump_to_the_mixed_branch():
    payoffs = np.diag([1.0001, 1])
    assert [own[0, 0] for own in nash_equilibrium(matrix_game(payoffs, payoffs))] == [1, 1]


def test_a_branch_that_turns_back_gives_its_first_point_at_each_precision():
    """With one probability p, the branch is lambda = log odds / gain, which here rises, falls and rises again."""
    game = formula_game(9, "action * (1 + 40 * (total == 9))")
    odds = np.linspace(0, 30, 300_001)
    precisions = odds / (1 + 40 * expit(odds) ** 8)
    turn = precisions[np.argmax(np.diff(precisions) < 0)]
    below, above = (logit_equilibrium(game, turn * factor)[0][0, 1] for factor in (0.9999, 1.0001))
    assert below == pytest.approx(expit(odds[np.argmax(precisions >= 0.9999 * turn)]), abs=1e-4)
    assert above == pytest.approx(expit(odds[np.argmax(precisions >= 1.0001 * turn)]), abs=1e-4)
    assert above - below > 0.3


def test_only_lambda_times_the_payoffs_matters():
    small, large = (random_tree(3).with_parameters({"prize": prize}) for prize in (1, 1e6))
    for a, b in zip(logit_equilibrium(small, 4), logit_equilibrium(large, 4e-6), strict=True):
        assert a == pytest.approx(b, abs=1e-10)


def test_the_limit_of_agents_is_backward_induction():
    def ultimatum(play):
        offer = play.choose("proposer", [1, 3, 5])
        if play.choose("responder", ["accept", "reject"], knows=offer) == "accept":
            play.pay("proposer", 10 - offer)
            play.pay("responder", offer)

    game = build_tree(ultimatum, ["proposer", "responder"])
    for proposer, responder in (nash_equilibrium(game), logit_equilibrium(game, np.inf, agent=True)):
        assert proposer.tolist() == [[1, 0, 0]]
        assert responder.tolist() == [[1, 0]] * 3


def test_bad_precisions_are_refused():
    game = load_game("stag-hunt")
    for lam in (-1, np.nan):
        with pytest.raises(InputError, match="at least 0"):
            logit_equilibrium(game, lam)
    with pytest.raises(NotApplicable, match="past the limit"):
        logit_equilibrium(game, 1e300)
    with pytest.raises(InputError, match="`qre=`"):
        solve(game, agent=True)


def test_where_the_branch_cannot_be_followed_only_a_lone_pure_equilibrium_stands_in(monkeypatch):
    monkeypatch.setattr("playfit.equilibrium.path.MOST_STEPS", 2)
    travellers = formula_game(2, "minimum + 2 * (action < other) - 2 * (action > other)", actions=20)
    assert nash_equilibrium(travellers)[0][0, 0] == 1
    with pytest.raises(NotApplicable, match="smaller lambda"):
        logit_equilibrium(travellers, 50)
    with pytest.raises(NotApplicable, match="winds too much"):
        nash_equilibrium(formula_game(2, "(action == other) * (7 + action)"))
