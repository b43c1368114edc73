"""Storing a reading together with what it means for the boards around it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from stillopen.enrich.describe import digest_of
from stillopen.model.boards import Board, Listing, Reading
from stillopen.model.content import Content
from stillopen.model.jobs import Posting
from stillopen.model.observations import Observation, Outcome
from stillopen.model.standing import Change
from stillopen.model.urls import parse_url
from stillopen.settings import Settings
from stillopen.sources.careers import site
from stillopen.sources.lookup import hosted_by, likely_lane
from stillopen.store import details, discoveries
from stillopen.store.claims import Claim
from stillopen.store.occasions import Occasion
from stillopen.store.recording import record_reading


def record(
    conn: Connection,
    claim: Claim,
    occasion: Occasion,
    reading: Reading,
    contents: Mapping[str, Content],
    rows: Sequence[Posting],
    settings: Settings,
) -> list[Change]:
    """`rows` are the new or changed postings that still lack their details."""
    if isinstance(reading, Listing):
        discoveries.lock_family(conn, claim.id, reading.boards)
    changes = record_reading(conn, occasion, reading, contents)
    if changes is None:
        return []
    if rows:
        details.queue(conn, claim.id, rows, {row.external_id: digest_of(row) for row in rows})
    if isinstance(reading, Listing) and reading.boards:
        found = [_with_lane(board, settings) for board in reading.boards]
        discoveries.record(conn, claim.id, found, occasion.at)
    if hosted_by(claim.board) and not claim.tracked_only and _went_quiet(claim, reading):
        discoveries.look_again(conn, claim.id, _employers_site(claim.board, settings), occasion.at)
    if changes or isinstance(reading, Listing):
        discoveries.match_twins(conn, claim.id, occasion.at)
    return changes


def _went_quiet(claim: Claim, reading: Reading) -> bool:
    """Only when it is news, or an empty board would send us to its employer's site every time."""
    if isinstance(reading, Observation):
        # Workday answers so for a tenant that has moved to another of its data centres.
        is_missing = reading.outcome is Outcome.GONE or reading.rule == "unknown_tenant"
        return is_missing and claim.last_outcome is not reading.outcome
    is_empty = isinstance(reading, Listing) and not (reading.postings or reading.also_listed)
    return is_empty and claim.listed_jobs > 0


def _employers_site(board: Board, settings: Settings) -> tuple[Board, str] | None:
    if board.website is None:
        return None
    home = site.board_at(parse_url(board.website))
    return _with_lane(replace(home, company=board.company, website=board.website), settings)


def _with_lane(board: Board, settings: Settings) -> tuple[Board, str]:
    return board, likely_lane(board, settings.lanes)
