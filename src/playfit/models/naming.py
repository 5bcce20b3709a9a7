"""Models as users name them: `isaw`, `ewa(phi=0.8)`, `my_file.py:MyModel`, or `row=rl, column=sfp`."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from playfit.errors import InputError, listing, located, unknown
from playfit.games import Game
from playfit.models import BUILT_IN
from playfit.models.model import Model
from playfit.models.population import Population
from playfit.models.saved import Fitted
from playfit.models.user_files import model_in_file

OneModel: TypeAlias = Model | type[Model] | str

_CALL = r"(?P<name>[\w-]+)\s*(?:\((?P<values>[^()]*)\))?"
_MODEL = re.compile(rf"(?:(?P<file>.+\.py):)?{_CALL}")
_SAVED = re.compile(r"(?P<fit>(?P<file>.+?\.json)(?::(?P<level>.+?))?)(?: with (?P<code>.+\.py))?", re.IGNORECASE)
_BY_ROLE = re.compile(rf"\s*(?P<role>[^=(),]+?)\s*=\s*(?P<model>(?:.+?\.py:)??{_CALL})\s*(?:,(?=[^=(),]+=)|,?\s*$)")
"""A file's path may hold any character, so a role's model ends only where the next role, or the text, does."""


@dataclass(frozen=True)
class RoleModels:
    """The model of each role of a game, and the name that results give them together."""

    models: tuple[Model, ...]
    label: str
    estimated: int | None = None
    """How many parameters describe it, if it comes from a fit or a population."""


ModelLike: TypeAlias = OneModel | Mapping[str, OneModel] | RoleModels | Population | Fitted | os.PathLike[str]


def load_model(model: OneModel) -> Model:
    """One model from its name, its class or itself."""
    if isinstance(model, Model):
        return model
    if isinstance(model, type) and issubclass(model, Model):
        return model()
    parts = _MODEL.fullmatch(str(model).strip())
    if not parts:
        raise InputError(f"cannot read the model {model!r}. Write it as isaw, 'ewa(phi=0.8)' or my_file.py:MyModel.")
    if parts["file"]:
        kind = model_in_file(Path(parts["file"]), parts["name"])
    elif parts["name"].lower() in BUILT_IN:
        kind = BUILT_IN[parts["name"].lower()]
    else:
        raise InputError(f"{unknown('model', parts['name'], BUILT_IN)} Or name your own, as my_file.py:MyModel.")
    with located(f"model {kind.name}"):
        values = _values(parts["values"] or "")
    return kind(**values)


def _values(text: str) -> dict[str, float | str]:
    values: dict[str, float | str] = {}
    for entry in filter(str.strip, text.split(",")):
        name, _, value = (part.strip() for part in entry.partition("="))
        if name in values:
            raise InputError(f"{name} is given twice. Give it once.")
        try:
            values[name] = value if value.isidentifier() and value.lower() != "inf" else float(value)
        except ValueError:
            raise InputError(f"cannot read {entry.strip()!r}. Write name=number, with a decimal point.") from None
    return values


def role_models(model: ModelLike, game: Game, named_files: Iterable[str] = ()) -> RoleModels:
    """Give every role of the game its model. A saved fit may run the `named_files`, and those after its `with`."""
    if isinstance(model, RoleModels):
        return model
    if isinstance(model, str | os.PathLike) and (saved := _SAVED.fullmatch(os.fspath(model))):
        code = re.split(r"(?<=\.py) with ", saved["code"]) if saved["code"] else []
        fitted = Fitted.read(Path(saved["file"])).with_code(*code, *named_files)
        model = replace(fitted.population(saved["level"]), label=saved["fit"])
    if isinstance(model, Fitted):
        model = model.with_code(*named_files).population()
    if isinstance(model, Population):
        return RoleModels(model.models(game), model.label, model.parameters)
    if isinstance(model, str) and _is_by_role(model):
        model = _by_role([model])
    if not isinstance(model, Mapping):
        one = load_model(os.fspath(model) if isinstance(model, os.PathLike) else model)
        return RoleModels((one,) * len(game.roles), repr(one))
    with located(game.source):
        given = {game.role_index(role): load_model(each) for role, each in model.items()}
        if missing := [role.name for index, role in enumerate(game.roles) if index not in given]:
            raise InputError(f"no model is given for {listing(missing)}. Add one, as in {missing[0]}=rl.")
    models = tuple(given[index] for index in range(len(game.roles)))
    return RoleModels(models, ", ".join(f"{role.name}={each!r}" for role, each in zip(game.roles, models, strict=True)))


def role_models_of_each(
    models: ModelLike | Iterable[ModelLike], game: Game, spreads: Mapping[str, float] | None = None
) -> list[RoleModels]:
    """One model or several. Entries that each name a single role's model make one set of models together.

    With `spreads`, those parameters differ between people in each model that has them.
    """
    entries = list(models) if isinstance(models, Iterable) and not isinstance(models, str | Mapping) else [models]
    singles = [e for e in entries if isinstance(e, str) and _is_by_role(e) and len(_by_role([e])) < len(game.roles)]
    whole = [entry for entry in entries if entry not in singles]
    if not entries:
        raise InputError("no model is given. Name one, such as isaw; `playfit models` lists them.")
    named = [each["file"] for e in whole if isinstance(e, str) and (each := _MODEL.fullmatch(e)) and each["file"]]
    found = [role_models(entry, game, named) for entry in [*whole, *([_by_role(singles)] if singles else [])]]
    labels = [each.label for each in found]
    for place, label in enumerate(labels):
        if earlier := labels[:place].count(label):
            found[place] = replace(found[place], label=f"{label} ({earlier + 1})")
    known = [name for each in found for model in each.models for name in model.declared()]
    for name in (spreads or {}).keys() - set(known):
        raise unknown("parameter to spread", name, dict.fromkeys(known))
    return [_spread(each, game, spreads) for each in found] if spreads else found


def _spread(plain: RoleModels, game: Game, spreads: Mapping[str, float]) -> RoleModels:
    own = [{name: spread for name, spread in spreads.items() if name in model.declared()} for model in plain.models]
    models = [
        Population.around(model, each).models(game)[role] if each else model
        for role, (model, each) in enumerate(zip(plain.models, own, strict=True))
    ]
    return RoleModels(tuple(models), plain.label)


def _is_by_role(text: str) -> bool:
    """Whether the text starts with ROLE=, and not with a file whose name has an equals sign."""
    one = _SAVED.fullmatch(text) or _MODEL.fullmatch(text)
    return bool(re.match(r"[^(/\\]+=", text)) and not (one and os.path.isfile(one["file"] or ""))  # noqa: PTH113


def _by_role(texts: list[str]) -> dict[str, OneModel]:
    models: dict[str, OneModel] = {}
    for text in texts:
        if _BY_ROLE.sub("", text):
            raise InputError(f"cannot read the models {text!r}. Write them as 'row=rl, column=ewa(phi=0.8)'.")
        for entry in _BY_ROLE.finditer(text):
            if entry["role"] in models:
                raise InputError(f"the role {entry['role']} has two models. Write each cast as 'row=rl, column=sfp'.")
            models[entry["role"]] = entry["model"]
    return models
