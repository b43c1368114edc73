"""Turns a posting into the content that we store and serve.

Checking an unchanged board needs only `digest_of`, so the other modules and their data are
imported on first use.
"""

import hashlib

import msgspec

from stillopen.model.boards import Board
from stillopen.model.jobs import Content, Place, Posting, slugify
from stillopen.model.times import DAY

_EARLIEST_POSTING = 631_152_000  # 1990
_PLACE_FIELDS = ("city", "region", "country")
# Stored digests were made with this salt. Changing it would fetch every job's detail again.
_DIGEST_SALT = "0.1.0"


def digest_of(posting: Posting) -> str:
    """A hash of the posting, by which a change to it is detected."""
    salted = msgspec.msgpack.encode((_DIGEST_SALT, posting))
    return hashlib.blake2b(salted, digest_size=12).hexdigest()


def describe(posting: Posting, board: Board, now: float) -> Content:
    from stillopen.enrich.category import category_of
    from stillopen.enrich.html import html_to_text, sanitise
    from stillopen.enrich.pay import pay_of
    from stillopen.enrich.places import Resolved, resolve_places
    from stillopen.enrich.seniority import seniority_of
    from stillopen.enrich.terms import employment_type, work_model

    markup = sanitise(posting.description_html or "")
    text = html_to_text(markup)
    lowered = "" if posting.remote and posting.employment_type else text.lower()
    places = resolve_places(posting.places, posting.location)
    main = places[0] if places else Resolved(Place())
    pay = pay_of(posting, text, {each.place.country for each in places if each.place.country})
    remote = posting.remote or work_model(posting.title, posting.location, lowered)
    employment = posting.employment_type or employment_type(posting.title, lowered)
    seniority = seniority_of(posting.title)
    category = category_of(posting.title, posting.department, posting.team)
    company = posting.company or board.name
    posted = posting.posted_at
    # An impossible date would pin the job to one end of every list.
    published_at = int(posted) if posted and _EARLIEST_POSTING < posted < now + 2 * DAY else None
    sources = {
        "description": _source(text, published=True),
        "employment_type": _source(employment, published=posting.employment_type),
        "location": _source(posting.location or places, published=True),
        "posted_at": _source(True, published=published_at),
        "remote": _source(remote, published=posting.remote),
        "salary": _source(pay.is_stated, published=True),
        "salary_numbers": _source(pay.has_numbers, published=pay.from_fields),
        "salary_period": _source(
            pay.salary.period,
            published=pay.from_fields and posting.salary and posting.salary.period,
        ),
        "source_type": "published",
        "category": _source(category, published=False),
        "seniority": _source(seniority, published=False),
        "company": _source(True, published=posting.company),
        **{
            name: _source(getattr(main.place, name), published=name in main.published)
            for name in _PLACE_FIELDS
        },
    }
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
        places=[_as_entry(each.place) for each in places],
        city=main.place.city,
        region=main.place.region,
        country=main.place.country,
        remote=remote,
        employment_type=employment,
        seniority=seniority,
        category=category,
        department=posting.department,
        team=posting.team,
        salary_min=pay.salary.minimum,
        salary_max=pay.salary.maximum,
        salary_currency=pay.salary.currency,
        salary_period=pay.salary.period,
        salary_text=pay.text,
        salary_min_annual_eur=pay.in_annual_euros(pay.salary.minimum),
        salary_max_annual_eur=pay.in_annual_euros(pay.salary.maximum),
        published_at=published_at,
        updated_at=posting.updated_at,
        expires_at=posting.expires_at,
        field_sources=sources,
        description_length=len(text),
        description=text or None,
        description_html=markup if text else None,
    )


def _source(value: object, *, published: object) -> str:
    """A field's entry in `field_sources`, which says where its value came from."""
    return "absent" if not value else "published" if published else "inferred"


def _as_entry(place: Place) -> dict[str, str]:
    return {name: value for name in ("text", *_PLACE_FIELDS) if (value := getattr(place, name))}
