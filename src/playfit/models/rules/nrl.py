from playfit.models.parameters import parameter
from playfit.models.rules.logit import Normalised
from playfit.models.rules.rl import Rl


class Nrl(Normalised, Rl):
    """Normalised reinforcement learning: `rl` with its precision divided by the mean regret.

    Erev, Ert and Roth (2010), equations 4 and 5.
    """

    lam: float = parameter(10, low=0)
    w: float = parameter(0.02, low=0, high=1)
