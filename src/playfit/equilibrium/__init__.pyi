from .logit import logit_equilibrium as logit_equilibrium
from .nash import nash_equilibrium as nash_equilibrium
from .pure import pure_equilibria as pure_equilibria
from .solution import Solution as Solution
from .solving import solve as solve
from .symmetric import symmetric_equilibrium as symmetric_equilibrium
