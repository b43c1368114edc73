"""The job seekers' pages."""
