"""Play that does not change with experience: equilibria and the like."""
