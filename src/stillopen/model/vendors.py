"""The domains of applicant-tracking systems. Every host under one vendor shares one lane."""

from stillopen.model.errors import BadInputError
from stillopen.model.urls import suffixes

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


def vendor_of(host: str) -> str | None:
    while host and host not in _VENDOR_OF:
        host = host.partition(".")[2]
    return _VENDOR_OF.get(host)


# Sites that republish other employers' jobs. They keep dead ones, and we read only the source.

# These have a site under many countries' endings.
_BRANDS = {
    "adzuna": "Adzuna",
    "careerbuilder": "CareerBuilder",
    "careerjet": "Careerjet",
    "glassdoor": "Glassdoor",
    "indeed": "Indeed",
    "infojobs": "InfoJobs",
    "jobrapido": "Jobrapido",
    "jobstreet": "JobStreet",
    "jooble": "Jooble",
    "linkedin": "LinkedIn",
    "monster": "Monster",
    "simplyhired": "SimplyHired",
    "stepstone": "StepStone",
    "ziprecruiter": "ZipRecruiter",
}
_DOMAINS = {
    "angel.co": "Wellfound",
    "builtin.com": "Built In",
    "cv-library.co.uk": "CV-Library",
    "dice.com": "Dice",
    "jobs.workable.com": "Workable's job search",
    "lnkd.in": "LinkedIn",
    "naukri.com": "Naukri",
    "reed.co.uk": "Reed",
    "seek.co.nz": "SEEK",
    "seek.com.au": "SEEK",
    "talent.com": "Talent.com",
    "totaljobs.com": "Totaljobs",
    "welcometothejungle.com": "Welcome to the Jungle",
    "wellfound.com": "Wellfound",
    "xing.com": "XING",
}
_ENDINGS = ("com", "co", "net", "org")


def aggregator_of(host: str) -> str | None:
    for suffix in suffixes(host):
        name, _, ending = suffix.partition(".")
        if suffix in _DOMAINS:
            return _DOMAINS[suffix]
        if (
            name in _BRANDS
            and ending
            and all(len(e) == 2 or e in _ENDINGS for e in ending.split("."))
        ):
            return _BRANDS[name]
    return None


def refuse_aggregator(host: str) -> None:
    if name := aggregator_of(host):
        raise BadInputError(
            f"{name} is an aggregator, and stillopen reads only employers' own sites; "
            "give the employer's careers page or domain instead"
        )
