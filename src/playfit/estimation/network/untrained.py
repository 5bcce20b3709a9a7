"""A network that is ready to be trained: the inputs that the data can give it, and their standardisation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from playfit.arrays import Array
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.games import Game
from playfit.games.feedback import FEEDBACK
from playfit.models import Rnn
from playfit.models.layout import Layout, option_labels
from playfit.models.network.inputs import MOST_POINTS, Inputs, points


def possible_inputs(choices: Choices, role: int) -> Iterator[Inputs]:
    """The inputs that the protocol allows a role's network, from the richest to its own choices alone."""
    for inputs in _feedback(choices, role):
        yield from dict.fromkeys([replace(inputs, terms=_terms(inputs, choices.panel.games)), inputs])


def _terms(inputs: Inputs, games: Sequence[Game]) -> tuple[str, ...]:
    """What a network finds hard to learn from a few hundred people: each one's own response to each outcome, their
    moves relative to their last action, their rhythm, and the pull of the amounts near others."""
    sees_others, forgone = bool(inputs.others and games[0].rules.stages), inputs.forgone == "forgone"
    terms = ["forgone(rate=0.06)"] * forgone
    if inputs.width > MOST_POINTS and not inputs.ordered:
        return tuple(terms + ["others(rate=0.2)"] * sees_others)
    if inputs.width > MOST_POINTS:
        terms += ["own(spread=far, rate=0.5)", "own(spread=near, form=log, rate=0.3)"]
        terms += ["average(spread=near, rate=0.6)", "average(spread=far, rate=0.6)"] * sees_others
        return tuple(terms + ["best(spread=near, rate=0.6)", "towards(rate=1)"] * forgone)
    luck = "luck" if inputs.payoff else "change"
    after = "action_others" if sees_others else f"action_{luck}"
    terms += [f"own(after={after}, rate=0.03)", f"own(after={after}, rate=0.3)", "cycle"]
    terms += ["others(rate=0.2)", f"others(after={after}, rate=0.2)"] * sees_others
    if inputs.width == 2:
        return (*terms, f"own(after={after}, back=2, rate=0.1)")
    outcome = "rank" if sees_others and inputs.payoff and all(game.players == 2 for game in games) else luck
    moves = ["own(frame=moves, rate=0.03)", f"own(frame=moves, after={outcome}, rate=0.03)"]
    return (*terms, *moves, "step(by=1)", "step(by=-1)")


def _feedback(choices: Choices, role: int) -> Iterator[Inputs]:
    panel, game = choices.panel, choices.panel.game
    rules, ordered = game.rules, bool(game.roles[role].scales)
    values = {name: dict.fromkeys(each.parameters[name] for each in panel.games) for name in game.parameters}
    conditions = [
        (name, text)
        for name, own in values.items()
        if len(own) > 1
        for text in ([None] if name in game.signals else sorted(map(str, own)))
    ]
    shown = tuple(panel.revealed(role, ["shown"]).get("shown", ())) if "shown" in rules.reveals else ()
    least = Inputs("obtained", option_labels(rules, role), ordered, shown=shown, conditions=tuple(conditions))
    levels = [level for level in FEEDBACK if all(each.protocol.reveals(level) for each in panel.games)]
    if "full" in levels:
        moves = zip(game.roles, _others(choices, role), strict=False)
        others = tuple((len(each), points(each.shape[1], bool(other.scales))) for other, each in moves)
        for name in (name for name in ("forgone", "expected") if name in rules.reveals):
            yield replace(least, level="full", payoff=True, forgone=name, others=others)
        yield replace(least, level="full", payoff=True, others=others)
        yield replace(least, level="full", others=others)
    if "forgone" in levels and "forgone" in rules.reveals:
        yield replace(least, level="forgone", payoff=True, forgone="forgone")
    yield replace(least, payoff=True)
    yield least


def untrained(network: Rnn, inputs: Inputs, choices: Choices, role: int, fitted: Array, seed: int) -> Rnn:
    """The network with fresh weights, with which it forecasts the usual frequencies. It sees only the `fitted` rows."""
    rng, panel, rows = np.random.default_rng([seed, role]), choices.panel, choices.places[role].row
    weights = {name: rng.normal(0, shape[1] ** -0.5, shape) for name, shape in network.shapes(inputs).items()}
    weights["output"] *= 0
    weights["update"][network.units : 2 * network.units, 0] = np.linspace(-1, 3, network.units)  # short to long memory
    shown = panel.revealed(role, ["shown"])["shown"] if inputs.shown else {}
    conditions = np.array([inputs.of_game(game)["length and conditions"] for game in panel.games])[:, 1:]
    amounts = [
        choices.column("payoff")[rows],
        *(shown[name] for name in inputs.shown),
        *conditions[choices.column("condition")[rows]].T,
    ]
    means, factors = np.transpose([_standard(each[fitted[rows]]) for each in amounts])
    legal, counted = Layout.of(panel.game.rules, role).legal, rows[(fitted & choices.real)[rows]]
    counts = np.zeros(legal.shape)
    np.add.at(counts, tuple(each[counted] for each in choices.credited), 1)
    return network.having(inputs, weights, {"means": means, "factors": factors, "usual": _usual(counts, legal)})


def stand_in(network: Rnn, choices: Choices, role: int) -> Rnn:
    """For a role that the data lack: a network that learns nothing, and plays as people saw it play, or evenly."""
    rules = choices.panel.game.rules
    legal, inputs = Layout.of(rules, role).legal, Inputs("obtained", option_labels(rules, role), ordered=False)
    seen = [np.nansum(moves[role], axis=-1) for each in choices.roles if (moves := _others(choices, each))]
    counts = sum((each for each in seen if each.shape == legal.shape), np.zeros(legal.shape))
    weights = {name: np.zeros(shape) for name, shape in network.shapes(inputs).items()}
    standards = {"means": np.zeros(1), "factors": np.zeros(1), "usual": _usual(counts, legal)}
    return network.having(inputs, weights, standards)


def _others(choices: Choices, role: int) -> list[Array]:
    """Each role's moves as this one saw them, as [cell, action, row]. Empty if the data do not give them."""
    found = (part.panel.revealed(role, ["others"]) for part, _ in choices.by_shape() if role in part.roles)
    return [each.reshape(-1, *each.shape[-2:]) for each in next(found).get("others", ())]


def _standard(values: Array) -> tuple[float, float]:
    """The mean, and 1 over the standard deviation. An amount that never varied is ignored, by a factor of 0."""
    values = values[~np.isnan(values)]
    return (values.mean(), 1 / values.std()) if len(values) and np.ptp(values) else (0.0, 0.0)


def _usual(counts: Array, legal: Array) -> Array:
    """Log-frequencies with one choice added to each action, about their mean in each cell."""
    logs = np.log(counts + 1) * legal
    return np.asarray((logs - logs.sum(1, keepdims=True) / legal.sum(1, keepdims=True)) * legal)
