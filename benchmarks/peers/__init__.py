"""Other ways to compute what playfit computes."""
