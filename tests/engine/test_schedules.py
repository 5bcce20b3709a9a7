"""Protocols that take a schedule: roles redrawn, rounds without feedback, networks, and people who meet conditions."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from manual import assert_quotes
from support import ROOT, game_tables, values_of

import playfit
from playfit.describing.blocks import statistics_by_block
from playfit.engine.drawn_schedules import drawn_schedule, needs_schedule
from playfit.engine.schedule import Timetable
from playfit.errors import InputError
from playfit.games import load_game


def naming(network, people=8, **role):
    return {
        "network": network,
        "roles": {"namer": {"count": 2, "actions": list("abc"), "payoff": "1 if action == other else 0"} | role},
        "protocol": {"rounds": 6, "matching": "network", "pool": people // 2, "feedback": "full"},
    }


def drawn(game, pools=50, **protocol):
    game = load_game(game, protocol=protocol)
    return drawn_schedule([game], pools, 1, 10_000, np.random.default_rng(0))


class Echo(playfit.Model):
    """Takes an action that all its feedback so far and all its clocks help to pick, so any difference shows in play."""

    needs = "full"
    by_set = True

    def start(self, setting, key):
        return jnp.zeros(setting.people, jnp.int32)

    def choose(self, mark, setting, key):
        sets, count = setting.shape[0], setting.legal.sum(1, keepdims=True)
        mark = mark + setting.round + 2 * setting.match + 5 * setting.round_in_match
        mark += sum(jnp.floor(7 * signal + 0.3141).astype(jnp.int32) for signal in setting.signals.values())
        picked = np.arange(setting.shape[1])[:, None] == (mark + np.arange(sets)[:, None, None]) % count
        return jnp.where(setting.round == 1, setting.evenly(), picked)

    def learn(self, mark, feedback, setting):
        parts = [feedback.chosen, feedback.payoff, feedback.others_payoffs, *feedback.others, feedback.match_ends]
        if "forgone" in setting.rules.reveals:
            parts += [feedback.forgone, feedback.expected]
        mark = 31 * mark + setting.round + setting.match + setting.round_in_match
        for part in parts:
            whole = jnp.floor(part * 5 + 0.3141).astype(jnp.int32)
            place = np.arange(1, whole.shape[-2] + 1)[:, None] if whole.ndim > 2 else 1
            mark += (whole * place).reshape(-1, setting.people).sum(0)
        return mark % 997


def assert_replayed(play, game, folder):
    """Every choice after a person's first feedback in a role gets the chance that Echo gave it in simulation."""
    play.to_csv(folder / "play.csv", index=False)
    panel = playfit.load_panel(folder / "play.csv", game)
    assert any("recorded payoff" in note for note in panel.notes)
    rounds = panel.rows.assign(teaches=panel.teaches).drop_duplicates(["sequence", "step"])
    first = rounds[rounds["teaches"]].groupby("sequence")["step"].min()
    later = panel.rows[panel.chosen & (panel.rows["step"] > panel.rows["sequence"].map(first))]
    keys = ["subject", "match", "round"]
    forecasts = playfit.replay(panel, Echo()).table.assign(match=lambda table: table.get("match", 1))
    chances = forecasts.astype(dict.fromkeys(keys, int)).merge(later[keys].astype(int).drop_duplicates())["p_chosen"]
    assert len(chances.dropna()) > 20
    assert (chances.dropna() == 1).all()
    return panel


IN_STAGES = {
    "chance": {"price": {"range": [1, 9], "every": "match"}},
    "stock": {"fund": {"start": 1, "next": "fund + asked - given_back", "range": [-9, 9]}},
    "roles": {"first": {"payoff": "fund + price * asked"}, "second": {"payoff": "asked * given_back - price"}},
    "stages": {
        "asked": {"role": "first", "action_range": [0, 2], "sees": []},
        "given_back": {"role": "second", "action_range": [0, 2], "sees": []},
    },
    "protocol": {"rounds": 1, "feedback": "full"},
}
SILENT = {"feedback_if": "round != 2 and round + match != 5"}
PROTOCOLS = {
    "roles and silence": (
        "matching-pennies",
        {"rounds": 4, "matches": 3, "matching": "random", "pool": 2, "redraw_roles": "round"} | SILENT,
    ),
    "a tree": (
        "asymmetric-information",
        {"continuation": 0.7, "matches": 3, "pool": 2, "redraw_roles": "match", "carry_over": False},
    ),
    "stages": (IN_STAGES, {"rounds": 4, "matches": 2, "pool": 2, "redraw_roles": "round"} | SILENT),
    "a network": (naming({"shape": "ring", "reach": 2}), {}),
}


@pytest.mark.slow
@pytest.mark.parametrize(("game", "protocol"), PROTOCOLS.values(), ids=PROTOCOLS)
def test_replay_gives_people_what_they_had_in_simulation(game, protocol, tmp_path):
    game = load_game(game, protocol=protocol | {"feedback": "full"})
    panel = assert_replayed(playfit.simulate(game, Echo(), groups=16).table, game, tmp_path)
    if "price" in panel.draws:  # a group's draw lasts its match, whoever has the first seat
        assert (panel.draws["price"].groupby([panel.rows["person"], panel.rows["match"]]).nunique() == 1).all()
    if game.protocol.network:
        keys = ["role", "block", "statistic"]
        predicted = playfit.predict(game, Echo(), groups=16, blocks=2).table.set_index(keys)["value"]
        pd.testing.assert_series_equal(predicted, statistics_by_block(panel, 2).set_index(keys)["value"])


@pytest.mark.slow
def test_the_same_people_carry_their_learning_through_conditions(tmp_path):
    game = load_game("stag-hunt", protocol={"rounds": 3, "carry_over": True, "feedback": "full"})
    play = playfit.simulate(game, Echo(), groups=8, conditions={"stag": [5, 9, 4]}, same_people=True).table
    assert (
        play.query("subject == 1")[["match", "stag"]].to_numpy().tolist() == [[1, 5]] * 3 + [[2, 9]] * 3 + [[3, 4]] * 3
    )
    assert assert_replayed(play, game, tmp_path).rows["sequence"].nunique() == 16


@pytest.mark.slow
@pytest.mark.parametrize("same_people", [False, True])
def test_each_condition_has_the_protocol_of_its_row(same_people):
    conditions = {"condition": ["partners", "strangers"], "matching": ["fixed", "random"], "rounds": [None, 9]}
    options = {"protocol": {"rounds": 6, "carry_over": True}, "conditions": conditions, "same_people": same_people}
    play = playfit.simulate("stag-hunt", "uniform", groups=8, **options).table
    assert play.groupby("condition")["round"].max().tolist() == [6, 9]
    pair = play.groupby(["condition", "round", "group"])["subject"].transform("sum")
    partners = (pair - play["subject"]).groupby([play["condition"], play["subject"]]).nunique()
    assert (partners["partners"] == 1).all() and (partners["strangers"] > 1).all()


@pytest.mark.slow
@pytest.mark.parametrize("levels", [["obtained", "full"], ["full", "obtained"]])
def test_the_same_people_learn_from_the_feedback_of_the_condition_that_they_are_in(levels):
    def play(feedback, carry_over):
        design = {"conditions": {"feedback": feedback}, "protocol": {"rounds": 10, "carry_over": carry_over}}
        table = playfit.simulate("stag-hunt", "explorer", same_people=True, groups=40, **design).table
        return [own["action"].to_numpy() for _, own in table.groupby("condition")]

    for carry_over in (True, False):
        (first, second), unchanged = play(levels, carry_over), play(levels[:1] * 2, carry_over)
        assert (first == unchanged[0]).mean() > 0.99 > (second == unchanged[1]).mean()
    assert (second == play(levels[1:] * 2, False)[1]).mean() > 0.99


def test_feedback_is_a_condition():
    conditions = {"feedback": ["obtained", "full"]}
    with pytest.raises(InputError, match=r"sfp needs .* condition 1"):
        playfit.predict("stag-hunt", "sfp", conditions=conditions)
    for model, message in {"saw": "learns in another way with more feedback", "default": "knows more"}.items():
        with pytest.raises(InputError, match=message):
            playfit.simulate("stag-hunt", model, conditions=conditions, same_people=True, protocol={"carry_over": True})
    with pytest.raises(InputError, match="one kind of feedback"):
        playfit.recover("stag-hunt", "rl", conditions=conditions)
    with pytest.raises(InputError, match="looks like 'feedback'"):
        playfit.predict("stag-hunt", conditions={"stag": [4, 5], "feedbak": ["obtained", "full"]})


def test_the_same_people_need_one_shape_and_a_word_on_carrying_over():
    with pytest.raises(InputError, match="say whether learning carries over"):
        playfit.simulate("stag-hunt", "uniform", conditions={"stag": [5, 9]}, same_people=True)
    with pytest.raises(InputError, match="cannot play condition 2"):
        sizes = {"conditions": {"size": [2, 3]}, "protocol": {"carry_over": True}}
        playfit.simulate("closest-guess", "uniform", same_people=True, **sizes)


class Stubborn(playfit.Model):
    def start(self, setting, key):
        return setting.uniform(key, 1) < 0.5

    def choose(self, second, setting, key):
        return jnp.concatenate([~second, second])


@pytest.mark.slow
def test_a_trait_belongs_to_the_person_in_every_role_and_match():
    protocol = {"rounds": 4, "matches": 2, "pool": 2, "redraw_roles": "round", "carry_over": False}
    people = playfit.simulate("matching-pennies", Stubborn(), groups=100, protocol=protocol).table.groupby("subject")
    assert people["role"].nunique().mean() > 1.9
    assert (people["action"].nunique() == 1).all()
    assert 0.35 < (people["action"].first() == "heads").mean() < 0.65


@pytest.mark.parametrize("matching", ["fixed", "random"])
@pytest.mark.parametrize("redraw", ["never", "match", "round"])
def test_roles_and_partners_change_when_the_protocol_says(matching, redraw):
    person = drawn("matching-pennies", rounds=2, matches=2, pool=4, matching=matching, redraw_roles=redraw).person
    seat, group = np.divmod(person.reshape(4, -1).argsort(), person.shape[2])
    assert (np.sort(person.reshape(4, -1)) == np.arange(400)).all()
    partner = person[np.arange(4)[:, None], 1 - seat, group]
    assert (partner // 8 == np.arange(400) // 8).all()
    new_role, new_partner = ((each[1:] != each[:-1]).mean(1) for each in (seat, partner))
    within, between = 0.5 * (redraw == "round"), 0.5 * (redraw != "never")
    np.testing.assert_allclose(new_role, [within, between, within], rtol=0.25)
    assert list(new_partner > 0) == [matching == "random", True, matching == "random"]


def test_clocks_count_only_rounds_with_feedback():
    game = load_game("matching-pennies", protocol={"rounds": 3, "matches": 2, "pool": 1, "feedback_if": "round == 2"})
    clocks = Timetable.of(drawn(game, pools=1), game.rules, 2).clocks
    assert clocks.round[:, 0, 0].tolist() == [1, 1, 2, 2, 2, 3]
    assert clocks.round_in_match[:, 0, 0].tolist() == [1, 1, 3, 1, 1, 3]


def test_people_on_a_ring_meet_each_neighbour_and_nobody_else():
    first, second = drawn(naming({"shape": "ring", "reach": 2}, people=10)).person.swapaxes(0, 1)
    assert (first // 10 == second // 10).all()
    assert set(((first - second) % 10).ravel()) == {1, 2, 8, 9}
    assert not needs_schedule(load_game(naming({"shape": "ring", "reach": 5}, people=10)))


def test_networks_that_cannot_pair_everyone_are_refused():
    with pytest.raises(InputError, match="can pair only 2 of its 8 people"):
        drawn(naming({"shape": "star"}))
    with pytest.raises(InputError, match="one role with count = 2"):
        drawn(naming({"shape": "ring"}, count=3, payoff="total"))


@pytest.mark.slow
def test_the_manuals_agreement_on_a_ring_and_on_a_complete_network():
    conditions = {"condition": ["ring", "complete"], "reach": [2, 10]}
    game = ROOT / "docs/examples/network-naming.toml"
    table = playfit.predict(game, "explorer", conditions=conditions, groups=2000, blocks=4).table
    agreement = table.query("statistic == 'efficiency' and block in (1, 4)")["value"]
    passage = "| Ring, `explorer` | {} | {} | | Complete, `explorer` | {} | {} |"
    assert_quotes("docs/game-files.md", passage, *agreement, noise=0.01)


ENTRY = game_tables("action * (5 - 2 * total)", count=4, rounds=6, protocol={"matching": "random", "pool": 3})


@pytest.mark.parametrize("test", ["round > 0", "round <= 6 and match == 1"])
def test_a_test_of_feedback_that_always_holds_changes_nothing(test):
    plain = playfit.predict(ENTRY, "pure", groups=12).table
    assert playfit.predict(ENTRY, "pure", groups=12, protocol={"feedback_if": test}).table.equals(plain)


def test_a_pure_equilibrium_keeps_its_groups_where_feedback_is_withheld():
    predicted = playfit.predict(ENTRY, "pure", groups=12, protocol={"feedback_if": "round > 2"})
    assert values_of(predicted, "alternation").tolist() == [0]
