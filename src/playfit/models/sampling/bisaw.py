from playfit.models.parameters import parameter
from playfit.models.sampling.isaw import Isaw
from playfit.models.setting import Setting


class Bisaw(Isaw):
    """Bounded memory: `isaw` players whose samples come from the last `span` rounds.

    The grand mean still takes in every round. The winner of the market entry competition (Chen, Liu, Chen and Lee
    2011), as secondary sources define it. Its other values are `isaw`'s, and not those that its authors fitted.
    """

    span: int = parameter(6, low=1, high=10_000, whole=True)

    def reach(self, setting: Setting) -> int:
        return self.span
