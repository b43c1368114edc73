"""Taking in a listing: which jobs are new or edited, and which came or went."""

from collections.abc import Mapping, Set

from sqlalchemy import Connection, bindparam, literal_column, select, update

from stillopen.model.boards import Listing
from stillopen.model.content import Content
from stillopen.store.claims import board_of
from stillopen.store.contents import PLACEHOLDER_DIGEST, create_jobs, edit_jobs
from stillopen.store.prepared import Prepared
from stillopen.store.statements import AnyRow, batches
from stillopen.store.states import (
    SELECT_RECORDS,
    JobRecord,
    Presence,
    Watch,
    load_records,
    records_of,
)
from stillopen.store.tables import jobs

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
