"""The four habits, each a model with some terms added under names of its own."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import jax.numpy as jnp

from playfit.arrays import Array
from playfit.errors import NotApplicable
from playfit.games import Game
from playfit.models.axes import ByAction
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting
from playfit.models.terms.choices import Cycle, Own, Stay
from playfit.models.terms.past import others_shares
from playfit.models.terms.rule import Additive
from playfit.models.terms.term import Term
from playfit.models.terms.trace import Trace

MOST_ACTIONS = 40
"""A routine's memory grows with the square of the actions."""


class Sticky(Additive):
    """Another model, with `kappa` added to the logit score of the action last taken.

    That multiplies the action's odds by exp(kappa), so a negative kappa is a taste for change. In a tree, the last
    action is the last one taken in the same cell.
    """

    kappa: float = parameter(1)

    @property
    def terms(self) -> Sequence[Term]:
        return [Stay()._copy(weight=self.kappa)]


class Habit(Additive):
    """Another model, with a pull towards what one has done lately, and towards what one has done for long.

    Two running means of one's own choices start at even chances. After each choice c (1 for the action taken),
    F += fast_rate (c - F) and S += slow_rate (c - S). The logit scores gain `fast` x F + `slow` x ln(S + 1e-6).
    """

    fast: float = parameter(1)
    fast_rate: float = parameter(0.6, low=0, high=1)
    slow: float = parameter(0.5)
    slow_rate: float = parameter(0.05, low=0, high=1)

    @property
    def terms(self) -> Sequence[Term]:
        lasting = Own(form="log")._copy(weight=self.slow, rate=self.slow_rate, floor=1e-6, averages=False)
        return [Own()._copy(weight=self.fast, rate=self.fast_rate, averages=False), lasting]


class Rhythm(Additive):
    """Another model, with a pull towards keeping up one's own rhythm, as when people take turns.

    For each k up to `lags`, R[k] is a running record of how often one's choice equalled that of k rounds before in the
    same match. It starts at 1/K for K actions, and moves by `pace` towards 1 or 0. The action of k rounds before gains
    `beat` x R[k]^`power` in logit score.
    """

    beat: float = parameter(2.3)
    pace: float = parameter(0.15, low=0, high=1)
    power: float = parameter(3, low=0)
    lags: int = parameter(3, low=1, high=20, whole=True)

    @property
    def terms(self) -> Sequence[Term]:
        return [Cycle()._copy(weight=self.beat, rate=self.pace, power=self.power, lags=self.lags)]


class Routine(Additive):
    """Another model, with a pull towards what one usually does, and the others do, after the outcome just met.

    An outcome is one's own last action, and whether all the others took the action of the same name. The first round of
    a match is an outcome of its own. After each, H is a running mean of one's own choices and G of the others'. Both
    start at 0 and move by `adoption`. The logit scores gain `pull` x H + `mirror` x G, with `pull_differed` in place of
    `pull` if the others did not take one's action. The last action also gains `agreed` if they did, and `differed` if
    not. Reciprocity is a positive `agreed`, and taking turns in a game of coordination a negative one.
    """

    needs = "full"
    pull: float = parameter(3)
    pull_differed: float = parameter(2)
    mirror: float = parameter(1)
    adoption: float = parameter(0.25, low=0, high=1)
    agreed: float = parameter(0)
    differed: float = parameter(0)

    @property
    def terms(self) -> Sequence[Term]:
        return [Usual(after="action_agreement")._copy(weight=1.0, rate=self.adoption, routine=self)]

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        refusal = (
            f"model {self.name} is for games in which all move at once, among at most {MOST_ACTIONS} actions."
            f" {game.source} is not one. Use habit or rhythm."
        )
        if len(game.rules.normal_form(refusal).roles[role].actions) > MOST_ACTIONS:
            raise NotApplicable(refusal)
        return super().prepare(game, role)


class Usual(Trace):
    """A routine's terms `own` and `others` in one record, which halves a fit's time, and its pull to the last move."""

    averages = False
    routine: ClassVar[Routine]

    def signal(self, feedback: Feedback, setting: Setting) -> tuple[ByAction, ByAction | float]:
        pull = jnp.where(Stay(when="differed").gate(setting), self.routine.pull_differed, self.routine.pull)
        return pull * feedback.chosen + self.routine.mirror * others_shares(feedback, setting), 1.0

    def score(self, state: State, setting: Setting) -> ByAction:
        last = (setting.past["action"][0] == jnp.arange(setting.shape[1])[:, None]) & (setting.round_in_match > 1)
        lean = jnp.where(setting.past["agreement"][0], self.routine.agreed, self.routine.differed)
        return super().score(state, setting) + lean * last
