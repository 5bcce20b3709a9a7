"""A running experiment's round, as it is reported to an `Agent`."""
