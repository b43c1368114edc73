"""The parts that vendors' sources are built from."""
