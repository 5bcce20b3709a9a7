"""Learners that sample from their memory of payoffs."""
