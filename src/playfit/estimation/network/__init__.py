"""Fitting the recurrent network, which has too many weights for the searches that serve other models."""

from playfit.models import Rnn
from playfit.models.naming import RoleModels


def network_in(models: RoleModels) -> Rnn | None:
    """The network, if that is what every role is given and it is yet to be fitted."""
    first = models.models[0]
    is_untrained = isinstance(first, Rnn) and first.inputs is None
    return first if isinstance(first, Rnn) and is_untrained and all(each is first for each in models.models) else None
