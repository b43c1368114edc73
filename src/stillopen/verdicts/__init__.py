"""Decides from an HTML page whether its job is open or gone. Nothing here does I/O.

Start with `page.judge`. It asks `walls` whether we were blocked, `find_job` whether the job is on
the page, `notices` whether the page says that the job closed, and `redirects` where we ended up.
"""
