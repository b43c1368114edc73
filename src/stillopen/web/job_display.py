"""A job's facts, in the words of its page."""

import re
import zlib
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from markupsafe import Markup

from stillopen.enrich.countries import country_name
from stillopen.enrich.gazetteer import CODED_REGIONS
from stillopen.model.closing import ClosedReason
from stillopen.model.jobs import Remote
from stillopen.service.jobs import Job
from stillopen.sources.fields import link

WORK_MODELS: dict[str, str] = {
    Remote.REMOTE: "Remote",
    Remote.HYBRID: "Hybrid",
    Remote.ON_SITE: "On site",
}
CLOSED_LABELS: dict[str, str] = {
    ClosedReason.EXPIRED_UPSTREAM: "Taken down",
    ClosedReason.EMPLOYER_CLOSED: "Closed by the employer",
    ClosedReason.DEADLINE_PASSED: "Deadline passed",
    ClosedReason.NOT_SEEN: "No longer listed",
}
_SYMBOLS = {"EUR": "€", "GBP": "£", "USD": "US$", "CAD": "CA$", "AUD": "A$"}
_PER = {"hour": "an hour", "day": "a day", "week": "a week", "month": "a month", "year": "a year"}
_HUES = 6


@dataclass(frozen=True, slots=True)
class Trust:
    """How sure we are that a job which has not closed is open."""

    kind: Literal["verified", "overdue", "unverified", "doubted"]
    label: str
    tone: Literal["good", "warn"]


def trust_of(job: Job) -> Trust:
    verification = job["verification"]
    # However fresh the last sighting, a miss since then is the newer word.
    if verification["counters"]["gone"]:
        return Trust("doubted", "May have closed", "warn")
    if verification["state"] == "fresh":
        return Trust("verified", "Still open", "good")
    if verification["state"] == "overdue":
        return Trust("overdue", "Check overdue", "warn")
    return Trust("unverified", "Not verified", "warn")


def pay_of(job: Job) -> str | None:
    low, high, currency = job["salary_min"], job["salary_max"], job["salary_currency"]
    if not (amounts := [each for each in dict.fromkeys((low, high)) if each]):
        return job["salary_display"]
    figures = "–".join(f"{each:,}" if isinstance(each, int) else f"{each:,.2f}" for each in amounts)
    bound = "" if low and high else "From " if low else "Up to "
    sign = _SYMBOLS.get(currency, f"{currency} ") if currency else ""
    return f"{bound}{sign}{figures} {_PER.get(job['salary_period'] or '', '')}".strip()


def places_of(job: Job) -> list[str]:
    names = filter(None, map(_place_name, job["locations"]))
    return list(dict.fromkeys(names)) or list(filter(None, [job["location"]]))


def _place_name(place: dict[str, str]) -> str | None:
    city, region, country = place.get("city"), place.get("region"), place.get("country")
    if not city and place.get("text"):
        # It may name a town that the gazetteer lacks.
        return place["text"]
    if city and country not in CODED_REGIONS:
        region = None
    parts = (city, region, country and country_name(country))
    return ", ".join(dict.fromkeys(filter(None, parts)))


def apply_link(job: Job) -> str | None:
    """Only ever http or https, whatever was stored."""
    return link(job["apply_url"]) or link(job["url"])


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def advert(sanitised: str | None) -> Markup:
    """The page's own title is its only first-level heading."""
    return Markup(re.sub(r"<(/?)h1>", r"<\1h2>", sanitised or ""))


def initials(name: str) -> str:
    return "".join(word[0] for word in re.findall(r"[^\W_]+", name)[:2]).upper()[:2]


def hue(slug: str) -> int:
    return zlib.crc32(slug.encode()) % _HUES
