"""Sites that republish other employers' jobs. They keep dead ones, and we read only the source."""

from stillopen.model.errors import BadInputError
from stillopen.model.vendors import suffixes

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
