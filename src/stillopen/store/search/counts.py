"""Reading the companies and counts that `store.search.indexing` keeps."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Text, case, cast, exists, false, func, select

from stillopen.model.jobs import Standing
from stillopen.model.query import Choice, Facet
from stillopen.model.search_text import search_words
from stillopen.store.search.indexing import EVERYONE
from stillopen.store.sql import AnyRow, unindexed_text
from stillopen.store.tables import WATCHED_ALONE, boards, companies, jobs, tallies

_HIRING = companies.c.open_roles > 0


@dataclass(frozen=True, slots=True)
class CompanyQuery:
    name: str | None = None
    has_website: bool = False
    choices: tuple[Choice, ...] = ()
    """Each must hold for at least one of the company's live jobs."""


def hiring(
    conn: Connection, query: CompanyQuery, after: str, offset: int, limit: int
) -> Sequence[AnyRow]:
    statement = select(companies).where(_HIRING, companies.c.slug > after)
    if query.name is not None:
        starts = [companies.c.words.contains(f" {word}") for word in search_words(query.name)]
        statement = statement.where(*starts or [false()])
    if query.has_website:
        statement = statement.where(companies.c.website.is_not(None))
    for choice in query.choices:
        # A company has few tallies, so look each up in the list of values, not the reverse.
        among = unindexed_text(tallies.c.value).in_(choice.values)
        own = (tallies.c.company_slug == companies.c.slug) & (tallies.c.facet == choice.facet)
        statement = statement.where(exists().where(own, ~among if choice.exclude else among))
    offset = min(offset, 2**31 - 1)  # It reaches PostgreSQL as a four-byte integer.
    return conn.execute(statement.order_by(companies.c.slug).offset(offset).limit(limit)).all()


def company(conn: Connection, slug: str) -> AnyRow | None:
    return conn.execute(select(companies).where(companies.c.slug == slug)).first()


def tallies_of(conn: Connection, slugs: Sequence[str]) -> dict[tuple[str, str], Counter[str]]:
    """Counts live jobs for each value, keyed by company slug and facet."""
    counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    query = select(tallies).where(tallies.c.company_slug.in_(slugs))
    for slug, facet, value, number in conn.execute(query):
        counts[slug, facet][value] = number
    return counts


def overall(conn: Connection, facet: Facet, limit: int | None = None) -> Counter[str]:
    query = (
        select(tallies.c.value, tallies.c.jobs)
        .where(tallies.c.company_slug == EVERYONE, tallies.c.facet == facet)
        .order_by(tallies.c.jobs.desc(), tallies.c.value)
    )
    return Counter(dict(conn.execute(query.limit(limit)).all()))


def count_hiring(conn: Connection) -> int:
    return conn.execute(select(func.count()).where(_HIRING)).scalar_one()


def count_boards(conn: Connection) -> int:
    return conn.execute(select(func.count()).where(boards.c.removed_at.is_(None))).scalar_one()


def last_verified_at(conn: Connection) -> float | None:
    of_board = conn.scalar(select(func.max(boards.c.verified_at)))
    of_job = conn.scalar(select(func.max(jobs.c.verified_at)).where(WATCHED_ALONE))
    return max(filter(None, (of_board, of_job)), default=None)


def count_verified(conn: Connection, since: float) -> int:
    """Live jobs: all those of verified boards, corrected for the ones that are watched alone."""
    verified = boards.c.verified_at >= since
    tally = select(tallies.c.jobs).where(
        tallies.c.company_slug == EVERYONE,
        tallies.c.facet == Facet.BOARD,
        tallies.c.value == cast(boards.c.id, Text),
    )
    by_board = select(func.sum(tally.scalar_subquery())).select_from(boards).where(verified)
    own = case((jobs.c.verified_at >= since, 1), else_=0) - case((verified, 1), else_=0)
    alone = select(func.sum(own)).join_from(jobs, boards)
    # The planner would otherwise scan the index of all live jobs.
    live = unindexed_text(jobs.c.standing) == Standing.LIVE
    return int(conn.scalar(by_board) or 0) + int(conn.scalar(alone.where(WATCHED_ALONE, live)) or 0)
