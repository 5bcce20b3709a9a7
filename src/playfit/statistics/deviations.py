"""Normalised mean squared deviations of predicted from observed statistics."""

from typing import cast

import numpy as np

from playfit.arrays import Array


def squared_deviations(predicted: Array, observed: Array, variances: Array) -> Array:
    """Squared deviations over the error variances, as [..., condition, statistic]. Their mean is the score."""
    return cast(Array, (predicted - observed) ** 2 / variances)


def monte_carlo_error(predicted: Array, observed: Array, variances: Array, covariances: Array) -> tuple[float, float]:
    """The standard error of the score, and how much simulation noise adds to it on average.

    `covariances` is [condition, statistic, statistic], of the predictions; conditions are simulated independently.
    """
    scale = np.sqrt(variances)
    gaps, noise = (predicted - observed) / scale, covariances / np.outer(scale, scale)
    linear, quadratic = np.einsum("ci,cij,cj->", gaps, noise, gaps), (noise**2).sum()
    # The measured gaps already hold the noise once, which inflates the linear term by the quadratic one.
    variance = 4 * np.maximum(linear - quadratic, 0.0) + 2 * quadratic
    return float(np.sqrt(variance)) / gaps.size, float(np.einsum("cii->", noise)) / gaps.size
