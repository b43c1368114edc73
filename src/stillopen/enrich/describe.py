"""Turns a posting into the content that we store and serve.

Checking an unchanged board needs only `digest_of`, so the other modules and their data are
imported on first use.
"""

import hashlib
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import msgspec

from stillopen.model.boards import Board
from stillopen.model.jobs import Content, Place, Posting, slugify
from stillopen.model.reposts import fingerprint_of
from stillopen.model.times import DAY
from stillopen.util import replace

if TYPE_CHECKING:
    from stillopen.enrich.places import Resolved

ENRICHMENT_VERSION = 5
"""Raise it when the rules change, and `store.reindexing` applies them to every stored job."""

_EARLIEST_POSTING = 631_152_000  # 1990
_PLACE_FIELDS = ("city", "region", "country")
# Stored digests were made with this salt. Changing it would fetch every job's detail again.
_DIGEST_SALT = "0.1.0"
# So would adding a field to those that are hashed.
_DIGESTED = tuple(name for name in Posting.__struct_fields__ if name != "requisition")
_digested_values = attrgetter(*_DIGESTED)
# No rule of enrichment decides these, and not all of them can be made again from what is stored.
_KEPT = (
    *("digest", "handle", "title", "company", "company_slug", "published_at"),
    *("original_board", "original_handle", "requisition"),
    *("description", "description_html", "description_length"),
)


def digest_of(posting: Posting) -> str:
    """A hash of the posting, by which a change to it is detected."""
    digested = dict(zip(_DIGESTED, _digested_values(posting), strict=True))
    salted = msgspec.msgpack.encode((_DIGEST_SALT, digested))
    return hashlib.blake2b(salted, digest_size=12).hexdigest()


def describe(posting: Posting, board: Board, now: float) -> Content:
    from stillopen.enrich.category import category_of
    from stillopen.enrich.html import html_to_text, sanitise
    from stillopen.enrich.kind import kind_of
    from stillopen.enrich.pay import pay_of
    from stillopen.enrich.places import Resolved, resolve_places
    from stillopen.enrich.seniority import seniority_of
    from stillopen.enrich.terms import employment_type, work_model

    markup = sanitise(posting.description_html or "")
    text = html_to_text(markup)
    lowered = "" if posting.remote and posting.employment_type else text.lower()
    places = resolve_places(posting.places, posting.location)
    main = places[0] if places else Resolved(Place())
    pay = pay_of(posting, text, [each.place.country for each in places if each.place.country])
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
        requisition=posting.requisition,
        kind=kind_of(posting.title, text),
        fingerprint=fingerprint_of(posting.title, _place_names(posting, places), text),
    )


def describe_again(stored: Content) -> Content:
    """Applies today's rules to a stored job, whose posting we no longer have."""
    own = {"external_id": stored.handle, "title": stored.title, "url": stored.url}
    posting = msgspec.convert(stated_in(stored) | own, Posting)
    board = Board(source="", key="", host="", url="", name=stored.company)
    now = stored.published_at or 0
    content = None
    if stored.field_sources.get("salary_numbers") == "inferred":
        # The salary's text may be our own quotation from the title or the description.
        content = describe(replace(posting, salary_text=None), board, now)
    if content is None or content.salary_text != stored.salary_text:
        content = describe(posting, board, now)
    return replace(content, **{name: getattr(stored, name) for name in _KEPT})


def stated_in(stored: Content) -> dict[str, Any]:
    """The posting's fields that the employer stated. Whatever we inferred is inferred again."""
    published = {name for name, source in stored.field_sources.items() if source == "published"}
    salary = {
        "minimum": stored.salary_min,
        "maximum": stored.salary_max,
        "currency": stored.salary_currency,
        "period": stored.salary_period if "salary_period" in published else None,
    }
    always = ("company_logo", "location", "department", "team", "salary_text", "description_html")
    return {
        **{name: getattr(stored, name) for name in (*always, "updated_at", "expires_at")},
        **{n: getattr(stored, n) for n in published & {"company", "remote", "employment_type"}},
        "apply_url": None if stored.apply_url == stored.url else stored.apply_url,
        "company_website": stored.employer_website,
        "places": _stated_places(stored, published),
        "salary": salary if "salary_numbers" in published else None,
        "posted_at": stored.published_at,
    }


def _stated_places(stored: Content, published: set[str]) -> list[dict[str, str]]:
    """Only the main place's sources are stored, so the others keep whatever may be published."""
    of_main = published.intersection(_PLACE_FIELDS)
    places = []
    for number, place in enumerate(stored.places):
        keeps_all = number > 0 and (of_main or "text" not in place)
        kept = {"text", *(_PLACE_FIELDS if keeps_all else of_main)}
        places.append({part: value for part, value in place.items() if part in kept})
    return places


def _place_names(posting: Posting, places: "list[Resolved]") -> list[str]:
    """As written where possible, since two shops in one city are different places."""
    names = (each.place.text or each.place.city or each.place.country for each in places)
    return list(filter(None, (posting.location, *names)))


def _source(value: object, *, published: object) -> str:
    """A field's entry in `field_sources`, which says where its value came from."""
    return "absent" if not value else "published" if published else "inferred"


def _as_entry(place: Place) -> dict[str, str]:
    return {name: value for name in ("text", *_PLACE_FIELDS) if (value := getattr(place, name))}
