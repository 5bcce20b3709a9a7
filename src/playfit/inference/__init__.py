"""Models against data: scores, fits and comparisons."""
