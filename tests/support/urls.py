def job_url(vendor, slug, job):
    """A simulated job's URL, as a person would copy it."""
    path = {
        "Greenhouse": f"jobs/{job.number}",
        "Recruitee": f"o/job-{job.number}",
        "Personio": f"job/{job.number}",
    }.get(type(vendor).__name__, job.uuid)
    return f"{vendor.board_url(slug)}/{path}"
