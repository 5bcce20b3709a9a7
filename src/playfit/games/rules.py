"""What simulation, replay and statistics ask of a game, whether everyone moves at once or people move in turn."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from playfit.arrays import AnyArray, Array, Namespace
from playfit.errors import NotApplicable
from playfit.games.formulas.formula import Scope
from playfit.games.roles import Role, TreeRole

if TYPE_CHECKING:
    from playfit.games.normal_form.form import Simultaneous
    from playfit.games.staged.rules import Staged
    from playfit.games.staged_role import StagedRole


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome(ABC):
    """Rounds as the people of one role met them. Arrays end in [seat in the role, group] in JAX, or [row] in data."""

    role: int
    played: AnyArray
    """The action taken or, in a tree, the terminal history."""
    moves: AnyArray
    """1 for each action taken, as [information set, action, ...]."""
    payoff: AnyArray
    realised: AnyArray | None = None
    """The action that took effect, where noise may have changed the one `played`. In data it is -1 if unknown."""
    draws: Mapping[str, AnyArray] = field(default_factory=dict)
    """The numbers that chance drew, by name."""
    xp: Namespace = np

    @abstractmethod
    def revealed(self, name: str) -> Any:
        """The part of `Feedback` with this name. A role's only cell may have no axis."""

    @abstractmethod
    def statistics(self) -> list[tuple[AnyArray, AnyArray | None]]:
        """In the order of `statistic_names`, sums [statistic, ...] and the cases that each covers (None if one)."""

    def columns(self) -> dict[str, AnyArray]:
        """What a file of simulated play holds of each person, beside `played` and `payoff` and the group's `draws`."""
        return {} if self.realised is None else {"realised": self.realised}


class Rules(ABC):
    """Rules are hashable and hold no parameter's value. What depends on parameters takes a `scope` of them."""

    roles: tuple["Role | TreeRole | StagedRole", ...]
    chance: tuple[Any, ...]
    """The moves of chance, each with a `name`."""
    reveals: ClassVar[tuple[str, ...]]
    """The names that `Outcome.revealed` takes."""
    decision_keys: ClassVar[tuple[str, ...]] = ()
    """The columns of a file that tell a person's decisions in one round apart, where there can be several."""

    @cached_property
    def seats(self) -> tuple[int, ...]:
        """The role of each seat in a group."""
        return tuple(index for index, role in enumerate(self.roles) for _ in range(role.count))

    def first_seat(self, role: int) -> int:
        return self.seats.index(role)

    def others_of(self, role: int) -> tuple[int, ...]:
        """The role of each other seat, for someone in `role`."""
        seat = self.first_seat(role)
        return self.seats[:seat] + self.seats[seat + 1 :]

    def simultaneous(self, refusal: str) -> "Simultaneous":
        """These rules, for what is defined only where everyone moves at once. Others raise the `refusal`."""
        raise NotApplicable(refusal)

    def in_stages(self) -> "Staged | None":
        """These rules if they are played in stages, so that no choice can be drawn before its turn."""
        return None

    @property
    def has_one_choice(self) -> bool:
        """Whether everyone makes one choice in every round, always among the same actions."""
        return False

    @property
    def exact_forgone(self) -> bool:
        """Whether every forgone payoff is one that could have been paid, and none an average."""
        return True

    def lacks_forgone(self, role: int) -> tuple[Array, Array] | None:
        """If a round leaves some forgone payoffs undefined, two arrays of booleans [cell]: where it tells only of the
        option taken, and where it tells of every option, but only if the person was in that cell."""
        return None

    @property
    def total_suffices(self) -> bool:
        """Whether the total of the others' actions tells what each action would have paid."""
        return False

    @property
    def round_statistics(self) -> list[str]:
        """The statistics, rates aside, that everyone has in every round."""
        return ["efficiency"]

    @abstractmethod
    def statistic_names(self, role: int) -> list[str]:
        """Those of `Outcome.statistics`, and then `alternation` where there is one choice a round."""

    @abstractmethod
    def mean_statistics(self, role: int, scope: Scope, strategies: Sequence[Array]) -> dict[str, float]:
        """The statistics known exactly when each role plays its probabilities [set, action]."""

    def is_share(self, role: int, statistic: str) -> bool:
        """Whether each of the statistic's cases is known to be 0 or 1."""
        return statistic.startswith("rate_")

    @abstractmethod
    def payoff_range(self, scope: Scope) -> tuple[float, float]:
        """The lowest and the highest payoff that anyone can get."""

    @abstractmethod
    def distinct_payoffs(self, role: int, scope: Scope) -> int | tuple[int, ...]:
        """At most how many different payoffs each of the role's actions can bring; or one number for them all."""

    @abstractmethod
    def constants(self, scope: Scope) -> dict[str, Any]:
        """A condition's numbers for `play`. Under `chance` are the probabilities [outcome, move of chance]."""

    @abstractmethod
    def play(self, constants: Any, choices: Sequence[AnyArray], chance: AnyArray, xp: Namespace) -> Sequence[Outcome]:
        """Each role's outcome, from its choices [set, seat, group] and from chance's [move, group]."""

    @abstractmethod
    def labelled(self, rounds: pd.DataFrame) -> pd.DataFrame:
        """The rows of a file of choices, from a row a person and round whose `action` is `Outcome.played`."""

    @abstractmethod
    def belief_tables(self, role: int, scope: Scope, method: str) -> dict[str, Array]:
        """For a `method` that replies to beliefs: initial ones (`prior`), uniform ones (`flat`), and other tables."""

    @abstractmethod
    def evidence(self, revealed: Mapping[str, AnyArray], xp: Namespace) -> tuple[AnyArray, AnyArray]:
        """What a round's feedback showed, laid out as beliefs are, and for how many observations it counts."""

    @abstractmethod
    def move_values(self, role: int, beliefs: AnyArray, tables: Mapping[str, AnyArray], xp: Namespace) -> AnyArray:
        """[set, action, person]: the expected payoff from the rounds in which this is the role's last move."""
