"""Entrants from outside playfit: files of predictions, and programs that write them."""
