"""The likelihood of a mixture of automata, from counts that are made once.

An automaton's state follows from the data alone. In it, the choice that was made has the probability p or 1 - p for
some parameter p, or a fixed one. So a type's log-likelihood is a sum of counts times logarithms, and needs no replay.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from playfit.arrays import Array
from playfit.engine.replay import SMALLEST
from playfit.estimation.likelihood.forecasting.parameter_map import ParameterMap
from playfit.models.strategies.strategies import Strategies


class Tallies(NamedTuple):
    """The free parameters are the chances, and then the weight of each type."""

    counts: Array
    """[2, chance, type, subject]: how many choices have the probability p, and how many 1 - p."""
    rest: Array
    """[type, subject]: the log-likelihood of the other choices."""

    @classmethod
    def of(cls, parameter_map: ParameterMap, by_type: Callable[[Array], Array]) -> "Tallies | None":
        """None unless all roles play one mixture of automata, with all its shares free.

        `by_type` replays the data at some values, for each type's log share plus its log-likelihood [type, subject].
        """
        chances, weights = len(parameter_map.varying), len(parameter_map.free) - len(parameter_map.varying)
        models = [parameter_map.role_models.models[role] for role in parameter_map.positions_by_role]
        if len(parameter_map.mixtures) != 1 or not all(
            isinstance(model, Strategies)
            and model.types_alike
            and len(model.parts) == weights == sum(each.is_share for each in model.free.values())
            for model in models
        ):
            return None
        even = np.full(chances + weights, 0.5)
        at_even = by_type(even)
        moved = [[by_type(even + side * move) for move in np.eye(len(even))[:chances]] for side in (0.25, -0.25)]
        gains: Array = np.reshape(moved, (2, chances, *at_even.shape)) - at_even
        counts = np.tensordot(np.linalg.inv(np.log([[1.5, 0.5], [0.5, 1.5]])), gains, 1).round()
        return cls(counts, at_even + np.log(weights) - np.log(0.5) * counts.sum((0, 1)))

    def gradients(self, values: Array) -> tuple[Array, Array]:
        """As `replaying.gradients` gives them, at values [set, free parameter, subject]."""
        chances, weights = np.split(values, [self.counts.shape[1]], axis=1)
        both, whole = np.stack([chances, 1 - chances], axis=1).clip(SMALLEST), weights.sum(1, keepdims=True)
        by_type = self.rest + np.einsum("kcts,nkcs->nts", self.counts, np.log(both))
        with np.errstate(divide="ignore", invalid="ignore"):
            joint = by_type + np.log(weights / whole)
            found = np.logaddexp.reduce(joint, axis=1, keepdims=True)
            of_logs = np.einsum("kcts,nts->nkcs", self.counts, np.exp(joint - found)) * (both > SMALLEST) / both
            of_weights = (np.exp(np.minimum(by_type - found, 30.0)) - 1) / whole
        return found[:, 0], np.concatenate([of_logs[:, 0] - of_logs[:, 1], of_weights], axis=1)
