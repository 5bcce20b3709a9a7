"""Learning rules with propensities or beliefs, one a file."""
