"""Game files, payoff matrices and Gambit's files, read and written."""
