"""Simulation of the protocols that need a schedule, batch by batch, with one drawn for each."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from playfit import limits
from playfit.arrays import Array
from playfit.engine.drawn_schedules import drawn_schedule, widest
from playfit.engine.faults import check_play
from playfit.engine.plan import BATCH_NUMBERS, Plan, most_rounds, probabilities_a_group
from playfit.engine.schedule import NOBODY, Schedule, Timetable
from playfit.engine.scheduled import Played, SchedulePlan, play_schedule, schedule_inputs
from playfit.engine.simulation import Run, first_key_of
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models import Model
from playfit.runtime.parallel import in_order

CACHE_LINE = 16
"""Numbers that a round takes at least, in a memory that one person has alone."""


def check_in_turn(models: Sequence[Model], games: Mapping[str, Game]) -> None:
    """Refuse conditions that the same people cannot play one after another."""
    wide = widest(list(games.values()))
    for name, game in games.items():
        own, pool = game.protocol, game.protocol.groups_per_pool if game.protocol.rematches else wide.protocol.pool
        if (game.rules, pool or 1, own.carry_over) != (wide.rules, wide.protocol.pool or 1, wide.protocol.carry_over):
            raise NotApplicable(
                f"the same people cannot play condition {name} and the others, which differ in their groups, pools,"
                " actions or carry_over. Leave out `same_people=`."
            )
        for role, model in enumerate(models):
            if model.prepare(game, role).keys() != model.prepare(wide, role).keys():
                raise NotApplicable(
                    f"model {model.name} knows more of the game in some of these conditions, so one person cannot"
                    " follow it in all. Leave out `same_people=`, or use another model, such as explorer."
                )


def scheduled_sums(
    models: Sequence[Model], series: Mapping[str, Sequence[Game]], blocks: int, run: Run
) -> Iterator[tuple[str, Array]]:
    """As `pool_sums`, but the same people play a series of games, whose cells follow one another."""
    for name, _, pools, _, played in _batches(models, series, blocks, run):
        by_block = played.sums[..., 0].reshape(blocks * len(series[name]), -1, *played.sums.shape[1:3])[:, :pools]
        sums = by_block.transpose(2, 0, 3, 1).reshape(2, -1, pools)
        check_play(models, series[name][0], invalid=bool(played.invalid), undefined=not np.isfinite(sums).all())
        yield name, sums


def scheduled_rounds(
    models: Sequence[Model], series: Mapping[str, Sequence[Game]], run: Run
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each name with a row for each person and round, a batch at a time. The same people play a series of games.

    The column `condition` is a place in the series.
    """
    for name, before, pools, schedule, played in _batches(models, series, 0, run):
        game, tables = widest(series[name]), []
        groups, shape = game.protocol.groups_per_pool, schedule.person.shape
        for role, columns in enumerate(played.rounds):
            seats = slice(first := game.rules.first_seat(role), first + game.roles[role].count)
            own = Schedule(*(np.broadcast_to(part, shape)[:, seats] for part in schedule))
            kept = (own.person != NOBODY) & (own.pool < pools)
            labels = {
                "session": before + own.pool[kept] + 1,
                "group": before * groups + np.nonzero(kept)[2] + 1,
                "subject": before * groups * game.players + own.person[kept] + 1,
                "role": role,
                "match": own.match[kept],
                "round": own.round[kept],
            }
            values = {key: part[: len(kept)].reshape(kept.shape)[kept] for key, part in columns.items()}
            tables.append(pd.DataFrame(labels | values | {"condition": own.condition[kept]}))
        rounds = pd.concat(tables, ignore_index=True)
        check_play(models, game, invalid=bool(played.invalid), undefined=bool(rounds["payoff"].isna().any()))
        yield name, rounds


def _batches(
    models: Sequence[Model], series: Mapping[str, Sequence[Game]], blocks: int, run: Run
) -> Iterator[tuple[str, int, int, Schedule, Played]]:
    """Each batch's name, how many pools came before it and how many of its own are wanted, its schedule and its play.

    The series differ in their parameters alone. With no `blocks`, every round is kept.
    """
    example = next(iter(series.values()))
    game, matches = widest(example), sum(each.protocol.matches for each in example)
    restarts, people = game.protocol.carry_over is False, game.players * game.protocol.groups_per_pool
    length = sum(each.protocol.matches * each.protocol.mean_length(each.scope) for each in example)
    limits.within(length, limits.ROUNDS, "rounds a person", "Play fewer conditions, or shorter ones.")
    usual = sum(each.protocol.matches * (each.protocol.rounds or 100) for each in example)  # the same in every series
    room = BATCH_NUMBERS // (people * usual * max(CACHE_LINE, probabilities_a_group(game.rules) // game.players))
    most = Plan.of([game], blocks if blocks and len(example) == 1 else 1).pools
    pools, sequences = max(1, min(most, room)), matches if restarts else 1
    steps = max(sum(most_rounds(each, each.protocol.matches) for each in games) for games in series.values())
    levels = [tuple(model.feedback_in(game.rules, each.protocol) for each in example) for model in models]
    plan = SchedulePlan(
        game.rules,
        tuple(own if len(set(own)) > 1 else own[:1] for own in levels),
        people=pools * people,
        horizon=max(most_rounds(each, 1) for each in chain(*series.values())) if restarts else steps,
        copies=1,
        tallies=len(example) * blocks * pools,
        both_endings=any(each.protocol.feedback_if for each in example) and matches > 1 and not restarts,
    )
    games_change = len(example) > 1 and not restarts
    inputs = {name: schedule_inputs(models, games, games_change=games_change) for name, games in series.items()}
    staying = [role for role, model in enumerate(models) if model.keeps_seat]
    batches = math.ceil(run.pools(game) / pools)
    probabilities = plan.people * steps * batches * len(series) * max(role.slots.size for role in game.roles)

    def play(task: tuple[str, int]) -> tuple[str, int, int, Schedule, Played]:
        name, batch = task
        key = first_key_of(run.seed, name) + batch
        schedule = drawn_schedule(series[name], pools, blocks, steps, np.random.default_rng(key), staying)
        timetable = Timetable.of(schedule, game.rules, plan.people * sequences, steps)
        played = play_schedule(plan, inputs[name], timetable, key, probabilities)
        return name, batch * pools, min(pools, run.pools(game) - batch * pools), schedule, played

    tasks = ((name, batch) for name in series for batch in range(batches))
    for found in chain([play(next(tasks))], in_order(play, tasks, run.workers)):  # the first alone, as it compiles
        run.advance(1 / (batches * len(series)))
        yield found
