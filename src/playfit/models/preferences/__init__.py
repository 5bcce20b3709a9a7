"""Wrappers that give any learner utilities in place of payoffs, one a file."""
