"""Threads, progress bars and the settings of the XLA compiler."""
