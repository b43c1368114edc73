"""An employer's own host. DNS may yet show it to be a vendor's board under a custom domain."""

from yarl import URL

from stillopen.model.boards import Board, Probe
from stillopen.model.http import Fetch
from stillopen.model.jobs import JobRef
from stillopen.model.observations import Observation, Outcome
from stillopen.sources.base import Source

NAME = "site"


def board_at(url: URL) -> Board:
    host = url.raw_host or ""
    key = f"{url.host_port_subcomponent}{url.raw_path.rstrip('/')}"
    return Board(source=NAME, key=key, host=host, url=str(url.with_fragment(None)), name=host)


async def _read(fetch: Fetch, board: Board) -> Observation:
    detail = f"{board.host} is not served by a vendor that stillopen can read"
    return Observation(Outcome.UNCLEAR, "no_source", detail, board.url)


async def _probe(fetch: Fetch, board: Board, job: JobRef) -> Probe:
    return Probe(await _read(fetch, board))


SOURCE = Source(name=NAME, locate=lambda url: None, read=_read, probe=_probe, trusted_probe=False)
