"""Bringing a job's next check forward."""

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.standing import Standing
from stillopen.model.times import format_time
from stillopen.store import budgets, due
from stillopen.store.job_lists import JobRow


class Recheck(TypedDict):
    id: str
    lane: str
    not_before: str
    """Now, or the end of the lane's pause."""


def ask_for_recheck(conn: Connection, job: JobRow, now: float) -> Recheck | None:
    """None if neither a listing nor a probe is still to come for this job."""
    read = job.board_due_at is not None
    if job.standing == Standing.REMOVED or not (read or job.probe_due_at is not None):
        return None
    # A board that is due already keeps its place in the queue.
    due.wake_board(conn, job.board_id, now, read and job.board_due_at > now, [job.id])
    key = budgets.lane_key(job.lane)
    budget = budgets.load(conn, [key]).get(key)
    not_before = max(now, budget.penalty.paused_until) if budget else now
    return Recheck(id=job.public_id, lane=job.lane, not_before=format_time(not_before))
