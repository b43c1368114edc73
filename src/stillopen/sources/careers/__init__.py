"""Employers' own pages: whole career sites, and single tracked URLs."""
