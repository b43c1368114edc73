"""Lists and looks up employers. Their figures are counted from their live jobs."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.query import UNCATEGORISED, Choice, Facet
from stillopen.model.times import format_time
from stillopen.service.filters import (
    COUNTRIES,
    SOURCE_TYPES,
    TAGS,
    facet_filter,
    source_type_choices,
)
from stillopen.service.jobs import source_type_of
from stillopen.service.paging import Earlier
from stillopen.service.parameters import (
    BOOLEAN,
    TEXT,
    WORDS,
    BadParameterError,
    Parameter,
    choices_of,
    list_of,
)
from stillopen.store.curation import is_kept_out
from stillopen.store.employers import slugs
from stillopen.store.search import counts as job_counts
from stillopen.store.search.counts import CompanyQuery as CompanyQuery
from stillopen.store.sql import AnyRow

COMPANY_FILTERS = (
    Parameter("q", WORDS, "The starts of words in the name."),
    facet_filter("country", Facet.COUNTRY, "Has a live job in one of these countries.", COUNTRIES),
    Parameter(
        "source_type",
        SOURCE_TYPES,
        "Has a live job from one of these kinds of source.",
        choices=source_type_choices,
    ),
    Parameter(
        "org_type",
        list_of(TEXT),
        "No source states it, so any value matches nothing.",
        choices=lambda _: [Choice(Facet.PROVIDER, ())],
    ),
    facet_filter("tag", Facet.TAG, "Has one of these tags.", TAGS),
    Parameter("has_website", BOOLEAN, "Only companies whose website is known."),
)
_CURSOR_PREFIX = "after."


class Company(TypedDict):
    slug: str
    name: str
    website: str | None
    logo: str | None
    country: str | None
    countries: dict[str, int]
    industry: str | None
    org_type: str | None
    sectors: list[str]
    open_roles: int
    own_site_roles: int
    source_types: list[str]
    first_seen: str
    id: str | None
    tags: list[str]
    unverified_roles: int


class CompanyPage(TypedDict):
    data: list[Company]
    next_cursor: str | None
    has_more: bool


def company_query(values: Mapping[str, Any]) -> CompanyQuery:
    """`values` is what `parameters.read` made of `COMPANY_FILTERS`."""
    choices = tuple(choices_of(COMPANY_FILTERS, values))
    return CompanyQuery(values.get("q"), values.get("has_website", False), choices)


def page_of_companies(
    conn: Connection, query: CompanyQuery, cursor: str | None, limit: int, offset: int = 0
) -> CompanyPage:
    """Ordered by name, which is stable as jobs come and go. A cursor overrides the offset."""
    if cursor and not (cursor.startswith(_CURSOR_PREFIX) and cursor.isprintable()):
        raise BadParameterError("cursor", "give a next_cursor from this same list")
    after = (cursor or "").removeprefix(_CURSOR_PREFIX)
    rows = job_counts.hiring(conn, query, after, 0 if cursor else offset, limit + 1)
    has_more = len(rows) > limit
    return CompanyPage(
        data=_companies_of(conn, rows[:limit]),
        next_cursor=_CURSOR_PREFIX + rows[limit - 1].slug if has_more else None,
        has_more=has_more,
    )


def count_companies(conn: Connection, query: CompanyQuery) -> int:
    return job_counts.count_companies(conn, query)


def earlier_companies(
    conn: Connection, query: CompanyQuery, cursor: str | None, size: int
) -> Earlier:
    after = (cursor or "").removeprefix(_CURSOR_PREFIX)
    count = job_counts.count_companies(conn, query, after) if after else 0
    rows = job_counts.hiring(conn, query, "", count - size - 1, 1) if count > size else ()
    return Earlier(count, _CURSOR_PREFIX + rows[0].slug if rows else None)


def find_company(conn: Connection, slug: str) -> Company | None:
    """Finds a company by its slug, an older slug or its id, even if it has no open roles."""
    if not slug.isprintable():
        return None
    slug = slug.strip().lower()
    employer = slugs.employer_with(conn, slug)
    # Just after a change, its jobs may still show only an older slug.
    known = [employer.slug, slug, *slugs.of_employer(conn, employer.id)] if employer else [slug]
    row = next(filter(None, (job_counts.company(conn, each) for each in known)), None)
    if row is None or (employer and not row.open_roles and is_kept_out(conn, employer.id)):
        return None
    return _companies_of(conn, [row])[0]


def _companies_of(conn: Connection, rows: Sequence[AnyRow]) -> list[Company]:
    counts = job_counts.by_company(conn, [row.slug for row in rows])
    employers = slugs.owners(conn, [row.slug for row in rows])
    found = []
    for row in rows:
        employer = employers.get(row.slug)
        countries = dict(counts[row.slug, Facet.COUNTRY].most_common())
        sectors = [name for name, _ in counts[row.slug, Facet.CATEGORY].most_common()]
        providers = counts[row.slug, Facet.PROVIDER]
        own_site = [name for name in providers if source_type_of(name) == "career_site"]
        found.append(
            Company(
                slug=row.slug,
                name=row.name,
                website=row.website,
                logo=(employer and employer.logo) or row.logo,
                country=next(iter(countries), None),
                countries=countries,
                industry=None,
                org_type=None,
                sectors=[name for name in sectors if name != UNCATEGORISED],
                open_roles=row.open_roles,
                own_site_roles=sum(providers[name] for name in own_site),
                source_types=sorted(set(map(source_type_of, providers))),
                first_seen=format_time(row.first_seen_at)[:10],
                id=employer.public_id if employer else None,
                tags=(employer and employer.tags) or [],
                unverified_roles=row.unverified_roles,
            )
        )
    return found
