"""One look, one transaction: its evidence, the jobs' new states, and their events."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from stillopen.model.boards import Listing, Probe, Reading, Unchanged
from stillopen.model.closing import is_collapse, step
from stillopen.model.content import Content
from stillopen.model.observations import Observation, Outcome
from stillopen.model.schedule import Timing, next_probe, next_read, next_revival_probe, next_try
from stillopen.model.standing import Change
from stillopen.store import due, evidence, incidents
from stillopen.store.contents import edit_jobs
from stillopen.store.evidence import Entry, Look
from stillopen.store.membership import store_contents, take_in_listing, watched
from stillopen.store.statements import AnyRow, batches
from stillopen.store.states import (
    BOARD_STATE_FIELDS,
    JobRecord,
    Presence,
    Watch,
    load_records,
    save_records,
    state_of,
)
from stillopen.store.tables import boards, jobs, memberships

# Losing one or two jobs that were all that a board had is an everyday thing.
_JOBS_LOST_FOR_CANARIES = 3

_FOLLOWED = select(boards).where(boards.c.id == bindparam("board"), boards.c.removed_at.is_(None))
_UPDATE_BOARD = update(boards).where(boards.c.id == bindparam("board"))
_NEXT_DEADLINE = select(func.min(jobs.c.expires_at)).where(
    jobs.c.board_id == bindparam("board"),
    jobs.c.expires_at > bindparam("now"),
    jobs.c.closed_at_ms.is_(None),
)


@dataclass(frozen=True, slots=True)
class Occasion:
    """When a look was made, and the terms that applied to it."""

    board_id: int
    started_at: float
    at: float
    timing: Timing
    trusted_probe: bool
    lists_jobs: bool = True


def record_reading(
    conn: Connection, occasion: Occasion, reading: Reading, contents: Mapping[str, Content]
) -> list[Change]:
    """`contents` describes the listing's new and changed postings, by their ids."""
    board = conn.execute(_FOLLOWED, {"board": occasion.board_id}).first()
    # A newer listing stands, unless it lies in the future because the clock was set back.
    if board is None or occasion.started_at < (board.listing_started_at or 0) <= occasion.at:
        return []
    records = watched(conn, board.id, Watch.OWN)
    moved: list[JobRecord] = []
    if isinstance(reading, Listing):
        records, moved = take_in_listing(conn, board, reading, contents, records, occasion.at)
    elif isinstance(reading, Observation) and reading.outcome is Outcome.GONE:
        records += watched(conn, board.id, Watch.BOARD)

    entry, values = _judge_reading(conn, board, occasion, reading, records)
    conn.execute(_UPDATE_BOARD, {"board": board.id, **values})
    lost = values["lost_since"] is not None
    if lost and board.lost_since is None and board.listed_jobs >= _JOBS_LOST_FOR_CANARIES:
        incidents.send_canaries(conn, board.lane, occasion.at, occasion.timing.min_interval)
    # Only a board with jobs in doubt can start or end an incident, or be held back by one.
    if records:
        in_incident = incidents.review(conn, board.lane, occasion.at, board_lost=lost)
        entry = replace(entry, in_incident=in_incident)

    number = evidence.append(conn, entry)
    if moved:
        rows = [{"job_id": r.id, "observation_id": number, "presence": r.presence} for r in moved]
        conn.execute(insert(memberships), rows)
    touched = {r.id: r for r in records if _apply_reading(r, entry, occasion) or r.edited}
    touched |= {record.id: record for record in moved}
    changes = save_records(conn, list(touched.values()), occasion.at)
    if isinstance(reading, Listing):
        changes += _record_finds(conn, board, occasion, reading, contents)
    if records or changes:
        due.refresh_board(conn, board.id)
    if occasion.lists_jobs or not board.tracked_only:
        more = isinstance(reading, Listing) and reading.more
        _schedule_read(conn, board, occasion, values, len(records) + len(changes), more)
    return changes


def record_probe(
    conn: Connection, occasion: Occasion, job_id: int, probe: Probe, content: Content | None
) -> list[Change]:
    board = conn.execute(_FOLLOWED, {"board": occasion.board_id}).first()
    [record] = load_records(conn, jobs.c.id == job_id)
    # Another worker's listing has vouched for the job while this probe was under way.
    if board is None or record.watch is Watch.BOARD:
        return []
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
    entry = replace(
        _entry(Look.PROBE, board, occasion, probe.observation),
        job_id=record.id,
        by_status=probe.by_status,
        in_incident=is_gone and incidents.review(conn, board.lane, occasion.at),
    )
    evidence.append(conn, entry)
    record.take(entry.about(record.presence))
    record.watch_alone()
    record.probe_due_at = _next_probe(record, occasion)


def _record_finds(
    conn: Connection,
    board: AnyRow,
    occasion: Occasion,
    listing: Listing,
    contents: Mapping[str, Content],
) -> list[Change]:
    """Jobs that a crawl saw open count as probed, and those that it has doubts about are due."""
    probes = {probe.posting.external_id: probe for probe in listing.found if probe.posting}
    records = store_contents(conn, board, probes.keys(), contents, [], occasion.at)
    for record in records:
        _apply_probe(conn, board, occasion, record, probes[record.external_id])
    changes = save_records(conn, records, occasion.at)
    for batch in batches(listing.recheck):
        doubted = (jobs.c.board_id == board.id, jobs.c.external_id.in_(batch), jobs.c.gone == 0)
        due.wake_jobs(conn, 0.0, *doubted)
    return changes


def _next_probe(record: JobRecord, occasion: Occasion) -> float | None:
    if not record.wanted:
        return None
    if record.state.closed and not occasion.lists_jobs:
        return next_revival_probe(record.state, occasion.at, occasion.timing)
    return next_probe(record.state, occasion.timing, record.expires_at)


def _judge_reading(
    conn: Connection,
    board: AnyRow,
    occasion: Occasion,
    reading: Reading,
    records: list[JobRecord],
) -> tuple[Entry, dict[str, Any]]:
    """The observation to append, and the board's columns after it."""
    # A tracked URL that was dead from the start is no loss of the board's.
    at_stake = [
        r for r in records if r.state.verified_at and not (r.state.closed or r.state.unlisted)
    ]
    values: dict[str, Any] = {"listed_jobs": board.listed_jobs}
    if isinstance(reading, Observation):
        entry = _entry(Look.NO_LISTING, board, occasion, reading)
        lost = bool(at_stake) if reading.outcome is Outcome.GONE else board.lost_since is not None
        values["failures"] = board.failures + 1
    else:
        values |= {"failures": 0, "listing_started_at": occasion.started_at}
        incomplete = board.incomplete
        if isinstance(reading, Listing):
            incomplete = reading.incomplete and evidence.storable(reading.incomplete)
            values |= {
                "listed_jobs": len({p.external_id for p in reading.postings} | reading.also_listed),
                "incomplete": incomplete,
                "validator": reading.validator and asdict(reading.validator),
                "memo": dict(board.memo if reading.memo is None else reading.memo),
            }
        listed = values["listed_jobs"]
        missing = [record for record in at_stake if record.presence is Presence.ABSENT]
        before = _live_before(conn, occasion, missing) if missing else 0
        lost = incomplete is None and 0 < before <= len(missing)
        lost = lost and not (board.tracked_only and listed)
        entry = replace(
            _entry(Look.LISTING, board, occasion, _summary(reading, listed, incomplete)),
            complete=incomplete is None,
            collapsed=is_collapse(listed, len(missing), before),
        )
    state = step(state_of(board, BOARD_STATE_FIELDS), entry.about(Presence.LISTED))
    return entry, {
        **values,
        **{name: getattr(state, name) for name in BOARD_STATE_FIELDS},
        "read_at": occasion.at,
        "detail": evidence.storable(entry.detail),
        "lost_since": (board.lost_since or occasion.at) if lost else None,
    }


def _live_before(conn: Connection, occasion: Occasion, missing: list[JobRecord]) -> int:
    """Jobs that came since the loss do not dilute it: "all gone, all new" is suspect too."""
    since = min(record.state.first_missed_at or occasion.at for record in missing)
    query = select(func.count()).where(
        jobs.c.board_id == occasion.board_id,
        jobs.c.watch.in_([Watch.BOARD, Watch.OWN]),
        jobs.c.closed_at_ms.is_(None),
        ~jobs.c.unlisted,
        jobs.c.first_seen_at < since,
    )
    return max(conn.execute(query).scalar_one(), len(missing))


def _summary(reading: Listing | Unchanged, listed: int, incomplete: str | None) -> Observation:
    rule = "listing" if isinstance(reading, Listing) else "unchanged"
    detail = f"{listed} job{'' if listed == 1 else 's'} listed"
    if incomplete is not None:
        detail += f"; incomplete: {incomplete}"
    if isinstance(reading, Listing) and reading.summary:
        detail = reading.summary
    return Observation(Outcome.OPEN, rule, detail, reading.url, reading.status)


def _entry(kind: Look, board: AnyRow, occasion: Occasion, observation: Observation) -> Entry:
    return Entry(
        board_id=board.id,
        kind=kind,
        at=occasion.at,
        lane=board.lane,
        outcome=observation.outcome,
        rule=observation.rule,
        detail=observation.detail,
        url=observation.url,
        status=observation.status,
        confirm_after=occasion.timing.confirm_after,
        trusted_probe=occasion.trusted_probe,
    )


def _apply_reading(record: JobRecord, entry: Entry, occasion: Occasion) -> bool:
    """Says whether anything changed: a crawl tells most of a site's jobs nothing."""
    before = (record.state, record.watch, record.probe_due_at)
    record.take(entry.about(record.presence))
    if entry.kind is Look.LISTING and record.presence is Presence.LISTED and record.wanted:
        record.watch, record.probe_due_at = Watch.BOARD, None
        return True
    record.watch_alone()
    owed, wanted = record.probe_due_at, _next_probe(record, occasion)
    # A listing that lacks the job does not pay off a probe that is already due.
    still_owed = wanted is not None and owed is not None and owed <= occasion.at
    record.probe_due_at = owed if still_owed else wanted
    return before != (record.state, record.watch, record.probe_due_at)


def _schedule_read(
    conn: Connection,
    board: AnyRow,
    occasion: Occasion,
    values: Mapping[str, Any],
    unlisted_jobs: int,
    more: bool,
) -> None:
    at, timing = occasion.at, occasion.timing
    if more:
        due_at = min(board.read_due_at, at)
    elif values["failures"]:
        due_at = next_try(at, values["failures"], timing)
    else:
        deadline = conn.execute(_NEXT_DEADLINE, {"board": board.id, "now": at}).scalar()
        due_at = next_read(at, max(values["listed_jobs"], unlisted_jobs), deadline, timing)
    conn.execute(_UPDATE_BOARD, {"board": board.id, "read_due_at": due_at})
