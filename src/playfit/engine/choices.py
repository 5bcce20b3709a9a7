"""Simulated play as a table, one row a choice."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.engine.faults import check_play
from playfit.engine.plan import Plan
from playfit.engine.recorders import EveryChoice
from playfit.engine.sampling import INVALID
from playfit.engine.simulation import Run, chunks, inputs_of
from playfit.games import Game, Simultaneous, Tree
from playfit.games.decisions import decisions
from playfit.models import Model


def choices(models: Sequence[Model], games: Mapping[str, Game], run: Run) -> pd.DataFrame:
    """Sessions, groups and subjects are numbered from 1 through all the conditions. A session is a pool."""
    listed = list(games.values())
    plan, pools = Plan.of(listed, 1), run.pools(listed[0])
    tables, done = [], 0
    for name, kept in chunks(EveryChoice(plan), dict(zip(games, inputs_of(models, listed), strict=True)), run):
        count = min(pools - done % pools, len(kept["playing"]) * plan.pools)
        roles = [_rows(plan, kept, role, count, done) for role in range(len(plan.rules.roles))]
        rounds = pd.concat(roles, ignore_index=True)
        invalid, undefined = (rounds["action"] == INVALID).any(), rounds["payoff"].isna().any()
        check_play(models, games[name], invalid=bool(invalid), undefined=bool(undefined))
        table = _labelled(rounds.sort_values(["session", "match", "round", "group", "subject"]), plan.rules)
        tables.append(table.assign(condition=name))
        done += count
    return pd.concat(tables, ignore_index=True).drop(columns=[] if plan.protocol.matches > 1 else "match")


def _rows(plan: Plan, kept: dict[str, Any], role: int, count: int, before: int) -> pd.DataFrame:
    """A row a person and round, in one role, for the first `count` pools of a chunk, which follow `before` others."""
    own, pool = kept["roles"][role], plan.protocol.groups_per_pool

    def by_pool(array: Array) -> Array:
        """From [batch, step, ...place and pool] to [step, place, pool]."""
        return np.concatenate(array.reshape(*array.shape[:2], -1, plan.pools), axis=-1)[..., :count]

    seat, session = by_pool(own["seat"]), before + np.arange(count)
    first_person = pool * (session * len(plan.rules.seats) + plan.rules.seats.index(role))
    draws = [] if isinstance(plan.rules, Tree) else [each.name for each in plan.rules.chance]
    columns = {
        "session": session + 1,
        "group": session * pool + seat % pool + 1,
        "subject": first_person + np.arange(seat.shape[1])[:, None] + 1,
        "role": role,
        "match": by_pool(kept["match"]) + 1,
        "round": by_pool(kept["round"]) + 1,
        "action": np.take_along_axis(by_pool(own["played"]), seat, axis=1),
        "payoff": np.take_along_axis(by_pool(own["payoff"]), seat, axis=1).round(10) + 0.0,
        **{name: np.take_along_axis(by_pool(kept["chance"][name]), seat % pool, axis=1) for name in draws},
    }
    playing = np.broadcast_to(by_pool(kept["playing"]), seat.shape)
    return pd.DataFrame({name: np.broadcast_to(column, seat.shape)[playing] for name, column in columns.items()})


def _labelled(rounds: pd.DataFrame, rules: Simultaneous | Tree) -> pd.DataFrame:
    """Roles and actions by name. In a tree, where `action` holds the terminal history, a row for each decision.

    Someone who decides nothing in a round has one row, with no action.
    """
    names = np.array([role.name for role in rules.roles], object)
    if isinstance(rules, Simultaneous):
        labels = np.array([label for role in rules.roles for label in role.actions], object)
        first = np.cumsum([0, *(len(role.actions) for role in rules.roles)])
        return rounds.assign(action=labels[first[rounds["role"]] + rounds["action"]], role=names[rounds["role"]])
    moves = decisions(rules)[["terminal", "role", "stage", "information_set", "action"]].astype({"stage": "Int64"})
    rows = rounds.rename(columns={"action": "terminal"}).merge(moves, on=["terminal", "role"], how="left")
    draws = {name: outcomes[rows["terminal"]] for name, outcomes in rules.draws.items()}
    columns = ["session", "group", "subject", "role", "match", "round", "stage", "information_set", "action", "payoff"]
    return rows[columns].assign(role=names[rows["role"]], **draws)
