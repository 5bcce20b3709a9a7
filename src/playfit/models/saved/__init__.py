"""Saved fits: their record, their format, and their use in another game."""
