"""Files as programs and people write them, each to a `Sheet`."""
