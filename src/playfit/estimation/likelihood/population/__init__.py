"""People whose parameters differ: by treatment, with covariates, and at random."""
