"""A simulated web for the demo, tests and benchmarks."""
