"""Fits find the values at which preferences, reasoning and the simple rules were simulated."""

import pytest
from support import game_tables
from worked_rounds import symmetric

import playfit

CYCLE = symmetric([[6, 5, 1], [8, 1, 0], [0, 7, 3]], "abc", rounds=8)
FIRMS = playfit.load_game(game_tables("action * (9 - total)", actions=5, count=3, rounds=8))
PENNIES = playfit.load_game("matching-pennies").with_parameters({"heads_prize": 2}).with_protocol({"rounds": 20})
REPLY = "cournot(lam=0.5)"
CASES = {
    "inequity(cournot(*), *)": (CYCLE, {"lam": 0.5}, {"alpha": 0.6, "beta": 0.3}),
    "altruism(ba(lam=0.5, delta=0.3), *)": (CYCLE, {"a": 0.4}),
    f"risk({REPLY}, reference=4, *)": (CYCLE, {"r": 0.4, "loss": 1.8}),
    f"level_k(charness_rabin({REPLY}, *), *)": (CYCLE, {"rho": 0.4, "sigma": -0.3}, {"tau": 1}),
    f"cognitive_hierarchy({REPLY}, *)": (CYCLE, {"tau": 1}),
    "quantal_hierarchy(spillover(rl(lam=1, w=0.5), *), lam=1, *)": (FIRMS, {"width": 0.8}, {"tau": 1}),
    "conditional_cooperation(first_belief=10, *)": (FIRMS, {"intercept": 3, "slope": 0.9, "noise": 4, "memory": 0.5}),
    "win_stay(*)": (CYCLE, {"aspiration": 5.5, "tremble": 0.1}),
    "imitate(*)": (FIRMS, {"tremble": 0.2}),
    "direction(*)": (FIRMS, {"stay": 0.4, "tremble": 0.1}),
    "influence(*)": (PENNIES, {"lam": 1, "eta": 0.2, "kappa": 0.2}),
}


@pytest.mark.slow
@pytest.mark.parametrize("model", CASES)
def test_parameters_are_recovered(model):
    game, *values = CASES[model]  # for each star
    truth = {name: value for each in values for name, value in each.items()}
    named = [", ".join(f"{name}={value}" for name, value in each.items()) for each in values]
    panel = playfit.load_panel(playfit.simulate(game, model.replace("*", "{}").format(*named), groups=400), game)
    # A first round by reasoning is not estimated again, though the default is to estimate one.
    fit = playfit.fit(
        panel, model.replace("*", ""), heterogeneity="none", first_round=None if "tau" in truth else False
    )
    assert fit.estimates == pytest.approx(truth, rel=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["action_sampling", "payoff_sampling"])
def test_the_true_sample_size_scores_best(name):
    game = playfit.load_game("two-by-two").with_protocol({"rounds": 50})
    panel = playfit.load_panel(playfit.simulate(game, f"{name}(n=3)", groups=40), game)
    ranking = playfit.score(panel, [f"{name}(n={n})" for n in (2, 3, 4)]).table
    assert ranking["model"].iloc[0] == f"{name}(n=3)"
