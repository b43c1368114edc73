"""Every source, by name."""

from collections.abc import Mapping

from yarl import URL

from stillopen.model.boards import Located
from stillopen.sources import ashby, greenhouse, lever, personio, recruitee
from stillopen.sources.base import Source

SOURCES: Mapping[str, Source] = {
    source.name: source
    for source in (
        ashby.SOURCE,
        greenhouse.SOURCE,
        lever.SOURCE,
        personio.SOURCE,
        recruitee.SOURCE,
    )
}


def locate(url: URL) -> Located | None:
    """The board, and perhaps the job, that a URL names; None if no vendor's host is in it.

    Raises `BadInputError` for a vendor's own URL that names no board. Does no I/O.
    """
    for source in SOURCES.values():
        if located := source.locate(url):
            return located
    return None
