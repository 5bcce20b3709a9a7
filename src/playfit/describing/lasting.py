"""How much of what sets an independent unit apart in one round lasts into the others."""

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import numbered
from playfit.data.panel import Panel
from playfit.describing.blocks import KEYS, statistics_by_unit
from playfit.describing.treatments import treatments_of

FEWEST_UNITS, MOST_UNITS = 5, 100


def lasting_shares(panel: Panel, by: Array | int = 0) -> dict[str, float]:
    """By ROLE:STATISTIC, the correlation across units between two rounds' values, within a treatment.

    `by` numbers any further treatment of each row. Matches of random length stand in for rounds. A statistic that too
    few units show has none.
    """
    rows, protocol = panel.rows, panel.game.protocol
    kept = (rows["unit"] % -(-rows["unit"].nunique() // MOST_UNITS) == 0).to_numpy()
    panel, treatments = panel.select(kept), numbered(treatments_of(panel).codes, np.broadcast_to(by, len(rows)))[kept]
    times = panel.rows.drop_duplicates(["person", "match_index", *["round"] * (not protocol.continuation)])
    table = statistics_by_unit(panel, int(times.groupby("person").size().max()), pd.Categorical(treatments))
    in_round = table.groupby(KEYS)["value"]
    table = table.assign(gap=table["value"] - in_round.transform("mean"))[in_round.transform("size") > 1]
    by_unit = table.assign(square=table["gap"] ** 2).groupby(["role", "statistic", "condition", "unit"])
    sums = by_unit[["gap", "square"]].sum()
    sums = sums.assign(shared=sums["gap"] ** 2 - sums["square"], whole=(by_unit.size() - 1) * sums["square"])
    return {
        f"{role}:{statistic}": float(np.clip(own["shared"].sum() / own["whole"].sum(), 0, 1))
        for (role, statistic), own in sums.groupby(["role", "statistic"])
        if len(own) - len(own.index.unique("condition")) >= FEWEST_UNITS - 1 and own["whole"].sum() > 1e-12
    }
