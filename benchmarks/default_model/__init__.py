"""Refit and cross-validate the `default` model."""
