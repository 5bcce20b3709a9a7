"""Ways to draw a table with agreed columns. Nothing here knows what a result means."""
