"""The whole-path check: observed play by block, against a model's play in many copies of the same experiment."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from playfit.arrays import Array
from playfit.data.panel import Panel
from playfit.describing import responses
from playfit.describing.blocks import KEYS, block_of, statistics_by_block
from playfit.describing.treatments import pooled_names, treatments_of
from playfit.engine.averages import cells_of
from playfit.engine.schedule import NOBODY
from playfit.errors import NotApplicable, listing
from playfit.estimation.observed_schedule import copied_sums, recorded_actions
from playfit.games import Game
from playfit.models.naming import RoleModels
from playfit.notes import Caution, Detail

COPIES = 400
MOST_DRAWN = 12
"""A treatment in which redrawn parameters make more conditions than this has one path for them all."""
_GROUP = ["session", "match", "round", "group"]


def path_tables(
    panel: Panel,
    role_models: RoleModels,
    blocks: int,
    seed: int,
    workers: int | None,
    copies: int,
    curves: bool = False,
) -> list[pd.DataFrame]:
    """Each observed statistic with the mean over the copies, and the band that holds 95% of them. With `curves`, a
    second table has the same for decisions against what was seen.

    Every copy follows the data's own schedule. `inside` is missing for a statistic that tests nothing.
    """
    left_out, paths = _cannot_be_copied(panel), pooled_names(panel, MOST_DRAWN)
    rows = panel.rows.assign(block=block_of(panel, blocks), path=paths[panel.rows["condition"]])
    if left_out.all() or rows["sequence"][~left_out].isin(rows["sequence"][left_out]).any():
        raise NotApplicable(
            "members of one group have parameters that differ in more than their own payoffs, or are not all in the"
            " data, which a simulation cannot copy. In the game file, give each kind of member a role, or make such a"
            ' parameter a draw with per = "player".'
        )
    rows = rows[~left_out]
    shape = pd.Series(pd.factorize(pd.Series([game.rules for game in panel.games]))[0][rows["condition"]], rows.index)
    if (shape.groupby(rows["sequence"]).nunique() > 1).any():
        raise NotApplicable(
            "learning carries over a change in the size of groups in these data, which a simulation cannot copy."
        )
    measure, seen = responses.Responses.measured(panel, treatments_of(panel)) if curves else (None, None)
    played, tables, bands = _with_own_matching(panel), [], []
    for _, own in rows.groupby(shape):
        path, names = pd.factorize(own["path"])
        tallied, tallies = own.assign(tally=path * blocks + own["block"]), len(names) * blocks
        sums, banded = copied_sums(played, tallied, tallies, role_models.models, copies, seed, workers, measure)
        bands += banded
        for name, by_block in zip(names, np.split(sums, len(names)), strict=True):
            tables.append(_band(panel.games[own["condition"].iloc[0]], by_block).assign(condition=name))
    table = _against(_observed(panel, blocks, paths), tables, KEYS)
    table = table.assign(inside=table["inside"].where(_can_differ(table)))
    if seen is None:
        return [table]
    seen = seen.drop(columns=["std_error", "units"]).rename(columns={"value": "observed"})
    return [table, _against(seen, bands, responses.KEYS) if bands else seen.iloc[:0]]


def _band(game: Game, by_block: Array) -> pd.DataFrame:
    """From sums and cases [block, 2, statistic, copy]."""
    sums, cases = by_block.swapaxes(0, 1).reshape(2, -1, by_block.shape[-1])
    with np.errstate(invalid="ignore"):
        values, predicted = sums / cases, sums.sum(1) / cases.sum(1)
    table = pd.DataFrame(cells_of(game, len(by_block)), columns=KEYS[1:]).assign(predicted=predicted)
    table[["lower", "upper"]] = pd.DataFrame(values.T).quantile([0.025, 0.975]).T.to_numpy()
    return table.dropna()


def _against(observed: pd.DataFrame, bands: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    table = observed.merge(pd.concat(bands), on=keys)
    inside = table["observed"].between(table["lower"] - 1e-9, table["upper"] + 1e-9)
    return table.assign(inside=inside.astype("boolean").where(table["lower"].notna()))


def path_score(table: pd.DataFrame) -> float:
    """The mean squared deviation of the choice rates. Those of many amounts are the rates of their bins."""
    rates = table[table["statistic"].str.startswith("rate_")]
    return float(((rates["observed"] - rates["predicted"]) ** 2).mean())


def path_notes(panel: Panel) -> list[str]:
    notes: list[str] = []
    rows = panel.rows
    if (left_out := _cannot_be_copied(panel)).any():
        kept = listing(panel.condition_names[each] for each in rows["condition"][~left_out].unique())
        notes.append(
            Caution(
                f"Paths leave out the {left_out.mean():.0%} of choices whose conditions have parameters that differ"
                f" within a group, and so cover only: {kept}."
            )
        )
    if (played := _with_own_matching(panel)) is not panel:
        how = "change" if played.game.protocol.matching == "random" else "never change"
        stated = f'The game has matching = "{panel.game.protocol.matching}", but partners {how} within a match'
        notes.append(Caution(f"{stated} in these data. The simulated copies follow the data."))
    if rows["group"].isna().all() and panel.game.players > 1:
        notes.append("The data have no groups, so simulated people are matched by the protocol, within each session.")
    if list(pooled_names(panel, MOST_DRAWN)) != list(panel.condition_names):
        notes.append(Detail("A path covers all the values of parameters that are redrawn from round to round."))
    if rows["role_index"].nunique() < len(panel.game.roles):
        is_recorded = (recorded_actions(played, min(played.games, key=lambda game: game.players)) != NOBODY).any()
        how = "play as they were recorded to" if is_recorded else "are played by the same model"
        notes.append(f"In simulated paths, the roles that the data lack {how}.")
    return notes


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


def _with_own_matching(panel: Panel) -> Panel:
    """The panel with a protocol that matches people as its recorded groups do, since some models reckon with that."""
    rows, protocol = panel.rows.dropna(subset="group"), panel.game.protocol
    players = max(game.players for game in panel.games)
    if protocol.matching == "network" or players == 1 or rows.empty:
        return panel
    in_match, in_round = (
        rows.groupby(keys, dropna=False).ngroup().to_numpy() for keys in (["person", "match"], _GROUP)
    )
    links = coo_array((np.ones(len(rows)), (in_match, in_round)))
    circles = np.bincount(connected_components(links @ links.T, directed=False)[1])
    is_rematched = bool((circles > players).mean() > 0.1)  # a few may only have stood in for someone who left
    is_brief = rows.groupby(["person", "match"])["round"].nunique().max() < 2
    if is_brief or is_rematched == (protocol.matching == "random" and protocol.groups_per_pool > 1):
        return panel
    own = {"matching": "random", "pool": -(-int(circles.max()) // players)} if is_rematched else {"matching": "fixed"}
    games = tuple(game.with_protocol(own) for game in panel.games)
    return replace(panel, game=panel.game.with_protocol(own), games=games)


def _can_differ(table: pd.DataFrame) -> pd.Series:
    """Whether each row is a test of the model. The rate of an action that nobody takes is one only where it is missed.
    A statistic is none if it is the same in every copy, although the choices are not: the game then fixes it."""
    path, is_rate = [table[key] for key in ("condition", "role")], table["statistic"].str.startswith("rate_")
    never = is_rate & (table["observed"].groupby([*path, table["statistic"]]).transform("max") == 0)
    is_certain = table["upper"] - table["lower"] <= 1e-6 * table["predicted"].abs()
    is_constant = is_certain.groupby([*path, table["statistic"]]).transform("all") & ~is_rate
    return ~(never & table["inside"]) & ~(is_constant & (is_rate & ~is_certain).groupby(path).transform("any"))
