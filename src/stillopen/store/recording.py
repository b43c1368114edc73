"""One look, one transaction: its evidence, the jobs' new states, and their events."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, select, update

from stillopen.model.boards import Listing, Probe, Reading, Unchanged
from stillopen.model.closing import is_collapse, step
from stillopen.model.content import Content
from stillopen.model.observations import Observation, Outcome
from stillopen.model.schedule import Timing, next_probe, next_read, next_try
from stillopen.model.standing import Change
from stillopen.store import due, evidence, incidents
from stillopen.store.claims import board_of
from stillopen.store.contents import create_jobs, edit_jobs
from stillopen.store.evidence import Entry, Look
from stillopen.store.statements import AnyRow, batches
from stillopen.store.states import (
    BOARD_STATE_FIELDS,
    SELECT_RECORDS,
    JobRecord,
    Presence,
    Watch,
    load_records,
    records_of,
    save_records,
    state_of,
)
from stillopen.store.tables import boards, jobs, memberships

# Losing one or two jobs that were all that a board had is an everyday thing.
_JOBS_LOST_FOR_CANARIES = 3

_FOLLOWED = select(boards).where(boards.c.id == bindparam("board"), boards.c.removed_at.is_(None))
_UPDATE_BOARD = update(boards).where(boards.c.id == bindparam("board"))
_WATCHED = (jobs.c.board_id == bindparam("board")) & (jobs.c.watch == bindparam("watch"))
_WATCHED_RECORDS = SELECT_RECORDS.where(_WATCHED)
_WATCHED_IDS = select(jobs.c.external_id).where(_WATCHED)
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


def record_reading(
    conn: Connection, occasion: Occasion, reading: Reading, contents: Mapping[str, Content]
) -> list[Change]:
    """`contents` describes the listing's new and changed postings, by their ids."""
    board = conn.execute(_FOLLOWED, {"board": occasion.board_id}).first()
    if board is None or occasion.started_at < (board.listing_started_at or 0):
        return []
    records = _watched(conn, board.id, Watch.OWN)
    moved: list[JobRecord] = []
    if isinstance(reading, Listing):
        records, moved = _take_in_listing(conn, board, reading, contents, records, occasion.at)
    elif isinstance(reading, Observation) and reading.outcome is Outcome.GONE:
        records += _watched(conn, board.id, Watch.BOARD)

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
    for record in records:
        _apply_reading(record, entry, occasion)
    changes = save_records(conn, records, occasion.at)
    if records:
        due.refresh_board(conn, board.id)
    _schedule_read(conn, occasion, values, len(records))
    return changes


def record_probe(
    conn: Connection, occasion: Occasion, job_id: int, probe: Probe, content: Content | None
) -> list[Change]:
    board = conn.execute(_FOLLOWED, {"board": occasion.board_id}).first()
    [record] = load_records(conn, jobs.c.id == job_id)
    # Another worker's listing has vouched for the job while this probe was under way.
    if board is None or record.watch is Watch.BOARD:
        return []
    entry = replace(
        _entry(Look.PROBE, board, occasion, probe.observation),
        job_id=job_id,
        by_status=probe.by_status,
        in_incident=incidents.review(conn, board.lane, occasion.at),
    )
    evidence.append(conn, entry)
    if content is not None:
        edit_jobs(conn, [(record, content)])
    record.take(entry.about(record.presence))
    record.watch_alone()
    record.probe_due_at = next_probe(record.state, occasion.timing)
    changes = save_records(conn, [record], occasion.at)
    due.refresh_board(conn, board.id)
    return changes


def _watched(conn: Connection, board_id: int, watch: Watch) -> list[JobRecord]:
    return records_of(conn.execute(_WATCHED_RECORDS, {"board": board_id, "watch": watch}))


def _take_in_listing(
    conn: Connection,
    board: AnyRow,
    listing: Listing,
    contents: Mapping[str, Content],
    own: list[JobRecord],
    now: float,
) -> tuple[list[JobRecord], list[JobRecord]]:
    """Store the new and edited jobs. Returns every job to write, and those that came or went."""
    listed = {posting.external_id for posting in listing.postings} | listing.also_listed
    watched = set(conn.execute(_WATCHED_IDS, {"board": board.id, "watch": Watch.BOARD}).scalars())
    records = {record.external_id: record for record in own}
    for batch in batches(((watched ^ listed) | contents.keys()) - records.keys()):
        found = load_records(conn, jobs.c.board_id == board.id, jobs.c.external_id.in_(batch))
        records |= {record.external_id: record for record in found}
    edit_jobs(
        conn, [(records[key], content) for key, content in contents.items() if key in records]
    )
    new = {key: content for key, content in contents.items() if key not in records}
    everyone = [*records.values(), *create_jobs(conn, board.id, board_of(board), new, now)]
    moved = []
    for record in everyone:
        presence = Presence.LISTED if record.external_id in listed else Presence.ABSENT
        if presence is not record.presence:
            record.presence = presence
            moved.append(record)
    return everyone, moved


def _judge_reading(
    conn: Connection,
    board: AnyRow,
    occasion: Occasion,
    reading: Reading,
    records: list[JobRecord],
) -> tuple[Entry, dict[str, Any]]:
    """The observation to append, and the board's columns after it."""
    at_stake = [r for r in records if not r.state.closed and not r.state.unlisted]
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


def _apply_reading(record: JobRecord, entry: Entry, occasion: Occasion) -> None:
    record.take(entry.about(record.presence))
    if entry.kind is Look.LISTING and record.presence is Presence.LISTED:
        record.watch, record.probe_due_at = Watch.BOARD, None
        return
    record.watch_alone()
    owed = record.probe_due_at
    wanted = next_probe(record.state, occasion.timing)
    # A listing that lacks the job does not pay off a probe that is already due.
    still_owed = wanted is not None and owed is not None and owed <= occasion.at
    record.probe_due_at = owed if still_owed else wanted


def _schedule_read(
    conn: Connection, occasion: Occasion, values: Mapping[str, Any], in_doubt: int
) -> None:
    at, timing = occasion.at, occasion.timing
    if values["failures"]:
        due_at = next_try(at, values["failures"], timing)
    else:
        deadline = conn.execute(_NEXT_DEADLINE, {"board": occasion.board_id, "now": at}).scalar()
        due_at = next_read(at, max(values["listed_jobs"], in_doubt), deadline, timing)
    conn.execute(_UPDATE_BOARD, {"board": occasion.board_id, "read_due_at": due_at})
