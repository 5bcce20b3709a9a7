"""Two statistics' path about a centre."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from playfit.report.charts.canvas import Chart
from playfit.report.charts.planes import CLOUD, MARK, PATH, planes
from playfit.report.kinds.kind import Charts, Kind, Section, labelled, number
from playfit.report.shown import Shown


def _wide(result: Shown, section: str) -> pd.DataFrame:
    rows = result.table[result.table["section"] == section]
    keys = [name for name in ("condition", "unit", "block") if rows[name].notna().any()]
    wide = rows.pivot(index=keys, columns="statistic", values="value")[list(rows["statistic"].unique())]
    return rows[keys].drop_duplicates().join(wide, on=keys)


def _dynamics(result: Shown) -> str:
    paths = _wide(result, "trajectory").groupby("condition", sort=False)
    first, last = paths["r"].first(), paths["r"].last()
    if len(paths) > 1:
        moved = f"Mean play ends nearer the centre than it began in {(last < first).sum()} of {len(paths)} conditions"
    else:
        moved = f"Mean play begins {number(first.iloc[0])} from the centre and ends {number(last.iloc[0])} from it"
    return f"{moved}. The tests below say whether such movement is more than chance."


def _charts(result: Shown) -> Charts:
    centres = _wide(result, "centre")
    _, across, up = centres.columns
    path = _wide(result, "trajectory")
    layers = [
        path.assign(series="mean play, by block", shape=PATH, step=path["block"]),
        _wide(result, "units").assign(series="a unit in a block", shape=CLOUD),
        centres.assign(series="centre" if result.settings.get("about") is not None else "equilibrium", shape=MARK),
    ]
    table = pd.concat(layers, ignore_index=True)
    table = table.assign(panel=labelled(table, "condition"), x=table[across], y=table[up])
    caption = f"The path of {across} and {up} over the blocks."
    yield "trajectory", Chart(caption, partial(planes, table=table, across=across, up=up))


def _sections(result: Shown) -> Iterator[Section]:
    tests = result.table[result.table["section"] == "tests"].drop(columns=["section", "unit"])
    yield Section("Centre", _wide(result, "centre"))
    yield Section("Trajectory", _wide(result, "trajectory"))
    yield Section("Tests", tests.assign(p_value=tests["p_value"].map("{:.3g}".format, na_action="ignore")))


DYNAMICS = Kind(_dynamics, _charts, _sections)
