"""What to store for a tracked URL, and moving it once DNS shows its host to be a vendor's."""

from dataclasses import replace

from sqlalchemy import Connection

from stillopen.enrich.describe import describe
from stillopen.model.boards import Located
from stillopen.model.errors import BadInputError
from stillopen.model.jobs import Posting
from stillopen.model.lanes import find_lane
from stillopen.model.links import JobLink
from stillopen.model.page_ids import tracked_url
from stillopen.model.urls import parse_url
from stillopen.settings import Settings
from stillopen.sources.lookup import locate_custom, locate_job, source_of
from stillopen.store import tracking
from stillopen.store.contents import PLACEHOLDER_DIGEST
from stillopen.store.evidence import storable
from stillopen.store.statements import batches

_MAX_ID_LENGTH = 200
_MAX_HANDLE_LENGTH = 600


def wanted_for(
    link: JobLink, settings: Settings, located: Located | None = None
) -> tracking.Wanted:
    url = parse_url(link.url)
    located = located or locate_job(url)
    caller_id, board = link.id or "", located.board
    if len(caller_id) > _MAX_ID_LENGTH or not caller_id.isprintable():
        raise BadInputError(f"an id must be at most {_MAX_ID_LENGTH} printable characters")
    if len(located.handle or "") > _MAX_HANDLE_LENGTH:
        raise BadInputError(f"the job's id in it is longer than {_MAX_HANDLE_LENGTH} characters")
    address, title = tracked_url(url), storable(link.title or "").strip()
    posting = Posting(external_id=located.handle or "", title=title, url=address)
    # Until the job is seen, its address stands in for a missing title.
    content = replace(
        describe(posting, board, 0), title=title or address, digest=PLACEHOLDER_DIGEST
    )
    lane = find_lane([board.host], settings.lanes).name
    return tracking.Wanted(address, caller_id, board, lane, source_of(board).lists_jobs, content)


def move_to_vendor(
    conn: Connection, board_id: int, vendor: str | None, settings: Settings, now: float
) -> bool:
    """Tracks the board's URLs afresh, through the vendor's source. Says whether any moved."""
    moving = []
    for url, caller_id, title in tracking.links_on(conn, board_id):
        located = locate_custom(vendor, parse_url(url))
        if located and located.handle:
            link = JobLink(url, None if title == url else title, caller_id)
            moving.append(wanted_for(link, settings, located))
    for each in moving:
        tracking.untrack(conn, each.url, now)
    for batch in batches(moving):
        tracking.track(conn, batch, now)
    return bool(moving)
