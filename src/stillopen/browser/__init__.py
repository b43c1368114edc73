"""Runs the scripts of pages in Chromium, whose every request is answered through the gate."""
