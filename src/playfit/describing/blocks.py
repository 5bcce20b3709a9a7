"""Statistics of observed play by condition, role and block, named as predictions are."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array, changes
from playfit.data.keys import any_in, numbered, places_by
from playfit.data.panel import Panel
from playfit.errors import InputError

Treatments: TypeAlias = "pd.Categorical[Any]"
"""The name of each row's."""

KEYS = ["condition", "role", "block", "statistic"]


def round_starts(panel: Panel) -> Array:
    """Whether each row is its person's first of a round. A tree or a game in stages gives a round several."""
    return changes(*(panel.rows[name].to_numpy() for name in ("person", "match_index", "round")))


def block_of(panel: Panel, blocks: int) -> Array:
    """Each row's block from 0: its share of the person's rounds in that treatment, or matches if of random length."""
    if not isinstance(blocks, int | np.integer) or not 1 <= blocks <= limits.ROUNDS:
        raise InputError(f"`blocks=` must be a whole number from 1 to {limits.ROUNDS:,}; got {blocks!r}.")
    rows = panel.rows
    time = rows["match_index"] if panel.game.protocol.continuation else pd.Series(np.cumsum(round_starts(panel)))
    stint = numbered(rows["person"].to_numpy(), rows["treatment"].to_numpy())
    place = time.groupby(stint).rank(method="dense").astype("int64")
    return ((place - 1) * blocks // place.groupby(stint).transform("max")).to_numpy()


def alternation(panel: Panel) -> Array:
    """1 where a choice differs from the person's choice in the match's round before, 0 where not, and else NaN."""
    rows = panel.rows
    same_play = ~changes(*(rows[name].to_numpy() for name in ("sequence", "match_index")))
    chosen, action = ~rows["timed_out"].to_numpy(), rows["action_index"].to_numpy()
    follows = same_play & (rows["round"].diff() == 1).to_numpy() & chosen & np.roll(chosen, 1)
    return np.where(follows, action != np.roll(action, 1), np.nan)


def statistics_by_unit(panel: Panel, blocks: int = 1, by: "Treatments | None" = None) -> pd.DataFrame:
    """Each independent unit's `value` of each statistic, and the `n` choices behind it. Timeouts count in none.

    A statistic is left out of a condition if the data lack it for any choice there, since the rest are no fair sample.
    Rounds with a missing move are the exception: they count in whatever is known of them. In a tree, a timeout takes
    its person's whole round out. `by` gives each row a treatment, which then stands in place of its condition.
    """
    by = pd.Categorical.from_codes(panel.rows["condition"], pd.Index(panel.condition_names)) if by is None else by
    rows = panel.rows.assign(block=block_of(panel, blocks) + 1, alternation=alternation(panel), name=by.codes)
    starts = round_starts(panel) | changes(rows["role_index"].to_numpy())
    counts = starts & ~any_in(np.cumsum(starts), rows["timed_out"].to_numpy())
    parts, incomplete = [], panel.incomplete
    rows = rows[counts]
    shape = pd.factorize(pd.Series([game.rules for game in panel.games]))[0][rows["condition"]]
    for kind, own in places_by(numbered(rows["role_index"].to_numpy(), shape)):
        choices = rows.iloc[own]
        cell = numbered(*(choices[name].to_numpy() for name in ("name", "block", "unit")))
        cells = choices[["name", "role_index", "role", "block", "unit"]].groupby(cell).first()
        for place, (name, (sums, cases)) in enumerate(_by_round(panel, choices)):
            unknown = np.isnan(sums) & incomplete[choices.index]
            sums, cases = np.where(unknown, 0, sums), np.where(unknown, 0, cases)
            n = np.bincount(cell, cases).astype(np.int64)
            usable = (n > 0) & ~cells["name"].isin(choices["name"][np.isnan(sums)]).to_numpy()
            mean = np.bincount(cell, np.nan_to_num(sums)) / np.maximum(n, 1)
            parts.append(cells.assign(kind=kind, place=place, statistic=name, value=mean, n=n)[usable])
    if not parts:
        raise InputError(f"{panel.source}: every row is a timeout. Check the timed_out column.")
    table: pd.DataFrame = pd.concat(parts)
    table = table.sort_values(["name", "role_index", "block", "place", "unit"], ignore_index=True)
    table["condition"] = np.array(by.categories)[table["name"]]
    if (kinds := table.groupby(["name", "role"])["kind"].transform("nunique")).max() > 1:
        # A treatment joins games of several shapes. A decision's rates stay only if all of them have the same.
        is_common = table.groupby(["name", "role", "statistic"])["kind"].transform("nunique") == kinds
        family = table["statistic"].str.replace(r"^rate_.*?( at .*)?$", r"rate_\1", regex=True)
        table = pooled(
            table[is_common.groupby([table["name"], table["role"], family]).transform("all")], [*KEYS, "unit"]
        )
    return table[[*KEYS, "unit", "value", "n"]]


def statistics_by_block(panel: Panel, blocks: int = 1) -> pd.DataFrame:
    """Each statistic over all choices, with a standard error clustered on the `units`: NaN if there is only one."""
    return over_units(statistics_by_unit(panel, blocks), KEYS)


def pooled(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The mean `value` and the whole `n` of the rows that share the `keys`."""
    return over_units(table, keys).drop(columns=["std_error", "units"])


def over_units(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The same for rows that are independent units, with a standard error."""
    cell = table.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    n, units = np.bincount(cell, table["n"]), np.bincount(cell)
    value = np.bincount(cell, table["n"] * table["value"]) / n
    squares = np.bincount(cell, (table["n"] * (table["value"] - value[cell])) ** 2)
    error = np.sqrt(squares * units / np.where(units > 1, units - 1, np.nan)) / n
    cells = table[keys].drop_duplicates(ignore_index=True)
    return cells.assign(value=value, std_error=error, n=n.astype(np.int64), units=units)


def _by_round(panel: Panel, rows: pd.DataFrame) -> Iterator[tuple[str, tuple[Array, Array]]]:
    """Each statistic's name and, for each of a role's rounds, its sum and its number of cases. Unknown sums are NaN."""
    role, rules = int(rows["role_index"].iloc[0]), panel.games[rows["condition"].iloc[0]].rules
    outcome, found = panel.outcome(role, rows.index.to_numpy()), list[tuple[Array, Array]]()
    for sums, cases in outcome.statistics():
        found += zip(sums, np.broadcast_to(1, sums.shape) if cases is None else cases, strict=True)
    found.append((rows["alternation"].fillna(0).to_numpy(), rows["alternation"].notna().to_numpy()))
    return zip(rules.statistic_names(role), found, strict=False)
