"""The language of formulas, and their values for a member of a group."""
