"""What a reader must know about the models in a fit: where they start, and from where they count payoffs."""

from collections.abc import Iterable

from playfit.errors import listing
from playfit.estimation.parameter_map import ParameterMap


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
