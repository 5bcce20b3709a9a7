"""Rules of play, one a file, and the means to write another."""

from playfit.models.model import Model
from playfit.models.parameters import parameter
from playfit.models.rules.ba import Ba
from playfit.models.rules.bisaw import Bisaw
from playfit.models.rules.default import Default
from playfit.models.rules.erev_roth import ErevRoth
from playfit.models.rules.ewa import Ewa
from playfit.models.rules.ibl import Ibl
from playfit.models.rules.inertia import Inertia
from playfit.models.rules.isaw import Isaw
from playfit.models.rules.nash import Nash
from playfit.models.rules.nfp import Nfp
from playfit.models.rules.nrl import Nrl
from playfit.models.rules.pure import Pure
from playfit.models.rules.qre import Qre
from playfit.models.rules.re0 import Re0
from playfit.models.rules.rl import Rl
from playfit.models.rules.saw import Saw
from playfit.models.rules.sfp import Sfp
from playfit.models.rules.stewa import Stewa
from playfit.models.rules.symmetric import Symmetric
from playfit.models.rules.uniform import Uniform
from playfit.models.setting import Feedback, Setting, highest, total
from playfit.models.wrappers.lapse import Lapse
from playfit.models.wrappers.mixture import Mixture
from playfit.models.wrappers.sticky import Sticky
from playfit.models.wrappers.wrapper import Wrapper

BUILT_IN: dict[str, type[Model]] = {
    model.name: model
    for model in (
        *(Default, Pure, Symmetric, Rl, Nrl, Sfp, Nfp, Ewa, Saw, Isaw, Bisaw),
        *(Re0, ErevRoth, Ba, Stewa, Ibl, Inertia, Uniform, Nash, Qre),
    )
}
"""The models that stand alone, by name."""
WRAPPERS: dict[str, type[Model]] = {model.name: model for model in (Lapse, Sticky, Mixture)}
"""The models that are built on others, by name."""

__all__ = [
    "BUILT_IN",
    "WRAPPERS",
    "Ba",
    "Bisaw",
    "Default",
    "ErevRoth",
    "Ewa",
    "Feedback",
    "Ibl",
    "Inertia",
    "Isaw",
    "Lapse",
    "Mixture",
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
    "Sticky",
    "Symmetric",
    "Uniform",
    "Wrapper",
    "highest",
    "parameter",
    "total",
]
