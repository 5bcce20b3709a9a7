"""One round as a running experiment reports it, checked against the game as a row of a lab file is."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, SupportsFloat, cast

import numpy as np

from playfit.arrays import Array
from playfit.data.choices import label_places
from playfit.data.rounds.recorded import arrays
from playfit.data.sources.cells import as_text
from playfit.errors import InputError, listing, located, unknown
from playfit.games import Game, Role, Staged
from playfit.games.normal_form.noise import chance_of_change
from playfit.games.recorded import Recorded


@dataclass(frozen=True, eq=False)
class LiveRound:
    """The round of someone in `role`. Actions are indexes, and what was not reported is None or left out."""

    game: Game
    rules: Staged
    role: int
    action: int
    realised: int
    others: list[int] | None
    draws: dict[str, Array]

    @classmethod
    def of(
        cls, game: Game, role: int, action: object, realised: object, others: object, draws: Mapping[str, SupportsFloat]
    ) -> "LiveRound":
        """From labels, and the values that chance drew by name."""
        rules = cast(Staged, game.rules)
        own = rules.roles[role]
        if realised is None and chance_of_change(own, game.scope):
            raise InputError(f"{game.source} changes moves by noise. Give the one that took effect as `realised`.")
        chosen = _action(action, own, "action")
        effective = chosen if realised is None else _action(realised, own, "realised")
        drawn = {name: _drawn(rules, game, name, value) for name, value in draws.items()}
        return cls(game, rules, role, chosen, effective, _others(others, rules, role), drawn)

    def payoff(self, reported: SupportsFloat | None) -> float | None:
        """The game's, which one that is `reported` must match but for rounding. Failing that, the reported one."""
        given = None if reported is None else _number(reported, "payoff")
        if self.others is None:
            return given
        possible = np.unique([paid for paid, can in self.rules.possible_payoffs(self._recorded, self.role) if can])
        if given is None:
            return float(possible[0]) if len(possible) == 1 else None
        nearest = float(possible[abs(possible - given).argmin()])
        decimals = next((places for places in range(7) if abs(round(given, places) - given) < 1e-9), 7)
        if abs(nearest - given) > 0.5 * 10.0**-decimals + 1e-6 * abs(nearest):
            raise InputError(
                f"the payoff is given as {given:g}, but {self.game.source} pays"
                f" {'one of ' * (len(possible) > 1)}{listing((f'{each:g}' for each in possible), 6)} for these moves."
                " Check the game, its parameters and the moves, and give the payoff in the game's units."
            )
        return nearest

    def revealed(self, name: str, model: str) -> Any:
        """The part of `Feedback` with this name, for a `model` that learns from it."""
        own = self.rules.roles[self.role]
        if name in ("chosen", "realised"):
            return own.marks(np.array([self.action if name == "chosen" else self.realised]))
        if self.others is None:
            raise InputError(f"model {model} must know what the others did. Give their actions as `others`.")
        if name == "expected" and self.realised != self.action and not chance_of_change(own, self.game.scope):
            raise InputError(
                f"model {model} needs expected payoffs, and so the chance that a move is changed. Give that chance as"
                " `noise` in the role's table of the game file."
            )
        found = self.rules.recorded(self._recorded, self.role, np.array([self.payoff(None) or 0.0])).revealed(name)
        lacking = [draw.name for draw in self.rules.chance if draw.name not in self.draws]
        if lacking and any(np.isnan(each).any() for each in arrays(found)):
            raise InputError(
                f"model {model} learns from payoffs that depend on chance. Give what was drawn, as in"
                f" `draws={{{lacking[0]!r}: ...}}`."
            )
        return found

    @cached_property
    def _recorded(self) -> Recorded:
        rules, seat = self.rules, self.rules.first_seat(self.role)
        effects = np.insert(np.array(self.others, int), seat, self.realised)
        drawn = {draw.name: self.draws.get(draw.name, [np.nan])[0] for draw in rules.chance}
        known = {name: np.array([[value]], float) for name, value in (self.game.scope | drawn).items()}
        for stage in rules.stages:
            table = known.setdefault(
                stage.name, np.full((len(effects) if stage.name in rules.group.personal else 1, 1), np.nan)
            )
            seats = rules.group.seats(stage.role)
            table[np.minimum(seats, len(table) - 1), 0] = np.array(stage.values)[effects[seats]]
        actions = {rules.roles[self.role].stages[0].name: np.array([[self.action]], float)}
        return Recorded(known, effects[:, None], np.zeros(1, int), np.array([seat]), actions, np.array([self.realised]))


def _action(label: object, role: Role, keyword: str) -> int:
    if type(label) is str and label in role.actions:
        return role.actions.index(label)
    if (place := int(label_places([as_text(label).strip()], role.actions)[0])) < 0:
        with located(f"`{keyword}`"):
            raise unknown("action", label, role.actions)
    return place


def _others(labels: object, rules: Staged, role: int) -> list[int] | None:
    roles = [rules.roles[index] for index in rules.others_of(role)]
    if labels is None:
        return None if roles else []
    listed = list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else [labels]
    if len(listed) != len(roles):
        raise InputError(
            f"`others` must list an action for each other member of the group, which makes {len(roles)}"
            f" ({listing((each.name for each in roles), 8) or 'there are none'}), and it lists {len(listed)}."
        )
    return [_action(label, each, "others") for label, each in zip(listed, roles, strict=True)]


def _drawn(rules: Staged, game: Game, name: str, value: SupportsFloat) -> Array:
    """The draw's exact value that a reported one stands for."""
    draws = {draw.name: draw for draw in rules.chance}
    if name not in draws:
        raise unknown("chance draw", name, draws)
    values, probabilities = draws[name].distribution(game.scope)
    values, given = values[probabilities > 0], _number(value, f"draw {name}")
    nearest = values[abs(values - given).argmin()]
    if abs(nearest - given) > 1e-4 * abs(nearest) + 1e-9:
        raise InputError(f"the draw {name} is {given:g}. The game draws {listing(f'{each:g}' for each in values)}.")
    return np.array([nearest])


def _number(value: SupportsFloat, what: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"the {what} is {value!r:.60}. Give a finite number.")
    return number
