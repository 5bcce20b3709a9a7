"""Nash and logit equilibria of risk-neutral players, each checked before it is returned."""

from playfit.equilibrium.pure import pure_equilibria
from playfit.equilibrium.symmetric import symmetric_equilibrium

__all__ = ["pure_equilibria", "symmetric_equilibrium"]
