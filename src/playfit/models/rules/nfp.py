from playfit.models.parameters import parameter
from playfit.models.rules.logit import Normalised
from playfit.models.rules.sfp import Sfp


class Nfp(Normalised, Sfp):
    """Normalised fictitious play: `sfp` with its precision divided by the mean regret.

    Erev, Ert and Roth (2010), equations 4 and 5.
    """

    lam: float = parameter(3, low=0)
    w: float = parameter(0.15, low=0, high=1)
