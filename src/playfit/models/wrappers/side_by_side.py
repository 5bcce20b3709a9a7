from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

from playfit.arrays import Array
from playfit.games import Game, Protocol
from playfit.models.model import Model
from playfit.models.setting import Setting


class SideBySide(Model):
    """Several models, each of which plays as it would alone and has parameters of its own, such as `lam[label]`."""

    start_lasts = False
    keeps_means = True
    compiled_in: ClassVar[tuple[str, ...]] = ("labels",)

    labels: ClassVar[tuple[str, ...]] = ()
    """What results call each of them."""

    @property
    def arguments(self) -> dict[str, Any]:
        return {"labels": list(self.labels)}

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        prepared = [part.prepare(game, role) for part in self.parts]
        return {f"{place} {name}": array for place, arrays in enumerate(prepared) for name, array in arrays.items()}

    def _paths(self) -> dict[str, tuple[int | None, str]]:
        paths: dict[str, tuple[int | None, str]] = {}
        for place, (label, part) in enumerate(zip(self.labels, self.parts, strict=True)):
            if (share := f"share[{label}]") in self.own_parameters:
                paths[share] = None, share
            paths |= {f"{name}[{label}]": (place, name) for name in part._paths()}
        return paths | {name: (None, name) for name in self.own_parameters if name not in paths}

    def _setting(self, setting: Setting, place: int) -> Setting:
        """The setting as one part would have it alone."""
        named = (name.partition(" ") for name in setting.prepared)
        return replace(
            setting,
            prepared={name: setting.prepared[f"{owner} {name}"] for owner, _, name in named if owner == str(place)},
            feedback=self.parts[place].feedback_in(setting.rules, Protocol(feedback=setting.feedback)),
            label=f"[{self.labels[place]}]{setting.label}",
        )
