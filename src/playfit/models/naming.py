"""Models as users name them: `isaw`, `ewa(phi=0.8)`, `lapse(sfp)`, `my_file.py:MyModel`, or `row=rl, column=sfp`."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from playfit.errors import InputError, listing, located, unknown
from playfit.games import Game
from playfit.models import BUILT_IN, Automaton, Mixture, Uniform
from playfit.models.model import Model
from playfit.models.population import Population
from playfit.models.saved.record import Fitted
from playfit.models.strategies.machines import Machine, standard_machines
from playfit.models.terms import TERMS
from playfit.models.text import Call, read_models
from playfit.models.user_files import model_in_file
from playfit.models.wrappers.by_stage import ByStage

OneModel: TypeAlias = Model | type[Model] | str

_SAVED = re.compile(
    r"(?P<fit>(?P<file>.+?\.json)(?::(?P<treatment>.+?))?(?: times (?P<unit>\d*\.?\d+(?:e[-+]?\d+)?))?)"
    r"(?: with (?P<code>.+\.py))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class RoleModels:
    """The model of each role of a game, and the name that results give them together."""

    models: tuple[Model, ...]
    label: str
    estimated: int | None = None
    """How many parameters describe it, if it comes from a fit or a population."""
    same_types: bool = False
    """Whether the roles' models are mixtures that have their shares in common."""
    population: Population | None = None
    """The people, if it comes from a fit or a population."""

    @property
    def is_mixture(self) -> bool:
        return any(len(model.type_shares) > 1 for model in self.models)


ModelLike: TypeAlias = OneModel | Mapping[str, OneModel] | RoleModels | Population | Fitted | os.PathLike[str]


def load_model(model: OneModel) -> Model:
    """Load one model.

    Parameters
    ----------
    model
        Its text, such as `"lapse(ewa(delta=0))"` or `"mine.py:Mine"`; its class; or the model itself.

    Examples
    --------
    >>> model = playfit.load_model("lapse(sfp(w=0.3))")
    >>> list(model.free)
    ['lam', 'rate']
    """
    if isinstance(model, Model):
        return model
    if isinstance(model, type) and issubclass(model, Model):
        return model()
    (role, call), *_ = read_models(str(model))
    if role:
        raise InputError(f"cannot read the model {model!r}, which names a role. Give one model, such as isaw.")
    return _built(call)


def _built(call: Call) -> Model:
    name, machines, kinds = call.name.lower(), standard_machines(), BUILT_IN | TERMS
    if call.table or (not call.file and name in machines):
        machine = Machine.read(Path(call.table)) if call.table else machines[name]
        return Automaton(*map(_built, call.parts), machine=machine, **call.values)
    if not call.file and name not in kinds:
        raise InputError(f"{unknown('model', call.name, [*kinds, *machines])} Or name your own, as mine.py:MyModel.")
    kind = model_in_file(Path(call.file), call.name) if call.file else kinds[name]
    return kind(*map(_built, call.parts), **call.values)


def role_models(model: ModelLike, game: Game, named_files: Iterable[str] = ()) -> RoleModels:
    """Give every role of the game its model. A saved fit may run the `named_files`, and those after its `with`."""
    if isinstance(model, RoleModels):
        return model
    if isinstance(model, str | os.PathLike) and (saved := _SAVED.fullmatch(os.fspath(model))):
        code = re.split(r"(?<=\.py) with ", saved["code"]) if saved["code"] else []
        fitted = Fitted.read(Path(saved["file"])).with_code(*code, *named_files)
        model = replace(fitted.population(saved["treatment"]), label=saved["fit"])
        model = model.in_unit(float(saved["unit"])) if saved["unit"] else model
    if isinstance(model, Fitted):
        model = model.with_code(*named_files).population()
    if isinstance(model, Population):
        return RoleModels(model.models(game), model.label, model.parameters, population=model)
    if by_role := _by_role([model]):
        model = by_role
    if not isinstance(model, Mapping):
        one = load_model(os.fspath(model) if isinstance(model, os.PathLike) else model)
        return RoleModels((one,) * len(game.roles), repr(one))
    with located(game.source):
        return _of_roles_and_stages({name: load_model(each) for name, each in model.items()}, game)


def _of_roles_and_stages(given: Mapping[str, Model], game: Game) -> RoleModels:
    """A role's model makes those of its decisions that have none of their own."""
    stages = [stage.name for stage in sorted(game.rules.stages, key=lambda stage: stage.order)]
    names = dict.fromkeys([*(role.name for role in game.roles), *stages * (set(stages) != {"action"})])
    for name in given.keys() - names:
        raise unknown("role or stage" if len(names) > len(game.roles) else "role", name, names)
    if missing := _without_model(given, game):
        raise InputError(f"no model is given for {listing(missing)}. Add one, as in {missing[0]}=rl.")
    models, built = list[Model](), dict[tuple[str, ...], Model]()
    for role in game.roles:
        labels = tuple(dict.fromkeys(stage.name if stage.name in given else role.name for stage in role.stages))
        if set(labels) <= {role.name}:
            models.append(given.get(role.name) or Uniform())
        else:
            models.append(built.setdefault(labels, ByStage(*(given[each] for each in labels), labels=labels)))
    labelled = (
        f"{name}=" * (not isinstance(given[name], ByStage)) + repr(given[name]) for name in names if name in given
    )
    return RoleModels(tuple(models), ", ".join(labelled))


def _without_model(named: Collection[str | None], game: Game) -> list[str]:
    """The roles, or else the stages, that have a choice to make and are not among the `named`."""
    by_stage, missing = any(stage.name in named for stage in game.rules.stages), list[str]()
    for role in (role for role in game.roles if role.name not in named and role.width > 1):
        missing += [stage.name for stage in role.stages if stage.name not in named] if by_stage else [role.name]
    return list(dict.fromkeys(missing))


def role_models_of_each(
    models: ModelLike | Iterable[ModelLike], game: Game, spreads: Mapping[str, float] | None = None
) -> list[RoleModels]:
    """One model or several. Entries that each name the models of only some roles or stages are taken together.

    With `spreads`, those parameters differ between people in each model that has them.
    """
    entries = list(models) if isinstance(models, Iterable) and not isinstance(models, str | Mapping) else [models]
    if not entries:
        raise InputError("no model is given. Name one, such as isaw; `playfit models` lists them.")
    names = ({name for name, _ in _calls(entry) if name} for entry in entries)
    singles = [entry for entry, own in zip(entries, names, strict=True) if own and _without_model(own, game)]
    whole = [entry for entry in entries if entry not in singles]
    named = [file for entry in entries for _, call in _calls(entry) for file in call.files]
    found = [role_models(entry, game, named) for entry in [*whole, *([_by_role(singles)] if singles else [])]]
    labels = [each.label for each in found]
    for place, label in enumerate(labels):
        if earlier := labels[:place].count(label):
            found[place] = replace(found[place], label=f"{label} ({earlier + 1})")
    known = [name for each in found for model in each.models for name in model.parameters]
    for name in (spreads or {}).keys() - set(known):
        raise unknown("parameter to spread", name, dict.fromkeys(known))
    return [_spread(each, game, spreads) for each in found] if spreads else found


def as_types(types: Sequence[RoleModels]) -> RoleModels:
    """The mixture in which each person is of one of these types, in whichever role they play."""
    if len(types) == 1:
        return types[0]
    labels = [each.label for each in types]
    by_role = list(zip(*(each.models for each in types), strict=True))
    mixtures = {own: Mixture(*own, labels=labels) for own in set(by_role)}  # roles with the same types share one
    models = tuple(mixtures[own] for own in by_role)
    fitted = next((each.estimated for each in types if each.estimated is not None), None)
    return RoleModels(models, " + ".join(labels), fitted, same_types=True)


def _spread(plain: RoleModels, game: Game, spreads: Mapping[str, float]) -> RoleModels:
    own = [{name: spread for name, spread in spreads.items() if name in model.parameters} for model in plain.models]
    models = [
        Population.around(model, each).models(game)[role] if each else model
        for role, (model, each) in enumerate(zip(plain.models, own, strict=True))
    ]
    return RoleModels(tuple(models), plain.label, population=plain.population)


def _calls(entry: object) -> list[tuple[str | None, Call]]:
    """The models that an entry names, if it is a text and no saved fit."""
    return read_models(entry) if isinstance(entry, str) and not _SAVED.fullmatch(entry) else []


def _by_role(entries: Iterable[object]) -> dict[str, OneModel]:
    """The models that these entries give to roles and stages by name."""
    models: dict[str, OneModel] = {}
    for role, call in (each for entry in entries for each in _calls(entry)):
        if role in models:
            raise InputError(f"{role} has two models. Give each role or stage one, as in `model='row=rl, column=sfp'`.")
        if role:
            models[role] = _built(call)
    return models
