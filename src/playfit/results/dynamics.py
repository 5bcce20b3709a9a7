"""What `dynamics` returns: the path of two statistics about a centre."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, Section, as_text, labelled, number
from playfit.report.result import Result


class Dynamics(Result):
    """Each condition's `centres`, its `trajectory` by block, the same for its `units`, and `tests`. The table stacks
    all four. `x` and `y` stand for the two statistics that `axes` names.
    """

    axes: tuple[str, str]
    centres: pd.DataFrame
    trajectory: pd.DataFrame
    units: pd.DataFrame
    tests: pd.DataFrame
    about_equilibrium: bool
    """Whether the centres are equilibria, and not a point that was given."""

    def finding(self) -> str:
        radii = self.trajectory.groupby("condition", sort=False)["r"]
        first, last = radii.first(), radii.last()
        if len(radii) > 1:
            moved = f"ends nearer the centre than it began in {(last < first).sum()} of {len(radii)} conditions"
        else:
            moved = f"begins {number(first.iloc[0])} from the centre and ends {number(last.iloc[0])} from it"
        return f"Mean play {moved}. The tests below say whether such movement is more than chance."

    def charts(self) -> Charts:
        layers = [
            self.trajectory.assign(series="mean play, by block", shape=draw.PATH, step=self.trajectory["block"]),
            self.units.assign(series="a unit in a block", shape=draw.CLOUD),
            self.centres.assign(series="equilibrium" if self.about_equilibrium else "centre", shape=draw.MARK),
        ]
        table, (across, up) = pd.concat(layers, ignore_index=True), self.axes
        paint = partial(draw.planes, table=table.assign(panel=labelled(table, "condition")), across=across, up=up)
        yield "trajectory", Chart(f"The path of {across} and {up} over the blocks.", paint)

    def sections(self) -> Iterator[Section]:
        p_values = self.tests["p_value"].map("{:.3g}".format, na_action="ignore")
        tests = self.tests.assign(p_value=p_values, block=self.tests["block"].astype("str").fillna("all"))
        names, single = dict(zip("xy", self.axes, strict=True)), ["condition"] * (len(self.centres) == 1)
        for title, table in {"Centre": self.centres, "Trajectory": self.trajectory, "Tests": tests}.items():
            yield Section(title, table.drop(columns=single).rename(columns=names))

    def _body(self) -> str:
        return as_text(self.sections())
