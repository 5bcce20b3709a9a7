from playfit.models.model import State
from playfit.models.parameters import parameter, payoff_reference
from playfit.models.rules.logit import Logit
from playfit.models.setting import Feedback, Setting


class Rl(Logit):
    """Reinforcement learning: the chosen action's propensity moves towards its payoff.

    q += w (payoff - reference - q) for the action taken. Erev, Ert and Roth (2010), equations 2 and 3.
    """

    lam: float = parameter(4, low=0, unit=-1)
    w: float = parameter(0.01, low=0, high=1)
    reference: float = payoff_reference()

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        self.note_error(state, feedback, setting, self.reference)
        return state + self.w * feedback.chosen * (self.lam * (feedback.payoff - self.reference) - state)
