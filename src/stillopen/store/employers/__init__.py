"""Employers: who they are, their slugs, and what their jobs show of them."""
