"""Studies: a game, its conditions, and the average play observed in each."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field

from playfit.arrays import Array
from playfit.data.conditions import STUDIES, column_named, games_in
from playfit.data.tables import read_table
from playfit.errors import InputError, located, unknown
from playfit.games import Game, catalogue, load_game
from playfit.games.files import Vocabulary
from playfit.settings_files import Table, read_toml, validated


class _StatisticTable(Table):
    statistic: str | None = None
    role: str | None = None
    block: Annotated[int, Field(ge=1)] | None = None
    error_variance: Annotated[float, Field(gt=0)] | None = None


class _StudyFile(Table):
    name: str | None = None
    credit: str = ""
    note: str = ""
    game: Any
    conditions: Any
    blocks: Annotated[int, Field(ge=1)] = 1
    statistics: Annotated[dict[str, _StatisticTable], Field(min_length=1)]
    solve_at: dict[str, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class Target:
    """A statistic that a study observed, in the column `name`. With no `role`, it is the one role that has it."""

    name: str
    statistic: str
    role: str | None
    block: int
    error_variance: float | None


@dataclass(frozen=True, eq=False)
class Study:
    """`observed` is [condition, target]."""

    name: str
    source: str
    games: Mapping[str, Game] = field(repr=False)
    blocks: int
    targets: tuple[Target, ...] = field(repr=False)
    observed: Array = field(repr=False)
    credit: str = ""
    note: str = field(default="", repr=False)

    @property
    def game(self) -> Game:
        """The first condition's game, which has the roles and protocol of all."""
        return next(iter(self.games.values()))

    @property
    def normalised(self) -> bool:
        """Whether squared deviations are divided by error variances."""
        return self.targets[0].error_variance is not None

    @property
    def variances(self) -> Array:
        return np.array([target.error_variance or 1.0 for target in self.targets])

    def only(self, conditions: Iterable[str]) -> "Study":
        """This study in some of its conditions."""
        names = list(self.games)
        rows = [names.index(name) for name in conditions]
        return replace(self, games={names[row]: self.games[names[row]] for row in rows}, observed=self.observed[rows])

    def to_frame(self) -> pd.DataFrame:
        """Each condition's parameters and observed statistics."""
        games = pd.DataFrame([{"condition": name, **game.parameters} for name, game in self.games.items()])
        return games.join(pd.DataFrame(self.observed, columns=[target.name for target in self.targets]))


StudyLike: TypeAlias = Study | str | os.PathLike[str] | Mapping[str, Any]


def built_in_studies() -> list[str]:
    return sorted(path.stem for path in STUDIES.glob("*.toml"))


def load_study(study: StudyLike) -> Study:
    """A study from its built-in name, its file, or a mapping laid out like one (which may hold objects)."""
    if isinstance(study, Study):
        return study
    if isinstance(study, Mapping):
        with located("study"):
            return _study(study, "study", Path())
    source = os.fspath(study)
    path = STUDIES / f"{source}.toml" if source in built_in_studies() else Path(source)
    if not path.suffix and not path.is_file():
        raise InputError(f"{unknown('study', source, built_in_studies())} Or give the path of a study file.")
    with located(source):
        return _study(read_toml(path), source, path.parent)


def _study(tables: Mapping[str, Any], source: str, folder: Path) -> Study:
    if "roles" in tables:
        raise InputError("is a game file, and holds no observed play. Give a study file, or use `predict`.")
    file = validated(_StudyFile, tables)
    if not isinstance(file.game, str | os.PathLike | Mapping | Game):
        raise InputError("game: give a catalogue name or the path of a game file, in quotes.")
    if not isinstance(file.conditions, str | os.PathLike | pd.DataFrame):
        raise InputError("conditions: give the path of a table, in quotes.")
    game = load_game(folder / file.game if isinstance(file.game, str) and file.game not in catalogue() else file.game)
    with located("solve_at"):
        for name in file.solve_at.keys() - game.parameters.keys():
            raise unknown("game parameter", name, game.parameters)
        solve_at = tuple((name, Vocabulary(game.parameters).parse(text)) for name, text in file.solve_at.items())
    in_file = isinstance(file.conditions, str)
    table = read_table(folder / file.conditions if in_file else file.conditions)
    place = file.conditions if in_file else "conditions"
    targets = _targets(file)
    with located(place):
        observed = np.column_stack([_observed(table, target) for target in targets])
    described = table.drop(columns=[str(column_named(table, target.name)) for target in targets])
    games, _ = games_in(described, replace(game, solve_at=solve_at), place)
    return Study(file.name or source, source, games, file.blocks, targets, observed, file.credit, file.note)


def _targets(file: _StudyFile) -> tuple[Target, ...]:
    if len({entry.error_variance is None for entry in file.statistics.values()}) > 1:
        raise InputError("statistics: give an `error_variance` to every statistic, or to none.")
    for name, entry in file.statistics.items():
        if (entry.block is None and file.blocks > 1) or (entry.block or 1) > file.blocks:
            raise InputError(f"statistics.{name}: give a `block` from 1 to {file.blocks}, the study's `blocks`.")
        if name in ("model", "nmsd", "mc_error", "mc_bias", "condition"):
            raise InputError(f"statistics.{name}: results already have a column of this name. Rename it.")
    return tuple(
        Target(name, entry.statistic or name, entry.role, entry.block or 1, entry.error_variance)
        for name, entry in file.statistics.items()
    )


def _observed(table: pd.DataFrame, target: Target) -> Array:
    column = column_named(table, target.name)
    if column is None:
        raise unknown("column", target.name, table.columns)
    values = pd.to_numeric(table[column], errors="coerce").to_numpy(float)
    is_rate = target.statistic == "alternation" or target.statistic.startswith("rate_")
    if (bad := ~((values >= 0) & (values <= 1) if is_rate else np.isfinite(values))).any():
        wanted = "a proportion from 0 to 1" if is_rate else "a number"
        raise InputError(f"{column} in row {bad.argmax() + 1} is {table[column].iloc[bad.argmax()]}. Give {wanted}.")
    return values
