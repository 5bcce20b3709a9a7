"""One simulated round, as both loops play it: from the models' probabilities to outcomes and feedback.

Where the rules `draw_ahead`, `choices` are actions and `chance` is its outcomes. Otherwise nothing can be drawn before
its stage, so they are `Intentions` and a random key.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import add_up, once
from playfit.engine.players import Choice, Players
from playfit.engine.sampling import INVALID, draw, fine_uniforms
from playfit.games.feedback import FeedbackLevel, kinds_at
from playfit.games.rules import Moment, Outcome, Rules
from playfit.games.staged.budgets import Budget
from playfit.games.stages import ChoiceSet, Stage, chances
from playfit.models.axes import Key
from playfit.models.contingent import nearest_set
from playfit.models.randomness import uniforms


class Intentions(NamedTuple):
    """A role's `choices` where nothing can be drawn before its stage. Arrays end in the axis of people."""

    probabilities: jax.Array
    contingent: Sequence[Sequence[tuple[jax.Array, jax.Array]]] = ()
    """For each `Contingent` and each decision: what is known [fact, set], and the action [set] drawn for each set. It
    is -1 for someone who does not follow that strategy."""


def choices_from(rules: Rules, role: int, choice: Choice, key: Key) -> Any:
    """A role's `choices`, from what its model gave."""
    probabilities = choice.probabilities
    if rules.draw_ahead:
        return draw(jnp.moveaxis(probabilities, 1, 0), uniforms(key, probabilities[:, 0].shape))
    if not choice.contingent:
        return Intentions(probabilities)
    decisions, people, found = rules.roles[role].decisions, probabilities.shape[-1], []
    by_cells, (whether, which) = probabilities.sum(1, keepdims=True), uniforms(key, (2, len(decisions), people))
    for each in choice.contingent:
        own = []
        for place, (decision, known, table) in enumerate(zip(decisions, each.known, each.probabilities, strict=True)):
            action = draw(jnp.moveaxis(table, 1, 0), jnp.broadcast_to(which[place], (len(table), people)))
            first = decisions.index(decision) if rules.roles[role].stages[decision.stage].in_all else place
            follows = each.followed_in(decision.stage) & (whether[first] >= by_cells[decision.cell])
            action = jnp.where(follows, jnp.where(action == INVALID, np.nan, action), -1.0)
            own.append((jnp.broadcast_to(known, (*known.shape[:2], people)), action))
        found.append(own)
    legal = rules.roles[role].legal[..., None]
    evenly = (legal / legal.sum(1, keepdims=True)).astype(np.float32)
    return Intentions(jnp.where(by_cells > 0, probabilities / by_cells, evenly), found)


def example_choices(players: Players) -> Any:
    """Zeros in the shape of a role's `choices`."""
    if not players.setting.rules.draw_ahead:
        return Intentions(jnp.zeros(players.setting.shape, jnp.float32))
    return jnp.zeros((len(players.cell_of), players.setting.people), jnp.int32)


def chance_from(rules: Rules, constants: Any, key: Key, groups: int) -> jax.Array:
    if not rules.draw_ahead:
        return key
    return draw(constants["chance"][..., None], fine_uniforms(key, (constants["chance"].shape[1], groups)))


def first_carried(rules: Rules, key: Key, people: int) -> jax.Array:
    """What people carry into their first round, as [entry, person]. Draws for a whole session are made from it."""
    return fine_uniforms(key, (len(rules.carried), people)) if rules.carried else jnp.zeros((0, people))


def play_round(
    rules: Rules, constants: Any, choices: Sequence[Any], chance: jax.Array, moment: Moment
) -> tuple[Sequence[Outcome], jax.Array]:
    """Each role's outcome from its `choices` [..., seat, group], and what everyone carries on."""
    return rules.play(constants, _Chooser(rules, choices, chance), moment, jnp)


def revealed(rules: Rules, outcome: Outcome, level: FeedbackLevel, on_request: bool | None = None) -> dict[str, Any]:
    """What a level of feedback tells of an outcome, as `kinds_at` selects it, and any move that noise changed."""
    parts = {name: outcome.revealed(name) for name in kinds_at(level, rules.reveals, on_request)}
    return parts if outcome.realised is None else parts | {"realised": outcome.took_effect}


def obtained(rules: Rules, moves: jax.Array, payoff: jax.Array, parts: Mapping[str, Any]) -> jax.Array:
    """The payoff. A model may compare it with the forgone ones, so it must be one of them to the last bit."""
    return add_up(moves[0] * parts["forgone"]) if "forgone" in parts and rules.draw_ahead else payoff


@dataclass(frozen=True)
class _Chooser:
    rules: Rules
    choices: Sequence[Any]
    chance: jax.Array

    @cached_property
    def _keys(self) -> Iterator[Key]:
        count = 1 + sum(len(role.decisions) for role in self.rules.roles)
        yield from once(jax.random.split(self.chance, count))

    def uniforms(self, shape: tuple[int, ...]) -> jax.Array:
        return fine_uniforms(next(self._keys), (*shape, self.choices[0].probabilities.shape[-1]))

    def decide(self, stage: Stage, known: Callable[[jax.Array, int], jax.Array], faced: ChoiceSet) -> jax.Array:
        role, (probabilities, contingent) = self.rules.roles[stage.role], self.choices[stage.role]
        cells = dict(role.with_cells())[stage]
        action = _pick(stage, probabilities[cells, : len(stage.options)], next(self._keys), faced)
        first = [each.cell for each in role.decisions].index(cells.start)
        for target, decisions in product(range(stage.targets), contingent):
            sets, drawn = decisions[first + target]
            taken = jnp.take_along_axis(drawn, nearest_set(sets, known(action, target)), 0)[0]
            action = action.at[target].set(jnp.where(taken == -1, action[target], taken))
        return action


def _pick(stage: Stage, probabilities: jax.Array, key: Key, faced: ChoiceSet) -> jax.Array:
    """Actions [target, seat, group], or NaN where the probabilities are none."""
    first, second = uniforms(key, (2, len(faced.count), *probabilities.shape[2:]))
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
