import numpy as np
import pandas as pd
import pytest
from example_trees import formula_game, kuhn_poker, matrix_game, random_tree, staged_game
from support import shared

from playfit import limits
from playfit.equilibrium import nash_equilibrium, solve
from playfit.equilibrium.logit import form_of
from playfit.equilibrium.minimax import OptimalPlans, minimax
from playfit.errors import NotApplicable
from playfit.games import load_game
from playfit.games.files.conversions import table_of

DEGENERATE = np.array([[3, 3], [2, 5], [0, 6]]), np.array([[3, 3], [2, 6], [3, 1]])


def points(result):
    """[equilibrium, probability]."""
    table = result.to_frame()
    return table["probability"].to_numpy().reshape(table["equilibrium"].max(), -1)


def as_set(rows):
    return sorted(np.round(list(rows), 8).tolist())


def regrets(game, play):
    """Found apart from the solvers, by listing every reduced strategy."""
    table, mixtures = table_of(game.rules, game.scope), []
    for role, labels, own in zip(game.roles, table.strategies, play, strict=True):
        chance = {
            f"{s.name}: {a}": p
            for s, row in zip(role.sets, own, strict=True)
            for a, p in zip(s.actions, row, strict=False)
        }
        mixtures.append(np.array([np.prod([chance.get(move, 1) for move in label.split("; ")]) for label in labels]))
    found = []
    for seat, own in enumerate(mixtures):
        values = np.moveaxis(table.payoffs[..., seat], seat, 0)
        for other in reversed(mixtures[:seat] + mixtures[seat + 1 :]):
            values = values @ other
        found.append(values.max() - own @ values)
    return found


def by_programme(game):
    form = form_of(game)
    play = minimax(form, OptimalPlans.of(form))
    return form.strategies(play), form.payoffs(play)[0]


def test_the_columns_of_the_interface_come_first():
    result = solve("matching-pennies")
    assert result.render("csv").startswith("equilibrium,role,information_set,action,probability,payoff,regret,")
    assert points(result).tolist() == [pytest.approx([0.5] * 4)]
    assert "continuum" not in repr(result)


def test_table_two():
    published = pd.read_csv(shared("figures/asymmetric-information/table2.csv"))
    for p, rows in published.groupby("p"):
        result = solve("asymmetric-information", parameters={"p": p})
        table = result.to_frame()
        ours = {f"p_{row.statistic}": (row.low, row.high) for row in result.statistics.itertuples()}
        ours |= {f"payoff_{row.role}": (row.payoff,) * 2 for row in table.itertuples()}
        ours["p_player2_stage1_a"] = tuple(table.query("information_set == 'start'")[["low", "high"]].iloc[0])
        for row in rows.itertuples():
            # The paper's range for brcr is over any play of Player 1. Against the equilibrium it is one number.
            expected = (0.75, 0.75) if (p, row.variable) == (0.5, "p_brcr") else (row.value_low, row.value_high)
            assert ours[row.variable] == pytest.approx(expected, abs=5e-4), row.variable
        assert "continuum" in " ".join(result.notes)


def test_the_range_of_a_move_that_only_has_to_deter():
    table = solve("asymmetric-information", parameters={"p": 0.34}).to_frame().set_index(["information_set", "action"])
    assert table.loc[("Left", "A"), ["probability", "low", "high"]].tolist() == pytest.approx([33 / 34] * 3)
    assert table.loc[("Right B A", "B"), ["probability", "low", "high"]].tolist() == pytest.approx([1, 1 / 33, 1])


@pytest.mark.parametrize("p", [0, 0.001, 0.2, 1 / 3, 0.34, 0.5, 0.66, 0.9, 1])
def test_the_value_at_any_p_by_both_methods(p):
    game, m = load_game("asymmetric-information", {"p": p}), min(p, 1 - p)
    corner, value = by_programme(game)
    table = solve(game).to_frame()
    assert [value, table["payoff"][0]] == pytest.approx([min(2 * m, (1 + m) / 2)] * 2, abs=1e-12)
    assert max(*regrets(game, corner), *regrets(game, nash_equilibrium(game)), *table["regret"]) < 1e-12


@pytest.mark.parametrize(("p", "brcr"), [(0.5, [0.75] * 4), (0.34, [0.5, 0.5, 1, 1])])
def test_the_chosen_equilibrium_is_central_and_undominated(p, brcr):
    game = load_game("asymmetric-information", {"p": p})
    informed, uninformed = (
        own[role.slots == 0][[each.stage == 1 for each in role.sets]]
        for role, own in zip(game.roles, nash_equilibrium(game), strict=True)
    )
    assert informed.tolist() == [1] * 8
    assert uninformed == pytest.approx(brcr, abs=1e-8)


def test_kuhn_poker():
    result = solve(kuhn_poker())
    assert result.to_frame()["payoff"].iloc[[0, -1]].tolist() == pytest.approx([-1 / 18, 1 / 18])
    assert result.statistics[["low", "high"]].iloc[0].tolist() == pytest.approx([0, 1 / 3])
    assert 0.01 < result.statistics["value"][0] < 0.32


@pytest.mark.slow
@pytest.mark.parametrize("p", [0.5, 0.34])
def test_three_stages_agree_by_both_methods_and_at_any_scale(p):
    small, large = (solve(staged_game(3, p, prize)).to_frame() for prize in (1, 1e6))
    assert small["payoff"][0] == pytest.approx(by_programme(staged_game(3, p))[1], abs=1e-12)
    assert large["payoff"].to_numpy() == pytest.approx(1e6 * small["payoff"].to_numpy())
    columns = ["probability", "low", "high"]
    assert large[columns].to_numpy() == pytest.approx(small[columns].to_numpy(), abs=1e-5, nan_ok=True)


def test_a_constant_sum_tree_too_large_for_the_path_gets_the_programme(monkeypatch):
    monkeypatch.setattr(limits, "LOGIT_CHOICES", 10)
    table = solve("asymmetric-information", parameters={"p": 0.41}).to_frame()
    assert (table["kind"][0], table["payoff"][0]) == ("linear programme", pytest.approx(0.705))
    with pytest.raises(NotApplicable, match="past the limit of 10"):
        solve(random_tree(99))


def test_a_large_constant_sum_matrix():
    payoffs = np.random.default_rng(0).normal(size=(30, 30))
    x, y = points(solve(matrix_game(payoffs, -payoffs))).reshape(2, 30)
    assert (payoffs @ y).max() == pytest.approx((x @ payoffs).min(), abs=1e-10)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_a_degenerate_game_has_a_segment_and_a_point(scale):
    result = solve(matrix_game(*(scale * payoffs for payoffs in DEGENERATE)))
    expected = [[1, 0, 0, 1, 0], [1, 0, 0, 2 / 3, 1 / 3], [0, 1 / 3, 2 / 3, 1 / 3, 2 / 3]]
    assert points(result) == pytest.approx(np.array(expected))
    firsts = result.to_frame().query("role == 'p1' and action == 'a0'")
    assert firsts["continuum"].fillna(0).tolist() == [1, 1, 0]
    assert firsts["low"].tolist() == pytest.approx([2 / 3, 2 / 3, 1 / 3])


@pytest.mark.parametrize("seed", range(15))
def test_bimatrix_games_agree_with_nashpy(seed):
    nashpy = pytest.importorskip("nashpy")
    payoffs = np.random.default_rng(seed).normal(size=(2, 3 + seed % 2, 4))
    theirs = map(np.concatenate, nashpy.Game(*payoffs).vertex_enumeration())
    assert as_set(points(solve(matrix_game(*payoffs)))) == as_set(theirs)


@pytest.mark.parametrize("seed", range(12))
def test_the_logit_limit_of_a_degenerate_game_lies_among_its_extreme_equilibria(seed):
    a, b = np.random.default_rng(seed).integers(0, 3, (2, 4, 3))
    result = solve(matrix_game(a, b))
    limit = np.hstack(nash_equilibrium(matrix_game(a, b)))[0]
    for x, y in (np.split(point, [4]) for point in [*points(result), limit]):
        assert max((a @ y).max() - x @ a @ y, (x @ b).max() - x @ b @ y) < 1e-9
    low, high = (result.to_frame()[end].to_numpy().reshape(-1, 7) for end in ("low", "high"))
    assert ((low - 1e-8 <= limit) & (limit <= high + 1e-8)).all(axis=1).any()
    assert as_set(points(solve(matrix_game(a * 1e6 / 3 + 5, b / 7)))) == as_set(points(result))


@pytest.mark.parametrize("seed", range(18))
def test_nobody_gains_by_leaving_the_equilibrium_of_a_random_tree(seed):
    game = random_tree(seed, players=2 + (seed % 3 == 0), depth=3, constant_sum=seed % 3 == 1)
    assert max(regrets(game, nash_equilibrium(game))) < 1e-8


def test_entry_lists_the_mixed_equilibrium_and_the_shares():
    table = solve("market-entry-12").to_frame().query("action == 'enter'")
    assert table["kind"].tolist() == ["mixed", "shares", "shares"]
    assert table["probability"].tolist() == pytest.approx([7 / 11, 7 / 12, 8 / 12])
    assert table["payoff"].tolist() == pytest.approx([1, 1 + 2 * 7 / 12, 1])


def test_a_continuum_of_many_players_is_reported_and_isolated_points_are_not():
    assert solve(formula_game(4, "total - action")).to_frame()["continuum"].notna().any()
    assert solve(formula_game(4, "2 * minimum - action", actions=3)).to_frame()["continuum"].isna().all()


@pytest.mark.parametrize(
    ("name", "count", "payoff"),
    [
        ("2x2x2.nfg", 9, 9),
        ("winkels.nfg", 12, None),
        ("oneill.nfg", 1, -0.2),
        ("pd.nfg", 1, 1),
        ("e04.nfg", 3, None),
        ("cent2.nfg", 1, 1.38),
        ("cent2.efg", 1, 1.38),
        ("centcs6.efg", 1, 1.6),
        ("sww1.efg", 1, 6),
        ("selten1975_fig1.efg", 1, 1),
        ("bagwell1995.efg", 1, None),
        ("bayes2a.efg", 1, None),
    ],
)
def test_gambits_games_solve(name, count, payoff):
    game = load_game(shared(f"data/gambit/{name}"))
    table = solve(game).to_frame()
    assert table["equilibrium"].max() == count
    assert table["regret"].max() < 1e-12
    assert payoff is None or table["payoff"][0] == pytest.approx(payoff)
    assert name.endswith(".nfg") or max(regrets(game, nash_equilibrium(game))) < 1e-12


def test_imperfect_recall_is_refused_by_name():
    with pytest.raises(NotApplicable, match="imperfect recall"):
        solve(shared("data/gambit/gilboa1997_fig1.efg"))
