"""Finding a stored job by what a caller knows of it."""

from contextlib import suppress

from sqlalchemy import Connection

from stillopen.model.errors import BadInputError
from stillopen.model.page_ids import tracked_url
from stillopen.model.urls import parse_url
from stillopen.model.vendors import VENDOR_DOMAINS
from stillopen.sources.lookup import locate_custom, locate_job
from stillopen.store import following, hosts, tracking


def job_id_at(conn: Connection, url: str) -> int | None:
    """By any spelling of the job's URL. None for text that is no URL, too."""
    with suppress(BadInputError):
        parsed = parse_url(url)
        for spelling in (tracked_url(parsed), str(parsed)):
            if job_id := tracking.job_at(conn, spelling):
                return job_id
        located = locate_job(parsed)
        placed = hosts.load_host(conn, parsed.raw_host or "")
        if placed and placed.lane in VENDOR_DOMAINS:
            located = locate_custom(placed.lane, parsed) or located
        board_id = following.find_board(conn, located.board)
        if board_id and located.handle:
            return tracking.job_with_handle(conn, board_id, located.handle)
    return None


def job_id_of_caller(conn: Connection, caller_id: str) -> int | None:
    """The newest job that was tracked under this id."""
    return tracking.job_of_caller(conn, caller_id) if caller_id.isprintable() else None
