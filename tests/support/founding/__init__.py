"""Many employers at one vendor, sharing one budget: the case that stillopen was built for.

The tests run this workload at a small size, and `benchmarks.founding` at full size.
"""
