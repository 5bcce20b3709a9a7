from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.rules.logit import Logit
from playfit.models.setting import Feedback, Setting


class Sfp(Logit):
    """Stochastic fictitious play: every propensity moves towards what its action paid or would have paid.

    q += w (v - q). Erev, Ert and Roth (2010), equations 2 and 3.
    """

    needs = "forgone"
    lam: float = parameter(1, low=0, unit=-1)
    w: float = parameter(0.1, low=0, high=1)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        self.note_error(state, feedback, setting)
        return state + self.w * (self.lam * feedback.forgone - state)
