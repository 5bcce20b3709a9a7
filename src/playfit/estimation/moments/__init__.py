"""Fits to studies, by the distance of simulated play from a table of averages."""
