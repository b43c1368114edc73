"""The Indeed-style XML that job boards import.

Boards delist whatever a feed lacks. So every job is written, however little is known of it, and
the root closes only after the last one: a feed that broke off is not XML.
"""

import re
from collections.abc import Iterable
from email.utils import formatdate

from stillopen.service.export.formats import Heading, Pieces
from stillopen.service.jobs import Job

_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_JOB_TYPES = {"Full-time": "fulltime", "Part-time": "parttime"}
_REMOTE_TYPES = {"remote": "Fully remote", "hybrid": "Hybrid remote"}


def write(batches: Iterable[list[Job]], heading: Heading) -> Pieces:
    about = {
        "publisher": "stillopen",
        "lastBuildDate": formatdate(heading.made_at, usegmt=True),
        "changecursor": heading.cursor,
    }
    elements = "".join(_element(name, text) for name, text in about.items())
    yield f'<?xml version="1.0" encoding="utf-8"?>\n<source>\n{elements}'.encode()
    for batch in batches:
        yield "".join(map(_job, batch)).encode()
    yield b"</source>\n"


def _job(job: Job) -> str:
    required = {
        "title": job["title"],
        "date": job["posted_at"],
        "referencenumber": job["id"],
        "requisitionid": job["external_id"],
        "url": job["url"],
        "company": job["company"],
        "sourcename": job["company"],
        "city": job["city"],
        "state": job["region"],
        "country": job["country"],
        "description": job.get("description"),
    }
    kind = job["employment_type"]
    optional = {
        "location": job["location"],
        "applyurl": job["apply_url"],
        "logo": job["company_logo"],
        "salary": _salary(job),
        "jobtype": kind and _JOB_TYPES.get(kind, kind.lower()),
        "remotetype": _REMOTE_TYPES.get(job["remote"] or ""),
        "category": job["category"],
        "expirationdate": job["expires_at"],
        "lastactivitydate": job["updated_at"],
    }
    elements = [_element(name, text or "") for name, text in required.items()]
    elements += [_element(name, text) for name, text in optional.items() if text]
    return f"<job>\n{''.join(elements)}</job>\n"


def _salary(job: Job) -> str | None:
    low, high = job["salary_min"], job["salary_max"]
    if low and high:
        amount = f"{low}" if low == high else f"{low} - {high}"
    elif low or high:
        amount = f"from {low}" if low else f"up to {high}"
    else:
        return job["salary_display"]
    period = job["salary_period"] and f"per {job['salary_period']}"
    return " ".join(filter(None, (amount, job["salary_currency"], period)))


def _element(name: str, text: str) -> str:
    safe = _ILLEGAL.sub(" ", text).replace("]]>", "]]]]><![CDATA[>")
    return f"<{name}><![CDATA[{safe}]]></{name}>\n"
