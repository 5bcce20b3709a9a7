"""What a fit leaves for later use, and its file: versioned JSON."""

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from playfit.errors import InputError, listing, located, unknown
from playfit.models.model import Model
from playfit.models.population import Kind, Population, Rule
from playfit.models.scales import Scale
from playfit.models.user_files import origin
from playfit.models.wiring import Wiring
from playfit.settings_files import read_text

FORMAT, VERSION = "playfit fit", 1
EVERYONE = ""
"""The key of the one population of a fit that has no treatments."""


@cache
def versions() -> dict[str, str]:
    """Of the packages on which results depend."""
    return {name: version(name) for name in ("playfit", "jax", "numpy", "scipy")}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fitted:
    """The fitted people of each treatment, and a `record` of the fit that gave them."""

    populations: Mapping[str, Population]
    record: Mapping[str, Any] = field(default_factory=dict)

    def population(self, level: str | None = None) -> Population:
        """The fitted people, to give to `predict`, `simulate` or `score`: in one treatment, if there are several."""
        if not self.populations:
            raise InputError("a fit person by person describes no population. Fit again without --by.")
        if level is None and len(self.populations) > 1:
            first = next(iter(self.populations))
            raise InputError(
                f"this fit is by treatment: {listing(self.populations)}. Name one, as in 'FILE.json:{first}'."
            )
        if level is not None and level not in self.populations:
            raise unknown("treatment", level, filter(None, self.populations))
        return next(iter(self.populations.values())) if level is None else self.populations[level]

    def save(self, path: str | os.PathLike[str]) -> None:
        populations = {level: _population_json(each, Path(path).parent) for level, each in self.populations.items()}
        document = {"format": FORMAT, "version": VERSION, **self.record, "populations": populations}
        try:
            Path(path).write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from None

    @staticmethod
    def read(path: Path, load: Callable[[str], Model]) -> "Fitted":
        """`load` makes a model from its name."""
        with located(path):
            try:
                document = json.loads(read_text(path))
                if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
                    raise InputError("is not a saved fit. Write one with `playfit fit ... --save FILE.json`.")
                if (written := document.pop("version")) != VERSION:
                    raise InputError(f"has format version {written}, and this playfit reads {VERSION}. Upgrade it.")
                stored = document.pop("populations").items()
                return Fitted(populations={k: _population(v, path.parent, load) for k, v in stored}, record=document)
            except InputError:
                raise
            except (ValueError, KeyError, IndexError, TypeError, AttributeError, RecursionError) as error:
                raise InputError(f"is damaged ({type(error).__name__}: {error}). Fit and save again.") from None


def _population_json(population: Population, folder: Path) -> dict[str, Any]:
    kinds = [
        {
            "share": kind.share,
            "bounds": [[b if math.isfinite(b) else None for b in (scale.low, scale.high)] for scale in kind.scales],
            "medians": kind.medians.tolist(),
            "spreads": kind.spreads.tolist(),
            "roles": {role: _rule_json(rule, folder) for role, rule in kind.rules.items()},
        }
        for kind in population.kinds
    ]
    return {"label": population.label, "types": kinds}


def _rule_json(rule: Rule, folder: Path) -> dict[str, Any]:
    """Values that were not estimated are all written out, so that a later change of defaults cannot alter them."""
    model, (file, digest) = rule.model, origin(type(rule.model))
    held = {name: value for name, value in (model.values | model.named).items() if name not in model.free}
    return {
        "model": model.name
        if file is None
        else f"{Path(os.path.relpath(file, folder)).as_posix()}:{type(model).__name__}",
        "source_sha256": digest,
        "held": {name: "inf" if value == math.inf else value for name, value in held.items()},
        "free": dict(rule.wiring.parameters),
        "first_round": rule.wiring.first_round,
        "options": rule.options,
    }


def _population(stored: Mapping[str, Any], folder: Path, load: Callable[[str], Model]) -> Population:
    kinds = []
    for kind in stored["types"]:
        scales = tuple(Scale(-math.inf if a is None else a, math.inf if b is None else b) for a, b in kind["bounds"])
        medians, spreads = np.array([kind["medians"], kind["spreads"]], float).reshape(2, len(scales))
        rules = {role: _rule(rule, folder, load) for role, rule in kind["roles"].items()}
        for rule in rules.values():
            rule.model.at(**{name: medians[place] for name, place in rule.wiring.parameters})
        kinds.append(Kind(float(kind["share"]), rules, scales, medians, spreads))
    if abs(sum(kind.share for kind in kinds) - 1) > 1e-6:
        raise ValueError("the shares do not sum to 1")
    return Population(stored["label"], tuple(kinds))


def _rule(stored: Mapping[str, Any], folder: Path, load: Callable[[str], Model]) -> Rule:
    kind = type(load(str(folder / stored["model"]) if stored["source_sha256"] else stored["model"]))
    if origin(kind)[1] != stored["source_sha256"]:
        raise InputError(f"{stored['model']} has changed since the fit. Restore that file, or fit again.")
    model = kind(**{name: math.inf if value == "inf" else value for name, value in stored["held"].items()})
    wiring = Wiring(tuple(stored["free"].items()), tuple(map(tuple, stored["first_round"])))
    return Rule(model, wiring, tuple(map(tuple, stored["options"])))
