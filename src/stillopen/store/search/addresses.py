"""The jobs that an address may name. Every query here reads only a small range of an index."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, or_, select, union_all

from stillopen.store.tables import Watch, boards, jobs, tracked

_MAX_CANDIDATES = 200
_STEMS = 8
# A stem is followed by a fragment, a session id or a query. These are their ranges of characters.
_RANGES = (("#", "$"), (";", "@"))


class Candidate(NamedTuple):
    id: int
    url: str
    title: str
    external_id: str
    handle: str
    standing: str
    source: str
    host: str
    board_url: str
    website: str | None


def _select(*conditions: ColumnElement[bool]) -> Any:
    of_board = (boards.c.source, boards.c.host, boards.c.url.label("board_url"), boards.c.website)
    query = select(*(jobs.c[name] for name in Candidate._fields[:6]), *of_board)
    # A job that is neither closed nor watched was only staged, and has never been served.
    was_served = or_(jobs.c.watch != Watch.NONE, jobs.c.closed_at_ms.is_not(None))
    return query.join_from(jobs, boards).where(was_served, *conditions)


def _any_of(name: str) -> Any:
    return bindparam(name, expanding=True)


_TRACKED = _select(
    jobs.c.id.in_(select(tracked.c.job_id).where(tracked.c.url.in_(_any_of("urls"))))
)
_AT = _select(jobs.c.url.in_(_any_of("urls")))
_FORMERLY_AT = _select(jobs.c.former_page == bindparam("page"))
_ON_BOARD = _select(jobs.c.handle == bindparam("handle"), jobs.c.board_id == bindparam("board"))
_WITH_HANDLES = _select(
    jobs.c.handle.in_(_any_of("handles")),
    boards.c.source.in_(_any_of("sources")),
).limit(5 * _MAX_CANDIDATES)
_URLS_UNDER = union_all(
    *(
        select(jobs.c.url).where(
            jobs.c.url >= bindparam(f"from{n}"),
            jobs.c.url < bindparam(f"to{n}"),
            jobs.c.url.like(bindparam("pattern")),
        )
        for n in range(_STEMS * len(_RANGES))
    )
).limit(_MAX_CANDIDATES)


def tracked_at(conn: Connection, urls: Sequence[str]) -> list[Candidate]:
    return _run(conn, _TRACKED, urls=urls)


def at(conn: Connection, urls: Sequence[str]) -> list[Candidate]:
    return _run(conn, _AT, urls=urls) if urls else []


def urls_under(conn: Connection, stems: Sequence[str], word: str) -> list[str]:
    """The stored URLs that add a query or fragment to one of eight stems, and have this word."""
    bounds = [(stem + first, stem + last) for stem in stems for first, last in _RANGES]
    values = {"pattern": f"%{word}%"}
    for n, (first, last) in enumerate(bounds):
        values |= {f"from{n}": first, f"to{n}": last}
    return list(conn.scalars(_URLS_UNDER, values))


def formerly_at(conn: Connection, page: str) -> list[Candidate]:
    """The jobs that had this `page_id` before they moved to a vendor's source."""
    return _run(conn, _FORMERLY_AT, page=page)


def on_board(conn: Connection, board_id: int, handle: str) -> list[Candidate]:
    return _run(conn, _ON_BOARD, board=board_id, handle=handle)


def with_handles(
    conn: Connection, handles: Sequence[str], sources: Sequence[str]
) -> list[Candidate]:
    return _run(conn, _WITH_HANDLES, handles=handles, sources=sources) if handles else []


def _run(conn: Connection, statement: Any, **values: object) -> list[Candidate]:
    return [Candidate(*row) for row in conn.execute(statement, values)]
