"""Figures of a parameter against its covariates."""

from functools import partial

import pandas as pd

from playfit.report import charts as draw
from playfit.report.content import Chart, Charts, numbered


def covariate_charts(curves: pd.DataFrame, is_random: bool) -> Charts:
    """A figure for each covariate, with a panel for each parameter: curves along a number, or dots for a category."""
    whose = "The median person's" if is_random else "The"
    charts = []
    for (covariate, is_category), own in curves.groupby(["covariate", curves["level"].notna()], sort=False):
        one = own["parameter"].nunique() == 1
        name = own["parameter"].iloc[0] if one else ""
        table = own.assign(panel="" if one else own["parameter"], series=own.get("treatment", ""), x=own["value"])
        table = table.assign(value=own["estimate"], low=own["lower"], high=own["upper"], scale=own["parameter"])
        caption = f"{whose} {name or 'parameters'} by {covariate}, with 95% intervals, at any others' means."
        if is_category:
            paint = partial(draw.dots, table=table.assign(row=f"{covariate} " + own["level"]), across=name)
        else:
            paint = partial(draw.curves, table=table, across=str(covariate), up=name, markers=False)
        charts.append(Chart(caption, paint))
    return numbered("covariates", charts)
