"""Models that are built on other models, one a file."""
