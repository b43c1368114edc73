"""What one pass asks of a lane: a read of every board, and a probe of each job that needs one."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class SlowHost:
    """A host that may take requests more slowly than its lane does."""

    name: str
    boards: int
    requests: float
    crawl_delay: float = 0.0


@dataclass(slots=True)
class Load:
    boards: int = 0
    unread_boards: int = 0
    """Their cost is a guess."""
    jobs: int = 0
    reads: float = 0.0
    """Requests for listings, paging included."""
    probes: float = 0.0
    details: float = 0.0
    """Descriptions still to be fetched. Each costs a request once, when nothing else is due."""
    origins: int = 0
    """Each has its own robots.txt."""
    longest_read: float = 0.0
    """The requests of the largest board, which are sent one after another."""
    latency: float | None = None
    slow_hosts: list[SlowHost] = field(default_factory=list)
    endpoint: str | None = None
    """The busiest machine that it shares with other lanes, whose requests wait in one queue."""
    endpoint_requests: float = 0.0
    endpoint_origins: int = 0
