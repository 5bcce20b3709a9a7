"""An `Agent` in stages, auctions, networks and trees."""

import json

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import playfit
from playfit import Agent, InputError


def reports_of(group, game):
    """All that happened in a group's round of simulated play, by name, as lists by position."""
    rules, found = game.rules, {}
    group = group.sort_values("position" if "position" in group else "subject")
    for each in rules.quantities:
        found[each.name] = group[each.name].tolist()
    for index, role in enumerate(rules.roles):
        for stage, columns in zip(role.stages, rules.decision_columns(index), strict=True):
            cells = group.loc[group["role"] == role.name, columns].astype(object)
            rows = cells.where(cells.notna(), None).to_numpy().tolist()
            found.setdefault(stage.name, []).extend(rows if stage.about_others else [row[0] for row in rows])
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("trust", "inequity(sfp(lam=0.3, w=0.4))"),
        ("centipede", "ewa(lam=2)"),
        ("first-price-auction", "risk(sfp(lam=0.3, w=0.4))"),
        ("punishment", "action=conditional_cooperation(deterrence=0.2), punish=inequity(sfp(lam=0.3, w=0.4))"),
        ("ring-effort", "sfp(lam=0.05, w=0.4)"),
        ("fishery", "sfp(lam=0.3, w=0.4)"),
    ],
)
def test_probabilities_are_those_of_replay(name, model):
    game = playfit.load_game(name, protocol={"rounds": 4})
    play = playfit.simulate(game, "uniform", groups=12).table
    own = play[play["subject"] == play["subject"].max()]
    role, found = game.roles[game.role_index(own["role"].iloc[0])], []
    make = {"role": role.name, "position": int(own["position"].iloc[0]) if "position" in own else game.players}
    agent, order = Agent(model, game, **make), {stage.name: stage.order for stage in game.rules.stages}
    for _, row in own.iterrows():
        reports = reports_of(play[(play["group"] == row["group"]) & (play["round"] == row["round"])], game)
        for stage, column in zip(role.stages, role.columns, strict=True):
            before = {key: each for key, each in reports.items() if order.get(key, -1) < stage.order}
            chances = agent.probabilities(stage.name, **before)
            agent = Agent(model, game, **make, state=json.loads(json.dumps(agent.state, allow_nan=False)))
            if stage.about_others:
                found += [each[str(row[f"{column}_{position}"])] for position, each in chances.items()]
            else:
                found.append(1 if pd.isna(row[column]) and not chances else chances[str(row[column])])
        agent.learn(payoff=row["payoff"], **reports)
    replayed = playfit.replay(play, model, game=game).table
    np.testing.assert_allclose(found, replayed["p_chosen"][replayed["subject"] == own["subject"].max()], rtol=1e-8)


def test_in_a_tree_it_names_its_information_set_and_learns_from_the_path():
    game = playfit.load_game("asymmetric-information")
    agent, tree = Agent("rl(lam=1, w=0.5)", game, game.roles[0].name), game.rules
    terminal = int(tree.payoffs(game.scope)[:, 0].argmax())
    first = tree.decisions.query("terminal == @terminal and role == 0").iloc[0]
    assert agent.probabilities(first["information_set"])[first["action"]] == 0.5
    path = tree.history(tree.terminals[terminal]).split(", ")
    with pytest.raises(InputError, match="the round goes on"):
        agent.learn(path[:-1])
    agent.learn(path)
    assert agent.probabilities(first["information_set"])[first["action"]] > 0.5


def test_it_remembers_its_own_choices_and_keeps_within_a_limit():
    agent = Agent("uniform", ROOT / "docs/examples/punishment.toml", "poor", position=2, seed=1)
    given = agent.choose()
    for _ in range(20):
        points = agent.choose("punish", action=[0, None, 5, 20])
        assert list(points) == [1, 3, 4] and sum(map(int, points.values())) <= 10
    assert agent.state["known"]["action"] == [0, int(given), 5, 20]


def test_what_a_decision_depends_on_must_be_given():
    agent = Agent("sfp", "trust", "receiver")
    with pytest.raises(InputError, match="returned depends on sent"):
        agent.choose()
    assert list(agent.probabilities(sent=1)) == ["0", "1", "2", "3"]
    with pytest.raises(InputError, match="`returned`: that is not open"):
        agent.learn(4)
    with pytest.raises(InputError, match="action is not decided before action"):
        Agent("sfp", "punishment").choose(action=[1, 2, 3, 4])


def test_a_fit_warns_of_payoffs_on_another_scale():
    people = playfit.Population.around(playfit.load_model("sfp"), {})
    people = playfit.Population(people.label, people.player_types, ((0.0, 1000.0),))
    with pytest.warns(UserWarning, match="0.01 times the range"):
        assert Agent(people, "ultimatum", "proposer").notes
