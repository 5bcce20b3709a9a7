"""Simulated play as a table, one row a choice."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.engine.faults import check_play
from playfit.engine.plan import Plan
from playfit.engine.recorders import EveryChoice
from playfit.engine.sampling import INVALID
from playfit.engine.simulation import Run, chunks, inputs_of
from playfit.games import Game
from playfit.models import Model


def choices(models: Sequence[Model], games: Mapping[str, Game], run: Run) -> pd.DataFrame:
    """Sessions, groups and subjects are numbered from 1 through all the conditions. A session is a pool."""
    listed = list(games.values())
    plan, pools = Plan.of(listed, 1), run.pools(listed[0])
    tables, done, role_names = [], 0, np.array([role.name for role in plan.rules.roles], object)
    for name, kept in chunks(EveryChoice(plan), dict(zip(games, inputs_of(models, listed), strict=True)), run):
        count = min(pools - done % pools, len(kept["playing"]) * plan.pools)
        roles = [_rows(plan, kept, role, count, done) for role in range(len(plan.rules.roles))]
        rounds = pd.concat(roles, ignore_index=True)
        invalid = any((_by_pool(own["played"], plan, count) == INVALID).any() for own in kept["roles"])
        undefined = rounds["payoff"].isna().any()
        check_play(models, games[name], invalid=bool(invalid), undefined=bool(undefined))
        table = listed[0].rules.labelled(rounds.sort_values(["session", "match", "round", "group", "subject"]))
        tables.append(table.assign(role=role_names[table["role"]], condition=name))
        done += count
    return pd.concat(tables, ignore_index=True).drop(columns=[] if plan.protocol.matches > 1 else "match")


def _by_pool(array: Array, plan: Plan, count: int) -> Array:
    """From [batch, step, ...place and pool] to [step, place, pool], for the first `count` pools."""
    return np.concatenate(array.reshape(*array.shape[:2], -1, plan.pools), axis=-1)[..., :count]


def _rounded(column: Array) -> Array:
    """Without the last digits of floating point."""
    return column.round(10) + 0.0 if column.dtype.kind == "f" else column


def _rows(plan: Plan, kept: dict[str, Any], role: int, count: int, before: int) -> pd.DataFrame:
    """A row a person and round, in one role, for the first `count` pools of a chunk, which follow `before` others."""
    own, pool = kept["roles"][role], plan.protocol.groups_per_pool

    by_pool = partial(_by_pool, plan=plan, count=count)
    seat, session = by_pool(own["seat"]), before + np.arange(count)
    first_person = pool * (session * len(plan.rules.seats) + plan.rules.seats.index(role))
    draws = [each.name for each in plan.rules.chance if each.name in kept["draws"]]
    columns = {
        "session": session + 1,
        "group": session * pool + seat % pool + 1,
        "subject": first_person + np.arange(seat.shape[1])[:, None] + 1,
        "role": role,
        "match": by_pool(kept["match"]) + 1,
        "round": by_pool(kept["round"]) + 1,
        "action": np.take_along_axis(by_pool(own["played"]), seat, axis=1),
        **{name: _rounded(np.take_along_axis(by_pool(part), seat, axis=1)) for name, part in own["columns"].items()},
        "payoff": np.take_along_axis(by_pool(own["payoff"]), seat, axis=1).round(10) + 0.0,
        **{name: np.take_along_axis(by_pool(kept["draws"][name]), seat % pool, axis=1) for name in draws},
    }
    playing = np.broadcast_to(by_pool(kept["playing"]), seat.shape)
    return pd.DataFrame({name: np.broadcast_to(column, seat.shape)[playing] for name, column in columns.items()})
