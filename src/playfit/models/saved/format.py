"""The layout of a saved fit's JSON, against which a file is checked as it is read.

Each version only adds keys, so an earlier file is a valid later one in which those things are unknown.

- Version 2 adds a role's `first_rounds`; a model's `parts`, `arguments` and `imports`; the fit's `row_kinds`,
  `covariance`, `log_likelihoods`, `convergence`, `first_rounds`, `grid`, `held` and `sampling`, and its tables of
  `tests` and `covariates`; and a type's `correlations`, `covariates` and `estimated`. It names a model's file without
  the folder. Version 1's model `default` is the one now named `explorer`.
- Version 3 adds a population's `payoffs`, the fit's `stages` and `lasting`, and the `first_choices` of a role and of
  its covariates.
"""

import json
import math
import re
from itertools import chain, repeat
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from playfit import limits
from playfit.errors import InputError
from playfit.files import protect
from playfit.models.positions import ABSENT
from playfit.notes import KINDS, Caution

FORMAT, VERSION = "playfit fit", 3
_MOST_BYTES = 200_000_000
_RENAMED = Caution("The model that playfit 0.1.0 named `default` is now `explorer`, and this fit opens as that.")

Number = float | Literal["inf", "-inf"] | None
Cell = str | float | bool | None
Rows = list[dict[str, Cell]] | None
"""A table that is only shown. Its columns are checked as `Fit` restores it."""


class _Checked(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class SavedStart(_Checked):
    """Probabilities [cell][action] in the condition with these `parameters`."""

    parameters: dict[str, float | str]
    probabilities: list[list[Annotated[float, Field(ge=0)]]]


class SavedFirstRounds(_Checked):
    options: list[list[str]]
    estimated: Annotated[int, Field(ge=0)]
    elsewhere: list[list[Annotated[float, Field(ge=0)]]]
    by_condition: list[SavedStart]
    types: list[bool] = []

    @model_validator(mode="after")
    def _are_probabilities(self) -> Self:
        width = max(map(len, self.options), default=0)
        for table in (self.elsewhere, *(each.probabilities for each in self.by_condition)):
            if [len(cell) for cell in table] != [width] * len(self.options):
                raise ValueError("the first-round probabilities do not match their actions")
            if any(abs(sum(cell[: len(labels)]) - 1) > 1e-6 for cell, labels in zip(table, self.options, strict=True)):
                raise ValueError("the first-round probabilities do not sum to 1")
        return self


class SavedModel(_Checked):
    """`model` is a built-in model's name, or FILE.py:Class with the hashes of that file and of its `imports`."""

    model: str
    source_sha256: str | None
    imports: dict[str, str] | None = None
    held: dict[str, int | float | str | None]
    parts: list["SavedModel"] = []
    arguments: dict[str, JsonValue] = {}
    """What the model takes beside its parameters and parts, such as the labels of a mixture's types."""

    @property
    def members(self) -> list["SavedModel"]:
        return [self, *(each for part in self.parts for each in part.members)]


class SavedRule(SavedModel):
    free: dict[str, int]
    first_round: list[list[int]]
    options: list[list[str]]
    first_rounds: SavedFirstRounds | None = None
    first_choices: SavedFirstRounds | None = None
    """Given where the first choices were estimated apart. `first_rounds` is then the start that lasts."""

    @model_validator(mode="after")
    def _has_both_layers(self) -> Self:
        first, lasting = self.first_choices, self.first_rounds
        if first and not (
            lasting and (first.options, len(first.by_condition)) == (lasting.options, len(lasting.by_condition))
        ):
            raise ValueError("the first choices do not match the first rounds")
        return self


class SavedCovariates(_Checked):
    terms: Annotated[list[dict[str, str | None]], Field(min_length=1)]
    """Each is a product of columns, with a level for each that is a category."""
    levels: dict[str, list[str]]
    means: list[float]
    slopes: list[list[float]]
    rows: list[list[float]]
    frequencies: list[Annotated[float, Field(ge=0)]]
    first_round: dict[str, list[list[list[float]]]]
    first_choices: dict[str, list[list[list[float]]]] = {}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if {len(self.means), len(self.slopes), *map(len, self.rows)} != {len(self.terms)}:
            raise ValueError("the covariates' means, slopes and rows do not match their terms")
        if len(self.frequencies) != len(self.rows) or abs(sum(self.frequencies) - 1) > 1e-6:
            raise ValueError("the covariates' frequencies do not sum to 1 over their rows")
        if any(level not in (None, *self.levels.get(name, ())) for term in self.terms for name, level in term.items()):
            raise ValueError("a covariate's term has a level that is not listed")
        return self


class SavedType(_Checked):
    share: Annotated[float, Field(ge=0)]
    bounds: list[Annotated[list[float | None], Field(min_length=2, max_length=2)]]
    medians: list[float]
    spreads: list[Annotated[float, Field(ge=0)]]
    roles: Annotated[dict[str, SavedRule], Field(min_length=1)]
    correlations: list[list[float]] | None = None
    covariates: SavedCovariates | None = None
    estimated: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        count = len(self.bounds)
        if self.covariates and set(map(len, self.covariates.slopes)) != {count}:
            raise ValueError("the slopes do not match the medians")
        layers = (self.covariates.first_round, self.covariates.first_choices) if self.covariates else ()
        for role, slopes in (each for layer in layers for each in layer.items()):
            starts = self.roles[role].first_rounds if role in self.roles else None
            if not (starts and self.covariates) or np.shape(slopes) != (
                len(self.covariates.terms),
                *np.shape(starts.elsewhere),
            ):
                raise ValueError("the first round's slopes do not match its actions")
        if self.correlations is not None:
            matrix = np.array(self.correlations)
            square = matrix.shape == (count, count) and np.allclose(matrix, matrix.T)
            if not (square and np.allclose(np.diag(matrix), 1) and np.linalg.eigvalsh(matrix).min() > 0):
                raise ValueError("the correlations are no correlation matrix")
        if not count == len(self.medians) == len(self.spreads):
            raise ValueError("bounds, medians and spreads differ in length")
        for (low, high), median in zip(self.bounds, self.medians, strict=True):
            if not (-math.inf if low is None else low) <= median <= (math.inf if high is None else high):
                raise ValueError("a median is outside its bounds")
        for rule in self.roles.values():
            cells = rule.first_round
            if not all(0 <= place < count for place in rule.free.values()):
                raise ValueError("a free parameter has no median")
            if not all(ABSENT <= place < count for cell in cells for place in cell):
                raise ValueError("a first-round probability has no median")
            actions = [sum(place != ABSENT for place in cell) for cell in cells]
            if cells and (len(set(map(len, cells))) > 1 or actions != list(map(len, rule.options))):
                raise ValueError("the first-round probabilities do not match their actions")
        return self


class SavedPopulation(_Checked):
    label: str
    types: list[SavedType]
    payoffs: list[Annotated[list[float], Field(min_length=2, max_length=2)]] = []

    @property
    def rules(self) -> list[SavedRule]:
        return [rule for each in self.types for rule in each.roles.values()]

    @model_validator(mode="after")
    def _shares_sum_to_one(self) -> Self:
        if abs(sum(each.share for each in self.types) - 1) > 1e-6:
            raise ValueError("the shares do not sum to 1")
        return self


class _Estimate(_Checked):
    parameter: str
    estimate: Number
    std_error: Number = None
    lower: Number = None
    upper: Number = None
    p_value: Number = None
    p_holm: Number = None
    treatment: str | None = None
    status: str | None = None
    log_likelihood: Number = None
    session: Cell = None
    subject: Cell = None


class _RowKind(_Checked):
    first_round: bool
    spread: bool
    difference: bool
    slope: bool = False


class _Sampling(_Checked, extra="forbid"):
    people: int
    degrees: list[Annotated[float, Field(gt=0)]]
    choices: Annotated[list[Annotated[int, Field(gt=0)]], Field(min_length=1)]
    log_likelihoods: list[Number]

    @model_validator(mode="after")
    def _has_each_unit(self) -> Self:
        if len(self.choices) != len(self.log_likelihoods):
            raise ValueError("the units' choices and log-likelihoods differ in length")
        return self


class _Test(_Checked):
    test: str
    hypothesis: str
    p_value: Number


class _SavedFit(_Checked):
    """Keys that are not listed here are kept in the record unchecked."""

    title: str
    settings: dict[str, JsonValue]
    statistics: dict[str, Number] = {}
    estimates: list[_Estimate] = []
    people: Rows = None
    notes: list[str] = []
    note_kinds: list[Literal["caution", "note", "detail"]] = []
    """Before version 3 there are none. Any note may then be a caution, and is taken for one."""
    row_kinds: list[_RowKind] | None = None
    covariance: list[list[float]] | None = None
    """Each row of the lower triangle, without its leading zeros."""
    log_likelihoods: Rows = None
    convergence: dict[str, Number] | None = None
    first_rounds: Rows = None
    grid: list[dict[str, Number]] | None = None
    stages: Rows = None
    held: dict[str, Number | str] = {}
    lasting: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    sampling: _Sampling | None = None
    tests: list[_Test] | None = None
    covariates: Rows = None
    populations: dict[str, SavedPopulation]

    @model_validator(mode="after")
    def _matches_its_estimates(self) -> Self:
        by_estimate = (self.row_kinds, self.covariance, self.sampling.degrees if self.sampling else None)
        if any(rows is not None and len(rows) != len(self.estimates) for rows in by_estimate):
            raise ValueError("row_kinds, covariance and degrees must have a row for each estimate")
        if any(len(row) > place + 1 for place, row in enumerate(self.covariance or ())):
            raise ValueError("a row of the covariance is too long")
        return self


def read_fit(path: Path) -> tuple[dict[str, Any], dict[str, SavedPopulation]]:
    """The record of a saved fit, and its populations by treatment."""
    try:
        limits.within(path.stat().st_size, _MOST_BYTES, "bytes", "Is this the right file?")
        protect(path)
        document = json.loads(path.read_bytes())
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror}). Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"is damaged, or is not a saved fit ({error}). Fit and save again.") from None
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise InputError("is not a saved fit. Run `fit`, and save its result.")
    version = document.pop("version", None)
    if not isinstance(version, int) or version < 1:
        raise InputError("is damaged (it has no format version). Fit and save again.")
    if version > VERSION:
        raise InputError(f"has format version {version}, and this playfit reads up to {VERSION}. Upgrade it.")
    try:
        populations = _SavedFit.model_validate(document).populations
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(str(part) for part in fault["loc"] if part != "")
        raise InputError(f"is damaged ({place:.200}: {fault['msg']}). Fit and save again.") from None
    del document["populations"]
    kinds = chain(document.pop("note_kinds", ()), repeat("caution"))
    document["notes"] = [KINDS[kind](note) for note, kind in zip(document.get("notes", ()), kinds, strict=False)]
    for population in populations.values():
        for rule in population.rules:
            rule.model = PurePosixPath(rule.model).name  # version 1 has the folder too
            if version == 1 and rule.model == "default":
                rule.model, population.label = "explorer", re.sub(r"\bdefault\b", "explorer", population.label)
                document["notes"] = list(dict.fromkeys([*document["notes"], _RENAMED]))
    return {"statistics": {}, "estimates": [], **document}, populations
