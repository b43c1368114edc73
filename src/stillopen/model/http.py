"""What passes between a source and the gate."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from stillopen.model.observations import Observation

MAX_LISTING_BYTES = 64_000_000
MAX_PAGE_BYTES = 5_000_000
REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})


@dataclass(frozen=True, slots=True)
class Response:
    url: str
    """Where the answer came from, after any redirects."""
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names are lower case."""
    body: bytes = b""
    history: tuple[str, ...] = ()
    """The URLs that redirected here, the requested one first."""
    from_cache: bool = False
    """The gate answered without sending a request, as it does for robots.txt."""
    vendor: str | None = None
    """Whose server answered, where DNS shows it."""

    @property
    def requested_url(self) -> str:
        return self.history[0] if self.history else self.url


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    """Absolute, and already percent-encoded."""
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    """Sent as a POST when given."""
    max_bytes: int = MAX_PAGE_BYTES
    follow: Callable[[str], bool] | None = None
    """Whether to follow a redirect to this URL; if not, the 3xx is the answer. None follows all."""
    is_answer: Callable[[Response], bool] | None = None
    """Picks out the 403s that are the vendor's way of answering, so that they are no refusal."""


Fetch = Callable[[Request], Awaitable[Response]]


class UnreachableError(Exception):
    """No usable answer came. The observation is `blocked` or `error`, never `gone`."""

    def __init__(self, observation: Observation) -> None:
        super().__init__(observation.detail)
        self.observation = observation


class PausedError(Exception):
    """A lane is paused, so nothing was sent and there is nothing to observe."""

    def __init__(self, lane: str, until: float) -> None:
        super().__init__(f"lane {lane} is paused")
        self.lane = lane
        self.until = until
