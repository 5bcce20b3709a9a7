"""What a fit maximises, how its maximum is found, and the shape of the likelihood there."""
