"""The whole-path check: observed play by block, against a model's play in many copies of the same experiment."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.panel import Panel
from playfit.describing.blocks import KEYS, block_of, statistics_by_block
from playfit.engine.averages import cells_of, pool_sums
from playfit.engine.simulation import Run
from playfit.errors import NotApplicable, listing
from playfit.estimation.moments.panel_studies import changes_roles, learns_across_conditions
from playfit.games import Game
from playfit.models.naming import RoleModels

COPIES = 400
BLOCKS = 5


def path_table(
    panel: Panel, role_models: RoleModels, blocks: int, seed: int, workers: int | None, copies: int = COPIES
) -> pd.DataFrame:
    """Each observed statistic with the mean over the copies, and the band that holds 95% of them."""
    rows = panel.rows.assign(block=block_of(panel, blocks))[~_in_mixed_groups(panel)]
    if rows.empty:
        raise NotApplicable("parameters differ within the groups of these data, which a simulation cannot copy.")
    if learns_across_conditions(rows):
        raise NotApplicable(
            "learning carries over changes of the game's parameters in these data, which a simulation cannot copy."
        )
    if changes_roles(rows):
        raise NotApplicable("people change roles in these data, which a simulation cannot copy.")
    rows["match"] = rows.groupby(["person", "condition"])["match_index"].rank(method="dense").astype(int) - 1
    protocol, tables = _protocol(panel.game, rows), []
    rows["position"] = rows["match"] * protocol.get("rounds", 1) + (rows["round"] - 1) * ("rounds" in protocol)
    positions = protocol["matches"] * protocol.get("rounds", 1)
    for condition, own in rows.groupby("condition"):
        name, game = (
            panel.condition_names[int(str(condition))],
            panel.games[int(str(condition))].with_protocol(protocol),
        )
        people = own.groupby("role_index")["person"].nunique()
        groups = max(count / game.roles[int(str(role))].count for role, count in people.items())
        pools = math.ceil(groups / game.protocol.groups_per_pool)
        present = own.drop_duplicates(["person", "position"])
        shares = np.zeros((blocks, positions))
        np.add.at(shares, (present["block"], present["position"]), 1)
        run = Run(copies * pools * game.protocol.groups_per_pool, seed, workers)
        sums = _by_copy(pool_sums(role_models.models, {name: game}, positions, run), shares, pools, copies)
        with np.errstate(invalid="ignore"):
            values = sums[0] / sums[1]
            table = pd.DataFrame(cells_of(game, blocks), columns=KEYS[1:]).assign(
                predicted=sums[0].sum(1) / sums[1].sum(1)
            )
        table[["lower", "upper"]] = pd.DataFrame(values.T).quantile([0.025, 0.975]).T.to_numpy()
        tables.append(table.assign(condition=name))
    observed = statistics_by_block(panel, blocks)[[*KEYS, "value"]].rename(columns={"value": "observed"})
    table = observed.merge(pd.concat(tables).dropna(), on=KEYS)
    return table.assign(inside=table["observed"].between(table["lower"] - 1e-9, table["upper"] + 1e-9))


def path_score(table: pd.DataFrame) -> float:
    """The mean squared deviation of the choice rates."""
    rates = table[table["statistic"].str.startswith("rate_")]
    return float(((rates["observed"] - rates["predicted"]) ** 2).mean())


def path_notes(panel: Panel) -> list[str]:
    notes = []
    if (mixed := _in_mixed_groups(panel)).any():
        kept = listing(panel.condition_names[each] for each in panel.rows["condition"][~mixed].unique())
        notes.append(
            f"Paths leave out the {mixed.mean():.0%} of choices whose conditions have parameters that differ within a"
            f" group, and so cover only: {kept}."
        )
    if panel.rows["role_index"].nunique() < len(panel.game.roles):
        notes.append("In simulated paths, the roles that the data lack are played by the same model.")
    return notes


def _in_mixed_groups(panel: Panel) -> Array:
    """The rows of every condition that ever shares a group with another."""
    rows = panel.rows
    if panel.others_differ or not panel.mixes_conditions:
        return np.full(len(rows), panel.others_differ)
    mixed = rows.groupby(["session", "match", "round", "group"], dropna=False)["condition"].transform("nunique") > 1
    return rows["condition"].isin(rows["condition"][mixed]).to_numpy()


def _protocol(game: Game, rows: pd.DataFrame) -> dict[str, int]:
    """The lengths that the data have. Where people meet anew and the game file has no pool, the data's is used."""
    protocol = {"matches": int(rows["match"].max()) + 1}
    if game.protocol.rounds:
        protocol["rounds"] = int(rows["round"].max())
    if protocol["matches"] > 1 and game.protocol.pool is None:
        people = rows.groupby(["unit", "condition"])["person"].nunique().median()
        protocol["pool"] = max(1, round(people / game.players))
    return protocol


def _by_copy(chunks: Iterator[tuple[str, Array]], shares: Array, pools: int, copies: int) -> Array:
    """Sums and weights [2, cell, copy]. A block takes each position as often as the data's people reach it there."""
    found = np.zeros(0)
    done = 0
    for _, sums in chunks:
        by_block = np.einsum(
            "bt,ktsp->pkbs", shares, sums.reshape(2, shares.shape[1], -1, sums.shape[-1]), optimize=True
        )
        found = np.zeros((copies, *by_block.shape[1:])) if not done else found
        np.add.at(found, (done + np.arange(len(by_block))) // pools, by_block)
        done += len(by_block)
    return found.reshape(copies, 2, -1).transpose(1, 2, 0)
