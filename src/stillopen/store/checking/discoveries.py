"""Boards that an employer's site points to, and the jobs that both show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from stillopen.model.boards import Board
from stillopen.model.duplicates import JobSummary, find_twins
from stillopen.store import locks
from stillopen.store.checking import due
from stillopen.store.checking.boards import Added, add_boards, find_board, stop_following
from stillopen.store.checking.jobs import load_records
from stillopen.store.tables import boards, discoveries, jobs
from stillopen.util import batches

_RELATED_SITES = select(discoveries.c.site_id).where(
    (discoveries.c.site_id == bindparam("board")) | (discoveries.c.board_id == bindparam("board"))
)


def lock_family(conn: Connection, board_id: int, found: Sequence[Board]) -> None:
    """Locks every board that this one's listing can affect, in one call to avoid deadlocks."""
    if locks.are_needed(conn):
        sites = conn.scalars(_RELATED_SITES, {"board": board_id}).all()
        known = filter(None, (find_board(conn, b, removed_too=True) for b in found))
        locks.lock_boards(conn, {board_id, *sites, *known})


def record(conn: Connection, site_id: int, found: Sequence[tuple[Board, str]], now: float) -> None:
    """Follow what the site points to now. A board that it has dropped empties by itself."""
    lock_family(conn, site_id, [board for board, _ in found])
    site = conn.execute(select(boards).where(boards.c.id == site_id)).one()
    of_site = discoveries.c.site_id == site_id
    known = set(conn.execute(select(discoveries.c.board_id).where(of_site)).scalars())
    conn.execute(update(discoveries).where(of_site).values(is_current=False))
    for board, lane in found:
        board_id = find_board(conn, board, removed_too=True)
        if board_id in known:
            # It is not added again, because the operator may have removed it.
            this = of_site & (discoveries.c.board_id == board_id)
            conn.execute(update(discoveries).where(this).values(is_current=True))
        elif board_id != site_id and site.removed_at is None:
            board = replace(board, company=site.company, website=site.website or board.website)
            [added] = add_boards(conn, [(board, lane)], now, by_operator=False)
            row = {
                "site_id": site_id,
                "board_id": find_board(conn, board),
                "found_at": now,
            }
            only = added is Added.ADDED
            conn.execute(insert(discoveries), {**row, "is_current": True, "is_only_reason": only})


def found_by(conn: Connection) -> dict[int, list[str]]:
    """For each site, the URLs of the boards that it points to now."""
    query = select(discoveries.c.site_id, boards.c.url).where(discoveries.c.is_current)
    query = query.order_by(discoveries.c.site_id, discoveries.c.board_id)
    found = defaultdict(list)
    for site_id, url in conn.execute(query.join(boards, boards.c.id == discoveries.c.board_id)):
        found[site_id].append(url)
    return found


def forget(conn: Connection, site_id: int) -> list[int]:
    """Deletes the site's discoveries. Returns the boards that were followed only through it."""
    gone = delete(discoveries).where(discoveries.c.site_id == site_id)
    rows = conn.execute(gone.returning(discoveries.c.board_id, discoveries.c.is_only_reason)).all()
    only_through_site = {board_id for board_id, is_only_reason in rows if is_only_reason}
    shared = discoveries.c.board_id.in_(only_through_site)
    conn.execute(update(discoveries).where(shared).values(is_only_reason=True))
    return sorted(
        only_through_site
        - set(conn.execute(select(discoveries.c.board_id).where(shared)).scalars())
    )


def look_again(conn: Connection, board_id: int, site: tuple[Board, str] | None, now: float) -> None:
    """Recrawls the employer's site of an empty or vanished board, to find a new vendor."""
    lock_family(conn, board_id, [site[0]] if site else [])
    sites = select(discoveries.c.site_id).where(discoveries.c.board_id == board_id)
    if conn.execute(sites).first() is None and site is not None:
        add_boards(conn, [site], now, by_operator=False)
        row = {
            "site_id": find_board(conn, site[0]),
            "board_id": board_id,
            "found_at": now,
        }
        conn.execute(insert(discoveries), row)
    followed = boards.c.id.in_(sites) & boards.c.read_due_at.is_not(None)
    conn.execute(update(boards).where(followed).values(read_due_at=0.0))


def match_twins(conn: Connection, board_id: int, now: float) -> None:
    """A job on both an employer's site and its board is served once, from the board."""
    site_ids = set(conn.execute(_RELATED_SITES, {"board": board_id}).scalars())
    locks.lock_boards(conn, site_ids)
    for site_id in sorted(site_ids):
        of_site = (jobs.c.board_id == site_id) & jobs.c.closed_at_ms.is_(None)
        twin_of = dict(conn.execute(select(jobs.c.id, jobs.c.twin_id).where(of_site)).all())
        # `twin_id` also marks a job that redirects within its own site. Leave those as they are.
        siblings = set(conn.execute(select(jobs.c.id).where(jobs.c.board_id == site_id)).scalars())
        twin_of = {job: twin for job, twin in twin_of.items() if twin not in siblings}
        if not twin_of:
            continue
        found = select(discoveries.c.board_id).where(discoveries.c.site_id == site_id)
        listed = jobs.c.board_id.in_(found) & (jobs.c.standing == "live")
        twins = find_twins(_job_summaries(conn, of_site), _job_summaries(conn, listed))
        changed = [job for job, twin in twin_of.items() if twins.get(job) != twin]
        for batch in batches(changed):
            rows = [{"job": job, "twin_id": twins.get(job)} for job in batch]
            conn.execute(update(jobs).where(jobs.c.id == bindparam("job")), rows)
            records = load_records(conn, jobs.c.id.in_(batch))
            # One that has lost its twin is served again only if its own page still shows it.
            without_twin = [each.id for each in records if each.is_followed]
            conn.execute(update(jobs).where(jobs.c.id.in_(without_twin)).values(probe_due_at=now))
            stop_following(conn, [each for each in records if not each.is_followed], now)
        due.refresh_board(conn, site_id)


def _job_summaries(conn: Connection, which: ColumnElement[bool]) -> list[JobSummary]:
    query = select(jobs.c.id, jobs.c.title, jobs.c.city, jobs.c.url, jobs.c.apply_url)
    return [JobSummary(*row) for row in conn.execute(query.where(which).order_by(jobs.c.id))]
