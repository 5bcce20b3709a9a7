"""The schedule that an experiment followed, so that models can play it again in many copies."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from playfit.arrays import Array
from playfit.data.keys import numbered, places_by
from playfit.data.panel import Panel
from playfit.describing.responses import Curve, Responses
from playfit.engine.faults import check_play
from playfit.engine.plan import BATCH_NUMBERS
from playfit.engine.schedule import NOBODY, Schedule, Timetable
from playfit.engine.scheduled import SchedulePlan, play_schedule, schedule_inputs
from playfit.engine.simulation import first_key_of
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models import Model
from playfit.runtime.parallel import in_order

SEATS_AT_ONCE = 8_192
"""Seats times copies in one step: few enough for a core's cache."""


def copied_sums(
    panel: Panel,
    rows: pd.DataFrame,
    tallies: int,
    models: Sequence[Model],
    copies: int,
    seed: int,
    workers: int | None,
    responses: Responses | None = None,
) -> tuple[Array, list[pd.DataFrame]]:
    """[tally, 2, statistic, copy]: the sums and the cases of each statistic, in the `tally` that each row names; and
    the bands of any `responses`.

    The `rows` are whole learning sequences of the panel, in games with the same rules.
    """
    conditions, places = np.unique(rows["condition"], return_inverse=True)
    games = [panel.games[each] for each in conditions]
    rules, rounds = games[0].rules, _rounds(panel, rows.assign(condition=places))
    seated = _seated(rounds, games[0], np.random.default_rng(seed))
    schedule, steps, own_seats = _schedule(seated, games[0], recorded_actions(panel, games[0]))
    is_mixed = bool((schedule.condition != schedule.condition[:, :1]).any())
    for model in (model for model in models if model.solves_game and is_mixed):
        raise NotApplicable(
            f"model {model.name} takes everyone in a group to have the same payoffs, and here the game's parameters"
            " differ within groups. Use another model."
        )
    learners = rounds.groupby("sequence")
    sequences, horizon = int(schedule.sequence.max()) + 1, int(learners.size().max())
    seats = schedule.person[0].size * (len(rules.seats) if is_mixed else 1)
    numbers = sequences * horizon * (width := max(role.slots.size for role in rules.roles))
    most = min(SEATS_AT_ONCE // seats, 8 * BATCH_NUMBERS // numbers)
    most = min(most, BATCH_NUMBERS // (seats * max(map(rules.numbers_a_round, range(len(rules.roles))))))
    calls = math.ceil(copies / max(most, 1))
    plan = SchedulePlan(
        rules,
        tuple((model.feedback_in(rules, games[0].protocol),) for model in models),
        people=int(schedule.person.max()) + 1,
        horizon=horizon,
        copies=math.ceil(copies / calls),
        tallies=tallies,
        both_endings=not rounds["has_feedback"].all() and learners["match"].nunique().max() > 1,
        mixes_conditions=is_mixed,
        responses=games[0].protocol.feedback if responses else None,
    )
    inputs = schedule_inputs(models, games, games_change=learners["condition"].nunique().max() > 1)
    timetable, key = Timetable.of(schedule, rules, sequences), first_key_of(seed, panel.condition_names[conditions[0]])

    by_role, person_round = dict(places_by(rounds["role_index"].to_numpy())), rounds["person_round"].to_numpy()

    def play(call: int) -> tuple[Array, dict[Curve, Array]]:
        played = play_schedule(plan, inputs, timetable, key + call, len(rounds) * width * copies)
        check_play(models, games[0], invalid=bool(played.invalid), undefined=not np.isfinite(played.sums).all())
        curves: dict[Curve, Array] = {}
        for role, at in by_role.items():
            found = {name: each[steps[at], own_seats[at]].swapaxes(0, 1) for name, each in played.rounds[role].items()}
            curves |= responses.summed(role, person_round[at], found) if responses else {}
        return np.asarray(played.sums), curves

    def joined(parts: Sequence[Array]) -> Array:
        return np.concatenate(parts, axis=-1)[..., :copies]

    sums, curves = zip(play(0), *in_order(play, range(1, calls), workers), strict=True)
    return joined(sums), [
        responses.banded(curve, person_round[by_role[curve.role]], joined([each[curve] for each in curves]))
        for curve in curves[0]
        if responses
    ]


def recorded_actions(panel: Panel, game: Game) -> Array:
    """[seat, person-round]: what those in a role that the data lack were seen to do, or else `NOBODY`.

    They play so in every copy, since nothing says how a model would play that role. That needs random matching: a
    lasting partner would have answered other play differently.
    """
    rounds, form = panel.rounds, game.rules.aggregates
    if form is None or game.protocol.matching != "random":
        return np.full((game.players, len(rounds.role)), NOBODY)
    present = panel.rows["role_index"].unique()
    is_absent = np.array([role not in present and form.roles[role].noise is None for role in game.rules.seats])
    return np.where(is_absent[:, None] & ~rounds.only_total, rounds.effects[: game.players, rounds.group_round], NOBODY)


def _rounds(panel: Panel, rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each person, role and round. A round with a timeout is played, and counts in no statistic."""
    timed_out = rows.groupby(["sequence", "step"])["timed_out"].transform("any")
    rounds = rows.assign(tally=rows["tally"].mask(timed_out, NOBODY)).drop_duplicates(["sequence", "step"])
    scope = pd.DataFrame([game.scope for game in panel.games]).take(panel.rows["condition"].to_numpy()[rounds.index])
    has_feedback = panel.game.protocol.gives_feedback(
        {str(name): column.to_numpy() for name, column in scope.items()},
        rounds["match_index"].to_numpy() + 1,
        rounds["round"].to_numpy(),
    )
    return rounds.assign(match=rounds["match_index"] + 1, has_feedback=has_feedback).reset_index(drop=True)


def _seated(rounds: pd.DataFrame, game: Game, random: np.random.Generator) -> pd.DataFrame:
    """The rounds with their `pool`, `group_round` and `seat`. Without recorded groups, people are dealt into some."""
    session = rounds.groupby("session", dropna=False).ngroup()
    if rounds["group"].notna().any() or len(game.rules.moving_seats) == 1:
        own_group = np.where(rounds["group"].isna(), rounds.index, -1)
        rounds = rounds.assign(pool=rounds["unit"], apart=own_group, place=rounds.get("position", 0))
    else:
        if (rounds.groupby([session, "match", "round", "treatment"])["condition"].nunique() > 1).any():
            raise NotApplicable(
                "people have different parameters in the same round, so a simulation must know who played with whom."
                " Add or name a column for that (`columns={'group': 'COLUMN'}`)."
            )
        stays = rounds.groupby(["person", "match"]).ngroup() if game.protocol.matching == "fixed" else rounds.index
        first = rounds.assign(session=session).sort_values("person").drop_duplicates("person").set_index("person")
        seats = np.array([each.count for each in game.roles])[first["role_index"]] * (game.protocol.pool or len(first))
        pool = first.groupby(["session", "treatment", "role_index"]).cumcount() // seats
        pool = numbered(session.to_numpy(), pool[rounds["person"]].to_numpy())
        rounds = rounds.assign(pool=pool, apart=rounds["condition"], place=random.random(len(rounds))[stays])
    together = rounds.groupby(["pool", "match", "round", "group", "apart"], dropna=False).ngroup()
    ordered = rounds.assign(together=together).sort_values(["place", "person"])
    place = ordered.groupby(["together", "role_index"]).cumcount().sort_index().to_numpy()
    role, counts = rounds["role_index"].to_numpy(), np.array([each.count for each in game.roles])
    group, seat = np.divmod(place, counts[role])
    return rounds.assign(group_round=numbered(together.to_numpy(), group), seat=(counts.cumsum() - counts)[role] + seat)


def _schedule(rounds: pd.DataFrame, game: Game, recorded: Array) -> tuple[Schedule, Array, Array]:
    """With each round's step, and its place among the seats of its role in that step."""
    if game.rules.stocks and (rounds.groupby(["pool", "match"])["round"].min() > 1).any():
        raise NotApplicable("the data lack the first round of a match, so a simulation cannot know its stock.")
    rounds = pd.concat([rounds.assign(action=NOBODY), _stand_ins(rounds, recorded)], ignore_index=True)
    time = pd.Series(numbered(rounds["match"].to_numpy(), rounds["round"].to_numpy()))
    step = time.groupby(rounds["pool"]).rank(method="dense").astype(int) - 1
    group = rounds["group_round"].groupby(step).rank(method="dense").astype(int) - 1
    role = np.array(game.rules.seats)[rounds["seat"]]
    rounds["sequence"] = rounds["sequence"].groupby(role).rank(method="dense") - 1
    schedule = np.zeros((len(Schedule._fields), step.max() + 1, game.players, group.max() + 1), np.int32)
    schedule[Schedule._fields.index("person")] = NOBODY
    schedule[:, step, rounds["seat"], group] = rounds[list(Schedule._fields)].to_numpy(np.int32).T
    seat = rounds["seat"] - np.searchsorted(game.rules.seats, role)
    return Schedule(*schedule), step.to_numpy(), (seat * schedule.shape[-1] + group).to_numpy()


def _stand_ins(rounds: pd.DataFrame, recorded: Array) -> pd.DataFrame:
    """Rounds for the seats that the data lack. Each stand-in follows one member of the group, and counts in nothing."""
    hosts = rounds.sort_values(["group_round", "person"]).drop_duplicates("group_round")
    is_empty = np.ones((len(hosts), len(recorded)), bool)
    is_empty[rounds["group_round"], rounds["seat"]] = False
    group_round, seat = np.nonzero(is_empty)
    added = hosts.iloc[group_round].assign(seat=seat, tally=NOBODY)
    return added.assign(
        action=recorded[seat, added["person_round"]],
        **{name: rounds[name].max() + 1 + added.groupby(["seat", name]).ngroup() for name in ("person", "sequence")},
    )
