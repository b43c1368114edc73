"""Which list a job is on, and the event that each move between lists emits."""

from enum import StrEnum


class Standing(StrEnum):
    LIVE = "live"
    CLOSED = "closed"
    STALE = "stale"
    """Unverified for so long that it has left the default lists. It is not closed."""
    REMOVED = "removed"
    """Its board is no longer followed."""


class Change(StrEnum):
    CREATED = "created"
    UPDATED = "updated"
    DELISTED = "delisted"
    WITHDRAWN = "withdrawn"


def change_of(before: Standing | None, after: Standing, edited: bool) -> Change | None:
    if after is before:
        return Change.UPDATED if edited and after is Standing.LIVE else None
    if after is Standing.LIVE:
        return Change.CREATED
    if after is Standing.CLOSED:
        return Change.DELISTED
    return Change.WITHDRAWN if before is Standing.LIVE else None
