"""Which source reads a URL or a board."""

from collections.abc import Mapping

from yarl import URL

from stillopen.model.boards import Board, Located
from stillopen.model.errors import BadInputError, StillopenError
from stillopen.model.lanes import LaneSetting, find_lane
from stillopen.model.vendors import refuse_aggregator
from stillopen.sources.careers import page, site
from stillopen.sources.kit.urls import site_board
from stillopen.sources.registry import SOURCES, locate
from stillopen.sources.source import Source

OWN_PAGES = {site.NAME: site.SOURCE, page.NAME: page.SOURCE}
"""The sources for employers' own pages. Any other name is a vendor's, even an unknown one."""


class UnknownSourceError(StillopenError):
    """A newer version stored the board.

    Adding a vendor needs no migration, so the schema check does not catch this.
    """


def locate_board(url: URL) -> Located:
    """A vendor's board if the URL names one, and otherwise the employer's own site."""
    refuse_aggregator(url.raw_host or "")
    return locate(url) or Located(site_board(url))


def locate_job(url: URL) -> Located:
    """A vendor's job, or else a plain page. The result always has a handle."""
    refuse_aggregator(url.raw_host or "")
    located = locate(url) or page.job_at(url)
    if located.handle is None:
        raise BadInputError(f"{url} is a whole board, not one job; `stillopen add` follows boards")
    return located


def source_of(board: Board, *, tracked_only: bool = False) -> Source:
    if board.fallback and board.source in SOURCES:
        return page.SOURCE if tracked_only else site.SOURCE
    source = SOURCES.get(board.source) or OWN_PAGES.get(board.source)
    if source is None:
        raise UnknownSourceError(
            f"this version of stillopen has no source named {board.source!r}; upgrade it"
        )
    return source


def hosted_by(board: Board) -> str | None:
    """The vendor that hosts the board, or None for an employer's own pages."""
    return None if board.source in OWN_PAGES else board.source


def likely_lane(board: Board, settings: Mapping[str, LaneSetting]) -> str:
    """The board's lane judging by its hostname alone, for use before DNS has been queried."""
    return find_lane([board.host], settings, hosted_by(board)).name
