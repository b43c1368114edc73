"""One module for each kind of problem that a review looks for."""
