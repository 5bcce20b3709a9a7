"""Rules of thumb, which follow the last round alone."""
