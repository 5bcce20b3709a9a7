"""Fitting models, and judging them on data held out of the fit."""
