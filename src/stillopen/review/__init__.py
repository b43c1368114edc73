"""The capacity plan, and findings about the quality of the data."""
