"""Stored times that lie in the future, or did until they were repaired."""

from collections.abc import Iterator

from stillopen.model.advice import command
from stillopen.model.findings import Finding, Topic
from stillopen.model.times import format_duration, format_optional_time
from stillopen.review.context import ReviewContext
from stillopen.store import clock_repair


def find(context: ReviewContext) -> Iterator[Finding]:
    with context.db.reading() as conn:
        fault = clock_repair.current_fault(conn, context.now)
    if fault is None:
        return
    ahead, repaired_at = format_duration(fault.ahead), format_optional_time(fault.repaired_at)
    if repaired_at:
        summary = f"Stored times lay up to {ahead} in the future, until a repair at {repaired_at}."
        next_step = "The jobs that they concern are being checked again."
    else:
        summary = f"Stored times lie up to {ahead} in the future, so their jobs are unverified."
        next_step = f"Then {command('sweep')} or a worker repairs them."
    yield Finding(
        kind=Topic.CLOCK,
        serious=repaired_at is None,
        summary=f"{summary} The clock was fast, or is slow now.",
        advice=f"See that the clock is right, and is kept so by NTP. {next_step}",
        facts={"seconds_ahead": round(fault.ahead), "repaired_at": repaired_at},
    )
