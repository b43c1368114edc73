"""One probe, one transaction: its evidence, the job's new state, and its event."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection, func, select, update

from stillopen.model.boards import Listing, Probe
from stillopen.model.content import Content
from stillopen.model.observations import Outcome
from stillopen.model.standing import Change, Standing
from stillopen.store import due, evidence, following, incidents, locks
from stillopen.store.contents import edit_jobs
from stillopen.store.evidence import Look
from stillopen.store.membership import store_contents
from stillopen.store.occasions import FOLLOWED, Occasion, entry_of, probe_due
from stillopen.store.statements import AnyRow, batches
from stillopen.store.states import (
    JobRecord,
    Watch,
    load_records,
    save_records,
)
from stillopen.store.tables import boards, jobs


def record_probe(
    conn: Connection, occasion: Occasion, job_id: int, probe: Probe, content: Content | None
) -> list[Change]:
    board = FOLLOWED.first(conn, {"board": occasion.board_id})
    [record] = load_records(conn, jobs.c.id == job_id)
    # Another worker's listing has vouched for the job while this probe was under way.
    if board is None or record.watch is Watch.BOARD:
        return []
    if occasion.is_overtaken_by(max(record.state.probed_at or 0, record.state.verified_at or 0)):
        return []
    if _retire_if_moved(conn, record, probe, occasion.at):
        return [Change.WITHDRAWN]
    if content is not None:
        edit_jobs(conn, [(record, content)])
    _apply_probe(conn, board, occasion, record, probe)
    changes = save_records(conn, [record], occasion.at)
    due.refresh_board(conn, board.id)
    return changes


def _apply_probe(
    conn: Connection, board: AnyRow, occasion: Occasion, record: JobRecord, probe: Probe
) -> None:
    is_gone = probe.observation.outcome is Outcome.GONE
    lost = not occasion.lists_jobs and _note_loss(conn, occasion, record, probe.observation.outcome)
    entry = replace(
        entry_of(Look.PROBE, board, occasion, probe.observation),
        job_id=record.id,
        by_status=probe.by_status,
        in_incident=is_gone and incidents.review(conn, board.lane, occasion.at, board_lost=lost),
    )
    evidence.append(conn, entry)
    record.take(entry.about(record.presence))
    record.watch_alone()
    record.probe_due_at = probe_due(record, occasion)


def record_finds(
    conn: Connection,
    board: AnyRow,
    occasion: Occasion,
    listing: Listing,
    contents: Mapping[str, Content],
) -> list[Change]:
    """Jobs that a crawl saw open count as probed, and those that it has doubts about are due."""
    probes = {probe.posting.external_id: probe for probe in listing.found if probe.posting}
    # A page that another board already follows is not followed twice.
    elsewhere = select(jobs.c.url).where(
        jobs.c.board_id != board.id, jobs.c.standing != Standing.REMOVED
    )
    urls = {key: probe.posting.url for key, probe in probes.items() if probe.posting}
    if probes:
        locks.lock_counter(conn)
    taken = {
        url
        for batch in batches(set(urls.values()))
        for url in conn.execute(elsewhere.where(jobs.c.url.in_(batch))).scalars()
    }
    probes = {key: probe for key, probe in probes.items() if urls[key] not in taken}
    records = store_contents(conn, board, probes.keys(), contents, [], occasion.at)
    for record in records:
        _apply_probe(conn, board, occasion, record, probes[record.external_id])
    changes = save_records(conn, records, occasion.at)
    for batch in batches(listing.recheck):
        doubted = (jobs.c.board_id == board.id, jobs.c.external_id.in_(batch), jobs.c.gone == 0)
        due.wake_jobs(conn, 0.0, *doubted)
    for batch in batches(listing.still_linked):
        dormant = (
            jobs.c.board_id == board.id,
            jobs.c.external_id.in_(batch),
            jobs.c.watch == Watch.NONE,
        )
        conn.execute(
            update(jobs)
            .where(*dormant, jobs.c.probe_due_at.is_(None))
            .values(probe_due_at=occasion.at)
        )
    due.refresh_board(conn, board.id)
    return changes


def _note_loss(conn: Connection, occasion: Occasion, record: JobRecord, outcome: Outcome) -> bool:
    """With no listing to empty, a board loses everything when its last undoubted job goes."""
    board = update(boards).where(boards.c.id == occasion.board_id)
    if outcome is Outcome.OPEN:
        conn.execute(board.values(read_at=occasion.at, lost_since=None))
    if outcome is not Outcome.GONE or record.state.closed or record.state.verified_at is None:
        return False
    undoubted = select(jobs.c.id).where(
        jobs.c.board_id == occasion.board_id,
        jobs.c.id != record.id,
        jobs.c.standing == Standing.LIVE,
        jobs.c.verified_at.is_not(None),
        jobs.c.gone == 0,
    )
    lost = conn.execute(undoubted.limit(1)).first() is None
    lost_since = func.coalesce(boards.c.lost_since, occasion.at) if lost else None
    conn.execute(board.values(read_at=occasion.at, lost_since=lost_since))
    return lost


def _retire_if_moved(conn: Connection, record: JobRecord, probe: Probe, now: float) -> bool:
    """A job whose address now redirects to another of its site's is served only as that one."""
    if probe.moved_to in (None, record.external_id):
        return False
    other = select(jobs.c.id).where(
        jobs.c.board_id == record.board_id, jobs.c.external_id == probe.moved_to
    )
    twin_id = conn.execute(other.where(jobs.c.standing == Standing.LIVE)).scalar()
    untracked = update(jobs).where(jobs.c.id == record.id, jobs.c.caller_ids.is_(None))
    if twin_id is None or not conn.execute(untracked.values(twin_id=twin_id)).rowcount:
        return False
    following.stop_following(conn, [record], now)
    due.refresh_board(conn, record.board_id)
    return True
