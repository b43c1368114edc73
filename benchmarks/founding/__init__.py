"""The workload that stillopen was built for: thousands of employers behind one server."""
