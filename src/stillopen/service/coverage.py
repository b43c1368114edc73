"""What is in the database: totals, freshness, and the values that each filter can match."""

from collections import Counter

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.jobs import Kind, Standing
from stillopen.model.query import Facet
from stillopen.model.times import HOUR, format_optional_time, format_time
from stillopen.service.filters import REQUIRABLE_FIELDS
from stillopen.service.jobs import source_type_of
from stillopen.store.search import counts as job_counts

_MAX_CITIES = 100
_LISTED_IN_FULL = (
    *(Facet.COUNTRY, Facet.STATE, Facet.REMOTE, Facet.EMPLOYMENT_TYPE),
    *(Facet.SENIORITY, Facet.CATEGORY, Facet.PROVIDER),
)


class Count(TypedDict):
    value: str
    count: int


class CountryCount(TypedDict):
    country: str
    live_jobs: int


class Coverage(TypedDict):
    live_jobs: int
    closed_jobs: int
    companies: int
    boards: int
    countries: int
    target_hours: float
    verified_within_target: int
    last_verified_at: str | None
    as_of: str


def coverage(conn: Connection, target: float, now: float) -> Coverage:
    standings = job_counts.overall(conn, Facet.STANDING)
    return Coverage(
        live_jobs=standings[Standing.LIVE],
        closed_jobs=standings[Standing.CLOSED],
        companies=job_counts.count_hiring(conn),
        boards=job_counts.count_boards(conn),
        countries=len(job_counts.overall(conn, Facet.COUNTRY)),
        target_hours=target / HOUR,
        verified_within_target=job_counts.count_verified(conn, now, target),
        last_verified_at=format_optional_time(job_counts.last_verified_at(conn, now)),
        as_of=format_time(now),
    )


def countries(conn: Connection) -> list[CountryCount]:
    """A job with places in several countries counts in each."""
    counts = job_counts.overall(conn, Facet.COUNTRY)
    return [CountryCount(country=code, live_jobs=jobs) for code, jobs in counts.most_common()]


def tags(conn: Connection) -> list[str]:
    """The tags that live jobs have, the commonest first."""
    return [tag for tag, _ in job_counts.by_tag(conn).most_common()]


def facets(conn: Connection) -> dict[str, list[Count]]:
    """Live jobs by each value, under the name of the filter that takes it."""
    counts = {facet.value: job_counts.overall(conn, facet) for facet in _LISTED_IN_FULL}
    counts["city"] = job_counts.overall(conn, Facet.CITY, _MAX_CITIES)
    kinds = job_counts.overall(conn, Facet.KIND)
    counts["kind"] = kinds + Counter({Kind.JOB.value: counts["provider"].total() - kinds.total()})
    counts["tag"] = job_counts.by_tag(conn)
    counts["source_type"] = Counter()
    for provider, jobs in counts["provider"].items():
        counts["source_type"][source_type_of(provider)] += jobs
    published = job_counts.overall(conn, Facet.PUBLISHED)
    counts["require_fields"] = +Counter({name: published[name] for name in REQUIRABLE_FIELDS})
    return {
        name: [Count(value=value, count=jobs) for value, jobs in values.most_common()]
        for name, values in counts.items()
    }
