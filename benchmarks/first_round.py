"""How often `--by` finds a difference in learning between treatments that differ only in their first round.

Run as `python -m benchmarks.first_round [--pairs 200] [--heterogeneity none]`.
"""

import argparse

import pandas as pd

import playfit

TRUTH, GROUPS, STARTS = "sfp(lam=1.5, w=0.1)", 30, {"A": [0.8, 0.2], "B": [0.3, 0.7]}


def game(**role):
    return playfit.load_game(
        {
            "matrix": [[[3, 3], [1, 2]], [[2, 1], [2, 2]]],
            "roles": {"player": {"count": 2, "actions": ["in", "out"], **role}},
            "protocol": {"rounds": 24, "feedback": "full"},
        }
    )


def p_values(seed, **options):
    """Of equal lam and of equal w, in one simulated experiment."""
    treatments = [
        playfit.simulate(game(first_round=start), TRUTH, groups=GROUPS, seed=2 * seed + place)
        .to_frame()
        .assign(session=name, treat=name)
        for place, (name, start) in enumerate(STARTS.items())
    ]
    table = playfit.fit(pd.concat(treatments), "sfp", game=game(), by="treat", **options).table
    return table[table["treatment"].str.contains(" - ")].set_index("parameter")["p_value"][["lam", "w"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=200)
    parser.add_argument("--heterogeneity")
    parser.add_argument("--first-round", action=argparse.BooleanOptionalAction)
    options = vars(parser.parse_args())
    found = pd.DataFrame([p_values(seed, **options) for seed in range(options.pop("pairs"))])
    print(pd.DataFrame({"tests": found.count(), "rejected at 5%": (found < 0.05).sum()}))
