"""Erev, Ert and Roth (2010), on market entry games: its tables and figure beside ours, and new games."""
