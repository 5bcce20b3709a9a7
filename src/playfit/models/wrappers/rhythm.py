import jax.numpy as jnp

from playfit.models.axes import ByAction, Key
from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.setting import Feedback, Setting, total
from playfit.models.wrappers.wrapper import Wrapper


class Rhythm(Wrapper):
    """Another model, with a pull towards keeping up one's own rhythm, as when people take turns.

    For each k up to `lags`, R[k] is a running record of how often one's choice equalled that of k rounds before in the
    same match. It starts at 1/K for K actions, and moves by `pace` towards 1 or 0. The action of k rounds before gains
    `beat` x R[k]^`power` in logit score.
    """

    start_lasts = False
    beat: float = parameter(2.3)
    pace: float = parameter(0.15, low=0, high=1)
    power: float = parameter(3, low=0)
    lags: int = parameter(3, low=1, high=20, whole=True)

    def start(self, setting: Setting, key: Key) -> State:
        past = jnp.zeros((self.lags, *setting.shape))
        return self.inner.start(setting, key), past, total(past) + total(setting.evenly() ** 2)

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        inner, past, record = state
        pull = (jnp.maximum(record, 1e-6) ** self.power * past).sum(0) * (setting.round_in_match > 1)
        return setting.logit(setting.logs(self.inner.choose(inner, setting, key)) + self.beat * pull)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        (inner, past, record), chosen = state, feedback.chosen
        past, moves = past * (setting.round_in_match > 1), total(chosen)
        record = record + self.pace * (total(past * chosen) - moves * total(past) * record)
        past = jnp.where(moves > 0, jnp.concatenate([jnp.broadcast_to(chosen, setting.shape)[None], past[:-1]]), past)
        return self.inner.learn(inner, feedback, setting), past, record
