"""Figure 2: average paths from random starting points."""

import itertools
import math

import pandas as pd

from playfit.papers.asymmetric_information.design import PAIRS, STATISTICS, Effort
from playfit.papers.asymmetric_information.equilibria import centre
from playfit.papers.asymmetric_information.starts import ScatteredBa, ScatteredRe0, for_scattering
from playfit.papers.replication import Part
from playfit.statistics.polar import polar

PAIRS_A_REGION = 500
MODELS = {
    "RE0": (ScatteredRe0(), [1, 40, 100, 400]),
    "BA(inf,0)": (ScatteredBa(lam=math.inf, delta=0), [1, *range(5, 41, 5)]),
}
"""Each with the rounds that the figure shows."""


def figure_2(effort: Effort) -> Part:
    regions = itertools.product(MODELS, PAIRS, (1, 0), (1, 0))
    paths = [_path(name, p, sda1, brcr, effort) for name, p, sda1, brcr in regions]
    table = pd.concat(paths, ignore_index=True)
    ends = table.groupby(["model", "p", "region"], sort=False).last()
    rotation = (ends["rotation"] * ends["share"]).groupby(["model", "p"], sort=False).sum()
    return Part(
        title="Figure 2: average play from random initial propensities and beliefs",
        table=table,
        comparison=rotation.reset_index(name="ours").assign(
            statistic="rotation", note="radians, weighted by share; the paper finds it anticlockwise, so above 0"
        ),
        notes=(
            f"Each path is the mean of {PAIRS_A_REGION:,} pairs. Their initial probabilities (RE0) or beliefs (BA) of"
            " sda1 and brcr are uniform on a `region` about the equilibrium, which is this `share` of the square.",
            "Rotation is in radians, anticlockwise, summed over the rounds shown. The paper prints no coordinates.",
        ),
    )


def _path(name: str, p: float, sda1_above: int, brcr_above: int, effort: Effort) -> pd.DataFrame:
    (model, shown), (sda1, brcr) = MODELS[name], centre(p)
    model = model.at(sda1_cut=sda1, brcr_cut=brcr, sda1_above=sda1_above, brcr_above=brcr_above)
    game = for_scattering(p).with_protocol({"rounds": shown[-1]})
    means = effort.means(game, model, PAIRS_A_REGION, blocks=shown[-1])
    path = means.pivot(index="block", columns="statistic", values="value").loc[shown]
    about = polar(path["sda1"].to_numpy(), path["brcr"].to_numpy(), (sda1, brcr))
    sides = ("low", "high")
    labels = {
        "model": name,
        "p": p,
        "region": f"{sides[sda1_above]} sda1, {sides[brcr_above]} brcr",
        "share": abs(sda1_above - sda1) * abs(brcr_above - brcr),
        "round": shown,
    }
    return pd.DataFrame({**labels, **{each: path[each].to_numpy() for each in STATISTICS}, **about._asdict()})
