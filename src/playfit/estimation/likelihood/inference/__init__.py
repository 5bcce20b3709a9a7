"""Standard errors, intervals and tests at a maximum."""
