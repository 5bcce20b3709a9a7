"""The `dynamics` command: how two statistics move about an equilibrium, after Feltovich (2000, section 3)."""

from collections.abc import Iterator, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from playfit.data.loading import PanelLike, load_panel
from playfit.data.options import ReadingOptions
from playfit.data.panel import Panel
from playfit.describing.axes import Axis
from playfit.describing.blocks import statistics_by_unit
from playfit.errors import InputError, NotApplicable, counted
from playfit.games import Game, GameLike
from playfit.notes import Caution, Detail
from playfit.report.result import stacked
from playfit.results.dynamics import Dynamics
from playfit.statistics import nonparametric
from playfit.statistics.nonparametric import Verdict
from playfit.statistics.polar import Polar, polar

COLUMNS = ["section", "condition", "unit", "block", "statistic", "test", "alternative", "value", "n", "p_value"]


def dynamics(
    data: PanelLike,
    game: GameLike | None = None,
    *,
    statistics: Sequence[str],
    blocks: int = 4,
    about: Sequence[float] | None = None,
    **reading: Unpack[ReadingOptions],
) -> Dynamics:
    """The path of two statistics over blocks, in polar coordinates, and tests of how it moves.

    Parameters
    ----------
    data
        Choices, as `load_panel` takes them.
    game
        The game in which the choices were made. A `Panel` has its own.
    statistics
        Two names, as `describe` gives them: across, then up. Write `ROLE:STATISTIC` if several roles have one.
    blocks
        How many blocks the rounds are divided into; at least 2.
    about
        The centre's two coordinates. By default it is each condition's own Nash equilibrium.
    **reading
        The reading options of `load_panel`.

    Returns
    -------
    Dynamics
        It has the tables `centres`, `trajectory`, `units` and `tests`.

    Examples
    --------
    >>> play = playfit.simulate("stag-hunt", "sfp(lam=1.5, w=0.3)", groups=24, protocol={"rounds": 20})
    >>> path = playfit.dynamics(play, "stag-hunt", statistics=["rate_stag", "alternation"], about=[0.5, 0.5])
    >>> path.trajectory["block"].tolist()
    [1, 2, 3, 4]
    """
    if isinstance(statistics, str) or len(statistics) != 2:
        raise InputError("a trajectory has two statistics, across and up. Give both in `statistics=`.")
    panel = load_panel(data, game, **reading)
    by_unit = statistics_by_unit(panel, blocks)
    if blocks < 2 or by_unit["block"].nunique() < blocks:
        raise InputError(f"`blocks=` is {blocks}. Give at least 2, and no more than the rounds or matches played.")
    x, y = (Axis.named(label, by_unit) for label in statistics)
    if (x.role, x.statistic) == (y.role, y.statistic):
        raise InputError(f"both statistics are {x.label}. Give two different ones.")
    parts, lopsided = {}, []
    for name, played in zip(panel.condition_names, panel.games, strict=True):
        own = by_unit[by_unit["condition"] == name]
        if len(x.of(own)) and len(y.of(own)):
            parts[name] = _of_condition(own, played, (x, y), _centre(panel, played, (x, y), about), blocks)
        elif len(own):
            lopsided.append(f"The condition {name} is left out: it lacks {x.label} or {y.label}.")
    if not parts:
        raise InputError(f"{panel.source}: no condition has both {x.label} and {y.label}. Choose other statistics.")
    by_condition = (dict(zip(parts, frames, strict=True)) for frames in zip(*parts.values(), strict=True))
    centres, trajectory, units, tests = (stacked(each, "condition") for each in by_condition)
    paths = {"centre": centres, "trajectory": trajectory, "units": units}
    rows = [_long(part, x, y).assign(section=section) for section, part in paths.items()]
    long = pd.concat([*rows, tests.rename(columns={"estimate": "value"}).assign(section="tests")], ignore_index=True)
    return Dynamics(
        title=f"{panel.source}: {x.label} and {y.label} over {blocks} blocks",
        table=long[COLUMNS].astype({"unit": "Int64", "block": "Int64", "n": "Int64"}),
        notes=(*panel.notes, *lopsided, *_notes(panel, tests, about is None)),
        settings={"statistics": list(statistics), "blocks": blocks, "about": about, "digest": panel.digest},
        condition_names=panel.names_by_values,
        axes=(x.label, y.label),
        centres=centres,
        trajectory=trajectory,
        units=units,
        tests=tests,
        about_equilibrium=about is None,
    )


def _centre(panel: Panel, game: Game, axes: tuple[Axis, Axis], about: Sequence[float] | None) -> tuple[float, float]:
    if about is not None:
        point = pd.to_numeric(pd.Series(about), errors="coerce").to_numpy(float)
        if len(point) != 2 or not np.isfinite(point).all():
            raise InputError(f"`about=` is {about!r}. Give two numbers, such as 0.5,0.75.")
        for axis, value in zip(axes, point, strict=True):
            if axis.counts_choices(game) and not 0 <= value <= 1:
                raise InputError(f"`about=` puts {axis.label} at {value:g}. Give a rate from 0 to 1.")
        return float(point[0]), float(point[1])
    if panel.mixes_conditions:
        raise NotApplicable(
            "parameters differ within a group, so there is no one equilibrium. Give a centre, as in `about=(0.5, 0.75)`"
        )
    return axes[0].in_equilibrium(game), axes[1].in_equilibrium(game)


def _of_condition(
    by_unit: pd.DataFrame, game: Game, axes: tuple[Axis, Axis], centre: tuple[float, float], blocks: int
) -> tuple[pd.DataFrame, ...]:
    """The centre, the trajectory, the units' trajectories and the tests."""
    grid = pd.MultiIndex.from_product([np.unique(by_unit["unit"]), range(1, blocks + 1)], names=["unit", "block"])
    cells = [axis.of(by_unit).set_index(["unit", "block"]).reindex(grid) for axis in axes]
    values, cases = (
        np.array([each[name].to_numpy(float).reshape(-1, blocks) for each in cells]) for name in ("value", "n")
    )
    sums, cases = np.nan_to_num(values * cases), np.nan_to_num(cases)
    means = sums.sum(axis=1) / np.where(cases.any(axis=1), cases.sum(axis=1), np.nan)
    whole, each = polar(means[0], means[1], centre), polar(values[0], values[1], centre)
    trajectory = pd.DataFrame({"block": range(1, blocks + 1), "x": means[0], "y": means[1], **whole._asdict()})
    units = pd.DataFrame({k: v.ravel() for k, v in {"x": values[0], "y": values[1], **each._asdict()}.items()}, grid)
    found: list[tuple[object, ...]] = []
    for axis, middle, top, bottom in zip(axes, centre, sums, cases, strict=True):
        for block in (*range(1, blocks + 1), None):
            within = slice(None) if block is None else slice(block - 1, block)
            total, n = top[:, within].sum(axis=1), bottom[:, within].sum(axis=1)
            if n.any() and axis.counts_choices(game):
                found.append((axis.label, block, *nonparametric.binomial(round(total.sum()), int(n.sum()), middle)))
            if n.any():
                found.append((axis.label, block, *nonparametric.t_test(total[n > 0] / n[n > 0], middle)))
    found += [(name, None, *verdict) for name, verdict in _movement(each)]
    tests = pd.DataFrame(found, columns=["statistic", "block", *Verdict._fields]).astype({"block": "Int64"})
    units = units.dropna(how="all").reset_index()
    return pd.DataFrame([centre], columns=["x", "y"]), trajectory, units, tests


def _movement(units: Polar) -> Iterator[tuple[str, Verdict]]:
    """Page's test needs blocks that are exchangeable in stationary play, and those of a running sum are not."""
    for name, paths in {"r": units.r, "theta": units.theta, "rotation": units.rotation[~units.crosses_centre]}.items():
        yield name, nonparametric.wilcoxon(paths)
        yield name, nonparametric.sign(paths)
        if paths.shape[1] > 2 and name != "rotation":
            yield name, nonparametric.page(paths, "increase")
            yield name, nonparametric.page(paths, "decrease")


def _long(part: pd.DataFrame, x: Axis, y: Axis) -> pd.DataFrame:
    long = part.melt([name for name in ("condition", "unit", "block") if name in part], var_name="statistic")
    return long.replace({"statistic": {"x": x.label, "y": y.label}})


def _notes(panel: Panel, tests: pd.DataFrame, solved: bool) -> list[str]:
    units = counted(panel.rows["unit"].nunique(), "independent unit")
    notes = ["The centre is the Nash equilibrium of one round; of several, the one that `nash` plays."] * solved
    notes += [
        Detail(
            "Angles are in radians, anticlockwise: theta from straight below the centre, and rotation from block 1."
        ),
        Detail(
            f"The t, sign, Wilcoxon and Page tests count each of {units} ({panel.unit_name}) once. Tests of angles"
            " leave out a unit that stops at the centre; those of rotation, one that passes straight through too."
        ),
    ]
    if (tests["test"] == "binomial").any():
        notes.append(
            Caution(
                "The binomial test takes every choice as independent, as in stationary equilibrium play. People who"
                " learn or differ break that, and the t test allows for it."
            )
        )
    if tests["p_value"].hasnans:
        notes.append(Detail("A test with too few units that differ has no p-value."))
    return notes
