"""How much each subject's choices could be expected to say about a fit's coordinates, given what they had seen."""

import numpy as np
from scipy.sparse import csr_array

from playfit.arrays import Array
from playfit.estimation.likelihood.forecasting.forecaster import Forecaster
from playfit.estimation.likelihood.population.design import Design
from playfit.estimation.likelihood.population.random_coefficients import RandomCoefficients
from playfit.estimation.likelihood.population.regression import SubjectLikelihoods
from playfit.estimation.likelihood.search.objective import Objective


def expected_information(objective: Objective, x: Array, design: Design, forecaster: Forecaster, root: Array) -> Array:
    """Fisher's information [subject, direction, direction], in the directions that are the columns of `root`.

    With random coefficients it is that of a normal likelihood which has the curvature of the median person's.
    """
    size = len(design.free)
    own = _in_own_coordinates(design, forecaster, design.coordinates(x[:size]))
    found = np.zeros((len(own), root.shape[1], root.shape[1]))
    if isinstance(objective, RandomCoefficients):
        factor, random = objective.people(x).normal.factor, list(design.random)
        shared = own[:, :, random] @ factor
        own = own - shared @ np.linalg.inv(np.eye(len(random)) + factor.T @ shared[:, random]) @ shared.mT
        precisions, spreads = own[:, random, random], x[objective.spreads]
        pairs = [precisions[:, j] * precisions[:, k] * (spreads[j] * spreads[k]) ** 2 for j, k in objective.pairs]
        found += root[size:].T * np.column_stack([2 * (precisions * spreads) ** 2, *pairs])[:, None] @ root[size:]
    jacobian = np.stack([design.coordinates(direction) for direction in root[:size].T], axis=-1)
    return np.asarray(found + jacobian.mT @ own @ jacobian)


def _in_own_coordinates(design: Design, forecaster: Forecaster, coordinates: Array) -> Array:
    """The sum over a subject's scored choices and their actions of (dp)(dp)'/p, as [subject, parameter, parameter]."""
    likelihoods, rows = SubjectLikelihoods(design, forecaster), np.flatnonzero(forecaster.choices.scored)
    subject = forecaster.rows.subject[np.argsort(forecaster.order)][rows]

    def roots(at: Array) -> Array:
        return np.sqrt(forecaster.forecasts(design.values(at).T).probabilities[rows])

    here, slopes = roots(coordinates), []
    for place in range(coordinates.shape[1]):
        ahead, behind = (likelihoods.nudged(coordinates, place, side) for side in (1, -1))
        near = np.where(ahead != coordinates, ahead, behind)
        slopes.append((2 * (roots(near) - here) / (near - coordinates)[subject, place, None]).astype(np.float32))
    stacked = np.array(slopes)
    by_subject = csr_array((np.ones(len(rows)), (subject, np.arange(len(rows)))), (len(coordinates), len(rows)))
    return np.stack([by_subject @ np.einsum("ra,kra->rk", each, stacked, dtype=float) for each in stacked], axis=1)
