"""Statistics of play and criteria of fit, on plain arrays."""
