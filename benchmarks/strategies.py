"""How well habits and IRL-SG account for real choices: `python -m benchmarks.strategies [PART ...]`.

The parts are held-out, turns and sessions. All need data in ../shared, which are not distributed with playfit.
"""

import argparse
from pathlib import Path

import jax
import numpy as np
import pandas as pd

import playfit
from playfit.engine.players import Players, prepare
from playfit.report.tables import render

SHARED = Path(__file__).parents[2] / "shared"
DATA = {
    "prisoner's dilemma": ("prisoners-dilemma/play.csv", "games/prisoners-dilemma.toml", {"action": "coop"}),
    "volunteer's dilemma": ("volunteer/play.csv", "games/volunteer.toml", {"action": "dec"}),
    "battle of the sexes": ("experiments/battle-of-the-sexes/play.csv", "prediction/games/battle.toml", {}),
    "patent race": (
        "patent-race/experiment1.csv",
        "games/patent-race.toml",
        {"action": "s1", "other_action": "s2", "payoff": "r"},
    ),
}
HABITS = dict(zip(DATA, ("routine(uniform)", "rhythm(sfp)", "routine(uniform)", "routine(habit(rl))"), strict=True))


def panel_of(name):
    file, game, columns = DATA[name]
    return playfit.load_panel(SHARED / "data" / file, SHARED / game, columns=columns)


def held_out():
    """Mean negative log-likelihoods of a choice over five folds, with everyone alike."""
    rows = []
    for name, model in HABITS.items():
        table = playfit.compare(panel_of(name), model, heterogeneity="none").table.set_index("model")
        rows.append((name, model, *table["held_out"][[model, "inertia", "base_rate"]]))
        print(rows[-1], flush=True)
    return pd.DataFrame(rows, columns=["data", "model", "held out", "inertia", "base rate"])


def turns(models=("routine(uniform)",)):
    """In the battle of the sexes, how often a pair meets, and how often it next meets on the other colour."""
    panel = panel_of("battle of the sexes")
    plays = {"people": panel}
    for model in models:
        fit = playfit.fit(panel, model, heterogeneity="none")
        plays[model] = playfit.load_panel(playfit.simulate(panel.game, fit, groups=500), panel.game)
    rows = []
    for name, each in plays.items():
        play = each.to_frame().assign(met=lambda rows: rows["action"] == rows["other_action"])
        before = play.groupby(["session", "subject", "match"])[["action", "met"]].shift()
        turn = play["met"] & before["met"].eq(True) & (play["action"] != before["action"])
        rows.append((name, play["met"].mean(), turn.sum() / before["met"].eq(True).sum()))
    return pd.DataFrame(
        rows, columns=["players", "rounds in which they meet", "of those, followed by the other colour"]
    )


def sessions(people=4_000):
    """IRL-SG at its published values, in large populations that play each session's own match lengths."""
    data = pd.read_csv(SHARED / "data/repeated-dilemma/dal-bo-frechette-2011.csv")
    game, model, rows = playfit.load_game(SHARED / "games/prisoners-dilemma.toml"), playfit.load_model("irl_sg"), []
    rng, key = np.random.default_rng(0), jax.random.key(0)

    @jax.jit
    def play_round(state, prepared, round_in_match, partner, uniform):
        facts = {"feedback": "full", "people": people, "horizon": 1, "rounds": 1, "prepared": prepared}
        players = Players.of(model, game.rules, 0, None, False, round_in_match=round_in_match, **facts)
        cooperates = uniform < players.choose(state, key, 1)[0, 1]
        moves = (cooperates == np.array([[False], [True]]))[None] * 1.0
        feedback = players.feedback(moves, 0 * uniform, {"others": [moves[..., partner]]})
        return players.learn(state, feedback, 1), cooperates.mean()

    for session, own in data.groupby("session"):
        prepared = prepare(model, [game.with_parameters(own[["r", "delta"]].iloc[0].to_dict())], 0)
        state, rates = model.start(None, key), []
        for length in own.groupby("match")["round"].max():
            pairs, partner = rng.permutation(people).reshape(2, -1), np.empty(people, int)
            partner[pairs] = pairs[::-1]
            for round_in_match in range(1, length + 1):
                state, rate = play_round(state, prepared, round_in_match, partner, rng.random(people))
                rates.append(rate)
        rows.append((session, own["action"].mean(), np.mean(rates)))
    table = pd.DataFrame(rows, columns=["session", "observed", "simulated"])
    return pd.DataFrame({"mean square": [((table["observed"] - table["simulated"]) ** 2).mean()]})


PARTS = {"held-out": held_out, "turns": turns, "sessions": sessions}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="PART")
    for part in parser.parse_args().parts:
        print(PARTS[part].__doc__, render(PARTS[part](), "markdown"), sep="\n\n", flush=True)
