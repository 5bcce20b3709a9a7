"""Lab files to a `Panel`, and tables of conditions to a `Study`."""
