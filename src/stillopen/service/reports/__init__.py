"""Chooses which of a list's links to check, and writes the results as CSV or Markdown."""
