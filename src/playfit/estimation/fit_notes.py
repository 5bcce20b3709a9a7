"""What a reader must know about the models in a fit: where they start, and from where they count payoffs."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import stats

from playfit.arrays import Array
from playfit.errors import listing
from playfit.estimation.likelihood.problem import Estimate
from playfit.estimation.parameter_map import ParameterMap
from playfit.models.layout import option_labels

_LEAST_GAP = 0.1
"""An estimated first round departs from people's first choices if some share is at least this far off."""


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


def first_round_departure(estimate: Estimate) -> str:
    """In words, where an estimated first round is furthest from what people first did, or nothing if it is near."""
    parameter_map, subjects = estimate.problem.parameter_map, estimate.problem.subjects
    treatment = subjects.treatment[subjects.of_row]
    gaps = [(_LEAST_GAP, "")]
    for role, first_round in parameter_map.first_rounds.items():
        choices, rules = first_round.choices, parameter_map.game.rules
        places, labels = choices.places[role], option_labels(rules, role)
        first = places.row[(places.step == 0) & choices.real[places.row]]
        if len(labels) > 1 or parameter_map.role_models.models[role].first_round_note:
            continue
        for place, values in enumerate(estimate.medians):
            estimated = first_round.probabilities(parameter_map.coefficients(role, values), place)[0]
            counts = np.bincount(choices.credited[1][first[treatment[first] == place]], None, len(estimated))
            gaps += _gaps(counts, estimated, labels[0], ordered=bool(rules.roles[role].scales))
    return max(gaps)[1]


def _gaps(counts: Array, estimated: Array, labels: Sequence[str], ordered: bool) -> list[tuple[float, str]]:
    """The widest gap in one action's share and, among ordered actions, in the share up to one, if it is not chance."""
    found, everyone, views = [], counts.sum(), [("{} has", counts, estimated)]
    if ordered and len(counts) > 2:
        views.append(("actions up to {} have", counts.cumsum(), estimated.cumsum().clip(0, 1)))
    for wording, chosen, share in views:
        observed = chosen / max(everyone, 1)
        worst = int(abs(observed - share).argmax())
        if everyone and stats.binomtest(chosen[worst], everyone, share[worst]).pvalue < 0.001:
            words = f"{wording.format(labels[worst])} {share[worst]:.2f} against an observed {observed[worst]:.2f}"
            found.append((abs(observed - share)[worst], words))
    return found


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
