"""What every source provides."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from yarl import URL

from stillopen.model.boards import Board, Located, Probe, Reading
from stillopen.model.http import Fetch, Response
from stillopen.model.jobs import JobRef


@dataclass(frozen=True, kw_only=True)
class Source:
    """The reader of one kind of board.

    `read` and `probe` let `fetch`'s exceptions pass, and raise nothing of their own whatever the
    server sends.
    """

    name: str
    """Also the vendor's name in the lane table."""
    locate: Callable[[URL], Located | None]
    """None for another's URL; `BadInputError` for one of this vendor's that names no board."""
    read: Callable[[Fetch, Board], Awaitable[Reading]]
    probe: Callable[[Fetch, Board, JobRef], Awaitable[Probe]]
    trusted_probe: bool
    """Whether the probe can prove a job gone. If not, it can only vouch that one is open."""
    lists_jobs: bool = True
    """False where a read only finds jobs or serves as a control, and probes do all verifying."""
    detail: Callable[[Fetch, Board, JobRef], Awaitable[Probe]] | None = None
    """Fetches the rest of a posting that was listed as `partial`. Often the probe itself."""
    embeds: Callable[[Response], Iterable[Board]] | None = None
    """The boards that an employer's page embeds, or is, by marks other than a vendor's URL."""
    locate_custom: Callable[[URL], Located] | None = None
    """For a URL on an employer's own host that is CNAMEd to this vendor."""
