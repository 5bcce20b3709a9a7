"""Studies: a game, its conditions, and the average play observed in each."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
import pandas as pd
from pydantic import Field

from playfit.arrays import Array
from playfit.data.conditions import STUDIES, column_named, games_in, refuse_summary
from playfit.data.sources.cells import as_text
from playfit.data.sources.tables import read_sheet
from playfit.errors import InputError, located, unknown
from playfit.games import Game, catalogue, load_game
from playfit.games.formulas.vocabulary import Vocabulary
from playfit.settings_files import Table, read_toml, validated

SCORE_COLUMNS = ("nmsd", "mc_error", "mc_bias", "difference", "difference_error", "rank_low", "rank_high", "gap_closed")
"""What a leaderboard shows after a study's own statistics."""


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
    sampling_error: Annotated[float, Field(ge=0)] | None = None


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
    """A game, its conditions and the average play observed in each. Get one from `load_study` or `study_from_panel`.

    Attributes
    ----------
    games
        Each condition's game, by name.
    blocks
        How many blocks the rounds are divided into.
    targets
        The observed statistics, each with its role, block and error variance.
    observed
        Their values, as [condition, target].
    sampling_error
        What the true model would score, where that is known.

    Examples
    --------
    >>> study = playfit.load_study("market-entry")
    >>> study.only(list(study.games)[:10]).observed.shape
    (10, 6)
    """

    name: str
    source: str
    games: Mapping[str, Game] = field(repr=False)
    blocks: int
    targets: tuple[Target, ...] = field(repr=False)
    observed: Array = field(repr=False)
    credit: str = ""
    note: str = field(default="", repr=False)
    sampling_error: float | None = None

    @property
    def game(self) -> Game:
        """The first condition's game, which has the roles of all."""
        return next(iter(self.games.values()))

    @property
    def normalised(self) -> bool:
        """Whether squared deviations are divided by error variances."""
        return self.targets[0].error_variance is not None

    @property
    def variances(self) -> Array:
        return np.array([target.error_variance or 1.0 for target in self.targets])

    @property
    def digest(self) -> str:
        """A SHA-256 of the conditions, the statistics and what was observed."""
        conditions = [(name, sorted(game.parameters.items())) for name, game in self.games.items()]
        return hashlib.sha256(
            repr((conditions, self.blocks, self.targets, self.observed.tolist())).encode()
        ).hexdigest()

    def only(self, conditions: Iterable[str]) -> "Study":
        """This study in some of its conditions.

        Parameters
        ----------
        conditions
            Their names, from `games`.
        """
        names = list(self.games)
        rows = [names.index(name) for name in conditions]
        return replace(self, games={names[row]: self.games[names[row]] for row in rows}, observed=self.observed[rows])

    def conditions(self) -> pd.DataFrame:
        """Each condition's name and parameters, and nothing that was observed."""
        return pd.DataFrame([{"condition": name, **game.parameters} for name, game in self.games.items()])

    def to_frame(self) -> pd.DataFrame:
        """Each condition's parameters and observed statistics."""
        return self.conditions().join(pd.DataFrame(self.observed, columns=[target.name for target in self.targets]))


StudyLike: TypeAlias = Study | str | os.PathLike[str] | Mapping[str, Any]


def built_in_studies() -> list[str]:
    return sorted(path.stem for path in STUDIES.glob("*.toml"))


def is_study(data: object) -> bool:
    """Whether DATA has the form of a study, and not of choices."""
    if isinstance(data, str | os.PathLike):
        return Path(data).suffix.lower() in ("", ".toml")
    return isinstance(data, Study | Mapping)


def load_study(study: StudyLike) -> Study:
    """Load a study: a game, its conditions and the average play observed in each.

    Parameters
    ----------
    study
        A name from `list_studies`, a study file, or a mapping laid out like one, which may hold objects.

    Examples
    --------
    >>> playfit.load_study("market-entry").observed.shape
    (40, 6)
    """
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
    if not isinstance(file.game, str | os.PathLike | Mapping | Game | pd.DataFrame | np.ndarray | tuple):
        raise InputError("game: give a catalogue name or the path of a game file, in quotes.")
    if not isinstance(file.conditions, str | os.PathLike | pd.DataFrame):
        raise InputError("conditions: give the path of a table, in quotes.")
    game = load_game(folder / file.game if isinstance(file.game, str) and file.game not in catalogue() else file.game)
    with located("solve_at"):
        for name in file.solve_at.keys() - game.parameters.keys():
            raise unknown("game parameter", name, game.parameters)
        solve_at = tuple((name, Vocabulary(game.parameters).parse(text)) for name, text in file.solve_at.items())
    conditions = folder / file.conditions if isinstance(file.conditions, str) else file.conditions
    sheet = read_sheet(conditions, expected=[*game.parameters, *file.statistics])
    table = sheet.labelled().reset_index(drop=True)
    place = file.conditions if isinstance(file.conditions, str) else "conditions"
    targets = _targets(file)
    with located(place):
        refuse_summary(table, game.parameters)
        observed = values_in(table, targets, [f"row {row}" for row in sheet.frame.index])
    described = table.drop(columns=[str(column_named(table, target.name)) for target in targets])
    games, _ = games_in(described, replace(game, solve_at=solve_at), place)
    floor = 1.0 if file.sampling_error is None and targets[0].error_variance else file.sampling_error
    note = " ".join(filter(None, [file.note, *sheet.notes]))
    return Study(file.name or source, source, games, file.blocks, targets, observed, file.credit, note, floor)


def _targets(file: _StudyFile) -> tuple[Target, ...]:
    if len({entry.error_variance is None for entry in file.statistics.values()}) > 1:
        raise InputError("statistics: give an `error_variance` to every statistic, or to none.")
    for name, entry in file.statistics.items():
        if (entry.block is None and file.blocks > 1) or (entry.block or 1) > file.blocks:
            raise InputError(f"statistics.{name}: give a `block` from 1 to {file.blocks}, the study's `blocks`.")
        if name in ("model", "condition", *SCORE_COLUMNS):
            raise InputError(f"statistics.{name}: results already have a column of this name. Rename it.")
    return tuple(
        Target(name, entry.statistic or name, entry.role, entry.block or 1, entry.error_variance)
        for name, entry in file.statistics.items()
    )


def values_in(table: pd.DataFrame, targets: Iterable[Target], rows: Sequence[str]) -> Array:
    """The checked values [row, target] of a table that has a column for each target. Errors name the `rows`."""
    return np.column_stack([_column(table, target, rows) for target in targets])


def _column(table: pd.DataFrame, target: Target, rows: Sequence[str]) -> Array:
    column = column_named(table, target.name)
    if column is None:
        raise unknown("column", target.name, table.columns)
    values = pd.to_numeric(table[column], errors="coerce").to_numpy(float)
    is_rate = target.statistic == "alternation" or target.statistic.startswith("rate_")
    if (bad := ~((values >= 0) & (values <= 1) if is_rate else np.isfinite(values))).any():
        wanted = "a proportion from 0 to 1" if is_rate else "a number"
        row = int(bad.argmax())
        raise InputError(f"{column} in {rows[row]} is {as_text(table[column].iloc[row]) or 'empty'}. Give {wanted}.")
    return values
