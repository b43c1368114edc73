"""From a posting to the content that we serve."""

import hashlib

import msgspec

from stillopen.enrich.html import plain_text, sanitise
from stillopen.model.boards import Board
from stillopen.model.content import Content
from stillopen.model.jobs import Place, Posting, Salary, slugify
from stillopen.model.times import DAY
from stillopen.version import __version__

_EARLIEST_POSTING = 631_152_000  # 1990


def digest_of(posting: Posting) -> str:
    # With the version in it, an upgrade describes every job afresh.
    salted = msgspec.msgpack.encode((__version__, posting))
    return hashlib.blake2b(salted, digest_size=12).hexdigest()


def describe(posting: Posting, board: Board, now: float) -> Content:
    markup = sanitise(posting.description_html or "")
    text = plain_text(markup)
    place = posting.places[0] if posting.places else Place()
    salary = posting.salary or Salary(None, None, None, None)
    company = posting.company or board.name
    posted = posting.posted_at
    # An impossible date would pin the job to one end of every list.
    published_at = int(posted) if posted and _EARLIEST_POSTING < posted < now + 2 * DAY else None
    published = {
        "description": text,
        "employment_type": posting.employment_type,
        "location": posting.location,
        "remote": posting.remote,
        "salary": posting.salary or posting.salary_text,
        "source_type": True,
        "category": None,
        "seniority": None,
    }
    sources = {name: "published" if value else "absent" for name, value in published.items()}
    sources["posted_at"] = "published" if published_at else "inferred"
    sources["company"] = "published" if posting.company else "inferred"
    return Content(
        digest=digest_of(posting),
        handle=posting.handle or posting.external_id,
        title=posting.title,
        url=posting.url,
        apply_url=posting.apply_url or posting.url,
        company=company,
        company_slug=slugify(company) or slugify(board.key) or board.source,
        company_logo=posting.company_logo,
        employer_website=posting.company_website,
        location=posting.location,
        places=[
            {name: value for name, value in msgspec.to_builtins(each).items() if value}
            for each in posting.places
        ],
        city=place.city,
        region=place.region,
        country=place.country.upper() if place.country and len(place.country) == 2 else None,
        remote=posting.remote,
        employment_type=posting.employment_type,
        seniority=None,
        category=None,
        department=posting.department,
        team=posting.team,
        salary_min=salary.minimum,
        salary_max=salary.maximum,
        salary_currency=salary.currency,
        salary_period=salary.period,
        salary_text=posting.salary_text,
        salary_min_annual_eur=None,
        salary_max_annual_eur=None,
        published_at=published_at,
        updated_at=posting.updated_at,
        expires_at=posting.expires_at,
        field_sources=sources,
        description_length=len(text),
        description=text or None,
        description_html=markup if text else None,
    )
