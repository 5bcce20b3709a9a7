"""Simulated play of trees: against exact probabilities, read back, and fitted."""

import numpy as np
import pytest
from example_trees import kuhn_poker, staged_game
from scipy.stats import chisquare
from support import shared

import playfit
from playfit.data.loading import load_panel
from playfit.describing import statistics_by_block
from playfit.models import Ba

KEYS = ["role", "block", "statistic"]


@pytest.mark.slow
def test_paths_have_their_exact_probabilities():
    lopsided = {"player1": {"sda1": 0.8, "sda2": 0.3}, "player2": {"start": [0.35, 0.65], "brcr": 0.75}}
    game = playfit.load_game("asymmetric-information", {"p": 0.34}).with_initial(first_round=lopsided)
    play = playfit.simulate(game, "re0(strength=1e12)", groups=400).table
    paths = play.sort_values(["stage", "role"]).groupby(["group", "round"])
    counts = (paths["state"].first() + " " + paths["action"].sum()).value_counts()

    def exact(state, a1, b1, a2, b2):
        sda = "A" if state == "Left" else "B"
        chances = [(state == "Left", 0.34), (a1 == sda, 0.8), (b1 == "A", 0.35), (a2 == sda, 0.3), (b2 != a1, 0.75)]
        return np.prod([chance if happened else 1 - chance for happened, chance in chances])

    expected = [counts.sum() * exact(path.split()[0], *path.split()[1]) for path in counts.index]
    assert len(counts) == 32
    assert chisquare(counts, expected).pvalue > 0.001


@pytest.mark.slow
def test_observed_statistics_are_those_that_predict_gives():
    game = kuhn_poker()
    predicted = playfit.predict(game, "ba(lam=2, delta=0.1)", groups=150, blocks=2).table.set_index(KEYS)["value"]
    panel = load_panel(playfit.simulate(game, Ba(lam=2, delta=0.1), groups=150), game)
    observed = statistics_by_block(panel, 2).set_index(KEYS)["value"]
    assert observed.to_dict() == pytest.approx(predicted.to_dict(), abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(("build", "first_round"), [(kuhn_poker, None), (staged_game, False)])
def test_simulated_play_gives_back_the_parameters(build, first_round):
    game, truth = build().with_protocol({"rounds": 20}), {"lam": 2, "delta": 0.1}
    play = playfit.simulate(game, Ba(**truth), groups=80).table.sample(frac=1, random_state=0)
    fit = playfit.fit(play, "ba", game=game, heterogeneity="none", first_round=first_round, starts=1)
    fitted = fit.to_frame().set_index("parameter")
    for name, value in truth.items():
        assert abs(fitted["estimate"][name] - value) < 3 * fitted["std_error"][name]
    assert fitted["std_error"]["lam"] < 0.2
    assert fitted["std_error"]["delta"] < 0.2


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bagwell1995", "bayes2a", "cent2", "centcs6", "selten1975_fig1", "sww1"])
def test_gambit_trees_simulate_and_read_back(name):
    game = playfit.load_game(shared(f"data/gambit/{name}.efg"), None, {"rounds": 5})
    play = playfit.simulate(game, "re0", groups=20).table
    panel = load_panel(play.sample(frac=1, random_state=0), game)
    assert panel.rows["action"].count() == play["action"].count()
    assert panel.rows.groupby("person")["step"].max().eq(4).all()
    assert load_panel(play.drop(columns=["stage", "information_set"]), game).digest == panel.digest


@pytest.mark.slow
@pytest.mark.parametrize("name", ["2x2x2", "cent2", "e04", "oneill", "pd", "winkels"])
def test_gambit_tables_simulate_and_read_back(name):
    game = playfit.load_game(shared(f"data/gambit/{name}.nfg"), None, {"rounds": 2})
    assert len(load_panel(playfit.simulate(game, "uniform", groups=3), game).rows) == 6 * game.players


def test_a_set_that_is_reached_twice_is_refused():
    with pytest.raises(playfit.NotApplicable, match="imperfect recall"):
        playfit.simulate(shared("data/gambit/gilboa1997_fig1.efg"), "re0")
