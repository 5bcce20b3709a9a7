"""`discover`: a search for the terms of a `rule`, on their stored scores."""
