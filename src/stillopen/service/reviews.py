"""Making reviews: on demand, and once a day by whichever checker gets there first."""

import asyncio
import logging
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from stillopen.gate.network import Network
from stillopen.model.errors import StorageError
from stillopen.model.findings import Finding, Review, Topic
from stillopen.model.times import DAY, HOUR, MINUTE
from stillopen.service.delivery import post_due_reviews
from stillopen.settings import Settings
from stillopen.store import chores, reviews
from stillopen.store.database import Database
from stillopen.util import counted

log = logging.getLogger(__name__)

_POLL = 10 * MINUTE
# The review is leased, so a worker that dies during it only delays it by this much.
_LEASE_CHORE, _LEASE = "review:turn", 30 * MINUTE
# Less than a day, because a daily cron job sometimes starts a little early.
_BETWEEN_SWEEPS = DAY - HOUR


def review(db: Database, settings: Settings, now: float, *, audit_all: bool = False) -> Review:
    findings = [each for step in _steps(db, settings, now, audit_all) for each in step]
    return db.transact(_save, settings, now, findings)


def latest(db: Database) -> Review | None:
    with db.reading() as conn:
        return reviews.latest(conn)


def history(db: Database) -> list[Review]:
    with db.reading() as conn:
        return reviews.recent(conn)


async def review_for_ever(db: Database, network: Network, settings: Settings) -> None:
    # Wait before the first review, so that the checker can catch up after being switched off.
    poll = wait = min(max(settings.min_interval, 1.0), _POLL)
    while True:
        await asyncio.sleep(wait)
        next_at = await _review_and_post(db, network, settings, DAY)
        wait = min(max(next_at - network.clock(), 1.0), poll) if next_at else poll


async def review_after_sweep(db: Database, network: Network, settings: Settings) -> None:
    # A sweep names these employers itself.
    await _review_and_post(db, network, settings, _BETWEEN_SWEEPS, Topic.FAILING_EMPLOYERS)


async def _review_and_post(
    db: Database, network: Network, settings: Settings, every: float, skipping: Topic | None = None
) -> float | None:
    """Runs and posts a due review, and returns when to call again. Errors are only logged."""
    try:
        if result := await _review_if_due(db, settings, network.clock(), every):
            _log_findings(result, skipping)
        await post_due_reviews(db, network, settings)
        post_due_at = (
            db.read_on_loop(reviews.first_post_due_at) if settings.review_webhook else None
        )
        times = (post_due_at, db.read_on_loop(reviews.daily_due_at))
        return min((at for at in times if at and at > network.clock()), default=None)
    except StorageError as error:
        log.warning("the daily review must wait: %s", error)
    except Exception:
        log.exception("a bug stopped the daily review")
    return None


async def _review_if_due(
    db: Database, settings: Settings, now: float, every: float
) -> Review | None:
    due_at = db.read_on_loop(reviews.daily_due_at)
    # A due time more than two periods away means that the clock was set back, so it is ignored.
    if due_at is not None and now < due_at <= now + 2 * every:
        return None
    if not await db.write(chores.claim_chore, _LEASE_CHORE, now, _LEASE):
        return None
    findings: list[Finding] = []
    steps = _steps(db, settings, now, audit_all=False)
    # Each step is awaited separately, so that a shutdown need not wait for the whole review.
    while (step := await asyncio.to_thread(next, steps, None)) is not None:
        findings += step

    def save_unless_done(conn: Connection) -> Review | None:
        claimed = chores.claim_chore(conn, reviews.DAILY, now, every)
        return _save(conn, settings, now, findings) if claimed else None

    return await db.write(save_unless_done)


def _steps(
    db: Database, settings: Settings, now: float, audit_all: bool
) -> Iterator[list[Finding]]:
    # These are slow to import, and most sweeps find no review due.
    from stillopen.review.run import examine
    from stillopen.service.planning import plan

    with db.reading() as conn:
        overrun = [each for each in plan(conn, settings, now) if not each.meets_target]
    yield from examine(db, settings, now, overrun, audit_all=audit_all)


def _save(conn: Connection, settings: Settings, now: float, findings: Sequence[Finding]) -> Review:
    from stillopen.review.run import sort_and_limit

    kept = sort_and_limit(findings)
    return reviews.save(conn, now, kept, to_post=bool(kept and settings.review_webhook))


def _log_findings(result: Review, skipping: Topic | None) -> None:
    for finding in (each for each in result.findings if each.kind is not skipping):
        log.log(logging.WARNING if finding.serious else logging.INFO, "review: %s", finding.summary)
    if result.findings:
        found = counted(len(result.findings), "finding")
        log.info("the daily review has %s; `stillopen review --last` says what to do", found)
