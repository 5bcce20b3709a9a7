"""What all the terms of a rule know of the last two rounds: a person's last action, and how each round turned out."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import Array
from playfit.games.feedback import FeedbackLevel
from playfit.models.axes import ByAction, ByPerson
from playfit.models.setting import Feedback, Setting, total

Past = dict[str, jax.Array]
"""`last` marks the action last taken in each cell, and `mean` is the mean payoff so far. Each of the `ASPECTS` that a
term reads has its case in the last round and in the one before, as [2, person]."""


def places(setting: Setting) -> Array:
    """Each action's place from 0 to 1 in its cell's range of amounts, as [cell, action, 1]."""
    values = np.where(setting.legal, setting.action_values, np.nan)
    values = values - np.nanmin(values, 1, keepdims=True)
    return np.array(np.nan_to_num(values / np.nanmax(values, 1, keepdims=True).clip(1e-300)))


def seen_places(setting: Setting) -> Array:
    """The place from -1 to 1 of what is first seen in each cell, as [cell, 1, 1]. It is 0 where nothing is."""
    stages = setting.rules.roles[setting.role].stages
    levels = [stage.levels_by_cell()[0] if stage.sees else np.zeros(1) for stage in stages] or [np.zeros(1)]
    return np.concatenate([(2 * k - k[0] - k[-1]) / (k[-1] - k[0] or 1) for k in levels])[:, None, None]


def others_shares(feedback: Feedback, setting: Setting) -> ByAction:
    """The share of the others who took the action of the same name as each of one's own, in the same stage."""
    roles, found = setting.rules.roles, []
    for place, stage in enumerate(roles[setting.role].stages):
        counts, seen = jnp.zeros(setting.shape[1:]), jnp.zeros(())
        for role, moves in zip(roles, feedback.others, strict=True):
            for theirs in role.stages[place : place + 1]:
                at = {label: index for index, label in enumerate(theirs.actions)}
                namesakes = np.array([at.get(label, -1) for label in (*stage.options, *[""] * len(counts))])
                namesakes = namesakes[: len(counts)]
                counts, seen = counts + moves[place, namesakes] * (namesakes >= 0)[:, None], seen + moves[place].sum(0)
        found += [counts / jnp.maximum(seen, 1)] * stage.cells
    return jnp.stack(found)


def over_mean(feedback: Feedback, setting: Setting) -> ByAction:
    """How far each amount exceeds the others' mean in the same stage. It is 0 if they chose none, and for a share."""
    roles, found = setting.rules.roles, []
    for place, (stage, cells) in enumerate(roles[setting.role].with_cells()):
        theirs = [(role.stages[place:], moves) for role, moves in zip(roles, feedback.others, strict=True)]
        pairs = [(jnp.array(own[0].values, float), moves[place, : len(own[0].values)]) for own, moves in theirs if own]
        whole, count = sum(values @ each for values, each in pairs), sum(each.sum(0) for _, each in pairs)
        gaps = setting.action_values[cells] - whole / jnp.maximum(count, 1)
        found.append(gaps * (count > 0) * (not stage.has_shares))
    return jnp.concatenate(found)


def typical(feedback: Feedback, setting: Setting) -> ByAction:
    """Marks of the amount that is nearest to the others' mean or, among other actions, of their commonest."""
    is_amount = setting.rules.roles[setting.role].scales
    return setting.best(-abs(over_mean(feedback, setting)) if is_amount else others_shares(feedback, setting))


def _three_ways(gap: jax.Array, size: jax.Array | float = 1.0) -> ByPerson:
    """0 below zero, 2 above it, and 1 where it is zero but for rounding in numbers of this size."""
    return (gap > 1e-5 * jnp.abs(size)).astype(int) + (gap >= -1e-5 * jnp.abs(size))


def _others(feedback: Feedback, setting: Setting) -> ByPerson:
    """Of two actions, whether none, some or all of the others took the second. Of more, their typical one."""
    if setting.shape[1] > 2:
        return typical(feedback, setting)[0].argmax(0)
    shares = others_shares(feedback, setting)
    return (shares[0, 1] > 0).astype(int) + (shares[0, 0] == 0)


class Aspect(NamedTuple):
    """One way to tell how a round turned out. `cases` has a name and words for each, unless they are actions."""

    needs: FeedbackLevel
    words: str
    case: Callable[[Feedback, Setting], ByPerson]
    cases: dict[str, str] = {}  # noqa: RUF012


ASPECTS = {
    "action": Aspect("obtained", "own action", lambda told, _: told.realised.sum(0).argmax(0)),
    "others": Aspect("full", "play by the others (their rounded mean, or commonest action)", _others),
    "rank": Aspect(
        "full",
        "win, tie or loss",
        lambda told, _: _three_ways(told.payoff - told.others_payoffs.mean(0), told.payoff),
        {"lost": "earning less than others", "tied": "earning as much as others", "won": "earning more than others"},
    ),
    "agreement": Aspect(
        "full",
        "agreement",
        lambda told, setting: total(others_shares(told, setting) * told.realised)[0, 0] > 1 - 1e-5,
        {"differed": "choosing otherwise than someone else", "agreed": "choosing as everyone else did"},
    ),
    "luck": Aspect(
        "obtained",
        "luck",
        lambda told, setting: _three_ways(told.payoff - setting.past["mean"], told.payoff) > 0,
        {"worse": "a payoff below their mean so far", "better": "a payoff of at least their mean so far"},
    ),
    "regret": Aspect(
        "forgone",
        "regret",
        lambda told, setting: (total(told.chosen * setting.best(told.forgone)) > 0).any((0, 1)),
        {"regret": "missing a better action", "content": "choosing what was best"},
    ),
    "side": Aspect(
        "full",
        "side of the others' mean",
        lambda told, setting: _three_ways((told.chosen * over_mean(told, setting))[0].sum(0), 10.0),
        {"below": "choosing less than others", "level": "choosing as others did", "above": "choosing more than others"},
    ),
    "change": Aspect(
        "obtained",
        "change of action",
        lambda told, setting: (told.chosen * setting.past["last"]).sum((0, 1)) > 0,
        {"switched": "changing their action", "repeated": "repeating their action"},
    ),
}
OUTCOMES = {case: name for name, aspect in ASPECTS.items() for case in aspect.cases}
"""The aspect of each case that has a name."""


def first_past(aspects: Collection[str], setting: Setting) -> Past:
    cases = {name: jnp.zeros((2, setting.people), jnp.int32) for name in aspects}
    return {"last": setting.zeros(), **cases} | ({"mean": jnp.zeros(setting.people)} if "luck" in aspects else {})


def later_past(feedback: Feedback, setting: Setting) -> Past:
    past = dict(setting.past)
    for name in past.keys() & ASPECTS.keys():
        case = jnp.broadcast_to(ASPECTS[name].case(feedback, setting), setting.people)
        past[name] = jnp.stack([case.astype(jnp.int32), past[name][0]])
    if "mean" in past:
        past["mean"] += (feedback.payoff - past["mean"]) / setting.round
    return past | {"last": jnp.where(total(feedback.chosen) > 0, feedback.chosen, past["last"])}


def rounds_behind(setting: Setting) -> jax.Array:
    """How many rounds of this match have been played. Matches of one round count as one long match."""
    return jnp.where(setting.prepared.get("length", 0) == 1, setting.round, setting.round_in_match) - 1
