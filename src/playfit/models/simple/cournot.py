from playfit.models.model import State
from playfit.models.parameters import parameter
from playfit.models.rules.logit import Logit
from playfit.models.setting import Feedback, Setting


class Cournot(Logit):
    """A logit reply to the last round alone.

    Probabilities are in proportion to exp(lam v), where v is what each action paid or would have paid. It is `sfp`
    with w = 1, and follows the usual statement of Cournot's adjustment.
    """

    needs = "forgone"
    start_lasts = False
    lam: float = parameter(1, low=0, unit=-1)

    def learn(self, state: State, feedback: Feedback, setting: Setting) -> State:
        return self.lam * feedback.forgone
