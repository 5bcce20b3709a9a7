"""The `describe` command."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Unpack

import pandas as pd

from playfit.data.keys import numbered
from playfit.data.loading import PanelLike, load_panel
from playfit.data.options import ReadingOptions, given_options
from playfit.data.panel import Panel
from playfit.data.study import Study, StudyLike, is_study, load_study
from playfit.describing.axes import Axis
from playfit.describing.blocks import KEYS, Treatments, over_units, statistics_by_unit
from playfit.describing.contrasts import Contrast, Test, complete_orders, contrast_tests
from playfit.describing.regularities import regularities
from playfit.describing.responses import Responses
from playfit.describing.treatments import differences, treatments_by, treatments_of
from playfit.errors import InputError, counted, listing, option
from playfit.games import GameLike
from playfit.notes import Caution, Detail, ranked
from playfit.report.result import Result
from playfit.results.hypotheses import Tests
from playfit.results.play import Description
from playfit.results.responses import ResponseCurves
from playfit.spreadsheets.grid import looks_numeric

COLUMNS = ["section", "condition", "role", "block", "statistic", "value", "std_error", "n"]


def describe(
    data: PanelLike | StudyLike,
    game: GameLike | None = None,
    *,
    blocks: int = 1,
    by: str | Sequence[str] = (),
    statistic: str | None = None,
    contrast: str | Sequence[str] | None = None,
    block: tuple[int, int] | None = None,
    test: Test | None = None,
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
    by
        The column of treatments, or several. They stand in place of the conditions, and their differences are tested.
    statistic, contrast, block, test
        Give only the tests that `power` plans with these options, among the treatments of `by`.
    **reading
        The reading options of `load_panel`.

    Returns
    -------
    Result
        Of choices, a `Description` with the tables `design`, `statistics`, `differences` and `regularities`, whose
        notes hold the checks. Its part `responses` has decisions against what people had seen.
        Of a study, its conditions and the statistics observed in each.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> playfit.describe(play, "stag-hunt", blocks=2).statistics["block"].unique().tolist()
    [1, 2]
    """
    if (contrast or block or test or statistic) and not (statistic and by and blocks == 1):
        raise InputError("a planned test takes `statistic=` and `by=`, and `block=` in place of `blocks=`.")
    if game is None and is_study(data):
        if given := [*given_options(reading), *["blocks"] * (blocks != 1), *["by"] * bool(by)]:
            raise InputError(f"a study is described as it stands. Leave out {listing(map(option, given))}.")
        return _of_study(load_study(data))  # type: ignore[arg-type]
    panel = load_panel(data, game, **reading)  # type: ignore[arg-type]
    by, names = [by] if isinstance(by, str) and by else list(by or ()), panel.names_by_values
    treatments, stints = treatments_by(panel, by) if by else None, panel
    if treatments is not None:  # blocks divide each person's rounds in each of these too
        stint = numbered(panel.rows["treatment"].to_numpy(), treatments.codes)
        stints = replace(panel, rows=panel.rows.assign(treatment=stint))
        names = {name: f"{', '.join(by)}={name}" for name in treatments.categories if looks_numeric(name.split(",")[0])}
        if statistic:
            return _planned(
                stints, treatments, statistic, Contrast.among(list(treatments.categories), contrast, test), block
            )
    design, by_unit = _design(panel, treatments), statistics_by_unit(stints, blocks, treatments)
    statistics, found = over_units(by_unit, KEYS), regularities(panel)
    tests = differences(by_unit) if by else pd.DataFrame(columns=["block", "p_value"])
    responses = Responses.measured(panel, treatments_of(panel) if treatments is None else treatments)[1]
    more: dict[str, Result] = {
        "responses": ResponseCurves(title="Decisions against what was seen", table=responses, condition_names=names)
    }
    if by:
        more["differences"] = Result(title="Differences between treatments", table=tests, condition_names=names)
    parts = [
        design.melt(["condition", "role"], var_name="statistic").dropna(subset="value").assign(section="design"),
        statistics.assign(section="statistics"),
        found.table.rename(columns={"regularity": "section"}),
    ]
    long = pd.concat([part for part in parts if len(part)], ignore_index=True)[COLUMNS]
    # How the file was read is what a description is for, so its details are printed too where there is room.
    notes = [_test_note(tests)] if by else []
    notes += [str(note) if isinstance(note, Detail) else note for note in ranked(panel.notes)]
    return Description(
        title=f"{panel.game.name}: {panel.source}",
        table=long.astype({"block": "Int64", "value": "float64", "n": "Int64"}),
        notes=(*notes, *_statistics_notes(panel, statistics, blocks), *map(Detail, found.notes)),
        settings={"blocks": blocks, "columns": dict(reading.get("columns") or {}), "digest": panel.digest}
        | ({"by": ", ".join(by)} if by else {}),
        parts=more,
        condition_names=names,
        design=design,
        statistics=statistics,
        differences=tests,
        regularities=found.table,
        unit_name=panel.unit_name,
    )


def _planned(
    panel: Panel, treatments: Treatments, statistic: str, contrasts: list[Contrast], block: tuple[int, int] | None
) -> Tests:
    number, blocks = block or (1, 1)
    by_unit = statistics_by_unit(panel, blocks, treatments)
    own = Axis.named(statistic, by_unit).of(by_unit[by_unit["block"] == number]).set_index(["unit", "condition"])
    played = pd.Series(treatments.astype(str)).groupby(panel.rows["unit"].to_numpy()).unique()
    orders = complete_orders(own["value"], played)
    corrected = " p_value has Bonferroni's correction." * (len(contrasts) > 1)
    notes = [f"Tests are two-sided, on {panel.unit_name}.{corrected}", *panel.notes]
    if lost := len(played) - len(orders):
        notes.append(Caution(f"The tests leave out {counted(lost, 'unit')} with no {statistic} in some condition."))
    return Tests(
        title=f"{panel.source}: {statistic}", table=contrast_tests(contrasts, own["value"], orders), notes=tuple(notes)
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


def _design(panel: Panel, treatments: "Treatments | None") -> pd.DataFrame:
    """Counts for each condition and role, and for the whole if there are several."""
    rows, names = panel.rows.assign(chosen=panel.chosen), list(panel.condition_names)
    if treatments is not None:
        rows, names = rows.assign(condition=treatments.codes), list(treatments.categories)
    parts = [
        {"condition": names[part["condition"].iloc[0]], "role": part["role"].iloc[0], **_counts(part)}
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


def _test_note(tests: pd.DataFrame) -> str:
    if tests["p_value"].isna().all():
        return Caution("No t test is possible. It takes one role in two treatments, each with two units that differ.")
    return "The tests are two-sided, and are not corrected for their number."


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
