"""How well a game tells two models apart."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import norm

from playfit.arrays import Array
from playfit.estimation.likelihood.forecasting.choices import Choices
from playfit.estimation.likelihood.forecasting.traits import Draws
from playfit.estimation.likelihood.population.given_people import GivenPeople
from playfit.games import Game
from playfit.models.naming import RoleModels
from playfit.planning.experiments import simulated_panel

POOLS = 200
_DRAWS = Draws(50, 8)


def evidence(name: str, game: Game, role_models_of_each: Sequence[RoleModels], seed: int) -> tuple[Array, float]:
    """Under each model as the truth, each pool's log-likelihood ratio in its favour; and the choices in a pool."""
    ratios, sizes = [], []
    for truth, rival in (role_models_of_each, role_models_of_each[::-1]):
        choices = Choices(simulated_panel({name: game}, truth, POOLS * game.protocol.groups_per_pool, seed))
        own, other = (_by_pool(GivenPeople.of(choices, each, _DRAWS, seed)) for each in (truth, rival))
        ratios.append(own - other)
        sizes.append(choices.scored.sum() / POOLS)
    return np.array(ratios), float(np.mean(sizes))


def _by_pool(given: GivenPeople) -> Array:
    session = given.forecaster.choices.column("session")[np.unique(given.subject, return_index=True)[1]]
    return np.bincount(session - 1, given.forecaster.criteria(given.values[None])[0])


def separation(ratios: Array) -> float:
    """A pool's mean evidence for the truth over its standard deviation, under the less favourable truth."""
    return float((ratios.mean(1) / np.maximum(ratios.std(1, ddof=1), 1e-9)).min())


def chance_correct(separation: float, pools: int) -> float:
    """That the true model has the higher likelihood, by the normal approximation."""
    return float(norm.cdf(separation * np.sqrt(pools)))


def pools_needed(separation: float, target: float) -> float:
    return max(1.0, np.ceil((norm.ppf(target) / separation) ** 2)) if separation > 0 else np.nan
