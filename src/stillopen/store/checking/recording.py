"""One reading, one transaction: its evidence, the jobs' new states, and their events."""

from collections.abc import Mapping, Set
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sqlalchemy import Connection, bindparam, func, insert, literal_column, select, update

from stillopen.model import schedule
from stillopen.model.boards import CrawlStep, Listing, Probe, Reading, Unchanged
from stillopen.model.closing import is_collapse, step
from stillopen.model.jobs import Change, Content, Standing
from stillopen.model.observations import Observation, Outcome
from stillopen.model.schedule import (
    IntervalPolicy,
    Timing,
    next_probe,
    next_read,
    next_revival_probe,
    next_try,
)
from stillopen.model.times import Clock
from stillopen.store import locks
from stillopen.store.checking import due, evidence, incidents
from stillopen.store.checking.boards import stop_following
from stillopen.store.checking.claims import board_of
from stillopen.store.checking.due import activity_of
from stillopen.store.checking.evidence import ObservationKind, ObservationRow
from stillopen.store.checking.jobs import (
    PLACEHOLDER_DIGEST,
    SELECT_RECORDS,
    JobRecord,
    create_jobs,
    edit_jobs,
    load_records,
    records_of,
    save_records,
    state_of,
)
from stillopen.store.sql import AnyRow, Prepared
from stillopen.store.tables import BOARD_STATE_FIELDS, Presence, Watch, boards, jobs, memberships
from stillopen.util import batches, storable

# What recording a listing and recording a probe have in common.

# The board's row is the lock on all of its jobs.
FOLLOWED = Prepared(
    select(boards)
    .where(boards.c.id == bindparam("board"), boards.c.removed_at.is_(None))
    .with_for_update(key_share=True)
)
UPDATE_BOARD = Prepared(update(boards).where(boards.c.id == bindparam("board")))


@dataclass(frozen=True, slots=True)
class CheckContext:
    """When a look was made, and the terms that applied to it."""

    board_id: int
    started_at: float
    at: float
    timing: Timing
    trusted_probe: bool
    lists_jobs: bool = True
    requests: int = 1
    share: IntervalPolicy = field(default_factory=IntervalPolicy)
    clock: Clock | None = None

    def is_overtaken_by(self, other_at: float) -> bool:
        """A newer look stands, unless it lies in the future because the clock was set back.

        The clock is read afresh: a worker can freeze between making a look and storing it.
        """
        return self.started_at < other_at <= (self.clock() if self.clock else self.at)


def entry_of(
    kind: ObservationKind, board: AnyRow, occasion: CheckContext, observation: Observation
) -> ObservationRow:
    return ObservationRow(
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


def probe_due(record: JobRecord, occasion: CheckContext) -> float | None:
    if not record.is_followed:
        return None
    if record.state.closed and not occasion.lists_jobs:
        return next_revival_probe(record.state, occasion.at, occasion.timing)
    return next_probe(record.state, occasion.timing, record.expires_at)


# Taking in a listing: which jobs are new or edited, and which came or went.

_WATCHED = (jobs.c.board_id == bindparam("board")) & (jobs.c.watch == bindparam("watch"))
# With a partial index on `watch`, SQLite would plan again each time that it was given a value.
_WATCHED_RECORDS = {
    watch: Prepared(
        SELECT_RECORDS.where(
            jobs.c.board_id == bindparam("board"), jobs.c.watch == literal_column(f"'{watch}'")
        )
    )
    for watch in Watch
}
_WATCHED_IDS = select(jobs.c.external_id).where(_WATCHED)


def watched(conn: Connection, board_id: int, watch: Watch) -> list[JobRecord]:
    return records_of(_WATCHED_RECORDS[watch].rows(conn, {"board": board_id}))


def take_in_listing(
    conn: Connection,
    board: AnyRow,
    listing: Listing,
    contents: Mapping[str, Content],
    own: list[JobRecord],
    now: float,
) -> tuple[list[JobRecord], list[JobRecord]]:
    """Returns every job that the listing bears on one by one, and those that came or went."""
    _learn_ids(conn, listing, own)
    listed = {posting.external_id for posting in listing.postings} | listing.also_listed
    before = set(conn.execute(_WATCHED_IDS, {"board": board.id, "watch": Watch.BOARD}).scalars())
    records = store_contents(
        conn, board, (before ^ listed) | (listed & contents.keys()), contents, own, now
    )
    moved = []
    for record in records:
        presence = Presence.LISTED if record.external_id in listed else Presence.ABSENT
        if presence is not record.presence:
            record.presence = presence
            moved.append(record)
    return records, moved


def store_contents(
    conn: Connection,
    board: AnyRow,
    ids: Set[str],
    contents: Mapping[str, Content],
    loaded: list[JobRecord],
    now: float,
) -> list[JobRecord]:
    """Creates or edits the jobs with these ids. Returns them, with those already loaded."""
    records = {record.external_id: record for record in loaded}
    for batch in batches(ids - records.keys()):
        found = load_records(conn, jobs.c.board_id == board.id, jobs.c.external_id.in_(batch))
        records |= {record.external_id: record for record in found}
    given = {key: content for key, content in contents.items() if key in ids}
    edit_jobs(conn, [(records[key], content) for key, content in given.items() if key in records])
    new = {key: content for key, content in given.items() if key not in records}
    created = [] if board.tracked_only else create_jobs(conn, board.id, board_of(board), new, now)
    return [*records.values(), *created]


def _learn_ids(conn: Connection, listing: Listing, own: list[JobRecord]) -> None:
    """A job tracked by a URL that holds only its handle goes by that until a listing has it."""
    unseen = {record.handle: record for record in own if record.digest == PLACEHOLDER_DIGEST}
    for posting in listing.postings if unseen else ():
        record = unseen.get(posting.handle or "")
        if record is None:
            continue
        taken = (jobs.c.board_id == record.board_id) & (jobs.c.external_id == posting.external_id)
        if conn.execute(select(jobs.c.id).where(taken)).first() is None:
            record.external_id = posting.external_id
            this = update(jobs).where(jobs.c.id == record.id)
            conn.execute(this.values(external_id=record.external_id))


# One probe, one transaction: its evidence, the job's new state, and its event.


def record_probe(
    conn: Connection, occasion: CheckContext, job_id: int, probe: Probe, content: Content | None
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
    conn: Connection, board: AnyRow, occasion: CheckContext, record: JobRecord, probe: Probe
) -> None:
    is_gone = probe.observation.outcome is Outcome.GONE
    lost = not occasion.lists_jobs and _note_loss(conn, occasion, record, probe.observation.outcome)
    entry = replace(
        entry_of(ObservationKind.PROBE, board, occasion, probe.observation),
        job_id=record.id,
        by_status=probe.by_status,
        in_incident=is_gone
        and incidents.update_incident(conn, board.lane, occasion.at, board_lost=lost),
    )
    evidence.append(conn, entry)
    record.apply(entry.evidence_for(record.presence))
    record.detach_from_board()
    record.probe_due_at = probe_due(record, occasion)


def record_finds(
    conn: Connection,
    board: AnyRow,
    occasion: CheckContext,
    listing: CrawlStep,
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


def _note_loss(
    conn: Connection, occasion: CheckContext, record: JobRecord, outcome: Outcome
) -> bool:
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
    stop_following(conn, [record], now)
    due.refresh_board(conn, record.board_id)
    return True


# When a board that has just been read is due again.

_NEXT_DEADLINE = Prepared(
    select(func.min(jobs.c.expires_at).label("at")).where(
        jobs.c.board_id == bindparam("board"),
        jobs.c.expires_at > bindparam("now"),
        jobs.c.closed_at_ms.is_(None),
    )
)


def after_failure(board: AnyRow, occasion: CheckContext, failures: int) -> dict[str, Any]:
    """The board's columns. It is urgent only as soon as it was going to be."""
    due_at = next_try(occasion.at, failures, occasion.timing)
    read_by = occasion.at + occasion.timing.longest if board.read_by is None else board.read_by
    return {"read_due_at": due_at, "read_by": max(read_by, due_at)}


def after_listing(
    conn: Connection,
    board: AnyRow,
    occasion: CheckContext,
    live_jobs: int,
    changes: int,
    more: bool,
) -> dict[str, Any]:
    """The board's columns. `more` means that a crawl has yet to finish."""
    at, share, timing = occasion.at, occasion.share, occasion.timing
    activity = schedule.after_read(
        activity_of(board, live_jobs),
        at - (board.verified_at or at),
        live_jobs,
        occasion.requests,
        changes,
    )
    deadline = _NEXT_DEADLINE.first(conn, {"board": board.id, "now": at}).at
    interval = schedule.interval(activity, share, timing)
    due_at = next_read(
        at, schedule.staggered(interval, board.id, at, share, timing), deadline, timing
    )
    return {
        "read_due_at": min(board.read_due_at, at) if more else due_at,
        "read_by": at + schedule.longest_interval(activity, share, timing),
        "read_cost": activity.read_cost,
        "changes": activity.changes,
        "watched_for": activity.watched_for,
    }


# Losing one or two jobs that were all that a board had is an everyday thing.
_JOBS_LOST_FOR_CANARIES = 3


def record_reading(
    conn: Connection, occasion: CheckContext, reading: Reading, contents: Mapping[str, Content]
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
        in_incident = incidents.update_incident(conn, board.lane, occasion.at, board_lost=lost)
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
    if isinstance(reading, CrawlStep) and (
        reading.found or reading.recheck or reading.still_linked
    ):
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
    occasion: CheckContext,
    reading: Reading,
    values: Mapping[str, Any],
    watched_alone: int,
    changes: list[Change],
) -> dict[str, Any]:
    more = isinstance(reading, CrawlStep) and reading.more
    if values["failures"] and not more:
        return after_failure(board, occasion, values["failures"])
    opened = 0 if more else changes.count(Change.CREATED)
    live_jobs = values["listed_jobs"] if occasion.lists_jobs else watched_alone + opened
    # What a listing lacks now is counted now, not when a probe has confirmed it.
    missing = max(board.listed_jobs + opened - values["listed_jobs"], 0) * occasion.lists_jobs
    live_jobs = live_jobs or watched_alone
    return after_listing(conn, board, occasion, live_jobs, opened + missing, more)


def _judge_reading(
    conn: Connection,
    board: AnyRow,
    occasion: CheckContext,
    reading: Reading,
    records: list[JobRecord],
) -> tuple[ObservationRow, dict[str, Any]]:
    """The observation to append, and the board's columns after it."""
    # A tracked URL that was dead from the start is no loss of the board's.
    at_stake = [
        r for r in records if r.state.verified_at and not (r.state.closed or r.state.unlisted)
    ]
    values: dict[str, Any] = {"listed_jobs": board.listed_jobs}
    if isinstance(reading, Observation):
        entry = entry_of(ObservationKind.NO_LISTING, board, occasion, reading)
        lost = bool(at_stake) if reading.outcome is Outcome.GONE else board.lost_since is not None
        values["failures"] = board.failures + 1
    else:
        interrupted = isinstance(reading, Listing) and reading.interrupted
        values["failures"] = board.failures + 1 if interrupted else 0
        values["listing_started_at"] = occasion.started_at
        incomplete = board.incomplete
        if isinstance(reading, Listing):
            incomplete = reading.incomplete and storable(reading.incomplete)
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
            entry_of(
                ObservationKind.LISTING, board, occasion, _summary(reading, listed, incomplete)
            ),
            complete=incomplete is None,
            collapsed=is_collapse(listed, len(missing), before),
        )
    if not occasion.lists_jobs:
        lost = board.lost_since is not None and bool(at_stake)  # Its probes decide.
    state = step(state_of(board, BOARD_STATE_FIELDS), entry.evidence_for(Presence.LISTED))
    return entry, {
        **values,
        **{name: getattr(state, name) for name in BOARD_STATE_FIELDS},
        "read_at": occasion.at,
        "detail": storable(entry.detail),
        "lost_since": (board.lost_since or occasion.at) if lost else None,
    }


def _live_before(conn: Connection, occasion: CheckContext, missing: list[JobRecord]) -> int:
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


def _apply_reading(
    record: JobRecord, entry: ObservationRow, occasion: CheckContext, interrupted: bool
) -> bool:
    """Says whether anything changed: a crawl tells most of a site's jobs nothing."""
    before = (record.state, record.watch, record.probe_due_at)
    record.apply(entry.evidence_for(record.presence))
    if (
        entry.kind is ObservationKind.LISTING
        and record.presence is Presence.LISTED
        and record.is_followed
    ):
        record.watch, record.probe_due_at = Watch.BOARD, None
        return True
    record.detach_from_board()
    owed, wanted = record.probe_due_at, probe_due(record, occasion)
    state, has_failed = record.state, interrupted or entry.kind is ObservationKind.NO_LISTING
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
