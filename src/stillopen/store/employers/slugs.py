"""Employers' slugs. Each is unique, and one that has been served keeps leading to its employer."""

from collections.abc import Collection, Sequence
from itertools import count

from sqlalchemy import Connection, bindparam, delete, select

from stillopen.store import locks
from stillopen.store.sql import AnyRow, Prepared, insert_or_ignore
from stillopen.store.tables import companies, employer_slugs, employers

_HOLDERS = select(employers).join(employer_slugs).order_by(employers.c.id)
_HOLDERS_OF = Prepared(_HOLDERS.where(employer_slugs.c.slug == bindparam("slug")))
_SHOWN = Prepared(select(companies.c.slug).where(companies.c.slug == bindparam("slug")))
_ADD = Prepared(insert_or_ignore(employer_slugs))
_DELETE = Prepared(delete(employer_slugs).where(employer_slugs.c.slug == bindparam("slug")))


def employer_with(conn: Connection, slug: str) -> AnyRow | None:
    """The employer with this slug, old slug or id. If several share an old slug, the oldest."""
    return conn.execute(_HOLDERS.where(employer_slugs.c.slug == slug)).first()


def owners(conn: Connection, slugs: Sequence[str]) -> dict[str, AnyRow]:
    """The employer whose present slug each of these is."""
    is_own = employer_slugs.c.slug == employers.c.slug
    rows = conn.execute(_HOLDERS.where(employer_slugs.c.slug.in_(slugs), is_own))
    return {row.slug: row for row in rows}


def of_employer(conn: Connection, employer_id: int) -> list[str]:
    query = select(employer_slugs.c.slug).where(employer_slugs.c.employer_id == employer_id)
    return sorted(conn.scalars(query))


def with_others(conn: Connection, given: Sequence[str]) -> tuple[str, ...]:
    """Adds the slugs that the same employers' jobs may be indexed under."""
    named = select(employer_slugs.c.employer_id).where(employer_slugs.c.slug.in_(given))
    # Jobs move to a new slug in batches, so the older ones count while any job has shown them.
    shown = select(companies.c.slug).join(employer_slugs, employer_slugs.c.slug == companies.c.slug)
    # The listing rules test a job before it is indexed, when no job has shown a new slug yet.
    present = select(employers.c.slug).where(employers.c.id.in_(named))
    others = shown.where(employer_slugs.c.employer_id.in_(named)).union(present)
    return tuple(sorted({*given, *conn.scalars(others)}))


def take(conn: Connection, employer_id: int, wanted: str, inherited: Collection[str] = ()) -> str:
    """Gives the employer the slug that it wants, with a number if that one is another's.

    `inherited` are the slugs that its jobs have from before there were employers.
    """
    locks.lock_employer_keys(conn, [wanted.rstrip("-0123456789")])
    numbered = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    slug = next(each for each in numbered if _is_free(conn, each, employer_id, each in inherited))
    _DELETE.run(conn, {"slug": slug})
    add(conn, employer_id, [slug])
    return slug


def inherit(conn: Connection, employer_id: int, inherited: Collection[str]) -> None:
    """Keeps the slugs of its older jobs working, unless one is now another employer's own."""
    query = select(employers.c.slug).join(employer_slugs)
    taken = query.where(employer_slugs.c.slug.in_(inherited), employers.c.slug.in_(inherited))
    add(conn, employer_id, {*inherited} - {*conn.scalars(taken)})


def add(conn: Connection, employer_id: int, slugs: Collection[str]) -> None:
    _ADD.run_each(conn, [{"slug": slug, "employer_id": employer_id} for slug in sorted(slugs)])


def _is_free(conn: Connection, slug: str, employer_id: int, is_inherited: bool) -> bool:
    holders = _HOLDERS_OF.rows(conn, {"slug": slug})
    if is_inherited:
        return all(each.id == employer_id or each.slug != slug for each in holders)
    if holders:
        return [each.id for each in holders] == [employer_id]
    # Jobs that an upgrade has not reached yet may still show it.
    return _SHOWN.first(conn, {"slug": slug}) is None
