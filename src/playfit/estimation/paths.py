"""The whole-path check: observed play by block, against a model's play in many copies of the same experiment."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.panel import Panel
from playfit.data.sources.cells import as_text
from playfit.describing.blocks import KEYS, block_of, statistics_by_block
from playfit.engine.averages import cells_of, pool_sums
from playfit.engine.simulation import BRIEF, Run
from playfit.errors import NotApplicable, listing
from playfit.estimation.moments.panel_studies import changes_roles, learns_across_conditions
from playfit.estimation.observed_schedule import copied_sums
from playfit.games import Game
from playfit.models.naming import RoleModels

COPIES = 400
BLOCKS = 5
MOST_DRAWN = 12
"""A treatment in which redrawn parameters make more conditions than this has one path for them all."""
_GROUP = ["session", "match", "round", "group"]


def path_table(
    panel: Panel, role_models: RoleModels, blocks: int, seed: int, workers: int | None, copies: int = COPIES
) -> pd.DataFrame:
    """Each observed statistic with the mean over the copies, and the band that holds 95% of them."""
    left_out, paths = _cannot_be_copied(panel), _path_names(panel)
    rows = panel.rows.assign(block=block_of(panel, blocks), path=paths[panel.rows["condition"]])
    if left_out.all() or rows["sequence"][~left_out].isin(rows["sequence"][left_out]).any():
        raise NotApplicable(
            "members of one group have parameters that differ in more than their own payoffs, or are not all in the"
            ' data, which a simulation cannot copy. In the game file, make such a parameter a draw with per = "player".'
        )
    rows = rows[~left_out]
    simulate = _on_own_schedule if _takes_own_schedule(panel, rows) else _on_protocol
    tables = []
    for name, game, sums in simulate(panel, rows, role_models, blocks, seed, workers, copies):
        with np.errstate(invalid="ignore"):
            values, predicted = sums[0] / sums[1], sums[0].sum(1) / sums[1].sum(1)
        table = pd.DataFrame(cells_of(game, blocks), columns=KEYS[1:]).assign(predicted=predicted)
        table[["lower", "upper"]] = pd.DataFrame(values.T).quantile([0.025, 0.975]).T.to_numpy()
        tables.append(table.assign(condition=name))
    table = _observed(panel, blocks, paths).merge(pd.concat(tables).dropna(), on=KEYS)
    return table.assign(inside=table["observed"].between(table["lower"] - 1e-9, table["upper"] + 1e-9))


def path_score(table: pd.DataFrame) -> float:
    """The mean squared deviation of the choice rates. Those of many amounts are the rates of their bins."""
    rates = table[table["statistic"].str.startswith("rate_")]
    return float(((rates["observed"] - rates["predicted"]) ** 2).mean())


def path_notes(panel: Panel) -> list[str]:
    notes, rows = [], panel.rows
    if (left_out := _cannot_be_copied(panel)).any():
        kept = listing(panel.condition_names[each] for each in rows["condition"][~left_out].unique())
        notes.append(
            f"Paths leave out the {left_out.mean():.0%} of choices whose conditions have parameters that differ within"
            f" a group, and so cover only: {kept}."
        )
    if _takes_own_schedule(panel, rows[~left_out]):
        notes.append(
            "Each simulated copy follows the data's own schedule of roles, parameters and rounds, "
            + (
                "in the data's groups. Simulated people fill any seats that the data lack."
                if rows["group"].notna().any() or panel.game.players == 1
                else "in groups drawn at random within each session, since the data's are not recorded."
            )
        )
    if list(_path_names(panel)) != list(panel.condition_names):
        notes.append("A path covers all the values of parameters that are redrawn from round to round.")
    if rows["role_index"].nunique() < len(panel.game.roles):
        notes.append("In simulated paths, the roles that the data lack are played by the same model.")
    return notes


def _path_names(panel: Panel) -> Array:
    """For each condition, the name of the path in which it counts."""
    names = np.array(panel.condition_names, object)
    parameters = pd.DataFrame([dict(game.parameters) for game in panel.games])
    treatments = [own.unique() for _, own in panel.rows.groupby("treatment")["condition"]]
    redrawn = [name for name in parameters if any(parameters[name][own].nunique() > 1 for own in treatments)]
    lasting = [name for name in parameters if name not in redrawn and parameters[name].nunique() > 1]
    for own in treatments:
        if len(own) > MOST_DRAWN and len({panel.games[each].rules for each in own}) == 1:
            values = [f"{name}={as_text(parameters[name][own[0]])}" for name in lasting]
            names[own] = ", ".join([*values, *(f"any {name}" for name in redrawn)])
    return names


def _observed(panel: Panel, blocks: int, paths: Array) -> pd.DataFrame:
    table = statistics_by_block(panel, blocks)
    if list(paths) != list(panel.condition_names):
        path = table["condition"].map(dict(zip(panel.condition_names, paths, strict=True)))
        table = table.assign(condition=path, value=table["value"] * table["n"])
        table = table.groupby(KEYS, sort=False, as_index=False)[["value", "n"]].sum()
        order = np.lexsort([table["block"].to_numpy(), *(pd.factorize(table[key])[0] for key in ("role", "condition"))])
        table = table.assign(value=table["value"] / table["n"]).iloc[order]
    return table[[*KEYS, "value"]].rename(columns={"value": "observed"})


def _cannot_be_copied(panel: Panel) -> Array:
    """The rows of every condition that ever shares a group with one that no simulated group can hold beside it."""
    rows = panel.rows
    if panel.others_differ or not panel.mixes_conditions:
        return np.full(len(rows), panel.others_differ)
    kind = pd.factorize(pd.Series([_what_a_group_shares(game) for game in panel.games]))[0][rows["condition"]]
    grouped = rows.assign(kind=kind).dropna(subset="group")
    is_mixed = grouped.groupby(_GROUP, dropna=False)["kind"].transform("nunique") > 1
    return rows["condition"].isin(grouped["condition"][is_mixed]).to_numpy()


def _what_a_group_shares(game: Game) -> tuple[object, ...]:
    """The rules and, in a game in stages, the parameters that bear on more than their owner's payoff and statistics."""
    names = game.rules.shared_names
    return game.rules, *(value for name, value in game.parameters.items() if name in names)


def _takes_own_schedule(panel: Panel, rows: pd.DataFrame) -> bool:
    """Whether the data follow a schedule that the protocol would not give to each condition alone."""
    protocol, groups = panel.game.protocol, rows.dropna(subset="group")
    return bool(
        changes_roles(rows)
        or learns_across_conditions(rows)
        or not panel.teaches[rows.index].all()
        or (protocol.network and len(groups))
        or (groups.groupby(_GROUP, dropna=False)["condition"].nunique() > 1).any()
    )


def _on_own_schedule(
    panel: Panel, rows: pd.DataFrame, role_models: RoleModels, blocks: int, seed: int, workers: int | None, copies: int
) -> Iterator[tuple[str, Game, Array]]:
    """Each path's name and game, with its sums and weights [2, cell, copy]."""
    shape = pd.Series(pd.factorize(pd.Series([game.rules for game in panel.games]))[0][rows["condition"]], rows.index)
    if (shape.groupby(rows["sequence"]).nunique() > 1).any():
        raise NotApplicable(
            "learning carries over a change in the size of groups in these data, which a simulation cannot copy."
        )
    for _, own in rows.groupby(shape):
        path, names = pd.factorize(own["path"])
        tallied = own.assign(tally=path * blocks + own["block"])
        sums = copied_sums(panel, tallied, len(names) * blocks, role_models.models, copies, seed, workers)
        for name, by_block in zip(names, np.split(sums, len(names)), strict=True):
            yield name, panel.games[own["condition"].iloc[0]], by_block.swapaxes(0, 1).reshape(2, -1, copies)


def _on_protocol(
    panel: Panel, rows: pd.DataFrame, role_models: RoleModels, blocks: int, seed: int, workers: int | None, copies: int
) -> Iterator[tuple[str, Game, Array]]:
    """As `_on_own_schedule`, with each condition played apart, by the protocol at the lengths that the data have."""
    match = rows.groupby(["person", "condition"])["match_index"].rank(method="dense").astype(int) - 1
    shape = pd.factorize(pd.Series([game.shape for game in panel.games]))[0][rows["condition"]]
    for _, alike in rows.assign(match=match).groupby(shape):
        protocol = _protocol(panel.games[alike["condition"].iloc[0]], alike)
        rounds = protocol.get("rounds", 1)
        alike = alike.assign(position=alike["match"] * rounds + (alike["round"] - 1) * ("rounds" in protocol))
        is_brief = len(alike) * copies < BRIEF
        games = {each: panel.games[each].with_protocol(protocol) for each in alike["condition"].unique()}
        for _, own in alike.groupby("condition"):
            condition = own["condition"].iloc[0]
            name, game = panel.condition_names[condition], games[condition]
            people = own.groupby("role_index")["person"].nunique()
            groups = max(count / game.roles[int(str(role))].count for role, count in people.items())
            pools = math.ceil(groups / game.protocol.groups_per_pool)
            present = own.drop_duplicates(["person", "position"])
            shares = np.zeros((blocks, protocol["matches"] * rounds))
            np.add.at(shares, (present["block"], present["position"]), 1)
            run = Run(copies * pools * game.protocol.groups_per_pool, seed, workers, is_brief=is_brief)
            sums = pool_sums(role_models.models, {name: game}, shares.shape[1], run, list(games.values()))
            yield name, game, _by_copy(sums, shares, pools, copies)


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
