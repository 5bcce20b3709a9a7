"""The `describe` command."""

from dataclasses import asdict
from typing import Unpack

import pandas as pd

from playfit.data.loading import PanelLike, load_panel
from playfit.data.options import ReadingOptions, given_options
from playfit.data.panel import Panel
from playfit.data.study import Study, StudyLike, is_study, load_study
from playfit.describing.blocks import statistics_by_block
from playfit.describing.regularities import regularities
from playfit.errors import InputError, listing, option
from playfit.games import GameLike
from playfit.notes import Detail, ranked
from playfit.report.result import Result
from playfit.results.play import Description

COLUMNS = ["section", "condition", "role", "block", "statistic", "value", "std_error", "n"]


def describe(
    data: PanelLike | StudyLike,
    game: GameLike | None = None,
    *,
    blocks: int = 1,
    **reading: Unpack[ReadingOptions],
) -> Result:
    """What data show before any model: their design, their statistics by block and their regularities.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them, or a study.
    game
        The game in which the choices were made. A `Panel` has its own.
    blocks
        How many blocks the rounds of choices are divided into.
    **reading
        The reading options of `load_panel`.

    Returns
    -------
    Result
        Of choices, a `Description` with the tables `design`, `statistics` and `regularities`, whose notes hold the
        checks. Of a study, its conditions and the statistics observed in each.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> playfit.describe(play, "stag-hunt", blocks=2).statistics["block"].unique().tolist()
    [1, 2]
    """
    if game is None and is_study(data):
        if given := [*given_options(reading), *["blocks"] * (blocks != 1)]:
            raise InputError(f"a study is described as it stands. Leave out {listing(map(option, given))}.")
        return _of_study(load_study(data))  # type: ignore[arg-type]
    panel = load_panel(data, game, **reading)  # type: ignore[arg-type]
    design, statistics, found = _design(panel), statistics_by_block(panel, blocks), regularities(panel)
    parts = [
        design.melt(["condition", "role"], var_name="statistic").dropna(subset="value").assign(section="design"),
        statistics.assign(section="statistics"),
        found.table.rename(columns={"regularity": "section"}),
    ]
    long = pd.concat([part for part in parts if len(part)], ignore_index=True)[COLUMNS]
    # How the file was read is what a description is for, so its details are printed too where there is room.
    reading_notes = [str(note) if isinstance(note, Detail) else note for note in ranked(panel.notes)]
    return Description(
        title=f"{panel.game.name}: {panel.source}",
        table=long.astype({"block": "Int64", "value": "float64", "n": "Int64"}),
        notes=(*reading_notes, *_statistics_notes(panel, statistics, blocks), *map(Detail, found.notes)),
        settings={"blocks": blocks, "columns": dict(reading.get("columns") or {}), "digest": panel.digest},
        condition_names=panel.names_by_values,
        design=design,
        statistics=statistics,
        regularities=found.table,
        unit_name=panel.unit_name,
    )


def _of_study(study: Study) -> Result:
    targets = pd.DataFrame(map(asdict, study.targets)).rename(columns={"name": "column"}).dropna(axis=1, how="all")
    return Result(
        title=f"{study.name}: conditions and observed statistics",
        table=study.to_frame(),
        notes=tuple(filter(None, (study.credit, study.note))),
        settings={"game": study.game.source, "blocks": study.blocks, "digest": study.digest},
        parts={"statistics": Result(title="What each observed column holds", table=targets)},
    )


def _design(panel: Panel) -> pd.DataFrame:
    """Counts for each condition and role, and for the whole if there are several."""
    rows = panel.rows.assign(chosen=panel.chosen)
    parts = [
        {"condition": panel.condition_names[part["condition"].iloc[0]], "role": part["role"].iloc[0], **_counts(part)}
        for _, part in rows.groupby(["condition", "role_index"])
    ]
    if len(parts) > 1:
        parts.append(
            {"condition": "all", "role": "all" if rows["role"].nunique() > 1 else parts[0]["role"], **_counts(rows)}
        )
    return pd.DataFrame(parts).dropna(axis=1, how="all")


def _counts(rows: pd.DataFrame) -> dict[str, int | None]:
    lengths = rows.groupby(["person", "match_index"])["round"].nunique()
    return {
        "sessions": rows["session"].nunique() or None,
        "units": rows["unit"].nunique(),
        "people": rows["person"].nunique(),
        "most_matches": int(lengths.groupby("person").size().max()),
        "fewest_rounds": int(lengths.min()),
        "most_rounds": int(lengths.max()),
        "choices": int(rows["chosen"].sum()),
        "timeouts": int(rows["timed_out"].sum()),
    }


def _statistics_notes(panel: Panel, statistics: pd.DataFrame, blocks: int) -> list[str]:
    notes: list[str] = [Detail(f"The independent units are {panel.unit_name}.")]
    cells = len(statistics[["condition", "role", "block"]].drop_duplicates())
    for name in panel.game.rules.round_statistics:
        if (statistics["statistic"] == name).sum() < cells:
            notes.append(f"{name} is left out where the data cannot give it. {panel.missing or ''}".rstrip())
    if statistics["std_error"].hasnans:
        notes.append("A statistic that rests on one independent unit has no standard error.")
    if statistics["block"].nunique() < blocks:
        notes.append(f"Play is too short for {blocks:,} blocks, so some are empty.")
    return notes
