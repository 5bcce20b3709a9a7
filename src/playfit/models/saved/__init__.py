"""Saved fits: their record and their format."""
