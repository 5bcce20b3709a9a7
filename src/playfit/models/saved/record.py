"""What a fit leaves for later use, and how it is saved and restored. Reading a saved fit runs no code."""

import json
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from playfit import files
from playfit.arrays import Array
from playfit.errors import InputError, listing, located, option, unknown
from playfit.models import BUILT_IN, Automaton
from playfit.models.covariates import Covariates
from playfit.models.first_round import FirstRounds, types_of
from playfit.models.model import Model
from playfit.models.population import PlayerType, Population, Rule
from playfit.models.positions import Positions
from playfit.models.saved.format import (
    FORMAT,
    VERSION,
    SavedCovariates,
    SavedFirstRounds,
    SavedModel,
    SavedPopulation,
    SavedRule,
    SavedStart,
    SavedType,
    read_fit,
)
from playfit.models.scales import Scale
from playfit.models.terms import TERMS
from playfit.models.user_files import code_of, model_in_file
from playfit.models.user_imports import Code
from playfit.models.wrappers.by_stage import ByStage
from playfit.report.sharing import NOT_SHOWN, shareable_fit

EVERYONE = ""
"""The key of the one population of a fit that has no treatments."""


@cache
def versions() -> dict[str, str]:
    """The versions of the packages on which results depend."""
    return {name: version(name) for name in ("playfit", "jax", "numpy", "scipy")}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fitted:
    """The fitted people of each treatment, and a `record` of the fit that gave them."""

    populations: Mapping[str, Population] = field(metadata=NOT_SHOWN)
    record: Mapping[str, Any] = field(default_factory=dict, metadata=NOT_SHOWN)

    @property
    def label(self) -> str:
        """The name of the fitted people, such as "fitted ewa". Asking for it runs no model's file."""
        populations = self.populations.saved if isinstance(self.populations, _InFile) else self.populations
        return next((each.label for each in populations.values()), "")

    def population(self, level: str | None = None) -> Population:
        """The fitted people, to give to `predict`, `simulate` or `score`: in one treatment, if there are several.

        Parameters
        ----------
        level
            The treatment's name, after a fit with `by`.
        """
        treatments = list(self.populations)
        if not treatments:
            raise InputError(
                "a fit person by person describes no population. Fit again without `by=`; or, for each person's own"
                " forecasts and values, give `replay` the model itself and `by='person'`."
            )
        if level is None and len(treatments) > 1:
            file = self.populations.file if isinstance(self.populations, _InFile) else "FILE.json"
            example = option("model", f"{file}:{treatments[0]}")
            raise InputError(f"this fit is by treatment: {listing(treatments)}. Name one, as in {example}")
        if level is not None and level not in treatments:
            raise unknown("treatment", level, filter(None, treatments))
        people = self.populations[treatments[0] if level is None else level]
        types = tuple(replace(each, errors=self._errors_of(each.medians)) for each in people.player_types)
        return replace(people, player_types=types, lasting=self.record.get("lasting") or {})

    def _errors_of(self, medians: Array) -> Array:
        """The covariance of the estimates that are these medians, as independent errors [direction, median]."""
        rows = {each["estimate"]: at for at, each in enumerate(self.record.get("estimates") or ())}
        triangle, covariance = self.record.get("covariance"), np.zeros((len(medians),) * 2)
        found = {place: rows[median] for place, median in enumerate(medians) if triangle and median in rows}
        for (first, row), (second, column) in product(found.items(), repeat=2):
            if triangle and 0 <= row - column < len(triangle[row]):
                covariance[first, second] = covariance[second, first] = triangle[row][column - row - 1]
        sizes, directions = np.linalg.eigh(covariance)
        return cast(Array, (directions * np.sqrt(sizes.clip(0))).T[sizes > 1e-14 * sizes.max(initial=0)])

    def with_code(self, *paths: files.PathLike) -> Self:
        """This fit, allowed to run these Python files if they are the ones that its models were fitted with.

        Parameters
        ----------
        *paths
            The files that define the fit's models.
        """
        if not isinstance(self.populations, _InFile):
            return self
        return replace(self, populations=replace(self.populations, named=(*self.populations.named, *map(Path, paths))))

    def save(self, path: files.PathLike, *, keep_labels: bool = False) -> None:
        """Write the fit as JSON, with no absolute path and, unless you `keep_labels`, no participant's label.

        Parameters
        ----------
        path
            The file to write, which `load_fit` opens.
        keep_labels
            Keep the labels of participants, groups and sessions, which are otherwise replaced.
        """
        if isinstance(self.populations, _InFile):
            if Path(path).exists() and self.populations.file.exists() and Path(path).samefile(self.populations.file):
                raise InputError(f"{path}: is the file that this fit was read from. Choose another name.")
            saved = dict(self.populations.saved)
        else:
            saved = {treatment: _saved(each) for treatment, each in self.populations.items()}
        record, populations = shareable_fit(self.record, {k: v.model_dump() for k, v in saved.items()}, keep_labels)
        document = {"format": FORMAT, "version": VERSION, **record, "populations": populations}
        files.write(path, json.dumps(document, indent=1, allow_nan=False) + "\n", fit=True)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Open a saved fit, as `load_fit` does.

        Parameters
        ----------
        path
            A file that `save` wrote.
        """
        with located(path):
            record, saved = read_fit(path)
            try:
                return cls._of_record(record, _InFile(path, saved))
            except (KeyError, TypeError, ValueError) as error:
                raise InputError(f"is damaged ({error!s:.200}). Fit and save again.") from None

    @classmethod
    def _of_record(cls, record: Mapping[str, Any], populations: Mapping[str, Population]) -> Self:
        return cls(populations=populations, record=record)


@dataclass(frozen=True, eq=False)
class _InFile(Mapping[str, Population]):
    """A saved fit's populations, each built when it is asked for. Only the Python files in `named` may be run."""

    file: Path
    saved: Mapping[str, SavedPopulation]
    named: tuple[Path, ...] = ()

    def __iter__(self) -> Iterator[str]:
        return iter(self.saved)

    def __len__(self) -> int:
        return len(self.saved)

    def __contains__(self, treatment: object) -> bool:
        return treatment in self.saved

    def __getitem__(self, treatment: str) -> Population:
        saved = self.saved[treatment]
        with located(self.file):
            rules = [each for rule in saved.rules for each in rule.members if each.source_sha256]
            checked = {rule.source_sha256: self._checked_file(rule, treatment, rules) for rule in rules}
            types = tuple(_restored(player_type, checked) for player_type in saved.types)
            return Population(saved.label, types, tuple((low, high) for low, high in saved.payoffs))

    def _checked_file(self, rule: SavedModel, treatment: str, rules: list[SavedModel]) -> Path:
        """The named file that is this rule's. It may have been moved or renamed, but not edited."""
        name = _file_name(rule)
        candidates = [Code.of(path, also=rule.imports or ()) for path in self.named]
        code = next((each for each in candidates if each.sha256 == rule.source_sha256), None)
        if code is None and any(path.name == name for path in self.named):
            raise InputError(f"{name} has changed since the fit. Restore that file, or fit again.")
        if code is None:
            needed = dict.fromkeys(str(self.file.parent / _file_name(each)) for each in rules)
            model = " with ".join([f"{self.file}{f':{treatment}' * bool(treatment)}", *needed])
            raise InputError(
                f"its model is the Python file {name}, which is run only if you name it. If you trust that file, give"
                f" {option('model', model)} (with the path of your copy)."
            )
        if rule.imports is not None:
            _check_imports(code, rule.imports)
        elif code.imports:
            print(
                f"{self.file} is too old to say whether these have changed: {listing(code.imports)}.", file=sys.stderr
            )
        return code.path


def _file_name(rule: SavedModel) -> str:
    return rule.model.rpartition(":")[0]


def _check_imports(code: Code, then: Mapping[str, str]) -> None:
    for name in then.keys() - code.imports.keys():
        raise InputError(
            f"{code.path} imported the module {name} in the fit, and it cannot be found to be checked. Put it beside"
            " that file, or its folder on PYTHONPATH."
        )
    for name, source in code.imports.items():
        if name not in then:
            raise InputError(f"{code.path} would import {source.file}, which was no part of the fit. Move it away.")
        if source.sha256 != then[name]:
            raise InputError(
                f"{source.file}, which {code.path} imports, has changed since the fit. Restore that file, or fit again."
            )


def _restored(saved: SavedType, checked: Mapping[str | None, Path]) -> PlayerType:
    rules = {}
    for role, rule in saved.roles.items():
        model = _restored_model(rule, checked)
        model.at(**{name: saved.medians[place] for name, place in rule.free.items()})  # refuses impossible values
        positions = Positions(tuple(rule.free.items()), tuple(map(tuple, rule.first_round)))
        first_rounds = None
        if starts := rule.first_rounds:
            layers = [starts, *filter(None, [rule.first_choices])]
            by_condition = [
                (each[0].parameters, [layer.probabilities for layer in each])
                for each in zip(*(layer.by_condition for layer in layers), strict=True)
            ]
            elsewhere, types = [layer.elsewhere for layer in layers], layers[-1].types
            if types and len(types) != len(types_of(model)):
                raise InputError("is damaged (its first choices do not match its types). Fit and save again.")
            first_rounds = FirstRounds.of(starts.options, starts.estimated, elsewhere, by_condition, types)
        rules[role] = Rule(model, positions, tuple(map(tuple, rule.options)), first_rounds)
    scales = tuple(Scale(-math.inf if a is None else a, math.inf if b is None else b) for a, b in saved.bounds)
    return PlayerType(
        saved.share,
        rules,
        scales,
        np.array(saved.medians, float),
        np.array(saved.spreads, float),
        None if saved.correlations is None else np.array(saved.correlations, float),
        _restored_covariates(saved.covariates) if saved.covariates else None,
        saved.estimated,
    )


def _restored_covariates(saved: SavedCovariates) -> Covariates:
    return Covariates(
        tuple(tuple(term.items()) for term in saved.terms),
        {column: tuple(levels) for column, levels in saved.levels.items()},
        np.array(saved.means, float),
        np.array(saved.slopes, float),
        np.array(saved.rows, float),
        np.array(saved.frequencies, float),
        {
            role: np.stack([slopes, *filter(None, [saved.first_choices.get(role)])], axis=1)
            for role, slopes in saved.first_round.items()
        },
    )


def _saved_covariates(covariates: Covariates) -> SavedCovariates:
    return SavedCovariates(
        terms=[dict(term) for term in covariates.terms],
        levels={column: list(levels) for column, levels in covariates.levels.items()},
        means=covariates.means.tolist(),
        slopes=covariates.slopes.tolist(),
        rows=covariates.rows.tolist(),
        frequencies=covariates.frequencies.tolist(),
        first_round={role: slopes[:, 0].tolist() for role, slopes in covariates.first_round.items()},
        first_choices={role: own[:, 1].tolist() for role, own in covariates.first_round.items() if own.shape[1] > 1},
    )


def _restored_model(saved: SavedModel, checked: Mapping[str | None, Path]) -> Model:
    if saved.source_sha256:
        kind = model_in_file(checked[saved.source_sha256], saved.model.rpartition(":")[2])
    elif not (found := (BUILT_IN | TERMS | {kind.name: kind for kind in (Automaton, ByStage)}).get(saved.model)):
        raise InputError(f"is damaged, or from a later playfit: there is no built-in model {saved.model!r}.")
    else:
        kind = found
    if saved.model == "default" and "reasoners" in {*saved.held, *getattr(saved, "free", ())}:
        raise InputError(
            "was fitted with the `default` of an earlier playfit, and that model has changed. Its estimates can still"
            f" be tabled and tested. To use it as a model, run `fit` on its data with {option('model', 'default')}."
        )
    held: dict[str, Any] = {name: math.inf if value == "inf" else value for name, value in saved.held.items()}
    held.update(saved.arguments)
    return kind(*(_restored_model(part, checked) for part in saved.parts), **held)


def _saved(population: Population) -> SavedPopulation:
    types = [
        SavedType(
            share=float(player_type.share),
            bounds=[
                [float(b) if math.isfinite(b) else None for b in (scale.low, scale.high)]
                for scale in player_type.scales
            ],
            medians=player_type.medians.tolist(),
            spreads=player_type.spreads.tolist(),
            roles={role: _saved_rule(rule) for role, rule in player_type.rules.items()},
            correlations=None if player_type.correlations is None else player_type.correlations.tolist(),
            covariates=_saved_covariates(player_type.covariates) if player_type.covariates else None,
            estimated=player_type.estimated,
        )
        for player_type in population.player_types
    ]
    return SavedPopulation(label=population.label, types=types, payoffs=list(map(list, population.payoffs)))


def _saved_model(model: Model) -> SavedModel:
    """A model as it is saved. Held values are all written out, so that later defaults cannot alter them."""
    code, estimated = code_of(type(model)), {model.owners[name] for name in model.free}
    values = {name: getattr(model, name) for name in model.own_parameters} | model.own_named
    return SavedModel(
        model=f"{code.path.name}:{type(model).__name__}" if code else type(model).name,
        source_sha256=code.sha256 if code else None,
        imports={name: source.sha256 for name, source in code.imports.items()} if code else None,
        held={name: "inf" if v == math.inf else v for name, v in values.items() if (model, name) not in estimated},
        parts=[_saved_model(part) for part in model.parts],
        arguments=model.arguments,
    )


def _saved_rule(rule: Rule) -> SavedRule:
    return SavedRule(
        **dict(_saved_model(rule.model)),
        free={name: int(place) for name, place in rule.positions.parameters},
        first_round=[list(map(int, cell)) for cell in rule.positions.first_round],
        options=[list(cell) for cell in rule.options],
        first_rounds=_saved_layer(rule.first_rounds, 0),
        first_choices=_saved_layer(rule.first_rounds, 1),
    )


def _saved_layer(start: FirstRounds | None, layer: int) -> SavedFirstRounds | None:
    if not start or layer == len(start.elsewhere):
        return None
    return SavedFirstRounds(
        options=list(map(list, start.options)),
        estimated=start.estimated,
        elsewhere=list(map(list, start.elsewhere[layer])),
        by_condition=[
            SavedStart(parameters=dict(condition), probabilities=list(map(list, table[layer])))
            for condition, table in start.by_condition
        ],
        types=list(start.types) * layer,
    )
