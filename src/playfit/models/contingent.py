"""How a model plays a strategy of the game's strategic form, at the very information set that each person is in.

Its tables are lists over the role's decisions, each [set, action, person], with the sets of all the role's seats.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from playfit.arrays import AnyArray, Array, Namespace
from playfit.games.strategic.form import StrategicForm
from playfit.models.axes import ByAction
from playfit.models.setting import Contingent, Setting

_FAR = 1e15
"""What stands for each fact at a set that only pads one condition's table to the size of another's."""


def by_decision(form: StrategicForm, role: int, by_mover: Sequence[AnyArray], xp: Namespace = jnp) -> list[AnyArray]:
    """A role's tables, from those of all the movers."""
    found: dict[tuple[int, int], list[AnyArray]] = {}
    for mover, table in zip(form.movers, by_mover, strict=True):
        for plan in range(mover.plans * (mover.role == role)):
            found.setdefault((mover.stage, mover.target + plan), []).append(table)
    rest = (np.broadcast_shapes(*(each.shape[1:] for each in own)) for own in found.values())
    return [
        xp.concatenate([xp.broadcast_to(each, (len(each), *shape)) for each in own])
        for own, shape in zip(found.values(), rest, strict=True)
    ]


def prepared(form: StrategicForm, role: int, **more: Sequence[Array]) -> dict[str, Array]:
    """What `prepare` must return for the role to `play`, with any `more` tables of all the movers, by name."""
    named = {"known": [each.swapaxes(0, 1) for each in form.known], "open": form.open, **more}
    return {
        f"{name} at {place}": table[..., 0]
        for name, by_mover in named.items()
        for place, table in enumerate(by_decision(form, role, by_mover, np))
    }


def tables(setting: Setting, name: str) -> list[jax.Array]:
    """Those that were `prepared` under this name."""
    return [setting.prepared[f"{name} at {place}"] for place in range(len(setting.rules.roles[setting.role].decisions))]


def nearest_set(known: jax.Array, facts: AnyArray) -> jax.Array:
    """[1, ...]: of the sets at which so much is `known` [fact, set, ...], the nearest to some facts [fact, ...].

    Only an amount between two steps is at no set exactly.
    """
    return abs(known - jnp.nan_to_num(facts)[:, None]).sum(0).argmin(0)[None]


def at_hand(setting: Setting, by_set: Sequence[jax.Array]) -> list[jax.Array]:
    """In a replay, each table's row for the set that the person was in. Otherwise the tables as they are.

    An action that is closed at that set takes the entry of the nearest open one, since it may be open between steps.
    """
    found = list(by_set)
    for place, (known, facts) in enumerate(zip(_known(setting), setting.known, strict=False)):
        at = nearest_set(known, facts)[None]
        row, is_open = (jnp.take_along_axis(each[place], at, 0) for each in (found, tables(setting, "open")))
        first, actions = is_open.argmax(1), np.arange(row.shape[1])[:, None]
        nearest = jnp.clip(actions, first, first + is_open.sum(1).astype(first.dtype) - 1)
        found[place] = jnp.take_along_axis(row, nearest[None], 1) if _ranges_change(setting) else row
    return found


def play(setting: Setting, scores: Sequence[jax.Array]) -> ByAction:
    """What `choose` returns, to take open actions in proportion to exp(scores), from tables that are `at_hand`."""
    if not setting.rules.is_contingent(setting.role):
        return setting.logit(scores[0][:1])
    if not setting.known:
        scores = [jnp.where(each > 0, own, -1e30) for each, own in zip(tables(setting, "open"), scores, strict=True)]
    probabilities = [jax.nn.softmax(each, axis=1) for each in scores]
    setting.contingent.append(Contingent(_known(setting), probabilities, setting.followed))
    return setting.zeros()


def _known(setting: Setting) -> list[jax.Array]:
    """[fact, set, person]"""
    pairs = zip(tables(setting, "known"), tables(setting, "open"), strict=True)
    return [jnp.where(is_open.max(1) > 0, known.swapaxes(0, 1), _FAR) for known, is_open in pairs]


def _ranges_change(setting: Setting) -> bool:
    return any(stage.ends or stage.in_all for stage in setting.rules.roles[setting.role].stages)
