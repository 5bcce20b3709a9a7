"""Game trees, built by a function or read from Gambit."""
