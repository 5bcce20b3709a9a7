"""Fitting and comparing models on studies, by simulation."""
