from collections.abc import Mapping

from playfit.arrays import Array
from playfit.games import Game
from playfit.models.axes import ByAction, Key
from playfit.models.model import Model, State
from playfit.models.setting import Feedback, Setting


class Wrapper(Model):
    """A model that changes something about another, `self.inner`, and leaves the rest to it.

    Subclass it, declare parameters, and override any of `prepare`, `start`, `choose` and `learn`. The result has the
    parameters of both models, and needs the feedback that either needs.

    Examples
    --------
    >>> import playfit
    >>> class Timid(playfit.Wrapper):
    ...     fear: float = playfit.parameter(0.1, low=0, high=1)
    ...
    ...     def choose(self, state, setting, key):
    ...         return (1 - self.fear) * self.inner.choose(state, setting, key) + self.fear * setting.first_round
    >>> list(Timid(playfit.load_model("sfp")).free)
    ['lam', 'w', 'fear']
    """

    takes = (1, 1)

    @property
    def inner(self) -> Model:
        """The model that is wrapped."""
        return self.parts[0]

    def prepare(self, game: Game, role: int) -> Mapping[str, Array | float]:
        return self.inner.prepare(game, role)

    def start(self, setting: Setting, key: Key) -> State:
        return self.inner.start(self._for_inner(setting), key)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        return self.inner.choose(state, self._for_inner(setting), key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        return self.inner.learn(state, feedback, self._for_inner(setting))

    def _for_inner(self, setting: Setting) -> Setting:
        """What the inner model is told."""
        return setting
