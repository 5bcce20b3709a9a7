"""Fits to people's single choices, by the likelihood of each given the rounds before."""
