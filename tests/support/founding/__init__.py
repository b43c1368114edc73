"""The founding workload, which the tests run small and `benchmarks.founding` at full size."""
