"""A round of a game in stages, in which each choice is drawn only when its turn comes."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import add_up, once
from playfit.engine.sampling import INVALID, draw, fine_uniforms
from playfit.games.chance import Chance
from playfit.games.staged.budgets import Budget
from playfit.games.staged.outcome import Decision, StagedOutcome
from playfit.games.staged.rules import Staged
from playfit.games.staged.whole_groups import WholeGroups
from playfit.games.stages import ChoiceSet, Stage, chances
from playfit.models.axes import Key
from playfit.models.randomness import uniforms


class Moment(NamedTuple):
    """Where groups stand as a round begins. `match` and `round` count from 0, as one number or one a group."""

    match: jax.Array
    round: jax.Array
    carried: jax.Array
    """For each of `Staged.carried`, its level or its uniform number, as [entry, seat, group]."""


def first_carried(rules: Staged, key: Key, people: int) -> jax.Array:
    """What people carry into their first round, as [entry, person]. Draws for a whole session are made from it."""
    return fine_uniforms(key, (len(rules.carried), people))


def play_stages(
    rules: Staged, constants: Any, probabilities: Sequence[jax.Array], key: Key, moment: Moment
) -> tuple[list[StagedOutcome], jax.Array]:
    """Each role's outcome from its probabilities [cell, option, seat, group], and what everyone carries on."""
    size, groups = moment.carried.shape[1:]
    play = WholeGroups(rules.group, groups, {name: value[None] for name, value in constants["scope"].items()}, jnp)
    play.set("match", moment.match + 1.0)
    play.set("round", moment.round + 1.0)
    keys = iter(once(jax.random.split(key, 1 + sum(len(role.decisions) for role in rules.roles))))
    numbers = dict(zip(rules.chance, fine_uniforms(next(keys), (len(rules.chance), size, groups)), strict=True))
    for each, carried in zip(rules.carried, moment.carried, strict=True):
        if not isinstance(each, Chance):
            play.set(each.name, jnp.where(moment.round == 0, each.level(each.start, play.view()), carried))
        else:
            numbers[each] = jnp.where((moment.round == 0) & (each.every == "match"), numbers[each], carried)
    cells = {stage: places for role in rules.roles for stage, places in role.with_cells()}
    decided: dict[Stage, Decision] = {}
    play.draw(rules.chance, -1, numbers.__getitem__)
    for turn, stages in enumerate(rules.in_order):
        for stage in stages:
            own = probabilities[stage.role][cells[stage], : len(stage.options)]
            decided[stage] = play.decide(stage, partial(_pick, stage, own, keys))
        play.draw(rules.chance, turn, numbers.__getitem__)
    outcomes = []
    for index, role in enumerate(rules.roles):
        view, decisions = play.view(index), [decided[stage] for stage in role.stages]
        payoff = once(view(rules.payoffs[index]) + np.zeros((role.count, groups)))
        outcomes.append(StagedOutcome.of(rules, index, view, decisions, payoff))
    following = [
        numbers[each]
        if isinstance(each, Chance)
        else jnp.concatenate([each.level(each.next, own.view) + 0 * own.payoff for own in outcomes])
        for each in rules.carried
    ]
    return outcomes, jnp.stack(following) if following else moment.carried


def _pick(stage: Stage, probabilities: jax.Array, keys: Any, faced: ChoiceSet) -> jax.Array:
    """Actions [target, seat, group], or NaN where the probabilities are none."""
    first, second = uniforms(next(keys), (2, len(faced.count), *probabilities.shape[2:]))
    if not stage.formulas:
        option = draw(probabilities[0][:, None], first)
        return once(jnp.where(option == INVALID, np.nan, option.astype(float)))
    edges = once(stage.edges(faced, jnp).astype(jnp.float32))
    widths = edges[1:] - edges[:-1]
    weights = once(chances(probabilities, faced.near.astype(jnp.float32), edges, jnp) * widths)
    if stage.in_all:
        budget, options = Budget(weights, widths > 0, stage.most_spent, jnp), list[jax.Array]()
        for target in range(stage.targets):
            options.append(once(draw(budget.chances(target, faced.budget[0] - sum(options)), first[target])))
    option = jnp.stack(options) if stage.in_all else draw(weights, first)
    is_drawn = option == np.arange(len(widths), dtype=np.int32).reshape(-1, 1, 1, 1)
    place = add_up(jnp.where(is_drawn, edges[:-1] + (1e-4 + 0.9998 * second) * widths, 0.0))
    is_sound = (option != INVALID) & (abs(add_up(probabilities[0]) - 1) < 1e-3)
    action = jnp.clip(jnp.floor(place).astype(float), faced.first, faced.first + faced.count - 1)
    return once(jnp.where(is_sound, action, np.nan))
