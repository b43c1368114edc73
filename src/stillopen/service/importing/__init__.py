"""Reads the file that `--from` names, as people really save it."""
