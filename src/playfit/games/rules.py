"""What simulation, data and models ask of a game, whether it is from a game file or a tree."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import pandas as pd

from playfit.arrays import AnyArray, Array, Namespace
from playfit.errors import NotApplicable
from playfit.games.chance import Chance, Stock
from playfit.games.formulas.formula import Scope
from playfit.games.networks import Edges
from playfit.games.normal_form.form import NormalForm
from playfit.games.normal_form.noise import with_same_luck
from playfit.games.protocol import Protocol as GameProtocol
from playfit.games.recorded import Recorded
from playfit.games.roles import Seated
from playfit.games.stages import ChoiceSet, Stage
from playfit.games.strategic.form import StrategicForm


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome(ABC):
    """Rounds as the people of one role met them. Arrays end in [seat in the role, group] in JAX, or [row] in data.

    Each of the `KINDS` of feedback that it gives is a method of that name. A role's only cell may have no axis.
    """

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

    def revealed(self, name: str) -> Any:
        """The feedback of this kind. In data it is NaN where it is unknown."""
        return getattr(self, name)()

    def apart(self) -> "Outcome":
        """A copy whose workings this one does not remember. What JAX traces inside a model must not outlive it."""
        return replace(self)

    @property
    def took_effect(self) -> AnyArray:
        """Marks [action, ...] of the move that took effect, where there is one choice a round."""
        if self.realised is None:
            return self.moves[0]
        return self.realised == np.arange(self.moves.shape[1], dtype=np.int32).reshape(-1, *[1] * self.played.ndim)

    def if_intended(self, paid: AnyArray, axis: int = 0) -> AnyArray:
        """From payoffs had each of one's actions taken effect, along an `axis`, to those had one intended it."""
        if self.realised is None:
            return paid
        shape = (self.moves.shape[1], *[1] * axis, *self.played.shape)
        intended, realised = (marks.reshape(shape) for marks in (self.moves[0], self.took_effect))
        return self.xp.moveaxis(with_same_luck(self.xp.moveaxis(paid, axis, 0), intended, realised, self.xp), 0, axis)

    @abstractmethod
    def statistics(self) -> list[tuple[AnyArray, AnyArray | None]]:
        """In the order of `statistic_names`, sums [statistic, ...] and the cases that each covers (None if one)."""

    def columns(self) -> dict[str, AnyArray]:
        """What a file of simulated play holds of each person, beside `played` and `payoff` and the group's `draws`."""
        return {} if self.realised is None else {"realised": self.realised}


class Chooser(Protocol):
    """Makes a simulated round's choices and draws, for many groups at once."""

    @property
    def choices(self) -> Sequence[AnyArray]:
        """Each role's actions [set, seat, group], for rules that `draw_ahead`."""

    @property
    def chance(self) -> AnyArray:
        """For those rules, the outcome of each move of chance, as [move, group]."""

    def uniforms(self, shape: tuple[int, ...]) -> AnyArray:
        """For other rules, uniform numbers, with an axis for groups added."""

    def decide(self, stage: Stage, known: Callable[[AnyArray, int], AnyArray], faced: ChoiceSet) -> AnyArray:
        """For other rules, a stage's actions [target, seat, group]. `known` is as `Staged.known_before`."""


class Moment(NamedTuple):
    """Where groups stand as a round begins. `match` and `round` count from 0, as one number or one a group."""

    match: AnyArray
    round: AnyArray
    carried: AnyArray
    """For each of `Rules.carried`, its level or its uniform number, as [entry, seat, group]."""


class Rules(Seated, ABC):
    """Rules are hashable and hold no parameter's value. What depends on parameters takes a `scope` of them."""

    chance: tuple[Any, ...]
    """The moves of chance, each with a `name`."""
    stocks: tuple[Stock, ...] = ()
    shown: tuple[str, ...] = ()
    """The terms that feedback holds, if the protocol lists them."""
    draw_ahead: ClassVar[bool] = True
    """Whether every choice and all chance can be drawn before the round is played, which is faster."""

    @property
    def stages(self) -> list[Stage]:
        """Every role's named decisions. A tree has none: its decisions are found along a path."""
        return [stage for role in self.roles for stage in role.stages]

    @property
    def about_others(self) -> set[str]:
        """The names of the stages with a decision about each other member."""
        return {stage.name for stage in self.stages if stage.about_others}

    @property
    def carried(self) -> list[Stock | Chance]:
        """What lasts from one round to the next."""
        return []

    @property
    def edges(self) -> Edges | None:
        """The network among a group's members, if payoffs have one."""
        return None

    @property
    def needs_positions(self) -> bool:
        """Whether it matters which seat of their role a member has."""
        return False

    @property
    def aggregates(self) -> NormalForm | None:
        """The normal form, if the rules say no more than it does. No formula then reads members one by one."""
        return None

    def normal_form(self, refusal: str = "") -> NormalForm:
        """The payoffs of one choice each, made at once. Rules that have none raise the `refusal`."""
        raise NotApplicable(refusal)

    @property
    def has_normal_form(self) -> bool:
        return False

    def strategic_form(self, scope: Scope, social: bool = False) -> StrategicForm:
        """One round, exactly, with what each person knows. With `social` it holds what the others earn too.

        It raises `NotApplicable` for a tree, for a game that changes in play, and with its size for one too large.
        """
        raise NotApplicable("this is for game files, and not for trees.")

    def form_from(self, arrays: Mapping[str, AnyArray]) -> StrategicForm:
        """The strategic form whose `arrays` a model prepared."""
        raise NotImplementedError

    def is_contingent(self, role: int) -> bool:
        """Whether a role's people may know more than a learner's cells tell, or have other actions than its options."""
        return False

    def numbers_a_round(self, role: int) -> int:
        """About how many numbers simulation holds at once for one person's feedback, where that may be many."""
        return 1

    @property
    def shared_names(self) -> set[str]:
        """The names that bear on more than their owner's payoff and statistics, so that a group must agree on them."""
        return set()

    @property
    @abstractmethod
    def reveals(self) -> tuple[str, ...]:
        """The `KINDS` of feedback that are defined."""

    @property
    @abstractmethod
    def file_columns(self) -> list[str]:
        """The meanings that a file's columns can have in this game, beside the usual ones, parameters and draws."""

    @abstractmethod
    def check(self, scope: Scope, protocol: GameProtocol) -> None:
        """Refuse bad draws, and payoffs or statistics that are undefined or huge."""

    @property
    def has_one_choice(self) -> bool:
        """Whether everyone makes one choice in every round, always among the same actions."""
        return False

    @property
    def may_end_unplayed(self) -> bool:
        """Whether chance can end a round before anybody moves."""
        return False

    def cases(self, role: int) -> int:
        """Over how many outcomes of chance and targets a forgone payoff is a mean, at most."""
        return 1

    def lacks_forgone(self, role: int) -> tuple[Array, Array] | None:
        """If a round leaves some forgone payoffs undefined, two arrays of booleans [cell]: where it tells only of the
        option taken, and where it tells of every option, but only if the person was in that cell."""
        return None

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
    def play(
        self, constants: Any, chooser: Chooser, moment: Moment, xp: Namespace
    ) -> tuple[Sequence[Outcome], AnyArray]:
        """Each role's outcome of a simulated round, and what everyone carries on."""

    @abstractmethod
    def recorded(self, rounds: Recorded, role: int, payoff: Array) -> Outcome:
        """The outcome of recorded rounds, which are all of one role."""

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
