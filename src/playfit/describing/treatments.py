"""The treatment of each row of a panel, and tests of how treatments differ."""

from itertools import combinations

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.data.further_columns import column_of, levels_of
from playfit.data.panel import Panel
from playfit.data.sources.cells import as_text
from playfit.describing.blocks import Treatments, pooled
from playfit.errors import InputError
from playfit.results.amounts import divided
from playfit.results.facets import without_complements
from playfit.statistics.nonparametric import Difference, difference

MOST_TREATMENTS = 20


def treatments_by(panel: Panel, columns: list[str]) -> Treatments:
    """Each combination of values in the columns is a treatment."""
    codes, levels = zip(*(levels_of(column_of(panel, name)) for name in columns), strict=True)
    found, of_row = np.unique(np.column_stack(codes), axis=0, return_inverse=True)
    what = " with ".join(columns)
    limits.within(len(found), MOST_TREATMENTS, f"values of {what}", "Make a column with fewer, by `derive=`.")
    if len(found) == 1:
        raise InputError(f"{panel.source}: {what} is the same in every row, so it marks no treatments.")
    names = [", ".join(own[place] for own, place in zip(levels, row, strict=True)) for row in found]
    return pd.Categorical.from_codes(of_row.ravel(), pd.Index(names))


def pooled_names(panel: Panel, most: int) -> Array:
    """Each condition's name. Where redrawn parameters give a treatment over `most` conditions, those share one."""
    names = np.array(panel.condition_names, object)
    parameters = pd.DataFrame([dict(game.parameters) for game in panel.games])
    treatments = [own.unique() for _, own in panel.rows.groupby("treatment")["condition"]]
    redrawn = [name for name in parameters if any(parameters[name][own].nunique() > 1 for own in treatments)]
    lasting = [name for name in parameters if name not in redrawn and parameters[name].nunique() > 1]
    for own in treatments:
        if len(own) > most and len({panel.games[each].rules for each in own}) == 1:
            values = [f"{name}={as_text(parameters[name][own[0]])}" for name in lasting]
            names[own] = ", ".join([*values, *(f"any {name}" for name in redrawn)])
    return names


def treatments_of(panel: Panel) -> Treatments:
    """The conditions, pooled over redrawn parameters."""
    codes, names = pd.factorize(pooled_names(panel, 1))
    return pd.Categorical.from_codes(codes[panel.rows["condition"]], pd.Index(names))


def differences(by_unit: pd.DataFrame) -> pd.DataFrame:
    """Each treatment `against` each earlier one, over all rounds and in the first and last of several blocks.

    Amounts are compared by their mean, and not by the rate of each.
    """
    table = without_complements(by_unit.drop(divided(by_unit)[1].index))
    ends = sorted({table["block"].min(), table["block"].max()}) if table["block"].nunique() > 1 else []
    whole, found = pooled(table, ["condition", "role", "statistic", "unit"]), []
    for block, part in {None: whole, **{block: table[table["block"] == block] for block in ends}}.items():
        for (role, statistic), own in part.groupby(["role", "statistic"], sort=False):
            values = {name: each.set_index("unit")["value"] for name, each in own.groupby("condition", sort=False)}
            for first, second in combinations(values, 2):
                found.append((role, block, statistic, second, first, *difference(values[second], values[first])))
    columns = ["role", "block", "statistic", "condition", "against", *Difference._fields]
    return pd.DataFrame(found, columns=columns).astype({"block": "Int64"})
