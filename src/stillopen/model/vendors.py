"""The domains of applicant-tracking systems. Every host under one vendor shares one lane."""

from collections.abc import Iterator

VENDOR_DOMAINS: dict[str, tuple[str, ...]] = {
    "adp": ("workforcenow.adp.com", "workforcenow.cloud.adp.com"),
    "ashby": ("ashbyhq.com",),
    "bamboohr": ("bamboohr.com",),
    "breezy": ("breezy.hr",),
    "dayforce": ("dayforcehcm.com",),
    "eightfold": ("eightfold.ai",),
    "gem": ("gem.com",),
    "greenhouse": ("greenhouse.io", "grnh.se"),
    "homerun": ("homerun.co",),
    "icims": ("icims.com", "jibeapply.com"),
    "jazzhr": ("applytojob.com",),
    "jobvite": ("jobvite.com",),
    "join": ("join.com",),
    "lever": ("lever.co",),
    "manatal": ("careers-page.com",),
    "oracle": ("oraclecloud.com",),
    "paylocity": ("paylocity.com",),
    # Not the whole domain: its marketing site answers 429, which says nothing about the boards.
    "personio": ("jobs.personio.de", "jobs.personio.com"),
    "pinpoint": ("pinpointhq.com",),
    "recruitee": ("recruitee.com",),
    "rippling": ("rippling.com",),
    "smartrecruiters": ("smartrecruiters.com",),
    "softgarden": ("softgarden.io", "softgarden.de"),
    "successfactors": (
        "successfactors.com",
        "successfactors.eu",
        "sapsf.com",
        "sapsf.eu",
        "sapsf.cn",
        "jobs2web.com",
    ),
    "taleo": ("taleo.net",),
    "teamtailor": ("teamtailor.com",),
    "trakstar": ("hire.trakstar.com", "recruiterbox.com"),
    "ukg": ("ultipro.com", "ultipro.ca"),
    "workable": ("workable.com",),
    "workday": ("myworkdayjobs.com", "myworkdaysite.com"),
}

PUBLISHED_LIMITS = {"api.rippling.com": (100, 600.0)}
"""So many requests in so many seconds, which the host gets at most whatever the lane's rate."""

_VENDOR_OF = {domain: name for name, domains in VENDOR_DOMAINS.items() for domain in domains}


def suffixes(host: str) -> Iterator[str]:
    """`a.b.c`, `b.c`, `c`."""
    while host:
        yield host
        host = host.partition(".")[2]


def vendor_of(host: str) -> str | None:
    while host and host not in _VENDOR_OF:
        host = host.partition(".")[2]
    return _VENDOR_OF.get(host)
