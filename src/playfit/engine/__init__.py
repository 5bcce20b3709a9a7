"""Runs models: `simulation` lets them choose, and `replay` has them forecast what people chose."""
