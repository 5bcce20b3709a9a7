"""From a table's rows to the rounds that were played, checked against the game."""
