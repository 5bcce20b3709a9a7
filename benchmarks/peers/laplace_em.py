"""Random coefficients by EM with Laplace's approximation, which takes each person's posterior as normal at its mode."""

import numpy as np

from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.problem import Problem
from playfit.estimation.likelihood.settings import LikelihoodSettings
from playfit.estimation.likelihood.subjects import Subjects
from playfit.models.naming import role_models


def laplace_em(panel, model, rounds=60):
    """Each person's posterior mode on the unbounded scales, as [parameter, person]."""
    choices = Choices(panel)
    forecaster = Problem.of(
        choices, Subjects.of(choices), role_models(model, panel.game), LikelihoodSettings(first_round=False)
    ).forecaster
    free = forecaster.parameter_map.free

    def natural(points):
        """From [person, point, parameter] to [point, parameter, person]."""
        return np.array([each.scale.natural(points[..., k].T) for k, each in enumerate(free)]).swapaxes(0, 1)

    def gradients(points):
        values = natural(points)
        pulls = np.broadcast_arrays(*(each.scale.derivative(values[:, k]) for k, each in enumerate(free)))
        return (forecaster.gradients(values)[1] * np.stack(pulls, axis=1)).transpose(2, 0, 1)

    means, variances = np.array([each.centre for each in free]), np.ones(len(free))
    modes, moves = np.tile(means, (forecaster.subjects, 1)), 1e-4 * np.vstack([0 * means, np.eye(len(free))])
    for _ in range(rounds):
        for _ in range(2):
            pulls = gradients(modes[:, None] + moves)
            negative_hessians = (pulls[:, :1] - pulls[:, 1:]) / 1e-4
            sizes, axes = np.linalg.eigh(
                (negative_hessians + negative_hessians.swapaxes(1, 2)) / 2 + np.diag(1 / variances)
            )
            covariances = (axes / sizes.clip(0.5 / variances.max())[:, None]) @ axes.swapaxes(1, 2)
            step = np.einsum("mjk,mk->mj", covariances, pulls[:, 0] - (modes - means) / variances)
            tries = modes[:, None] + np.array([0, 0.1, 0.4, 1])[:, None] * step[:, None]
            log_likelihoods = forecaster.criteria(natural(tries)).T - ((tries - means) ** 2 / variances).sum(-1) / 2
            modes = tries[np.arange(len(modes)), log_likelihoods.argmax(1)]
        means, variances = modes.mean(0), modes.var(0) + np.einsum("mkk->k", covariances) / len(modes)
    return modes.T
