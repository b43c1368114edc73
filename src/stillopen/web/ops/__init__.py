"""The operator's pages, under `/ops`. They only read."""
