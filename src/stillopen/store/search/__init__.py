"""The search index, and the queries that list and count jobs."""
