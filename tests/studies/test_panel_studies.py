import numpy as np
import pandas as pd
import pytest
from studies.by_hand import score_of

import playfit
from playfit.errors import InputError
from playfit.estimation.moments.panel_studies import study_from_panel

GAME = {
    "parameters": {"prize": 1},
    "roles": {"chooser": {"actions": ["a", "b"], "payoff": "prize * action"}},
    "protocol": {"rounds": 4, "feedback": "obtained"},
}


def panel_of(paths):
    """From each prize's list of people's choices; a capital letter is a timeout."""
    rows = [
        (f"{prize}-{person}", prize, round, action.lower(), action.isupper())
        for prize, people in paths.items()
        for person, path in enumerate(people)
        for round, action in enumerate(path, 1)
    ]
    return playfit.load_panel(pd.DataFrame(rows, columns=["subject", "prize", "round", "action", "timed_out"]), GAME)


def test_values_and_error_variances_by_hand():
    study = study_from_panel(panel_of({1: ["aaab", "abbb"], 2: ["bbbb", "aabb", "aaaa"], 3: ["abbA"]}))
    assert [target.name for target in study.targets] == ["rate_b", "efficiency", "alternation"]
    assert [game.parameters["prize"] for game in study.games.values()] == [1, 2, 3]
    assert study.observed[:, 0] == pytest.approx([0.5, 0.5, 2 / 3])
    between = np.var([0.25, 0.75], ddof=1), np.var([1, 0.5, 0], ddof=1)
    assert study.variances[0] == pytest.approx(np.mean([between[0] / 2, between[1] / 3, np.mean(between) / 1]))


def test_a_statistic_that_never_varies_is_left_out():
    study = study_from_panel(panel_of({1: ["aaab", "abbb"]}))
    assert [target.name for target in study.targets] == ["rate_b", "efficiency"]
    assert "alternation" in study.note


@pytest.mark.parametrize(
    ("paths", "message"),
    [({1: ["abab"], 2: ["aabb"]}, "two independent units"), ({1: ["aab", "abb"]}, "played 3 rounds")],
)
def test_data_that_cannot_make_a_study_are_refused(paths, message):
    with pytest.raises(InputError, match=message):
        study_from_panel(panel_of(paths))


@pytest.mark.slow
def test_the_true_model_scores_about_1_and_a_false_one_more():
    game = playfit.load_game("matching-pennies", protocol={"rounds": 10})
    conditions = pd.DataFrame({"heads_prize": np.linspace(2, 30, 30)})
    choices = playfit.simulate(game, "sfp", groups=12, conditions=conditions, seed=5, workers=1).to_frame()
    study = study_from_panel(playfit.load_panel(choices, game), blocks=2)
    assert 0.75 < score_of("sfp", study, 512)[0] < 1.3
    assert score_of("sfp(lam=0)", study, 512)[0] > 2


def test_trees_and_people_who_change_roles_are_refused():
    rows = {"subject": [1, 2, 1, 2], "group": 1, "role": [1, 2, 1, 2], "round": 1, "stage": [1, 1, 2, 2]}
    tree = playfit.load_panel(pd.DataFrame(rows).assign(action="A", state="Left"), "asymmetric-information")
    with pytest.raises(InputError, match="is a game tree"):
        study_from_panel(tree)
    swapping = pd.DataFrame({"subject": 1, "round": [1, 2], "role": [1, 2], "action": 0})
    with pytest.raises(InputError, match="people change roles"):
        study_from_panel(playfit.load_panel(swapping, "matching-pennies"))
