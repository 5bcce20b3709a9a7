"""Fitting the recurrent network, which has too many weights for the searches that serve other models."""
