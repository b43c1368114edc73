"""One reading, one transaction: its evidence, the jobs' new states, and their events."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import Connection, func, insert, select

from stillopen.model.boards import Listing, Reading, Unchanged
from stillopen.model.closing import is_collapse, step
from stillopen.model.content import Content
from stillopen.model.observations import Observation, Outcome
from stillopen.model.standing import Change
from stillopen.store import due, evidence, incidents, scheduling
from stillopen.store.evidence import Entry, Look
from stillopen.store.membership import take_in_listing, watched
from stillopen.store.occasions import FOLLOWED, UPDATE_BOARD, Occasion, entry_of, probe_due
from stillopen.store.probing import record_finds
from stillopen.store.statements import AnyRow
from stillopen.store.states import (
    BOARD_STATE_FIELDS,
    JobRecord,
    Presence,
    Watch,
    save_records,
    state_of,
)
from stillopen.store.tables import jobs, memberships

# Losing one or two jobs that were all that a board had is an everyday thing.
_JOBS_LOST_FOR_CANARIES = 3


def record_reading(
    conn: Connection, occasion: Occasion, reading: Reading, contents: Mapping[str, Content]
) -> list[Change] | None:
    """`contents` describes the listing's new and changed postings, by their ids.

    Returns None if the reading is discarded, because the board was removed or read again meanwhile.
    """
    board = FOLLOWED.first(conn, {"board": occasion.board_id})
    if board is None or occasion.is_overtaken_by(board.listing_started_at or 0):
        return None
    records = watched(conn, board.id, Watch.OWN)
    moved: list[JobRecord] = []
    if isinstance(reading, Listing):
        records, moved = take_in_listing(conn, board, reading, contents, records, occasion.at)
    elif isinstance(reading, Observation) and reading.outcome is Outcome.GONE:
        records += watched(conn, board.id, Watch.BOARD)

    entry, values = _judge_reading(conn, board, occasion, reading, records)
    if isinstance(reading, Unchanged) and not records and occasion.lists_jobs:
        # By far the commonest case, and two rows' worth of writing whatever the board's size.
        later = _schedule(conn, board, occasion, reading, values, 0, [])
        UPDATE_BOARD.run(conn, {"board": board.id, **values, **later})
        evidence.append(conn, entry)
        return []
    UPDATE_BOARD.run(conn, {"board": board.id, **values})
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
    interrupted = isinstance(reading, Listing) and reading.interrupted
    touched = {
        r.id: r for r in records if _apply_reading(r, entry, occasion, interrupted) or r.edited
    }
    touched |= {record.id: record for record in moved}
    changes = save_records(conn, list(touched.values()), occasion.at)
    if isinstance(reading, Listing) and (reading.found or reading.recheck or reading.still_linked):
        changes += record_finds(conn, board, occasion, reading, contents)
    if records or changes:
        due.refresh_board(conn, board.id)
    if occasion.lists_jobs or not board.tracked_only:
        later = _schedule(conn, board, occasion, reading, values, len(records), changes)
        UPDATE_BOARD.run(conn, {"board": board.id, **later})
    return changes


def _schedule(
    conn: Connection,
    board: AnyRow,
    occasion: Occasion,
    reading: Reading,
    values: Mapping[str, Any],
    watched_alone: int,
    changes: list[Change],
) -> dict[str, Any]:
    more = isinstance(reading, Listing) and reading.more
    if values["failures"] and not more:
        return scheduling.after_failure(board, occasion, values["failures"])
    opened = 0 if more else changes.count(Change.CREATED)
    live_jobs = values["listed_jobs"] if occasion.lists_jobs else watched_alone + opened
    # What a listing lacks now is counted now, not when a probe has confirmed it.
    missing = max(board.listed_jobs + opened - values["listed_jobs"], 0) * occasion.lists_jobs
    live_jobs = live_jobs or watched_alone
    return scheduling.after_listing(conn, board, occasion, live_jobs, opened + missing, more)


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
        entry = entry_of(Look.NO_LISTING, board, occasion, reading)
        lost = bool(at_stake) if reading.outcome is Outcome.GONE else board.lost_since is not None
        values["failures"] = board.failures + 1
    else:
        interrupted = isinstance(reading, Listing) and reading.interrupted
        values["failures"] = board.failures + 1 if interrupted else 0
        values["listing_started_at"] = occasion.started_at
        incomplete = board.incomplete
        if isinstance(reading, Listing):
            incomplete = reading.incomplete and evidence.storable(reading.incomplete)
            values |= {
                "listed_jobs": len({p.external_id for p in reading.postings} | reading.also_listed),
                "incomplete": incomplete,
                "validator": reading.validator and asdict(reading.validator),
            }
        if reading.memo is not None:
            values["memo"] = dict(reading.memo)
        listed = values["listed_jobs"]
        missing = [record for record in at_stake if record.presence is Presence.ABSENT]
        before = _live_before(conn, occasion, missing) if missing else 0
        lost = incomplete is None and 0 < before <= len(missing)
        lost = lost and not (board.tracked_only and listed)
        entry = replace(
            entry_of(Look.LISTING, board, occasion, _summary(reading, listed, incomplete)),
            complete=incomplete is None,
            collapsed=is_collapse(listed, len(missing), before),
        )
    if not occasion.lists_jobs:
        lost = board.lost_since is not None and bool(at_stake)  # Its probes decide.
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
    if isinstance(reading, Listing) and reading.also_listed and not reading.postings:
        rule = "unreadable_rows"
    detail = f"{listed} job{'' if listed == 1 else 's'} listed"
    if incomplete is not None:
        detail += f"; incomplete: {incomplete}"
    if isinstance(reading, Listing) and reading.summary:
        detail = reading.summary
    return Observation(Outcome.OPEN, rule, detail, reading.url, reading.status)


def _apply_reading(record: JobRecord, entry: Entry, occasion: Occasion, interrupted: bool) -> bool:
    """Says whether anything changed: a crawl tells most of a site's jobs nothing."""
    before = (record.state, record.watch, record.probe_due_at)
    record.take(entry.about(record.presence))
    if entry.kind is Look.LISTING and record.presence is Presence.LISTED and record.wanted:
        record.watch, record.probe_due_at = Watch.BOARD, None
        return True
    record.watch_alone()
    owed, wanted = record.probe_due_at, probe_due(record, occasion)
    state, has_failed = record.state, interrupted or entry.kind is Look.NO_LISTING
    if wanted is not None and state.probed_at is None:
        if state.verified_at is None:
            wanted = 0.0  # Newly tracked and not listed: only its own address can say what it is.
        elif has_failed and not state.gone:
            # The next read will probably list it, for far less than probing every job would cost.
            wanted = state.verified_at + occasion.timing.longest
    # A listing that lacks the job does not pay off a probe that is already due.
    still_owed = wanted is not None and owed is not None and owed <= occasion.at
    record.probe_due_at = owed if still_owed else wanted
    return before != (record.state, record.watch, record.probe_due_at)
