"""Equilibria of games with stages, private values or a network, found from their structure."""
