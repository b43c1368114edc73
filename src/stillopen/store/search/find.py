"""Finds the jobs that a query matches, as keys in the order of its list.

The index settles words and choices exactly. For a range it gives a few jobs too many, which are
then checked on their rows.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from sqlalchemy import ColumnElement, Connection, exists, func, select

from stillopen.model.jobs import Standing
from stillopen.model.query import Choice, Facet, JobQuery, Order, Status, simplified
from stillopen.store.search import fts, terms
from stillopen.store.search.matches import AllOf, AnyOf, Match, Search
from stillopen.store.sql import unindexed_number, unindexed_text
from stillopen.store.tables import WATCHED_ALONE, boards, events, jobs, search_entries, state_column

_END = 2**63 - 1
_SORT_IDS_A_SECOND = 2**30
_FEW_BOARDS = 300
_MANY_BOARDS = 5000
_LIVE, _CLOSED, _STALE = (
    terms.tag_term(Facet.STANDING, each)
    for each in (Standing.LIVE, Standing.CLOSED, Standing.STALE)
)
_STANDINGS = {Status.LIVE: [_LIVE], Status.CLOSED: [_CLOSED], Status.ANY: [_LIVE, _CLOSED, _STALE]}
_NOTHING = AnyOf(())
_PROVIDERS = select(boards.c.source).distinct()


def find_keys(conn: Connection, query: JobQuery, before: int | None, limit: int) -> list[int]:
    below = _END if before is None else before
    found = [
        fts.index_of(conn).find(conn, _search(conn, part, below), limit) for part in _parts(query)
    ]
    return sorted(chain.from_iterable(found), reverse=True)[:limit]


def count_matches(conn: Connection, query: JobQuery) -> int:
    return sum(fts.index_of(conn).count(conn, _search(conn, part, _END)) for part in _parts(query))


def reads_rows(query: JobQuery) -> bool:
    """Such a query costs several times as much for each job that it finds."""
    return bool(_checks(query))


def _parts(query: JobQuery) -> list[JobQuery]:
    if query.order is Order.CLOSED:
        return [replace(query, status=Status.CLOSED)]
    if query.status is Status.ANY and query.verified_after is not None:
        # Only jobs that are not live have this time as terms, so live ones are found apart.
        return [query, replace(query, status=Status.LIVE)]
    return [query]


def _search(conn: Connection, query: JobQuery, before: int) -> Search:
    if any(choice.facet is Facet.PROVIDER for choice in query.choices):
        known = {Facet.PROVIDER: conn.scalars(_PROVIDERS).all()}
        query = replace(query, choices=simplified(query.choices, known))
    verified = _verified_boards(conn, query)

    def checks(key: ColumnElement[int]) -> list[ColumnElement[bool]]:
        found: list[ColumnElement[bool]] = []
        if verified is not None:
            # A narrow index in the list's own order: far cheaper than the job's row.
            among = unindexed_number(search_entries.c.board_id).in_(verified)
            found.append(exists().where(search_entries.c.sort_id == key, among))
        if on_row := _checks(query):
            this = (jobs.c[query.order] == key, jobs.c.board_id == boards.c.id)
            found.append(exists().where(*this, *on_row))
        return found

    return Search(query.order, _match(conn, query, verified), *_key_range(query, before), checks)


def _key_range(query: JobQuery, below: int) -> tuple[int, int]:
    if query.order is Order.POSTED:
        least = math.ceil(query.posted_after or 0) * _SORT_IDS_A_SECOND
    else:
        least = round((query.closed_after or 0) * 1000)
        if query.closed_before is not None:
            below = min(below, round(query.closed_before * 1000))
    return min(max(least, 0), _END), below


def _match(conn: Connection, query: JobQuery, verified: list[int] | None) -> Match:
    words = _words(query)
    others = [*_ranges(conn, query, verified)]
    unwanted: list[Match] = [*map(AllOf, terms.title_phrases(query.title_exclude or ""))]
    dropped: defaultdict[Facet, list[str]] = defaultdict(list)
    for choice in query.choices:
        dropped[choice.facet] += _tag_terms(choice) if choice.exclude else []
    for choice in query.choices:
        if not choice.exclude:
            others.append(AllOf([AnyOf(_tag_terms(choice))], dropped.pop(choice.facet, [])))
    unwanted += chain.from_iterable(dropped.values())
    settled = query.status is Status.ANY and query.verified_after is not None
    standing = AnyOf([_CLOSED, _STALE] if settled else _STANDINGS[query.status])
    # Exclusions hang on one term. If they drop nearly every job, only that term is read to its end.
    if words or (others and not unwanted):
        first, *rest = words + others
    else:
        first, rest = standing, others
    if first is not standing and query.order is Order.POSTED:
        if query.status is Status.LIVE:
            # Most jobs are live, so it is less work to step over the others.
            unwanted += (_CLOSED, _STALE)
        elif query.status is Status.CLOSED:
            rest.append(standing)
    return AllOf([AllOf([first], unwanted), *rest])


def _tag_terms(choice: Choice) -> list[str]:
    return [terms.tag_term(choice.facet, value) for value in choice.values]


def _words(query: JobQuery) -> list[Match]:
    fields = (
        (query.title, terms.title_terms),
        (query.q, terms.headline_terms),
        (query.description_contains, terms.advert_terms),
    )
    found: list[Match] = []
    for typed, terms_of in fields:
        if typed is not None:
            found += terms_of(typed) or [_NOTHING]
    return found


def _ranges(conn: Connection, query: JobQuery, verified: list[int] | None) -> Iterator[Match]:
    if query.min_salary is not None:
        yield AnyOf(terms.PAY_TO.between(query.min_salary, math.inf))
    if query.max_salary is not None:
        yield AnyOf(terms.PAY_FROM.between(0, query.max_salary))
    if query.listed_after is not None:
        yield _since(conn, terms.LISTED, query.listed_after)
    if query.posted_after is not None and query.order is Order.CLOSED:
        yield AnyOf(terms.POSTED.between(query.posted_after, _newest_posting(conn)))
    if (since := query.verified_after) is not None:
        live = query.status is Status.LIVE
        yield _on_boards(verified) if live else _since(conn, terms.LAST_VERIFIED, since)


def _on_boards(board_ids: list[int] | None) -> Match:
    if board_ids is None or len(board_ids) > _FEW_BOARDS:
        return _LIVE
    return AnyOf([terms.tag_term(Facet.BOARD, str(each)) for each in board_ids])


def _since(conn: Connection, scale: terms.Scale, at: float) -> Match:
    # A job is listed, and closed, by an event: no later bucket can hold anything.
    newest = conn.scalar(select(func.max(events.c.at))) or 0
    return AnyOf(scale.between(at, newest))


def _newest_posting(conn: Connection) -> int:
    return int(conn.scalar(select(func.max(search_entries.c.sort_id))) or 0) // _SORT_IDS_A_SECOND


def _verified_boards(conn: Connection, query: JobQuery) -> list[int] | None:
    """The boards with a live job that may pass `verified_after`. None if that narrows little.

    Most jobs are verified through their board, and not written, so no term can hold the time.
    """
    if (since := query.verified_after) is None or query.status is not Status.LIVE:
        return None
    # Boards fail by vendor, so few of one vendor's may pass where many others do.
    of_provider = [
        unindexed_text(boards.c.source).in_(choice.values) != choice.exclude
        for choice in query.choices
        if choice.facet is Facet.PROVIDER
    ]
    # DISTINCT would otherwise scan the index of all jobs by board.
    of_job = select(unindexed_number(jobs.c.board_id)).distinct()
    if of_provider:
        of_job = of_job.where(exists().where(boards.c.id == jobs.c.board_id, *of_provider))
    ways = [
        select(boards.c.id).where(boards.c.verified_at >= since, *of_provider),
        of_job.where(WATCHED_ALONE, jobs.c.verified_at >= since),
    ]
    found: set[int] = set()
    for way in ways:
        found.update(conn.scalars(way.limit(_MANY_BOARDS + 1)).all())
        if len(found) > _MANY_BOARDS:
            return None
    return sorted(found)


def _checks(query: JobQuery) -> list[ColumnElement[bool]]:
    low, high = jobs.c.salary_min_annual_eur, jobs.c.salary_max_annual_eur
    lower_bounds = [
        (func.coalesce(high, low), query.min_salary),
        (jobs.c.listed_at, query.listed_after),
        (state_column("verified_at"), query.verified_after),
        (jobs.c.posted_at, query.posted_after if query.order is Order.CLOSED else None),
    ]
    checks = [column >= bound for column, bound in lower_bounds if bound is not None]
    if query.max_salary is not None:
        checks.append(func.coalesce(low, high) <= query.max_salary)
    return checks
