"""Rules of play, one a file, and the means to write another."""

from playfit.models.ba import Ba
from playfit.models.bisaw import Bisaw
from playfit.models.default import Default
from playfit.models.erev_roth import ErevRoth
from playfit.models.ewa import Ewa
from playfit.models.ibl import Ibl
from playfit.models.inertia import Inertia
from playfit.models.isaw import Isaw
from playfit.models.model import Model
from playfit.models.nash import Nash
from playfit.models.nfp import Nfp
from playfit.models.nrl import Nrl
from playfit.models.parameters import parameter
from playfit.models.pure import Pure
from playfit.models.qre import Qre
from playfit.models.re0 import Re0
from playfit.models.rl import Rl
from playfit.models.saw import Saw
from playfit.models.setting import Feedback, Setting, highest, total
from playfit.models.sfp import Sfp
from playfit.models.stewa import Stewa
from playfit.models.symmetric import Symmetric
from playfit.models.uniform import Uniform

BUILT_IN: dict[str, type[Model]] = {
    model.name: model
    for model in (
        *(Default, Pure, Symmetric, Rl, Nrl, Sfp, Nfp, Ewa, Saw, Isaw, Bisaw),
        *(Re0, ErevRoth, Ba, Stewa, Ibl, Inertia, Uniform, Nash, Qre),
    )
}

__all__ = [
    "BUILT_IN",
    "Ba",
    "Bisaw",
    "Default",
    "ErevRoth",
    "Ewa",
    "Feedback",
    "Ibl",
    "Inertia",
    "Isaw",
    "Model",
    "Nash",
    "Nfp",
    "Nrl",
    "Pure",
    "Qre",
    "Re0",
    "Rl",
    "Saw",
    "Setting",
    "Sfp",
    "Stewa",
    "Symmetric",
    "Uniform",
    "highest",
    "parameter",
    "total",
]
