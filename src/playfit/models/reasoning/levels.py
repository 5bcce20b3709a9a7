from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import AnyArray, Array, Namespace
from playfit.equilibrium.logit import ByValue, strategic_form
from playfit.errors import InputError, NotApplicable
from playfit.games import Game
from playfit.games.strategic.form import NEVER, StrategicForm, Strategies, money
from playfit.games.strategic.sampled import Sampled
from playfit.models import contingent
from playfit.models.axes import ByAction, Key
from playfit.models.game_facts import payoff_range
from playfit.models.model import Model, State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting
from playfit.models.wrappers.mixture import Mixture

HIGHEST = 10
MOST_NUMBERS = 500_000
"""In a game through which each person reasons exactly."""
FIRST_PROFILES = 8_192
"""Of the others, in the first round of a game that is sampled."""
TIE = 1e-5
"""Actions tie for a lower level's best reply if they differ by less than this share of the range of payoffs."""


class Levels(Mixture):
    """Each person keeps one level of reasoning, from 0 to the highest, and errs by logit with precision `lam`.

    Level k replies to others who all best reply at level k - 1. Level 0 is even play, and then the last round's. The
    shares, as in `share[level1]`, are even unless they are fitted or named. After Nagel (1995).
    """

    takes = (0, 0)
    uses = "full"
    solves_game = True
    is_contingent = True
    works_out = True
    lam: float = parameter(1, low=0, unit=-1)

    def __init__(self, highest: float = 3, **values: Any) -> None:
        if highest not in range(1, HIGHEST + 1):
            raise InputError(f"model {self.name}: give the highest level, from 1 to {HIGHEST}, as in levels(3).")
        super().__init__(labels=[f"level{level}" for level in range(int(highest) + 1)], **values)

    def __repr__(self) -> str:
        return (
            f"{self.name}({', '.join(filter(None, [str(self._highest), super().__repr__()[len(self.name) + 1 : -1]]))})"
        )

    @property
    def arguments(self) -> dict[str, Any]:
        return {"highest": self._highest}

    @property
    def types_alike(self) -> bool:
        return True

    def label_of(self, owner: Model, name: str) -> str | None:
        return dict(zip(self._shares, self.labels, strict=True)).get(name)

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        form, stakes, first = _first_round(ByValue.of(replace(game, solve_at=())), self._highest)
        named = {f"level {level + 1}": values for level, values in enumerate(first)}
        return {**form.arrays(), **contingent.prepared(form, role, **named), "stakes": stakes}

    def start(self, setting: Setting, key: Key) -> State:
        """A person's level, and how often each action was taken in the last round: by them, and by those they saw."""
        seen = jnp.zeros((2, len(setting.rules.stages), max(len(each.actions) for each in setting.rules.stages), 1))
        return (self.drawn_types(setting, key) if self.only is None else self.only), seen

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        (level, seen), stakes, scores = state, setting.prepared["stakes"], []
        kept = {} if self.only is None else setting.worked_out  # what holds for drawn levels holds for no other draw
        if (name := f"levels to {self._highest}") not in kept:
            kept[name] = self._values(level, seen, setting)
        for copied, *values in kept[name]:
            # Level 0 copies one of the last round's actions, and errs as if a true copy paid the whole stakes.
            miss = jnp.exp(-jnp.minimum(self.lam * stakes, 60.0))
            own = jnp.log(copied * (1 - miss) + miss)
            for k, each in enumerate(values, 1):
                own = jnp.where(level == k, self.lam * each, own)
            scores.append(own)
        return contingent.play(setting, scores)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        if setting.feedback != "full":
            return state
        if not setting.rules.has_one_choice:
            return state[0], feedback.play
        width = state[1].shape[2]
        others = jnp.concatenate(
            [jnp.pad(each, ((0, 0), (0, width - each.shape[1]), (0, 0))) for each in feedback.others]
        )
        own = jnp.zeros_like(others).at[setting.role, : feedback.chosen.shape[1]].set(feedback.realised[0])
        return state[0], jnp.stack([own, others])

    @property
    def _highest(self) -> int:
        return len(self.labels) - 1

    def _paths(self) -> dict[str, tuple[int | None, str]]:
        return Model._paths(self)

    def _values(self, level: AnyArray, seen: jax.Array, setting: Setting) -> list[jax.Array]:
        """For each decision [level, set, action, person]: what level 0 copies, and each higher one's expected payoffs.

        Reasoning starts from what one saw oneself at odd levels, and from what another saw at even ones.
        """
        with jax.enable_x64(True):
            prepared, (own, others) = jax.tree.map(lambda part: part.astype(float), (setting.prepared, seen))
            form, count = setting.rules.form_from(prepared), others.sum(1, keepdims=True)

            def at_hand(by_mover: Sequence[jax.Array]) -> list[jax.Array]:
                return contingent.at_hand(setting, contingent.by_decision(form, setting.role, by_mover))

            def from_level_0(is_even: AnyArray) -> list[list[jax.Array]]:
                by_another = own + others * jnp.maximum(1 - own.sum(1, keepdims=True) / jnp.maximum(count, 1), 0)
                start = _as_played(form, setting, jnp.where(is_even | (count == 0), by_another, others))
                return [at_hand(each) for each in _reasoned(form, start, self._highest, prepared["stakes"], jnp)]

            levels = range(1, self._highest + 1)
            first = [contingent.at_hand(setting, contingent.tables(setting, f"level {k}")) for k in levels]
            found = first
            if setting.feedback == "full" and setting.horizon > 1:
                chains = (
                    [from_level_0(level % 2 == 0)] * 2 if self.only is None else list(map(from_level_0, (True, False)))
                )
                later = [chains[k % 2][k - 1] for k in levels]
                found = jax.tree.map(lambda a, b: jnp.where(setting.round == 1, a, b), first, later)
            copied = at_hand([jnp.exp(each) for each in _as_played(form, setting, own + others)])
            stacked = (
                jnp.stack(jnp.broadcast_arrays(*each, own[0, 0])[:-1]) for each in zip(copied, *found, strict=True)
            )
            return [each.astype(seen.dtype) for each in stacked]


def _as_played(form: StrategicForm, setting: Setting, counts: jax.Array) -> list[jax.Array]:
    """Strategies that take each action as often as it is counted [stage, action, person], whatever is known.

    An action that is closed counts for the nearest open one. Where nothing is counted, play is even.
    """
    found = []
    for at, (mover, is_open) in enumerate(zip(form.movers, form.open, strict=True)):
        stage = setting.rules.roles[mover.role].stages[mover.stage]
        own, before = counts[setting.rules.stages.index(stage), : len(stage.actions)], jnp.cumsum(is_open, 1)
        low, high = ((own * marks).sum(1, keepdims=True) for marks in (before == 0, (before > 0) & (is_open == 0)))
        own = own + low * (before == 1) + high * (before == before[:, -1:])
        found.append(form.logit(at, jnp.where(own > 0, jnp.log(jnp.maximum(own, 1e-30)), NEVER), jnp))
    return found


def _reasoned(form: StrategicForm, logs: Strategies, highest: int, stakes: AnyArray, xp: Namespace) -> Iterator[Any]:
    """For levels 1 and up, what each mover expects of each action, if level 0 plays these strategies."""
    worth = [form.worth(mover, money, xp) for mover in range(len(form.movers))]
    for _ in range(highest):
        logs, values = form.best_replies(worth, logs, TIE * stakes, xp)
        yield values


@lru_cache(maxsize=64)
def _first_round(held: ByValue, highest: int) -> tuple[StrategicForm, float, list[Any]]:
    """The form through which people reason, the range of payoffs, and what each level expects before any play."""
    rules, form = held.game.rules, None
    can_sample = rules.has_normal_form and not rules.is_noisy
    with suppress(*[NotApplicable] * can_sample):
        form = strategic_form(held)
    if form is None or (can_sample and form.size > MOST_NUMBERS):
        form = Sampled.of(rules.normal_form(), held.game.scope, FIRST_PROFILES)
    elif form.size > MOST_NUMBERS:
        raise NotApplicable(
            f"to reason through {held.game.source} takes {form.size:,} numbers a person, past the limit of"
            f" {MOST_NUMBERS:,}. Use fewer players, or a coarser `step`."
        )
    stakes = float(np.ptp(payoff_range(held.game)))
    return form, stakes, list(_reasoned(form, form.evenly(), highest, stakes, np))
