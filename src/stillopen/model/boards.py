"""A board, and what reading it or probing one of its jobs can return."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stillopen.model.jobs import JobRef, Posting
from stillopen.model.observations import Observation


@dataclass(frozen=True, slots=True)
class Validator:
    """Lets the next read of this URL notice that nothing changed."""

    url: str
    digest: str
    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Board:
    source: str
    key: str
    """Unique within the source, and the same for every way of writing the board's URL."""
    host: str
    """The host that serves its listing, and so names its lane."""
    url: str
    """The board as a person would open it."""
    name: str
    """Stands in for the company's name until the employer publishes one."""
    company: str | None = None
    """The name that the operator gave, which outranks any that is published."""
    website: str | None = None
    memo: Mapping[str, str] = field(default_factory=dict)
    """What the source remembers between reads, such as the route that works."""
    validator: Validator | None = None
    """From the newest listing."""
    siblings: tuple[JobRef, ...] = ()
    """Jobs last seen open, which can serve as a control where there is no real listing."""


@dataclass(frozen=True, slots=True)
class Located:
    """What a pasted URL names."""

    board: Board
    handle: str | None = None
    """Set when the URL is one job's."""


@dataclass(frozen=True, slots=True)
class Probe:
    observation: Observation
    posting: Posting | None = None
    """The job as this look showed it, if it showed all of it."""
    by_status: bool = False
    """The `gone` came from a status field that the employer set."""
    moved_to: str | None = None
    """The id that the job would have at the address to which it now redirects."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    url: str
    status: int
    postings: tuple[Posting, ...]
    """No id appears twice."""
    also_listed: frozenset[str] = frozenset()
    """Ids that are on the board without a posting to store: malformed rows, link-only jobs."""
    incomplete: str | None = None
    """Why absence from this listing proves nothing. None only when it is proved complete."""
    validator: Validator | None = None
    memo: Mapping[str, str] | None = None
    """Replaces the board's memo when given."""
    boards: tuple[Board, ...] = ()
    """Boards that this one points to, and which are to be followed in its stead or beside it."""
    interrupted: bool = False
    """Incomplete through a passing failure, so reading again is cheaper than probing the rest."""
    summary: str | None = None
    """For a person, where a count of the postings would mislead."""


@dataclass(frozen=True, slots=True, kw_only=True)
class CrawlStep(Listing):
    """The result of one step of crawling a career site. It has no postings and is never complete.

    It is a listing because it shows that the site works, and so is a control for later probes.
    """

    found: tuple[Probe, ...] = ()
    """Jobs that the crawl saw open on the site's pages, each with its posting."""
    recheck: frozenset[str] = frozenset()
    """Ids of jobs that should be probed now. This is only a hint, and never evidence."""
    still_linked: frozenset[str] = frozenset()
    """Ids of jobs that the site still links to, to be probed even if they closed long ago."""
    more: bool = False
    """Whether the crawl is unfinished, so that its next step is due at once."""


@dataclass(frozen=True, slots=True)
class Unchanged:
    """A 304 or an equal body: the board's newest listing stands, absences included."""

    url: str
    status: int
    memo: Mapping[str, str] | None = None
    """Replaces the board's memo when given."""


Reading = Listing | Unchanged | Observation
"""An observation here is a read that gave no listing; `gone` says so of the board itself."""
