"""The payoffs of one choice each, made at once, as solvers and reasoning models take them."""
