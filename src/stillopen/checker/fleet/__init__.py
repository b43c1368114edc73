"""Many workers that share the lanes through PostgreSQL."""
