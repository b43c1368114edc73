"""Reads employers for the operator, with their boards and slugs."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, select

from stillopen.model.employers import sort_key
from stillopen.model.search_text import search_words
from stillopen.store.sql import AnyRow
from stillopen.store.tables import boards, companies, employer_names, employer_slugs, employers

ByEmployer = defaultdict[int, list[str]]


def employer_ids(conn: Connection, words: str | None) -> list[int]:
    """Those that have a followed board, by name. `words` are the starts of words in the name."""
    followed = (
        select(employer_names.c.employer_id).join(boards).where(boards.c.removed_at.is_(None))
    )
    query = select(employers.c.id, employers.c.name, employers.c.slug)
    starts = [f" {word}" for word in search_words(words or "")]
    rows = [
        row
        for row in conn.execute(query.where(employers.c.id.in_(followed)))
        if all(start in " ".join(["", *search_words(f"{row.name} {row.slug}")]) for start in starts)
    ]
    return [row.id for row in sorted(rows, key=lambda row: (sort_key(row.name), row.slug))]


def load(conn: Connection, ids: Sequence[int]) -> tuple[list[AnyRow], ByEmployer, ByEmployer]:
    """The employers in the order given, the addresses of their boards, and their slugs."""
    query = select(employers, companies.c.open_roles, companies.c.logo.label("published_logo"))
    query = query.outerjoin(companies, companies.c.slug == employers.c.slug)
    rows = {row.id: row for row in conn.execute(query.where(employers.c.id.in_(ids)))}
    urls: ByEmployer = defaultdict(list)
    named = select(employer_names.c.employer_id, boards.c.url).join(boards).distinct()
    named = named.where(employer_names.c.employer_id.in_(ids), boards.c.removed_at.is_(None))
    for employer_id, url in conn.execute(named.order_by(boards.c.url)):
        urls[employer_id].append(url)
    slugs: ByEmployer = defaultdict(list)
    # This leaves out ids, which are stored as slugs too.
    shown = select(employer_slugs).join(companies, companies.c.slug == employer_slugs.c.slug)
    for slug, employer_id in conn.execute(shown.where(employer_slugs.c.employer_id.in_(ids))):
        slugs[employer_id].append(slug)
    return [rows[each] for each in ids], urls, slugs


def awaits_upgrade(conn: Connection, slug: str) -> bool:
    """For a slug that no employer has: whether jobs from before there were employers show it."""
    return conn.scalar(select(companies.c.slug).where(companies.c.slug == slug)) is not None
