"""The founding workload on virtual time: thousands of employers behind one server."""
