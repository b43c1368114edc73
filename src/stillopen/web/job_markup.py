"""schema.org's JobPosting for a job's page.

Search engines allow it only with the employer's consent, and penalise it on a job that is gone.
It holds only what the employer stated: nothing that we inferred, apart from places.
"""

from collections.abc import Collection
from typing import Any

from stillopen.enrich.countries import country_name
from stillopen.service.jobs import Job
from stillopen.sources.fields import link
from stillopen.web.job_display import apply_link, trust_of

Thing = dict[str, Any]

_EMPLOYMENT_TYPES = {
    "Full-time": "FULL_TIME",
    "Part-time": "PART_TIME",
    "Contract": "CONTRACTOR",
    "Temporary": "TEMPORARY",
    "Internship": "INTERN",
}


def job_posting(job: Job, description_html: str | None, agreed: Collection[str]) -> Thing | None:
    """None unless the company agreed, the job is believed open, and nothing required is missing."""
    if job["company_slug"] not in agreed or job["status"] != "live":
        return None
    if trust_of(job).kind not in ("verified", "overdue"):
        return None
    if not (description_html and apply_link(job) and (where := _where(job))):
        return None
    employment = job["employment_type"] if _is_stated(job, "employment_type") else None
    return _thing(
        "JobPosting",
        **{"@context": "https://schema.org"},
        title=job["title"],
        description=description_html,
        datePosted=job["posted_at"],
        validThrough=job["expires_at"],
        hiringOrganization=_thing(
            "Organization", name=job["company"], sameAs=link(job["employer_website"])
        ),
        identifier=_thing("PropertyValue", name=job["company"], value=job["external_id"]),
        employmentType=_EMPLOYMENT_TYPES.get(employment or ""),
        baseSalary=_salary(job),
        directApply=False,
        **where,
    )


def _where(job: Job) -> Thing:
    if not (places := [place for place in job["locations"] if "country" in place]):
        return {}
    if job["remote"] == "remote" and _is_stated(job, "remote"):
        names = dict.fromkeys(country_name(place["country"]) for place in places)
        return {
            "jobLocationType": "TELECOMMUTE",
            "applicantLocationRequirements": [_thing("Country", name=name) for name in names],
        }
    return {"jobLocation": [_thing("Place", address=_address(place)) for place in places]}


def _address(place: dict[str, str]) -> Thing:
    return _thing(
        "PostalAddress",
        addressLocality=place.get("city"),
        addressRegion=place.get("region"),
        addressCountry=place["country"],
    )


def _salary(job: Job) -> Thing | None:
    """Only an employer may supply it, so figures that we read out of a text are left out."""
    low, high, period = job["salary_min"], job["salary_max"], job["salary_period"]
    stated = _is_stated(job, "salary_numbers") and _is_stated(job, "salary_period")
    if not (stated and period and job["salary_currency"]):
        return None
    amounts = {"value": low} if low == high else {"minValue": low, "maxValue": high}
    value = _thing("QuantitativeValue", unitText=period.upper(), **amounts)
    return _thing("MonetaryAmount", currency=job["salary_currency"], value=value)


def _is_stated(job: Job, field: str) -> bool:
    return job["field_sources"].get(field) == "published"


def _thing(kind: str, /, **properties: object) -> Thing:
    return {"@type": kind} | {name: each for name, each in properties.items() if each is not None}
