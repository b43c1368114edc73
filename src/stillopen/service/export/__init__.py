"""Whole lists of jobs as files, streamed from one snapshot."""
