"""The stored facts from which `model.diagnosis` works out what is wrong."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, field

from stillopen.model.budget import Budget
from stillopen.model.closing import Hold
from stillopen.model.observations import Outcome


class Look(NamedTuple):
    """The newest observation of a board or a job."""

    outcome: Outcome
    rule: str
    status: int | None
    detail: str


class FailingJobs(NamedTuple):
    """A board's unclosed jobs whose last look showed them neither open nor gone."""

    failing: int
    total: int
    since: float
    """When the most overdue of them was last verified, or else first seen."""
    were_verified: bool
    next_try_at: float | None
    look: Look | None
    """The newest probe of one of them. None if only the board's own read failed."""


class BoardFacts(NamedTuple):
    id: int
    url: str
    name: str
    source: str
    lane: str
    endpoint: str | None
    tracked_only: bool
    added_at: float
    read_at: float | None
    verified_at: float | None
    read_due_at: float | None
    probe_due_at: float | None
    deferred_until: float | None
    """When the pause ends that its last visit met in another lane."""
    failures: int
    incomplete: str | None
    fallback: str | None
    has_jobs: bool
    """Whether any of its jobs is not closed, counting those that another board serves."""
    had_jobs: bool
    points_to_boards: bool
    has_missed_jobs: bool
    """Whether it has never been read itself, but one of its tracked jobs seems gone."""
    look: Look | None
    failing_jobs: FailingJobs | None
    failing_since: float | None
    """The first of the failed reads in a row."""


class Link(NamedTuple):
    """A board that was found on a site, or whose employer's site is crawled to see if it moved."""

    site_id: int
    board_id: int
    is_current: bool
    is_only_reason: bool
    """The operator did not add the board itself."""


class JobFacts(NamedTuple):
    board_id: int
    since: float
    """When it was last verified, or else first seen."""
    shares_board_state: bool
    gone: int
    hold: Hold | None
    probe_due_at: float | None
    look: Look | None
    """Its newest probe, if that came after it was last verified."""


class LaneFacts(Struct, frozen=True):
    budget: Budget = field(default_factory=Budget)
    shared_pauses: Mapping[str, Budget] = field(default_factory=dict)
    """By endpoint, the paused machines that its hosts lead to."""
    refused_since: float | None = None
    incident: tuple[float, float] | None = None
    """When it began, and the latest that it can end."""
    own_trouble_since: float | None = None
    due_at: float | None = None
    """When its next request is due. Known only while it is on trial."""


class Conditions(Struct, frozen=True):
    """What many boards have in common."""

    now: float
    target: float
    checkers_running: int
    checker_seen_at: float | None
    lanes: Mapping[str, LaneFacts]
    """Only those that are not simply running."""
