"""Criteria and sampling errors, on plain arrays."""
