"""Tables in other layouts, to the one that the loader takes."""
