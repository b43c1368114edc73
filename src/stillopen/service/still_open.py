"""Is this job still open? Answered from stored evidence: nothing is fetched."""

from typing import Literal

from sqlalchemy import Connection
from typing_extensions import TypedDict

from stillopen.model.errors import BadInputError
from stillopen.model.standing import Standing
from stillopen.service import story
from stillopen.service.jobs import Job, job_of
from stillopen.service.verification import Verification

Verdict = Literal["open", "gone", "unknown"]

_NOT_FOLLOWED = (
    "This server does not follow that job, so it cannot say. That is no sign it is gone."
)


class Answer(TypedDict):
    verdict: Verdict
    reason: str
    job: Job | None


def still_open(conn: Connection, name: str, target: float, now: float) -> Answer:
    try:
        row = story.find(conn, name)
    except BadInputError:
        return Answer(verdict="unknown", reason=_NOT_FOLLOWED, job=None)
    reason = story.tell(conn, row, target, now).summary
    if row.standing == Standing.REMOVED:
        return Answer(verdict="unknown", reason=reason, job=None)
    job = job_of(row, fresh_since=now - target)
    return Answer(verdict=_verdict(job["verification"]), reason=reason, job=job)


def _verdict(verification: Verification) -> Verdict:
    if verification["state"] == "closed":
        return "gone"
    # One miss does not close a job, but we can no longer vouch for it.
    vouched = verification["state"] == "fresh" and not verification["counters"]["gone"]
    return "open" if vouched else "unknown"
