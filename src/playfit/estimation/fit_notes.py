"""What a reader must know about the models in a fit: where they start, and from where they count payoffs."""

from collections.abc import Iterable

import numpy as np
from scipy import stats

from playfit.arrays import Array
from playfit.errors import listing
from playfit.estimation.parameter_map import ParameterMap
from playfit.models.layout import option_labels


def reference_notes(parameter_maps: Iterable[ParameterMap]) -> list[str]:
    """A note on the models whose results depend on the payoffs' zero, unless it is estimated."""
    held = {
        owner.name: getattr(owner, name)
        for parameter_map in parameter_maps
        for model in parameter_map.role_models.models
        for shown, (owner, name) in model.owners.items()
        if name == "reference" and shown not in model.free
    }
    if not held:
        return []
    name, each = next(iter(held)), listing(f"{value:g} in {name}" for name, value in held.items())
    return [
        f"Payoffs are counted from a reference: {each}. Adding a constant to all payoffs, such as an endowment, would"
        f' change such a fit. Set the reference as in "{name}(reference=10)", or estimate it with'
        f' "{name}(reference=free)".'
    ]


def departure_notes(parameter_map: ParameterMap, treatment: Array, medians: Array) -> list[str]:
    """A warning where an estimated first round is far from what people first did. `treatment` is each row's."""
    gaps = []
    for role, first_round in parameter_map.first_rounds.items():
        choices, labels = first_round.choices, option_labels(parameter_map.game.rules, role)
        places = choices.places[role]
        first = places.row[(places.step == 0) & choices.real[places.row]]
        if len(labels) > 1 or parameter_map.role_models.models[role].first_round_note:
            continue
        for place, values in enumerate(medians):
            estimated = first_round.probabilities(parameter_map.coefficients(role, values), place)[0]
            counts = np.bincount(choices.credited[1][first[treatment[first] == place]], None, len(estimated))
            observed = counts / max(counts.sum(), 1)
            worst = abs(observed - estimated).argmax()
            if counts.any() and stats.binomtest(counts[worst], counts.sum(), estimated[worst]).pvalue < 0.001:
                gaps.append((abs(observed - estimated)[worst], labels[0][worst], estimated[worst], observed[worst]))
    if not gaps or max(gaps)[0] < 0.1:
        return []
    _, action, estimated, observed = max(gaps)
    return [
        f"first_round is fitted to all rounds, and here differs from people's first choices: {action} has"
        f" {estimated:.2f} against an observed {observed:.2f} at worst. It is standing in for a lasting taste, so do"
        " not report it as first-round play."
    ]


def first_round_notes(parameter_maps: Iterable[ParameterMap], held_out: bool = False) -> list[str]:
    estimated = [
        (parameter_map, role, each)
        for parameter_map in parameter_maps
        for role, each in parameter_map.first_rounds.items()
    ]
    if not estimated:
        return []
    where = " in each condition" * any(len(each.pairs) for *_, each in estimated)
    notes = [
        f"The first round's probabilities are estimated{where}{', from the fitted people alone' * held_out}, and"
        " shrunk towards even chances. `first_round=False` holds them at the game's."
    ]
    models = (parameter_map.role_models.models[role] for parameter_map, role, _ in estimated)
    meanings = {model.name: model.first_round_note for model in models if model.first_round_note}
    return notes + [
        f"In {name}, first_round is not the first choice itself: {note}." for name, note in meanings.items()
    ]
