from playfit.models.axes import ByAction, Key
from playfit.models.model import State
from playfit.models.parameters import parameter, payoff_reference
from playfit.models.rules.logit import Logit
from playfit.models.setting import Feedback, Setting


class Ewa(Logit):
    """Experience-weighted attraction: forgone payoffs count `delta` times as much as obtained ones.

    N' = rho N + 1 from N = n0, and q = (phi N q + (delta + (1 - delta) [chosen]) v)/N', where v is each action's
    payoff less `reference`. Erev, Ert and Roth (2010), equation 6, after Camerer and Ho (1999). Table 4 prints lam as
    7, but its scores are those of 0.7.
    """

    needs = "forgone"
    lam: float = parameter(0.7, low=0, unit=-1)
    phi: float = parameter(0.8, low=0, high=1)
    delta: float = parameter(0.5, low=0, high=1)
    rho: float = parameter(0.6, low=0, high=1)
    n0: float = parameter(1, low=0, fixed=True)
    reference: float = payoff_reference()

    def start(self, setting: Setting, key: Key) -> State:
        return super().start(setting, key), self.n0

    def choose(self, state: State, setting: Setting, key: Key) -> ByAction:
        setting.note(experience=state[1])
        return super().choose(state[0], setting, key)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        scores, experience = state
        self.note_error(scores, feedback, setting, self.reference)
        weight = self.delta + (1 - self.delta) * feedback.chosen
        grown = self.rho * experience + 1
        gains = weight * (feedback.forgone - self.reference)
        return (self.phi * experience * scores + self.lam * gains) / grown, grown
