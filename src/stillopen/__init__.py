"""A self-hosted jobs API that knows when a job is gone."""
