"""Derives the fields that we serve, such as places, pay and category, from a posting.

Start with `describe.describe`. The only I/O is loading the packaged data.
"""
