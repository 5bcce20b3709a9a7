"""An `Agent` is the model that `replay` shows, a move at a time."""

import json

import jax
import numpy as np
import pandas as pd
import pytest
from support import Coin, game_tables

import playfit
from playfit import Agent, InputError

MATCHES = {"rounds": 3, "matches": 3, "pool": 1}
SHOCK = game_tables(
    "cost * action * shock - total", count=2, parameters={"cost": 1}, chance={"shock": {"values": [1, 3]}}
)


def stored(agent):
    return json.loads(json.dumps(agent.state, allow_nan=False))


def assert_follows_replay(model, game, play, role=None):
    """One person's history, with the agent stored and restored before every move."""
    replayed = playfit.replay(play, model, game=game).table
    subject = play["subject"][play["role"] == (role or play["role"])].iloc[0]
    own, agent, found = play[play["subject"] == subject], Agent(model, game, role), []
    for row, ends in zip(own.to_dict("records"), own["match"].diff(-1) != 0, strict=True):
        agent = Agent(model, game, role, state=stored(agent))
        found.append(agent.probabilities(**{name: row[name] for name in game.parameters if name in row})[row["action"]])
        agent = Agent(model, game, role, state=stored(agent))
        group = play.query("group == @row['group'] and match == @row['match'] and round == @row['round']")
        others = group[group["subject"] != subject].get("realised", group["action"][group["subject"] != subject])
        draws = {each.name: row[each.name] for each in game.rules.chance}
        agent.learn(row["action"], others, match_ends=ends, realised=row.get("realised"), draws=draws)
    np.testing.assert_allclose(found, replayed["p_chosen"][replayed["subject"] == subject], rtol=1e-10)
    assert np.ptp(found) > 0.01


def random_play(game, groups=1):
    """Three matches of three rounds in fixed groups."""
    rows = pd.MultiIndex.from_product(
        [range(groups), range(1, 4), range(1, 4), range(game.players)], names=["group", "match", "round", "seat"]
    ).to_frame(index=False)
    roles, generator = [game.roles[game.rules.seats[seat]] for seat in rows["seat"]], np.random.default_rng(1)
    rows["role"], rows["subject"] = [each.name for each in roles], rows["group"] * game.players + rows["seat"] + 1
    for name in ["action", "realised"][: 1 + game.rules.is_noisy]:
        rows[name] = [str(generator.choice(each.actions)) for each in roles]
    return rows


@pytest.mark.parametrize(
    ("model", "game", "protocol", "role"),
    [
        ("irl_sg", "prisoners-dilemma", {}, None),
        ("sticky(ewa(lam=0.05), kappa=0.5)", "minimum-effort", {"carry_over": False}, None),
        ("ba", "matching-pennies", {}, "column"),
        ("grim2", "noisy-dilemma", {}, None),
    ],
)
def test_probabilities_along_a_history_are_those_of_replay(model, game, protocol, role):
    game = playfit.load_game(game, protocol=MATCHES | protocol)
    assert_follows_replay(model, game, random_play(game), role and game.roles[1].name)


def test_with_chance_draws_and_a_parameter_that_changes_each_round():
    game = playfit.load_game(SHOCK, protocol=MATCHES)
    play = random_play(game)
    assert_follows_replay("sfp", game, play.assign(shock=np.where(play["round"] == 2, 3, 1), cost=play["round"]))


@pytest.mark.slow
def test_a_saved_fit_starts_from_its_estimated_first_round(tmp_path):
    game = playfit.load_game("prisoners-dilemma", protocol=MATCHES)
    play = random_play(game, groups=6)
    play.loc[(play["match"] == 1) & (play["round"] == 1) & (play["group"] > 0), "action"] = "cooperate"
    playfit.fit(play, "sfp(lam=0.5, w=0.2)", game=game, heterogeneity="none").save(file := tmp_path / "fit.json")
    assert Agent(file, game).probabilities()["cooperate"] > 0.7
    assert_follows_replay(str(file), game, play)


def test_a_type_is_drawn_once_by_the_shares_and_kept_when_learning_restarts():
    game = playfit.load_game("prisoners-dilemma", protocol=MATCHES | {"carry_over": False})
    people = playfit.Population.mixture(
        (0.25, playfit.load_model("allc(tremble=0)")), (0.75, playfit.load_model("alld(tremble=0)"))
    )
    cooperators = []
    for seed in range(100):
        agent = Agent(people, game, seed=seed)
        first = agent.choose()
        agent.learn(first, ["defect"], match_ends=True)
        assert agent.choose() == first
        cooperators.append(first == "cooperate")
    assert np.mean(cooperators) == pytest.approx(0.25, abs=0.12)


def test_moves_follow_the_probabilities_and_a_restored_agent_makes_the_same_without_compiling(caplog):
    agent = Agent(Coin(), "stag-hunt", seed=5)
    label, chance = next(iter(agent.probabilities().items()))
    agent.learn(label, [label])
    state, moves = stored(agent), [agent.choose() for _ in range(400)]
    assert moves.count(label) / 400 == pytest.approx(chance, abs=0.08)
    with jax.log_compiles():
        again = Agent(Coin(), "stag-hunt", state=state)
        assert [again.choose() for _ in range(400)] == moves
        again.learn(label, [label])
    assert not caplog.records
    assert Agent(Coin(), "stag-hunt").probabilities() != Agent(Coin(), "stag-hunt").probabilities()


def test_matches_of_a_known_length_end_by_themselves():
    agent, moves = Agent("grim(tremble=0)", "prisoners-dilemma", protocol=MATCHES), ""
    for _ in range(12):  # which is longer than the protocol
        agent.learn(action := agent.choose(), "defect")
        moves += action[0]
    assert moves == "cdd" * 4


def test_a_model_that_remembers_every_round_says_when_it_has_no_more_room():
    agent = Agent("ibl", game_tables(rounds=2, feedback="obtained"), seed=1)
    for _ in range(2):
        agent = Agent("ibl", game_tables(rounds=2, feedback="obtained"), state=stored(agent))
        agent.learn(agent.choose())
    with pytest.raises(InputError, match="room to remember the 2 rounds"):
        agent.learn(agent.choose())


def test_a_payoff_does_for_a_model_that_needs_no_more():
    agent = Agent("rl(lam=1, w=0.5, reference=0)", SHOCK)
    with pytest.raises(InputError, match="Give `payoff`"):
        agent.learn(1, [0])
    agent.learn(1, payoff=2)
    assert agent.probabilities()["1"] == pytest.approx(1 / (1 + np.exp(-1)))


@pytest.mark.parametrize(
    ("round", "message"),
    [
        ({"action": "on"}, "`action`: unknown action 'on'. Choose from: 0, 1"),
        ({"others": [2]}, "`others`: unknown action 2"),
        ({"others": [0, 1]}, "which makes 1 .player., and it lists 2"),
        ({"others": None}, "Give their actions as `others`"),
        ({"draws": None}, "Give what was drawn"),
        ({"draws": {"shock": 2}}, "The game draws 1, 3"),
        ({"payoff": 7}, "given as 7, but .* pays 2 for these moves"),
        ({"payoff": "much"}, "Give a finite number"),
    ],
)
def test_a_bad_round_is_refused_and_changes_nothing(round, message):
    agent = Agent("sfp", SHOCK)
    before = agent.state
    with pytest.raises(InputError, match=message):
        agent.learn(**{"action": 1, "others": [0], "draws": {"shock": 3}} | round)
    assert agent.state == before


def test_what_an_agent_cannot_be_is_refused():
    with pytest.raises(InputError, match="give the agent's `role`"):
        Agent("rl", "matching-pennies")
    state = Agent("sfp", SHOCK).state
    with pytest.raises(InputError, match=r"with the model sfp, and not sfp\(w=0.5\)"):
        Agent("sfp(w=0.5)", SHOCK, state=state)
    with pytest.raises(InputError, match=r"json\.loads"):
        Agent("sfp", SHOCK, state=json.dumps(state))
