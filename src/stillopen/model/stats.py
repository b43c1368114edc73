"""Weeks, and how a job's opening is recorded for the statistics."""

from stillopen.model.times import DAY

WEEK = 7 * DAY
SEEN_OPENING = "seen"
NEVER_SEEN = "never"

_A_MONDAY = 4 * DAY


def week_of(at: float) -> int:
    """Weeks are numbered from 1970, and start on Monday at midnight UTC."""
    return int((at - _A_MONDAY) // WEEK)


def start_of(week: int) -> float:
    return _A_MONDAY + week * WEEK


def opened_in(week: int) -> str:
    return str(week)


def found_open_in(week: int) -> str:
    return f"found-{week}"


def opening_tags(first_seen_at: float, already_open: bool, was_seen: bool) -> list[str]:
    if not was_seen:
        return [NEVER_SEEN]
    week = week_of(first_seen_at)
    return [found_open_in(week)] if already_open else [opened_in(week), SEEN_OPENING]
