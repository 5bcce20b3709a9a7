"""What the commands return: one class for each kind of result."""
