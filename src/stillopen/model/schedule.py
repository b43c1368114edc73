"""When a board is next read, and when a job next needs a look of its own."""

from dataclasses import dataclass

from stillopen.model.closing import Hold, JobState
from stillopen.model.observations import Outcome
from stillopen.model.times import DAY, HOUR, MINUTE

UNVERIFIED_LIMIT = 30 * DAY


@dataclass(frozen=True, slots=True)
class Timing:
    target: float = 18 * HOUR
    min_interval: float = HOUR
    confirm_after: float = 30 * MINUTE

    @property
    def longest(self) -> float:
        """Short of the target, so that a queue or one failed try does not miss it."""
        return 0.8 * self.target


def next_read(now: float, interval: float, deadline: float | None, timing: Timing) -> float:
    """A passing deadline prompts a re-check."""
    if deadline is not None and deadline > now:
        interval = min(interval, max(deadline - now, timing.min_interval))
    return now + interval


def next_try(now: float, failures: int, timing: Timing) -> float:
    first = min(5 * MINUTE, max(timing.min_interval, 1.0))
    return now + min(first * 2.0 ** min(max(failures - 1, 0), 20), timing.longest)


def next_revival_probe(state: JobState, now: float, timing: Timing) -> float | None:
    """For a closed job that no listing could bring back: ever more rarely, then not at all."""
    lasted = now - (state.first_missed_at or now)
    return now + max(lasted, timing.longest) if lasted < UNVERIFIED_LIMIT else None


def next_probe(state: JobState, timing: Timing, deadline: float | None = None) -> float | None:
    """For a job that the board's newest listing does not vouch for."""
    if state.closed:
        return None
    if state.first_missed_at is None:
        if state.probed_at is None:
            return 0.0
        if state.last_outcome is Outcome.OPEN:
            return next_read(state.probed_at, timing.longest, deadline, timing)
        return next_try(state.probed_at, state.blocked + state.error + state.unclear, timing)

    held_until = state.held_until
    if state.hold is Hold.BOARD_GONE or state.doubted_since is None:
        # An outage looks like this on every board at once, so probing waits for it to pass.
        first = state.first_missed_at + (timing.confirm_after if state.released else timing.longest)
    elif held_until is not None and state.hold is Hold.COLLAPSE:
        first = held_until
    else:
        first = state.doubted_since + timing.confirm_after

    if state.probed_at is None or state.probed_at < first:
        due = first
    else:
        # Waiting as long again as the doubt has lasted doubles the gaps.
        lasted = state.probed_at - state.first_missed_at
        due = state.probed_at + min(max(lasted, timing.confirm_after, 1.0), timing.longest)
    if held_until is not None and (state.probed_at is None or state.probed_at < held_until):
        return min(due, held_until)
    return due
