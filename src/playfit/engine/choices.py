"""Simulated play as a table, one row a choice."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.engine.drawn_schedules import needs_schedule
from playfit.engine.faults import check_play
from playfit.engine.plan import Plan
from playfit.engine.recorders import EveryChoice
from playfit.engine.sampling import INVALID
from playfit.engine.scheduled_batches import check_in_turn, scheduled_rounds
from playfit.engine.simulation import Run, by_shape, chunks, inputs_of
from playfit.errors import InputError
from playfit.games import Game
from playfit.models import Model


def choices(models: Sequence[Model], games: Mapping[str, Game], run: Run) -> pd.DataFrame:
    """Sessions, groups and subjects are numbered from 1 through all the conditions. A session is a pool."""
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in games}
    for alike in by_shape(games):
        for name, rounds in person_rounds(models, alike, run.part(len(alike) / len(games))):
            parts[name].append(_labelled(rounds, games[name]))
    tables, before = [], dict.fromkeys(["session", "group", "subject"], 0)
    for name, game in games.items():
        table = pd.concat(parts.pop(name), ignore_index=True).drop(columns="condition", errors="ignore")
        tables.append(table.assign(**{key: table[key] + count for key, count in before.items()}, condition=name))
        added = run.pools(game), run.played(game), run.played(game) * game.players
        before = {key: count + more for (key, count), more in zip(before.items(), added, strict=True)}
    has_matches = any(game.protocol.matches > 1 for game in games.values())
    return pd.concat(tables, ignore_index=True).drop(columns=[] if has_matches else "match")


def choices_in_turn(models: Sequence[Model], games: Mapping[str, Game], run: Run) -> pd.DataFrame:
    """As `choices`, but the same people play all the conditions in order. Matches are numbered through them."""
    names, listed = np.array(list(games), object), list(games.values())
    first = listed[0]
    if first.protocol.carry_over is None:
        raise InputError(
            "with `same_people=True`, say whether learning carries over from one condition to the next. Add"
            " `protocol={'carry_over': True}`, or set it to false for people who start each match afresh."
        )
    check_in_turn(models, games)
    parts = [_labelled(rounds, first) for _, rounds in scheduled_rounds(models, {names[0]: listed}, run)]
    table = pd.concat(parts, ignore_index=True)
    condition = names[table.pop("condition")]
    return table.assign(condition=condition)


def expected_rows(games: Mapping[str, Game], run: Run) -> float:
    """How many rounds all the people of a run play together, on average."""
    return sum(
        game.protocol.matches * game.protocol.mean_length(game.scope) * game.players * run.played(game)
        for game in games.values()
    )


def _labelled(rounds: pd.DataFrame, game: Game) -> pd.DataFrame:
    exact = {str(name): column.round(10) + 0.0 for name, column in rounds.select_dtypes("float").items()}
    table = game.rules.labelled(rounds.assign(**exact).sort_values(["session", "match", "round", "group", "subject"]))
    return table.assign(role=np.array([role.name for role in game.roles], object)[table["role"]])


def person_rounds(models: Sequence[Model], games: Mapping[str, Game], run: Run) -> Iterator[tuple[str, pd.DataFrame]]:
    """For conditions of one shape, each name with a row for each person and round, a chunk at a time."""
    listed = list(games.values())
    if needs_schedule(listed[0]):
        yield from scheduled_rounds(models, {name: [game] for name, game in games.items()}, run)
        return
    plan, done = Plan.of(listed, 1), dict.fromkeys(games, 0)
    for name, count, kept in chunks(EveryChoice(plan), dict(zip(games, inputs_of(models, listed), strict=True)), run):
        roles = [_rows(plan, kept, role, count, done[name]) for role in range(len(plan.rules.roles))]
        rounds = pd.concat(roles, ignore_index=True)
        invalid = any((_by_pool(own["played"], plan, count) == INVALID).any() for own in kept["roles"])
        check_play(models, games[name], invalid=bool(invalid), undefined=bool(rounds["payoff"].isna().any()))
        done[name] += count
        yield name, rounds


def _by_pool(array: Array, plan: Plan, count: int) -> Array:
    """From [batch, step, ...place and pool] to [step, place, pool], for the first `count` pools."""
    return np.concatenate(array.reshape(*array.shape[:2], -1, plan.pools), axis=-1)[..., :count]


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
        **{name: np.take_along_axis(by_pool(part), seat, axis=1) for name, part in own["columns"].items()},
        "payoff": np.take_along_axis(by_pool(own["payoff"]), seat, axis=1),
        **{name: np.take_along_axis(by_pool(kept["draws"][name]), seat % pool, axis=1) for name in draws},
    }
    playing = np.broadcast_to(by_pool(kept["playing"]), seat.shape)
    return pd.DataFrame({name: np.broadcast_to(column, seat.shape)[playing] for name, column in columns.items()})
