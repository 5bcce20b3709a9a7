"""Play before any data: `predict` averages it and `simulate` lists it."""
