import jax.numpy as jnp
from jax.scipy.stats import norm

from playfit import Model, parameter


class Hunter(Model):
    """The EWA of Hunter et al. (2022): rho = phi, N from 0, and free initial attractions."""

    needs = "forgone"
    lam: float = parameter(1)
    probit_phi: float = parameter(1)
    probit_delta: float = parameter(-1)
    a1: float = parameter(7, low=0, high=14)
    a2: float = parameter(7, low=0, high=14)
    a3: float = parameter(7, low=0, high=14)
    a4: float = parameter(7, low=0, high=14)
    a5: float = parameter(7, low=0, high=14)

    def start(self, setting, key):
        attractions = jnp.stack([self.a1, self.a2, self.a3, self.a4, self.a5])
        return attractions.reshape(1, 5, -1), 0.0, norm.cdf(self.probit_phi), norm.cdf(self.probit_delta)

    def choose(self, state, setting, key):
        return setting.logit(self.lam * state[0])

    def learn(self, state, feedback, setting):
        attractions, n, phi, delta = state
        counted = (delta + (1 - delta) * feedback.chosen) * feedback.forgone
        return (phi * n * attractions + counted) / (phi * n + 1), phi * n + 1, phi, delta
