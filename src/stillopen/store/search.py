"""Finds the jobs that a query matches, as keys in the order of its list.

The index settles words and choices exactly. For a range it gives a few jobs too many, which are
then checked on their rows.
"""

import math
from dataclasses import replace

from sqlalchemy import ColumnElement, CompoundSelect, Connection, func, select, union_all

from stillopen.model.standing import Standing
from stillopen.store import fts, terms
from stillopen.store.fts import AllOf, AnyOf, Match
from stillopen.store.job_query import Facet, JobQuery, Order, Status
from stillopen.store.statements import AnySelect
from stillopen.store.states import state_column
from stillopen.store.tables import boards, events, jobs
from stillopen.store.tables.api import WATCHED_ALONE, search_entries

_END = 2**63 - 1
_SORT_IDS_A_SECOND = 2**30
_FEW_BOARDS = 300
_STANDINGS = {
    Status.LIVE: (Standing.LIVE,),
    Status.CLOSED: (Standing.CLOSED,),
    Status.ANY: (Standing.LIVE, Standing.CLOSED, Standing.STALE),
}


def find_keys(conn: Connection, query: JobQuery, before: int | None, limit: int) -> list[int]:
    return list(conn.scalars(_keys(conn, query, before, limit)))


def count_matches(conn: Connection, query: JobQuery) -> int:
    found = _keys(conn, query, None, _END).subquery()
    return conn.execute(select(func.count()).select_from(found)).scalar_one()


def _keys(conn: Connection, query: JobQuery, before: int | None, limit: int) -> AnySelect:
    if query.order is Order.CLOSED:
        query = replace(query, status=Status.CLOSED)
    least, below = _key_range(query, _END if before is None else before)
    match, checks = _match(conn, query), _checks(query)
    if not checks:
        return fts.keys_matching(query.order, match, least, below, limit)
    found = fts.keys_matching(query.order, match, least, below, -1).subquery()
    statement = (
        select(found.c.key)
        .join_from(found, search_entries, search_entries.c[query.order] == found.c.key)
        .join(jobs, jobs.c.id == search_entries.c.job_id)
        .join(boards, boards.c.id == jobs.c.board_id)
        .where(*checks)
        .order_by(found.c.key.desc())
    )
    return statement.limit(limit)


def _key_range(query: JobQuery, below: int) -> tuple[int, int]:
    if query.order is Order.POSTED:
        least = math.ceil(query.posted_after or 0) * _SORT_IDS_A_SECOND
    else:
        least = round((query.closed_after or 0) * 1000)
        if query.closed_before is not None:
            below = min(below, round(query.closed_before * 1000))
    return min(max(least, 0), _END), below


def _match(conn: Connection, query: JobQuery) -> Match:
    wanted: list[Match] = []
    unwanted: list[Match] = []
    for choice in query.choices:
        found = [terms.tag_term(choice.facet, value) for value in choice.values]
        if choice.exclude:
            unwanted += found
        else:
            wanted.append(AnyOf(found))
    if query.q is not None:
        wanted.append(AllOf(terms.headline_terms(query.q)))
    if query.title is not None:
        wanted.append(AllOf([AllOf(each) for each in terms.title_phrases(query.title)]))
    if query.title_exclude is not None:
        unwanted += map(AllOf, terms.title_phrases(query.title_exclude))
    if query.description_contains is not None:
        wanted.append(AllOf(terms.advert_terms(query.description_contains)))
    if query.min_salary is not None:
        wanted.append(AnyOf(terms.PAY_TO.between(query.min_salary, math.inf)))
    if query.max_salary is not None:
        wanted.append(AnyOf(terms.PAY_FROM.between(0, query.max_salary)))
    if query.listed_after is not None:
        wanted.append(_since(conn, terms.LISTED, query.listed_after))
    if query.posted_after is not None and query.order is Order.CLOSED:
        wanted.append(AnyOf(terms.POSTED.between(query.posted_after, _newest_posting(conn))))
    standings = [_standing(conn, query, each) for each in _STANDINGS[query.status]]
    return AllOf([*wanted, AnyOf(standings)], unwanted)


def _standing(conn: Connection, query: JobQuery, standing: Standing) -> Match:
    term = terms.tag_term(Facet.STANDING, standing)
    if query.verified_after is None:
        return term
    if standing is Standing.CLOSED:
        return AllOf([term, _since(conn, terms.LAST_VERIFIED, query.verified_after)])
    # Where many boards pass, a page fills before many jobs have been checked in vain.
    ids = conn.scalars(_verified_boards(query.verified_after).limit(_FEW_BOARDS + 1)).all()
    if len(ids) > _FEW_BOARDS:
        return term
    return AllOf([term, AnyOf([terms.tag_term(Facet.BOARD, str(each)) for each in ids])])


def _since(conn: Connection, scale: terms.Scale, at: float) -> Match:
    # A job is listed, and closed, by an event: no later bucket can hold anything.
    newest = conn.scalar(select(func.max(events.c.at))) or 0
    return AnyOf(scale.between(at, newest))


def _newest_posting(conn: Connection) -> int:
    return int(conn.scalar(select(func.max(search_entries.c.sort_id))) or 0) // _SORT_IDS_A_SECOND


def _verified_boards(at: float) -> CompoundSelect[int]:
    return union_all(
        select(boards.c.id).where(boards.c.verified_at >= at),
        select(jobs.c.board_id).where(WATCHED_ALONE, jobs.c.verified_at >= at).distinct(),
    )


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
