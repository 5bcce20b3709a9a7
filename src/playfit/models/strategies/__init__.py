"""Strategies for repeated games of cooperation, and models that choose among them."""
