"""Nash and logit equilibria of risk-neutral players, each checked before it is returned."""

from playfit.equilibrium.logit import logit_equilibrium
from playfit.equilibrium.nash import nash_equilibrium
from playfit.equilibrium.pure import pure_equilibria
from playfit.equilibrium.solution import Solution
from playfit.equilibrium.solving import solve
from playfit.equilibrium.symmetric import symmetric_equilibrium

__all__ = ["Solution", "logit_equilibrium", "nash_equilibrium", "pure_equilibria", "solve", "symmetric_equilibrium"]
