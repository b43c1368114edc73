"""An HTML page as a visitor sees it, and the JobPosting markup in it."""
