"""A model's one-step forecasts of a panel's choices, at any values of its parameters."""
