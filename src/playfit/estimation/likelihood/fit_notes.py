"""Notes on the models in a fit: where they start, and from where they count payoffs."""

from collections.abc import Iterable

import pandas as pd

from playfit.errors import listing
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.notes import Caution, Detail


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
        f"Payoffs are counted from a reference, {each}, so adding an endowment to them would change the fit."
        f' "{name}(reference=free)" estimates it.'
    ]


def first_round_notes(parameter_maps: Iterable[ParameterMap], held_out: bool = False) -> list[str]:
    estimated = [each for parameter_map in parameter_maps for each in parameter_map.first_rounds.values()]
    if not estimated:
        return []
    where = " in each condition" * any(len(each.pairs) for each in estimated)
    apart = " How much of that start lasts is estimated apart." * any(each.types for each in estimated)
    return [
        Detail(
            f"The first round's probabilities are estimated{where}{', from the fitted people alone' * held_out}.{apart}"
            " `first_round=False` holds them at the game's."
        )
    ]


def fading_notes(parameter_map: ParameterMap, table: pd.DataFrame) -> list[str]:
    """Where payoffs move nobody, a rate of learning still says how fast an estimated start fades."""
    precisions = table["parameter"].str.fullmatch(r"(.*\.)?lam(\[.*\])?")
    idle = table["parameter"][precisions & (table["estimate"] == 0) & (table["status"] != "")].unique()
    if not (len(idle) and any(each.types for each in parameter_map.first_rounds.values())):
        return []
    return [
        Caution(
            f"With {listing(idle)} at 0, payoffs move nobody, so a rate such as w measures only how fast the start"
            " fades. It is no rate of learning."
        )
    ]
