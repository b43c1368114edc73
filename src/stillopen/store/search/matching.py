"""Says which of some given jobs match a query, whether or not they are in the index.

It tests each job's own terms against what a search would look for, so the two always agree.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection, select

from stillopen.enrich.place_tags import points_of
from stillopen.model.jobs import Standing
from stillopen.model.query import JobQuery
from stillopen.store.search import indexing
from stillopen.store.search.find import conditions_of, where_match
from stillopen.store.search.matches import AllOf, is_satisfied
from stillopen.store.search.nearby import terms_among
from stillopen.store.search.terms import tags_of, terms_of
from stillopen.store.tables import boards, jobs
from stillopen.util import batches


def matching(conn: Connection, query: JobQuery, job_ids: Iterable[int]) -> set[int]:
    """The jobs that this query for live jobs would find, if they were all live and listed."""
    match, on_row = conditions_of(conn, replace(query, where=()))
    found: set[int] = set()
    for batch in batches(job_ids):
        ids = []
        for job in indexing.load_jobs(conn, batch):
            job.standing, job.not_listed = Standing.LIVE, None
            if query.description_contains is None:
                job.description = None  # Its words take most of the time.
            in_circle = partial(terms_among, points_of(job.places))
            whole = AllOf([match, *(where_match(each, in_circle) for each in query.where)])
            if is_satisfied(whole, set(terms_of(job, tags_of(job)).split())):
                ids.append(job.id)
        if ids and on_row:
            checked = select(jobs.c.id).join_from(jobs, boards).where(jobs.c.id.in_(ids), *on_row)
            ids = list(conn.scalars(checked))
        found.update(ids)
    return found
